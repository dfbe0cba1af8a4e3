#include <algorithm>
#include <cmath>
#include <map>

#include "support/checks.h"
#include "support/placement.h"

namespace tenon::test {
namespace {

/// An equation with an explicit output, and its operands.
struct Problem {
  std::vector<std::string> inputs;
  std::string output;
  std::map<char, std::int64_t> sizes;
  std::vector<Values> operands;

  std::string equation() const {
    std::string text;
    for (const std::string& input : inputs) text += input + ",";
    text.pop_back();
    return text + "->" + output;
  }
};

Problem draw_problem(std::mt19937_64& random, ScalarType dtype, std::size_t count) {
  Problem problem;
  const std::string letters = "abcdeZ";
  for (const char letter : letters)
    problem.sizes[letter] = static_cast<std::int64_t>(random() % 40 == 0 ? 0 : 1 + random() % 3);
  problem.sizes['a'] = static_cast<std::int64_t>(1 + random() % 40);
  std::map<char, std::int64_t> used;
  for (std::size_t i = 0; i < count; ++i) {
    std::string& input = problem.inputs.emplace_back();
    Sizes sizes;
    const char broadcast = letters[random() % letters.size()];
    const bool broadcasts = random() % 4 == 0;
    for (std::uint64_t rank = random() % 5; rank > 0; --rank) {
      const char letter = letters[random() % letters.size()];
      if (letter == 'a' && std::count(input.begin(), input.end(), 'a') > 1) continue;
      input += letter;
      sizes.push_back(broadcasts && letter == broadcast ? 1 : problem.sizes[letter]);
      if (!used.contains(letter) || sizes.back() != 1) used[letter] = sizes.back();
    }
    Values& values =
        problem.operands.emplace_back(random_values(dtype, sizes, Draw::Moderate, random));
    // Keeps long products within half's range.
    for (Real& value : values.data)
      value = isFloatingType(dtype) ? round_float(dtype, value / 4) : value;
  }
  problem.sizes = used;
  for (const auto& [letter, size] : used) {
    if (random() % 2 == 0) problem.output += letter;
  }
  std::shuffle(problem.output.begin(), problem.output.end(), random);
  return problem;
}

/// Visits every combination of all letters.
Expected by_definition(const Problem& problem, ScalarType dtype) {
  Sizes all;
  for (const auto& [letter, size] : problem.sizes) all.push_back(size);
  const auto offsets_for = [&](const std::string& letters, const Sizes& sizes) {
    Sizes strides(all.size());
    for (std::size_t d = 0; d < letters.size(); ++d)
      strides[std::distance(problem.sizes.begin(), problem.sizes.find(letters[d]))] +=
          sizes[d] == 1 ? 0 : row_major(sizes)[d];
    return offsets_of(all, strides);
  };
  Sizes sizes;
  for (const char letter : problem.output) sizes.push_back(problem.sizes.at(letter));
  const std::vector<std::int64_t> places = offsets_for(problem.output, sizes);
  std::vector<Real> terms(places.size(), 1);
  std::vector<std::uint64_t> integer_terms(places.size(), 1);
  for (std::size_t i = 0; i < problem.operands.size(); ++i) {
    const Values& operand = problem.operands[i];
    const std::vector<std::int64_t> offsets = offsets_for(problem.inputs[i], operand.sizes);
    for (std::size_t p = 0; p < places.size(); ++p) {
      terms[p] *= operand.data[offsets[p]];
      integer_terms[p] *=
          static_cast<std::uint64_t>(static_cast<__int128>(operand.data[offsets[p]]));
    }
  }
  Expected expected{{dtype, sizes, std::vector<Real>(count_of(sizes))},
                    std::vector<Real>(count_of(sizes))};
  for (std::size_t p = 0; p < places.size(); ++p) {
    Real& total = expected.values.data[places[p]];
    total = isFloatingType(dtype)
                ? total + terms[p]
                : wrap_integer(dtype, static_cast<__int128>(total) + integer_terms[p]);
    expected.tolerances[places[p]] += std::abs(terms[p]) * 16 * epsilon_of(toOpMathType(dtype));
  }
  if (!isFloatingType(dtype)) expected.tolerances.clear();
  return expected;
}

TEST(Einsum, RandomEquationsMatchTheirDefinition) {
  std::mt19937_64 random(5);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (int trial = 0; trial < 2600; ++trial) {
    const ScalarType dtype = kAllDtypes[trial % std::size(kAllDtypes)];
    const std::size_t count = trial % 50 == 0 ? 11 : (isFloatingType(dtype) ? 1 : 2) + random() % 3;
    const Problem problem = draw_problem(random, dtype, count);
    std::vector<Placed> placed;
    std::vector<Tensor> operands;
    operands.reserve(count);
    for (const Values& values : problem.operands)
      operands.push_back(
          placed.emplace_back(values, kAllLayouts[random() % std::size(kAllLayouts)]).tensor());
    ASSERT_TRUE(matches(einsum(problem.equation(), operands), by_definition(problem, dtype)))
        << "trial " << trial << ": " << problem.equation();
  }
}

TEST(Einsum, EllipsesAndImplicitOutputs) {
  const Tensor x = counting({2, 1, 3, 4});
  const Tensor y = counting({5, 4, 2});
  EXPECT_SAME(einsum("...ij, ...jk", {x, y}), matmul(x, y));
  EXPECT_SAME(einsum("...ij,...jk->ki", {x, y}), matmul(x, y).sum({0, 1}).t());
  EXPECT_SAME(einsum("b...A", {x}), x.permute({1, 2, 3, 0}));
  EXPECT_SAME(einsum("ii", {counting({3, 3}, kInt)}), literal(12));
  EXPECT_TRUE(einsum("ii->i", {y.narrow(1, 0, 2)[0]}).is_alias_of(y));
  EXPECT_SAME(
      einsum("i,i,i", {full({2}, 300, kHalf), full({2}, 300, kHalf), full({2}, 0.25, kHalf)}),
      literal(45000, kHalf));
}

TEST(Einsum, NoOperandIsRoundedToHalf) {
  const std::vector<Tensor> operands{full({1}, 70000, kInt), full({1}, 0x1p-10, kHalf)};
  for (const char* equation : {"i,i->i", "i,j", "i,i"})
    EXPECT_SAME(einsum(equation, operands).flatten(), operands[0] * operands[1]);
}

TEST(Einsum, ManyShortDotsAreSummedInParts) {
  const Tensor x = counting({301, 7, 53}, kLong);
  EXPECT_SAME(einsum("ijk,ijk->k", {x, x}), x.square().sum({0, 1}));
  EXPECT_SAME(einsum("ijk,ijk->ik", {x, x}), x.square().sum(1));
}

TEST(Einsum, ChoosesTheCheapestOrderAndShowsIt) {
  const std::vector<Tensor> chain{empty({100, 100}, kMeta), empty({100, 100}, kMeta),
                                  empty({100}, kMeta)};
  const EinsumOrder best = einsum_order("ij,jk,k->i", chain);
  EXPECT_EQ(best.path, (Sizes{1, 2, 0, 1}));
  EXPECT_EQ(best.multiply_adds, 2e4);
  EXPECT_EQ(best.largest_result, 100);
  EXPECT_EQ(einsum_order("ij,jk,k->i", chain, {0, 1, 0, 1}).multiply_adds, 1e6 + 1e4);

  // No path does better on a ring with uneven bonds.
  const std::vector<Tensor> ring{sample({2, 9}), sample({9, 3, 7}), sample({3, 8}),
                                 sample({8, 7, 2})};
  const double least = einsum_order("ab,bce,cd,dea", ring).multiply_adds;
  for (std::int64_t code = 0; code < 16 * 9; ++code) {
    const Sizes path{code % 4, code / 4 % 4, code / 16 % 3, code / 48, 0, 1};
    if (path[0] == path[1] || path[2] == path[3]) continue;
    EXPECT_LE(least, einsum_order("ab,bce,cd,dea", ring, path).multiply_adds);
    EXPECT_TRUE(allclose(einsum("ab,bce,cd,dea", ring, path), einsum("ab,bce,cd,dea", ring), 1e-4));
  }
}

TEST(Einsum, ALongChainStaysSmall) {
  std::string equation = "a";
  std::vector<Tensor> operands{ones({50})};
  for (char letter = 'a'; letter < 'z'; ++letter) {
    equation += {',', letter, static_cast<char>(letter + 1)};
    operands.push_back(eye(50));
  }
  EXPECT_EQ(einsum_order(equation, operands).largest_result, 50);
  EXPECT_SAME(einsum(equation, operands), ones({50}));
}

TEST(Einsum, Errors) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(einsum("ij,jk", {x}), "names 2 operands, but 1 are given");
  EXPECT_ERROR(einsum("ij,jk", {x, x}),
               "\"j\" has size 2 in dim 0 of operand 1, but size 3 before");
  EXPECT_ERROR(einsum("ii", {x}), "\"i\" has size 3");
  EXPECT_ERROR(einsum("ijk", {x}), "do not fit operand 0, which is [2, 3]");
  EXPECT_ERROR(einsum("i1", {x}), "only letters");
  EXPECT_ERROR(einsum("......", {x}), "one \"...\"");
  EXPECT_ERROR(einsum("ij->ii", {x}), "\"i\" is repeated");
  EXPECT_ERROR(einsum("ij->k", {x}), "is in no operand");
  EXPECT_ERROR(einsum("ij,ij", {x, x}, {0, 0}), "does not name two of 2 operands");
  EXPECT_ERROR(einsum("ij", {}), "no operands");
}

}  // namespace
}  // namespace tenon::test
