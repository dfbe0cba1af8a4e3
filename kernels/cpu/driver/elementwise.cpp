#include <tenon/dispatch/cpu_rows.h>

#include <bit>

#include "point_table.h"
#include "repeats.h"
#include "tiling.h"

namespace tenon::cpu {

namespace {

ScalarType resolved(ScalarType dtype, const ElementwiseArgs& args) {
  return dtype == kCallDtype ? args.dtype : dtype;
}

/// How each operand reaches the row loop.
struct RowFeed {
  /// `matrices` are the operands over `rows` by `cols`.
  RowFeed(const RowKernel& kernel, const ElementwiseArgs& args, const Matrix* matrices,
          std::int64_t rows, std::int64_t cols)
      : count(args.operands.size()), parameters(args.parameters) {
    flattens = should_flatten(matrices, rows, cols, item_bytes(args.dtype));
    choose_scalar_inputs(kernel, args, matrices);
    for (std::size_t k = 0; k < count; ++k) {
      const Matrix& matrix = matrices[k];
      dtypes[k] = resolved(is_scalar(k) ? kernel.scalar_dtypes[k] : kernel.dtypes[k], args);
      const bool laid_out =
          is_scalar(k) || (flattens ? is_flat(matrix, rows, cols) : has_dense_rows(matrix, cols));
      if (!laid_out || matrix.dtype != dtypes[k]) buffered |= 1U << k;
    }
    loop = kernel.loops[scalar_inputs];
  }

  bool is_scalar(std::size_t k) const { return ((scalar_inputs << 1U >> k) & 1U) != 0; }
  bool is_buffered(std::size_t k) const { return ((buffered >> k) & 1U) != 0; }

  /// Finds a loop that takes as many of the repeated inputs as single values as any does, with
  /// Scalars first. The others are repeated into buffers.
  void choose_scalar_inputs(const RowKernel& kernel, const ElementwiseArgs& args,
                            const Matrix* matrices) {
    unsigned repeated = 0;
    unsigned immediates = 0;
    for (std::size_t k = 1; k < count; ++k) {
      if (matrices[k].col_stride == 0 && (!flattens || matrices[k].row_stride == 0))
        repeated |= 1U << (k - 1);
      if (args.operands[k].immediate) immediates |= 1U << (k - 1);
    }
    for (unsigned subset = repeated; subset != 0; subset = (subset - 1) & repeated) {
      if (kernel.loops[subset] != nullptr &&
          (scalar_inputs == 0 || (subset & immediates) > (scalar_inputs & immediates))) {
        scalar_inputs = subset;
      }
    }
  }

  /// Many short rows run faster as one long one, if repacking them is cheap or they are very short.
  bool should_flatten(const Matrix* matrices, std::int64_t rows, std::int64_t cols,
                      std::int64_t item) const {
    if (rows < 32 || cols * item > 256) return false;
    bool packs_once = true;
    for (std::size_t k = 0; k < count; ++k) {
      packs_once =
          packs_once && (matrices[k].row_stride == 0 || is_flat(matrices[k], rows, cols) ||
                         (matrices[k].col_stride != 0 && !has_dense_rows(matrices[k], cols)));
    }
    return packs_once || cols <= 4;
  }

  std::size_t count;
  const void* parameters;
  RowLoop loop;
  /// Whether a tile is passed as a single row.
  bool flattens;
  unsigned scalar_inputs = 0;
  unsigned buffered = 0;
  ScalarType dtypes[kMaxOperands];
};

/// Runs tiles through the row loop.
class TileRunner {
 public:
  /// Each buffered operand takes `bytes_each` of `buffers`.
  TileRunner(const RowFeed& feed, std::byte* buffers, std::int64_t bytes_each) : feed_(feed) {
    for (std::size_t k = 0; k < feed.count; ++k) {
      if (!feed.is_buffered(k)) continue;
      slots_[k] = {buffers, nullptr, 0, 0};
      buffers += bytes_each;
    }
  }

  [[gnu::always_inline]] void run(const Matrix* matrices, std::int64_t rows, std::int64_t cols,
                                  bool streams) {
    RowArgs args;
    for (std::size_t k = 0; k < feed_.count; ++k) {
      args.data[k] = matrices[k].data;
      args.row_strides[k] = matrices[k].row_stride;
      if (!feed_.is_buffered(k)) continue;
      args.data[k] = slots_[k].buffer;
      args.row_strides[k] =
          k == 0 ? cols * item_bytes(feed_.dtypes[0]) : pack(k, matrices[k], rows, cols);
    }
    args.rows = feed_.flattens ? 1 : rows;
    args.cols = feed_.flattens ? rows * cols : cols;
    args.parameters = feed_.parameters;
    args.streams = false;
    if (streams) {
      run_streamed(args);
    } else {
      feed_.loop(args);
    }
    if (feed_.is_buffered(0))
      convert(matrices[0], dense_matrix(slots_[0].buffer, cols, feed_.dtypes[0]), rows, cols);
  }

 private:
  /// A buffer and what it holds, so that a broadcast operand is packed only once.
  struct Slot {
    std::byte* buffer;
    const std::byte* source;
    std::int64_t rows;
    std::int64_t cols;
  };

