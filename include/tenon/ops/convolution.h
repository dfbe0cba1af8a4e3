#pragma once

// Convolutions of `[N, C, L]` or `[N, C, H, W]`, with or without `N`. `weight` is
// `[outputs, C / groups, kernel...]`, and `bias` is `[outputs]`. A list has one number, or one per
// spatial dim. Floating dtypes promote. A 2-d result is channels-last if `input` or `weight` is.
// Padding contributes no term, so it never turns an infinite weight into NaN.

#include <concepts>
#include <string_view>

#include "../core/tensor.h"

namespace tenon {

Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = {},
              IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef dilation = 1,
              std::int64_t groups = 1);
Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias = {},
              IntArrayRef stride = 1, IntArrayRef padding = 0, IntArrayRef dilation = 1,
              std::int64_t groups = 1);

namespace detail {
Tensor convolve_with_named_padding(std::int64_t dims, const Tensor& input, const Tensor& weight,
                                   const std::optional<Tensor>& bias, IntArrayRef stride,
                                   std::string_view padding, IntArrayRef dilation,
                                   std::int64_t groups);
}

/// `padding` is "valid", for none, or "same", which keeps the size and needs a stride of 1. These
/// are templates so that a padding of 0 is never taken for a null string.
Tensor conv1d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, const std::convertible_to<std::string_view> auto& padding,
              IntArrayRef dilation = 1, std::int64_t groups = 1) {
  return detail::convolve_with_named_padding(1, input, weight, bias, stride, padding, dilation,
                                             groups);
}
Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              IntArrayRef stride, const std::convertible_to<std::string_view> auto& padding,
              IntArrayRef dilation = 1, std::int64_t groups = 1) {
  return detail::convolve_with_named_padding(2, input, weight, bias, stride, padding, dilation,
                                             groups);
}

/// The gradient of a convolution with respect to its input, so `weight` is
/// `[C, outputs / groups, kernel...]`. `output_padding` lengthens the result at its end.
Tensor conv_transpose1d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, IntArrayRef stride = 1,
                        IntArrayRef padding = 0, IntArrayRef output_padding = 0,
                        std::int64_t groups = 1, IntArrayRef dilation = 1);
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, IntArrayRef stride = 1,
                        IntArrayRef padding = 0, IntArrayRef output_padding = 0,
                        std::int64_t groups = 1, IntArrayRef dilation = 1);

}  // namespace tenon
