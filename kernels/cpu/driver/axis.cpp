#include "axis.h"

#include <tenon/base/geometry.h>

#include <algorithm>

#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

/// Cuts the lines of an axis op into tiles of whole lines.
class AxisTiles {
 public:
  AxisTiles(const AxisKernel& kernel, const AxisArgs& args)
      : kernel_(kernel),
        args_(args),
        math_(kernel.widens ? args.dtype : toOpMathType(args.dtype)),
        item_(item_bytes(args.dtype)) {
    const bool transposes = has_small_planes();
    const bool lines_are_rows = args.inner == 1 || transposes;
    along_rows_ = lines_are_rows && !transposes;
    packs_ = transposes || math_ != args.dtype;
    planes_ = lines_are_rows ? 1 : args.outer;
    lines_ = lines_are_rows ? args.outer : args.inner;
    bundle_ = transposes ? args.inner : 1;
    line_stride_ = (lines_are_rows ? args.size * bundle_ : 1) * item_;

    const std::int64_t line_bytes = args.size * bundle_ * item_bytes(math_);
    if (lines_ * line_bytes <= kBufferBytes / 2 && lines_ * bundle_ <= kMostAxisLines) {
      tile_lines_ = lines_;
    } else if (along_rows_) {
      const std::int64_t least = std::min(kernel.least_rows, ceil_div(lines_, get_num_threads()));
      tile_lines_ =
          std::min({std::max(kBufferBytes / 2 / line_bytes, least), lines_, kMostAxisLines});
    } else {
      // Each pass after the first should find the tile in the cache.
      const std::int64_t budget = transposes ? kBufferBytes / 2 : kThreadGrainBytes;
      // Wide tiles read memory best, but packed ones must stay small beside the operands.
      const std::int64_t least = transposes || (packs_ && line_bytes > kBufferBytes * 4) ? 16 : 256;
      tile_lines_ = std::clamp(budget / line_bytes, least, kMostAxisLines / bundle_) / 16 * 16;
      std::int64_t tiles = ceil_div(lines_, tile_lines_);
      // Threads contend for the cache lines where their tiles meet, so each gets few, and as many.
      if (const int threads = get_num_threads();
          threads > 1 && planes_ == 1 && tiles > 1 && !packs_)
        tiles = round_up(ceil_div(lines_, kMostAxisLines), threads);
      tile_lines_ = std::min(lines_, round_up(ceil_div(lines_, tiles), 16));
    }
  }

  void run() const {
    if (planes_ == 1 && tile_lines_ == lines_ && !packs_) {
      run_in_place(0, lines_);
      return;
    }
    const std::int64_t tiles = ceil_div(lines_, tile_lines_);
    const std::int64_t tile_bytes =
        round_up(tile_lines_ * bundle_ * args_.size * item_bytes(math_), 64);
    share_work(planes_ * tiles, tile_bytes * kernel_.cost,
               [&](std::int64_t first, std::int64_t last) {
                 Scratch scratch(packs_ ? tile_bytes * std::ssize(args_.inputs) : 0);
                 for (std::int64_t i = first; i < last; ++i) {
                   const std::int64_t line = i % tiles * tile_lines_;
                   const std::int64_t offset =
                       i / tiles * args_.size * args_.inner * item_ + line * line_stride_;
                   const std::int64_t lines = std::min(tile_lines_, lines_ - line);
                   if (packs_) {
                     run_packed(offset, lines, scratch.data(), tile_bytes);
                   } else {
                     run_in_place(offset, lines);
                   }
                 }
               });
  }

 private:
  /// A vector across many small planes does far more per instruction than one within each. A tile
  /// of them must fit on the stack.
  bool has_small_planes() const {
    if (args_.outer < 8 || args_.inner >= 8) return false;
    if (args_.inner == 1) return args_.size < 32;
    return args_.size * args_.inner * item_bytes(math_) * std::ssize(args_.inputs) <= 2048;
  }

  std::byte* operand(std::size_t k, std::int64_t offset) const {
    return (k == 0 ? args_.output : const_cast<std::byte*>(args_.inputs[k - 1])) + offset;
  }

  AxisBlock shape_of(std::int64_t lines) const {
    return along_rows_
               ? AxisBlock{{}, lines, args_.size, args_.size}
               : AxisBlock{{}, args_.size, lines * bundle_, packs_ ? lines * bundle_ : args_.inner};
  }

  void run_block(const AxisBlock& block) const {
    (along_rows_ ? kernel_.each_row : kernel_.each_column)(block);
  }

  void run_in_place(std::int64_t offset, std::int64_t lines) const {
    AxisBlock block = shape_of(lines);
    for (std::size_t k = 0; k <= args_.inputs.size(); ++k) block.data[k] = operand(k, offset);
    run_block(block);
  }

  void run_packed(std::int64_t offset, std::int64_t lines, std::byte* scratch,
                  std::int64_t tile_bytes) const {
    AxisBlock block = shape_of(lines);
    const std::int64_t rows = block.rows * bundle_;
    const std::int64_t cols = along_rows_ ? block.cols : lines;
    const auto unpacked = [&](std::size_t k) {
      const Matrix by_line{operand(k, offset), line_stride_, args_.inner / bundle_ * item_,
                           args_.dtype};
      return along_rows_ ? by_line : by_line.transposed();
    };
    for (std::size_t k = 1; k <= args_.inputs.size(); ++k, scratch += tile_bytes) {
      block.data[k] = scratch;
      convert(dense_matrix(scratch, cols, math_), unpacked(k), rows, cols);
    }
    block.data[0] = block.data[1];
    run_block(block);
    convert(unpacked(0), dense_matrix(block.data[0], cols, math_), rows, cols);
  }

  const AxisKernel& kernel_;
  const AxisArgs& args_;
  /// What the loops read and write.
  ScalarType math_;
  std::int64_t item_;
  bool along_rows_;
  bool packs_;
  /// Lines lie side by side within a plane, `line_stride_` bytes apart.
  std::int64_t planes_;
  std::int64_t lines_;
  std::int64_t line_stride_;
  /// A small plane counts as one line, which interleaves this many.
  std::int64_t bundle_;
  std::int64_t tile_lines_;
};

}  // namespace

void run_axis(const Kernel<AxisArgs>& kernel, const AxisArgs& args) {
  AxisTiles(static_cast<const AxisKernel&>(kernel), args).run();
}

}  // namespace tenon::cpu
