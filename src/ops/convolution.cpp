#include <tenon/ops/arithmetic.h>
#include <tenon/ops/convolution.h>
#include <tenon/ops/front/function_body.h>
#include <tenon/ops/matmul.h>

#include <numeric>
#include <vector>

#include "front/contract.h"
#include "front/images.h"
#include "front/window.h"

namespace tenon {

namespace {

using detail::ImageInput, detail::PerAxis, detail::SpatialOp;

constexpr SpatialOp kConv1d{"conv1d", 1}, kConv2d{"conv2d", 2},
    kConvTranspose1d{"conv_transpose1d", 1}, kConvTranspose2d{"conv_transpose2d", 2};

/// The outputs along an axis for which one tap reads an input and not padding.
struct TapRange {
  TapRange(const WindowAxis& axis, std::int64_t tap) : stride(axis.stride) {
    const std::int64_t shift = tap * axis.dilation - axis.padding;
    first_output = steps_to_reach(0, shift, stride);
    count = std::min(steps_to_reach(axis.inputs, shift, stride), axis.outputs) - first_output;
    first_input = first_output * stride + shift;
  }

  Tensor slice_inputs(const Tensor& input, std::int64_t dim) const {
    return input.slice(dim, first_input, first_input + (count - 1) * stride + 1, stride);
  }
  Tensor slice_outputs(const Tensor& output, std::int64_t dim) const {
    return output.narrow(dim, first_output, count);
  }

