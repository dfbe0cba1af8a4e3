// Chooses how to compute a convolution, and lays out its operands to suit.

#include <cstring>

#include "convolution_products.h"
#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

void convolve_depthwise(const WindowKernel& kernel, const ConvolutionArgs& args) {
  const ConvolutionPlan& plan = args.plan;
  const std::int64_t taps = plan.y.kernel * plan.x.kernel;
  const std::int64_t width = round_up(plan.groups, 16);
  Scratch scratch((taps + 1) * width * item_bytes(kernel.math_dtype));
  Images filters = args.weight;
  filters.channel_stride = args.group_stride;
  convert_box(dense_images(scratch.data(), kernel.math_dtype, ImageOrder::ChannelsLast, width,
                           plan.y.kernel, plan.x.kernel),
              filters, plan.groups, plan.y.kernel, plan.x.kernel);
  const Matrix weights = dense_matrix(scratch.data(), width, kernel.math_dtype);
  if (args.bias.data != nullptr) {
    convert(weights.from(taps, 0), args.bias, 1, plan.groups);
  } else {
    std::memset(weights.from(taps, 0).data, 0, static_cast<std::size_t>(weights.row_stride));
  }
  combine_windows(
      kernel, {args.dtype, args.output, {}, args.input, args.images, plan.groups, {plan.y, plan.x}},
      weights);
}

/// A convolution's input or output, in another layout.
class Relaid {
 public:
  Relaid(ScalarType dtype, ImageOrder order, std::int64_t images, std::int64_t channels,
         std::int64_t rows, std::int64_t cols)
      : images_(images),
        channels_(channels),
        rows_(rows),
        cols_(cols),
        layout_(dense_images(nullptr, dtype, order, channels, rows, cols)),
        buffer_(images_ * layout_.image_stride) {
    layout_.data = buffer_.data();
  }

  const Images& images() const { return layout_; }

  void copy(const Images& to, const Images& from) const {
    const EvenCut bands(rows_, ceil_div(layout_.image_stride, kThreadGrainBytes));
    share_work(images_ * bands.parts, 2 * layout_.image_stride / bands.parts,
               [&](std::int64_t first, std::int64_t last) {
                 for (std::int64_t i = first; i < last; ++i) {
                   std::int64_t image = i;
                   const OutputRange band = bands.take(image);
                   convert_box(images_from(to, image, 0, band.first, 0),
                               images_from(from, image, 0, band.first, 0), channels_, band.count,
                               cols_);
                 }
               });
  }

 private:
  std::int64_t images_;
  std::int64_t channels_;
  std::int64_t rows_;
  std::int64_t cols_;
  Images layout_;
  HostBuffer buffer_;
};

bool has_dense_channels(const Images& images) {
  return images.channel_stride == item_bytes(images.dtype);
}

}  // namespace

WeightRows::WeightRows(const ConvolutionArgs& args, ImageOrder order)
    : first_{args.weight.data, args.weight.image_stride, item_bytes(args.weight.dtype),
             args.weight.dtype},
      group_stride_(args.group_stride) {
  const Images& weight = args.weight;
  const std::int64_t inputs = args.input_channels;
  const std::int64_t outputs = args.output_channels;
  const std::int64_t rows = args.plan.y.kernel;
  const std::int64_t cols = args.plan.x.kernel;
  Images dense = dense_images(nullptr, weight.dtype, order, inputs, rows, cols);
  if (rows * cols == 1) {
    first_.col_stride = weight.channel_stride;
    return;
  }
  if ((inputs == 1 || weight.channel_stride == dense.channel_stride) &&
      (rows == 1 || weight.row_stride == dense.row_stride) &&
      (cols == 1 || weight.col_stride == dense.col_stride))
    return;
  group_stride_ = outputs * dense.image_stride;
  first_.data = dense.data = copy_.emplace(args.plan.groups * group_stride_).data();
  first_.row_stride = dense.image_stride;
  share_work(args.plan.groups * outputs, 8 * dense.image_stride,
             [&](std::int64_t first, std::int64_t last) {
               for (std::int64_t i = first; i < last; ++i) {
                 Images filter = images_from(weight, i % outputs, 0, 0, 0);
                 filter.data += i / outputs * args.group_stride;
                 convert_box(images_from(dense, i, 0, 0, 0), filter, inputs, rows, cols);
               }
             });
}

void run_convolution(const Kernel<ConvolutionArgs>& erased, const ConvolutionArgs& given) {
  const auto& kernel = static_cast<const ConvolutionKernel&>(erased);
  ConvolutionArgs args = given;
  const WindowAxis& y = args.plan.y;
  const WindowAxis& x = args.plan.x;
  const std::int64_t groups = args.plan.groups;
  // Fewer channels than these would leave most of each vector idle.
  const bool is_depthwise = args.input_channels == 1 && args.output_channels == 1 && groups >= 8;
  const bool is_bfloat16 =
      args.dtype == kBFloat16 && args.input.dtype == kBFloat16 && args.weight.dtype == kBFloat16;
  const bool is_wide = args.input_channels >= 16 && args.output_channels >= (is_bfloat16 ? 8 : 16);
  if (is_depthwise && y.kernel * x.kernel <= longest_run(kFloat))
    return convolve_depthwise(kernel.depthwise, args);

  if (is_wide && has_dense_channels(args.input)) return convolve_by_pixel(kernel.gemm, args);
  const bool is_worth_copying = y.stride <= 2 * y.kernel && x.stride <= 2 * x.kernel;
  if (groups == 1 || !is_worth_copying || !has_dense_channels(args.input))
    return convolve_by_channel(kernel, args);
  // Narrow groups would each use a sliver of every cache line.
  const Relaid input(args.input.dtype, ImageOrder::ChannelsFirst, args.images,
                     groups * args.input_channels, y.inputs, x.inputs);
  args.input = input.images();
  input.copy(args.input, given.input);
  const Relaid output(args.output.dtype, ImageOrder::ChannelsFirst, args.images,
                      groups * args.output_channels, y.outputs, x.outputs);
  args.output = output.images();
  convolve_by_channel(kernel, args);
  output.copy(given.output, args.output);
}

}  // namespace tenon::cpu
