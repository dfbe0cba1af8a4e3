#pragma once

// Elementary functions within 4 ULP, with C's special values, and with no lane affected by another.
// Each is xsimd's or Eigen's where that measures right, and is mended or written here where not.

#include <numbers>

#include "math.h"
#include "rounding.h"

// After math.h, which includes Eigen's core.
#include <unsupported/Eigen/SpecialFunctions>

namespace tenon::cpu::TENON_TIER::math {

template <class V>
using Real = typename V::value_type;
template <class V>
inline constexpr bool kIsFloat = std::is_same_v<Real<V>, float>;
template <class V>
using Limits = std::numeric_limits<Real<V>>;

/// Keeps NaN.
template <class V>
TENON_INLINE V limited(V x, Real<V> bound) {
  return xsimd::select(xsimd::abs(x) > V(bound), xsimd::copysign(V(bound), x), x);
}

template <class V>
TENON_INLINE V exp(V x) {
  return exp_of_any(x);
}

template <class V>
TENON_INLINE V exp2(V x) {
  const bool is_normal = xsimd::all(xsimd::abs(x) < V(Limits<V>::max_exponent - 3));
  if (!is_normal) x = limited(x, 2 * Limits<V>::max_exponent);
  const V whole = xsimd::nearbyint(x);
  const V fraction = exp_near_zero((x - whole) * V(std::numbers::ln2_v<Real<V>>), 1);
  return is_normal ? Eigen::internal::pldexp_fast(fraction.data, whole.data)
                   : Eigen::internal::pldexp(fraction.data, whole.data);
}

template <class V>
TENON_INLINE V expm1(V x) {
  // xsimd's overflows early. By then the 1 is long lost.
  const auto large = x > V(64);
  const V result = xsimd::copysign(xsimd::expm1(x), x);
  return xsimd::any(large) ? xsimd::select(large, math::exp(x), result) : result;
}

template <class V>
TENON_INLINE V sigmoid(V x) {
  const V power = exp_of_nonpositive(negated(xsimd::abs(x)));
  return xsimd::select(x < V(0), power, V(1)) / (V(1) + power);
}

// xsimd's float64 logarithms are wrong on subnormals.

template <class V>
TENON_INLINE V log(V x) {
  if constexpr (kIsFloat<V>)
    return xsimd::log(x);
  else
    return Eigen::internal::plog(x.data);
}

template <class V>
TENON_INLINE V log2(V x) {
  if constexpr (kIsFloat<V>)
    return xsimd::log2(x);
  else
    return Eigen::internal::plog2(x.data);
}

template <class V>
TENON_INLINE V log10(V x) {
  return patch_lanes(
      xsimd::log10(x), (x > V(0)) & (x < V(Limits<V>::min())),
      [](Real<V> value) { return std::log10(value); }, x);
}

template <class V>
TENON_INLINE V log1p(V x) {
  return xsimd::copysign(xsimd::log1p(x), x);
}

template <class V>
TENON_INLINE V acosh(V x) {
  return xsimd::select(x < V(1), V(Limits<V>::quiet_NaN()), xsimd::acosh(x));
}

template <class V>
TENON_INLINE V atanh(V x) {
  return Eigen::internal::patanh(x.data);
}

template <class V>
TENON_INLINE V erf(V x) {
  if constexpr (kIsFloat<V>)
    return xsimd::erf(x);
  else
    return Eigen::internal::perf(limited(x, 6).data);
}

template <class V>
TENON_INLINE V atan2(V y, V x) {
  const V rise = xsimd::abs(y);
  const V run = xsimd::abs(x);
  const auto steep = rise > run;
  const V slope = xsimd::select(steep, run, rise) / xsimd::select(steep, rise, run);
  V angle = xsimd::atan(xsimd::select(rise == run, xsimd::select(run == V(0), V(0), V(1)), slope));
  const V pi(std::numbers::pi_v<Real<V>>);
  angle = xsimd::select(steep, pi * V(0.5) - angle, angle);
  angle = xsimd::select(xsimd::copysign(V(1), x) < V(0), pi - angle, angle);
  return xsimd::copysign(angle, y);
}

/// `-1/k! + z/(k + 2)! - z^2/(k + 4)! ...`, as far as `V` can tell for z <= (pi/4)^2.
template <int kFirst, class V>
TENON_INLINE V taylor(V z) {
  constexpr int kTerms = kIsFloat<V> ? 5 - kFirst / 3 : 8;
  struct Coefficients {
    Real<V> values[kTerms];
  };
  constexpr Coefficients kSeries = [] {
    Coefficients series{};
    double factorial = kFirst == 2 ? -2 : -6;
    for (int i = 0; i < kTerms; ++i) {
      series.values[i] = static_cast<Real<V>>(1 / factorial);
      factorial *= -(kFirst + 2 * i + 1) * (kFirst + 2 * i + 2);
    }
    return series;
  }();
  V sum(kSeries.values[kTerms - 1]);
  for (int i = kTerms - 2; i >= 0; --i) sum = xsimd::fma(sum, z, V(kSeries.values[i]));
  return sum;
}

/// Adding this rounds a number to a whole one, and leaves that in the low bits.
template <class V>
inline constexpr Real<V> kRoundingShift = kIsFloat<V> ? 0x1.8p23 : 0x1.8p52;

template <class V>
struct CirclePoint {
  V cosine;
  V sine;
};

/// The point at `n pi/2 + r`, where |r| <= pi/4 and `shifted` is `n + kRoundingShift`.
template <class V>
TENON_INLINE CirclePoint<V> point_past_quarters(V shifted, V r) {
  constexpr int kSignBit = 8 * sizeof(Real<V>) - 1;
  const V square = r * r;
  const V sin_r = xsimd::fma(r * square, taylor<3>(square), r);
  const V cos_r = xsimd::fma(square, taylor<2>(square), V(1));
  const auto quarters = xsimd::bitwise_cast<Word<sizeof(Real<V>)>>(shifted);
  const auto sign_of = [](auto bits)
                           TENON_LAMBDA { return xsimd::bitwise_cast<Real<V>>(bits) & V(-0.0); };
  const auto odd = (sign_of(quarters << kSignBit) | V(1)) < V(0);
  return {xsimd::select(odd, sin_r, cos_r) ^ sign_of((quarters + 1) << (kSignBit - 1)),
          xsimd::select(odd, cos_r, sin_r) ^ sign_of(quarters << (kSignBit - 1))};
}

/// The point after `turns`, from 0 to 1.
template <class V>
TENON_INLINE CirclePoint<V> point_on_circle(V turns) {
  const V quarters = turns * V(4);
  const V shifted = quarters + V(kRoundingShift<V>);
  return point_past_quarters(
      shifted, (quarters - (shifted - V(kRoundingShift<V>))) * V(std::numbers::pi / 2));
}

/// The sine and cosine of float64 angles. Eigen's lose thousands of ULP near their zeros, and
/// xsimd's choose their method by the largest lane.
struct Circle {
  using V = Vec<double>;

