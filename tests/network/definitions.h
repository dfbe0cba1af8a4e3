#pragma once

// What each network op should give, by its definition, in extended precision.

#include <cmath>
#include <optional>

#include "../support/reference.h"

namespace tenon::test::reference {

using MaybeValues = std::optional<Values>;

/// Rule 5's bounds, 1e-6 and 1e-5 in float32, as epsilons of the sum of magnitudes.
inline constexpr Real kSumEpsilons = 8.4;
inline constexpr Real kDotEpsilons = 84;

/// A sum, and the size of its terms.
struct Terms {
  Real total = 0;
  Real magnitude = 0;
  void add(Real term) {
    total += term;
    magnitude += std::abs(term);
  }
};

/// Adds an element that may be off by `epsilons` of the dtype that the op computes in.
inline void append(Expected& expected, Real value, Real epsilons) {
  expected.values.data.push_back(value);
  expected.tolerances.push_back(epsilons * epsilon_of(toOpMathType(expected.values.dtype)));
}

inline ScalarType promoted(const Values& a, const Values& b, const MaybeValues& c = {}) {
  return promoteTypes(promoteTypes(a.dtype, b.dtype), c ? c->dtype : a.dtype);
}

Expected linear(const Values& input, const Values& weight, const MaybeValues& bias);

struct Attention {
  bool is_causal = false;
  std::optional<double> scale = {};
  bool grouped = false;
};
Expected attention(const Values& query, const Values& key, const Values& value,
                   const MaybeValues& mask, const Attention& options);

/// Element `i` is in set `i / run % count`.
struct Sets {
  std::int64_t run;
  std::int64_t count;
  std::size_t of(std::size_t i) const { return i / run % count; }
};
struct Moments {
  std::vector<Real> mean;
  std::vector<Real> variance;
};
/// Unless `centred`, the means are 0.
Moments moments(const Values& input, Sets sets, bool centred = true);
/// `sets` index `statistics`, and `channels` index `weight` and `bias`.
Expected normalize(const Values& input, const Moments& statistics, Sets sets, double eps,
                   const MaybeValues& weight = {}, const MaybeValues& bias = {},
                   Sets channels = {1, 1});

/// One spatial dim. A 1-d op has one of these, and a 2-d op two.
struct Slide {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  /// More padding at the end, or a transposed convolution's `output_padding`.
  std::int64_t extra = 0;
  std::int64_t reach() const { return (kernel - 1) * dilation + 1; }
};
using Slides = std::vector<Slide>;

struct Tap {
  std::int64_t input;
  /// Its place in the kernel.
  std::int64_t place = 0;
  /// Its weight in a mean or an interpolation.
  Real share = 1;
};
/// For each output along one dim, the inputs that it reads.
using Windows = std::vector<std::vector<Tap>>;

Windows sliding_windows(std::int64_t size, const Slide& slide, bool ceil_mode = false,
                        bool count_padding = true);
Windows transposed_windows(std::int64_t size, const Slide& slide);
Windows adaptive_windows(std::int64_t size, std::int64_t outputs);
Windows nearest_windows(std::int64_t size, std::int64_t outputs, std::optional<double> scale);
Windows linear_windows(std::int64_t size, std::int64_t outputs, bool align_corners,
                       std::optional<double> scale);

/// These take the windows of each spatial dim.
Expected convolution(const Values& input, const Values& weight, const MaybeValues& bias,
                     const std::vector<Windows>& windows, std::int64_t groups, bool transposed);
Expected window_maxima(const Values& input, const std::vector<Windows>& windows);
Expected window_positions(const Values& input, const std::vector<Windows>& windows);
Expected window_means(const Values& input, const std::vector<Windows>& windows,
                      std::optional<std::int64_t> divisor = {});
Expected window_picks(const Values& input, const std::vector<Windows>& windows);
Expected interpolation(const Values& input, const std::vector<Windows>& windows);

Expected mse_loss(const Values& input, const Values& target, std::int64_t reduction);

struct ClassLoss {
  /// Otherwise the input holds log-probabilities.
  bool takes_logits;
  std::int64_t reduction;
  std::int64_t ignore_index = -100;
  double smoothing = 0;
};
Expected class_loss(const Values& input, const Values& target, const MaybeValues& weight,
                    const ClassLoss& options);

}  // namespace tenon::test::reference
