#pragma once

#include <cstdint>

namespace tenon {

/// How many steps from `start` it takes to reach or pass `target`.
constexpr std::int64_t steps_to_reach(std::int64_t target, std::int64_t start, std::int64_t step) {
  return target <= start ? 0 : step == 1 ? target - start : (target - start - 1) / step + 1;
}

/// The inputs that one output reads along an axis: `count` of them from `first`, a dilation apart.
/// Padding is left out.
struct WindowSpan {
  std::int64_t first;
  std::int64_t count;
  /// How many taps of the kernel fall before `first`.
  std::int64_t skipped;
  /// What a mean divides by.
  std::int64_t size;
  /// How far an interpolated point lies from the first input to the second.
  double fraction;
};

/// How windows move along one spatial dim.
struct WindowAxis {
  enum class Kind : std::uint8_t {
    /// Tap `t` of output `i` is input `i * stride + t * dilation - padding`.
    Sliding,
    /// The same, but a mean does not count the padding.
    SlidingWithin,
    /// The outputs share the inputs evenly.
    Adaptive,
    /// Output `i` lies between two inputs, at `i * scale + shift`.
    Linear,
  };

  WindowSpan span(std::int64_t index) const;
  /// No span has a larger `count`.
  std::int64_t most_taps() const;

  Kind kind = Kind::Sliding;
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  /// Before the first input. A convolution's may be negative.
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  double scale = 1;
  double shift = 0;
};

}  // namespace tenon
