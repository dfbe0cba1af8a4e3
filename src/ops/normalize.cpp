#include <tenon/dispatch/network_ops.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/front/function_body.h>
#include <tenon/ops/normalize.h>
#include <tenon/ops/select.h>

#include <cmath>

#include "front/forms.h"
#include "front/images.h"

namespace tenon {

namespace {

/// A body's inputs are `[outer, groups, channels, inner]`, then the weight, bias, mean and
/// variance.
Tensor per_channel(const Tensor& values, const NormPlan& plan) {
  return values.view({plan.groups, plan.channels, 1});
}

Tensor scaled_and_shifted(Tensor normal, TensorList inputs, const NormPlan& plan) {
  if (inputs[1].defined()) normal = normal * per_channel(inputs[1], plan);
  return inputs[2].defined() ? normal + per_channel(inputs[2], plan) : normal;
}

/// 1/2 where `magnitudes` is so large that a difference could overflow, and else 1.
Tensor choose_difference_scale(const Tensor& magnitudes) {
  return magnitudes.new_ones(magnitudes.sizes()).masked_fill_(magnitudes > 0x1p100, 0.5);
}

/// `x / sqrt(mean(x^2) + eps * scale^2)`. Dividing by the largest term first keeps the squares from
/// overflowing or underflowing.
Tensor divide_by_root_mean_square(const Tensor& x, double eps, const Tensor& scale) {
  const Tensor largest = maximum(x.abs().amax({2, 3}, true), scale * std::sqrt(std::abs(eps)));
  const Tensor divisor = where(largest.isfinite(), largest, 1);
  const Tensor scaled = x / divisor;
  const Tensor scaled_eps = scale.square() * eps / divisor / divisor;
  return scaled / (scaled.square().mean({2, 3}, true) + scaled_eps).sqrt();
}

Tensor standardize_body(TensorList inputs, const NormPlan& plan) {
  const Tensor scale = choose_difference_scale(inputs[0].abs().amax({2, 3}, true));
  const Tensor x = inputs[0] * scale;
  return scaled_and_shifted(divide_by_root_mean_square(x - x.mean({2, 3}, true), plan.eps, scale),
                            inputs, plan);
}

Tensor rms_norm_body(TensorList inputs, const NormPlan& plan) {
  return scaled_and_shifted(divide_by_root_mean_square(inputs[0], plan.eps, inputs[0].new_ones({})),
                            inputs, plan);
}

Tensor batch_norm_body(TensorList inputs, const NormPlan& plan) {
  const Tensor mean = per_channel(inputs[3], plan);
  const Tensor scale = choose_difference_scale(mean.abs());
  // The weight is part of the gain, since the result may be finite only after it is applied.
  const Tensor weight = inputs[1].defined() ? per_channel(inputs[1], plan) : mean.new_ones({});
  const Tensor gain = weight / ((per_channel(inputs[4], plan) + plan.eps).sqrt() * scale);
  const Tensor result = (inputs[0] * scale - mean * scale) * gain;
  return inputs[2].defined() ? result + per_channel(inputs[2], plan) : result;
}

/// As in `NormArgs`. Any may be undefined.
struct NormParameters {
  const Tensor& weight;
  const Tensor& bias;
  const Tensor& mean;
  const Tensor& variance;
};

/// Checks a tensor that may be absent.
const Tensor& norm_parameter(const char* op, const char* what,
                             const std::optional<Tensor>& parameter, const Tensor& input,
                             IntArrayRef sizes) {
  const Tensor& tensor = detail::given(parameter);
  if (!tensor.defined()) return tensor;
  detail::check_floating(op, tensor.dtype());
  detail::check_same_device(op, input.device(), tensor.device());
  if (tensor.sizes() != sizes)
    fail("{}: for the input {}, {} must be {}, not {}", op, input.sizes(), what, sizes,
         tensor.sizes());
  return tensor;
}

/// Fills the dense `out` from an `input` that lies as it does.
void run_norm(const NormOp& op, const Tensor& out, const Tensor& input,
              const NormParameters& parameters, const NormPlan& plan) {
  if (out.numel() == 0) return;
  const ScalarType dtype = input.dtype();
  Tensor converted[4];
  const Tensor* ready[] = {&parameters.weight, &parameters.bias, &parameters.mean,
                           &parameters.variance};
  for (std::size_t i = 0; i < 4; ++i) {
    if (ready[i]->defined() &&
        (ready[i]->dtype() != toOpMathType(dtype) || !ready[i]->is_contiguous()))
      ready[i] = &(converted[i] = ready[i]->to(toOpMathType(dtype)).contiguous());
  }
  if (op.needs_body(out.device(), dtype)) {
    const auto in_plan = [&](const Tensor& dense) {
      return dense.as_strided(dense.numel(), 1)
          .view({plan.outer, plan.groups, plan.channels, plan.inner});
    };
    in_plan(out).copy_(run_function_body(
        op.body(), {in_plan(input), *ready[0], *ready[1], *ready[2], *ready[3]}, plan, dtype));
    return;
  }
  const Kernel<NormArgs>& kernel = op.kernel(out.device(), dtype);
  kernel.run(kernel,
             {dtype, out.impl().data(), input.impl().data(), ready[0]->impl().data(),
              ready[1]->impl().data(), ready[2]->impl().data(), ready[3]->impl().data(), plan});
}

Tensor normalize_rows(const NormOp& op, const Tensor& input, const Tensor& weight,
                      const Tensor& bias, const NormPlan& plan) {
  const Tensor none;
  Tensor out = detail::new_tensor(input.sizes(), input.dtype(), input.device());
  run_norm(op, out, input.contiguous(), {weight, bias, none, none}, plan);
  return out;
}

Tensor normalize_last_dims(const char* name, const NormOp& op, const Tensor& input,
                           IntArrayRef shape, const std::optional<Tensor>& weight,
                           const std::optional<Tensor>& bias, double eps) {
  detail::check_floating(name, input.dtype());
  const IntArrayRef sizes = input.sizes();
  if (shape.empty() || shape.size() > sizes.size() ||
      sizes.slice(sizes.size() - shape.size()) != shape)
    fail("{}: normalized_shape {} must be the last sizes of the input {}", name, shape, sizes);
  return normalize_rows(
      op, input, norm_parameter(name, "weight", weight, input, shape),
      norm_parameter(name, "bias", bias, input, shape),
      {product(sizes.slice(0, sizes.size() - shape.size())), 1, product(shape), 1, eps});
}

std::int64_t channels_of(const char* op, const Tensor& input) {
  detail::check_floating(op, input.dtype());
  if (input.dim() < 2) fail("{}: expected an input of [N, C, ...], got {}", op, input.sizes());
  return input.size(1);
}

Tensor normalize_by_channel(const Tensor& input, const NormParameters& parameters, double eps) {
  const MemoryFormat format = detail::format_of_images(input);
  const bool channels_last = format == MemoryFormat::ChannelsLast;
  const std::int64_t pixels = product(input.sizes().slice(2));
  Tensor out = input.new_empty(input.sizes(), TensorOptions().memory_format(format));
  run_norm(ops::batch_norm, out, input.contiguous(format), parameters,
           {input.size(0) * (channels_last ? pixels : 1), 1, input.size(1),
            channels_last ? 1 : pixels, eps});
  return out;
}

/// Each channel becomes one row to standardise.
Tensor train_batch_norm(const Tensor& input, const NormParameters& parameters, double momentum,
                        double eps) {
  const Tensor& running_mean = parameters.mean;
  const Tensor& running_var = parameters.variance;
  for (const Tensor* running : {&running_mean, &running_var}) {
    if (running->defined()) detail::check_writable("batch_norm", *running);
  }
  if (running_mean.defined() && running_var.defined() &&
      detail::shares_memory(running_mean, running_var))
    fail("batch_norm: running_mean and running_var overlap");
  Tensor out = input.new_empty(input.sizes(),
                               TensorOptions().memory_format(detail::format_of_images(input)));
  if (out.numel() == 0) return out;
  const std::int64_t channels = input.size(1);
  if (running_var.defined() && out.numel() == channels)
    fail(
        "batch_norm: updating running_var needs more than 1 value per channel, but the input is {}",
        input.sizes());
  const Tensor rows = input.transpose(0, 1).contiguous();
  out.copy_(normalize_rows(ops::standardize, rows, parameters.weight, parameters.bias,
                           {1, channels, 1, out.numel() / channels, eps})
                .transpose(0, 1));

  const auto moved = [&](const Tensor& running, const ReduceOp& statistic, double correction) {
    // A term whose weight is 0 is not read, so that its NaN or infinity does not spread.
    if (!running.defined() || momentum == 0) return Tensor();
    const ScalarType math = toOpMathType(promoteTypes(input.dtype(), running.dtype()));
    Tensor latest =
        reduce(statistic, rows.view({channels, -1}), {1, false, math, correction}, math);
    if (momentum == 1) return latest;
    return (running.to(math) * (1 - momentum)).add_(latest, momentum);
  };
  // Both come before any write, since the running statistics may be views of the input.
  const Tensor new_mean = moved(running_mean, ops::mean, 0);
  const Tensor new_variance = moved(running_var, ops::var, 1);
  if (new_mean.defined()) running_mean.copy_(new_mean);
  if (new_variance.defined()) running_var.copy_(new_variance);
  return out;
}

}  // namespace

constinit NormOp ops::standardize("standardize", standardize_body);
constinit NormOp ops::rms_norm("rms_norm", rms_norm_body);
constinit NormOp ops::batch_norm("batch_norm", batch_norm_body);

Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape,
                  const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                  double eps, bool /*cudnn_enable*/) {
  return normalize_last_dims("layer_norm", ops::standardize, input, normalized_shape, weight, bias,
                             eps);
}

Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape,
                const std::optional<Tensor>& weight, std::optional<double> eps) {
  const double epsilon = input.dtype() == kDouble ? std::numeric_limits<double>::epsilon()
                                                  : std::numeric_limits<float>::epsilon();
  return normalize_last_dims("rms_norm", ops::rms_norm, input, normalized_shape, weight,
                             std::nullopt, eps.value_or(epsilon))
      .contiguous(detail::format_of_images(input));
}

