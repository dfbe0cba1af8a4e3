#pragma once

// Whole and partial registers of raw bytes. A partial access touches no byte past its count.

#include <cstring>

#include "arch.h"

namespace tenon::cpu::TENON_TIER {

template <int kBytes>
using Bytes = std::conditional_t<(kBytes > 8), Native<std::uint64_t, (kBytes > 8 ? kBytes : 16)>,
                                 Word<kBytes>>;

template <int kBytes>
TENON_INLINE Bytes<kBytes> read_bytes(const void* source) {
  Bytes<kBytes> value;
  std::memcpy(&value, source, kBytes);
  return value;
}

template <int kBytes>
TENON_INLINE void write_bytes(void* target, Bytes<kBytes> value) {
  std::memcpy(target, &value, kBytes);
}

template <int kBytes>
TENON_INLINE Bytes<2 * kBytes> join_halves(Bytes<kBytes> low, Bytes<kBytes> high) {
  if constexpr (kBytes < 8) {
    return static_cast<Bytes<2 * kBytes>>(low | static_cast<Bytes<2 * kBytes>>(high)
                                                    << (8U * kBytes));
  } else if constexpr (kBytes == 8) {
    return Bytes<16>{low, high};
  } else {
#if TENON_VECTOR_BYTES >= 32
    static_assert(kBytes == 16);
    return bits_as<Bytes<32>>(_mm256_set_m128i(bits_as<__m128i>(high), bits_as<__m128i>(low)));
#endif
  }
}

/// Half number `kHalf` (0 or 1) of `value`.
template <int kBytes, unsigned kHalf>
TENON_INLINE Bytes<kBytes / 2> half_of(Bytes<kBytes> value) {
  if constexpr (kBytes <= 8) {
    return static_cast<Bytes<kBytes / 2>>(value >> (4U * kBytes * kHalf));
  } else if constexpr (kBytes == 16) {
    return value[kHalf];
  } else {
    static_assert(kBytes == 32);
    return __builtin_shufflevector(value, value, 2 * kHalf, 2 * kHalf + 1);
  }
}

/// Reads `count < kBytes` bytes, a multiple of `kUnit`, and zeroes the rest.
template <int kBytes, int kUnit>
TENON_INLINE Bytes<kBytes> read_bytes(const void* source, std::int64_t count) {
  if constexpr (kBytes <= kUnit) {
    return 0;
#if TENON_VECTOR_BYTES == 64
  } else if constexpr (kBytes == 64) {
    return bits_as<Bytes<64>>(_mm512_maskz_loadu_epi8((1ULL << count) - 1, source));
  } else if constexpr (kBytes == 32) {
    return bits_as<Bytes<32>>(_mm256_maskz_loadu_epi8((1U << count) - 1, source));
#endif
  } else {
    constexpr int kHalf = kBytes / 2;
    const auto* bytes = static_cast<const std::byte*>(source);
    if (count < kHalf)
      return join_halves<kHalf>(read_bytes<kHalf, kUnit>(bytes, count), Bytes<kHalf>{});
    return join_halves<kHalf>(read_bytes<kHalf>(bytes),
                              read_bytes<kHalf, kUnit>(bytes + kHalf, count - kHalf));
  }
}

/// Writes the first `count < kBytes` bytes, a multiple of `kUnit`.
template <int kBytes, int kUnit>
TENON_INLINE void write_bytes(void* target, Bytes<kBytes> value, std::int64_t count) {
  if constexpr (kBytes <= kUnit) {
    return;
#if TENON_VECTOR_BYTES == 64
  } else if constexpr (kBytes == 64) {
    _mm512_mask_storeu_epi8(target, (1ULL << count) - 1, bits_as<__m512i>(value));
  } else if constexpr (kBytes == 32) {
    _mm256_mask_storeu_epi8(target, (1U << count) - 1, bits_as<__m256i>(value));
#endif
  } else {
    constexpr int kHalf = kBytes / 2;
    auto* bytes = static_cast<std::byte*>(target);
    Bytes<kHalf> rest = half_of<kBytes, 0>(value);
    if (count >= kHalf) {
      write_bytes<kHalf>(bytes, rest);
      rest = half_of<kBytes, 1>(value);
      bytes += kHalf;
      count -= kHalf;
    }
    write_bytes<kHalf, kUnit>(bytes, rest, count);
  }
}

// Without masks, those two are trees of branches, which would make up much of the library if every
// loop had its own. A static function lets its callers see which registers it leaves alone.
#if TENON_VECTOR_BYTES == 64
#define TENON_TAIL TENON_INLINE
#else
#define TENON_TAIL [[gnu::noinline]] static
#endif

template <int kBytes, int kUnit>
TENON_TAIL Bytes<kBytes> read_tail(const void* source, std::int64_t count) {
  return read_bytes<kBytes, kUnit>(source, count);
}
template <int kBytes, int kUnit>
TENON_TAIL void write_tail(void* target, Bytes<kBytes> value, std::int64_t count) {
  write_bytes<kBytes, kUnit>(target, value, count);
}

/// Writes past the caches, at an address aligned to `kBytes`.
template <int kBytes>
TENON_INLINE void stream_bytes(void* target, Bytes<kBytes> value) {
#ifdef __SSE2__
  if constexpr (kBytes == 8) {
    _mm_stream_si64(static_cast<long long*>(target), static_cast<long long>(value));
  } else if constexpr (kBytes == 16) {
    _mm_stream_si128(static_cast<__m128i*>(target), bits_as<__m128i>(value));
  } else if constexpr (kBytes == 32) {
    _mm256_stream_si256(static_cast<__m256i*>(target), bits_as<__m256i>(value));
  } else {
    _mm512_stream_si512(static_cast<__m512i*>(target), bits_as<__m512i>(value));
  }
#else
  write_bytes<kBytes>(target, value);
#endif
}

TENON_INLINE void fence_streamed_bytes() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace tenon::cpu::TENON_TIER
