#include "attention.h"

#include <tenon/dispatch/loop_cursor.h>

#include <algorithm>
#include <cmath>

#include "gemm_block.h"
#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

namespace {

/// Up to this many queries take one row of scores each. More fill vectors better as a tile.
constexpr std::int64_t kFewQueries = 4;

/// Some queries of one point of the batch.
class QueryBlock {
 public:
  QueryBlock(const AttentionKernel& kernel, const AttentionArgs& args, std::int64_t point,
             std::int64_t first, std::int64_t count)
      : kernel_(kernel),
        args_(args),
        math_(kernel.gemm.math_dtype),
        item_(item_bytes(math_)),
        first_(first),
        count_(count),
        keys_(args.plan.is_causal ? std::min(args.keys, first + count) : args.keys),
        output_(args.output.from(first, 0)),
        query_(args.query.from(first, 0)),
        key_(args.key),
        value_(args.value),
        mask_(optional_from(args.mask, first, 0)),
        mask_kind_(mask_.data == nullptr  ? Scores::Mask::None
                   : mask_.dtype == kBool ? Scores::Mask::Bool
                                          : Scores::Mask::Added) {
    const LoopCursor cursor(args.batch, point);
    output_.data += cursor.offset(0);
    query_.data += cursor.offset(1);
    key_.data += cursor.offset(2);
    value_.data += cursor.offset(3);
    if (mask_.data != nullptr) mask_.data += LoopCursor(args.mask_batch, point).offset(0);
  }

  void run_by_rows() const {
    const GemmKernel& gemm = kernel_.gemm;
    const std::int64_t pitch = round_up(keys_, 16);
    Scratch scratch((count_ + 1) * pitch * item_);
    const Matrix scores = dense_matrix(scratch.data(), pitch, math_);
    // A part at a time, in case the keys must be repacked.
    constexpr std::int64_t kKeysAtOnce = 512;
    for (std::int64_t key = 0; key < keys_; key += kKeysAtOnce) {
      multiply_block(gemm, GemmMethod::Dots,
                     {scores.from(0, key), query_, key_.from(key, 0).transposed(), count_,
                      std::min(kKeysAtOnce, keys_ - key), args_.key_width, false});
    }
    const Matrix mask = scores.from(count_, 0);
    for (std::int64_t q = 0; q < count_; ++q) {
      const std::int64_t seen = args_.plan.is_causal ? std::min(keys_, first_ + q + 1) : keys_;
      if (mask_.data != nullptr) convert(mask, mask_.from(q, 0), 1, seen);
      kernel_.weigh_row({scores.from(q, 0).data, mask.data, mask_kind_, args_.plan.scale, seen});
      std::fill(scores.from(q, seen).data, scores.from(q, keys_).data, std::byte{0});
    }
    const bool sweeps =
        gemm.reader(value_.dtype) != nullptr && has_dense_rows(value_, args_.value_width);
    multiply_block(gemm, sweeps ? GemmMethod::Sweep : GemmMethod::Tiles,
                   {output_, scores, value_, count_, args_.value_width, keys_, false});
  }

