#include <tenon/ops/unary.h>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::abs("abs", DtypeRule::Real);
constinit ElementwiseOp ops::neg("neg");
constinit ElementwiseOp ops::sign("sign");
constinit ElementwiseOp ops::ceil("ceil");
constinit ElementwiseOp ops::floor("floor");
constinit ElementwiseOp ops::round("round");
constinit ElementwiseOp ops::trunc("trunc");
constinit ElementwiseOp ops::nan_to_num("nan_to_num");
constinit ElementwiseOp ops::square("square", DtypeRule::BoolToLong);
constinit ElementwiseOp ops::acos("acos", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::acosh("acosh", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::asin("asin", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::asinh("asinh", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::atan("atan", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::atanh("atanh", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::cos("cos", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::cosh("cosh", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::erf("erf", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::erfc("erfc", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::exp("exp", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::exp2("exp2", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::expm1("expm1", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::log("log", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::log10("log10", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::log1p("log1p", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::log2("log2", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::reciprocal("reciprocal", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::rsqrt("rsqrt", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::sigmoid("sigmoid", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::sin("sin", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::sinh("sinh", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::sqrt("sqrt", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::tan("tan", DtypeRule::IntegerToFloat);
constinit ElementwiseOp ops::tanh("tanh", DtypeRule::IntegerToFloat);

namespace {

/// For an op that leaves integers as they are.
template <const ElementwiseOp& kOp>
Tensor define_rounding(Destination out, const Tensor& self) {
  if (!out.is(self) || !isIntegralType(self.dtype(), true) ||
      !kOp.has_kernel(self.device(), self.dtype()))
    return out.unary(kOp, self);
  detail::check_writable(kOp.name(), self);
  return {};
}

Tensor define_abs(Destination out, const Tensor& self) {
  if (out.is(self) && self.is_complex())
    fail("abs: the result is real, so it cannot replace {} in place", self.dtype());
  return out.unary(ops::abs, self);
}

}  // namespace

TENON_ALL_FORMS(abs, define_abs, (), ())
TENON_UNARY_FORMS(neg)
TENON_UNARY_FORMS(sign)
TENON_ALL_FORMS(ceil, define_rounding<ops::ceil>, (), ())
TENON_ALL_FORMS(floor, define_rounding<ops::floor>, (), ())
TENON_ALL_FORMS(round, define_rounding<ops::round>, (), ())
TENON_ALL_FORMS(trunc, define_rounding<ops::trunc>, (), ())
TENON_UNARY_FORMS(square)
TENON_UNARY_FORMS(acos)
TENON_UNARY_FORMS(acosh)
TENON_UNARY_FORMS(asin)
TENON_UNARY_FORMS(asinh)
TENON_UNARY_FORMS(atan)
TENON_UNARY_FORMS(atanh)
TENON_UNARY_FORMS(cos)
TENON_UNARY_FORMS(cosh)
TENON_UNARY_FORMS(erf)
TENON_UNARY_FORMS(erfc)
TENON_UNARY_FORMS(exp)
TENON_UNARY_FORMS(exp2)
TENON_UNARY_FORMS(expm1)
TENON_UNARY_FORMS(log)
TENON_UNARY_FORMS(log10)
TENON_UNARY_FORMS(log1p)
TENON_UNARY_FORMS(log2)
TENON_UNARY_FORMS(reciprocal)
TENON_UNARY_FORMS(rsqrt)
TENON_UNARY_FORMS(sigmoid)
TENON_UNARY_FORMS(sin)
TENON_UNARY_FORMS(sinh)
TENON_UNARY_FORMS(sqrt)
TENON_UNARY_FORMS(tan)
TENON_UNARY_FORMS(tanh)

Tensor operator-(const Tensor& self) { return neg(self); }

namespace {

using Replacement = std::optional<double>;

Tensor replace_non_finite(Destination out, const Tensor& self, Replacement nan, Replacement posinf,
                          Replacement neginf) {
  if (!self.is_floating_point()) return define_rounding<ops::nan_to_num>(out, self);
  const double highest = detail::finite_limit(self.dtype(), true).toDouble();
  return out.unary(ops::nan_to_num, self,
                   {nan.value_or(0), posinf.value_or(highest), neginf.value_or(-highest)});
}

}  // namespace

TENON_ALL_FORMS(nan_to_num, replace_non_finite,
                (Replacement nan, Replacement posinf, Replacement neginf), (nan, posinf, neginf))

}  // namespace tenon
