// Indexing through cached copies of the operands. A copy can be wider than the original, so that
// sums round once, and compact, so that random accesses stay in the cache.

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "index.h"
#include "scratch.h"
#include "tiling.h"

namespace tenon::cpu {

namespace {

constexpr std::size_t kDense = 0, kIndexed = 1, kIndex = 2;

/// A call's levels: the one `along` which it picks, the one `across` which it is cut, and the rest.
struct PickLevels {
  explicit PickLevels(const IndexArgs& args) {
    const auto merit = [](const LoopDim& dim) {
      return std::pair(std::min<std::int64_t>(dim.size, 16), -std::abs(dim.strides[kIndexed]));
    };
    for (LoopDim dim : args.dims) {
      if (dim.strides[kIndexed] == 0) {
        along = dim;
        continue;
      }
      if (merit(dim) > merit(across)) std::swap(dim, across);
      if (dim.size > 1) outer.push_back(dim);
    }
  }

  /// Whether each index picks a whole line `across`.
  bool picks_lines() const { return across.strides[kIndex] == 0; }

  LoopDim along = kOnce;
  LoopDim across = kOnce;
  LoopNest outer;
};

/// The loop that accumulates up to `terms` into one element. That many float32 additions lose less
/// than the last rounding to half does.
const IndexLoop& staged_loop(const IndexKernel& kernel, const IndexArgs& args, std::int64_t terms) {
  const bool float_suffices = terms <= (isReducedFloatingType(args.dtype) ? 1024 : 16);
  return args.rounds_once && !float_suffices ? kernel.wide : kernel.math;
}

/// Copies a few lines of the indexed operand at a time, each of the whole `extent`.
class StagedTiles {
 public:
  StagedTiles(const IndexKernel& kernel, const IndexArgs& args, const PickLevels& levels)
      : args_(args),
        loop_(staged_loop(kernel, args, levels.along.size)),
        scatters_(kernel.scatters),
        along_(levels.along),
        across_(levels.across),
        grid_(levels.outer) {
    along_is_inner_ = across_.size < 8 ||
                      (levels.picks_lines()
                           ? std::abs(args.step) < std::abs(across_.strides[kIndexed])
                           : along_.strides[kIndex] != 0 && std::abs(along_.strides[kIndex]) <
                                                                std::abs(across_.strides[kIndex]));
    // Lines that lie side by side in memory are read in runs of several cache lines.
    const std::int64_t line_bytes = args.extent * item_bytes(loop_.indexed);
    const bool interleaves = std::abs(across_.strides[kIndexed]) < std::abs(args.step);
    const std::int64_t least = interleaves || !along_is_inner_
                                   ? std::clamp<std::int64_t>((512 << 10) / line_bytes, 16, 128)
                                   : 1;
    const std::int64_t most = std::clamp(kBufferBytes / line_bytes, least, std::int64_t{256});
    lines_ = std::min(across_.size, round_up(ceil_div(across_.size, ceil_div(across_.size, most)),
                                             least > 1 ? 16 : 1));
    grid_.insert(0, across_);
    count_in_tiles(grid_[0], lines_);
  }

  void run() const {
    share_work(point_count(grid_), lines_ * along_.size * 32,
               [&](std::int64_t first, std::int64_t last) {
                 Scratch scratch(lines_ * args_.extent * item_bytes(loop_.indexed));
                 LoopCursor cursor(grid_, first);
                 for (std::int64_t i = first; i < last; ++i, cursor.advance())
                   run_tile(cursor, scratch.data());
               });
  }

 private:
  /// A buffer of `lines` by `length`, which is dense along the loop's inner level.
  Matrix buffer_of(std::byte* data, std::int64_t lines, std::int64_t length,
                   ScalarType dtype) const {
    return along_is_inner_ ? dense_matrix(data, length, dtype)
                           : dense_matrix(data, lines, dtype).transposed();
  }

  void run_tile(const LoopCursor& cursor, std::byte* scratch) const {
    const std::int64_t lines = std::min(lines_, across_.size - cursor.index(0) * lines_);
    const Matrix indexed{args_.indexed + cursor.offset(kIndexed), across_.strides[kIndexed],
                         args_.step, args_.dtype};
    const Matrix dense{args_.dense + cursor.offset(kDense), across_.strides[kDense],
                       along_.strides[kDense], args_.dtype};
    const Matrix copy = buffer_of(scratch, lines, args_.extent, loop_.indexed);
    convert(copy, indexed, lines, args_.extent);

    Buffer buffer;
    const bool converts = loop_.dense != args_.dtype;
    const std::int64_t run =
        converts ? kBufferBytes / item_bytes(loop_.dense) / lines : along_.size;
    for (std::int64_t first = 0; first < along_.size; first += run) {
      const std::int64_t length = std::min(run, along_.size - first);
      Matrix terms = dense.from(0, first);
      if (converts) {
        terms = buffer_of(buffer.bytes, lines, length, loop_.dense);
        convert(terms, dense.from(0, first), lines, length);
      }
      const LoopDim across{lines, {terms.row_stride, copy.row_stride, across_.strides[kIndex]}};
      const LoopDim along{length, {terms.col_stride, 0, along_.strides[kIndex]}};
      loop_.run({terms.data, copy.data,
                 args_.index + cursor.offset(kIndex) + first * along_.strides[kIndex],
                 copy.col_stride, along_is_inner_ ? across : along,
                 along_is_inner_ ? along : across});
    }
    if (scatters_) convert(indexed, copy, lines, args_.extent);
  }

