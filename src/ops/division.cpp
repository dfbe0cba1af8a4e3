#include <tenon/ops/arithmetic.h>
#include <tenon/ops/front/reduction.h>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::div("div", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::div_trunc("div_trunc");
constinit ElementwiseOp ops::div_floor("div_floor");
constinit ElementwiseOp ops::fmod("fmod");
constinit ElementwiseOp ops::remainder("remainder");

namespace {

using Rounding = std::optional<std::string_view>;

bool holds_zero(Input divisor, ScalarType dtype) {
  const Tensor* tensor = divisor.tensor();
  if (tensor == nullptr) return !divisor.scalar()->converted<bool>();
  if (tensor->dim() > 0) return detail::count_true(*tensor) != tensor->numel();
  // Only a 0-d divisor can be narrowed, and so become zero.
  return visit_dtype(dtype, [&]<class T>() { return !cast<bool>(tensor->item().converted<T>()); });
}

/// Finds an integer zero divisor before anything is written, so that a failed call changes nothing.
template <const ElementwiseOp& kOp>
Tensor define_checked(Destination out, Input a, Input b) {
  const auto has_values = [](Input input) {
    return input.tensor() == nullptr || (input.tensor()->numel() > 0 && !input.tensor()->is_meta());
  };
  const ScalarType dtype = promoted_dtype({a, b});
  if (isIntegralType(dtype, false) && has_values(a) && has_values(b) && holds_zero(b, dtype)) {
    fail("{}: integer division by zero", kOp.name());
  }
  return out.binary(kOp, a, b);
}

Tensor define_div(Destination out, Input a, Input b, Rounding rounding = std::nullopt) {
  if (!rounding) return out.binary(ops::div, a, b);
  if (*rounding == "trunc") return define_checked<ops::div_trunc>(out, a, b);
  if (*rounding == "floor") return define_checked<ops::div_floor>(out, a, b);
  fail(R"(div: the rounding mode is "{}"; expected "trunc", "floor" or none)", *rounding);
}

}  // namespace

TENON_BINARY_FORMS(div, define_div, (Rounding rounding), (rounding))
TENON_BINARY_FORMS(floor_divide, define_checked<ops::div_floor>, (), ())
TENON_BINARY_FORMS(fmod, define_checked<ops::fmod>, (), ())
TENON_BINARY_FORMS(remainder, define_checked<ops::remainder>, (), ())
TENON_SCALAR_FIRST(remainder, define_checked<ops::remainder>)
TENON_OPERATORS(/, define_div)
TENON_OPERATORS(%, define_checked<ops::remainder>)

}  // namespace tenon
