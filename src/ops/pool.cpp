#include <tenon/ops/pool.h>

#include "front/forms.h"
#include "front/pooling.h"

namespace tenon {

namespace {

using detail::ImageInput, detail::PerAxis, detail::SpatialOp;

constexpr SpatialOp kMaxPool1d{"max_pool1d", 1}, kMaxPool2d{"max_pool2d", 2},
    kAvgPool1d{"avg_pool1d", 1}, kAvgPool2d{"avg_pool2d", 2},
    kAdaptiveAvg1d{"adaptive_avg_pool1d", 1}, kAdaptiveAvg2d{"adaptive_avg_pool2d", 2},
    kAdaptiveMax1d{"adaptive_max_pool1d", 1}, kAdaptiveMax2d{"adaptive_max_pool2d", 2};

/// A checked call of a pooling op.
struct Pooling {
  Pooling(const SpatialOp& op, const Tensor& self) : input(detail::pooled_input(op, self)) {
    detail::check_floating(op.name, self.dtype());
  }

  /// Sliding windows.
  Pooling(const SpatialOp& op, const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride,
          IntArrayRef padding, IntArrayRef dilation, bool ceil_mode)
      : Pooling(op, self) {
    const PerAxis kernel = op.read("kernel_size", kernel_size, 1, 1);
    const PerAxis strides = stride.empty() ? kernel : op.read("stride", stride, 1, 1);
    const PerAxis paddings = op.read("padding", padding, 0, 0);
    const PerAxis dilations = op.read("dilation", dilation, 1, 1);
    const auto axis_of = [&](std::int64_t PerAxis::* dim) {
      WindowAxis axis{.inputs = input.size.*dim,
                      .kernel = kernel.*dim,
                      .stride = strides.*dim,
                      .padding = paddings.*dim,
                      .dilation = dilations.*dim};
      if (axis.padding > axis.kernel / 2)
        fail("{}: padding {} is more than half of kernel_size {}", op.name, padding, kernel_size);
      const std::int64_t room = axis.inputs + 2 * axis.padding - (axis.kernel - 1) * axis.dilation -
                                1 + (ceil_mode ? axis.stride - 1 : 0);
      if (room < 0)
        fail("{}: kernel_size {} with dilation {} does not fit in the input {} with padding {}",
             op.name, kernel_size, dilation, self.sizes(), padding);
      // No window starts in the padding at the end.
      axis.outputs = std::min(room, axis.inputs + axis.padding - 1) / axis.stride + 1;
      return axis;
    };
    plan = {axis_of(&PerAxis::y), axis_of(&PerAxis::x)};
  }

  /// Adaptive ones.
  Pooling(const SpatialOp& op, const Tensor& self, IntArrayRef output_size) : Pooling(op, self) {
    const PerAxis outputs = op.read_sizes(output_size, 0);
    plan = {{WindowAxis::Kind::Adaptive, input.size.y, outputs.y},
            {WindowAxis::Kind::Adaptive, input.size.x, outputs.x}};
  }

  Tensor run(const PoolOp& op) const { return detail::pool(op, input, plan); }
  std::tuple<Tensor, Tensor> with_positions() const {
    return detail::pool_with_positions(input, plan);
  }

  ImageInput input;
  PoolPlan plan;
};

template <const SpatialOp& kOp>
Tensor define_avg_pool(Destination out, const Tensor& self, IntArrayRef kernel_size,
                       IntArrayRef stride, IntArrayRef padding, bool ceil_mode,
                       bool count_include_pad, std::optional<std::int64_t> divisor = std::nullopt) {
  Pooling pooling(kOp, self, kernel_size, stride, padding, 1, ceil_mode);
  if (divisor == 0) fail("{}: divisor_override cannot be 0", kOp.name);
  pooling.plan.divisor = divisor.value_or(0);
  if (!count_include_pad)
    pooling.plan.y.kind = pooling.plan.x.kind = WindowAxis::Kind::SlidingWithin;
  return out.take(kOp.name, pooling.run(ops::avg_pool));
}

template <const SpatialOp& kOp>
Tensor define_adaptive_avg_pool(Destination out, const Tensor& self, IntArrayRef output_size) {
  const Pooling pooling(kOp, self, output_size);
  if (pooling.plan.y.outputs != 1 || pooling.plan.x.outputs != 1)
    return out.take(kOp.name, pooling.run(ops::avg_pool));
  return out.take(kOp.name, kOp.dims == 1 ? self.mean(-1, true) : self.mean({-2, -1}, true));
}

}  // namespace

#define TENON_WINDOW_PARAMETERS IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding
#define TENON_MAX_POOL(name, op)                                                                   \
  Tensor name(const Tensor& self, TENON_WINDOW_PARAMETERS, IntArrayRef dilation, bool ceil_mode) { \
    return Pooling(op, self, kernel_size, stride, padding, dilation, ceil_mode)                    \
        .run(ops::max_pool);                                                                       \
  }                                                                                                \
  std::tuple<Tensor, Tensor> name##_with_indices(const Tensor& self, TENON_WINDOW_PARAMETERS,      \
                                                 IntArrayRef dilation, bool ceil_mode) {           \
    return Pooling(op, self, kernel_size, stride, padding, dilation, ceil_mode).with_positions();  \
  }

TENON_MAX_POOL(max_pool1d, kMaxPool1d)
TENON_MAX_POOL(max_pool2d, kMaxPool2d)

std::tuple<Tensor&, Tensor&> max_pool2d_with_indices_out(Tensor& values, Tensor& indices,
                                                         const Tensor& self,
                                                         TENON_WINDOW_PARAMETERS,
                                                         IntArrayRef dilation, bool ceil_mode) {
  return detail::copy_to_outputs(
      kMaxPool2d.name, values, indices,
      max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode));
}

TENON_FUNCTIONS(avg_pool1d, define_avg_pool<kAvgPool1d>,
                (TENON_WINDOW_PARAMETERS, bool ceil_mode, bool count_include_pad),
                (kernel_size, stride, padding, ceil_mode, count_include_pad))
TENON_FUNCTIONS(avg_pool2d, define_avg_pool<kAvgPool2d>,
                (TENON_WINDOW_PARAMETERS, bool ceil_mode, bool count_include_pad,
                 std::optional<std::int64_t> divisor_override),
                (kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override))
TENON_FUNCTIONS(adaptive_avg_pool1d, define_adaptive_avg_pool<kAdaptiveAvg1d>,
                (IntArrayRef output_size), (output_size))
TENON_FUNCTIONS(adaptive_avg_pool2d, define_adaptive_avg_pool<kAdaptiveAvg2d>,
                (IntArrayRef output_size), (output_size))

std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) {
  return Pooling(kAdaptiveMax1d, self, output_size).with_positions();
}
std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) {
  return Pooling(kAdaptiveMax2d, self, output_size).with_positions();
}
std::tuple<Tensor&, Tensor&> adaptive_max_pool2d_out(Tensor& values, Tensor& indices,
                                                     const Tensor& self, IntArrayRef output_size) {
  return detail::copy_to_outputs(kAdaptiveMax2d.name, values, indices,
                                 adaptive_max_pool2d(self, output_size));
}

}  // namespace tenon
