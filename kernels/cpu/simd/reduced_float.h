#pragma once

// Half and bfloat16 to and from a register of floats. The results equal the scalar conversions'.

#include <tenon/base/half.h>

#include "bytes.h"

namespace tenon::cpu::TENON_TIER {

using FloatVec = xsimd::batch<float, Arch>;
/// One 16-bit value per float lane.
using PackedHalves = Bytes<kVectorBytes / 2>;

template <ReducedFloat T>
TENON_INLINE FloatVec widen_halves(PackedHalves packed) {
  constexpr bool kIsHalf = std::is_same_v<T, Half>;
#if TENON_VECTOR_BYTES == 64
  const auto halves = bits_as<__m256i>(packed);
  if constexpr (kIsHalf) return _mm512_cvtph_ps(halves);
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
#elif TENON_VECTOR_BYTES == 32
  const auto halves = bits_as<__m128i>(packed);
  if constexpr (kIsHalf) return _mm256_cvtph_ps(halves);
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
#elif defined(__SSE2__)
  using Words = Native<std::uint32_t>;
  const auto bits =
      bits_as<Words>(_mm_unpacklo_epi16(bits_as<__m128i>(Bytes<16>{packed, 0}), __m128i{}));
  return bits_as<__m128>(std::conditional_t<kIsHalf, detail::Binary16,
                                            detail::Brain16>::template decode<Native<float>>(bits));
#else
  if constexpr (kIsHalf) return vcvt_f32_f16(bits_as<float16x4_t>(packed));
  return vreinterpretq_f32_u32(vshll_n_u16(bits_as<uint16x4_t>(packed), 16));
#endif
}

/// Keeps the low 16 bits of each lane; the high ones are zero.
TENON_INLINE PackedHalves pack_words(Native<std::uint32_t> words) {
#if TENON_VECTOR_BYTES == 64
  return bits_as<PackedHalves>(_mm512_cvtepi32_epi16(bits_as<__m512i>(words)));
#elif TENON_VECTOR_BYTES == 32
  const auto wide = bits_as<__m256i>(words);
  return bits_as<PackedHalves>(
      _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1)));
#elif defined(__SSE2__)
  const __m128i signed_words = _mm_srai_epi32(bits_as<__m128i>(words << 16U), 16);
  return bits_as<Bytes<16>>(_mm_packs_epi32(signed_words, signed_words))[0];
#else
  return bits_as<PackedHalves>(vmovn_u32(bits_as<uint32x4_t>(words)));
#endif
}

template <ReducedFloat T>
TENON_INLINE PackedHalves narrow_to_halves(FloatVec values) {
  using Words = Native<std::uint32_t>;
  const auto floats = bits_as<Native<float>>(values.data);
  if constexpr (std::is_same_v<T, BFloat16>) {
    return pack_words(detail::Brain16::encode<Words>(floats));
  } else {
#if TENON_VECTOR_BYTES == 64
    return bits_as<PackedHalves>(_mm512_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
#elif TENON_VECTOR_BYTES == 32
    return bits_as<PackedHalves>(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__SSE2__)
    return pack_words(detail::Binary16::encode<Words>(floats));
#else
    return bits_as<PackedHalves>(vcvt_f16_f32(values));
#endif
  }
}

}  // namespace tenon::cpu::TENON_TIER