  /// Computes the transposes of the scores and of the result. Then keys and values are read in
  /// place, the softmax needs no sum across a vector, and the weights are already a packed panel.
  void run_by_tiles() const {
    const GemmKernel& gemm = kernel_.gemm;
    const std::int64_t depth = args_.key_width;
    const std::int64_t width = args_.value_width;
    const std::int64_t row_bytes = kTileQueries * item_;
    const bool converts = key_.dtype != math_ || value_.dtype != math_;
    const std::int64_t total_bytes = (width + 1) * kTileQueries * std::int64_t{sizeof(double)};
    Scratch scratch(total_bytes + (depth + width + 3 + 2 * kTileKeys) * row_bytes +
                    (converts ? kTileKeys * std::max(depth, width) * item_ : 0));
    auto* totals = reinterpret_cast<double*>(scratch.data());
    const Matrix queries = dense_matrix(scratch.data() + total_bytes, kTileQueries, math_);
    const Matrix sums = queries.from(depth, 0);
    const Matrix state = sums.from(width + 1, 0);
    const Matrix scores = state.from(2, 0);
    const Matrix mask = scores.from(kTileKeys, 0);
    const auto in_math_dtype = [&](const Matrix& rows, std::int64_t count, std::int64_t cols) {
      if (rows.dtype == math_) return rows;
      const Matrix converted = dense_matrix(mask.from(kTileKeys, 0).data, cols, math_);
      convert(converted, rows, count, cols);
      return converted;
    };

    const std::int64_t cols = round_up(count_, gemm.lanes);
    // Spare lanes hold zeros.
    std::fill(scratch.data(), cols > count_ ? mask.from(kTileKeys, 0).data : queries.data,
              std::byte{0});
    convert(queries, query_.transposed(), depth, count_);
    double lowest = -HUGE_VAL;
    convert(state, {reinterpret_cast<std::byte*>(&lowest), 0, 0, kDouble}, 1, cols);
    const std::int64_t panel_stride = gemm.tile_cols * item_;
    const std::int64_t step = ceil_div(keys_, ceil_div(keys_, kTileKeys));
    for (std::int64_t key = 0; key < keys_; key += step) {
      const std::int64_t keys = std::min(step, keys_ - key);
      gemm.multiply({scores, in_math_dtype(key_.from(key, 0), keys, depth), queries, keys, cols,
                     depth, false},
                    panel_stride);
      if (mask_.data != nullptr) convert(mask, mask_.from(0, key).transposed(), keys, count_);
      kernel_.weigh_tile({{scores.data, mask.data, mask_kind_, args_.plan.scale, keys},
                          cols,
                          args_.plan.is_causal ? std::min(first_ - key + 1, keys) : keys,
                          state.data,
                          state.from(1, 0).data,
                          sums.from(width, 0).data});
      gemm.multiply({sums, in_math_dtype(value_.from(key, 0), keys, width).transposed(), scores,
                     width, cols, keys, false},
                    panel_stride);
      kernel_.accumulate(totals, state.from(1, 0).data, sums.data, width + 1, cols);
    }
    kernel_.divide(sums.data, totals, width, cols);
    convert(output_, sums.transposed(), count_, width);
  }

 private:
  const AttentionKernel& kernel_;
  const AttentionArgs& args_;
  ScalarType math_;
  std::int64_t item_;
  std::int64_t first_;
  std::int64_t count_;
  /// How many keys any of these queries may see.
  std::int64_t keys_;
  Matrix output_;
  Matrix query_;
  Matrix key_;
  Matrix value_;
  Matrix mask_;
  Scores::Mask mask_kind_;
};

}  // namespace

void run_attention(const Kernel<AttentionArgs>& erased, const AttentionArgs& args) {
  const auto& kernel = static_cast<const AttentionKernel&>(erased);
  const std::int64_t blocks = ceil_div(args.queries, kTileQueries);
  const std::int64_t work =
      product_work(args.keys * (args.key_width + args.value_width + 16),
                   std::min(args.queries, kTileQueries), kernel.gemm.math_dtype);
  share_work(point_count(args.batch) * blocks, work, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t i = first; i < last; ++i) {
      // Under a causal mask later blocks cost more, so they alternate with early ones.
      const std::int64_t turn = i % blocks;
      const std::int64_t query = (turn % 2 == 0 ? blocks - 1 - turn / 2 : turn / 2) * kTileQueries;
      const std::int64_t count = std::min(kTileQueries, args.queries - query);
      const QueryBlock block(kernel, args, i / blocks, query, count);
      count <= kFewQueries ? block.run_by_rows() : block.run_by_tiles();
    }
  });
}

}  // namespace tenon::cpu
