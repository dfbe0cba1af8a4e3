#pragma once

#include "../driver/window.h"
#include "../simd/vec.h"

namespace tenon::cpu::TENON_TIER {

/// The window of one output pixel, in the channels from `channel` on.
template <class T>
struct PixelWindow {
  /// Calls `visit(ty, tx, pixel)` for each tap, in row-major order.
  TENON_INLINE void for_each_tap(auto visit) const {
    const std::byte* line = corner;
#pragma GCC unroll 1
    for (std::int64_t ty = 0; ty < row.y.count; ++ty, line += row_step) {
      const std::byte* pixel = line;
#pragma GCC unroll 1
      for (std::int64_t tx = 0; tx < x.count; ++tx, pixel += col_step)
        visit(ty, tx, reinterpret_cast<const T*>(pixel) + channel);
    }
  }

  const WindowRow& row;
  const PoolPlan& plan;
  WindowSpan x;
  const std::byte* corner;
  std::int64_t row_step;
  std::int64_t col_step;
  std::int64_t col;
  std::int64_t channel;
};

/// Calls `visit(v, offset)` for each of `kVectors` vectors of channels.
template <class T, int kVectors>
TENON_INLINE void for_each_part(auto visit) {
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) visit(v, v * kLanes<T>);
}

/// `Combine::run(results, window, lanes)` fills an array of one or more vectors.
template <class T, class Combine>
void combine_each_pixel(const WindowRow& shared) {
  const WindowRow row = shared;
  const PoolPlan plan = *row.plan;
  for (std::int64_t col = 0; col < row.cols; ++col) {
    const WindowSpan x = row.x[col];
    PixelWindow<T> window{row,
                          plan,
                          x,
                          row.input + (x.first - row.first_col) * row.col_stride,
                          row.row_stride * plan.y.dilation,
                          row.col_stride * plan.x.dilation,
                          col,
                          0};
    T* out = reinterpret_cast<T*>(row.output + col * row.output_stride);
    const auto run = [&]<int kVectors>(auto lanes) TENON_LAMBDA {
      Vec<T> results[kVectors];
      Combine::run(results, window, lanes);
      for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
        store_vec(out + window.channel + c, results[v], lanes);
      });
      window.channel += kVectors * kLanes<T>;
    };
    while (window.channel + 4 * kLanes<T> <= row.channels) run.template operator()<4>(Full{});
    while (row.channels >= kLanes<T> && window.channel < row.channels) {
      // The last vector overlaps the one before.
      if (window.channel + kLanes<T> > row.channels) window.channel = row.channels - kLanes<T>;
      run.template operator()<1>(Full{});
    }
    if (row.channels < kLanes<T>) run.template operator()<1>(HotPartial{{row.channels}});
  }
}

template <class T, template <class> class Combine>
inline constexpr WindowKernel kWindowKernel(combine_each_pixel<T, Combine<T>>, dtype_of<T>);

}  // namespace tenon::cpu::TENON_TIER