  const IndexArgs& args_;
  const IndexLoop& loop_;
  bool scatters_;
  const LoopDim& along_;
  const LoopDim& across_;
  LoopNest grid_;
  bool along_is_inner_;
  std::int64_t lines_;
};

/// For long rows with one index each. It groups them by index, so that each destination row is
/// copied once, and only if it takes several.
class GroupedRows {
 public:
  GroupedRows(const IndexKernel& kernel, const IndexArgs& args, const PickLevels& levels)
      : kernel_(kernel),
        args_(args),
        levels_(levels),
        memory_((args.extent + levels.along.size) * std::int64_t{sizeof(std::int64_t)}),
        first_(reinterpret_cast<std::int64_t*>(memory_.data())),
        next_(first_ + args.extent) {
    std::fill_n(first_, args.extent, kNone);
    for (std::int64_t row = levels.along.size; row-- > 0;) {
      const auto target =
          *reinterpret_cast<const std::int64_t*>(args.index + row * levels.along.strides[kIndex]);
      next_[row] = std::exchange(first_[target], row);
    }
  }

  void run() const {
    const std::int64_t work = 4 * levels_.across.size * item_bytes(args_.dtype);
    share_work(point_count(levels_.outer) * args_.extent,
               ceil_div(work * levels_.along.size, args_.extent),
               [&](std::int64_t first, std::int64_t last) {
                 LoopCursor cursor(levels_.outer, first / args_.extent);
                 for (std::int64_t i = first, target = first % args_.extent; i < last; ++i) {
                   if (first_[target] != kNone) run_group(cursor, target);
                   if (++target < args_.extent) continue;
                   target = 0;
                   cursor.advance();
                 }
               });
  }

 private:
  static constexpr std::int64_t kNone = -1;

  void run_group(const LoopCursor& cursor, std::int64_t target) const {
    const LoopDim& across = levels_.across;
    const Matrix dense{args_.dense + cursor.offset(kDense), levels_.along.strides[kDense],
                       across.strides[kDense], args_.dtype};
    const Matrix indexed{args_.indexed + cursor.offset(kIndexed) + target * args_.step, 0,
                         across.strides[kIndexed], args_.dtype};
    const auto combine = [](const IndexLoop& loop, const Matrix& totals, const Matrix& terms,
                            std::int64_t cols) {
      const std::int64_t here = 0;
      loop.run({terms.data, totals.data, reinterpret_cast<const std::byte*>(&here), 0, kOnce,
                LoopDim{cols, {terms.col_stride, totals.col_stride}}});
    };
    std::int64_t count = 0;
    for (std::int64_t row = first_[target]; row != kNone; row = next_[row]) ++count;
    if (count == 1)
      return combine(kernel_.stored, indexed, dense.from(first_[target], 0), across.size);

    const IndexLoop& loop = staged_loop(kernel_, args_, count);
    constexpr std::int64_t kCols = kBufferBytes / sizeof(double);
    Buffer buffers[2];
    const Matrix totals = dense_matrix(buffers[0].bytes, kCols, loop.indexed);
    const Matrix converted = dense_matrix(buffers[1].bytes, kCols, loop.dense);
    for (std::int64_t col = 0; col < across.size; col += kCols) {
      const std::int64_t cols = std::min(kCols, across.size - col);
      convert(totals, indexed.from(0, col), 1, cols);
      for (std::int64_t row = first_[target]; row != kNone; row = next_[row]) {
        const bool converts = loop.dense != args_.dtype;
        if (converts) convert(converted, dense.from(row, col), 1, cols);
        combine(loop, totals, converts ? converted : dense.from(row, col), cols);
      }
      convert(indexed.from(0, col), totals, 1, cols);
    }
  }

  const IndexKernel& kernel_;
  const IndexArgs& args_;
  const PickLevels& levels_;
  Scratch memory_;
  /// Linked lists: each target's first row, and each row's next of the same target.
  std::int64_t* first_;
  std::int64_t* next_;
};

/// Whether picking elements in place would miss the cache: the lines interleave over a wide span,
/// or their entries fall into a few of its sets.
bool thrashes(const IndexArgs& args, const PickLevels& levels) {
  const std::int64_t step = std::abs(args.step);
  return !levels.picks_lines() && levels.along.strides[kIndex] != 0 && levels.across.size >= 16 &&
         std::abs(levels.across.strides[kIndexed]) < step && args.extent <= 2 * levels.along.size &&
         args.extent * step > (step % 512 == 0 ? 32 << 10 : 1 << 20);
}

}  // namespace

bool run_index_staged(const IndexKernel& kernel, const IndexArgs& args) {
  if (kernel.stored.dense != kernel.stored.indexed ||
      (!args.rounds_once && point_count(args.dims) < 256))
    return false;
  const PickLevels levels(args);
  const bool has_long_rows = levels.picks_lines() && levels.across.size >= 32 &&
                             std::abs(levels.across.strides[kIndexed]) < std::abs(args.step) &&
                             std::all_of(
                                 levels.outer.begin(), levels.outer.end(),
                                 [](const LoopDim& dim) { return dim.strides[kIndex] == 0; });
  if (has_long_rows) {
    if (args.rounds_once) GroupedRows(kernel, args, levels).run();
    return args.rounds_once;
  }
  const bool widens = kernel.math.run != kernel.stored.run;
  if (!args.rounds_once && !widens && !thrashes(args, levels)) return false;
  StagedTiles(kernel, args, levels).run();
  return true;
}

}  // namespace tenon::cpu
