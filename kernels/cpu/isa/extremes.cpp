// Reductions that pick an element, and products, which fold in the same way.

#include <tenon/dispatch/builtin_ops.h>

#include "../simd/compress.h"
#include "../simd/fold.h"
#include "families.h"
#include "reduce_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T, class Op>
struct Fold {
  using Summary = Lane<T>;

  TENON_INLINE static Summary merge(Summary a, Summary b) { return apply_to_numbers<Op>(a, b); }

  [[gnu::noinline]] static void each_row(Summary* results, const ReduceBlock block) {
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* row = block.row<T>(r);
      if constexpr (Floating<T> && !std::is_same_v<Op, Times>) {
        if (block.cols >= kLanes<T> && folds_plain_floats(results[r], row, block.cols)) continue;
      } else if constexpr (Integer<T> && sizeof(T) == 8 && std::is_same_v<Op, Maximum> &&
                           kVectorBytes == 32) {
        if (block.cols >= 64 && folds_small_integers(results[r], row, block.cols)) continue;
      }
      results[r] = fold_row<Op, true>(row, block.cols);
    }
  }

  /// Fails on a NaN, and on a result of zero, whose sign it cannot tell. The last vectors overlap.
  TENON_INLINE static bool folds_plain_floats(T& result, const T* row, std::int64_t count) {
    using V = Vec<T>;
    const Quick<Op> op;
    const std::int64_t last = count - kLanes<T>;
    V even = load_vec(row + last);
    V odd = even;
    auto has_nan = xsimd::isnan(even);
    const auto take = [&](V& extremes, std::int64_t first, std::int64_t second) TENON_LAMBDA {
      const V a = load_vec(row + first);
      const V b = load_vec(row + second);
      extremes = op(extremes, op(a, b));
      has_nan = has_nan | either_is_nan(a, b);
    };
    std::int64_t i = 0;
    for (; i + 3 * kLanes<T> <= last; i += 4 * kLanes<T>) {
      for (int u = 0; u < 4; u += 64 / kVectorBytes) prefetch_ahead(row + i + u * kLanes<T>);
      take(even, i, i + kLanes<T>);
      take(odd, i + 2 * kLanes<T>, i + 3 * kLanes<T>);
    }
    for (; i < last; i += 2 * kLanes<T>) take(even, i, i + kLanes<T> < last ? i + kLanes<T> : i);
    result = fold_lanes<Quick<Op>>(op(even, odd));
    return result != 0 && xsimd::none(has_nan);
  }

  /// AVX2 has a maximum of 32-bit lanes only. This fails unless all fit in one, as indices do.
  TENON_INLINE static bool folds_small_integers(T& result, const T* row, std::int64_t count) {
    Vec<std::uint32_t> halves(0);
    const auto take = [&](std::int64_t i) TENON_LAMBDA {
      halves = xsimd::max(halves, xsimd::bitwise_cast<std::uint32_t>(load_vec(row + i)));
    };
    for (std::int64_t i = 0; i + 2 * kLanes<T> <= count; i += 2 * kLanes<T>) {
      prefetch_ahead(row + i);
      take(i);
      take(i + kLanes<T>);
    }
    take(count - 2 * kLanes<T>);
    take(count - kLanes<T>);
    const std::uint64_t highest = fold_lanes<Maximum>(xsimd::bitwise_cast<std::uint64_t>(halves));
    result = static_cast<T>(highest);
    return highest >> 32U == 0;
  }

  [[gnu::noinline]] static void each_column(Summary* results, const ReduceBlock block) {
    alignas(64) Summary padded[most_partials(sizeof(Summary))];
    fold_columns<Op>(padded, block.rows, block.cols,
                     [&](std::int64_t r) TENON_LAMBDA { return block.row<T>(r); });
    std::memcpy(results, padded, block.cols * sizeof(Summary));
  }
};

/// Finds each line's extreme value, and then the first element that has it. The first NaN wins.
template <class T, class Op>
struct FindExtreme {
  using Value = Lane<T>;
  struct Summary {
    Value value;
    std::int64_t position;
    std::int64_t length;
  };
  static constexpr int kCost = 2;
  static constexpr std::int64_t kMostLines = most_partials(sizeof(Summary));

