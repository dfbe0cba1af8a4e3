#include "trial.h"

namespace tenon::test {

namespace {

struct Product {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t cols;
};

/// One row, a few and many take different routes, and each has blocks of its own.
constexpr Product kProducts[] = {{1, 300, 270}, {1, 4200, 9},  {3, 520, 70}, {14, 4300, 5},
                                 {70, 270, 50}, {200, 9, 130}, {9, 7, 1100}, {600, 70, 1},
                                 {4, 0, 5},     {4, 5, 0},     {0, 5, 4}};

Product draw_product(Dice& dice) {
  if (const Product* listed = dice.listed(kProducts)) return *listed;
  return {dice.between(1, dice.one_in(2) ? 4 : 30), dice.between(1, 70), dice.between(1, 70)};
}

Trial linear_trial(Dice& dice) {
  const auto [rows, depth, cols] = draw_product(dice);
  Sizes sizes{rows};
  bool is_vector = false;
  if (dice.listed(kProducts) == nullptr) {
    sizes = dice.pick<Sizes>({{}, {rows}, {rows}, {dice.batch(), rows}, {2, rows, 2}});
    is_vector = dice.one_in(8);
  }
  Sizes result = sizes;
  if (!is_vector) result.push_back(cols);
  sizes.push_back(depth);
  const Sizes bias = is_vector || dice.one_in(3) ? dice.narrowed(result) : Sizes{cols};
  return {"",
          {dice.activations(sizes),
           dice.values(dice.other_dtype(), is_vector ? Sizes{depth} : Sizes{cols, depth}),
           dice.parameter(bias)},
          2,
          [](const Operands& x) { return reference::linear(present(x[0]), present(x[1]), x[2]); },
          [](const Arguments& x) { return linear(x[0], x[1], given(x[2])); },
          [](Tensor& out, const Arguments& x) { linear_out(out, x[0], x[1], given(x[2])); }};
}

Values transposed(const Values& matrix) {
  Values result{matrix.dtype, {matrix.sizes[1], matrix.sizes[0]}, {}};
  for (const std::int64_t offset : offsets_of(result.sizes, {1, matrix.sizes[1]}))
    result.data.push_back(matrix.data[offset]);
  return result;
}

Values times(Values values, Real factor) {
  for (Real& value : values.data) value *= factor;
  return values;
}

Trial addmm_trial(Dice& dice) {
  const auto [rows, depth, cols] = draw_product(dice);
  const double beta = dice.pick({1.0, 1.0, 1.0, 0.0, -0.5});
  const double alpha = dice.pick({1.0, 1.0, 1.0, 3.0});
  const Sizes addend = dice.one_in(2) ? Sizes{cols} : dice.narrowed({rows, cols});
  return {words("beta", beta, "alpha", alpha),
          {dice.activations({rows, depth}), dice.values(dice.other_dtype(), {depth, cols}),
           dice.values(dice.dtype(), addend.empty() ? Sizes{1} : addend)},
          3,
          [=](const Operands& x) {
            return reference::linear(times(present(x[0]), alpha), transposed(present(x[1])),
                                     times(present(x[2]), beta));
          },
          [=](const Arguments& x) { return addmm(x[2], x[0], x[1], beta, alpha); },
          [=](Tensor& out, const Arguments& x) { addmm_out(out, x[2], x[0], x[1], beta, alpha); }};
}

Sizes index_sizes(Dice& dice) {
  return dice.pick<Sizes>({{}, {dice.between(1, 300)}, {dice.batch(), 5}, {2, 3, 4}});
}

Trial embedding_trial(Dice& dice) {
  const std::int64_t rows = dice.between(1, 20);
  const std::int64_t cols = dice.between(1, dice.one_in(4) ? 600 : 20);
  const ScalarType dtype = dice.one_in(5) ? kShort : dice.dtype();
  const Sizes sizes = index_sizes(dice);
  const std::int64_t padding = dice.between(-1, rows - 1);
  return {words("padding_idx", padding),
          {dice.values(dtype, {rows, cols}, Draw::Wild),
           dice.integers(dice.pick({kLong, kInt}), sizes, 0, rows - 1)},
          2,
          [=](const Operands& x) {
            Values result{dtype, sizes, {}};
            result.sizes.push_back(cols);
            for (const Real index : present(x[1]).data) {
              const auto row = present(x[0]).data.begin() + static_cast<std::int64_t>(index) * cols;
              result.data.insert(result.data.end(), row, row + cols);
            }
            return Expected{result, {}};
          },
          [=](const Arguments& x) { return embedding(x[0], x[1], padding); },
          [=](Tensor& out, const Arguments& x) { embedding_out(out, x[0], x[1], padding); }};
}

Trial one_hot_trial(Dice& dice) {
  const std::int64_t classes = dice.between(1, 70);
  return {words("classes", classes),
          {dice.integers(kLong, index_sizes(dice), 0, classes - 1)},
          1,
          [=](const Operands& x) {
            Values result{kLong, present(x[0]).sizes, {}};
            result.sizes.push_back(classes);
            for (const Real index : present(x[0]).data) {
              for (std::int64_t c = 0; c < classes; ++c) result.data.push_back(index == c ? 1 : 0);
            }
            return Expected{result, {}};
          },
          [=](const Arguments& x) { return one_hot(x[0], classes); }};
}

}  // namespace

void add_linear_families(Families& families) {
  families.insert(families.end(), {{"linear", 220, linear_trial},
                                   {"addmm", 130, addmm_trial},
                                   {"embedding", 40, embedding_trial},
                                   {"one_hot", 20, one_hot_trial}});
}

}  // namespace tenon::test