  TENON_INLINE explicit Circle(V x) : too_large(xsimd::abs(x) > V(1e6)) {
    // x = n pi/2 + r. The first three parts of pi/2 have 33 bits, so their products with n are
    // exact.
    const V shift(kRoundingShift<V>);
    const V shifted = xsimd::fma(x, V(2 / std::numbers::pi), shift);
    const V n = shifted - shift;
    const V rest = xsimd::fnma(n, V(0x1.0b4611a6p-34), xsimd::fnma(n, V(0x1.921fb544p0), x));
    const V r = rest - xsimd::fma(n, V(0x1.3198a2ep-69), n * V(0x1.b839a252049c1p-104));
    const CirclePoint<V> point = point_past_quarters(shifted, r);
    sine = xsimd::select(x == V(0), x, point.sine);
    cosine = point.cosine;
  }

  /// Lanes in which the results are wrong.
  V::batch_bool_type too_large;
  V sine;
  V cosine;
};

TENON_INLINE Vec<float> sin(Vec<float> x) { return Eigen::internal::psin(x.data); }
TENON_INLINE Vec<float> cos(Vec<float> x) { return Eigen::internal::pcos(x.data); }
TENON_INLINE Vec<float> tan(Vec<float> x) { return math::sin(x) / math::cos(x); }

TENON_INLINE Vec<double> sin(Vec<double> x) {
  const Circle circle(x);
  return patch_lanes(
      circle.sine, circle.too_large, [](double angle) { return std::sin(angle); }, x);
}
TENON_INLINE Vec<double> cos(Vec<double> x) {
  const Circle circle(x);
  return patch_lanes(
      circle.cosine, circle.too_large, [](double angle) { return std::cos(angle); }, x);
}
TENON_INLINE Vec<double> tan(Vec<double> x) {
  const Circle circle(x);
  return patch_lanes(
      circle.sine / circle.cosine, circle.too_large, [](double angle) { return std::tan(angle); },
      x);
}

}  // namespace tenon::cpu::TENON_TIER::math
