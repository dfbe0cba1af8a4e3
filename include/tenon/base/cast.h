#pragma once

#include <limits>
#include <type_traits>

#include "half.h"

namespace tenon {

/// The one definition of a conversion between element types. Floats round once, to nearest even.
/// Float to integer truncates and saturates, and NaN gives 0. Integer to integer wraps.
template <Number To, Number From>
constexpr To cast(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (ReducedFloat<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{0};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr To kHighest = std::numeric_limits<To>::max();
    constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::lowest());
    constexpr To kHalfRange = kHighest / 2 + 1;
    constexpr From kPastHighest = static_cast<From>(kHalfRange) * 2;
    const From number = value == value ? value : From{0};
    const From raised = number > kLowest ? number : kLowest;
    if constexpr (std::numeric_limits<To>::digits <= std::numeric_limits<From>::digits) {
      constexpr auto kExactHighest = static_cast<From>(kHighest);
      return static_cast<To>(raised < kExactHighest ? raised : kExactHighest);
    }
    const auto truncated = static_cast<To>(raised < kPastHighest ? raised : From{0});
    return raised < kPastHighest ? truncated : kHighest;
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  }
}

}  // namespace tenon
