#pragma once

// Pooling of floating `[N, C, L]` or `[N, C, H, W]`, with or without `N`. A list has one number, or
// one per spatial dim, and no `stride` means `kernel_size`. With `ceil_mode`, the last window may
// overhang. A channels-last input gives a channels-last result.

#include <tuple>

#include "../core/tensor.h"

namespace tenon {

/// NaN propagates.
Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                  IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false);
Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                  IntArrayRef padding = 0, IntArrayRef dilation = 1, bool ceil_mode = false);

/// Also gives the int64 position of each maximum in its plane, as `y * W + x`.
std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride = {}, IntArrayRef padding = 0,
                                                   IntArrayRef dilation = 1,
                                                   bool ceil_mode = false);
std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride = {}, IntArrayRef padding = 0,
                                                   IntArrayRef dilation = 1,
                                                   bool ceil_mode = false);
std::tuple<Tensor&, Tensor&> max_pool2d_with_indices_out(
    Tensor& values, Tensor& indices, const Tensor& self, IntArrayRef kernel_size,
    IntArrayRef stride = {}, IntArrayRef padding = 0, IntArrayRef dilation = 1,
    bool ceil_mode = false);

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                  IntArrayRef padding = 0, bool ceil_mode = false, bool count_include_pad = true);
Tensor& avg_pool1d_out(Tensor& out, const Tensor& self, IntArrayRef kernel_size,
                       IntArrayRef stride = {}, IntArrayRef padding = 0, bool ceil_mode = false,
                       bool count_include_pad = true);
Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                  IntArrayRef padding = 0, bool ceil_mode = false, bool count_include_pad = true,
                  std::optional<std::int64_t> divisor_override = std::nullopt);
Tensor& avg_pool2d_out(Tensor& out, const Tensor& self, IntArrayRef kernel_size,
                       IntArrayRef stride = {}, IntArrayRef padding = 0, bool ceil_mode = false,
                       bool count_include_pad = true,
                       std::optional<std::int64_t> divisor_override = std::nullopt);

/// `output_size` has a number per spatial dim. Output `i` of `n` covers the inputs from `floor(i *
/// size / n)` to `ceil((i + 1) * size / n)`.
Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size);
Tensor& adaptive_avg_pool1d_out(Tensor& out, const Tensor& self, IntArrayRef output_size);
Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size);
Tensor& adaptive_avg_pool2d_out(Tensor& out, const Tensor& self, IntArrayRef output_size);
std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size);
std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size);
std::tuple<Tensor&, Tensor&> adaptive_max_pool2d_out(Tensor& values, Tensor& indices,
                                                     const Tensor& self, IntArrayRef output_size);

}  // namespace tenon
