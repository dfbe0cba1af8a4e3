#pragma once

#include <tenon/base/dtype.h>
#include <tenon/base/scalar.h>

namespace tenon::plan {

/// The dtype that a scalar has when nothing else decides.
inline ScalarType default_dtype(const Scalar& value) {
  return value.isFloatingPoint() ? kFloat : value.isComplex() ? kComplexFloat : value.type();
}

/// PyTorch's promotion. Tensors with dims outrank 0-d tensors, which outrank scalars; a lower rank
/// decides only if it is of a higher category (bool, integer, float, complex).
class Promotion {
 public:
  void add_tensor(ScalarType dtype, bool has_dims) { join(has_dims ? tensors_ : zero_dim_, dtype); }
  void add_scalar(const Scalar& value) { join(scalars_, default_dtype(value)); }
  ScalarType result() const { return outrank(tensors_, outrank(zero_dim_, scalars_)); }

 private:
  static constexpr ScalarType kNone = ScalarType::Undefined;

  static void join(ScalarType& group, ScalarType dtype) {
    group = group == kNone || group == dtype ? dtype : promoteTypes(group, dtype);
  }
  static ScalarType outrank(ScalarType higher, ScalarType lower) {
    if (higher == kNone) return lower;
    if (isComplexType(lower) && isFloatingType(higher)) return toComplexType(higher);
    return lower != kNone && category_of(lower) > category_of(higher) ? lower : higher;
  }

  ScalarType tensors_ = kNone;
  ScalarType zero_dim_ = kNone;
  ScalarType scalars_ = kNone;
};

}  // namespace tenon::plan
