#include <tenon/dispatch/builtin_ops.h>

#include <functional>

#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

struct NotBool {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return x ^ V(1);
  }
};

/// A count that is negative, or not below the width, shifts everything out.
template <bool kLeft>
struct Shift {
  template <class V>
  TENON_INLINE V operator()(V values, V counts) const {
    using T = typename V::value_type;
    using Bits = Native<Word<sizeof(T)>>;
    constexpr int kWidth = 8 * sizeof(T);
    const auto places = bits_as<Bits>(counts.data);
    // A logical shift between two complements, since AVX2 has no arithmetic one on 8 or 64 bits.
    Bits sign{};
    if constexpr (std::is_signed_v<T>) sign = bits_as<Bits>(bits_as<Native<T>>(values.data) < 0);
    Bits bits = bits_as<Bits>(values.data) ^ sign;
    const auto shifted = [&](auto by) TENON_LAMBDA { return kLeft ? bits << by : bits >> by; };
    if constexpr (sizeof(T) > 2) {
      bits = shifted(places % kWidth);
    } else {
      // Narrow lanes shift only by a constant.
#pragma GCC unroll 4
      for (Word<sizeof(T)> by = 1; by < kWidth; by *= 2)
        bits = (places & by) == 0 ? bits : shifted(by);
    }
    return bits_as<typename V::register_type>((places < kWidth ? bits : Bits{}) ^ sign);
  }
};

}  // namespace

void register_logical() {
  ops::logical_not.offer_builtin(kBool, kVectorKernel<bool, 1, NotBool>);
  ops::logical_and.offer_builtin(kBool, kVectorKernel<bool, 2, std::bit_and<>>);
  ops::logical_or.offer_builtin(kBool, kVectorKernel<bool, 2, std::bit_or<>>);
  ops::logical_xor.offer_builtin(kBool, kVectorKernel<bool, 2, std::bit_xor<>>);
  ops::bitwise_not.offer_builtin(kBool, kVectorKernel<bool, 1, NotBool>);
  for_each_real_dtype([]<class T>() {
    constexpr ScalarType kDtype = dtype_of<T>;
    if constexpr (std::is_integral_v<T>) {
      ops::bitwise_and.offer_builtin(kDtype, kVectorKernel<Wrapping<T>, 2, std::bit_and<>>);
      ops::bitwise_or.offer_builtin(kDtype, kVectorKernel<Wrapping<T>, 2, std::bit_or<>>);
      ops::bitwise_xor.offer_builtin(kDtype, kVectorKernel<Wrapping<T>, 2, std::bit_xor<>>);
    }
    if constexpr (Integer<T>) {
      ops::bitwise_not.offer_builtin(kDtype, kVectorKernel<Wrapping<T>, 1, std::bit_not<>>);
      ops::bitwise_left_shift.offer_builtin(kDtype, kVectorKernel<Wrapping<T>, 2, Shift<true>>);
      ops::bitwise_right_shift.offer_builtin(kDtype, kVectorKernel<T, 2, Shift<false>>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
