#include "number_format.h"

#include <tenon/base/error.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

namespace tenon::io {

namespace {

constexpr int kMaxDecimals = 8;

std::string with_decimals(double value, int decimals, bool scientific) {
  return scientific ? std::format("{:#.{}e}", value, decimals)
                    : std::format("{:#.{}f}", value, decimals);
}

/// The shortest text that reads back as `value` in `dtype`.
std::string shortest_text(double value, ScalarType dtype, bool scientific) {
  for (int decimals = 0;; ++decimals) {
    std::string text = with_decimals(value, decimals, scientific);
    double parsed = 0;
    std::from_chars(text.data(), text.data() + text.size(), parsed);
    const bool exact =
        visit_dtype(dtype, [&]<class T>() { return cast<double>(cast<T>(parsed)) == value; });
    if (exact) return text;
    if (decimals == kMaxDecimals) {
      const std::size_t end = std::min(text.find('e'), text.size());
      const std::size_t kept = text.find_last_not_of('0', end - 1) + 1;
      return text.erase(kept, end - kept);
    }
  }
}

/// NumPy's rule: when fixed notation would be too long, or hide the small values.
bool needs_scientific(const std::vector<Scalar>& values) {
  double smallest = std::numeric_limits<double>::infinity();
  double largest = 0;
  for (const Scalar& value : values) {
    const double magnitude = std::abs(value.converted<double>());
    if (magnitude == 0 || !std::isfinite(magnitude)) continue;
    smallest = std::min(smallest, magnitude);
    largest = std::max(largest, magnitude);
  }
  return largest >= 1e8 || smallest < 1e-4 || largest / smallest > 1e3;
}

/// Lines up the decimal points by padding the fractions.
std::vector<std::string> format_floats(const std::vector<Scalar>& values, ScalarType dtype) {
  const bool scientific = needs_scientific(values);
  const auto fraction_end = [](const std::string& text) {
    return std::min(text.find('e'), text.size());
  };
  std::vector<std::string> texts;
  std::size_t widest = 0;
  for (const Scalar& scalar : values) {
    const auto value = scalar.converted<double>();
    if (!std::isfinite(value)) {
      texts.emplace_back(std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
      continue;
    }
    const std::string& text = texts.emplace_back(shortest_text(value, dtype, scientific));
    widest = std::max(widest, fraction_end(text) - text.find('.'));
  }
  for (std::string& text : texts) {
    const std::size_t point = text.find('.');
    if (point == std::string::npos) continue;
    const std::size_t end = fraction_end(text);
    text.insert(end, widest - (end - point), scientific ? '0' : ' ');
  }
  return texts;
}

/// As NumPy does: each part is aligned by itself, and the imaginary one always has its sign.
std::vector<std::string> format_complex(const std::vector<Scalar>& values, ScalarType part) {
  std::vector<Scalar> reals;
  std::vector<Scalar> magnitudes;
  for (const Scalar& value : values) {
    reals.push_back(value.real());
    magnitudes.emplace_back(std::abs(value.imag().converted<double>()));
  }
  std::vector<std::string> texts = format_aligned(reals, part);
  const std::vector<std::string> tails = format_aligned(magnitudes, part);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto imag = values[i].imag().converted<double>();
    const std::string_view tail = tails[i];
    const std::size_t first = tail.find_first_not_of(' ');
    const std::size_t end = tail.find_last_not_of(' ') + 1;
    texts[i] += std::format("{}{}{}j{}", tail.substr(0, first),
                            std::signbit(imag) && !std::isnan(imag) ? '-' : '+',
                            tail.substr(first, end - first), tail.substr(end));
  }
  return texts;
}

}  // namespace

std::vector<std::string> format_aligned(const std::vector<Scalar>& values, ScalarType dtype) {
  std::vector<std::string> texts;
  if (isComplexType(dtype)) return format_complex(values, toRealValueType(dtype));
  if (isFloatingType(dtype)) {
    texts = format_floats(values, dtype);
  } else {
    for (const Scalar& value : values) texts.push_back(detail::text_of(value));
  }
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

}  // namespace tenon::io
