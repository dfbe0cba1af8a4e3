#pragma once

// Activation functions. Only `relu`, `relu6` and `hardtanh` take integers.

#include <string_view>

#include "../core/tensor.h"

namespace tenon {

Tensor relu(const Tensor& self);
Tensor& relu_out(Tensor& out, const Tensor& self);
Tensor& relu_(Tensor& self);

/// `clamp`, with default bounds.
Tensor hardtanh(const Tensor& self, const Scalar& min = -1, const Scalar& max = 1);
Tensor& hardtanh_out(Tensor& out, const Tensor& self, const Scalar& min = -1,
                     const Scalar& max = 1);
Tensor& hardtanh_(Tensor& self, const Scalar& min = -1, const Scalar& max = 1);

/// `hardtanh` from 0 to 6.
Tensor relu6(const Tensor& self);
Tensor& relu6_(Tensor& self);

/// `relu6(x + 3) / 6`.
Tensor hardsigmoid(const Tensor& self);
Tensor& hardsigmoid_out(Tensor& out, const Tensor& self);
Tensor& hardsigmoid_(Tensor& self);

/// `x * hardsigmoid(x)`.
Tensor hardswish(const Tensor& self);
Tensor& hardswish_out(Tensor& out, const Tensor& self);
Tensor& hardswish_(Tensor& self);

/// `x` if it is positive, else `negative_slope * x`.
Tensor leaky_relu(const Tensor& self, const Scalar& negative_slope = 0.01);
Tensor& leaky_relu_out(Tensor& out, const Tensor& self, const Scalar& negative_slope = 0.01);
Tensor& leaky_relu_(Tensor& self, const Scalar& negative_slope = 0.01);

/// `scale * x` if it is positive, else `scale * alpha * expm1(input_scale * x)`.
Tensor elu(const Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1,
           const Scalar& input_scale = 1);
Tensor& elu_out(Tensor& out, const Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1,
                const Scalar& input_scale = 1);
Tensor& elu_(Tensor& self, const Scalar& alpha = 1, const Scalar& scale = 1,
             const Scalar& input_scale = 1);

/// `x` times the normal distribution function, or its approximation by "tanh".
Tensor gelu(const Tensor& self, std::string_view approximate = "none");
Tensor& gelu_out(Tensor& out, const Tensor& self, std::string_view approximate = "none");
Tensor& gelu_(Tensor& self, std::string_view approximate = "none");

/// `x * sigmoid(x)`.
Tensor silu(const Tensor& self);
Tensor& silu_out(Tensor& out, const Tensor& self);
Tensor& silu_(Tensor& self);

/// `log1p(exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
Tensor softplus(const Tensor& self, const Scalar& beta = 1, const Scalar& threshold = 20);
Tensor& softplus_out(Tensor& out, const Tensor& self, const Scalar& beta = 1,
                     const Scalar& threshold = 20);

/// If `train`, multiplies each element by 0 with probability `p`, and else by `1 / (1 - p)`. If
/// not, or if `p` is 0, it returns `self`.
Tensor dropout(const Tensor& self, double p, bool train);
Tensor& dropout_(Tensor& self, double p, bool train);

}  // namespace tenon
