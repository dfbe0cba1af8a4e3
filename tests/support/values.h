#pragma once

// Arrays as the reference sees them. Nothing here uses Tenon's conversions, plans or kernels.

#include <tenon/tenon.h>

#include <cstdint>
#include <random>
#include <vector>

namespace tenon::test {

/// Holds every value of every dtype exactly.
using Real = long double;
using Sizes = std::vector<std::int64_t>;

inline constexpr ScalarType kAllDtypes[] = {kBool,     kByte,  kUInt16, kUInt32, kUInt64,
                                            kChar,     kShort, kInt,    kLong,   kHalf,
                                            kBFloat16, kFloat, kDouble};
inline constexpr ScalarType kFloatDtypes[] = {kHalf, kBFloat16, kFloat, kDouble};

/// Elements in row-major order.
struct Values {
  ScalarType dtype;
  Sizes sizes;
  std::vector<Real> data;
};

std::int64_t count_of(const Sizes& sizes);
Sizes row_major(const Sizes& sizes);
/// The offset of each element of `sizes`, in row-major order.
std::vector<std::int64_t> offsets_of(const Sizes& sizes, const Sizes& strides);

/// The distance from 1 to the next value of a floating dtype, and from 0 to the next.
Real epsilon_of(ScalarType dtype);
Real tiniest_of(ScalarType dtype);
/// The nearest value of a floating dtype, ties to even.
Real round_float(ScalarType dtype, Real value);
/// The low bits of `value`, as an integer dtype.
Real wrap_integer(ScalarType dtype, __int128 value);
/// `value`, an element of `from`, converted to `to`.
Real convert_value(ScalarType to, ScalarType from, Real value);
Values convert_values(ScalarType to, Values values);

Real decode(ScalarType dtype, const std::byte* element);
void encode(ScalarType dtype, Real value, std::byte* element);

/// Reads any tensor whose memory the host can address.
Values values_of(const Tensor& tensor);

enum class Draw : std::uint8_t {
  /// Floats of a few units, and integers of any size.
  Moderate,
  /// Also zeros, infinities, NaN and the extremes.
  Wild,
};
Values random_values(ScalarType dtype, const Sizes& sizes, Draw draw, std::mt19937_64& random);

}  // namespace tenon::test
