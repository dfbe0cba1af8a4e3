#include <tenon/ops/activation.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/create.h>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::relu("relu");
constinit ElementwiseOp ops::leaky_relu("leaky_relu");
constinit ElementwiseOp ops::elu("elu");
constinit ElementwiseOp ops::gelu("gelu");
constinit ElementwiseOp ops::gelu_tanh("gelu");
constinit ElementwiseOp ops::silu("silu");
constinit ElementwiseOp ops::hardsigmoid("hardsigmoid");
constinit ElementwiseOp ops::hardswish("hardswish");
constinit ElementwiseOp ops::softplus("softplus");

namespace {

Tensor define_hardtanh(Destination out, const Tensor& self, const Scalar& min, const Scalar& max) {
  if (self.is_floating_point()) return out.ternary(ops::clamp, self, min, max);
  if (self.dtype() == kBool) fail("hardtanh: bools are not supported");
  // Unlike clamp, it keeps an integer dtype.
  return out.ternary(ops::clamp, self, Scalar(min.to<std::int64_t>("hardtanh")),
                     Scalar(max.to<std::int64_t>("hardtanh")));
}

Tensor define_leaky_relu(Destination out, const Tensor& self, const Scalar& slope) {
  return out.unary(ops::leaky_relu, self, slope);
}

Tensor define_elu(Destination out, const Tensor& self, const Scalar& alpha, const Scalar& scale,
                  const Scalar& input_scale) {
  return out.unary(ops::elu, self, {alpha, scale, input_scale});
}

Tensor define_gelu(Destination out, const Tensor& self, std::string_view approximate) {
  if (approximate != "none" && approximate != "tanh")
    fail(R"(gelu: approximate is "{}"; expected "none" or "tanh")", approximate);
  return out.unary(approximate == "none" ? ops::gelu : ops::gelu_tanh, self);
}

Tensor define_softplus(Destination out, const Tensor& self, const Scalar& beta,
                       const Scalar& threshold) {
  return out.unary(ops::softplus, self, {beta, threshold});
}

Tensor define_dropout(Destination out, const Tensor& self, double p, bool train) {
  detail::check_defined("dropout", self);
  if (!(p >= 0 && p <= 1)) fail("dropout: {} is not a probability", p);
  if (!train || p == 0 || self.numel() == 0) return self;
  detail::check_floating("dropout", self.dtype());
  if (out.is(self)) detail::check_writable("dropout", self);
  const Tensor factors = self.new_empty(self.sizes(), toOpMathType(self.dtype()))
                             .bernoulli_(1 - p)
                             .mul_(p == 1 ? 0 : 1 / (1 - p));
  Tensor result = out.is(self) ? self : empty_like(self);
  return mul_out(result, self, factors);
}

}  // namespace

TENON_UNARY_FORMS(relu)
TENON_ALL_FUNCTIONS(hardtanh, define_hardtanh, (const Scalar& min, const Scalar& max), (min, max))
TENON_ALL_FUNCTIONS(leaky_relu, define_leaky_relu, (const Scalar& slope), (slope))
TENON_ALL_FUNCTIONS(elu, define_elu,
                    (const Scalar& alpha, const Scalar& scale, const Scalar& input_scale),
                    (alpha, scale, input_scale))
TENON_ALL_FUNCTIONS(gelu, define_gelu, (std::string_view approximate), (approximate))
TENON_ALL_FUNCTIONS(silu, Plain<ops::silu>::unary, (), ())
TENON_ALL_FUNCTIONS(hardsigmoid, Plain<ops::hardsigmoid>::unary, (), ())
TENON_ALL_FUNCTIONS(hardswish, Plain<ops::hardswish>::unary, (), ())
TENON_FUNCTIONS(softplus, define_softplus, (const Scalar& beta, const Scalar& threshold),
                (beta, threshold))

Tensor relu6(const Tensor& self) { return hardtanh(self, 0, 6); }
Tensor& relu6_(Tensor& self) { return hardtanh_(self, 0, 6); }

Tensor dropout(const Tensor& self, double p, bool train) {
  return define_dropout({}, self, p, train);
}
Tensor& dropout_(Tensor& self, double p, bool train) {
  define_dropout(Destination(self), self, p, train);
  return self;
}

}  // namespace tenon
