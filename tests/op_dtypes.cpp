// Prints docs/op-dtypes.md, from the dispatcher's tables.

#include <tenon/tenon.h>

#include <iostream>
#include <map>
#include <set>

namespace tenon {
namespace {

std::string short_name(ScalarType dtype) {
  if (dtype == kBool) return "bool";
  const char* kind = dtype == kBFloat16      ? "bf"
                     : isComplexType(dtype)  ? "c"
                     : isFloatingType(dtype) ? "f"
                     : isSignedType(dtype)   ? "i"
                                             : "u";
  return kind + std::to_string(8 * elementSize(dtype));
}

std::string cells_of(const OpBase& op) {
  std::string cells;
  for (std::size_t i = 0; i < kNumDtypes; ++i) {
    const auto dtype = static_cast<ScalarType>(i);
    const ScalarType result = op.result_dtype(dtype);
    const bool is_taken = op.has_kernel(kCPU, op.compute_dtype(dtype)) ||
                          (result == kLong && op.has_kernel(kCPU, result));
    cells += !is_taken ? "" : result == dtype ? " ✓" : ' ' + short_name(result);
    cells += " |";
  }
  return cells;
}

void print_page() {
  std::cout << R"(# Kernels by dtype

What each of the dispatcher's ops does with each dtype on the CPU. A tick means that it has a kernel.
A dtype means that it has one, and that its rule gives that result. Positions are always int64.

A blank is an error, except that `cdist` converts half and bfloat16 to float32,
`linear` computes other dtypes with `matmul`,
`isclose` converts integers, `conj` returns real tensors as they are, `sgn` of them is `sign`, `isclose`, `mean`, the norms,
`linspace`, `uniform` and `normal` work on the parts of complex numbers, and `randperm` makes floats from int64. As in PyTorch, `argmax`, `argmin`
and `median` refuse bools, and `any` and `all` of uint8 give uint8. Other functions are made of these
ops, and the [reference](reference.md) gives their dtypes. `pow` appears twice, since bools take only a Scalar exponent.

`tests/op_dtypes.cpp` prints this page, and a test holds the two equal.

| Ops |)";
  for (std::size_t i = 0; i < kNumDtypes; ++i)
    std::cout << ' ' << short_name(static_cast<ScalarType>(i)) << " |";
  std::cout << "\n|---|";
  for (std::size_t i = 0; i < kNumDtypes; ++i) std::cout << "---|";
  std::map<std::string, std::set<std::string>> names_by_cells;
  for (const OpBase* op : registered_ops()) names_by_cells[cells_of(*op)].insert(op->name());
  for (const auto& [cells, names] : names_by_cells) {
    std::cout << "\n|";
    for (const std::string& name : names) std::cout << " `" << name << '`';
    std::cout << " |" << cells;
  }
  std::cout << '\n';
}

}  // namespace
}  // namespace tenon

int main() { tenon::print_page(); }  // NOLINT(bugprone-exception-escape)