  TENON_INLINE static Summary merge(const Summary& a, const Summary& b) {
    const bool b_is_beyond = std::is_same_v<Op, Maximum> ? b.value > a.value : b.value < a.value;
    const bool b_wins = b_is_beyond || (b.value != b.value && a.value == a.value);
    return {b_wins ? b.value : a.value, b_wins ? a.length + b.position : a.position,
            a.length + b.length};
  }

  TENON_INLINE static std::int64_t finish(const Summary& summary,
                                          const ReduceContext& /*context*/) {
    return summary.position;
  }

  static void each_row(Summary* summaries, const ReduceBlock block) {
    Value extremes[kMostLines];
    Fold<T, Op>::each_row(extremes, block);
    for (std::int64_t r = 0; r < block.rows; ++r)
      summaries[r] = {extremes[r], find(block.row<T>(r), block.cols, extremes[r]), block.cols};
  }

  TENON_INLINE static std::int64_t find(const T* row, std::int64_t count, Value extreme) {
    if constexpr (Floating<T>) {
      if (extreme != extreme)
        return find_first(row, count,
                          [](Vec<T> values) TENON_LAMBDA { return xsimd::isnan(values); });
    }
    return find_first(row, count,
                      [&](Vec<T> values) TENON_LAMBDA { return values == Vec<T>(extreme); });
  }

  static void each_column(Summary* summaries, const ReduceBlock block) {
    using Position = std::conditional_t<sizeof(T) <= 2, std::uint16_t, Word<sizeof(T)>>;
    Value extremes[kMostLines];
    Position positions[kMostLines];
    Fold<T, Op>::each_column(extremes, block);
    std::memset(positions, 0, block.cols * sizeof(Position));
    for (std::int64_t r = block.rows; r-- > 0;) {
      const auto* row = block.row<Value>(r);
      const auto position = static_cast<Position>(r);
      for (std::int64_t c = 0; c < block.cols; ++c) {
        const Value value = std::is_same_v<T, bool> ? row[c] != 0 : row[c];
        const int is_match = int{value == extremes[c]} | int{value != value};
        positions[c] = is_match != 0 ? position : positions[c];
      }
    }
    for (std::int64_t c = 0; c < block.cols; ++c)
      summaries[c] = {extremes[c], static_cast<std::int64_t>(positions[c]), block.rows};
  }
};

template <class T, class Op>
constexpr ReduceKernel kFoldKernel = make_reduce_kernel<Fold<T, Op>>(dtype_of<T>, dtype_of<T>);
template <class T, class Op>
constexpr ReduceKernel kFindKernel = make_reduce_kernel<FindExtreme<T, Op>>(dtype_of<T>, kLong);
template <class T>
constexpr ReduceKernel kFloatProductKernel = [] {
  ReduceKernel kernel = kFoldKernel<T, Times>;
  kernel.run = run_prod;
  return kernel;
}();
/// Unsigned, so that it wraps.
constexpr ReduceKernel kIntegerProductKernel =
    make_reduce_kernel<Fold<std::uint64_t, Times>>(kLong, kLong);

}  // namespace

void register_extremes() {
  for_each_dtype([]<class T>() {
    constexpr ScalarType kDtype = dtype_of<T>;
    using Math = opmath_type<T>;
    if constexpr (Number<T>) {
      ops::amax.offer_builtin(kDtype, kFoldKernel<Math, Maximum>);
      ops::amin.offer_builtin(kDtype, kFoldKernel<Math, Minimum>);
      ops::argmax.offer_builtin(kDtype, kFindKernel<Math, Maximum>);
      ops::argmin.offer_builtin(kDtype, kFindKernel<Math, Minimum>);
    }
    ops::any.offer_builtin(kDtype, kFoldKernel<bool, Maximum>);
    ops::all.offer_builtin(kDtype, kFoldKernel<bool, Minimum>);
    if constexpr (Floating<T> || ComplexNumber<T>) {
      ops::prod.offer_builtin(kDtype, kFloatProductKernel<Math>);
    } else {
      ops::prod.offer_builtin(kDtype,
                              Integer<T> ? kIntegerProductKernel : kFoldKernel<bool, Minimum>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