  std::int64_t stride;
  std::int64_t first_output;
  std::int64_t first_input;
  /// Not positive if the tap reads only padding.
  std::int64_t count;
};

/// Padding contributes no term, so a weight that is not finite reaches only outputs that use it.
Tensor convolution_body(TensorList inputs, const ConvolutionPlan& plan) {
  const Tensor& input = inputs[0];
  const Tensor& weight = inputs[1];
  const std::int64_t images = input.size(0);
  Tensor sums =
      input.new_empty({images, plan.groups * weight.size(1), plan.y.outputs, plan.x.outputs});
  inputs[2].defined() ? sums.copy_(inputs[2].view({-1, 1, 1})) : sums.zero_();
  for (std::int64_t y = 0; y < plan.y.kernel; ++y) {
    const TapRange rows(plan.y, y);
    for (std::int64_t x = 0; x < plan.x.kernel && rows.count > 0; ++x) {
      const TapRange cols(plan.x, x);
      if (cols.count <= 0) continue;
      const Tensor values = cols.slice_inputs(rows.slice_inputs(input, 2), 3);
      const Tensor terms = matmul(weight.select(4, x).select(3, y),
                                  values.reshape({images, plan.groups, weight.size(2), -1}));
      cols.slice_outputs(rows.slice_outputs(sums, 2), 3)
          .add_(terms.view({images, -1, rows.count, cols.count}));
    }
  }
  return sums;
}

bool reads_padding(const WindowAxis& axis) {
  return axis.padding > 0 ||
         (axis.outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation - axis.padding >=
             axis.inputs;
}

/// Whether a kernel may have multiplied padding by a weight that is not finite. Such a weight makes
/// every pixel of its output channel non-finite, so one pixel is checked before `weight` is read.
bool may_have_nan_from_padding(const Tensor& output, const Tensor& weight,
                               const ConvolutionPlan& plan) {
  return (reads_padding(plan.y) || reads_padding(plan.x)) &&
         detail::has_non_finite_sum(
             *detail::Window(output, {{output.size(1)}, {output.stride(1)}})) &&
         detail::has_non_finite_sum(weight);
}

/// A call's checked arguments.
class ConvolutionCall {
 public:
  ConvolutionCall(const SpatialOp& op, const Tensor& input, const Tensor& weight,
                  const std::optional<Tensor>& bias, IntArrayRef stride, IntArrayRef dilation,
                  std::int64_t groups, bool is_transposed)
      : op_(op),
        input_(op, input),
        weight_(weight),
        bias_(detail::given(bias)),
        groups_(groups),
        dtype_(input.dtype()),
        stride_(op.read("stride", stride, 1, 1)),
        dilation_(op.read("dilation", dilation, 1, 1)) {
    for (const Tensor* operand : {&input, &weight, &bias_}) {
      if (operand == &bias_ && !bias_.defined()) continue;
      detail::check_floating(op.name, operand->dtype());
      detail::check_same_device(op.name, input.device(), operand->device());
      dtype_ = promoteTypes(dtype_, operand->dtype());
    }
    if (weight.dim() != op.dims + 2 || weight.numel() == 0)
      fail("{}: expected a weight of {} dims, none of them empty, got {}", op.name, op.dims + 2,
           weight.sizes());
    if (groups < 1 || weight.size(0) % groups != 0)
      fail("{}: dim 0 of the weight {} cannot be split into {} groups", op.name, weight.sizes(),
           groups);
    const std::int64_t expected = is_transposed ? weight.size(0) : weight.size(1) * groups;
    if (input_.channels != expected)
      fail("{}: the weight {} with groups = {} needs C = {}, but the input {} has C = {}", op.name,
           weight.sizes(), groups, expected, input.sizes(), input_.channels);
    channels_ = is_transposed ? weight.size(1) * groups : weight.size(0);
    if (bias_.defined() && bias_.sizes() != IntArrayRef(channels_))
      fail("{}: the result has {} channels, but the bias is {}", op.name, channels_, bias_.sizes());
    if ((input_.size.y == 0 || input_.size.x == 0) && input_.images > 0)
      fail("{}: only the batch of the input {} may be empty", op.name, input.sizes());
    kernel_ = op.read("the kernel's size", weight.sizes().slice(2), 1, 1);
  }

  Tensor convolve(IntArrayRef padding) const {
    const PerAxis paddings = op_.read("padding", padding, 0, 0);
    return convolve(paddings, paddings);
  }

  Tensor convolve(std::string_view padding) const {
    if (padding == "valid") return convolve({0, 0}, {0, 0});
    if (padding != "same")
      fail(R"({}: padding is "{}"; expected "valid" or "same")", op_.name, padding);
    if (stride_.y != 1 || stride_.x != 1)
      fail(R"({}: padding "same" needs a stride of 1)", op_.name);
    const PerAxis total{reach(&PerAxis::y), reach(&PerAxis::x)};
    return convolve({total.y / 2, total.x / 2}, {total.y - total.y / 2, total.x - total.x / 2});
  }

  /// The outputs that lie a stride apart use the same taps. So each such phase of the result is a
  /// plain convolution with those taps, reversed.
  Tensor convolve_transposed(IntArrayRef padding, IntArrayRef output_padding) const {
    const PerAxis paddings = op_.read("padding", padding, 0, 0);
    const PerAxis extra = op_.read("output_padding", output_padding, 0, 0);
    const auto size_of = [&](std::int64_t PerAxis::* dim) {
      if (extra.*dim >= std::max(stride_.*dim, dilation_.*dim))
        fail("{}: output_padding {} must be less than the stride or the dilation", op_.name,
             output_padding);
      std::int64_t size = 0;
      if (__builtin_mul_overflow(input_.size.*dim - 1, stride_.*dim, &size) ||
          __builtin_add_overflow(size, reach(dim) + 1 + extra.*dim - 2 * paddings.*dim, &size))
        fail("{}: the result would be too large", op_.name);
      if (size < 1) fail("{}: padding {} leaves nothing of the result", op_.name, padding);
      return size;
    };
    const PerAxis size{size_of(&PerAxis::y), size_of(&PerAxis::x)};
    Tensor result = new_result(size);
    if (result.numel() == 0) return result;
    const Tensor output = input_.as_4d(result);
    const std::vector<Phase> down = phases_of(&PerAxis::y, paddings.y, size.y);
    const std::vector<Phase> across = phases_of(&PerAxis::x, paddings.x, size.x);
    if (std::ssize(down) < std::min(stride_.y, size.y) ||
        std::ssize(across) < std::min(stride_.x, size.x))
      bias_.defined() ? output.copy_(bias_.view({-1, 1, 1})) : output.zero_();
    const Tensor weight = grouped_weight().transpose(1, 2);
    for (const Phase& y : down) {
      for (const Phase& x : across) {
        const Tensor taps = weight.slice(3, y.last_tap, std::nullopt, -y.tap_step)
                                .slice(4, x.last_tap, std::nullopt, -x.tap_step);
        run(output.slice(2, y.first_output, std::nullopt, stride_.y)
                .slice(3, x.first_output, std::nullopt, stride_.x),
            taps, {y.axis, x.axis, groups_});
      }
    }
    return result;
  }

 private:
  struct Phase {
    std::int64_t first_output;
    std::int64_t last_tap;
    std::int64_t tap_step;
    WindowAxis axis;
  };

  /// From a window's first input to its last.
  std::int64_t reach(std::int64_t PerAxis::* dim) const {
    return (kernel_.*dim - 1) * dilation_.*dim;
  }

  /// Tap `t` carries input `i` to output `i * stride + t * dilation - padding`.
  std::vector<Phase> phases_of(std::int64_t PerAxis::* dim, std::int64_t padding,
                               std::int64_t outputs) const {
    const std::int64_t stride = stride_.*dim;
    const std::int64_t dilation = dilation_.*dim;
    const std::int64_t common = std::gcd(stride, dilation);
    const std::int64_t step = stride / common;
    std::vector<Phase> phases;
    for (std::int64_t tap = std::max<std::int64_t>(kernel_.*dim - step, 0); tap < kernel_.*dim;
         ++tap) {
      const std::int64_t shift = tap * dilation - padding;
      const std::int64_t first = (shift % stride + stride) % stride;
      if (first >= outputs) continue;
      phases.push_back({first,
                        tap,
                        step,
                        {.inputs = input_.size.*dim,
                         .outputs = ceil_div(outputs - first, stride),
                         .kernel = tap / step + 1,
                         .padding = (shift - first) / stride,
                         .dilation = dilation / common}});
    }
    return phases;
  }

  Tensor convolve(PerAxis before, PerAxis after) const {
    const auto axis_of = [&](std::int64_t PerAxis::* dim) {
      const std::int64_t padded = input_.size.*dim + before.*dim + after.*dim;
      if (padded <= reach(dim))
        fail("{}: a window of the weight {} is {} long, but the input {} is {} with its padding",
             op_.name, weight_.sizes(), reach(dim) + 1, input_.tensor.sizes(), padded);
      return WindowAxis{WindowAxis::Kind::Sliding,
                        input_.size.*dim,
                        (padded - reach(dim) - 1) / stride_.*dim + 1,
                        kernel_.*dim,
                        stride_.*dim,
                        before.*dim,
                        dilation_.*dim};
    };
    const ConvolutionPlan plan{axis_of(&PerAxis::y), axis_of(&PerAxis::x), groups_};
    Tensor result = new_result({plan.y.outputs, plan.x.outputs});
    if (result.numel() == 0) return result;

    const bool is_pointwise = kernel_.y * kernel_.x == 1 && groups_ == 1 &&
                              before.y + before.x == 0 && stride_.y * stride_.x == 1;
    if (is_pointwise && !result.is_contiguous() &&
        input_.tensor.is_contiguous(MemoryFormat::ChannelsLast)) {
      const auto by_pixel = [](const Tensor& images) {
        return images.permute({0, 2, 3, 1}).view({-1, images.size(1)});
      };
      detail::multiply_add_into(by_pixel(result), by_pixel(input_.tensor),
                                weight_.reshape({channels_, -1}).t(), bias_);
    } else {
      run(input_.as_4d(result), grouped_weight(), plan);
    }
    return result;
  }

  Tensor new_result(PerAxis size) const {
    return input_.new_result(
        channels_, size, dtype_,
        detail::lies_channels_last(input_.tensor) || detail::lies_channels_last(weight_));
  }

  Tensor grouped_weight() const {
    return weight_.view(
        {groups_, weight_.size(0) / groups_, weight_.size(1), kernel_.y, kernel_.x});
  }

  /// `output` is 4-d, and `weight` is `[groups, outputs, inputs, y, x]`.
  void run(const Tensor& output, const Tensor& weight, const ConvolutionPlan& plan) const {
    if (!ops::convolution.needs_body(output.device(), dtype_)) {
      run_kernel(output, weight, plan);
      if (!may_have_nan_from_padding(output, weight, plan)) return;
    }
    output.copy_(run_function_body(ops::convolution.body(),
                                   {input_.as_4d(input_.tensor), weight, bias_}, plan, dtype_));
  }

  void run_kernel(const Tensor& output, const Tensor& weight, const ConvolutionPlan& plan) const {
    const auto stride = [&](std::int64_t dim) { return detail::byte_stride(weight, dim); };
    const Kernel<ConvolutionArgs>& kernel = ops::convolution.kernel(output.device(), dtype_);
    kernel.run(kernel,
               {dtype_,
                ImageInput(kConv2d, output).images_of(output),
                input_.images_of(input_.tensor),
                {weight.impl().data(), stride(1), stride(2), stride(3), stride(4), weight.dtype()},
                stride(0),
                detail::matrix_of(bias_),
                input_.images,
                input_.channels / groups_,
                channels_ / groups_,
                plan});
  }

  const SpatialOp& op_;
  ImageInput input_;
  const Tensor& weight_;
  const Tensor& bias_;
  std::int64_t groups_;
  ScalarType dtype_;
  PerAxis stride_;
  PerAxis dilation_;
  PerAxis kernel_;
  /// Of the result.
  std::int64_t channels_;
};

}  // namespace

constinit FusedOp<ConvolutionArgs, const ConvolutionPlan&> ops::convolution("convolution",
                                                                            convolution_body);

#define TENON_CONVOLUTION(name, op)                                                         \
  Tensor name(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, \
              IntArrayRef stride, IntArrayRef padding, IntArrayRef dilation,                \
              std::int64_t groups) {                                                        \
    return ConvolutionCall(op, input, weight, bias, stride, dilation, groups, false)        \
        .convolve(padding);                                                                 \
  }
#define TENON_TRANSPOSED_CONVOLUTION(name, op)                                              \
  Tensor name(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias, \
              IntArrayRef stride, IntArrayRef padding, IntArrayRef output_padding,          \
              std::int64_t groups, IntArrayRef dilation) {                                  \
    return ConvolutionCall(op, input, weight, bias, stride, dilation, groups, true)         \
        .convolve_transposed(padding, output_padding);                                      \
  }

TENON_CONVOLUTION(conv1d, kConv1d)
TENON_CONVOLUTION(conv2d, kConv2d)
TENON_TRANSPOSED_CONVOLUTION(conv_transpose1d, kConvTranspose1d)
TENON_TRANSPOSED_CONVOLUTION(conv_transpose2d, kConvTranspose2d)

Tensor detail::convolve_with_named_padding(std::int64_t dims, const Tensor& input,
                                           const Tensor& weight, const std::optional<Tensor>& bias,
                                           IntArrayRef stride, std::string_view padding,
                                           IntArrayRef dilation, std::int64_t groups) {
  return ConvolutionCall(dims == 1 ? kConv1d : kConv2d, input, weight, bias, stride, dilation,
                         groups, false)
      .convolve(padding);
}

}  // namespace tenon
