#include "tiling.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>

namespace tenon::cpu {

namespace {

/// How much data an op can touch and still leave its output in the last-level cache. A very large
/// cache is shared with many other cores, so only part of it counts.
std::int64_t cacheable_bytes() {
  // Not a guarded static, whose lock a forked child could inherit.
  static constinit std::atomic<std::int64_t> cached{0};
  std::int64_t bytes = cached.load(std::memory_order_relaxed);
  if (bytes != 0) return bytes;
#ifdef _SC_LEVEL3_CACHE_SIZE
  bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
  bytes = std::clamp<std::int64_t>(bytes, 8 << 20, 64 << 20);
  cached.store(bytes, std::memory_order_relaxed);
  return bytes;
}

}  // namespace

Tiling::Tiling(const ElementwiseArgs& args) : operands_(args.operands), grid_(args.dims) {
  if (grid_.size() == 1) grid_.push_back({1, {}});
  choose_row_level();
  cols_ = grid_[0];
  rows_ = grid_[row_level_];

  bool in_place = false;
  for (std::size_t k = 0; k < operands_.size(); ++k) {
    if (cols_.strides[k] != 0) bytes_per_point_ += item_bytes(operands_[k].dtype);
    in_place = in_place || (k > 0 && operands_[k].data == operands_[0].data);
  }
  bytes_per_point_ = std::max<std::int64_t>(bytes_per_point_, 1);
  constexpr std::int64_t kShortestStreamedRow = 256;
  streams_ =
      !in_place && point_count(grid_) > cacheable_bytes() / bytes_per_point_ &&
      has_dense_rows(whole(0), cols()) &&
      (is_flat(whole(0), rows(), cols()) || cols() * cols_.strides[0] >= kShortestStreamedRow);
}

void Tiling::choose_row_level() {
  for (std::size_t k = 1; k < operands_.size() && !transposes_; ++k) {
    std::int64_t densest = std::abs(grid_[0].strides[k]);
    for (std::size_t level = 1; level < grid_.size(); ++level) {
      const std::int64_t stride = std::abs(grid_[level].strides[k]);
      if (stride == 0 || stride >= densest) continue;
      densest = stride;
      row_level_ = level;
      transposes_ = true;
    }
  }
  // Tiles of a few elements would spend their time on bookkeeping.
  constexpr std::int64_t kSmallestTile = 64;
  if (grid_[0].size * grid_[row_level_].size >= kSmallestTile) return;
  for (std::size_t level = 1; level < grid_.size(); ++level) {
    if (grid_[level].size > grid_[row_level_].size) row_level_ = level;
  }
}

std::int64_t Tiling::buffer_bytes(int buffers) const {
  // A buffer is best kept in the first-level cache, and short bursts keep all operands' memory in
  // flight together. But a transpose of data from memory needs long runs on both sides.
  if (!transposes_) return streams_ ? kBufferBytes / 8 : kBufferBytes / 2;
  const bool from_memory = point_count(grid_) > (4 << 20) / bytes_per_point_;
  return from_memory ? kBuffersBytes / std::bit_ceil(static_cast<unsigned>(buffers)) : kBufferBytes;
}

std::int64_t Tiling::cut(int buffers, std::int64_t item, bool whole_rows) {
  const std::int64_t bytes_each = buffer_bytes(buffers);
  // With no buffer to fit, tiles need only be many enough to share among threads.
  const std::int64_t grain = kThreadGrainBytes / bytes_per_point_;
  const std::int64_t capacity =
      buffers > 0 || transposes_
          ? bytes_each / item
          : round_up(std::max(grain, point_count(grid_) / (16 * get_num_threads())), 256);
  tile_cols_ = std::min(cols(), capacity);
  if (transposes_ && !whole_rows) {
    const auto side = std::int64_t{1}
                      << (std::bit_width(static_cast<std::uint64_t>(capacity)) - 1) / 2;
    tile_cols_ = std::min(cols(), capacity / std::min(rows(), side));
  }
  tile_rows_ = std::min(rows(), capacity / tile_cols_);
  count_in_tiles(grid_[0], tile_cols_);
  count_in_tiles(grid_[row_level_], tile_rows_);
  return bytes_each;
}

}  // namespace tenon::cpu
