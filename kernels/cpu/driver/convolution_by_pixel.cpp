#include <algorithm>
#include <cstring>

#include "convolution_products.h"
#include "gemm_block.h"
#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

/// Pixels that follow one another in a row of the output.
struct PixelRun {
  std::int64_t image;
  std::int64_t y;
  std::int64_t x;
  std::int64_t count;
  /// How many pixels of the whole range come before them.
  std::int64_t done;
};

/// `pixels` counts through the rows of every image.
void for_each_run(const ConvolutionPlan& plan, OutputRange pixels, auto visit) {
  const std::int64_t row = pixels.first / plan.x.outputs;
  PixelRun run{row / plan.y.outputs, row % plan.y.outputs, pixels.first % plan.x.outputs, 0, 0};
  for (; run.done < pixels.count; run.done += run.count, run.x = 0) {
    run.count = std::min(plan.x.outputs - run.x, pixels.count - run.done);
    visit(run);
    if (++run.y == plan.y.outputs) {
      run.y = 0;
      ++run.image;
    }
  }
}

/// Row `i` is the window of pixel `first_pixel + i`: every channel of one tap, then of the next.
class WindowStrips final : public StripWriter {
 public:
  WindowStrips(const ConvolutionArgs& args, std::int64_t group, std::int64_t first_pixel)
      : plan_(args.plan),
        input_(images_from(args.input, 0, group * args.input_channels, 0, 0)),
        channels_(args.input_channels),
        first_pixel_(first_pixel) {}

  void write(const Matrix& strip, std::int64_t row, std::int64_t rows, std::int64_t first,
             std::int64_t count) override {
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t channel = (first + done) % channels_;
      const OutputRange channels{channel, std::min(channels_ - channel, count - done)};
      write_tap(strip.from(0, done), {first_pixel_ + row, rows}, (first + done) / channels_,
                channels);
      done += channels.count;
    }
  }

 private:
  void write_tap(const Matrix& strip, OutputRange pixels, std::int64_t tap,
                 OutputRange channels) const {
    const WindowAxis& across = plan_.x;
    const std::int64_t y_shift = tap / across.kernel * plan_.y.dilation - plan_.y.padding;
    const std::int64_t x_shift = tap % across.kernel * across.dilation - across.padding;
    const std::int64_t begin = steps_to_reach(0, x_shift, across.stride);
    const std::int64_t end = steps_to_reach(across.inputs, x_shift, across.stride);
    for_each_run(plan_, pixels, [&](const PixelRun& run) {
      const std::int64_t y = run.y * plan_.y.stride + y_shift;
      const std::int64_t low = std::clamp<std::int64_t>(begin - run.x, 0, run.count);
      const std::int64_t high =
          y >= 0 && y < plan_.y.inputs ? std::clamp(end - run.x, low, run.count) : low;
      const auto clear = [&](std::int64_t from, std::int64_t to) {
        for (std::int64_t i = from; i < to; ++i)
          std::memset(strip.from(run.done + i, 0).data, 0,
                      static_cast<std::size_t>(channels.count * strip.col_stride));
      };
      clear(0, low);
      clear(high, run.count);
      if (low == high) return;
      const Images source = images_from(input_, run.image, channels.first, y,
                                        (run.x + low) * across.stride + x_shift);
      convert(strip.from(run.done + low, 0),
              {source.data, high - low > 1 ? source.col_stride * across.stride : 0,
               source.channel_stride, source.dtype},
              high - low, channels.count);
    });
  }

  const ConvolutionPlan& plan_;
  Images input_;
  std::int64_t channels_;
  std::int64_t first_pixel_;
};

void convolve_pixels(const GemmKernel& gemm, const ConvolutionArgs& args, const Matrix& weights,
                     std::int64_t group, OutputRange pixels, OutputRange channels) {
  const ConvolutionPlan& plan = args.plan;
  const std::int64_t channel = group * args.output_channels + channels.first;
  const Images output = images_from(args.output, 0, channel, 0, 0);
  const Matrix by_pixel = by_channel(output, plan.x.outputs).transposed();
  const bool is_direct =
      has_flat_pixels(output, plan.y.outputs, plan.x.outputs) &&
      (args.images == 1 ||
       output.image_stride == plan.y.outputs * plan.x.outputs * by_pixel.row_stride);
  Scratch scratch(is_direct ? 0 : pixels.count * channels.count * item_bytes(gemm.math_dtype));
  const Matrix sums = is_direct ? by_pixel.from(pixels.first, 0)
                                : dense_matrix(scratch.data(), channels.count, gemm.math_dtype);
  WindowStrips windows(args, group, pixels.first);
  multiply_block(gemm, GemmMethod::Tiles,
                 {sums,
                  {},
                  weights.from(channels.first, 0).transposed(),
                  pixels.count,
                  channels.count,
                  args.input_channels * plan.y.kernel * plan.x.kernel,
                  false},
                 optional_from(args.bias, 0, channel), {.a = &windows});
  if (is_direct) return;
  for_each_run(plan, pixels, [&](const PixelRun& run) {
    convert(
        by_channel(images_from(output, run.image, 0, run.y, run.x), plan.x.outputs).transposed(),
        sums.from(run.done, 0), run.count, channels.count);
  });
}

}  // namespace

void convolve_by_pixel(const GemmKernel& gemm, const ConvolutionArgs& args) {
  const ConvolutionPlan& plan = args.plan;
  const WeightRows weights(args, ImageOrder::ChannelsLast);
  const std::int64_t depth = args.input_channels * plan.y.kernel * plan.x.kernel;
  const std::int64_t all_pixels = args.images * plan.y.outputs * plan.x.outputs;
  EvenCut channels(args.output_channels,
                   ceil_div(args.output_channels, most_block_cols(gemm, depth)), gemm.tile_cols);
  // Each block packs the weights again, but its inputs and sums should stay in the cache.
  const std::int64_t most_pixels = std::clamp<std::int64_t>(8 * channels.length, 768, 1536);
  EvenCut pixels(all_pixels, ceil_div(all_pixels, most_pixels), gemm.tile_rows);
  const auto count = [&] { return plan.groups * channels.parts * pixels.parts; };
  const auto work = [&] {
    return product_work(pixels.length * depth, channels.length, gemm.math_dtype);
  };
  if (const std::int64_t threads = threads_to_cut_for(count(), work()); threads > 1) {
    // Packing a weight costs more than packing an input.
    if (channels.length >= threads * gemm.tile_cols && 3 * channels.length > pixels.length) {
      channels = EvenCut(channels.size, round_up(channels.parts, threads), gemm.tile_cols);
    } else {
      pixels = EvenCut(pixels.size, round_up(pixels.parts, threads), gemm.tile_rows);
    }
  }
  share_work(count(), work(), [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      std::int64_t group = i;
      const OutputRange some_channels = channels.take(group);
      const OutputRange some_pixels = pixels.take(group);
      convolve_pixels(gemm, args, weights.of_group(group), group, some_pixels, some_channels);
    }
  });
}

}  // namespace tenon::cpu
