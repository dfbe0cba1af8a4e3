#include <tenon/dispatch/builtin_ops.h>

#include "../driver/axis.h"
#include "../simd/float_sum.h"
#include "../simd/fold.h"
#include "../simd/math.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

// Each pass runs over all lines of a block before the next begins, so that the latency of one
// line's total overlaps with the next line's work.

/// A value of `T` for each column of a block, with room to be read in whole vectors.
template <class T>
struct PerColumn {
  /// Sets each to `finish` of the sum of `term` down its column.
  TENON_INLINE void set_from_sums(const AxisBlock& block, auto term, auto finish) {
    alignas(64) double sums[kMostAxisLines];
    sum_columns<T, kMostAxisLines>(sums, block.rows, block.cols, term);
    const std::int64_t padded = (block.cols + kLanes<T> - 1) / kLanes<T> * kLanes<T>;
    for (std::int64_t c = 0; c < padded; ++c) values[c] = finish(static_cast<T>(sums[c]));
  }
  TENON_INLINE Vec<T> at(std::int64_t col) const { return load_vec(values + col); }

  alignas(64) T values[kMostAxisLines];
};

/// Fetches a place in the block that follows this one in memory, so that a pass that only computes
/// or stores keeps the memory busy.
template <class T>
TENON_INLINE void prefetch_next_block(const AxisBlock& block, const T* place) {
  __builtin_prefetch(place + block.rows * block.row_stride);
}

/// This may drop a NaN, but its exponential then makes the whole line NaN.
using QuickMaximum = Quick<Maximum>;

template <class T>
struct Peaks {
  TENON_INLINE static void of_rows(T* peaks, const AxisBlock& block) {
    for (std::int64_t r = 0; r < block.rows; ++r)
      peaks[r] = fold_row<QuickMaximum>(block.row<T>(1, r), block.cols);
  }

  TENON_INLINE static void of_columns(PerColumn<T>& peaks, const AxisBlock& block) {
    fold_columns<QuickMaximum>(peaks.values, block.rows, block.cols,
                               [&](std::int64_t r) TENON_LAMBDA { return block.row<T>(1, r); });
  }
};

template <class T>
struct Softmax {
  using V = Vec<T>;
  static constexpr int kCost = 16;

  [[gnu::flatten]] static void each_row(const AxisBlock& shared) {
    const AxisBlock block = shared;
    T factors[kMostAxisLines];
    Peaks<T>::of_rows(factors, block);
    for (std::int64_t r = 0; r < block.rows; ++r) {
      T* y = block.row<T>(0, r);
      const T* x = block.row<T>(1, r);
      const V peak(factors[r]);
      store_row(y, block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        prefetch_next_block(block, x + c);
        return exp_of_nonpositive(keep_lanes(load_vec(x + c, lanes) - peak, lanes, 0));
      });
    }
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* y = block.row<T>(0, r);
      factors[r] =
          1 / static_cast<T>(sum_row<T>(block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
            return load_vec(y + c, lanes);
          }));
    }
    for (std::int64_t r = 0; r < block.rows; ++r) {
      T* y = block.row<T>(0, r);
      const V scale(factors[r]);
      store_row(y, block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        return load_vec(y + c, lanes) * scale;
      });
    }
  }

  [[gnu::flatten]] static void each_column(const AxisBlock& shared) {
    const AxisBlock block = shared;
    PerColumn<T> peaks;
    Peaks<T>::of_columns(peaks, block);
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* x = block.row<T>(1, r);
      store_row(block.row<T>(0, r), block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        return exp_of_nonpositive(load_vec(x + c, lanes) - peaks.at(c));
      });
    }
    PerColumn<T> scales;
    scales.set_from_sums(
        block,
        [&](std::int64_t r, std::int64_t c, auto lanes)
            TENON_LAMBDA { return load_vec(block.row<T>(0, r) + c, lanes); },
        [](T total) { return 1 / total; });
    for (std::int64_t r = 0; r < block.rows; ++r) {
      T* y = block.row<T>(0, r);
      store_row(y, block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        return load_vec(y + c, lanes) * scales.at(c);
      });
    }
  }
};

template <class T>
struct LogSoftmax {
  using V = Vec<T>;
  static constexpr int kCost = 16;

