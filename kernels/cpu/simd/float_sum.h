#pragma once

// Sums of floats whose error does not grow with their length: a few terms are added in their own
// precision, and each such run then joins a total of about twice that precision.

#include "vec.h"

namespace tenon::cpu::TENON_TIER {

using DoubleVec = Vec<double>;

/// A running total for each lane of a vector of `T`, held in two vectors of doubles. For floats
/// those are the lower and upper lanes; for doubles, the sums and what rounding has dropped from
/// them.
template <class T>
struct LaneTotals {
  static constexpr bool kCompensates = kLanes<T> == kLanes<double>;

  TENON_INLINE static LaneTotals of(Vec<T> values) {
    if constexpr (kCompensates) {
      return {values, DoubleVec(0)};
    } else {
      const auto halves = xsimd::widen(values);
      return {halves[0], halves[1]};
    }
  }

  TENON_INLINE void add(Vec<T> values) {
    const LaneTotals more = of(values);
    const DoubleVec sum = first + more.first;
    second += kCompensates ? more.first - (sum - first) : more.second;
    first = sum;
  }

  /// For doubles, each lane's total; for floats, the totals of pairs of lanes.
  TENON_INLINE DoubleVec folded() const {
    // Once a sum is infinite, what was dropped means nothing.
    return kCompensates ? xsimd::select(xsimd::isfinite(second), first + second, first)
                        : first + second;
  }

  DoubleVec first;
  DoubleVec second;
};

/// The sum of `term(i, lanes)` over a row of `count`. `finish` totals a vector of partial sums,
/// whose even lanes hold those of the even elements.
template <class T, class Term, class Finish>
TENON_INLINE auto sum_row(std::int64_t count, Term term, Finish finish) {
  constexpr std::int64_t kRun = 8;
  const Vec<T> zero(0);
  LaneTotals<T> total{DoubleVec(0), DoubleVec(0)};
  const std::int64_t steps = count / (4 * kLanes<T>);
  constexpr std::int64_t kAdvance = 4 * kLanes<T>;
  for (std::int64_t at = 0, left = steps; left > 0; left -= kRun) {
    Vec<T> sums[4] = {zero, zero, zero, zero};
    for (const std::int64_t end = at + (left < kRun ? left : kRun) * kAdvance; at < end;
         at += kAdvance) {
#pragma GCC unroll 4
      for (int u = 0; u < 4; ++u) sums[u] += term(at + u * kLanes<T>, Full{});
    }
    total.add((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
  const std::int64_t i = steps * 4 * kLanes<T>;
  Vec<T> rest = zero;
  for_each_vector<T>(count - i, [&](std::int64_t offset, auto lanes) TENON_LAMBDA {
    rest += keep_lanes(term(i + offset, lanes), lanes, 0);
  });
  if (i == 0) return finish(rest);
  total.add(rest);
  return finish(total.folded());
}

template <class T, class Term>
TENON_INLINE double sum_row(std::int64_t count, Term term) {
  return sum_row<T>(count, term,
                    [](auto sums) TENON_LAMBDA -> double { return xsimd::reduce_add(sums); });
}

/// Writes to `totals` the sum of `term(row, col, lanes)` down each of `cols <= kMostCols` columns.
/// `totals` has room for `cols` rounded up to whole vectors.
template <class T, std::int64_t kMostCols, class Term>
TENON_INLINE void sum_columns(double* totals, std::int64_t rows, std::int64_t cols, Term term) {
  using Totals = LaneTotals<T>;
  constexpr std::int64_t kRun = ReducedFloat<T> ? 16 : 8;
  alignas(64) double dropped[Totals::kCompensates ? kMostCols : 1];
  double* seconds = Totals::kCompensates ? dropped : totals + kLanes<double>;
  std::int64_t first = 0;
  do {
    const std::int64_t last = first + kRun < rows ? first + kRun : rows;
    for_each_vector<T>(cols, [&](std::int64_t col, auto lanes) TENON_LAMBDA {
      Vec<T> sum(0);
      if (std::is_same_v<decltype(lanes), Full> && last - first == kRun) {
        for (std::int64_t row = first; row < first + kRun; row += 4) {
          sum += (term(row, col, lanes) + term(row + 1, col, lanes)) +
                 (term(row + 2, col, lanes) + term(row + 3, col, lanes));
        }
      } else {
        for (std::int64_t row = first; row < last; ++row) sum += term(row, col, lanes);
      }
      Totals running = Totals::of(sum);
      if (first > 0) {
        running = {load_vec(totals + col), load_vec(seconds + col)};
        running.add(sum);
      }
      store_vec(totals + col,
                Totals::kCompensates && last == rows ? running.folded() : running.first);
      store_vec(seconds + col, running.second);
    });
    first = last;
  } while (first < rows);
}

}  // namespace tenon::cpu::TENON_TIER
