#include <tenon/dispatch/builtin_ops.h>

#include <limits>

#include "../simd/rounding.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class V>
TENON_INLINE auto signs_oppose(V a, V b) {
  return ((a < V(0)) & (b > V(0))) | ((a > V(0)) & (b < V(0)));
}

/// `a - quotient * b`.
template <class T>
TENON_INLINE T wrapping_rest(T a, T b, T quotient) {
  using Bits = std::common_type_t<Word<sizeof(T)>, unsigned>;
  return static_cast<T>(static_cast<Bits>(a) - static_cast<Bits>(quotient) * static_cast<Bits>(b));
}

struct DivideFloatsTrunc {
  TENON_INLINE auto operator()(auto a, auto b) const { return round_toward_zero(a / b); }
};

/// The floor of the exact quotient, as Python's `//` gives: `1 // 0.1` is 9.
struct DivideFloatsFloor {
  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    const V zero(0);
    const V quotient = round_down(a / b);
    // The division may have rounded up to an integer, which leaves a remainder of the wrong sign.
    const V remainder = xsimd::select(quotient == zero, a, exact_remainder(a, b, quotient));
    const V floored = xsimd::select(signs_oppose(remainder, b), quotient - V(1), quotient);
    using Limits = std::numeric_limits<typename V::value_type>;
    return xsimd::select((xsimd::abs(a) == V(Limits::infinity())) & (b != zero),
                         V(Limits::quiet_NaN()), floored);
  }
};

/// No CPU has a vector integer division, but a float quotient truncates right if the float is wide
/// enough. These avoid branches, so that their loops vectorise.
struct DivideIntegersTrunc {
  template <class T>
  TENON_INLINE T operator()(T a, T b) const {
    if constexpr (sizeof(T) <= 2) {
      return static_cast<T>(
          static_cast<std::int32_t>(static_cast<float>(a) / static_cast<float>(b)));
    } else {
      // The lowest value divided by -1 would trap. So divide by 1 instead, and negate.
      using Bits = Word<sizeof(T)>;
      const Bits negates = std::is_signed_v<T> && b == T(-1) ? ~Bits{0} : Bits{0};
      const auto divisor = static_cast<T>(static_cast<Bits>(b) + (negates & 2U));
      const T quotient = sizeof(T) == 4
                             ? static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor))
                             : a / divisor;
      return static_cast<T>((static_cast<Bits>(quotient) ^ negates) - negates);
    }
  }
};

struct DivideIntegersFloor {
  template <class T>
  TENON_INLINE T operator()(T a, T b) const {
    const T quotient = DivideIntegersTrunc{}(a, b);
    const T remainder = wrapping_rest(a, b, quotient);
    const auto minus_one_if_signs_differ = static_cast<T>((a ^ b) >> (8 * sizeof(T) - 1));
    return static_cast<T>(quotient + (minus_one_if_signs_differ & -static_cast<T>(remainder != 0)));
  }
};

/// C's `fmod`, which is exact.
struct FloatModulus {
  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    using T = typename V::value_type;
    const V dividend = xsimd::abs(a);
    const V divisor = xsimd::abs(b);
    const V quotient = round_toward_zero(dividend / divisor);
    // The quotient is at most one too large, as long as it is an exact integer.
    const V rest = exact_remainder(dividend, divisor, quotient);
    const V result = xsimd::copysign(xsimd::select(rest < V(0), rest + divisor, rest), a);
    const auto is_usual =
        (quotient < V(1 / std::numeric_limits<T>::epsilon())) & xsimd::isfinite(divisor);
    return patch_lanes(result, !is_usual, [](T x, T y) { return std::fmod(x, y); }, a, b);
  }
};

struct FloatRemainder {
  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    const V rest = FloatModulus{}(a, b);
    return xsimd::select(signs_oppose(rest, b), rest + b, rest);
  }
};

template <class Quotient>
struct IntegerRemainder {
  template <class T>
  TENON_INLINE T operator()(T a, T b) const {
    return wrapping_rest(a, b, Quotient{}(a, b));
  }
};

/// 64-bit integers go through doubles where they are small enough, and else through `Exact`.
template <class Exact, bool kFloors, bool kGivesRest>
struct LongDivision {
  template <class V>
  TENON_INLINE V operator()(V a, V b) const {
    using T = typename V::value_type;
    using Bits = Vec<std::uint64_t>;
    // Adding this to a whole number within 2^51 puts it in the low bits.
    const Vec<double> shift(0x1.8p52);
    const auto shift_bits = xsimd::bitwise_cast<std::uint64_t>(shift);
    const auto x = xsimd::bitwise_cast<std::uint64_t>(a);
    const auto y = xsimd::bitwise_cast<std::uint64_t>(b);
    const auto dividend = xsimd::bitwise_cast<double>(x + shift_bits) - shift;
    const auto divisor = xsimd::bitwise_cast<double>(y + shift_bits) - shift;
    const auto quotient =
        kFloors ? xsimd::floor(dividend / divisor) : xsimd::trunc(dividend / divisor);
    const auto result = kGivesRest ? dividend - quotient * divisor : quotient;
    const Bits bias(std::is_signed_v<T> ? std::uint64_t{1} << 49U : 0);
    return patch_lanes(
        xsimd::bitwise_cast<T>(xsimd::bitwise_cast<std::uint64_t>(result + shift) - shift_bits),
        xsimd::bitwise_cast<T>(((x + bias) | (y + bias)) >> 50) != V(0),
        [](T p, T q) { return Exact{}(p, q); }, a, b);
  }
};

template <class T, bool kFloors, bool kGivesRest>
void offer_division(ElementwiseOp& op) {
  using Quotient = std::conditional_t<kFloors, DivideIntegersFloor, DivideIntegersTrunc>;
  using Exact = std::conditional_t<kGivesRest, IntegerRemainder<Quotient>, Quotient>;
  if constexpr (sizeof(T) == 8 && kVectorBytes > 16) {
    op.offer_builtin(dtype_of<T>,
                     kVectorKernel<T, 2, LongDivision<Exact, kFloors, kGivesRest>, Cost::Heavy>);
  } else {
    op.offer_builtin(dtype_of<T>, kScalarKernel<T, 2, Exact>);
  }
}

}  // namespace

void register_rounded_division() {
  offer_for_floats<2>(ops::div_trunc, DivideFloatsTrunc{});
  offer_for_floats<2, Cost::Heavy>(ops::div_floor, DivideFloatsFloor{});
  offer_for_floats<2, Cost::Heavy>(ops::fmod, FloatModulus{});
  offer_for_floats<2, Cost::Heavy>(ops::remainder, FloatRemainder{});
  for_each_real_dtype([]<class T>() {
    if constexpr (Integer<T>) {
      offer_division<T, false, false>(ops::div_trunc);
      offer_division<T, std::is_signed_v<T>, false>(ops::div_floor);
      offer_division<T, false, true>(ops::fmod);
      offer_division<T, std::is_signed_v<T>, true>(ops::remainder);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