Tensor group_norm(const Tensor& input, std::int64_t num_groups, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double eps, bool /*cudnn_enabled*/) {
  constexpr const char* kName = "group_norm";
  const std::int64_t channels = channels_of(kName, input);
  if (num_groups < 1 || channels % num_groups != 0)
    fail("group_norm: the {} channels of {} cannot be split into {} groups", channels,
         input.sizes(), num_groups);
  Tensor out = normalize_rows(
      ops::standardize, input, norm_parameter(kName, "weight", weight, input, channels),
      norm_parameter(kName, "bias", bias, input, channels),
      {input.size(0), num_groups, channels / num_groups, product(input.sizes().slice(2)), eps});
  return out.contiguous(detail::format_of_images(input));
}

Tensor batch_norm(const Tensor& input, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, const std::optional<Tensor>& running_mean,
                  const std::optional<Tensor>& running_var, bool training, double momentum,
                  double eps, bool /*cudnn_enabled*/) {
  // As in ATen, an input of sizes [0] has no channels to check the other tensors against.
  if (input.is_floating_point() && input.sizes() == IntArrayRef{0}) return input.clone();
  const std::int64_t channels = channels_of("batch_norm", input);
  const auto checked = [&](const char* what,
                           const std::optional<Tensor>& parameter) -> const Tensor& {
    return norm_parameter("batch_norm", what, parameter, input, channels);
  };
  const NormParameters parameters{checked("weight", weight), checked("bias", bias),
                                  checked("running_mean", running_mean),
                                  checked("running_var", running_var)};
  if (training) return train_batch_norm(input, parameters, momentum, eps);
  if (!parameters.mean.defined() || !parameters.variance.defined())
    fail("batch_norm: running_mean and running_var are needed, unless training");
  return normalize_by_channel(input, parameters, eps);
}

}  // namespace tenon
