#pragma once

// What each op should give, by its definition, one element at a time.

#include "values.h"

namespace tenon::test {

struct Expected {
  Values values;
  /// The absolute error allowed in each element before it is rounded to its dtype. If empty, the
  /// values must match exactly, down to the sign of zero.
  std::vector<Real> tolerances;
};

namespace reference {

enum class Arithmetic : std::uint8_t { Add, Sub, Mul, Div, DivTrunc, DivFloor };

/// A Scalar argument: of the tensor's dtype, but with its value kept.
Values scalar(ScalarType dtype, Real value);
Sizes broadcast_sizes(Sizes a, Sizes b);
Values broadcast(const Values& values, const Sizes& sizes);

/// `a op (alpha * b)`, as `result`.
Expected arithmetic(Arithmetic op, const Values& a, const Values& b, ScalarType result,
                    int alpha = 1);
Expected sum(const Values& values, const Sizes& dims, bool keepdim);
/// Along dims `first` to `last`, taken as one.
Expected softmax(const Values& x, std::int64_t first, std::int64_t last);
Expected softmax_grad(const Values& grad, const Values& y, std::int64_t first, std::int64_t last);
Expected matmul(const Values& a, const Values& b, ScalarType result);
Expected tensordot(const Values& a, const Values& b, const Sizes& dims_a, const Sizes& dims_b,
                   ScalarType result);

}  // namespace reference

}  // namespace tenon::test
