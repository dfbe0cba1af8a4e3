#pragma once

// Moves between the elements that a set of bits chooses and a packed run of them.

#include <bit>

#include "vec.h"

namespace tenon::cpu::TENON_TIER {

/// Bit `i` is `test` of element `i` of `count <= 64`. `test` maps a vector to a mask.
template <class T>
TENON_INLINE std::uint64_t test_elements(const T* elements, std::int64_t count, auto test) {
  std::uint64_t bits = 0;
  if (count == 64) {
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += kLanes<T>) bits |= test(load_vec(elements + i)).mask() << i;
    return bits;
  }
  for_each_vector<T>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
    bits |= test(load_vec(elements + i, lanes)).mask() << i;
  });
  return bits & ((std::uint64_t{1} << count) - 1);
}

/// Calls `visit(first, bits)` with the `test_elements` of each run of 64.
template <class T>
TENON_INLINE void for_each_test(const T* elements, std::int64_t count, auto test, auto visit) {
  for (std::int64_t first = 0; first < count; first += 64)
    visit(first, test_elements(elements + first, count - first < 64 ? count - first : 64, test));
}

/// The position of the first element that passes `test`, or `count`.
template <class T>
TENON_INLINE std::int64_t find_first(const T* elements, std::int64_t count, auto test) {
  for (std::int64_t first = 0; first < count; first += 64) {
    const std::uint64_t bits =
        test_elements(elements + first, count - first < 64 ? count - first : 64, test);
    if (bits != 0) return first + std::countr_zero(bits);
  }
  return count;
}

TENON_INLINE void for_each_bit(std::uint64_t bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

/// Copies the chosen elements of `spread` to `packed` or, if `kExpands`, the other way. It touches
/// no others. Returns how many there are.
template <bool kExpands, class T>
TENON_INLINE int move_chosen(T* packed, T* spread, std::uint64_t bits) {
  int count = 0;
#if TENON_VECTOR_BYTES == 64
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (bits == 0) return 0;
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += kLanes<T>) {
      const auto chosen = static_cast<unsigned>(bits >> i) & ((1U << kLanes<T>)-1);
      const unsigned front = (1U << std::popcount(chosen)) - 1;
      const T* from = kExpands ? packed + count : spread + i;
      T* to = kExpands ? spread + i : packed + count;
      // The instructions that work on memory directly are far slower on some CPUs.
      if constexpr (sizeof(T) == 4) {
        const __m512i read = _mm512_maskz_loadu_epi32(kExpands ? front : chosen, from);
        _mm512_mask_storeu_epi32(to, kExpands ? chosen : front,
                                 kExpands ? _mm512_mask_expand_epi32(read, chosen, read)
                                          : _mm512_mask_compress_epi32(read, chosen, read));
      } else {
        const __m512i read = _mm512_maskz_loadu_epi64(kExpands ? front : chosen, from);
        _mm512_mask_storeu_epi64(to, kExpands ? chosen : front,
                                 kExpands ? _mm512_mask_expand_epi64(read, chosen, read)
                                          : _mm512_mask_compress_epi64(read, chosen, read));
      }
      count += std::popcount(chosen);
    }
    return count;
  }
#endif
  for_each_bit(bits, [&](int i) TENON_LAMBDA {
    *(kExpands ? spread + i : packed + count) =
        load_element(kExpands ? packed + count : spread + i);
    ++count;
  });
  return count;
}

}  // namespace tenon::cpu::TENON_TIER
