#include "sort.h"

#include <algorithm>
#include <numeric>

#include "scratch.h"
#include "selection.h"
#include "tiling.h"

namespace tenon::cpu {

namespace {

/// Sorts tiles of neighbouring lines, through buffers for the operands that are strided or narrow.
class SortTiles {
 public:
  SortTiles(const SortKernel& kernel, const SortArgs& args)
      : kernel_(kernel), args_(args), across_(args.lines[0]), grid_(args.lines) {
    // A tile reads whole cache lines even if its lines are columns, unless they are very long.
    const std::int64_t line_bytes = args.along.size * 8;
    tile_lines_ = across_.size;
    if (tile_lines_ * line_bytes > kBufferBytes / 2) {
      tile_lines_ = std::min(tile_lines_, std::max(kBufferBytes / 2 / line_bytes,
                                                   std::int64_t{line_bytes < 1 << 20 ? 16 : 1}));
    }
    count_in_tiles(grid_[0], tile_lines_);
    if (repeats_one_value()) {
      scratch_bytes_ = args.count * item_bytes(kLong);
      return;
    }
    scratch_bytes_ = get_sort_scratch_bytes(args.along.size, args.count, kernel.dtype);
    for (std::size_t k = 0; k < kOperands; ++k) {
      const Matrix matrix = operand(k);
      if (matrix.data == nullptr ||
          (matrix.dtype == loop_dtype(k) && has_dense_rows(matrix, length(k))))
        continue;
      buffers_[k] = scratch_bytes_;
      scratch_bytes_ += round_up(tile_lines_ * length(k) * item_bytes(loop_dtype(k)), 64);
    }
  }

  void run() const {
    const std::int64_t line_work =
        repeats_one_value() ? args_.count * 16
                            : args_.along.size * (args_.count == args_.along.size ? 256 : 32);
    share_work(point_count(grid_), tile_lines_ * line_work,
               [&](std::int64_t first, std::int64_t last) {
                 Scratch scratch(scratch_bytes_);
                 LoopCursor cursor(grid_, first);
                 for (std::int64_t i = first; i < last; ++i, cursor.advance())
                   run_tile(cursor, scratch.data());
               });
  }

 private:
  static constexpr std::size_t kValues = 0, kPositions = 1, kInput = 2, kOperands = 3;

  /// Such a line is already in order.
  bool repeats_one_value() const { return args_.along.strides[kInput] == 0 && !kernel_.nan_wins; }
  std::int64_t length(std::size_t k) const { return k == kInput ? args_.along.size : args_.count; }
  ScalarType loop_dtype(std::size_t k) const { return k == kPositions ? kLong : kernel_.dtype; }
  Matrix operand(std::size_t k, std::int64_t offset = 0) const {
    std::byte* const data[] = {args_.values, args_.positions, const_cast<std::byte*>(args_.input)};
    return {data[k] == nullptr ? nullptr : data[k] + offset, across_.strides[k],
            args_.along.strides[k], k == kPositions ? kLong : args_.dtype};
  }

  void run_tile(const LoopCursor& cursor, std::byte* scratch) const {
    const std::int64_t lines = std::min(tile_lines_, across_.size - cursor.index(0) * tile_lines_);
    const auto stored = [&](std::size_t k) { return operand(k, cursor.offset(k)); };
    if (repeats_one_value()) {
      auto* ranks = reinterpret_cast<std::int64_t*>(scratch);
      std::iota(ranks, ranks + args_.count, args_.first);
      convert(stored(kPositions), {scratch, 0, 8, kLong}, lines, args_.count);
      if (args_.values != nullptr) convert(stored(kValues), stored(kInput), lines, args_.count);
      return;
    }
    const auto seen = [&](std::size_t k) {
      return buffers_[k] == 0 ? stored(k)
                              : dense_matrix(scratch + buffers_[k], length(k), loop_dtype(k));
    };
    const Matrix tile[] = {seen(kValues), seen(kPositions), seen(kInput)};
    if (buffers_[kInput] != 0) convert(tile[kInput], stored(kInput), lines, length(kInput));
    kernel_.loop(
        {{tile[kValues].data, reinterpret_cast<std::int64_t*>(tile[kPositions].data),
          tile[kInput].data, args_.along.size, args_.first, args_.count, args_.descending, scratch},
         lines,
         {args_.values == nullptr ? 0 : tile[kValues].row_stride, tile[kPositions].row_stride,
          tile[kInput].row_stride}});
    for (const std::size_t k : {kValues, kPositions}) {
      if (buffers_[k] != 0) convert(stored(k), tile[k], lines, args_.count);
    }
  }

