#include "../driver/attention.h"

#include "../simd/extremes.h"
#include "../simd/float_sum.h"
#include "../simd/math.h"
#include "families.h"
#include "gemm_kernels.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// The maxima here may drop a NaN, but its exponential then reaches the result.
template <class T>
struct AttentionLoops {
  using V = Vec<T>;
  /// A tile's weights sum to less than 1, so their sum of values cannot overflow.
  static constexpr T kUnit = 0x1p-7;
  static_assert(kTileKeys * kUnit < 1);

  TENON_INLINE static V masked(const Scores& scores, std::int64_t i, auto lanes) {
    const V score = load_vec(reinterpret_cast<const T*>(scores.values) + i, lanes) *
                    V(static_cast<T>(scores.scale));
    if (scores.kind == Scores::Mask::None) return score;
    const V mask = load_vec(reinterpret_cast<const T*>(scores.mask) + i, lanes);
    // Adding -infinity would not hide a score that is NaN or +infinity.
    return scores.kind == Scores::Mask::Added
               ? xsimd::select(mask == V(kLowest<T>), mask, score + mask)
               : xsimd::select(mask == V(0), V(kLowest<T>), score);
  }

  /// What to subtract from the scores. Where all are masked, their weights must be 0 and not NaN.
  TENON_INLINE static V shift_for(V peak) {
    return xsimd::select(peak == V(kLowest<T>), V(0), peak);
  }

  [[gnu::flatten]] static void weigh_row(const Scores& shared) {
    const Scores row = shared;
    auto* values = reinterpret_cast<T*>(row.values);
    V peak(kLowest<T>);
    for_each_vector<T>(row.keys, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      const V score = keep_lanes(masked(row, i, lanes), lanes, kLowest<T>);
      peak = xsimd::max(peak, score);
      store_vec(values + i, score, lanes);
    });
    const V shift = shift_for(V(xsimd::reduce_max(peak)));
    store_row(values, row.keys, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      return exp_of_nonpositive(keep_lanes(load_vec(values + i, lanes) - shift, lanes, 0));
    });
    const auto weight = [&](std::int64_t i, auto lanes)
                            TENON_LAMBDA { return load_vec(values + i, lanes); };
    const double total = sum_row<T>(row.keys, weight);
    const V share(total == 0 ? 0 : static_cast<T>(1 / total));
    store_row(values, row.keys,
              [&](std::int64_t i, auto lanes) TENON_LAMBDA { return weight(i, lanes) * share; });
  }

  [[gnu::flatten]] static void weigh_tile(const ScoreTile& shared) {
    const ScoreTile tile = shared;
    for (std::int64_t q = 0; q < tile.queries; q += kLanes<T>) {
      T* column = reinterpret_cast<T*>(tile.values) + q;
      T* peaks = reinterpret_cast<T*>(tile.peaks) + q;
      const V limits = lane_numbers<V>() + V(static_cast<T>(q + tile.visible));
      V peak = load_vec(peaks);
#pragma GCC unroll 2
      for (std::int64_t key = 0; key < tile.keys; ++key) {
        V score = masked(tile, key * kTileQueries + q, Full{});
        if (key >= q + tile.visible)
          score = xsimd::select(V(static_cast<T>(key)) < limits, score, V(kLowest<T>));
        peak = xsimd::max(peak, score);
        store_vec(column + key * kTileQueries, score);
      }
      const V shift = shift_for(peak);
      store_vec(reinterpret_cast<T*>(tile.decays) + q, exp_of_nonpositive(load_vec(peaks) - shift));
      store_vec(peaks, peak);
      V sum(0);
#pragma GCC unroll 4
      for (std::int64_t key = 0; key < tile.keys; ++key) {
        const V weight =
            exp_of_nonpositive(load_vec(column + key * kTileQueries) - shift) * V(kUnit);
        store_vec(column + key * kTileQueries, weight);
        sum += weight;
      }
      store_vec(reinterpret_cast<T*>(tile.sums) + q, sum);
    }
  }

  static void accumulate(double* totals, const std::byte* decays, const std::byte* sums,
                         std::int64_t rows, std::int64_t queries) {
    double factors[kTileQueries];
    for (std::int64_t q = 0; q < queries; ++q) factors[q] = reinterpret_cast<const T*>(decays)[q];
    for (std::int64_t i = 0; i < rows * kTileQueries; i += kTileQueries) {
      TENON_INDEPENDENT_ITERATIONS
      for (std::int64_t q = 0; q < queries; ++q)
        totals[i + q] = totals[i + q] * factors[q] + reinterpret_cast<const T*>(sums)[i + q];
    }
  }

  static void divide(std::byte* results, const double* totals, std::int64_t rows,
                     std::int64_t queries) {
    double factors[kTileQueries];
    const double* weights = totals + rows * kTileQueries;
    for (std::int64_t q = 0; q < queries; ++q) factors[q] = weights[q] == 0 ? 0 : 1 / weights[q];
    for (std::int64_t i = 0; i < rows * kTileQueries; i += kTileQueries) {
      TENON_INDEPENDENT_ITERATIONS
      for (std::int64_t q = 0; q < queries; ++q)
        reinterpret_cast<T*>(results)[i + q] = static_cast<T>(totals[i + q] * factors[q]);
    }
  }
};

template <class T>
constexpr AttentionKernel kAttentionKernel = [] {
  AttentionKernel kernel(kProducts<T>);
  kernel.weigh_row = AttentionLoops<T>::weigh_row;
  kernel.weigh_tile = AttentionLoops<T>::weigh_tile;
  kernel.accumulate = AttentionLoops<T>::accumulate;
  kernel.divide = AttentionLoops<T>::divide;
  return kernel;
}();

}  // namespace

void register_attention() {
  for_each_float([]<class T>() {
    ops::attention.offer_builtin(dtype_of<T>, kAttentionKernel<opmath_type<T>>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