  /// Returns the row stride of the buffer.
  std::int64_t pack(std::size_t k, const Matrix& source, std::int64_t rows, std::int64_t cols) {
    const bool one_row = source.row_stride == 0 && (!feed_.flattens || feed_.is_scalar(k));
    if (one_row) rows = 1;
    if (feed_.is_scalar(k)) cols = 1;
    Slot& slot = slots_[k];
    const Matrix packed = dense_matrix(slot.buffer, cols, feed_.dtypes[k]);
    if (slot.source != source.data || slot.rows < rows || slot.cols != cols) {
      convert(packed, source, rows, cols);
      slot = {slot.buffer, source.data, rows, cols};
    }
    return one_row ? 0 : packed.row_stride;
  }

  /// The whole cache lines of each row bypass the cache; the partial ones at its ends cannot.
  void run_streamed(const RowArgs& tile) const {
    const std::int64_t item = item_bytes(feed_.dtypes[0]);
    const int shift = std::countr_zero(static_cast<std::uint64_t>(item));
    RowArgs part = tile;
    part.rows = 1;
    for (std::int64_t r = 0; r < tile.rows; ++r) {
      const auto run_part = [&](std::int64_t first_byte, std::int64_t last_byte, bool streams) {
        if (first_byte == last_byte) return;
        for (std::size_t k = 0; k < feed_.count; ++k) {
          part.data[k] =
              tile.row<std::byte>(k, r) +
              (feed_.is_scalar(k) ? 0 : (first_byte >> shift) * item_bytes(feed_.dtypes[k]));
        }
        part.cols = (last_byte - first_byte) >> shift;
        part.streams = streams;
        feed_.loop(part);
      };
      const WholeLines lines(tile.row<std::byte>(0, r), tile.cols * item);
      run_part(0, lines.begin, false);
      run_part(lines.begin, lines.end, true);
      run_part(lines.end, tile.cols * item, false);
    }
  }

  const RowFeed& feed_;
  Slot slots_[kMaxOperands];
};

[[gnu::noinline]] void run_untiled(const RowKernel& kernel, const ElementwiseArgs& args) {
  alignas(64) std::byte buffers[kMaxOperands * kSmallTileElements * kMaxElementBytes];
  for_each_plane(args, [&](const Matrix* matrices, std::int64_t rows, std::int64_t cols) {
    const RowFeed feed(kernel, args, matrices, rows, cols);
    TileRunner(feed, buffers, kSmallTileElements * kMaxElementBytes)
        .run(matrices, rows, cols, false);
  });
}

[[gnu::noinline]] void run_tiles(const RowKernel& kernel, const ElementwiseArgs& args) {
  Tiling tiling(args);
  Matrix whole[kMaxOperands];
  for (std::size_t k = 0; k < args.operands.size(); ++k) whole[k] = tiling.whole(k);
  const RowFeed feed(kernel, args, whole, tiling.rows(), tiling.cols());
  std::int64_t widest_buffered = item_bytes(args.dtype);
  for (std::size_t k = 0; k < feed.count; ++k) {
    if (feed.is_buffered(k))
      widest_buffered = std::max(widest_buffered, item_bytes(feed.dtypes[k]));
  }
  const std::int64_t bytes_each =
      tiling.cut(std::popcount(feed.buffered), widest_buffered, feed.flattens);
  const bool streams = tiling.streams() && kernel.streams && !feed.is_buffered(0);
  tiling.run(
      [&](std::byte* buffers) {
        return
            [&, runner = TileRunner(feed, buffers, bytes_each)](const Tiling::Tile& tile) mutable {
              Matrix matrices[kMaxOperands];
              for (std::size_t k = 0; k < feed.count; ++k) matrices[k] = tile.operand(k);
              runner.run(matrices, tile.rows, tile.cols, streams);
            };
      },
      kernel.cost);
}

}  // namespace

void run_elementwise(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args) {
  const auto& row_kernel = static_cast<const RowKernel&>(kernel);
  const LoopDim& cols = args.dims[0];
  if (args.dims.size() == 1 && cols.size * item_bytes(args.dtype) < kThreadGrainBytes / 2) {
    // One dense row that needs no conversion goes straight to its loop.
    RowArgs row;
    unsigned scalar_inputs = 0;
    bool dense = true;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kMaxOperands; ++k) {
      if (k == args.operands.size()) break;
      const Operand& operand = args.operands[k];
      row.data[k] = operand.data;
      row.row_strides[k] = 0;
      scalar_inputs |= (operand.immediate ? 1U : 0U) << k;
      dense =
          dense && (operand.immediate || (operand.dtype == resolved(row_kernel.dtypes[k], args) &&
                                          cols.strides[k] == item_bytes(operand.dtype)));
    }
    if (const RowLoop loop = row_kernel.loops[scalar_inputs >> 1U]; dense && loop != nullptr) {
      row.rows = 1;
      row.cols = cols.size;
      row.parameters = args.parameters;
      row.streams = false;
      loop(row);
      return;
    }
  }
  if (point_count(args.dims) <= kSmallTileElements) return run_untiled(row_kernel, args);
  if (run_once_for_repeats(kernel, args)) return;
  if (has_only_short_levels(args.dims, cols.size)) {
    run_by_table(kernel, args);
  } else {
    run_tiles(row_kernel, args);
  }
}

}  // namespace tenon::cpu
