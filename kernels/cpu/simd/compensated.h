#pragma once

// `pow` and `erfc`, whose exponents need more digits than their type has. A fused multiply-add
// recovers what each product rounds away. A tier without one calls the C library.

#include "transcendental.h"

namespace tenon::cpu::TENON_TIER::math {

#if TENON_VECTOR_BYTES > 16 || defined(__aarch64__)

/// Highest power first.
template <class V, std::size_t kTerms>
TENON_INLINE V polynomial(V x, const Real<V> (&coefficients)[kTerms]) {
  V sum(coefficients[0]);
#pragma GCC unroll 32
  for (std::size_t i = 1; i < kTerms; ++i) sum = xsimd::fma(sum, x, V(coefficients[i]));
  return sum;
}

/// A number as a sum, of which `low` is far the smaller part.
template <class V>
struct Extended {
  /// The exact sum, if `large` is 0 or at least as large as `small`.
  TENON_INLINE static Extended sum(V large, V small) {
    const V total = large + small;
    return {total, small - (total - large)};
  }
  TENON_INLINE static Extended product(V a, V b) {
    const V rounded = a * b;
    return {rounded, xsimd::fms(a, b, rounded)};
  }

  V high;
  V low;
};

/// log 2 in two parts. The first is short enough that its product with any exponent is exact.
template <class V>
inline constexpr Real<V> kLog2High = kIsFloat<V> ? 0x1.62e4p-1 : 0x1.62e42fefa38p-1;
template <class V>
inline constexpr Real<V> kLog2Low = kIsFloat<V> ? 0x1.7f7d1cp-20 : 0x1.ef35793c7673p-45;

/// The logarithm of a positive, finite number, with about ten more bits than `V` has.
template <class V>
TENON_INLINE Extended<V> extended_log(V x) {
  using T = Real<V>;
  using Pair = Extended<V>;
  // x = 2^e m, with m within a factor of sqrt(2) of 1.
  V e;
  V m = Eigen::internal::pfrexp(x.data, e.data);
  const auto is_low = m < V(std::numbers::sqrt2_v<T> / 2);
  m = xsimd::select(is_low, m + m, m);
  e = xsimd::select(is_low, e - V(1), e);
  // log m = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1).
  const V f = m - V(1);
  const Pair d = Pair::sum(V(2), f);
  const V inverse = V(1) / d.high;
  const V s = f * inverse;
  const V s_low = xsimd::fnma(s, d.low, xsimd::fnma(s, d.high, f)) * inverse;
  const Pair square = Pair::product(s, s);
  const Pair cube = Pair::product(square.high, s);
  constexpr T kThird = T{1} / 3;
  constexpr auto kThirdLow = static_cast<T>(kIsFloat<V> ? 1.0 / 3 - kThird : 0x1p-54 / 3);
  const Pair third = Pair::product(cube.high, V(kThird));
  V series(0);
#pragma GCC unroll 16
  for (int n = kIsFloat<V> ? 13 : 25; n >= 5; n -= 2)
    series = xsimd::fma(series, square.high, V(T{1} / n));
  const V small = xsimd::fma(xsimd::fma(square.low, s, cube.low), V(kThird), third.low) +
                  xsimd::fma(s_low, xsimd::fma(square.high, square.high, square.high), s_low);
  const Pair lead = Pair::sum(s, third.high);
  const V rest =
      xsimd::fma(cube.high, xsimd::fma(series, square.high, V(kThirdLow)), small + lead.low);
  const Pair whole = Pair::sum(e * V(kLog2High<V>), lead.high + lead.high);
  return Pair::sum(whole.high, xsimd::fma(rest, V(2), xsimd::fma(e, V(kLog2Low<V>), whole.low)));
}

/// `mantissa * 2^exponent`.
template <class V>
struct ScaledPower {
  V mantissa;
  V exponent;
};

/// `exp(x)`. The error before the last rounding of the mantissa is well under half an ULP, so a
/// result that `V` can represent is exact.
template <class V>
TENON_INLINE ScaledPower<V> compute_extended_exp(Extended<V> x) {
  using T = Real<V>;
  using Pair = Extended<V>;
  // x = n log 2 + r, with |r| <= log 2 / 2.
  const V shift(kRoundingShift<V>);
  const V n = xsimd::fma(x.high, V(std::numbers::log2e_v<T>), shift) - shift;
  const Pair r =
      Pair::sum(xsimd::fnma(n, V(kLog2High<V>), x.high), xsimd::fnma(n, V(kLog2Low<V>), x.low));
  // exp r = 1 + r + r^2 (1/2! + r/3! + ...), as two chains of alternate terms.
  constexpr int kLastPower = kIsFloat<V> ? 7 : 13;
  double factorial = kIsFloat<V> ? 5040 : 6227020800;
  const V square = r.high * r.high;
  V odd(static_cast<T>(1 / factorial));
  V even(static_cast<T>(1 / (factorial /= kLastPower)));
#pragma GCC unroll 5
  for (int power = kLastPower - 2; power > 1; power -= 2) {
    odd = xsimd::fma(odd, square, V(static_cast<T>(1 / (factorial /= power + 1))));
    even = xsimd::fma(even, square, V(static_cast<T>(1 / (factorial /= power))));
  }
  const Pair lead = Pair::sum(V(1), r.high);
  const V tail =
      xsimd::fma(xsimd::fma(odd, r.high, even), square, xsimd::fma(r.low, lead.high, lead.low));
  return {lead.high + tail, n};
}

template <class V>
TENON_INLINE V pow(V base, V exponent) {
  const V infinity(Limits<V>::infinity());
  const V size = xsimd::abs(base);
  const Extended<V> log = extended_log(size);
  Extended<V> scaled = Extended<V>::product(exponent, log.high);
  scaled.low = xsimd::fma(exponent, log.low, scaled.low);
  const V normal_limit((Limits<V>::max_exponent - 4) * std::numbers::ln2);
  const auto is_in_range =
      (size > V(0)) & (size < infinity) & (xsimd::abs(scaled.high) < normal_limit);
  const bool are_all_in_range = xsimd::all(is_in_range);
  if (!are_all_in_range) {
    const V special_log = xsimd::select(size == V(0), -infinity, size);
    scaled.high =
        xsimd::select((size > V(0)) & (size < infinity), scaled.high, exponent * special_log);
    // Beyond this limit the result is 0 or infinite.
    constexpr Real<V> kLimit = kIsFloat<V> ? 110 : 760;
    scaled.low = xsimd::select(xsimd::abs(scaled.high) < V(kLimit), scaled.low, V(0));
    scaled.high = limited(scaled.high, kLimit);
  }
  const ScaledPower<V> power = compute_extended_exp(scaled);
  V result;
  if (are_all_in_range) {
    result = Eigen::internal::pldexp_fast(power.mantissa.data, power.exponent.data);
    if (xsimd::all(base > V(0))) return result;
  } else {
    // So near the largest number, the last bit decides whether the result is finite.
    const V overflow(Limits<V>::max_exponent * std::numbers::ln2);
    result = patch_lanes(
        V(Eigen::internal::pldexp(power.mantissa.data, power.exponent.data)),
        xsimd::abs(scaled.high - overflow) < V(1e-4),
        [](Real<V> x, Real<V> y) { return std::pow(x, y); }, size, exponent);
  }

  const auto is_whole = xsimd::trunc(exponent) == exponent;
  const auto is_odd = is_whole & (xsimd::trunc(exponent * V(0.5)) * V(2) != exponent);
  const V magnitude = xsimd::select((exponent == V(0)) | (size == V(1)), V(1), result);
  return xsimd::select((base < V(0)) & (size < infinity) & !is_whole, V(Limits<V>::quiet_NaN()),
                       xsimd::select(is_odd, xsimd::copysign(magnitude, base), magnitude));
}

/// For a >= 0, `(1 + 2a) exp(a^2) erfc(a) - 1` is smooth in `(a - k) / (a + k)`, as Shepherd and
/// Laframboise found. These are Chebyshev fits of it, as far as erfc is above 0.
TENON_INLINE Vec<float> erfc_shape(Vec<float> a) {
  const Vec<float> k(2);
  return polynomial(
      (a + a) / (a + k) - 1,
      {-0x1.bbe2b4p-12F, -0x1.4aecb4p-10F, 0x1.5c3426p-10F, 0x1.1bdfaap-7F, -0x1.082858p-7F,
       -0x1.bc1f28p-5F, 0x1.4ffc1ap-3F, -0x1.5407c2p-3F, -0x1.7bf60ep-4F, 0x1.1ba038p-2F});
}
TENON_INLINE Vec<double> erfc_shape(Vec<double> a) {
  const Vec<double> k(4);
  return polynomial((a + a) / (a + k) - 1,
                    {-0x1.0626456b70a63p-29, -0x1.df6a3bbd3284dp-27, -0x1.0be03255238bap-27,
                     0x1.f21c932821bedp-24,  0x1.0fb74e14bdddap-24,  -0x1.c0a82ad87a1dcp-21,
                     0x1.42c5c198c77c3p-22,  0x1.7fbba4a402205p-18,  -0x1.789ff2a44fd81p-17,
                     -0x1.996ac6b89d1b4p-16, 0x1.3be0993db7d2ep-13,  -0x1.a1de802bc1fefp-13,
                     -0x1.8d4a9c34a6822p-11, 0x1.49c671934a7d6p-8,   -0x1.0962388529349p-6,
                     0x1.3079edf9ddac4p-5,   -0x1.0fb06dfe3d76bp-4,  0x1.7fee004df81b2p-4,
                     -0x1.9ddb23c3e9eb3p-4,  0x1.16ecefcfa5f6bp-4,   0x1.f7f5df66fda1bp-7,
                     -0x1.1df1ad154a29bp-3,  0x1.dd2c8b74febf6p-3});
}

template <class V>
TENON_INLINE V erfc(V x) {
  const V a = limited(xsimd::abs(x), kIsFloat<V> ? 10.1 : 27.3);
  const V shape = erfc_shape(a);
  // (1 + shape) / (1 + 2a), with one step to mend its rounding.
  const V inverse = V(0.5) / (a + V(0.5));
  const V rough = xsimd::fma(shape, inverse, inverse);
  const V factor = xsimd::fma(xsimd::fnma(rough, a + a, V(1)) + (shape - rough), inverse, rough);
  const auto square = Extended<V>::product(a, a);
  const V decay = exp_of_nonpositive(negated(square.high));
  const V tail = xsimd::fms(factor, decay, factor * decay * square.low);
  return xsimd::select(x < V(0), V(2) - tail, tail);
}

#else

template <class V>
TENON_INLINE V each_lane(auto function, V first, auto... others) {
  auto results = first.data;
  for (std::size_t i = 0; i < V::size; ++i) results[i] = function(first.data[i], others.data[i]...);
  return results;
}

template <class V>
TENON_INLINE V pow(V base, V exponent) {
  return each_lane([](Real<V> x, Real<V> y) { return std::pow(x, y); }, base, exponent);
}

template <class V>
TENON_INLINE V erfc(V x) {
  return each_lane([](Real<V> value) { return std::erfc(value); }, x);
}

#endif

}  // namespace tenon::cpu::TENON_TIER::math