  [[gnu::flatten]] static void each_row(const AxisBlock& shared) {
    const AxisBlock block = shared;
    T peaks[kMostAxisLines];
    T logs[kMostAxisLines];
    Peaks<T>::of_rows(peaks, block);
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* x = block.row<T>(1, r);
      logs[r] = static_cast<T>(sum_row<T>(block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        prefetch_next_block(block, x + c);
        return exp_of_nonpositive(keep_lanes(load_vec(x + c, lanes) - V(peaks[r]), lanes, 0));
      }));
    }
    take_logs(logs, block.rows);
    for (std::int64_t r = 0; r < block.rows; ++r) {
      store_row(
          block.row<T>(0, r), block.cols,
          [x = block.row<T>(1, r), peak = V(peaks[r]), log = V(logs[r])](std::int64_t c, auto lanes)
              TENON_LAMBDA { return load_vec(x + c, lanes) - peak - log; });
    }
  }

  [[gnu::flatten]] static void each_column(const AxisBlock& shared) {
    const AxisBlock block = shared;
    PerColumn<T> peaks;
    Peaks<T>::of_columns(peaks, block);
    const auto shifted = [&](std::int64_t r, std::int64_t c, auto lanes) TENON_LAMBDA {
      return load_vec(block.row<T>(1, r) + c, lanes) - peaks.at(c);
    };
    PerColumn<T> logs;
    logs.set_from_sums(
        block,
        [&](std::int64_t r, std::int64_t c, auto lanes)
            TENON_LAMBDA { return exp_of_nonpositive(shifted(r, c, lanes)); },
        [](T total) { return total; });
    take_logs(logs.values, block.cols);
    for (std::int64_t r = 0; r < block.rows; ++r) {
      store_row(block.row<T>(0, r), block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        return shifted(r, c, lanes) - logs.at(c);
      });
    }
  }

  TENON_INLINE static void take_logs(T* totals, std::int64_t count) {
    for_each_vector<T>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      store_vec(totals + i, xsimd::log(keep_lanes(load_vec(totals + i, lanes), lanes, 1)), lanes);
    });
  }
};

/// The gradient of softmax or, if `kOfLog`, of log_softmax. Each needs one total per line.
template <class T, bool kOfLog>
struct SoftmaxGrad {
  using V = Vec<T>;
  using Math = Lane<T>;
  static constexpr int kCost = (kOfLog ? 16 : 8) * sizeof(Math) / sizeof(T);
  static constexpr bool kWidens = true;

  TENON_INLINE static V weighted(const AxisBlock& block, std::int64_t r, std::int64_t c,
                                 auto lanes) {
    const V grad = load_vec(block.row<T>(1, r) + c, lanes);
    return kOfLog ? grad : grad * load_vec(block.row<T>(2, r) + c, lanes);
  }

  /// `dot` is the sum of `weighted` over each element's line.
  TENON_INLINE static V result(const AxisBlock& block, std::int64_t r, std::int64_t c, auto lanes,
                               V dot) {
    const V grad = load_vec(block.row<T>(1, r) + c, lanes);
    const V y = load_vec(block.row<T>(2, r) + c, lanes);
    if constexpr (kOfLog) return grad - exp_of_any(y) * dot;
    return y * (grad - dot);
  }

  /// Each row is written in the loop that sums the next, so that reads never pause.
  [[gnu::flatten]] static void each_row(const AxisBlock& shared) {
    const AxisBlock block = shared;
    V dot(static_cast<Math>(sum_row<T>(block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      return weighted(block, 0, c, lanes);
    })));
    const std::int64_t last = block.rows - 1;
    for (std::int64_t r = 0; r < last; ++r) {
      dot =
          V(static_cast<Math>(sum_row<T>(block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
            const V term = weighted(block, r + 1, c, lanes);
            store_vec(block.row<T>(0, r) + c, result(block, r, c, lanes, dot), lanes);
            return term;
          })));
    }
    store_row(block.row<T>(0, last), block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      return result(block, last, c, lanes, dot);
    });
  }

  static void each_column(const AxisBlock& shared) {
    const AxisBlock block = shared;
    PerColumn<Math> dots;
    dots.set_from_sums(
        block,
        [&](std::int64_t r, std::int64_t c, auto lanes)
            TENON_LAMBDA { return weighted(block, r, c, lanes); },
        [](Math dot) { return dot; });
    for (std::int64_t r = 0; r < block.rows; ++r) {
      store_row(block.row<T>(0, r), block.cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
        return result(block, r, c, lanes, dots.at(c));
      });
    }
  }
};

}  // namespace

void register_softmax() {
  for_each_float([]<class T>() {
    using Math = opmath_type<T>;
    ops::softmax.offer_builtin(dtype_of<T>, kAxisKernel<Softmax<Math>>);
    ops::softmax_grad.offer_builtin(dtype_of<T>, kAxisKernel<SoftmaxGrad<T, false>, 16>);
    ops::log_softmax.offer_builtin(dtype_of<T>, kAxisKernel<LogSoftmax<Math>>);
    ops::log_softmax_grad.offer_builtin(dtype_of<T>, kAxisKernel<SoftmaxGrad<T, true>, 16>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
