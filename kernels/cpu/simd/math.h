#pragma once

#include <Eigen/Core>

#include "vec.h"

static_assert(EIGEN_VERSION_AT_LEAST(5, 0, 0), "Tenon needs Eigen 5: older ones get exp wrong");

namespace tenon::cpu::TENON_TIER {

/// `scale * exp(r)` for |r| <= ln 2 / 2, where `scale` is a power of two.
TENON_INLINE Vec<float> exp_near_zero(Vec<float> r, float scale) {
  // A minimax fit, highest power first.
  constexpr float kCoefficients[] = {
      0x1.6a2352p-10F, 0x1.123a6cp-7F, 0x1.5558f4p-5F, 0x1.555490p-3F, 0x1.fffffcp-2F, 1, 1};
  Vec<float> sum(kCoefficients[0] * scale);
  for (int i = 1; i < 7; ++i) sum = xsimd::fma(sum, r, Vec<float>(kCoefficients[i] * scale));
  return sum;
}

TENON_INLINE Vec<double> exp_near_zero(Vec<double> r, double scale) {
  // Taylor's series, as two chains of alternate terms.
  const Vec<double> square = r * r;
  double factorial = 6227020800;
  Vec<double> odd(scale / factorial);
  Vec<double> even(scale / (factorial /= 13));
#pragma GCC unroll 5
  for (int power = 11; power > 1; power -= 2) {
    odd = xsimd::fma(odd, square, Vec<double>(scale / (factorial /= power + 1)));
    even = xsimd::fma(even, square, Vec<double>(scale / (factorial /= power)));
  }
  return xsimd::fma(xsimd::fma(odd, r, even), square, r * scale) + scale;
}

/// `exp(x)`, subnormal results included. (xsimd's flushes them.)
template <class V>
TENON_INLINE V exp_of_any(V x) {
  return Eigen::internal::pexp(x.data);
}

/// `exp(x)` for `x <= 0` or NaN.
TENON_INLINE Vec<double> exp_of_nonpositive(Vec<double> x) { return exp_of_any(x); }

/// The same, with no branch. Results that vanish are masked, since an underflow can be slow.
TENON_INLINE Vec<float> exp_of_nonpositive(Vec<float> x) {
  using V = Vec<float>;
  const auto vanishes = x < V(-104);
#if TENON_VECTOR_BYTES < 64
  x = xsimd::bitwise_andnot(x, xsimd::bitwise_cast(vanishes));
#endif
  // x = n ln 2 + r. The addition rounds n into the low bits, as the exponent field of 2^(n + 32).
  constexpr float kShift = 0x1.8p23F + 127 + 32;
  const V shifted = xsimd::fma(x, V(0x1.715476p0F), V(kShift));
  const V n = shifted - V(kShift);
  const V r = xsimd::fnma(n, V(0x1.7f7d1cp-20F), xsimd::fnma(n, V(0x1.62e4p-1F), x));
#if TENON_VECTOR_BYTES == 64
  return _mm512_maskz_scalef_ps((!vanishes).data, exp_near_zero(r, 1), n);
#else
  // That power is a normal float for every n, and the polynomial carries the 2^-32.
  const V power = xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::uint32_t>(shifted) << 23);
  return exp_near_zero(r, 0x1p-32F) * xsimd::bitwise_andnot(power, xsimd::bitwise_cast(vanishes));
#endif
}

#if TENON_VECTOR_BYTES == 64
/// This tier's scaling overflows properly, so the same steps serve. The minimum keeps a NaN.
TENON_INLINE Vec<float> exp_of_any(Vec<float> x) {
  return exp_of_nonpositive(Vec<float>(_mm512_min_ps(Vec<float>(89), x)));
}
#endif

}  // namespace tenon::cpu::TENON_TIER
