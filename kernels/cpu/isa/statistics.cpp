#include <tenon/dispatch/builtin_ops.h>

#include <cmath>

#include "../simd/float_sum.h"
#include "../simd/fold.h"
#include "../simd/math.h"
#include "families.h"
#include "reduce_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// The rows or the columns of a block, so that a statistic is written once for both.
template <class T, bool kRows>
struct Lines {
  TENON_INLINE std::int64_t count() const { return kRows ? block.rows : block.cols; }
  TENON_INLINE std::int64_t length() const { return kRows ? block.cols : block.rows; }

  /// Sets each line's total to the sum of `term(x * scale - center)`. `centers` is `nullptr` or
  /// holds a value per line.
  TENON_INLINE void sum(double* totals, auto centers, auto term) const {
    const Vec<T> scale(static_cast<T>(block.scale));
    const auto at = [&](std::int64_t r, std::int64_t c, auto lanes) TENON_LAMBDA {
      // Between rows the hardware prefetcher loses its stride.
      if (kRows && std::is_null_pointer_v<decltype(centers)> &&
          std::is_same_v<decltype(lanes), Full>)
        __builtin_prefetch(reinterpret_cast<const std::byte*>(block.row<T>(r) + c) + 1024);
      Vec<T> x = load_vec(block.row<T>(r) + c, lanes) * scale;
      if constexpr (std::is_pointer_v<decltype(centers)>)
        x -= kRows ? Vec<T>(centers[r]) : load_vec(centers + c, lanes);
      return term(x);
    };
    if constexpr (kRows) {
      for (std::int64_t r = 0; r < block.rows; ++r) {
        totals[r] = sum_row<T>(
            block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA { return at(r, c, lanes); });
      }
    } else {
      sum_columns<T, kMostPartials>(totals, block.rows, block.cols, at);
    }
  }

  TENON_INLINE void find_peaks(T* peaks) const {
    if constexpr (kRows) {
      for (std::int64_t r = 0; r < block.rows; ++r)
        peaks[r] = fold_row<Maximum>(block.row<T>(r), block.cols);
    } else {
      fold_columns<Maximum>(peaks, block.rows, block.cols,
                            [&](std::int64_t r) TENON_LAMBDA { return block.row<T>(r); });
    }
  }

  ReduceBlock block;
};

/// Gives both loops to a `Statistic` that can `summarize` lines.
template <class T, class Statistic>
struct OnLines : Statistic {
  static void each_row(typename Statistic::Summary* summaries, const ReduceBlock& block) {
    Statistic::summarize(summaries, Lines<T, true>{block});
  }
  static void each_column(typename Statistic::Summary* summaries, const ReduceBlock& block) {
    Statistic::summarize(summaries, Lines<T, false>{block});
  }
};

/// Scales that keep the square of any `T` normal, and the root below which squares may not be.
template <class T>
constexpr ReduceKernel::Range kRangeOfSquares =
    sizeof(T) == 4 ? ReduceKernel::Range{0x1p-80, 0x1p90, 0x1p-40}
                   : ReduceKernel::Range{0x1p-600, 0x1p600, 0x1p-470};

template <class Term>
struct SumOf {
  using Summary = double;
  TENON_INLINE static double merge(double a, double b) { return a + b; }
  TENON_INLINE static void summarize(double* totals, const auto& lines) {
    lines.sum(totals, nullptr, Term{});
  }
};

struct Mean : SumOf<Unchanged> {
  static constexpr ReduceKernel::Range kRange{0x1p-64};
  TENON_INLINE static double finish(double total, const ReduceContext& context) {
    return total / (context.count * context.scale);
  }
};

template <class T>
struct Norm2 : SumOf<Square> {
  static constexpr ReduceKernel::Range kRange = kRangeOfSquares<T>;
  TENON_INLINE static double finish(double total, const ReduceContext& context) {
    return std::sqrt(total) * (1 / context.scale);
  }
};

/// Deviations are taken from a rough mean, whose error their own sum then corrects.
template <class T>
struct Deviations {
  /// The mean is `center + offset`, which holds more digits than a double.
  struct Summary {
    double count;
    double center;
    double offset;
    double squares;
  };
  static constexpr int kCost = 3;

  TENON_INLINE static Summary merge(const Summary& a, const Summary& b) {
    const double gap = (b.center - a.center) + (b.offset - a.offset);
    const double shift = gap * (b.count / (a.count + b.count));
    return {a.count + b.count, a.center, a.offset + shift,
            a.squares + b.squares + gap * shift * a.count};
  }

