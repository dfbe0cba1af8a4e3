// Passes tensors between Tenon and libtorch through DLPack, in one process.

#include <ATen/ATen.h>
#include <ATen/DLConvertor.h>
#include <tenon/tenon.h>

#include <iostream>

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) std::cout << "dlpack: wrong " << what << '\n';
  failures += holds ? 0 : 1;
}

void exchange(at::ScalarType their_dtype, tenon::ScalarType our_dtype) {
  const at::Tensor theirs = at::arange(12).view({3, 4}).to(their_dtype).t().slice(0, 1);
  const tenon::Tensor ours = tenon::arange(12).view({3, 4}).to(our_dtype).t().slice(0, 1);
  const tenon::Tensor imported = tenon::fromDLPackVersioned(at::toDLPackVersioned(theirs));
  expect(imported.dtype() == our_dtype && imported.equal(ours), "import");
  expect(imported.data_ptr() == theirs.data_ptr(), "imported address");
  const at::Tensor exported = at::fromDLPackVersioned(tenon::toDLPackVersioned(ours));
  expect(exported.scalar_type() == their_dtype && exported.equal(theirs), "export");
  expect(exported.data_ptr() == ours.data_ptr(), "exported address");
  expect(tenon::fromDLPack(at::toDLPack(theirs)).equal(ours), "unversioned import");
  expect(at::fromDLPack(tenon::toDLPack(ours)).equal(theirs), "unversioned export");
}

void check_lifetimes() {
  float values[2] = {};
  int freed = 0;
  const auto note = [&](void*) { ++freed; };
  {
    const at::Tensor theirs =
        at::fromDLPackVersioned(tenon::toDLPackVersioned(tenon::from_blob(values, {2}, note)));
    const tenon::Tensor ours =
        tenon::fromDLPackVersioned(at::toDLPackVersioned(at::from_blob(values, {2}, note)));
    expect(freed == 0, "early release");
  }
  expect(freed == 2, "count of releases");
  expect(!tenon::fromDLPackVersioned(at::toDLPackVersionedReadOnly(at::ones({2})))
              .storage()
              .writable(),
         "read-only flag");
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
#define EXCHANGE(dtype) exchange(at::dtype, tenon::dtype)
  EXCHANGE(kBool);
  EXCHANGE(kByte);
  EXCHANGE(kUInt32);
  EXCHANGE(kChar);
  EXCHANGE(kLong);
  EXCHANGE(kHalf);
  EXCHANGE(kBFloat16);
  EXCHANGE(kFloat);
  EXCHANGE(kDouble);
  EXCHANGE(kComplexFloat);
  EXCHANGE(kComplexDouble);
  check_lifetimes();
  std::cout << "dlpack: " << failures << " failures\n";
  return failures == 0 ? 0 : 1;
}