  const SortKernel& kernel_;
  const SortArgs& args_;
  const LoopDim& across_;
  LoopNest grid_;
  std::int64_t tile_lines_;
  std::int64_t scratch_bytes_;
  /// Where in the scratch memory each operand's buffer starts. 0 if it needs none.
  std::int64_t buffers_[kOperands] = {};
};

/// Whether `sort_bytes` applies. It wins only once the vector sort outgrows the cache.
bool sorts_by_counting(const SortArgs& args) {
  const LoopDim& along = args.along;
  return item_bytes(args.dtype) == 1 && args.count == along.size && along.size >= 1 << 16 &&
         along.strides[1] == 8 && along.strides[2] != 0 &&
         (args.values == nullptr || along.strides[0] == 1);
}

/// A counting sort of one line. `values` may be null, or the input itself.
void sort_bytes(const SortArgs& args, const SortSlice& slice) {
  auto [values, indices, input] = slice;
  auto* positions = reinterpret_cast<std::int64_t*>(indices);
  const std::int64_t size = args.along.size;
  const std::int64_t stride = args.along.strides[2];
  const NarrowKeys<std::uint8_t> keys(args);
  const auto key = [=](std::int64_t i) { return keys.load_key(input + i * stride); };
  std::uint32_t counts[256] = {};
  for (std::int64_t i = 0; i < size; ++i) ++counts[key(i)];
  std::uint32_t next[256];
  std::exclusive_scan(counts, counts + 256, next, std::uint32_t{0});
  for (std::int64_t i = 0; i < size; ++i) positions[next[key(i)]++] = i;
  for (int k = 0; values != nullptr && k < 256; ++k)
    values = std::fill_n(values, counts[k], static_cast<std::byte>(k ^ keys.flips));
}

/// Negative if `a` comes first, and 0 if the lines are equal.
template <class T>
int compare_lines(const std::byte* a, const std::byte* b, const LoopDim& along) {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
  for (std::int64_t i = 0; i < along.size; ++i) {
    const auto x = cast<opmath_type<T>>(*reinterpret_cast<const Stored*>(a + i * along.strides[2]));
    const auto y = cast<opmath_type<T>>(*reinterpret_cast<const Stored*>(b + i * along.strides[2]));
    if (x != y && (x == x || y == y)) return x < y || y != y ? -1 : 1;
  }
  return 0;
}

void run_sort_lines(const Kernel<SortArgs>& /*kernel*/, const SortArgs& args) {
  const auto compare = visit_dtype(args.dtype, []<class T>() { return &compare_lines<T>; });
  const std::int64_t stride = args.lines[0].strides[2];
  auto* order = reinterpret_cast<std::int64_t*>(args.positions);
  std::iota(order, order + args.lines[0].size, std::int64_t{0});
  std::sort(order, order + args.lines[0].size, [&](std::int64_t a, std::int64_t b) {
    const int sign = compare(args.input + a * stride, args.input + b * stride, args.along);
    return sign != 0 ? sign < 0 : a < b;
  });
}

}  // namespace

void run_sort(const Kernel<SortArgs>& kernel, const SortArgs& args) {
  if (sorts_by_counting(args)) {
    return for_each_sort_slice(args, 64, [&](const SortSlice& slice) { sort_bytes(args, slice); });
  }
  const auto& sort_kernel = static_cast<const SortKernel&>(kernel);
  if (!select_in_bounded_memory(sort_kernel, args)) SortTiles(sort_kernel, args).run();
}

constinit const Kernel<SortArgs> kSortLinesKernel(run_sort_lines);

}  // namespace tenon::cpu
