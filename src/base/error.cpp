#include <tenon/base/dim_vector.h>
#include <tenon/base/error.h>

#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <ostream>

namespace tenon {

namespace detail {

namespace {

/// The fewest digits that give the value back, with an exponent only where Python would use one.
std::string text_of_real(double value) {
  const double size = std::abs(value);
  if (!(size >= 1e-4 && size < 1e16)) return std::format("{}", value);
  std::array<char, 32> text{};
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed).ptr};
}

}  // namespace

std::string text_of(const Scalar& value) {
  switch (value.type()) {
    case kBool: return std::format("{}", value.converted<bool>());
    case kUInt64: return std::format("{}", value.converted<std::uint64_t>());
    case kLong: return std::format("{}", value.converted<std::int64_t>());
    case kComplexDouble: {
      const auto imag = value.imag().converted<double>();
      return std::format("({}{}{}j)", text_of_real(value.converted<double>()),
                         std::signbit(imag) ? "" : "+", text_of_real(imag));
    }
    default: return text_of_real(value.converted<double>());
  }
}

std::string text_of(IntArrayRef values) { return std::format("{}", values); }

void throw_error(const char* format, std::initializer_list<std::string> parts) {
  std::string message;
  std::string_view rest = format;
  for (const std::string& part : parts) {
    const std::size_t slot = rest.find("{}");
    if (slot == std::string_view::npos) break;
    message += rest.substr(0, slot);
    for (const char letter : part) message += letter == '\n' ? "\\n" : std::string_view(&letter, 1);
    rest.remove_prefix(slot + 2);
  }
  throw Error(message.append(rest));
}

void fail_array_index(std::size_t index, std::size_t size) {
  fail("ArrayRef: index {} is out of range for {} values", static_cast<std::int64_t>(index), size);
}

void fail_rank(std::size_t rank) {
  fail("a tensor has at most {} dims, but this call needs at least {}", kMaxRank, rank);
}

}  // namespace detail

std::ostream& operator<<(std::ostream& stream, IntArrayRef values) {
  return stream << detail::text_of(values);
}

}  // namespace tenon
