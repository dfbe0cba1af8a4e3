#include "window.h"

#include <algorithm>
#include <utility>

#include "even_cut.h"
#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

/// The inputs that some outputs read along an axis.
struct InputRange {
  /// Fills `spans`.
  InputRange(const WindowAxis& axis, std::int64_t output, std::int64_t outputs, WindowSpan* spans)
      : first(axis.inputs) {
    std::int64_t end = 0;
    for (std::int64_t i = 0; i < outputs; ++i) {
      const WindowSpan& span = spans[i] = axis.span(output + i);
      if (span.count == 0) continue;
      first = std::min(first, span.first);
      end = std::max(end, span.first + (span.count - 1) * axis.dilation + 1);
    }
    first = std::min(first, end);
    count = end - first;
    for (std::int64_t i = 0; i < outputs; ++i)
      spans[i].first = spans[i].count == 0 ? first : spans[i].first;
  }

  std::int64_t first;
  std::int64_t count;
};

/// Cuts the output into boxes. An operand that is not channels-last in the math dtype passes
/// through a buffer that is.
class WindowTiles {
 public:
  WindowTiles(const WindowKernel& kernel, const PoolArgs& args, const Matrix& weights)
      : kernel_(kernel),
        args_(weights.data == nullptr ? with_images_as_channels(args) : args),
        weights_(weights),
        item_(item_bytes(kernel.math_dtype)),
        stages_input_(!is_ready(args.input)),
        stages_output_(!is_ready(args.output)),
        channels_(
            args_.channels,
            ceil_div(
                args_.channels * item_,
                stages_input_ || stages_output_ || args.positions.data != nullptr ? 256 : 2048),
            16),
        cols_(cut(args.plan.x, tile_pixels() / (args.plan.y.inputs == 1 ? 1 : 8))),
        rows_(cut(args.plan.y, tile_pixels() / (cols_.length * ceil_div(args.plan.x.inputs,
                                                                        args.plan.x.outputs)))) {}

  void run() const {
    const auto taps_of = [](const WindowAxis& axis) {
      return std::min(axis.most_taps(), axis.inputs);
    };
    const std::int64_t taps = taps_of(args_.plan.y) * taps_of(args_.plan.x);
    share_work(
        args_.images * channels_.parts * rows_.parts * cols_.parts,
        rows_.length * cols_.length * round_up(channels_.length * item_, 256) * (taps + 4) / 2,
        [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t i = first; i < last; ++i) {
            std::int64_t image = i;
            const OutputRange cols = cols_.take(image);
            const OutputRange rows = rows_.take(image);
            const OutputRange channels = channels_.take(image);
            run_tile(image, channels, rows, cols);
          }
        });
  }

 private:
  static constexpr std::int64_t kTileBytes = 192 << 10;

  /// Images that follow on from one another's channels can share vectors.
  static PoolArgs with_images_as_channels(PoolArgs args) {
    const auto continues = [&](const Images& images) {
      return images.data == nullptr || images.image_stride == args.channels * images.channel_stride;
    };
    if (continues(args.output) && continues(args.positions) && continues(args.input))
      args.channels *= std::exchange(args.images, 1);
    return args;
  }

  std::int64_t tile_pixels() const { return kTileBytes / (channels_.length * item_); }

  /// Into parts that read about `inputs` each, but enough that few are read by two parts.
  static EvenCut cut(const WindowAxis& axis, std::int64_t inputs) {
    constexpr std::int64_t kUsualOutputs = 256;
    const std::int64_t step = ceil_div(axis.inputs, axis.outputs);
    const std::int64_t reach = std::min((axis.kernel - 1) * axis.dilation, axis.inputs);
    return {
        axis.outputs,
        ceil_div(axis.outputs, std::max(std::clamp<std::int64_t>(inputs / step, 1, kUsualOutputs),
                                        reach / step * 4))};
  }

  bool is_ready(const Images& images) const {
    return images.dtype == kernel_.math_dtype &&
           (images.channel_stride == item_ || args_.channels == 1);
  }

  void run_tile(std::int64_t image, OutputRange some_channels, OutputRange some_rows,
                OutputRange some_cols) const {
    const PoolPlan& plan = args_.plan;
    const auto [channel, channels] = some_channels;
    const auto [row, rows] = some_rows;
    const auto [col, cols] = some_cols;
    Scratch spans((rows + cols) * std::int64_t{sizeof(WindowSpan)});
    auto* y_spans = reinterpret_cast<WindowSpan*>(spans.data());
    WindowSpan* x_spans = y_spans + rows;
    const InputRange down(plan.y, row, rows, y_spans);
    const InputRange across(plan.x, col, cols, x_spans);

    const bool has_positions = args_.positions.data != nullptr;
    const auto bytes = [&](bool needed, std::int64_t pixels, std::int64_t item) {
      return needed ? round_up(pixels * some_channels.count * item, 64) : 0;
    };
    const auto dense = [&](std::byte* data, std::int64_t width, ScalarType dtype) {
      return dense_images(data, dtype, ImageOrder::ChannelsLast, some_channels.count, 1, width);
    };
    // Short rows are written out several at a time.
    const std::int64_t band =
        std::clamp<std::int64_t>(kBufferBytes / (cols * channels * item_), 1, rows);
    const std::int64_t input_bytes = bytes(stages_input_, down.count * across.count, item_);
    const std::int64_t output_bytes = bytes(stages_output_, band * cols, item_);
    Scratch scratch(input_bytes + output_bytes + bytes(has_positions, band * cols, 8));

    Images input = images_from(args_.input, image, channel, down.first, across.first);
    if (stages_input_) {
      const Images original =
          std::exchange(input, dense(scratch.data(), across.count, kernel_.math_dtype));
      if (input_bytes > 0) convert_box(input, original, channels, down.count, across.count);
    }
    const Images positions = dense(scratch.data() + input_bytes + output_bytes, cols, kLong);
    for (std::int64_t first = 0; first < rows; first += band) {
      const std::int64_t count = std::min(band, rows - first);
      const Images target = images_from(args_.output, image, channel, row + first, col);
      const Images output =
          stages_output_ ? dense(scratch.data() + input_bytes, cols, kernel_.math_dtype) : target;
      for (std::int64_t r = 0; r < count; ++r) {
        const WindowSpan& y = y_spans[first + r];
        kernel_.each_pixel(
            {output.data + r * output.row_stride, output.col_stride,
             has_positions
                 ? reinterpret_cast<std::int64_t*>(positions.data + r * positions.row_stride)
                 : nullptr,
             input.data + (y.first - down.first) * input.row_stride, across.first, input.row_stride,
             input.col_stride, weights_.data != nullptr ? weights_.from(0, channel).data : nullptr,
             weights_.row_stride, y, x_spans, cols, channels, &plan});
      }
      if (stages_output_) convert_box(target, output, channels, count, cols);
      if (has_positions)
        convert_box(images_from(args_.positions, image, channel, row + first, col), positions,
                    channels, count, cols);
    }
  }

  const WindowKernel& kernel_;
  PoolArgs args_;
  const Matrix& weights_;
  std::int64_t item_;
  bool stages_input_;
  bool stages_output_;
  EvenCut channels_;
  EvenCut cols_;
  EvenCut rows_;
};

}  // namespace

void combine_windows(const WindowKernel& kernel, const PoolArgs& args, const Matrix& weights) {
  WindowTiles(kernel, args, weights).run();
}

void run_pool(const Kernel<PoolArgs>& kernel, const PoolArgs& args) {
  combine_windows(static_cast<const WindowKernel&>(kernel), args, {});
}

}  // namespace tenon::cpu
