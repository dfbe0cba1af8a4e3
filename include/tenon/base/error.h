#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include "array_ref.h"
#include "device.h"
#include "dtype.h"
#include "scalar.h"

namespace tenon {

/// What every failed call throws. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  const char* what_without_backtrace() const noexcept { return what(); }
};

namespace detail {

std::string text_of(const Scalar& value);
std::string text_of(IntArrayRef values);
inline std::string text_of(ScalarType dtype) { return toString(dtype); }
inline std::string text_of(Device device) { return device.str(); }

template <class T>
std::string message_part(const T& value) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (Number<T>) {
    return text_of(Scalar(value));
  } else {
    return text_of(value);
  }
}

[[noreturn]] void throw_error(const char* format, std::initializer_list<std::string> parts);

}  // namespace detail

/// Throws an Error whose message is `format` with each `{}` replaced by the next argument: text, a
/// number, a list of sizes, a dtype or a device.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* format, const Args&... args) {
  detail::throw_error(format, {detail::message_part(args)...});
}

}  // namespace tenon
