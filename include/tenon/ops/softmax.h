#pragma once

#include "../core/tensor.h"

namespace tenon {

/// `exp(x - max(x)) / sum(exp(x - max(x)))` along `dim`, as `dtype` if given. Floats only.
Tensor softmax(const Tensor& self, std::int64_t dim,
               std::optional<ScalarType> dtype = std::nullopt);
Tensor& softmax_out(Tensor& out, const Tensor& self, std::int64_t dim,
                    std::optional<ScalarType> dtype = std::nullopt);
/// ATen's inner name for `softmax`.
Tensor _softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

/// The gradient with respect to softmax's input: `output * (grad - sum(output * grad, dim, true))`.
/// `grad` and `output` have the same sizes.
Tensor softmax_grad(const Tensor& grad, const Tensor& output, std::int64_t dim);
Tensor& softmax_grad_out(Tensor& out, const Tensor& grad, const Tensor& output, std::int64_t dim);

/// The same for a softmax over `axis` and all later dims together, as in ONNX before opset 13.
Tensor softmax_grad_flattened(const Tensor& grad, const Tensor& output, std::int64_t axis = 1);
Tensor& softmax_grad_flattened_out(Tensor& out, const Tensor& grad, const Tensor& output,
                                   std::int64_t axis = 1);

/// ATen's name for `softmax_grad`. The result has `input_dtype`.
Tensor _softmax_backward_data(const Tensor& grad, const Tensor& output, std::int64_t dim,
                              ScalarType input_dtype);
Tensor& _softmax_backward_data_out(Tensor& out, const Tensor& grad, const Tensor& output,
                                   std::int64_t dim, ScalarType input_dtype);

/// `x - logsumexp(x)` along `dim`, as `dtype` if given. Floats only.
Tensor log_softmax(const Tensor& self, std::int64_t dim,
                   std::optional<ScalarType> dtype = std::nullopt);
Tensor& log_softmax_out(Tensor& out, const Tensor& self, std::int64_t dim,
                        std::optional<ScalarType> dtype = std::nullopt);
Tensor _log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float);

/// The gradient with respect to log_softmax's input: `grad - exp(output) * sum(grad, dim, true)`.
Tensor log_softmax_grad(const Tensor& grad, const Tensor& output, std::int64_t dim);
Tensor& log_softmax_grad_out(Tensor& out, const Tensor& grad, const Tensor& output,
                             std::int64_t dim);
/// ATen's name for `log_softmax_grad`. The result has `input_dtype`.
Tensor _log_softmax_backward_data(const Tensor& grad, const Tensor& output, std::int64_t dim,
                                  ScalarType input_dtype);

}  // namespace tenon
