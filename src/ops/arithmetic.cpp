#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/select.h>

#include <cmath>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::add("add");
constinit ElementwiseOp ops::sub("sub");
constinit ElementwiseOp ops::mul("mul");
constinit ElementwiseOp ops::pow("pow");
constinit ElementwiseOp ops::pow_scalar("pow");
constinit ElementwiseOp ops::atan2("atan2", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::lerp("lerp");
constinit ElementwiseOp ops::addcmul("addcmul");
constinit ElementwiseOp ops::addcdiv("addcdiv");

namespace {

/// The kernel's parameter: none for the default, which needs no multiplication.
ArrayRef<Scalar> alpha_parameter(const char* op, Input a, Input b, const Scalar& alpha) {
  if (alpha.type() == kLong && alpha.converted<std::int64_t>() == 1) return {};
  if (alpha.isBoolean() && promoted_dtype({a, b}) != kBool) {
    fail("{}: alpha can be a bool only when the result is", op);
  }
  if (alpha.isFloatingPoint() && isIntegralType(promoted_dtype({a, b}), true)) {
    fail("{}: the operands are integers, so alpha must be an integer, not the float {}", op, alpha);
  }
  return alpha;
}

Tensor define_add(Destination out, Input a, Input b, const Scalar& alpha = 1) {
  return out.binary(ops::add, a, b, alpha_parameter("add", a, b, alpha));
}

Tensor define_sub(Destination out, Input a, Input b, const Scalar& alpha = 1) {
  if (a.dtype() == kBool || b.dtype() == kBool) {
    fail("sub: bools cannot be subtracted; use {}, or convert with to()",
         a.dtype() == b.dtype() ? "logical_xor" : "logical_not to invert a mask");
  }
  return out.binary(ops::sub, a, b, alpha_parameter("sub", a, b, alpha));
}

Tensor define_rsub(Destination out, Input a, Input b, const Scalar& alpha) {
  return define_sub(out, b, a, alpha);
}

/// The magnitude up to which the math type of the floating `dtype` holds every integer.
double get_exact_integer_limit(ScalarType dtype) { return dtype == kDouble ? 0x1p53 : 0x1p24; }

/// Whether converting `exponent` to the math type of the result could change an integer in it.
bool has_inexact_exponent(Input base, Input exponent) {
  const Scalar* scalar = exponent.scalar();
  if (scalar != nullptr) {
    const double magnitude = std::abs(scalar->converted<double>());
    return magnitude >= 0x1p24 && isFloatingType(base.dtype()) && !scalar->isComplex() &&
           (base.dtype() != kDouble || (magnitude >= 0x1p53 && scalar->isIntegral(false)));
  }
  const Tensor& tensor = *exponent.tensor();
  if (!isIntegralType(tensor.dtype(), false) || !isFloatingType(base.dtype()) ||
      tensor.element_size() < 4 || tensor.numel() == 0 || tensor.is_meta())
    return false;
  const double limit = get_exact_integer_limit(promoted_dtype({base, exponent}));
  return reduce_to_scalar(ops::amax, tensor, tensor.dtype(), kDouble).toDouble() >= limit ||
         reduce_to_scalar(ops::amin, tensor, tensor.dtype(), kDouble).toDouble() <= -limit;
}

/// `pow` in float64. An integer `exponent` is split into two terms that float64 holds exactly.
Tensor compute_pow_in_double(Input base, const Tensor& exponent) {
  const Tensor wide_base = base.tensor() != nullptr
                               ? base.tensor()->to(kDouble)
                               : exponent.new_full({}, *base.scalar(), kDouble);
  if (exponent.is_floating_point()) return binary(ops::pow, wide_base, exponent);
  // Both terms have the sign of `exponent`, so the product is never 0 times infinity.
  const Tensor low = exponent.fmod(2048);
  return binary(ops::pow, wide_base, exponent - low) * binary(ops::pow, wide_base, low);
}

/// For `has_inexact_exponent`. Rounding an exponent loses its parity, and so the result's sign.
Tensor define_pow_with_exact_exponent(Destination out, Input base, Input exponent) {
  const ScalarType dtype = promoted_dtype({base, exponent});
  Tensor powers;
  if (const Scalar* scalar = exponent.scalar()) {
    powers = compute_pow_in_double(base, base.tensor()->new_full({}, *scalar, scalar->type()));
  } else {
    // The other elements keep the bits that they have in any other call.
    const Tensor& exponents = *exponent.tensor();
    Tensor rounded = exponents.new_empty({0}, toOpMathType(dtype));
    binary_out(ops::pow, rounded, base, exponents);
    const double limit = get_exact_integer_limit(dtype);
    powers = where((exponents < limit).logical_and_(exponents > -limit), rounded.to(kDouble),
                   compute_pow_in_double(base, exponents));
  }
  if (out.tensor() == nullptr) return powers.to(dtype);
  if (base.tensor() != nullptr && out.is(*base.tensor()) && !powers.is_same_size(*base.tensor()))
    fail("pow: the result is {}, which does not fit in place in {}", powers.sizes(),
         base.tensor()->sizes());
  detail::check_floating("pow", toRealValueType(out.tensor()->dtype()));
  return out.take("pow", powers.to(out.tensor()->dtype()));
}

Tensor define_pow(Destination out, Input base, Input exponent) {
  if (has_inexact_exponent(base, exponent)) [[unlikely]]
    return define_pow_with_exact_exponent(out, base, exponent);
  const Scalar* power = exponent.scalar();
  if (power == nullptr) return out.binary(ops::pow, base, exponent);
  if (isIntegralType(base.dtype(), true) && power->isIntegral(false) &&
      power->converted<double>() < 0) {
    fail("pow: integers cannot be raised to the negative power {}; convert with to()", *power);
  }
  return out.binary(ops::pow_scalar, base, exponent);
}

Tensor define_lerp(Destination out, const Tensor& self, const Tensor& end, Input weight) {
  const Tensor* weights = weight.tensor();
  for (const Tensor* other : {&end, weights != nullptr && weights->dim() > 0 ? weights : &end}) {
    if (other->dtype() != self.dtype())
      fail("lerp: the dtypes {} and {} differ", self.dtype(), other->dtype());
  }
  if (!self.is_floating_point())
    fail("lerp: expected a floating-point dtype, got {}", self.dtype());
  return out.ternary(ops::lerp, self, end, weight);
}

Tensor define_addcmul(Destination out, const Tensor& self, const Tensor& a, const Tensor& b,
                      const Scalar& value) {
  return out.ternary(ops::addcmul, self, a, b, value);
}

Tensor define_addcdiv(Destination out, const Tensor& self, const Tensor& a, const Tensor& b,
                      const Scalar& value) {
  if (isIntegralType(a.dtype(), true) && isIntegralType(b.dtype(), true)) {
    fail("addcdiv: dividing {} by {} is ambiguous; use div() with or without a rounding mode",
         a.dtype(), b.dtype());
  }
  return out.ternary(ops::addcdiv, self, a, b, value);
}

}  // namespace

ScalarType result_type(const Tensor& a, const Tensor& b) { return promoted_dtype({a, b}); }
ScalarType result_type(const Tensor& a, const Scalar& b) { return promoted_dtype({a, b}); }
ScalarType result_type(const Scalar& a, const Tensor& b) { return promoted_dtype({a, b}); }

ScalarType result_type(const Scalar& a, const Scalar& b) { return promoted_dtype({a, b}); }

TENON_BINARY_FORMS(add, define_add, (const Scalar& alpha), (alpha))
TENON_BINARY_FORMS(sub, define_sub, (const Scalar& alpha), (alpha))
TENON_FUNCTIONS(rsub, define_rsub, (const Tensor& other, const Scalar& alpha), (other, alpha))
TENON_FUNCTIONS(rsub, define_rsub, (const Scalar& other, const Scalar& alpha), (other, alpha))
TENON_BINARY_FORMS(mul, Plain<ops::mul>::binary, (), ())
TENON_OPERATORS(+, define_add)
TENON_OPERATORS(-, define_sub)
TENON_OPERATORS(*, Plain<ops::mul>::binary)

TENON_BINARY_FORMS(pow, define_pow, (), ())
TENON_SCALAR_FIRST(pow, define_pow)
TENON_FORMS(atan2, Plain<ops::atan2>::binary, (const Tensor& other), (other))
TENON_FORMS(lerp, define_lerp, (const Tensor& end, const Tensor& weight), (end, weight))
TENON_FORMS(lerp, define_lerp, (const Tensor& end, const Scalar& weight), (end, weight))
TENON_FORMS(addcmul, define_addcmul, (const Tensor& a, const Tensor& b, const Scalar& value),
            (a, b, value))
TENON_FORMS(addcdiv, define_addcdiv, (const Tensor& a, const Tensor& b, const Scalar& value),
            (a, b, value))

}  // namespace tenon
