#pragma once

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>

#include "cast.h"
#include "dtype.h"

namespace tenon {

namespace detail {
// For overloads that must tell a number from a flag, which C++ converts freely.
template <class T>
concept NotBool = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;
template <class T>
concept WholeNumber = NotBool<T> && std::is_integral_v<T>;
}  // namespace detail

/// A bool, integer, floating-point or complex number that keeps its exact value.
class Scalar {
 public:
  constexpr Scalar() : Scalar(0) {}

  template <Number T>
  constexpr Scalar(T value) {
    if constexpr (Floating<T>) {
      type_ = kDouble;
      bits_ = std::bit_cast<std::int64_t>(static_cast<double>(value));
    } else {
      bits_ = cast<std::int64_t>(value);
      type_ = std::is_same_v<T, bool>              ? kBool
              : std::is_unsigned_v<T> && bits_ < 0 ? kUInt64
                                                   : kLong;
    }
  }

  template <ComplexNumber T>
  constexpr Scalar(const T& value)
      : bits_(std::bit_cast<std::int64_t>(static_cast<double>(value.real()))),
        imag_(value.imag()),
        type_(kComplexDouble) {}

  /// Bool, Long, Double or ComplexDouble; UInt64 for integers of 2^63 and more.
  constexpr ScalarType type() const { return type_; }
  constexpr bool isBoolean() const { return type_ == kBool; }
  constexpr bool isFloatingPoint() const { return type_ == kDouble; }
  constexpr bool isComplex() const { return type_ == kComplexDouble; }
  constexpr bool isIntegral(bool include_bool) const { return isIntegralType(type_, include_bool); }

  /// Whether the value lies in the range of `T`, after rounding if that is a float. Everything fits
  /// a bool, but nothing else that is real holds an imaginary part.
  template <Element T>
  constexpr bool fits() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, bool>) {
      return true;
    } else if constexpr (ComplexNumber<T>) {
      using Part = typename T::value_type;
      return real().fits<Part>() && imag().fits<Part>();
    } else if constexpr (Floating<T>) {
      return imag_ == 0 && (!is_infinite(converted<T>()) || is_infinite(converted<double>()));
    } else {
      constexpr auto kLowest = cast<std::int64_t>(Limits::lowest());
      constexpr auto kHighest = cast<std::uint64_t>(Limits::max());
      if (type_ >= kDouble) {
        const auto value = converted<double>();
        // The highest 64-bit integers round up to a power of two, which does not fit.
        return imag_ == 0 && value >= cast<double>(kLowest) && value <= cast<double>(kHighest) &&
               value < cast<double>(kHighest) + 1;
      }
      return type_ == kLong && bits_ < 0 ? bits_ >= kLowest
                                         : cast<std::uint64_t>(bits_) <= kHighest;
    }
  }

  /// The value as `cast` converts it, whether or not it fits. A real `T` but bool gets the real
  /// part.
  template <ComplexNumber T>
  constexpr T converted() const {
    using Part = typename T::value_type;
    return T(converted<Part>(), cast<Part>(imag_));
  }
  template <Number T>
  constexpr T converted() const {
    if (std::is_same_v<T, bool> && imag_ != 0) return cast<T>(true);
    if (type_ >= kDouble) return cast<T>(std::bit_cast<double>(bits_));
    return type_ == kUInt64 ? cast<T>(cast<std::uint64_t>(bits_)) : cast<T>(bits_);
  }

  /// The value as a `T`. Throws, in the name of `op`, if it does not fit.
  template <Element T>
  T to(const char* op = "Scalar") const {
    if (!fits<T>()) fail_to_fit(op, dtype_of<T>);
    return converted<T>();
  }
  bool toBool() const { return to<bool>(); }
  int toInt() const { return to<int>(); }
  std::int64_t toLong() const { return to<std::int64_t>(); }
  Half toHalf() const { return to<Half>(); }
  BFloat16 toBFloat16() const { return to<BFloat16>(); }
  float toFloat() const { return to<float>(); }
  double toDouble() const { return to<double>(); }

  constexpr Scalar real() const { return isComplex() ? Scalar(converted<double>()) : *this; }
  constexpr Scalar imag() const { return imag_; }
  /// Whether the value is this real number.
  constexpr bool is(double number) const { return converted<double>() == number && imag_ == 0; }

  /// Writes the value as one element of `dtype`. Throws, in the name of `op`, if it does not fit.
  void write(const char* op, ScalarType dtype, void* element) const;
  /// Throws as `write` would.
  void check_fits(const char* op, ScalarType dtype) const {
    std::byte unused[kMaxElementBytes];
    write(op, dtype, unused);
  }
  static Scalar read(ScalarType dtype, const void* element);

  Scalar operator-() const;

 private:
  static constexpr bool is_infinite(double value) {
    return value > std::numeric_limits<double>::max() ||
           value < std::numeric_limits<double>::lowest();
  }
  [[noreturn]] void fail_to_fit(const char* op, ScalarType dtype) const;

  std::int64_t bits_;
  double imag_ = 0;
  ScalarType type_;
};

std::ostream& operator<<(std::ostream& stream, const Scalar& value);

}  // namespace tenon
