#pragma once

#ifdef WITH_LIBTORCH
#include <ATen/ATen.h>
#else
#include <tenon/tenon.h>
namespace at = tenon;
#endif

#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace conformance {

using at::Scalar, at::ScalarType, at::Tensor;
using Sizes = std::vector<std::int64_t>;

/// The dtypes that libtorch computes with. It lacks most ops on uint16, uint32 and uint64.
inline constexpr ScalarType kDtypes[] = {
    at::kBool, at::kByte,     at::kChar,  at::kShort,  at::kInt,          at::kLong,
    at::kHalf, at::kBFloat16, at::kFloat, at::kDouble, at::kComplexFloat, at::kComplexDouble};
int dtype_number(ScalarType dtype);

enum class Values : std::uint8_t {
  /// With zeros of both signs, infinities and NaN.
  Special,
  /// Finite.
  Plain,
};

/// Seeded arguments, the same in both libraries. Draw them in statements or braces, whose order C++
/// fixes.
class Draw {
 public:
  /// With `widened`, each floating tensor holds the same values as float64. With `complex`, most
  /// tensors are complex, and all are finite.
  Draw(std::uint64_t seed, bool widened, bool complex);

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  bool flip() { return between(0, 1) == 1; }
  /// A dim of `tensor`, now and then out of range.
  std::int64_t dim(const Tensor& tensor);
  /// Some dims of `tensor`, now and then repeated.
  Sizes dims(const Tensor& tensor);
  Sizes sizes();
  ScalarType any_dtype();
  /// Of 32-bit or 64-bit parts.
  ScalarType lapack_dtype();

  /// Of this trial's sizes, or of some that broadcast to them; now and then of ones that do not.
  Tensor tensor(Values values = Values::Special);
  /// Mostly of this trial's dtype, in any layout.
  Tensor tensor(const Sizes& sizes, Values values);
  Tensor tensor(const Sizes& sizes, Values values, ScalarType dtype);
  Tensor mask();
  /// int64 or int32, in any layout, from `low` to `high`; now and then with one just outside.
  Tensor integers(const Sizes& sizes, std::int64_t low, std::int64_t high);
  /// A bool, an integer or a float that every dtype holds, so that rules 1 and 2 do not apply.
  Scalar scalar();

  /// Adds numbers that a case drew itself to the log.
  void note(const Sizes& drawn) { log_ << at::IntArrayRef(drawn) << "; "; }
  /// What was drawn.
  std::string log() const { return log_.str(); }

 private:
  Sizes broadcastable_sizes();

  std::mt19937_64 random_;
  bool widened_;
  bool complex_;
  std::ostringstream log_;
  Sizes sizes_;
  ScalarType dtype_;
};

}  // namespace conformance
