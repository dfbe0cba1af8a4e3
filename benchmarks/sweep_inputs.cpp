#include "sweep_inputs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace bench::sweep {

namespace {

/// `make` draws its values as float32, which holds whole numbers up to this.
constexpr std::int64_t kExactInFloat = 1 << 24;

std::mt19937 seeded_by(const std::string& name) {
  std::vector<unsigned> words(name.begin(), name.end());
  words.push_back(seed());
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937(sequence);
}

}  // namespace

Inputs::Inputs(const std::string& name, ScalarType dtype, Arrangement arrangement, SizeClass size)
    : random_(seeded_by(name)), dtype_(dtype), arrangement_(arrangement), size_(size) {}

std::int64_t Inputs::draw(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random_() % (high - low + 1));
}

Sizes Inputs::draw_sizes(int rank, int usual_rank) {
  using enum Arrangement;
  const auto factor = [&](double octaves) {
    return std::exp2(octaves * static_cast<double>(draw(-100, 100)) / 100);
  };
  const std::int64_t count = size_.bytes == 0 ? 30 : size_.bytes / bytes_of(dtype_);
  double left = static_cast<double>(count) * factor(0.5);
  const bool many_dims = rank == 0 && arrangement_ == Permuted;
  Sizes sizes(many_dims ? draw(8, 10) : rank == 0 ? usual_rank : rank);
  for (auto dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    const double even_share = std::pow(left, 1 / static_cast<double>(dim + 1));
    std::int64_t size = std::llround(even_share * factor(dim == 0 ? 0 : many_dims ? 0.5 : 1));
    size = std::max<std::int64_t>(size, many_dims ? 1 : 2);
    if (arrangement_ == ShortRows && dim + 1 == std::ssize(sizes)) {
      size = draw(2, 5);
    } else if (arrangement_ == PowerOfTwo || arrangement_ == PowerOfTwoTransposed) {
      size = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size * 7 / 5)));
    } else if (size > 8) {
      size |= 1;
    }
    sizes[dim] = size;
    left /= static_cast<double>(size);
  }
  return sizes;
}

Tensor Inputs::stored(const Sizes& sizes, ScalarType dtype, Values values) {
  Spec spec{dtype, sizes};
  const bool is_unsigned = dtype == kBool || dtype == kByte;
  if (values == Values::Signs && is_unsigned) return at::ones(sizes, dtype);
  if (values == Values::Signs && dtype == kComplexFloat)
    return at::complex(at::zeros(sizes), stored(sizes, kFloat, values));
  if (values == Values::Signs) spec.below = 2;
  if (values == Values::Distinct && dtype != kBool)
    spec.below = dtype == kByte ? 256 : dtype == kHalf ? 2048 : kExactInFloat;
  Tensor tensor = make(spec, made_++);
  if (values == Values::Signs) tensor.mul_(2).sub_(1);
  // Exact in bfloat16.
  if (values == Values::Fractions && tensor.is_floating_point()) tensor.mul_(7.0 / 64);
  return tensor;
}

Tensor Inputs::arranged(Sizes sizes, ScalarType dtype, Values values) {
  using enum Arrangement;
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t cols = sizes.back();
  Sizes order(rank);
  std::iota(order.begin(), order.end(), 0);
  switch (arrangement_) {
    case Sliced: sizes.back() += 6; return stored(sizes, dtype, values).narrow(-1, 3, cols);
    case Stepped: sizes.back() *= 2; return stored(sizes, dtype, values).slice(-1, 0, 2 * cols, 2);
    case Broadcast: {
      Sizes fewer = sizes;
      fewer[draw(0, rank - 1)] = 1;
      return stored(fewer, dtype, values).expand(sizes);
    }
    case Transposed:
    case PowerOfTwoTransposed:
      if (rank > 1) std::swap(order[rank - 2], order[rank - 1]);
      break;
    case Permuted:
      for (std::int64_t dim = rank - 1; dim > 0; --dim)
        std::swap(order[dim], order[draw(0, dim - 1)]);
      // Channels last, the permutation that images come in.
      if (rank == 4) order = {0, 3, 1, 2};
      break;
    default: break;
  }
  Sizes in_memory(rank);
  for (std::int64_t dim = 0; dim < rank; ++dim) in_memory[order[dim]] = sizes[dim];
  return stored(in_memory, dtype, values).permute(order);
}

Tensor Inputs::first(const Sizes& sizes, Values values, bool may_repeat) {
  if (arrangement_ == Arrangement::Broadcast && !may_repeat) return dense(sizes, values);
  return arranged(sizes, dtype_, values);
}

Tensor Inputs::other(const Sizes& sizes, std::optional<ScalarType> dtype) {
  const bool alike = arrangement_ == Arrangement::Broadcast || draw(0, 2) == 0;
  return alike ? arranged(sizes, dtype.value_or(dtype_), Values::Small)
               : stored(sizes, dtype.value_or(dtype_), Values::Small);
}

Tensor Inputs::dense(const Sizes& sizes, Values values) { return stored(sizes, dtype_, values); }

Tensor Inputs::indices(const Sizes& sizes, std::int64_t below) {
  return make({kLong, sizes, Layout::Dense, std::min(below, kExactInFloat)}, made_++);
}

Tensor Inputs::permutation(std::int64_t count) {
  std::int64_t step = count * 5 / 8 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return at::arange(count).mul_(step).remainder_(count);
}

}  // namespace bench::sweep
