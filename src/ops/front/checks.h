#pragma once

// Checks on arguments that many ops share.

#include <tenon/base/dim_vector.h>
#include <tenon/core/tensor.h>

namespace tenon::detail {

inline void check_defined(const char* op, const Tensor& tensor) {
  if (!tensor.defined()) fail("{}: the tensor is undefined", op);
}

inline void check_floating(const char* op, ScalarType dtype) {
  if (dtype == ScalarType::Undefined) fail("{}: the tensor is undefined", op);
  if (!isFloatingType(dtype))
    fail("{}: expected a floating-point dtype, got {}; {}", op, dtype,
         isComplexType(dtype) ? "take abs(), real() or view_as_real()" : "convert with to()");
}

inline void check_not_bool(const char* op, const Tensor& self) {
  if (self.dtype() == kBool) fail("{}: bools are not supported; convert with to()", op);
}

/// Whether `value` is an integer, or a float that converts to int64 exactly.
inline bool is_whole_number(const Scalar& value) {
  return value.isIntegral(true) ||
         (value.fits<std::int64_t>() && value.is(cast<double>(value.converted<std::int64_t>())));
}

/// For a factor such as alpha, which takes no part in promotion. An integer `result` accepts a
/// float that is a whole number.
inline void check_factor(const char* op, const char* what, const Scalar& factor,
                         ScalarType result) {
  if (factor.isComplex() && !isComplexType(result))
    fail("{}: the result is {}, so {} cannot be the complex number {}", op, result, what, factor);
  if (factor.isFloatingPoint() && isIntegralType(result, true) && !is_whole_number(factor))
    fail("{}: the result is {}, so {} must be an integer, not the float {}", op, result, what,
         factor);
}

/// `factor`, checked as above, and converted to an integer if `result` is an integer dtype.
inline Scalar convert_factor(const char* op, const char* what, const Scalar& factor,
                             ScalarType result) {
  check_factor(op, what, factor, result);
  return factor.isFloatingPoint() && isIntegralType(result, true) ? factor.toLong() : factor;
}

inline void check_same_dtype(const char* op, const Tensor& self, const Tensor& source) {
  check_defined(op, source);
  if (source.dtype() != self.dtype()) {
    fail("{}: the tensor is {}, but the source is {}; convert with to()", op, self.dtype(),
         source.dtype());
  }
}

/// For an op that chooses among the elements along `dims`, or among all if there are none.
inline void check_has_candidates(const char* op, const Tensor& self, IntArrayRef dims) {
  check_defined(op, self);
  if (self.numel() > 0) return;
  const DimSet reduced = dims.empty() ? DimSet::all() : DimSet(op, dims, self.sizes().size());
  for (std::size_t d = 0; d < self.sizes().size(); ++d) {
    if (reduced.contains(d) && self.sizes()[d] == 0)
      fail("{}: dim {} of {} has no elements to choose from", op, d, self.sizes());
  }
}

/// For an op whose result's sizes depend on the elements.
inline void check_has_data(const char* op, const Tensor& tensor) {
  check_defined(op, tensor);
  if (tensor.is_meta())
    fail("{}: the result's sizes depend on data, which a meta tensor lacks", op);
}

inline void check_same_device(const char* op, Device a, Device b) {
  if (a != b) fail("{}: the tensors are on {} and {}; move one with to()", op, a, b);
}

}  // namespace tenon::detail
