#include <tenon/dispatch/builtin_ops.h>

#include "../simd/float_sum.h"
#include "../simd/fold.h"
#include "families.h"
#include "reduce_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T>
struct FloatSum {
  using Summary = double;

  TENON_INLINE static double merge(double a, double b) { return a + b; }

  TENON_INLINE static auto reader(const ReduceBlock& block, std::int64_t r) {
    return [row = block.row<T>(r)](std::int64_t c, auto lanes) TENON_LAMBDA {
      prefetch_ahead(row + c);
      return load_vec(row + c, lanes);
    };
  }

  static void each_row(Summary* totals, const ReduceBlock block) {
    for (std::int64_t r = 0; r < block.rows; ++r)
      totals[r] = sum_row<T>(block.cols, reader(block, r));
  }

  static void each_column(Summary* totals, const ReduceBlock block) {
    sum_columns<T, kMostPartials>(totals, block.rows, block.cols,
                                  [block](std::int64_t r, std::int64_t c, auto lanes) TENON_LAMBDA {
                                    return load_vec(block.row<T>(r) + c, lanes);
                                  });
  }
};

/// Sums the parts as the real numbers that they are in memory.
template <class Part>
struct ComplexSum {
  using Summary = std::complex<double>;

  TENON_INLINE static Summary merge(Summary a, Summary b) { return a + b; }

  static void each_row(Summary* totals, const ReduceBlock block) {
    const auto by_part = []<class V>(V sums) TENON_LAMBDA {
      return Summary(fold_lanes<Plus>(ComplexVec<typename V::value_type>::split(sums, V(0))));
    };
    for (std::int64_t r = 0; r < block.rows; ++r)
      totals[r] = sum_row<Part>(2 * block.cols, FloatSum<Part>::reader(block, r), by_part);
  }

  static void each_column(Summary* totals, ReduceBlock block) {
    block.cols *= 2;
    FloatSum<Part>::each_column(reinterpret_cast<double*>(totals), block);
  }
};

/// Integer sums are exact in any order, so plain loops vectorise.
template <class T>
struct IntegerSum {
  /// Unsigned, so that it wraps.
  using Total = std::uint64_t;
  using Summary = Total;

  using Stored = Lane<T>;
  /// The narrowest counter that a run of `kRun` cannot overflow: more of them fit a register.
  using Counter =
      std::conditional_t<sizeof(T) == 1,
                         std::conditional_t<std::is_signed_v<T>, std::int16_t, std::uint16_t>,
                         std::conditional_t<sizeof(T) == 2, std::int32_t, Total>>;
  static constexpr std::int64_t kRun =
      sizeof(T) == 1 && !std::is_same_v<T, bool> ? 256 : kLongestReducedRun;

  TENON_INLINE static Total merge(Total a, Total b) { return a + b; }

  TENON_INLINE static Counter term(Stored value) {
    if constexpr (std::is_same_v<T, bool>) value = value < 1 ? value : Stored{1};
    return static_cast<Counter>(value);
  }

  static void each_row(Summary* totals, const ReduceBlock block) {
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const auto* row = block.row<Stored>(r);
      Total total = 0;
      for (std::int64_t first = 0; first < block.cols; first += kRun) {
        const std::int64_t last = first + kRun < block.cols ? first + kRun : block.cols;
        Counter run = 0;
#pragma GCC unroll 4
        for (std::int64_t c = first; c < last; ++c) run += term(row[c]);
        total += static_cast<Total>(run);
      }
      totals[r] = total;
    }
  }

  static void each_column(Summary* totals, const ReduceBlock block) {
    std::int64_t r = 0;
    std::memset(totals, 0, block.cols * sizeof(Total));
    for (; r + 8 <= block.rows; r += 8) add_rows<8>(totals, block, r);
    for (; r < block.rows; ++r) add_rows<1>(totals, block, r);
  }

  template <int kRows>
  TENON_INLINE static void add_rows(Total* totals, const ReduceBlock block, std::int64_t first) {
    TENON_INDEPENDENT_ITERATIONS
    for (std::int64_t c = 0; c < block.cols; ++c) {
      Counter run = 0;
      for (int r = 0; r < kRows; ++r) run += term(block.row<Stored>(first + r)[c]);
      totals[c] += static_cast<Total>(run);
    }
  }
};

template <class T>
constexpr ReduceKernel kSumKernel =
    make_reduce_kernel<std::conditional_t<Floating<T>, FloatSum<T>, IntegerSum<T>>>(
        dtype_of<T>, Floating<T> ? kDouble : kLong);

template <class Part>
constexpr ReduceKernel kSumKernel<std::complex<Part>> =
    make_reduce_kernel<ComplexSum<Part>>(dtype_of<std::complex<Part>>, kComplexDouble);

}  // namespace

void register_sum() {
  for_each_dtype([]<class T>() { ops::sum.offer_builtin(dtype_of<T>, kSumKernel<T>); });
}

}  // namespace tenon::cpu::TENON_TIER
