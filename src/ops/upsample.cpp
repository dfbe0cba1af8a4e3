#include <tenon/base/out_of_memory.h>
#include <tenon/ops/gather.h>
#include <tenon/ops/literal.h>
#include <tenon/ops/upsample.h>

#include <cmath>
#include <vector>

#include "front/forms.h"
#include "front/pooling.h"

namespace tenon {

namespace {

using detail::ImageInput, detail::PerAxis, detail::SpatialOp;
using Scale = std::optional<double>;

constexpr SpatialOp kNearest1d{"upsample_nearest1d", 1}, kNearest2d{"upsample_nearest2d", 2},
    kLinear1d{"upsample_linear1d", 1}, kBilinear2d{"upsample_bilinear2d", 2};

ImageInput upsampled_input(const SpatialOp& op, const Tensor& self) {
  detail::check_defined(op.name, self);
  if (self.dim() != op.dims + 2)
    fail("{}: expected an input of [N, C, {}], got {}", op.name, op.dims == 2 ? "H, W" : "L",
         self.sizes());
  return detail::pooled_input(op, self);
}

/// How many inputs an output spans. As in ATen, a scale that is not positive counts as absent.
double step_of(std::int64_t inputs, std::int64_t outputs, Scale scale) {
  return scale.has_value() && *scale > 0
             ? std::min(1 / *scale, 0x1p63)
             : static_cast<double>(inputs) / static_cast<double>(outputs);
}

/// Where a position is a whole number, rounding decides the pixel. So this rounds in float32, as
/// PyTorch does, while that can tell positions apart.
Tensor nearest_inputs(std::int64_t inputs, std::int64_t outputs, Scale scale) {
  const double step = step_of(inputs, outputs, scale);
  const bool is_long = std::max(inputs, outputs) > 1 << 22;
  auto picks = detail::make_reserved_vector<std::int64_t>(outputs);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const double place =
        is_long ? static_cast<double>(i) * step : static_cast<float>(i) * static_cast<float>(step);
    picks.push_back(static_cast<std::int64_t>(std::min(place, static_cast<double>(inputs - 1))));
  }
  return tensor(picks);
}

template <const SpatialOp& kOp>
Tensor define_nearest(Destination out, const Tensor& self, IntArrayRef output_size, Scale scale_y,
                      Scale scale_x) {
  const ImageInput input = upsampled_input(kOp, self);
  const PerAxis size = kOp.read_sizes(output_size, 1);
  const bool channels_last = detail::lies_channels_last(self);
  Tensor result = input.new_result(input.channels, size, self.dtype(), channels_last);
  if (result.numel() == 0 || result.is_meta()) return out.take(kOp.name, std::move(result));
  const auto in_memory_order = [&](const Tensor& images) {
    return channels_last ? images.permute({0, 2, 3, 1}) : images;
  };
  const std::int64_t cols_dim = channels_last ? 2 : self.dim() - 1;
  const Tensor cols = nearest_inputs(input.size.x, size.x, scale_x);
  const Tensor source = in_memory_order(self);
  Tensor target = in_memory_order(result);
  if (kOp.dims == 1) {
    index_select_out(target, source, cols_dim, cols);
  } else if (const Tensor rows = nearest_inputs(input.size.y, size.y, scale_y);
             size.y < input.size.y) {
    // Picking columns is the slower step, so it gets the fewer rows.
    index_select_out(target, source.index_select(cols_dim - 1, rows), cols_dim, cols);
  } else {
    index_select_out(target, source.index_select(cols_dim, cols), cols_dim - 1, rows);
  }
  return out.take(kOp.name, std::move(result));
}

WindowAxis linear_axis(std::int64_t inputs, std::int64_t outputs, bool align_corners, Scale scale) {
  WindowAxis axis{WindowAxis::Kind::Linear, inputs, outputs};
  if (inputs == outputs) return axis;
  if (align_corners) {
    axis.scale = outputs == 1 ? 0 : step_of(inputs - 1, outputs - 1, std::nullopt);
  } else {
    axis.scale = step_of(inputs, outputs, scale);
    axis.shift = (axis.scale - 1) / 2;
  }
  return axis;
}

template <const SpatialOp& kOp>
Tensor define_interpolation(Destination out, const Tensor& self, IntArrayRef output_size,
                            bool align_corners, Scale scale_y, Scale scale_x) {
  const ImageInput input = upsampled_input(kOp, self);
  detail::check_floating(kOp.name, self.dtype());
  const PerAxis size = kOp.read_sizes(output_size, 1);
  return out.take(kOp.name,
                  detail::pool(ops::interpolate, input,
                               {linear_axis(input.size.y, size.y, align_corners, scale_y),
                                linear_axis(input.size.x, size.x, align_corners, scale_x)}));
}

/// Sizes and scales, from a call that gives only one or the other.
struct Resizing {
  Resizing(const SpatialOp& op, const Tensor& self, OptionalIntArrayRef output_size,
           std::optional<ArrayRef<double>> factors)
      : sizes(*output_size) {
    upsampled_input(op, self);
    if (output_size.has_value() == factors.has_value())
      fail("{}: give either output_size or scale_factors", op.name);
    if (!factors) return;
    if (std::ssize(*factors) != op.dims)
      fail("{}: expected {} scale_factors, got {}", op.name, op.dims, factors->size());
    for (std::int64_t d = 0; d < op.dims; ++d) {
      const double size = static_cast<double>(self.size(2 + d)) * (*factors)[d];
      if (!(size >= 1 && size < 0x1p31))
        fail("{}: the scale factor {} makes size {} into {}", op.name, (*factors)[d],
             self.size(2 + d), size);
      sizes.push_back(static_cast<std::int64_t>(size));
    }
    y = factors->front();
    x = factors->back();
  }

  DimVector sizes;
  Scale y;
  Scale x;
};

}  // namespace

TENON_FUNCTIONS(upsample_nearest1d, define_nearest<kNearest1d>,
                (IntArrayRef output_size, Scale scales), (output_size, std::nullopt, scales))
TENON_FUNCTIONS(upsample_nearest2d, define_nearest<kNearest2d>,
                (IntArrayRef output_size, Scale scales_h, Scale scales_w),
                (output_size, scales_h, scales_w))
TENON_FUNCTIONS(upsample_linear1d, define_interpolation<kLinear1d>,
                (IntArrayRef output_size, bool align_corners, Scale scales),
                (output_size, align_corners, std::nullopt, scales))
TENON_FUNCTIONS(upsample_bilinear2d, define_interpolation<kBilinear2d>,
                (IntArrayRef output_size, bool align_corners, Scale scales_h, Scale scales_w),
                (output_size, align_corners, scales_h, scales_w))

#define TENON_RESIZING(name, definition, op, parameters, arguments)                               \
  Tensor name(const Tensor& self, OptionalIntArrayRef output_size TENON_MORE parameters,          \
              std::optional<ArrayRef<double>> scale_factors) {                                    \
    const Resizing resizing(op, self, output_size, scale_factors);                                \
    return definition<op>({}, self, resizing.sizes TENON_MORE arguments, resizing.y, resizing.x); \
  }

TENON_RESIZING(upsample_nearest1d, define_nearest, kNearest1d, (), ())
TENON_RESIZING(upsample_nearest2d, define_nearest, kNearest2d, (), ())
TENON_RESIZING(upsample_linear1d, define_interpolation, kLinear1d, (bool align_corners),
               (align_corners))
TENON_RESIZING(upsample_bilinear2d, define_interpolation, kBilinear2d, (bool align_corners),
               (align_corners))

}  // namespace tenon
