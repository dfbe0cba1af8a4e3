#pragma once

#include <tenon/base/geometry.h>
#include <tenon/dispatch/loop_cursor.h>

#include <algorithm>

#include "primitives.h"
#include "threading.h"

namespace tenon::cpu {

inline constexpr LoopDim kOnce{1, {}};

/// Turns a level that counts elements into one that counts tiles of `extent`.
inline void count_in_tiles(LoopDim& dim, std::int64_t extent) {
  dim.size = ceil_div(dim.size, extent);
  for (std::int64_t& stride : dim.strides) stride *= extent;
}

/// Cuts an elementwise loop nest into 2-d tiles. Columns run along the output's innermost level.
class Tiling {
 public:
  struct Tile {
    const Tiling& tiling;
    const LoopCursor& cursor;
    std::int64_t rows;
    std::int64_t cols;

    Matrix operand(std::size_t k) const {
      Matrix matrix = tiling.whole(k);
      matrix.data += cursor.offset(k);
      return matrix;
    }
  };

  /// Chooses the level along which rows run.
  explicit Tiling(const ElementwiseArgs& args);

  std::int64_t rows() const { return rows_.size; }
  std::int64_t cols() const { return cols_.size; }
  /// Operand `k` at the first tile.
  Matrix whole(std::size_t k) const {
    return {operands_[k].data, rows_.strides[k], cols_.strides[k], operands_[k].dtype};
  }

  /// Whether the output should bypass the caches: it is dense, and too large to stay in them.
  bool streams() const { return streams_; }

  /// Fixes the tiles' shape so that each fits in `buffers` buffers, of elements up to `item` bytes.
  /// Returns the size of one buffer. Only short rows can be kept whole.
  std::int64_t cut(int buffers, std::int64_t item, bool whole_rows = false);

  /// Calls `make_worker(memory for the buffers)` once per range of tiles, in parallel, and the
  /// worker with each tile. `cost` is as in `RowKernel`.
  template <class MakeWorker>
  void run(const MakeWorker& make_worker, int cost = 1) const {
    share_work(
        point_count(grid_), tile_rows_ * tile_cols_ * bytes_per_point_ * cost,
        [&](std::int64_t first, std::int64_t last) {
          alignas(64) std::byte buffers[kBuffersBytes];
          auto worker = make_worker(buffers);
          LoopCursor cursor(grid_, first);
          for (std::int64_t i = first; i < last; ++i, cursor.advance()) {
            worker(Tile{*this, cursor,
                        std::min(tile_rows_, rows_.size - cursor.index(row_level_) * tile_rows_),
                        std::min(tile_cols_, cols_.size - cursor.index(0) * tile_cols_)});
          }
          if (streams_) primitives.stream_fence();
        });
  }

 private:
  static constexpr std::int64_t kBuffersBytes = 4 * kBufferBytes;

  void choose_row_level();
  std::int64_t buffer_bytes(int buffers) const;

  ArrayRef<Operand> operands_;
  LoopNest grid_;
  std::size_t row_level_ = 1;
  LoopDim cols_;
  LoopDim rows_;
  /// Whether some input is denser along rows than along columns.
  bool transposes_ = false;
  bool streams_ = false;
  std::int64_t bytes_per_point_ = 0;
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_cols_ = 1;
};

/// For a call this small, tiling would only cost time.
inline constexpr std::int64_t kSmallTileElements = 128;

/// Calls `visit(operands, rows, cols)` for the two innermost levels at each point of the others.
template <class Visit>
[[gnu::always_inline]] inline void for_each_plane(const ElementwiseArgs& args, Visit visit) {
  const LoopDim& cols = args.dims[0];
  const LoopDim& rows = args.dims.size() > 1 ? args.dims[1] : kOnce;
  const ArrayRef<LoopDim> outer = args.dims.slice(std::min<std::size_t>(args.dims.size(), 2));
  LoopCursor cursor(outer);
  for (std::int64_t i = point_count(outer); i > 0; --i, cursor.advance()) {
    Matrix matrices[kMaxOperands];
    for (std::size_t k = 0; k < args.operands.size(); ++k) {
      matrices[k] = {args.operands[k].data + cursor.offset(k), rows.strides[k], cols.strides[k],
                     args.operands[k].dtype};
    }
    visit(matrices, rows.size, cols.size);
  }
}

}  // namespace tenon::cpu
