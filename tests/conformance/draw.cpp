#include "draw.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace conformance {

int dtype_number(ScalarType dtype) {
  return static_cast<int>(std::find(std::begin(kDtypes), std::end(kDtypes), dtype) -
                          std::begin(kDtypes));
}

Draw::Draw(std::uint64_t seed, bool widened, bool complex)
    : random_(seed), widened_(widened), complex_(complex) {
  sizes_ = sizes();
  dtype_ = any_dtype();
  log_.str("");
}

std::int64_t Draw::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random_() % (high - low + 1));
}

std::int64_t Draw::dim(const Tensor& tensor) {
  const std::int64_t rank = std::max<std::int64_t>(tensor.dim(), 1) + (between(0, 15) == 0 ? 1 : 0);
  const std::int64_t drawn = between(-rank, rank - 1);
  log_ << "dim " << drawn << "; ";
  return drawn;
}

Sizes Draw::dims(const Tensor& tensor) {
  Sizes drawn(between(0, std::min<std::int64_t>(tensor.dim(), 2)));
  for (std::int64_t& each : drawn) each = dim(tensor);
  return drawn;
}

Sizes Draw::sizes() {
  Sizes drawn(between(0, 4));
  for (std::int64_t& size : drawn) size = between(0, 24) == 0 ? 0 : between(1, 4);
  if (!drawn.empty() && flip()) drawn[between(0, std::ssize(drawn) - 1)] = between(5, 70);
  log_ << at::IntArrayRef(drawn) << "; ";
  return drawn;
}

ScalarType Draw::any_dtype() {
  if (!complex_) return kDtypes[between(0, std::ssize(kDtypes) - 3)];
  // No half, which libtorch would promote to a complex dtype that Tenon lacks.
  constexpr ScalarType kReal[] = {at::kBool, at::kInt, at::kFloat, at::kDouble};
  return between(0, 3) == 0 ? kReal[between(0, 3)] : lapack_dtype();
}

ScalarType Draw::lapack_dtype() {
  return kDtypes[std::ssize(kDtypes) - (flip() ? 2 : 1) - (complex_ ? 0 : 2)];
}

Sizes Draw::broadcastable_sizes() {
  Sizes drawn = sizes_;
  if (between(0, 2) == 0) {
    drawn.erase(drawn.begin(), drawn.begin() + between(0, std::ssize(drawn)));
    for (std::int64_t& size : drawn) size = between(0, 30) == 0 ? 3 : flip() ? 1 : size;
  }
  return drawn;
}

Tensor Draw::tensor(Values values) { return tensor(broadcastable_sizes(), values); }

Tensor Draw::tensor(const Sizes& sizes, Values values) {
  return tensor(sizes, values, between(0, 3) == 0 ? any_dtype() : dtype_);
}

Tensor Draw::mask() { return tensor(broadcastable_sizes(), Values::Plain, at::kBool); }

Tensor Draw::tensor(const Sizes& sizes, Values values, ScalarType dtype) {
  Sizes order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::reverse(order.begin(), order.end());
  if (flip()) std::shuffle(order.begin(), order.end(), random_);
  const std::int64_t step = between(0, 3) == 0 ? 2 : 1;
  Sizes strides(sizes.size());
  std::int64_t count = step;
  for (const std::int64_t dim : order) {
    strides[dim] = count;
    count *= std::max<std::int64_t>(sizes[dim], 1);
  }

  const bool has_parts = at::isComplexType(dtype);
  const bool floating = at::isFloatingType(dtype) || has_parts;
  const bool has_zeros = between(0, 3) == 0;
  const double specials[] = {0, -0.0, 1, -1, 0.5, 2.5, 100, 1e-5F, INFINITY, -INFINITY, NAN};
  std::vector<double> data(has_parts ? 2 * count : count);
  for (double& value : data) {
    const auto number = static_cast<double>(between(dtype == at::kByte ? 1 : -100, 100));
    value = floating             ? static_cast<float>(number / 23)
            : dtype == at::kBool ? static_cast<double>(flip())
            : number == 0        ? 1
                                 : number;
    if (floating && values == Values::Special && !complex_ && between(0, 7) == 0)
      value = specials[between(0, std::ssize(specials) - 1)];
    if (has_zeros && between(0, 7) == 0) value = 0;
  }
  const ScalarType widest = has_parts ? at::kComplexDouble : at::kDouble;
  Tensor flat = at::from_blob(static_cast<void*>(data.data()), {count}, widest)
                    .to(dtype, false, /*copy=*/true);
  if (widened_ && floating) flat = flat.to(widest);
  log_ << dtype << ' ' << at::IntArrayRef(sizes) << " by " << at::IntArrayRef(strides) << "; ";
  return flat.as_strided(sizes, strides);
}

Tensor Draw::integers(const Sizes& sizes, std::int64_t low, std::int64_t high) {
  Tensor result = tensor(sizes, Values::Plain, between(0, 3) == 0 ? at::kInt : at::kLong);
  Sizes data(result.numel());
  for (std::int64_t& value : data) value = between(low, std::max(low, high));
  if (!data.empty() && between(0, 15) == 0) data.back() = flip() ? low - 1 : high + 1;
  log_ << at::IntArrayRef(data).slice(0, std::min<std::size_t>(data.size(), 8)) << "; ";
  return result.copy_(at::tensor(at::IntArrayRef(data)).view(sizes));
}

Scalar Draw::scalar() {
  const Scalar choices[] = {true, 0, 1, 2, 3, 7, 0.5, -0.5, 2.0, -2.0, 2.75};
  const Scalar drawn = choices[between(0, std::ssize(choices) - 1)];
  log_ << (drawn.isFloatingPoint() ? "float "
           : drawn.isBoolean()     ? "bool "
                                   : "")
       << drawn.toDouble() << "; ";
  return drawn;
}

}  // namespace conformance
