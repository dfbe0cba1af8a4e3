#pragma once

// Functions of vectors that several families of kernels take as arguments.

#include "complex.h"

namespace tenon::cpu::TENON_TIER {

struct Unchanged {
  TENON_INLINE auto operator()(auto x) const { return x; }
};

struct Absolute {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    // Below AVX-512, xsimd takes 64-bit integers one at a time.
    if constexpr (Integer<typename V::value_type> && V::size == kVectorBytes / 8)
      return xsimd::select(x < V(0), V(0) - x, x);
    return xsimd::abs(x);
  }
};

struct Square {
  TENON_INLINE auto operator()(auto x) const { return times(x, x); }
};

struct Plus {
  TENON_INLINE auto operator()(auto a, auto b) const { return a + b; }
};

struct Times {
  template <class T>
  static constexpr Lane<T> kIdentity = 1;

  TENON_INLINE auto operator()(auto a, auto b) const { return times(a, b); }
};

}  // namespace tenon::cpu::TENON_TIER
