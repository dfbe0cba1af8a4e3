#include "values.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace tenon::test {

namespace {

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

struct FloatFormat {
  int fraction_bits;
  int highest_exponent;
  int lowest_exponent() const { return 1 - highest_exponent; }
};

FloatFormat format_of(ScalarType dtype) {
  switch (dtype) {
    case kHalf: return {10, 15};
    case kBFloat16: return {7, 127};
    case kFloat: return {23, 127};
    default: return {52, 1023};
  }
}

unsigned bits_of(ScalarType dtype) { return 8 * static_cast<unsigned>(elementSize(dtype)); }

Real lowest_integer(ScalarType dtype) {
  return isSignedType(dtype) ? -std::ldexp(1.0L, static_cast<int>(bits_of(dtype)) - 1) : 0;
}
Real highest_integer(ScalarType dtype) {
  return lowest_integer(dtype) + std::ldexp(1.0L, static_cast<int>(bits_of(dtype))) - 1;
}

template <class T>
T read_as(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

Real decode_16_bits(FloatFormat format, unsigned bits) {
  const unsigned one = 1U << static_cast<unsigned>(format.fraction_bits);
  const unsigned fraction = bits % one;
  const auto biased = static_cast<int>(bits % 0x8000U / one);
  Real magnitude = fraction == 0 ? kInfinity : kNan;
  if (biased <= 2 * format.highest_exponent) {
    magnitude = std::ldexp(static_cast<double>(biased == 0 ? fraction : fraction + one),
                           std::max(biased, 1) - format.highest_exponent - format.fraction_bits);
  }
  return bits >= 0x8000U ? -magnitude : magnitude;
}

unsigned encode_16_bits(FloatFormat format, double value) {
  const unsigned sign = std::signbit(value) ? 0x8000U : 0U;
  const unsigned one = 1U << static_cast<unsigned>(format.fraction_bits);
  if (!std::isfinite(value)) return sign + 0x8000U - one + (std::isnan(value) ? one / 2 : 0U);
  const int exponent = std::max(std::ilogb(value), format.lowest_exponent());
  return sign + static_cast<unsigned>(exponent - format.lowest_exponent()) * one +
         static_cast<unsigned>(std::ldexp(std::abs(value), format.fraction_bits - exponent));
}

Real wild_value(ScalarType dtype, std::uint64_t choice) {
  if (!isFloatingType(dtype)) {
    const Real options[] = {0, 1, wrap_integer(dtype, -1), lowest_integer(dtype),
                            highest_integer(dtype)};
    return options[choice % std::size(options)];
  }
  const Real highest = std::ldexp(2 - epsilon_of(dtype), format_of(dtype).highest_exponent);
  const Real options[] = {0, kInfinity, kNan, highest, tiniest_of(dtype), 1, 0.5};
  return options[choice / 2 % std::size(options)] * (choice % 2 == 0 ? 1 : -1);
}

}  // namespace

std::int64_t count_of(const Sizes& sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count *= size;
  return count;
}

Sizes row_major(const Sizes& sizes) {
  Sizes strides(sizes.size(), 1);
  for (std::size_t d = sizes.size(); d-- > 1;) strides[d - 1] = strides[d] * sizes[d];
  return strides;
}

std::vector<std::int64_t> offsets_of(const Sizes& sizes, const Sizes& strides) {
  std::vector<std::int64_t> offsets{0};
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    std::vector<std::int64_t> longer;
    longer.reserve(offsets.size() * sizes[d]);
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < sizes[d]; ++i) longer.push_back(offset + i * strides[d]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Real epsilon_of(ScalarType dtype) { return std::ldexp(1.0, -format_of(dtype).fraction_bits); }

Real tiniest_of(ScalarType dtype) {
  return std::ldexp(epsilon_of(dtype), format_of(dtype).lowest_exponent());
}

Real round_float(ScalarType dtype, Real value) {
  if (dtype == kFloat) return static_cast<float>(value);
  if (dtype == kDouble) return static_cast<double>(value);
  if (value == 0 || !std::isfinite(value)) return value;
  const FloatFormat format = format_of(dtype);
  const int step = std::max(std::ilogb(value), format.lowest_exponent()) - format.fraction_bits;
  const Real rounded = std::ldexp(std::rint(std::ldexp(value, -step)), step);
  return std::ilogb(rounded) > format.highest_exponent ? std::copysign(kInfinity, value) : rounded;
}

Real wrap_integer(ScalarType dtype, __int128 value) {
  if (dtype == kBool) return value != 0 ? 1 : 0;
  const unsigned unused = 64 - bits_of(dtype);
  const std::uint64_t high = static_cast<std::uint64_t>(value) << unused;
  if (isSignedType(dtype)) return static_cast<std::int64_t>(high) >> unused;
  return high >> unused;
}

Real convert_value(ScalarType to, ScalarType from, Real value) {
  if (to == from) return value;
  if (to == kBool) return value != 0 ? 1 : 0;
  if (isFloatingType(to)) return round_float(to, value);
  if (!isFloatingType(from)) return wrap_integer(to, static_cast<__int128>(value));
  if (std::isnan(value)) return 0;
  // Adding 0 turns -0 into 0.
  return std::clamp(std::trunc(value), lowest_integer(to), highest_integer(to)) + 0.0L;
}

Values convert_values(ScalarType to, Values values) {
  for (Real& value : values.data) value = convert_value(to, values.dtype, value);
  values.dtype = to;
  return values;
}

Real decode(ScalarType dtype, const std::byte* element) {
  if (dtype == kFloat) return read_as<float>(element);
  if (dtype == kDouble) return read_as<double>(element);
  if (elementSize(dtype) > 8) throw std::logic_error("compare complex128 through view_as_real");
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, elementSize(dtype));
  if (isFloatingType(dtype)) return decode_16_bits(format_of(dtype), static_cast<unsigned>(bits));
  // A bool keeps its byte, so that writing anything but 0 or 1 shows.
  return wrap_integer(dtype == kBool ? kByte : dtype, bits);
}

void encode(ScalarType dtype, Real value, std::byte* element) {
  std::uint64_t bits = 0;
  if (dtype == kFloat) {
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  } else if (dtype == kDouble) {
    bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
  } else if (isFloatingType(dtype)) {
    bits = encode_16_bits(format_of(dtype), static_cast<double>(value));
  } else {
    bits = value < 0 ? static_cast<std::int64_t>(value) : static_cast<std::uint64_t>(value);
  }
  std::memcpy(element, &bits, elementSize(dtype));
}

Values values_of(const Tensor& tensor) {
  Values values{tensor.dtype(), tensor.sizes().vec(), {}};
  const auto* first = static_cast<const std::byte*>(tensor.const_data_ptr());
  values.data.reserve(tensor.numel());
  for (const std::int64_t offset : offsets_of(values.sizes, tensor.strides().vec())) {
    values.data.push_back(decode(tensor.dtype(), first + offset * tensor.element_size()));
  }
  return values;
}

Values random_values(ScalarType dtype, const Sizes& sizes, Draw draw, std::mt19937_64& random) {
  Values values{dtype, sizes, std::vector<Real>(count_of(sizes))};
  for (Real& value : values.data) {
    const std::uint64_t bits = random();
    if (dtype == kBool) {
      value = bits % 4 == 0 ? 1 : 0;
    } else if (draw == Draw::Wild && bits % 4 == 0) {
      value = wild_value(dtype, bits / 4);
    } else if (isFloatingType(dtype)) {
      value = round_float(dtype, static_cast<Real>(static_cast<std::int64_t>(bits)) * 0x1p-61L);
    } else {
      value = wrap_integer(dtype, static_cast<std::int64_t>(bits) >> (random() % 64));
    }
  }
  return values;
}

}  // namespace tenon::test