  TENON_INLINE static void summarize(Summary* summaries, const auto& lines) {
    constexpr std::int64_t kMostLines = most_partials(sizeof(Summary));
    alignas(64) T centers[kMostLines];
    alignas(64) double sums[kMostLines];
    alignas(64) double squares[kMostLines];
    const auto count = static_cast<double>(lines.length());
    const double share = 1 / count;
    lines.sum(sums, nullptr, Unchanged{});
    for (std::int64_t i = 0; i < lines.count(); ++i) centers[i] = static_cast<T>(sums[i] * share);
    lines.sum(sums, +centers, Unchanged{});
    // If the rough mean is off by as much as the values spread, the correction would cancel.
    for (std::int64_t i = 0; i < lines.count(); ++i) {
      const T rough = centers[i];
      centers[i] = static_cast<T>(rough + sums[i] * share);
      sums[i] -= count * (static_cast<double>(centers[i]) - rough);
    }
    lines.sum(squares, +centers, Square{});
    for (std::int64_t i = 0; i < lines.count(); ++i) {
      const double offset = sums[i] * share;
      summaries[i] = {count, centers[i], offset, squares[i] - sums[i] * offset};
    }
  }

  TENON_INLINE static double scaled_variance(const Summary& summary, const ReduceContext& context) {
    const double freedom = context.count - context.parameter;
    return (summary.squares < 0 ? 0 : summary.squares) / (freedom < 0 ? 0 : freedom);
  }
};

template <class T, bool kTakesRoot>
struct Spread : Deviations<T> {
  static constexpr ReduceKernel::Range kRange = [] {
    ReduceKernel::Range range = kRangeOfSquares<T>;
    if (!kTakesRoot) range.least *= range.least;
    return range;
  }();

  TENON_INLINE static double finish(const typename Deviations<T>::Summary& summary,
                                    const ReduceContext& context) {
    const double variance = Deviations<T>::scaled_variance(summary, context);
    const double unscale = 1 / context.scale;
    return (kTakesRoot ? std::sqrt(variance) : variance * unscale) * unscale;
  }
};

template <class T>
struct LogSumExp {
  /// The sum of `exp(x - peak)`; 1 if the peak is not finite.
  struct Summary {
    double peak;
    double total;
  };
  static constexpr int kCost = 8;

  TENON_INLINE static Summary merge(const Summary& a, const Summary& b) {
    const bool b_leads = b.peak > a.peak || b.peak != b.peak;
    const Summary& lead = b_leads ? b : a;
    const Summary& other = b_leads ? a : b;
    if (!std::isfinite(lead.peak)) return lead;
    return {lead.peak, lead.total + other.total * std::exp(other.peak - lead.peak)};
  }

  [[gnu::flatten]] static void summarize(Summary* summaries, const auto lines) {
    alignas(64) T peaks[most_partials(sizeof(Summary))];
    alignas(64) double totals[most_partials(sizeof(Summary))];
    lines.find_peaks(peaks);
    lines.sum(totals, +peaks, [](Vec<T> x) TENON_LAMBDA { return exp_of_nonpositive(x); });
    for (std::int64_t i = 0; i < lines.count(); ++i)
      summaries[i] = {peaks[i], std::isfinite(peaks[i]) ? totals[i] : 1};
  }

  TENON_INLINE static double finish(const Summary& summary, const ReduceContext& /*context*/) {
    return summary.peak + std::log(summary.total);
  }
};

template <class T, class Statistic>
constexpr ReduceKernel kStatisticKernel =
    make_reduce_kernel<OnLines<T, Statistic>>(dtype_of<T>, kDouble);

/// The same loops as the variance's, which are long.
template <class T>
constexpr ReduceKernel kDeviationKernel = [] {
  ReduceKernel kernel = kStatisticKernel<T, Spread<T, true>>;
  kernel.each_row = kStatisticKernel<T, Spread<T, false>>.each_row;
  kernel.each_column = kStatisticKernel<T, Spread<T, false>>.each_column;
  return kernel;
}();

}  // namespace

void register_statistics() {
  for_each_real_dtype([]<class Element>() {
    if constexpr (Floating<Element>) {
      constexpr ScalarType kDtype = dtype_of<Element>;
      using T = opmath_type<Element>;
      ops::mean.offer_builtin(kDtype, kStatisticKernel<T, Mean>);
      ops::norm1.offer_builtin(kDtype, kStatisticKernel<T, SumOf<Absolute>>);
      ops::norm2.offer_builtin(kDtype, kStatisticKernel<T, Norm2<T>>);
      ops::var.offer_builtin(kDtype, kStatisticKernel<T, Spread<T, false>>);
      ops::stddev.offer_builtin(kDtype, kDeviationKernel<T>);
      ops::logsumexp.offer_builtin(kDtype, kStatisticKernel<T, LogSumExp<T>>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
