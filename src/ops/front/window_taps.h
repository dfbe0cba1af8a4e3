#pragma once

// Windows in terms of simple ops, for function bodies.

#include <tenon/core/tensor.h>
#include <tenon/dispatch/window_axis.h>

#include <functional>

namespace tenon::detail {

/// The fields of an axis's spans, each as a vector.
struct SpanTensors {
  SpanTensors(const WindowAxis& axis, Device device);

  Tensor first;
  Tensor count;
  Tensor skipped;
  Tensor size;
  Tensor fraction;
};

/// One tap of every window.
struct WindowTap {
  std::int64_t y;
  std::int64_t x;
  /// `[N, C, rows, cols]`.
  Tensor values;
  /// `[rows, cols]`: `y * W + x` of each value.
  Tensor positions;
};

/// Visits the taps of a 4-d `input` in row-major order. Values outside their windows are `filler`.
void for_each_tap(const Tensor& input, const WindowAxis& y, const WindowAxis& x, double filler,
                  const std::function<void(const WindowTap&)>& visit);

}  // namespace tenon::detail
