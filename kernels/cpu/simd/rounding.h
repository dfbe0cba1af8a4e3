#pragma once

#include <cmath>

#include "vec.h"

namespace tenon::cpu::TENON_TIER {

/// Without SSE4.1 xsimd rounds through integers, which loses the sign of zero.
template <class V>
TENON_INLINE V with_sign_of(V rounded, V x) {
  return kVectorBytes == 16 ? xsimd::copysign(rounded, x) : rounded;
}

template <class V>
TENON_INLINE V round_toward_zero(V x) {
  return with_sign_of(xsimd::trunc(x), x);
}

template <class V>
TENON_INLINE V round_down(V x) {
  return with_sign_of(xsimd::floor(x), x);
}

template <class V>
TENON_INLINE V round_up_to_integer(V x) {
  return with_sign_of(xsimd::ceil(x), x);
}

/// Halves go to even.
template <class V>
TENON_INLINE V round_to_nearest(V x) {
  return with_sign_of(xsimd::nearbyint(x), x);
}

/// `-x`. xsimd's own gives +0 for +0 on AVX-512.
template <class V>
TENON_INLINE V negated(V x) {
  return x ^ V(-0.0F);
}

/// `cast<std::int32_t>` of each lane.
TENON_INLINE Vec<std::int32_t> saturate_to_int32(Vec<float> x) {
  Vec<std::int32_t> truncated = xsimd::batch_cast<std::int32_t>(x);
#ifdef __SSE2__
  // x86 gives the lowest integer for anything out of range: its complement is the highest.
  truncated ^= xsimd::bitwise_cast<std::int32_t>(xsimd::bitwise_cast(x >= Vec<float>(0x1p31F)));
  truncated = xsimd::bitwise_andnot(
      truncated, xsimd::bitwise_cast<std::int32_t>(xsimd::bitwise_cast(xsimd::isnan(x))));
#endif
  return truncated;
}

/// `a - quotient * b`, rounded once on every tier.
template <class V>
TENON_INLINE V exact_remainder(V a, V b, V quotient) {
#if defined(__SSE2__) && TENON_VECTOR_BYTES == 16
  auto result = a.data;
  for (std::size_t i = 0; i < V::size; ++i)
    result[i] = std::fma(-quotient.data[i], b.data[i], a.data[i]);
  return result;
#else
  return xsimd::fnma(quotient, b, a);
#endif
}

}  // namespace tenon::cpu::TENON_TIER
