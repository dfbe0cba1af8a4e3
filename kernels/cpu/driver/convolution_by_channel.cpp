#include <algorithm>
#include <numeric>

#include "convolution_panels.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

/// Each block is one product: some output channels of a group, at a box of pixels.
class ConvolutionBlocks {
 public:
  ConvolutionBlocks(const ConvolutionKernel& kernel, const ConvolutionArgs& args)
      : kernel_(kernel),
        args_(args),
        weights_(args, ImageOrder::ChannelsFirst),
        depth_(args.input_channels * args.plan.y.kernel * args.plan.x.kernel),
        channels_(args.output_channels, ceil_div(args.output_channels, 1536)),
        images_(args.images, args.images),
        rows_(args.plan.y.outputs, 1),
        cols_(args.plan.x.outputs, 1) {
    // At worst, a channel is staged with an entry for each tap of each pixel.
    constexpr std::int64_t kMostStaged = 1 << 21;
    const std::int64_t most =
        std::clamp(kMostStaged / (depth_ / args.input_channels), kernel.gemm.tile_cols,
                   most_block_cols(kernel.gemm, std::max<std::int64_t>(depth_, 128)));
    // The outermost dim that does not fit in a block whole is the one to cut.
    const bool cuts_cols =
        cols_.size > most || (rows_.size == 1 && (args.images == 1 || 2 * cols_.size > most));
    const bool cuts_rows = !cuts_cols && (args.images == 1 || 2 * rows_.size * cols_.size > most);
    EvenCut& cut = cuts_cols ? cols_ : cuts_rows ? rows_ : images_;
    const std::int64_t within = cuts_cols ? 1 : cuts_rows ? cols_.size : rows_.size * cols_.size;
    const std::int64_t unit = cuts_cols ? kernel.gemm.tile_cols : 1;
    if (cuts_cols) rows_ = EvenCut(rows_.size, rows_.size);
    cut = EvenCut(cut.size, ceil_div(cut.size, most / within), unit);
    // Blocks of whole vectors waste no lanes.
    const std::int64_t whole =
        round_up(cut.length, kernel.gemm.lanes / std::gcd(kernel.gemm.lanes, within));
    if (cut.parts > 1 && cut.parts * args.images >= 16 && whole * within <= most)
      cut = EvenCut(cut.size, cut.parts, whole);

    const std::int64_t threads = threads_to_cut_for(count(), work());
    if (threads == 1) return;
    // Threads that share channels each pack the same windows; those that share pixels each read the
    // same weights.
    if (2 * channels_.length > cut.length * within) {
      channels_ = EvenCut(channels_.size, round_up(channels_.parts, threads), 2);
    } else {
      cut = EvenCut(cut.size, round_up(cut.parts, threads), unit);
    }
  }

  void run() const {
    share_work(count(), work(), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        std::int64_t index = i;
        const OutputRange channels = channels_.take(index);
        const OutputRange cols = cols_.take(index);
        const OutputRange rows = rows_.take(index);
        const OutputRange images = images_.take(index);
        run_block(index, channels, {images, rows, cols});
      }
    });
  }

 private:
  std::int64_t count() const {
    return args_.plan.groups * channels_.parts * images_.parts * rows_.parts * cols_.parts;
  }
  /// Of a block.
  std::int64_t work() const {
    return product_work(images_.length * rows_.length * cols_.length * depth_, channels_.length,
                        kernel_.gemm.math_dtype);
  }

  void run_block(std::int64_t group, OutputRange channels, const PixelBox& box) const {
    const GemmKernel& gemm = kernel_.gemm;
    const std::int64_t channel = group * args_.output_channels + channels.first;
    const auto output_of = [&](std::int64_t image) {
      return images_from(args_.output, box.images.first + image, channel, box.rows.first,
                         box.cols.first);
    };
    const auto is_matrix = [&](const Images& images) {
      return box.images.count == 1 && has_flat_pixels(images, box.rows.count, box.cols.count);
    };
    const std::int64_t item = item_bytes(gemm.math_dtype);
    const bool is_direct = is_matrix(args_.output);
    const std::int64_t pitch = round_up(box.pixels(), 16);
    Scratch sums(is_direct ? 0 : channels.count * pitch * item);
    Product product{is_direct ? by_channel(output_of(0), box.cols.count)
                              : dense_matrix(sums.data(), pitch, gemm.math_dtype),
                    weights_.of_group(group).from(channels.first, 0),
                    {},
                    channels.count,
                    box.pixels(),
                    depth_,
                    false};
    const Matrix bias = optional_from(args_.bias, 0, channel).transposed();
    const Images input = images_from(args_.input, 0, group * args_.input_channels, 0, 0);
    if (is_identity(args_.plan.y) && is_identity(args_.plan.x) && is_matrix(input)) {
      product.b = by_channel(
          images_from(input, box.images.first, 0, box.rows.first, box.cols.first), box.cols.count);
      multiply_block(gemm, GemmMethod::Tiles, product, bias);
    } else {
      WindowPanels windows(kernel_, args_.plan, input, box);
      multiply_block(gemm, GemmMethod::Tiles, product, bias, {.b = &windows});
    }
    const std::int64_t row_bytes = box.cols.count * item;
    const Images buffered{sums.data(),    box.rows.count * row_bytes, pitch * item, row_bytes, item,
                          gemm.math_dtype};
    for (std::int64_t image = 0; image < box.images.count && !is_direct; ++image)
      convert_box(output_of(image), images_from(buffered, image, 0, 0, 0), channels.count,
                  box.rows.count, box.cols.count);
  }

  static bool is_identity(const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.padding == 0 && axis.outputs <= axis.inputs;
  }

  const ConvolutionKernel& kernel_;
  const ConvolutionArgs& args_;
  WeightRows weights_;
  std::int64_t depth_;
  EvenCut channels_;
  EvenCut images_;
  EvenCut rows_;
  EvenCut cols_;
};

}  // namespace

void convolve_by_channel(const ConvolutionKernel& kernel, const ConvolutionArgs& args) {
  ConvolutionBlocks(kernel, args).run();
}

}  // namespace tenon::cpu
