#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <type_traits>

#include "half.h"

namespace tenon {

// g++ takes the enumerators Half and BFloat16 for shadows of the types.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
enum class ScalarType : std::uint8_t {
  Bool,
  Byte,
  UInt16,
  UInt32,
  UInt64,
  Char,
  Short,
  Int,
  Long,
  Half,
  BFloat16,
  Float,
  Double,
  ComplexFloat,
  ComplexDouble,
  Undefined,
};
#pragma GCC diagnostic pop

/// The number of dtypes, `Undefined` aside.
inline constexpr std::size_t kNumDtypes = static_cast<std::size_t>(ScalarType::Undefined);

inline constexpr ScalarType kBool = ScalarType::Bool;
inline constexpr ScalarType kByte = ScalarType::Byte, kUInt8 = kByte;
inline constexpr ScalarType kUInt16 = ScalarType::UInt16;
inline constexpr ScalarType kUInt32 = ScalarType::UInt32;
inline constexpr ScalarType kUInt64 = ScalarType::UInt64;
inline constexpr ScalarType kChar = ScalarType::Char, kInt8 = kChar;
inline constexpr ScalarType kShort = ScalarType::Short, kInt16 = kShort;
inline constexpr ScalarType kInt = ScalarType::Int, kInt32 = kInt;
inline constexpr ScalarType kLong = ScalarType::Long, kInt64 = kLong;
inline constexpr ScalarType kHalf = ScalarType::Half, kFloat16 = kHalf;
inline constexpr ScalarType kBFloat16 = ScalarType::BFloat16;
inline constexpr ScalarType kFloat = ScalarType::Float, kFloat32 = kFloat;
inline constexpr ScalarType kDouble = ScalarType::Double, kFloat64 = kDouble;
inline constexpr ScalarType kComplexFloat = ScalarType::ComplexFloat, kComplex64 = kComplexFloat;
inline constexpr ScalarType kComplexDouble = ScalarType::ComplexDouble,
                            kComplex128 = kComplexDouble;

/// The size of the widest element.
inline constexpr std::size_t kMaxElementBytes = 16;

constexpr std::size_t index_of(ScalarType dtype) { return static_cast<std::size_t>(dtype); }

namespace detail {
inline constexpr std::uint8_t kElementSizes[kNumDtypes + 1] = {1, 1, 2, 4, 8, 1, 2,  4,
                                                               8, 2, 2, 4, 8, 8, 16, 1};
[[noreturn]] void fail_undefined_dtype();
[[noreturn]] void fail_not_real(ScalarType dtype);
}  // namespace detail

constexpr std::size_t elementSize(ScalarType dtype) {
  return detail::kElementSizes[index_of(dtype)];
}
/// `elementSize`, signed, for arithmetic with strides.
constexpr std::int64_t item_bytes(ScalarType dtype) {
  return detail::kElementSizes[index_of(dtype)];
}
constexpr bool isFloatingType(ScalarType dtype) { return dtype >= kHalf && dtype <= kDouble; }
constexpr bool isReducedFloatingType(ScalarType dtype) {
  return dtype == kHalf || dtype == kBFloat16;
}
constexpr bool isIntegralType(ScalarType dtype, bool include_bool) {
  return dtype <= kLong && (include_bool || dtype != kBool);
}
constexpr bool isSignedType(ScalarType dtype) { return dtype >= kChar && dtype <= kComplexDouble; }
constexpr bool isComplexType(ScalarType dtype) {
  return dtype == kComplexFloat || dtype == kComplexDouble;
}

/// The dtype of a complex dtype's parts. Any other is unchanged.
constexpr ScalarType toRealValueType(ScalarType dtype) {
  return dtype == kComplexFloat ? kFloat : dtype == kComplexDouble ? kDouble : dtype;
}
/// The smallest complex dtype that `dtype` promotes to.
constexpr ScalarType toComplexType(ScalarType dtype) {
  return toRealValueType(dtype) == kDouble ? kComplexDouble : kComplexFloat;
}

/// The dtype in which values of `dtype` are computed: float32 for half and bfloat16.
constexpr ScalarType toOpMathType(ScalarType dtype) {
  return isReducedFloatingType(dtype) ? kFloat : dtype;
}

/// 0 for bool, 1 for integers, 2 for floats, 3 for complex numbers.
constexpr int category_of(ScalarType dtype) {
  return dtype == kBool ? 0 : dtype <= kLong ? 1 : dtype <= kDouble ? 2 : 3;
}

/// Whether a result of dtype `from` may be written to a tensor of dtype `to`.
constexpr bool canCast(ScalarType from, ScalarType to) {
  return category_of(from) <= category_of(to);
}

/// The smallest dtype that both convert to. Throws for uint64 with a signed integer.
ScalarType promoteTypes(ScalarType a, ScalarType b);

/// NumPy's name for the dtype, such as "float32".
const char* toString(ScalarType dtype);
std::ostream& operator<<(std::ostream& stream, ScalarType dtype);

namespace detail {
template <class T>
consteval ScalarType find_dtype() {
  constexpr int kSizeRank = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  if constexpr (std::is_same_v<T, bool>) {
    return kBool;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    return static_cast<ScalarType>(index_of(std::is_signed_v<T> ? kChar : kByte) + kSizeRank);
  } else if constexpr (ComplexNumber<T>) {
    return toComplexType(find_dtype<typename T::value_type>());
  } else if constexpr (ReducedFloat<T>) {
    return std::is_same_v<T, Half> ? kHalf : kBFloat16;
  } else {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "no dtype holds a T");
    return sizeof(T) == 4 ? kFloat : kDouble;
  }
}
}  // namespace detail

/// The dtype whose elements are `T`.
template <class T>
inline constexpr ScalarType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

template <class T>
using CppTypeToScalarType = std::integral_constant<ScalarType, dtype_of<T>>;

/// Calls `visitor.template operator()<T>()` with the C++ type of `dtype`. Throws if it is complex.
template <class Visitor>
constexpr decltype(auto) visit_dtype(ScalarType dtype, Visitor&& visitor) {
  switch (dtype) {
    case kBool: return visitor.template operator()<bool>();
    case kByte: return visitor.template operator()<std::uint8_t>();
    case kUInt16: return visitor.template operator()<std::uint16_t>();
    case kUInt32: return visitor.template operator()<std::uint32_t>();
    case kUInt64: return visitor.template operator()<std::uint64_t>();
    case kChar: return visitor.template operator()<std::int8_t>();
    case kShort: return visitor.template operator()<std::int16_t>();
    case kInt: return visitor.template operator()<std::int32_t>();
    case kLong: return visitor.template operator()<std::int64_t>();
    case kHalf: return visitor.template operator()<Half>();
    case kBFloat16: return visitor.template operator()<BFloat16>();
    case kFloat: return visitor.template operator()<float>();
    case kDouble: return visitor.template operator()<double>();
    default: detail::fail_not_real(dtype);
  }
}

/// Calls `visitor.template operator()<T>()` once for each dtype but the complex ones.
template <class Visitor>
constexpr void for_each_real_dtype(Visitor&& visitor) {
  for (std::size_t i = 0; i <= index_of(kDouble); ++i)
    visit_dtype(static_cast<ScalarType>(i), visitor);
}

}  // namespace tenon
