#include "../simd/extremes.h"
#include "families.h"
#include "window_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T>
struct WindowMaximum {
  template <int kVectors>
  TENON_INLINE static void run(Vec<T> (&peaks)[kVectors], const PixelWindow<T>& window,
                               auto lanes) {
    for_each_part<T, kVectors>([&](int v, std::int64_t)
                                   TENON_LAMBDA { peaks[v] = Vec<T>(kLowest<T>); });
    window.for_each_tap([&](std::int64_t, std::int64_t, const T* pixel) TENON_LAMBDA {
      for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
        peaks[v] = Maximum{}(peaks[v], load_vec(pixel + c, lanes));
      });
    });
  }
};

/// As in PyTorch, the first maximum wins, or the last NaN.
template <class T>
struct WindowArgmax {
  using V = Vec<T>;

  template <int kVectors>
  TENON_INLINE static void run(V (&peaks)[kVectors], const PixelWindow<T>& window, auto lanes) {
    V down[kVectors];
    V across[kVectors];
    for_each_part<T, kVectors>([&](int v, std::int64_t) TENON_LAMBDA {
      peaks[v] = V(kLowest<T>);
      down[v] = across[v] = V(0);
    });
    window.for_each_tap([&](std::int64_t ty, std::int64_t tx, const T* pixel) TENON_LAMBDA {
      for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
        const V value = load_vec(pixel + c, lanes);
        const auto wins = (value > peaks[v]) | xsimd::isnan(value);
        peaks[v] = xsimd::select(wins, value, peaks[v]);
        down[v] = xsimd::select(wins, V(static_cast<T>(ty)), down[v]);
        across[v] = xsimd::select(wins, V(static_cast<T>(tx)), across[v]);
      });
    });
    T taps[2][kVectors * kLanes<T>];
    for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
      store_vec(taps[0] + c, down[v]);
      store_vec(taps[1] + c, across[v]);
    });
    std::int64_t count = kVectors * kLanes<T>;
    if constexpr (!std::is_same_v<decltype(lanes), Full>) count = lanes.count;
    const PoolPlan& plan = window.plan;
    const std::int64_t corner = window.row.y.first * plan.x.inputs + window.x.first;
    std::int64_t* positions =
        window.row.positions + window.col * window.row.channels + window.channel;
    for (std::int64_t c = 0; c < count; ++c) {
      positions[c] = corner +
                     static_cast<std::int64_t>(taps[0][c]) * (plan.y.dilation * plan.x.inputs) +
                     static_cast<std::int64_t>(taps[1][c]) * plan.x.dilation;
    }
  }
};

/// The sum of each tap times `weight_of(ty, tx)`.
template <class T, int kVectors>
TENON_INLINE void sum_window(Vec<T> (&sums)[kVectors], const PixelWindow<T>& window, auto lanes,
                             auto weight_of) {
  for_each_part<T, kVectors>([&](int v, std::int64_t) TENON_LAMBDA { sums[v] = Vec<T>(0); });
  window.for_each_tap([&](std::int64_t ty, std::int64_t tx, const T* pixel) TENON_LAMBDA {
    const Vec<T> weight(weight_of(ty, tx));
    for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
      sums[v] = xsimd::fma(weight, load_vec(pixel + c, lanes), sums[v]);
    });
  });
}

template <class T>
struct WindowMean {
  using V = Vec<T>;

  template <int kVectors>
  TENON_INLINE static void run(V (&means)[kVectors], const PixelWindow<T>& window, auto lanes) {
    const std::int64_t count = window.row.y.size * window.x.size;
    const auto divisor = static_cast<T>(window.plan.divisor != 0 ? window.plan.divisor : count);
    if (count > kLongestPlainSum) {
      sum_compensated(means, window, lanes, 1);
    } else {
      sum_window(means, window, lanes,
                 [](std::int64_t, std::int64_t) TENON_LAMBDA { return T{1}; });
    }
    typename V::batch_bool_type is_finite(true);
    for_each_part<T, kVectors>([&](int v, std::int64_t) TENON_LAMBDA {
      is_finite = is_finite & xsimd::isfinite(means[v]);
      means[v] /= V(divisor);
    });
    if (xsimd::all(is_finite)) [[likely]]
      return;
    // The sum may have overflowed where the mean does not.
    constexpr T kUnit = 0x1p-64;
    V scaled[kVectors];
    sum_compensated(scaled, window, lanes, kUnit);
    // Compensation turns an infinite term into NaN.
    V plain[kVectors];
    sum_window(plain, window, lanes, [](std::int64_t, std::int64_t) TENON_LAMBDA { return kUnit; });
    for_each_part<T, kVectors>([&](int v, std::int64_t) TENON_LAMBDA {
      const V sum = xsimd::select(xsimd::isfinite(plain[v]), scaled[v], plain[v]);
      means[v] = xsimd::select(xsimd::isfinite(means[v]), means[v], sum / V(divisor * kUnit));
    });
  }

 private:
  /// More float32 terms could drift by over 1e-6.
  static constexpr std::int64_t kLongestPlainSum = 16;

  template <int kVectors>
  TENON_INLINE static void sum_compensated(V (&sums)[kVectors], const PixelWindow<T>& window,
                                           auto lanes, T unit) {
    V excess[kVectors];
    for_each_part<T, kVectors>([&](int v, std::int64_t)
                                   TENON_LAMBDA { sums[v] = excess[v] = V(0); });
    window.for_each_tap([&](std::int64_t, std::int64_t, const T* pixel) TENON_LAMBDA {
      for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
        const V term = load_vec(pixel + c, lanes) * V(unit) - excess[v];
        const V sum = sums[v] + term;
        excess[v] = (sum - sums[v]) - term;
        sums[v] = sum;
      });
    });
  }
};

template <class T>
struct WindowInterpolation {
  template <int kVectors>
  TENON_INLINE static void run(Vec<T> (&sums)[kVectors], const PixelWindow<T>& window, auto lanes) {
    const T down[] = {static_cast<T>(1 - window.row.y.fraction),
                      static_cast<T>(window.row.y.fraction)};
    const T across[] = {static_cast<T>(1 - window.x.fraction), static_cast<T>(window.x.fraction)};
    sum_window(sums, window, lanes, [&](std::int64_t ty, std::int64_t tx) TENON_LAMBDA {
      return down[ty] * across[tx];
    });
  }
};

}  // namespace

void register_window() {
  for_each_float([]<class T>() {
    using Math = opmath_type<T>;
    ops::max_pool.offer_builtin(dtype_of<T>, kWindowKernel<Math, WindowMaximum>);
    ops::max_pool_positions.offer_builtin(dtype_of<T>, kWindowKernel<Math, WindowArgmax>);
    ops::avg_pool.offer_builtin(dtype_of<T>, kWindowKernel<Math, WindowMean>);
    ops::interpolate.offer_builtin(dtype_of<T>, kWindowKernel<Math, WindowInterpolation>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
