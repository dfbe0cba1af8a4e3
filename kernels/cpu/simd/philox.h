#pragma once

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

#include <tenon/dispatch/kernel_args.h>

#include "vec.h"

namespace tenon::cpu::TENON_TIER {

/// The full product of the low halves of two lanes.
TENON_INLINE Vec<std::uint64_t> multiply_low_halves(Vec<std::uint64_t> a, Vec<std::uint64_t> b) {
#if TENON_VECTOR_BYTES == 64
  return _mm512_mul_epu32(a, b);
#elif TENON_VECTOR_BYTES == 32
  return _mm256_mul_epu32(a, b);
#elif defined(__SSE2__)
  return _mm_mul_epu32(a, b);
#else
  return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#endif
}

/// A stream is a series of groups of this many words.
inline constexpr std::int64_t kRandomGroupWords = 32;

/// Writes group number `group`, which is the same on every tier. The key is the seed, and the
/// counters are `16 * group + i` in their low half and the stream's number in their high half. Word
/// `i` is the low half of result `i`, and word `16 + i` its high half.
TENON_INLINE void write_random_group(std::uint64_t* words, RandomStream stream,
                                     std::int64_t group) {
  using V = Vec<std::uint64_t>;
  constexpr int kCounters = kRandomGroupWords / 2;
  constexpr int kWays = 2;
  for (int first = 0; first < kCounters; first += kWays * V::size) {
    // Only the low half of each lane means anything.
    V state[kWays][4];
    for (int u = 0; u < kWays; ++u) {
      state[u][0] = lane_numbers<V>() + V(group * kCounters + first + u * V::size);
      state[u][1] = state[u][0] >> 32;
      state[u][2] = V(stream.number);
      state[u][3] = V(stream.number >> 32U);
    }
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < 10; ++round) {
      const V low_key(stream.seed + round * 0x9E3779B9);
      const V high_key((stream.seed >> 32U) + round * 0xBB67AE85);
#pragma GCC unroll 2
      for (V* x : state) {
        const V first_product = multiply_low_halves(x[0], V(0xD2511F53));
        const V second_product = multiply_low_halves(x[2], V(0xCD9E8D57));
        x[0] = (second_product >> 32) ^ x[1] ^ low_key;
        x[1] = second_product;
        x[2] = (first_product >> 32) ^ x[3] ^ high_key;
        x[3] = first_product;
      }
    }
    for (int u = 0; u < kWays; ++u) {
      for (int half = 0; half < 2; ++half) {
        store_vec(words + half * kCounters + first + u * V::size,
                  (state[u][2 * half] & V(0xffffffff)) | (state[u][2 * half + 1] << 32));
      }
    }
  }
}

}  // namespace tenon::cpu::TENON_TIER
