#pragma once

// Each gives `(input - mean) / sqrt(variance + eps) * weight + bias`, in the dtype of `input` and
// rounded once. The other tensors may have any floating dtype. The cuDNN flags are ignored.

#include "../core/tensor.h"

namespace tenon {

/// Over the last dims, whose sizes are `normalized_shape`, as are those of `weight` and `bias`.
Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  double eps = 1e-5, bool cudnn_enable = true);

/// The same with a mean of 0. By default `eps` is the epsilon of the dtype that it computes in.
Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape,
                const std::optional<Tensor>& weight = {}, std::optional<double> eps = std::nullopt);

/// Over each group of the channels of each sample of `[N, C, ...]`. `weight` and `bias` are `[C]`.
Tensor group_norm(const Tensor& input, std::int64_t num_groups,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  double eps = 1e-5, bool cudnn_enabled = true);

/// For each channel of `[N, C, ...]`, by the running statistics. In `training` it uses the batch's
/// own instead, and moves the running ones, if given, towards them by `momentum`. Updating
/// `running_var` needs more than one value per channel.
Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                  const std::optional<Tensor>& running_var, bool training, double momentum,
                  double eps, bool cudnn_enabled);

}  // namespace tenon
