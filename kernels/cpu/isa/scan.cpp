#include <tenon/dispatch/builtin_ops.h>

#include "../driver/axis.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Each line is accumulated in order, so that the results ignore layout and a running sum of
/// positive terms never falls. Speed comes from running several lines side by side.
template <class T, bool kMultiplies>
struct Scan {
  using Total =
      std::conditional_t<Floating<T>, double, std::conditional_t<sizeof(T) == 8, T, std::uint32_t>>;
  static constexpr int kCost = 6;
  static constexpr Total kStart = kMultiplies ? 1 : 0;

  TENON_INLINE static T advance(Total& total, T value) {
    total = kMultiplies ? total * value : total + value;
    return static_cast<T>(total);
  }

  /// Lines that start `apart`, each of `length` entries `step` apart.
  template <int kLines>
  TENON_INLINE static void scan_lines(T* out, const T* in, std::int64_t apart, std::int64_t length,
                                      std::int64_t step) {
    Total totals[kLines];
    for (Total& total : totals) total = kStart;
    for (std::int64_t i = 0; i < length * step; i += step) {
      T values[kLines];
#pragma GCC unroll 4
      for (int r = 0; r < kLines; ++r) values[r] = in[r * apart + i];
#pragma GCC unroll 4
      for (int r = 0; r < kLines; ++r) out[r * apart + i] = advance(totals[r], values[r]);
    }
  }

  TENON_INLINE static void scan_in_registers(const AxisBlock& block, std::int64_t lines,
                                             std::int64_t apart, std::int64_t length,
                                             std::int64_t step) {
    std::int64_t line = 0;
    const auto scan = [&]<int kLines>() TENON_LAMBDA {
      for (; line + kLines <= lines; line += kLines) {
        scan_lines<kLines>(block.row<T>(0, 0) + line * apart, block.row<T>(1, 0) + line * apart,
                           apart, length, step);
      }
    };
    scan.template operator()<4>();
    scan.template operator()<2>();
    scan.template operator()<1>();
  }

  static void each_row(const AxisBlock& shared) {
    const AxisBlock block = shared;
    scan_in_registers(block, block.rows, block.row_stride, block.cols, 1);
  }

  static void each_column(const AxisBlock& shared) {
    const AxisBlock block = shared;
    if (block.cols < 8)
      return scan_in_registers(block, block.cols, 1, block.rows, block.row_stride);
    alignas(64) Total totals[kMostAxisLines];
    for (std::int64_t c = 0; c < block.cols; ++c) totals[c] = kStart;
    for (std::int64_t r = 0; r < block.rows; ++r) {
      T* out = block.row<T>(0, r);
      const T* in = block.row<T>(1, r);
      TENON_INDEPENDENT_ITERATIONS
      for (std::int64_t c = 0; c < block.cols; ++c) out[c] = advance(totals[c], in[c]);
    }
  }
};

}  // namespace

void register_scan() {
  for_each_real_dtype([]<class T>() {
    if constexpr (!std::is_same_v<T, bool>) {
      using Element = Wrapping<opmath_type<T>>;
      ops::cumsum.offer_builtin(dtype_of<T>, kAxisKernel<Scan<Element, false>, 4>);
      ops::cumprod.offer_builtin(dtype_of<T>, kAxisKernel<Scan<Element, true>, 4>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
