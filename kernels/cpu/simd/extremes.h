#pragma once

// The larger and smaller of two vectors. For floats NaN propagates and +0 is larger than -0,
// whichever operand it is in; the hardware's own instructions do neither.

#include <limits>

#include "vec.h"

namespace tenon::cpu::TENON_TIER {

/// No value of `T` is below `kLowest`, or above `kHighest`.
template <class T>
inline constexpr Lane<T> kHighest = Floating<T> ? std::numeric_limits<Lane<T>>::infinity()
                                                : std::numeric_limits<opmath_type<T>>::max();
template <class T>
inline constexpr Lane<T> kLowest =
    Floating<T> ? -kHighest<T> : std::numeric_limits<Lane<T>>::lowest();

#if TENON_VECTOR_BYTES == 64
/// The range instruction orders zeros, and needs a mask only for NaN.
template <int kMode, class V>
TENON_INLINE V ordered_range(V a, V b) {
  const V nan(std::numeric_limits<typename V::value_type>::quiet_NaN());
  if constexpr (V::size == 16) {
    return _mm512_mask_range_ps(nan, _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q), a, b, kMode);
  } else {
    return _mm512_mask_range_pd(nan, _mm512_cmp_pd_mask(a, b, _CMP_ORD_Q), a, b, kMode);
  }
}
#endif

template <class V>
TENON_INLINE typename V::batch_bool_type either_is_nan(V a, V b) {
#if TENON_VECTOR_BYTES == 64
  if constexpr (V::size == 16) {
    return _mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q);
  } else {
    return _mm512_cmp_pd_mask(a, b, _CMP_UNORD_Q);
  }
#elif TENON_VECTOR_BYTES == 32
  if constexpr (V::size == 8) {
    return _mm256_cmp_ps(a, b, _CMP_UNORD_Q);
  } else {
    return _mm256_cmp_pd(a, b, _CMP_UNORD_Q);
  }
#else
  return xsimd::isnan(a) | xsimd::isnan(b);
#endif
}

struct Maximum {
  template <class T>
  static constexpr Lane<T> kIdentity = kLowest<T>;

  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_floating_point_v<typename V::value_type>) {
#if TENON_VECTOR_BYTES == 64
      return ordered_range<5>(a, b);
#else
      // The two orders differ only on zeros, where the and clears the sign, and on NaN.
      return (xsimd::max(a, b) & xsimd::max(b, a)) | xsimd::bitwise_cast(either_is_nan(a, b));
#endif
    } else {
      return xsimd::max(a, b);
    }
  }
};

struct Minimum {
  template <class T>
  static constexpr Lane<T> kIdentity = kHighest<T>;

  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_floating_point_v<typename V::value_type>) {
#if TENON_VECTOR_BYTES == 64
      return ordered_range<4>(a, b);
#else
      // The or keeps the sign of a zero, and any NaN.
      return xsimd::min(a, b) | xsimd::min(b, a);
#endif
    } else {
      return xsimd::min(a, b);
    }
  }
};

/// One instruction, for where NaN and the sign of zero are dealt with otherwise. A tie, or a NaN,
/// gives `b`.
template <class Extreme>
struct Quick : Extreme {
  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
#ifdef __SSE2__
    // xsimd swaps the operands of the instruction, which returns its second.
    return std::is_same_v<Extreme, Maximum> ? xsimd::max(b, a) : xsimd::min(b, a);
#else
    return xsimd::select(std::is_same_v<Extreme, Maximum> ? a > b : a < b, a, b);
#endif
  }
};

}  // namespace tenon::cpu::TENON_TIER
