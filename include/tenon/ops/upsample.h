#pragma once

// Resizes the last dims of `[N, C, L]` or `[N, C, H, W]`, up or down, with no antialiasing. A
// scale, if given, maps positions in place of the ratio of the sizes. A channels-last input gives a
// channels-last result.

#include "../core/tensor.h"

namespace tenon {

/// Output `i` is input `floor(i * step)`, at most the last, where `step` is `1 / scale` or the
/// ratio of the sizes. As in PyTorch, `step` and the product are rounded to float32; if a size is
/// above 2^22, to float64. Any dtype is accepted.
Tensor upsample_nearest1d(const Tensor& self, IntArrayRef output_size,
                          std::optional<double> scales = std::nullopt);
Tensor& upsample_nearest1d_out(Tensor& out, const Tensor& self, IntArrayRef output_size,
                               std::optional<double> scales = std::nullopt);
Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size,
                          std::optional<double> scales_h = std::nullopt,
                          std::optional<double> scales_w = std::nullopt);
Tensor& upsample_nearest2d_out(Tensor& out, const Tensor& self, IntArrayRef output_size,
                               std::optional<double> scales_h = std::nullopt,
                               std::optional<double> scales_w = std::nullopt);

/// For floats. `align_corners` maps the centres of the end pixels to each other, not their edges.
Tensor upsample_linear1d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                         std::optional<double> scales = std::nullopt);
Tensor& upsample_linear1d_out(Tensor& out, const Tensor& self, IntArrayRef output_size,
                              bool align_corners, std::optional<double> scales = std::nullopt);
Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size, bool align_corners,
                           std::optional<double> scales_h = std::nullopt,
                           std::optional<double> scales_w = std::nullopt);
Tensor& upsample_bilinear2d_out(Tensor& out, const Tensor& self, IntArrayRef output_size,
                                bool align_corners, std::optional<double> scales_h = std::nullopt,
                                std::optional<double> scales_w = std::nullopt);

/// These take either the sizes, or the factors by which to multiply them.
Tensor upsample_nearest1d(const Tensor& self, OptionalIntArrayRef output_size,
                          std::optional<ArrayRef<double>> scale_factors);
Tensor upsample_nearest2d(const Tensor& self, OptionalIntArrayRef output_size,
                          std::optional<ArrayRef<double>> scale_factors);
Tensor upsample_linear1d(const Tensor& self, OptionalIntArrayRef output_size, bool align_corners,
                         std::optional<ArrayRef<double>> scale_factors);
Tensor upsample_bilinear2d(const Tensor& self, OptionalIntArrayRef output_size, bool align_corners,
                           std::optional<ArrayRef<double>> scale_factors);

}  // namespace tenon
