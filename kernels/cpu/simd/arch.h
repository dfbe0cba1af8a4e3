#pragma once

#include "tier.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include <cstddef>
#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "neon_exact.h"

static_assert(XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR >= 1402, "Tenon needs xsimd 14.2");

namespace tenon::cpu::TENON_TIER {

#if TENON_VECTOR_BYTES == 64
using Arch = xsimd::avx512bw;
#elif TENON_VECTOR_BYTES == 32
using Arch = xsimd::fma3<xsimd::avx2>;
#elif defined(__SSE2__)
using Arch = xsimd::sse2;
#else
using Arch = xsimd::neon64;
#endif

inline constexpr int kVectorBytes = TENON_VECTOR_BYTES;
/// Few CPUs need x86's baseline, yet every program carries it. So it trades some speed for size.
inline constexpr bool kSavesSpace = std::is_same_v<Arch, xsimd::sse2>;

template <class T, int kBytes>
struct NativeVector {
  using Type [[gnu::vector_size(kBytes)]] = T;
};

/// The compiler's own vector of `kBytes`, for what xsimd does not offer: narrower vectors, and
/// conversions and shuffles between widths.
template <class T, int kBytes = kVectorBytes>
using Native = typename NativeVector<T, kBytes>::Type;

/// The unsigned integer of `kBytes`.
template <std::size_t kBytes>
using Word = xsimd::as_unsigned_integer_t<std::conditional_t<
    kBytes == 1, std::int8_t,
    std::conditional_t<kBytes == 2, std::int16_t,
                       std::conditional_t<kBytes == 4, std::int32_t, std::int64_t>>>>;

template <class To, class From>
TENON_INLINE To bits_as(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace tenon::cpu::TENON_TIER
