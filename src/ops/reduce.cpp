#include <tenon/ops/arithmetic.h>
#include <tenon/ops/complex.h>
#include <tenon/ops/reduce.h>

#include "front/forms.h"

namespace tenon {

constinit ReduceOp ops::sum("sum", DtypeRule::IntegerToLong);
constinit ReduceOp ops::prod("prod", DtypeRule::IntegerToLong);
constinit ReduceOp ops::mean("mean");
constinit ReduceOp ops::any("any", DtypeRule::Predicate);
constinit ReduceOp ops::all("all", DtypeRule::Predicate);

namespace {

/// The dtype whose kernel gives the total of `input` converted to `result`. It is the input's own
/// wherever that gives the same answer with no conversion, or a better one with no early rounding.
ScalarType totalled_dtype(ScalarType input, ScalarType result) {
  if (isIntegralType(input, true) && isIntegralType(result, false)) return input;
  if (isFloatingType(input) && isReducedFloatingType(result)) return input;
  if (toOpMathType(input) == result) return input;
  return toOpMathType(result);
}

template <const ReduceOp& kOp>
Tensor define_total(Destination out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
                    std::optional<ScalarType> dtype) {
  const ScalarType result = out.dtype(kOp.name(), dtype, kOp.result_dtype(self.dtype()));
  return out.reduce(kOp, self, {dims, keepdim, totalled_dtype(self.dtype(), result)}, result);
}

Tensor define_mean(Destination out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim,
                   std::optional<ScalarType> dtype) {
  const ScalarType result = out.dtype("mean", dtype, self.dtype());
  if (isComplexType(result) || self.is_complex()) {
    if (!isComplexType(result)) detail::check_floating("mean", result);
    const Tensor values = self.to(promoteTypes(toComplexType(result), self.dtype()));
    Tensor means = values.sum(dims, keepdim);
    // One pass over both parts will do, unless their sum overflows.
    if (values.numel() > 0 && (means.is_meta() || means.isfinite().all().item<bool>())) {
      view_as_real(means).div_(values.numel() / means.numel());
    } else {
      means = complex(real(values).mean(dims, keepdim), imag(values).mean(dims, keepdim));
    }
    return out.take("mean", means.to(result));
  }
  detail::check_floating("mean", dtype.value_or(self.dtype()));
  return define_total<ops::mean>(out, self, dims, keepdim, dtype);
}

template <auto kDefinition>
Tensor over_all_dims(Destination out, const Tensor& self, std::optional<ScalarType> dtype) {
  return kDefinition(out, self, std::nullopt, false, dtype);
}

template <const ReduceOp& kOp>
Tensor define_quantifier(Destination out, const Tensor& self, OptionalIntArrayRef dims,
                         bool keepdim) {
  const ScalarType result = self.dtype() == kByte ? kByte : kBool;
  if (dims && dims->empty()) return out.take(kOp.name(), self.ne(0).to(result));
  return out.reduce(kOp, self, {dims, keepdim, self.dtype()}, result);
}

}  // namespace

#define TENON_TOTAL(name, definition, Dims)                                                      \
  TENON_PURE_FORMS(name, over_all_dims<definition>, (std::optional<ScalarType> dtype), (dtype))  \
  TENON_PURE_FORMS(name, definition, (Dims dims, bool keepdim, std::optional<ScalarType> dtype), \
                   (dims, keepdim, dtype))

TENON_TOTAL(sum, define_total<ops::sum>, OptionalIntArrayRef)
TENON_TOTAL(prod, define_total<ops::prod>, std::int64_t)
TENON_TOTAL(mean, define_mean, OptionalIntArrayRef)
TENON_PURE_FORMS(any, define_quantifier<ops::any>, (OptionalIntArrayRef dims, bool keepdim),
                 (dims, keepdim))
TENON_PURE_FORMS(all, define_quantifier<ops::all>, (OptionalIntArrayRef dims, bool keepdim),
                 (dims, keepdim))
TENON_PURE_FORMS(any, define_quantifier<ops::any>, (std::int64_t dim, bool keepdim), (dim, keepdim))
TENON_PURE_FORMS(all, define_quantifier<ops::all>, (std::int64_t dim, bool keepdim), (dim, keepdim))

Tensor count_nonzero(const Tensor& self, OptionalIntArrayRef dims) {
  return reduce(ops::sum, self, {dims, false, kBool}, kLong);
}
TENON_METHOD(count_nonzero, (OptionalIntArrayRef dims), (dims))

}  // namespace tenon
