#include <tenon/ops/arithmetic.h>
#include <tenon/ops/create.h>
#include <tenon/ops/select.h>

#include "front/forms.h"
#include "front/spare.h"

namespace tenon {

constinit ElementwiseOp ops::maximum("maximum");
constinit ElementwiseOp ops::minimum("minimum");
constinit ElementwiseOp ops::clamp("clamp");
constinit ElementwiseOp ops::where("where", DtypeRule::Selection);

namespace {

template <const ElementwiseOp& kOp>
Tensor define_bound(Destination out, const Tensor& self, Input bound) {
  if (self.dtype() == kBool && bound.scalar() != nullptr && bound.dtype() == kBool)
    fail("clamp: bools are not supported");
  return out.binary(kOp, self, bound);
}

template <class Bound>
Tensor define_clamp(Destination out, const Tensor& self, const std::optional<Bound>& min,
                    const std::optional<Bound>& max) {
  if (min && max) return out.ternary(ops::clamp, self, *min, *max);
  if (min) return define_bound<ops::maximum>(out, self, *min);
  if (max) return define_bound<ops::minimum>(out, self, *max);
  fail("clamp: give min, max or both");
}

Tensor define_where(Destination out, const Tensor& condition, const Tensor& self,
                    const Tensor& other) {
  if (condition.dtype() != kBool)
    fail("where: the condition must be bool, not {}", condition.dtype());
  return out.ternary(ops::where, condition, self, other);
}

/// The value is checked and rounded as in a fill.
Tensor constant_beside(const Tensor& condition, const Scalar& value, ScalarType dtype) {
  if (dtype != ScalarType::Undefined) value.check_fits("where", dtype);
  return scalar_tensor(value, condition.options().dtype(dtype));
}

Tensor define_masked_fill(Destination out, const Tensor& self, const Tensor& mask, Input value) {
  if (mask.dtype() != kBool) fail("masked_fill: the mask must be bool, not {}", mask.dtype());
  const Tensor* tensor = value.tensor();
  if (tensor != nullptr && tensor->dim() != 0)
    fail("masked_fill: the value must be 0-d, got {}", tensor->sizes());
  const Scalar filler = tensor == nullptr   ? *value.scalar()
                        : tensor->is_meta() ? Scalar(0)
                                            : tensor->item();
  detail::check_defined("masked_fill", self);
  filler.check_fits("masked_fill", self.dtype());
  detail::Spare constant;
  const Tensor& fill_value = constant.make({}, self.dtype(), mask.device()).fill_(filler);
  if (out.tensor() == nullptr && !(self.is_contiguous() && mask.is_contiguous())) {
    // As in ATen, a new result is contiguous for any input strides.
    if (DimVector sizes(self.sizes()); plan::broadcast_into(sizes, mask.sizes())) {
      Tensor result =
          detail::new_tensor(sizes, self.dtype(), self.is_cpu() ? mask.device() : self.device());
      return ternary_out(ops::where, result, mask, fill_value, self);
    }
  }
  return out.ternary(ops::where, mask, fill_value, self);
}

}  // namespace

TENON_PURE_FORMS(maximum, Plain<ops::maximum>::binary, (const Tensor& other), (other))
TENON_PURE_FORMS(minimum, Plain<ops::minimum>::binary, (const Tensor& other), (other))
TENON_PURE_FORMS(max, Plain<ops::maximum>::binary, (const Tensor& other), (other))
TENON_PURE_FORMS(min, Plain<ops::minimum>::binary, (const Tensor& other), (other))

TENON_ALL_FORMS(clamp, define_clamp,
                (const std::optional<Scalar>& min, const std::optional<Scalar>& max), (min, max))
TENON_ALL_FORMS(clamp, define_clamp,
                (const std::optional<Tensor>& min, const std::optional<Tensor>& max), (min, max))
TENON_ALL_FORMS(clamp_min, define_bound<ops::maximum>, (const Scalar& min), (min))
TENON_ALL_FORMS(clamp_min, define_bound<ops::maximum>, (const Tensor& min), (min))
TENON_ALL_FORMS(clamp_max, define_bound<ops::minimum>, (const Scalar& max), (max))
TENON_ALL_FORMS(clamp_max, define_bound<ops::minimum>, (const Tensor& max), (max))

TENON_FUNCTIONS(where, define_where, (const Tensor& chosen, const Tensor& other), (chosen, other))

Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other) {
  return where(condition, self, constant_beside(condition, other, result_type(self, other)));
}
Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other) {
  return where(condition, constant_beside(condition, self, result_type(self, other)), other);
}
Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other) {
  const ScalarType dtype = result_type(self, other);
  return where(condition, constant_beside(condition, self, dtype), other);
}
Tensor Tensor::where(const Tensor& condition, const Tensor& other) const {
  return tenon::where(condition, *this, other);
}
Tensor Tensor::where(const Tensor& condition, const Scalar& other) const {
  return tenon::where(condition, *this, other);
}

TENON_FORMS(masked_fill, define_masked_fill, (const Tensor& mask, const Scalar& value),
            (mask, value))
TENON_FORMS(masked_fill, define_masked_fill, (const Tensor& mask, const Tensor& value),
            (mask, value))

}  // namespace tenon
