#pragma once

#include "../op_table.h"
#include "../support/checks.h"

namespace tenon::test {

/// A row of the op table with one draw of inputs. Making one runs no kernel.
struct OpCase {
  const OpRow* row;
  Inputs values;
  Tensors inputs;
  Expected expected;

  Tensor run() const { return row->functional(inputs); }
  testing::AssertionResult accepts(const Tensor& result) const;
  testing::AssertionResult is_right() const { return accepts(run()); }
};

const OpRow& row_named(const std::string& name);

/// The first input is a `rows` by `cols` matrix where the op takes one.
OpCase make_case(const OpRow& row, ScalarType dtype, std::int64_t rows, std::int64_t cols);

/// A case for each row, in the first of float32 and int32 that the row accepts.
std::vector<OpCase> small_cases();
/// Cases from each family that take several threads and mapped blocks.
std::vector<OpCase> large_cases();

/// The first wrong case, if there is one.
testing::AssertionResult all_right(const std::vector<OpCase>& cases);

}  // namespace tenon::test
