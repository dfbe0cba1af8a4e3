#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/select.h>
#include <tenon/ops/statistics.h>

#include <cmath>

#include "front/forms.h"

namespace tenon {

constinit ReduceOp ops::var("var");
constinit ReduceOp ops::stddev("std");
constinit ReduceOp ops::norm1("norm1");
constinit ReduceOp ops::norm2("norm2");
constinit ReduceOp ops::logsumexp("logsumexp", DtypeRule::IntegerToFloat);

namespace {

template <const ReduceOp& kOp>
Tensor define_spread(Destination out, const Tensor& self, OptionalIntArrayRef dims,
                     const std::optional<Scalar>& correction, bool keepdim) {
  detail::check_floating(kOp.name(), self.dtype());
  return out.reduce(kOp, self, {dims, keepdim, self.dtype(), correction.value_or(1).toDouble()},
                    self.dtype());
}

/// Divides by the magnitude that dominates, so that no power overflows.
Tensor general_norm(const Tensor& magnitudes, double order, IntArrayRef dims, bool keepdim) {
  if (magnitudes.numel() == 0) return magnitudes.sum(dims, keepdim);
  const Tensor extreme = order > 0 ? magnitudes.amax(dims, true) : magnitudes.amin(dims, true);
  const Tensor unit = where(extreme.isfinite().logical_and_(extreme > 0), extreme, 1);
  // A root magnifies the rounding of its exponent by the total's logarithm.
  const Tensor total = magnitudes.div_(unit).pow_(order).sum(dims, keepdim, kDouble);
  return total.pow_(1 / order).mul_(unit.reshape(total.sizes()));
}

Tensor define_vector_norm(Destination out, const Tensor& self, const Scalar& ord,
                          OptionalIntArrayRef dims, bool keepdim, std::optional<ScalarType> dtype) {
  if (self.is_complex()) {
    if (dtype && promoteTypes(self.dtype(), *dtype) != *dtype)
      fail("norm: the dtype {} cannot hold every {}", *dtype, self.dtype());
    return define_vector_norm(out, self.to(dtype.value_or(self.dtype())).abs(), ord, dims, keepdim,
                              std::nullopt);
  }
  const double order = ord.toDouble();
  const ScalarType result = dtype.value_or(self.dtype());
  detail::check_floating("norm", self.dtype());
  detail::check_floating("norm", result);
  if (promoteTypes(self.dtype(), result) != result)
    fail("norm: the dtype {} cannot hold every {}", result, self.dtype());
  if (order < 0 || std::isinf(order)) detail::check_has_candidates("norm", self, *dims);
  if (order == 2) return out.reduce(ops::norm2, self, {dims, keepdim, result}, result);
  if (order == 1) return out.reduce(ops::norm1, self, {dims, keepdim, result}, result);
  if (order == 0) return out.reduce(ops::sum, self, {dims, keepdim, kBool}, result);
  if (std::isinf(order)) {
    return out.reduce(order > 0 ? ops::amax : ops::amin, self.abs(), {dims, keepdim, self.dtype()},
                      result);
  }
  // Small powers cannot overflow, but their root magnifies every rounding.
  if (std::abs(order) <= 0.5)
    return out.take(
        "norm", self.to(kDouble).abs().pow_(order).sum(dims, keepdim).pow_(1 / order).to(result));
  const Tensor magnitudes = self.to(toOpMathType(result)).abs();
  return out.take("norm", general_norm(magnitudes, order, *dims, keepdim).to(result));
}

Tensor define_norm(Destination out, const Tensor& self, const std::optional<Scalar>& p,
                   IntArrayRef dims, bool keepdim, std::optional<ScalarType> dtype) {
  return define_vector_norm(out, self, p.value_or(2), dims, keepdim, dtype);
}

Tensor define_logsumexp(Destination out, const Tensor& self, IntArrayRef dims, bool keepdim) {
  const ScalarType result = ops::logsumexp.result_dtype(self.dtype());
  return out.reduce(ops::logsumexp, self, {dims, keepdim, result}, result);
}

}  // namespace

#define TENON_SPREAD(name, op)                                                                  \
  TENON_PURE_FORMS(                                                                             \
      name, define_spread<op>,                                                                  \
      (OptionalIntArrayRef dims, const std::optional<Scalar>& correction, bool keepdim),        \
      (dims, correction, keepdim))                                                              \
  TENON_FUNCTIONS(name, define_spread<op>,                                                      \
                  (OptionalIntArrayRef dims, bool unbiased, bool keepdim),                      \
                  (dims, unbiased, keepdim))                                                    \
  TENON_METHOD(name, (OptionalIntArrayRef dims, bool unbiased, bool keepdim),                   \
               (dims, unbiased, keepdim))                                                       \
  Tensor name(const Tensor& self, bool unbiased) { return name(self, std::nullopt, unbiased); } \
  TENON_METHOD(name, (bool unbiased), (unbiased))

TENON_SPREAD(var, ops::var)
TENON_SPREAD(std, ops::stddev)
TENON_FUNCTIONS(linalg_vector_norm, define_vector_norm,
                (const Scalar& ord, OptionalIntArrayRef dims, bool keepdim,
                 std::optional<ScalarType> dtype),
                (ord, dims, keepdim, dtype))
TENON_PURE_FORMS(norm, define_norm,
                 (const std::optional<Scalar>& p, IntArrayRef dims, bool keepdim,
                  std::optional<ScalarType> dtype),
                 (p, dims, keepdim, dtype))
TENON_PURE_FORMS(logsumexp, define_logsumexp, (IntArrayRef dims, bool keepdim), (dims, keepdim))

}  // namespace tenon
