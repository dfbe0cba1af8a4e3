#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tenon {

namespace detail {

// These conversions select instead of branching, so that they serve both for one value and for the
// compiler's vectors of them: `Floats` holds floats, and `Words` as many 32-bit unsigned integers.

/// IEEE 754 binary16: 5 exponent bits and 10 fraction bits.
struct Binary16 {
  static constexpr int kFractionBits = 10;
  static constexpr std::uint32_t kRebias = (127U - 15U) << 23U;
  /// Floats next to 0.5 are 2^-24 apart, as subnormal halves are.
  static constexpr std::uint32_t kOneHalf = 0x3f000000U;

  template <class Floats, class Words>
  [[gnu::always_inline]] static constexpr Floats decode(Words bits) {
    const Words magnitude = bits & 0x7fffU;
    const auto subnormal =
        __builtin_bit_cast(Words, __builtin_bit_cast(Floats, magnitude | kOneHalf) - 0.5F);
    Words result = magnitude < 0x0400U ? subnormal : (magnitude << 13U) + kRebias;
    result = magnitude >= 0x7c00U ? result | 0x7f800000U : result;
    return __builtin_bit_cast(Floats, result | ((bits & 0x8000U) << 16U));
  }

  template <class Words, class Floats>
  [[gnu::always_inline]] static constexpr Words encode(Floats value) {
    const auto bits = __builtin_bit_cast(Words, value);
    const Words magnitude = bits & 0x7fffffffU;
    const Words normal = (magnitude - kRebias + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
    const Words subnormal =
        __builtin_bit_cast(Words, __builtin_bit_cast(Floats, magnitude) + 0.5F) - kOneHalf;
    Words result = magnitude < 0x38800000U ? subnormal : normal;
    result = magnitude >= 0x47800000U ? Words{} + 0x7c00U : result;
    result = magnitude > 0x7f800000U ? Words{} + 0x7e00U : result;
    return result | ((bits >> 16U) & 0x8000U);
  }
};

/// The upper half of a float: 8 exponent bits and 7 fraction bits.
struct Brain16 {
  static constexpr int kFractionBits = 7;

  template <class Floats, class Words>
  [[gnu::always_inline]] static constexpr Floats decode(Words bits) {
    return __builtin_bit_cast(Floats, bits << 16U);
  }

  template <class Words, class Floats>
  [[gnu::always_inline]] static constexpr Words encode(Floats value) {
    const auto bits = __builtin_bit_cast(Words, value);
    const Words rounded = bits + 0x7fffU + ((bits >> 16U) & 1U);
    return (value != value ? Words{} + 0x7fc00000U : rounded) >> 16U;
  }
};

/// Narrows to float by truncating and setting the last bit if anything was lost. Rounding that
/// float to 16 bits gives the same result as rounding `value` directly.
template <class T>
constexpr float round_to_odd_float(T value) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return static_cast<float>(value);
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
    return round_to_odd_float(static_cast<double>(value));
  } else if constexpr (std::is_integral_v<T>) {
    const bool negative = value < T{0};
    const auto bits = static_cast<std::uint64_t>(value);
    const std::uint64_t magnitude = negative ? 0 - bits : bits;
    const std::uint64_t sticky = (magnitude | ((magnitude & 0x7ffU) + 0x7ffU)) & ~0x7ffULL;
    const auto exact = static_cast<double>((magnitude >> 53U) != 0 ? sticky : magnitude);
    return round_to_odd_float(negative ? -exact : exact);
  } else if constexpr (std::is_same_v<T, double>) {
    // Thirteen bits are enough, and float holds that many even below bfloat16's least subnormal.
    constexpr std::uint64_t kLost = (std::uint64_t{1} << 40U) - 1;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return static_cast<float>(std::bit_cast<double>((bits | ((bits & kLost) + kLost)) & ~kLost));
  } else {
    const auto nearest = static_cast<float>(value);
    const auto back = static_cast<T>(nearest);
    const bool overshot = (value < 0 ? -back : back) > (value < 0 ? -value : value);
    const std::uint32_t truncated = std::bit_cast<std::uint32_t>(nearest) - (overshot ? 1U : 0U);
    return std::bit_cast<float>(truncated | (back != value ? 1U : 0U));
  }
}

/// A 16-bit float. It converts to float for arithmetic, and rounds once, to nearest even, when
/// made from any other number.
template <class Format>
struct Float16 {
  struct FromBits {};
  static constexpr FromBits from_bits() { return {}; }

  std::uint16_t x;

  Float16() = default;
  constexpr Float16(std::uint16_t bits, FromBits) : x(bits) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Float16(T value)
      : x(static_cast<std::uint16_t>(
            Format::template encode<std::uint32_t>(round_to_odd_float(value)))) {}
  template <class Other>
  constexpr explicit Float16(Float16<Other> other) : Float16(static_cast<float>(other)) {}

  constexpr operator float() const { return Format::template decode<float>(std::uint32_t{x}); }

  constexpr Float16& operator+=(float other) { return *this = *this + other; }
  constexpr Float16& operator-=(float other) { return *this = *this - other; }
  constexpr Float16& operator*=(float other) { return *this = *this * other; }
  constexpr Float16& operator/=(float other) { return *this = *this / other; }
};

}  // namespace detail

using Half = detail::Float16<detail::Binary16>;
using BFloat16 = detail::Float16<detail::Brain16>;

template <class T>
concept ReducedFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <class T>
concept Floating = std::is_floating_point_v<T> || ReducedFloat<T>;

template <class T>
concept Number = std::is_arithmetic_v<T> || ReducedFloat<T>;

/// `std::complex` of float or double, or a type like it. Tenon's headers do not include <complex>,
/// which would double their compile time.
template <class T>
concept ComplexNumber = requires(const T& value, typename T::value_type part) {
  requires std::is_floating_point_v<decltype(part)> && sizeof(T) == 2 * sizeof(part);
  T(part, part);
  part = value.real();
  part = value.imag();
};

/// What a tensor can hold.
template <class T>
concept Element = Number<T> || ComplexNumber<T>;

/// The type in which values of `T` are computed.
template <class T>
using opmath_type = std::conditional_t<ReducedFloat<T>, float, T>;

}  // namespace tenon

template <class Format>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
class std::numeric_limits<tenon::detail::Float16<Format>> {
  using Value = tenon::detail::Float16<Format>;
  static constexpr unsigned kSmallestNormal = 1U << unsigned{Format::kFractionBits};
  static constexpr unsigned kInfinity = 0x8000U - kSmallestNormal;
  static constexpr Value of(unsigned bits) {
    return {static_cast<std::uint16_t>(bits), Value::from_bits()};
  }

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;
  static constexpr int radix = 2;
  static constexpr int digits = Format::kFractionBits + 1;

  static constexpr Value min() { return of(kSmallestNormal); }
  static constexpr Value denorm_min() { return of(1); }
  static constexpr Value max() { return of(kInfinity - 1); }
  static constexpr Value lowest() { return of(0x8000U + kInfinity - 1); }
  static constexpr Value epsilon() { return 1.0F / kSmallestNormal; }
  static constexpr Value infinity() { return of(kInfinity); }
  static constexpr Value quiet_NaN() { return of(kInfinity + kSmallestNormal / 2); }
};
