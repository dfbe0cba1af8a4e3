#include "op_case.h"

namespace tenon::test {

testing::AssertionResult OpCase::accepts(const Tensor& result) const {
  testing::AssertionResult verdict = matches(result, expected);
  if (!verdict) verdict << " in " << row->name << " of " << inputs[0].sizes();
  return verdict;
}

const OpRow& row_named(const std::string& name) {
  for (const OpRow& row : op_table()) {
    if (row.name == name) return row;
  }
  fail("the op table has no row {}", name);
}

OpCase make_case(const OpRow& row, ScalarType dtype, std::int64_t rows, std::int64_t cols) {
  Sizes first{rows, cols};
  Sizes others = first;
  if (row.shapes == Shapes::Points) others = {19, cols};
  if (row.shapes == Shapes::Matmul) others = {cols, 19};
  if (row.shapes == Shapes::Tensordot) {
    first = {2, rows, cols};
    others = {cols, 2, 5};
  }
  std::mt19937_64 random(rows * cols);
  OpCase made{&row, {}, {}, {}};
  for (std::size_t i = 0; i < row.arity; ++i)
    made.values.push_back(random_values(dtype, i == 0 ? first : others, row.draw, random));
  if (row.prepare) row.prepare(made.values);
  for (const Values& values : made.values) made.inputs.push_back(tensor_of(values));
  made.expected = row.reference(made.values);
  return made;
}

std::vector<OpCase> small_cases() {
  std::vector<OpCase> cases;
  for (const OpRow& row : op_table())
    cases.push_back(make_case(row, row.accepts(kFloat) ? kFloat : kInt, 7, 21));
  return cases;
}

std::vector<OpCase> large_cases() {
  std::vector<OpCase> cases;
  for (const char* name :
       {"sub", "to_float16", "sum_all", "var_first", "cumsum_first", "softmax_first", "sort_last",
        "topk_first", "scatter_add_first", "masked_select", "normal", "randperm", "matmul",
        "linear", "attention", "standardize", "convolution", "max_pool"}) {
    cases.push_back(make_case(row_named(name), kFloat, 263, 271));
  }
  return cases;
}

testing::AssertionResult all_right(const std::vector<OpCase>& cases) {
  for (const OpCase& one : cases) {
    if (testing::AssertionResult verdict = one.is_right(); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

}  // namespace tenon::test
