#include "pooling.h"

#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/create.h>
#include <tenon/ops/front/function_body.h>
#include <tenon/ops/logical.h>
#include <tenon/ops/select.h>

#include <cmath>

#include "window_taps.h"

namespace tenon {

namespace {

using detail::WindowTap;

Tensor max_pool_body(TensorList inputs, const PoolPlan& plan) {
  Tensor peaks;
  detail::for_each_tap(inputs[0], plan.y, plan.x, -HUGE_VAL, [&](const WindowTap& tap) {
    peaks = peaks.defined() ? maximum(peaks, tap.values) : tap.values;
  });
  return peaks;
}

Tensor max_pool_positions_body(TensorList inputs, const PoolPlan& plan) {
  const Device device = inputs[0].device();
  Tensor positions = detail::SpanTensors(plan.y, device).first.unsqueeze(1) * plan.x.inputs +
                     detail::SpanTensors(plan.x, device).first;
  Tensor peaks = inputs[0].new_full({}, -HUGE_VAL);
  detail::for_each_tap(inputs[0], plan.y, plan.x, -HUGE_VAL, [&](const WindowTap& tap) {
    const Tensor wins = (tap.values > peaks) | tap.values.isnan();
    peaks = where(wins, tap.values, peaks);
    positions = where(wins, tap.positions, positions);
  });
  return positions;
}

Tensor avg_pool_body(TensorList inputs, const PoolPlan& plan) {
  const Device device = inputs[0].device();
  Tensor sums = inputs[0].new_zeros({});
  detail::for_each_tap(inputs[0], plan.y, plan.x, 0,
                       [&](const WindowTap& tap) { sums = sums + tap.values; });
  if (plan.divisor != 0) return sums / plan.divisor;
  return sums / (detail::SpanTensors(plan.y, device).size.unsqueeze(1) *
                 detail::SpanTensors(plan.x, device).size);
}

Tensor interpolate_body(TensorList inputs, const PoolPlan& plan) {
  const Tensor down = detail::SpanTensors(plan.y, kCPU).fraction.unsqueeze(1);
  const Tensor across = detail::SpanTensors(plan.x, kCPU).fraction;
  Tensor sums = inputs[0].new_zeros({});
  detail::for_each_tap(inputs[0], plan.y, plan.x, 0, [&](const WindowTap& tap) {
    const Tensor weights = (tap.y == 0 ? 1 - down : down) * (tap.x == 0 ? 1 - across : across);
    sums = sums + tap.values * weights.to(inputs[0]);
  });
  return sums;
}

/// `positions` is undefined unless `op` gives them.
void run_pooling(const PoolOp& op, const detail::ImageInput& input, const PoolPlan& plan,
                 const Tensor& values, const Tensor& positions) {
  if (values.numel() == 0) return;
  // Kernels may count taps in their dtype.
  const bool is_long =
      positions.defined() && std::max(plan.y.most_taps(), plan.x.most_taps()) > 1 << 24;
  const ScalarType dtype = is_long ? kDouble : values.dtype();
  if (!op.needs_body(values.device(), dtype)) {
    const Kernel<PoolArgs>& kernel = op.kernel(values.device(), dtype);
    return kernel.run(kernel, {dtype, input.images_of(values),
                               positions.defined() ? input.images_of(positions) : Images{},
                               input.images_of(input.tensor), input.images, input.channels, plan});
  }
  const Tensor images = input.as_4d(input.tensor);
  if (positions.defined())
    input.as_4d(positions).copy_(op.body()(images.to(toOpMathType(dtype)), plan));
  input.as_4d(values).copy_(
      run_function_body((positions.defined() ? ops::max_pool : op).body(), images, plan, dtype));
}

Tensor new_pooled(const detail::ImageInput& input, const PoolPlan& plan, ScalarType dtype) {
  return input.new_result(input.channels, {plan.y.outputs, plan.x.outputs}, dtype,
                          detail::lies_channels_last(input.tensor));
}

}  // namespace

constinit PoolOp ops::max_pool("max_pool", max_pool_body);
constinit PoolOp ops::max_pool_positions("max_pool", max_pool_positions_body);
constinit PoolOp ops::avg_pool("avg_pool", avg_pool_body);
constinit PoolOp ops::interpolate("interpolate", interpolate_body);

detail::ImageInput detail::pooled_input(const SpatialOp& op, const Tensor& input) {
  const ImageInput images(op, input);
  if (images.channels == 0 || images.size.y == 0 || images.size.x == 0)
    fail("{}: only the batch of the input {} may be empty", op.name, input.sizes());
  return images;
}

Tensor detail::pool(const PoolOp& op, const ImageInput& input, const PoolPlan& plan) {
  Tensor values = new_pooled(input, plan, input.tensor.dtype());
  run_pooling(op, input, plan, values, {});
  return values;
}

std::tuple<Tensor, Tensor> detail::pool_with_positions(const ImageInput& input,
                                                       const PoolPlan& plan) {
  Tensor values = new_pooled(input, plan, input.tensor.dtype());
  Tensor positions = new_pooled(input, plan, kLong);
  run_pooling(ops::max_pool_positions, input, plan, values, positions);
  return {std::move(values), std::move(positions)};
}

}  // namespace tenon
