#include <cmath>

#include "support/checks.h"
#include "support/philox.h"

namespace tenon::test {
namespace {

/// Whether counts are within five standard deviations of what their chances predict.
testing::AssertionResult fits(const Tensor& counts, const Tensor& chances) {
  const Tensor expected = chances.to(kDouble) * counts.sum();
  if (((counts - expected).square() <= 25 * expected).all().item<bool>())
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << counts << " against " << expected;
}

TEST(Random, TheReferenceGivesPhiloxsPublishedAnswers) {
  EXPECT_EQ(philox({0, 0, 0, 0}, {0, 0}),
            (PhiloxBlock{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (PhiloxBlock{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, ASeedRepeatsItsCallsAndNoTwoCallsAreAlike) {
  manual_seed(7);
  const Tensor first = rand({100});
  const Generator saved = default_generator().clone();
  const Tensor second = rand({100});
  EXPECT_FALSE(first.eq(second).any().item<bool>());
  EXPECT_SAME(rand({100}, saved), second);
  manual_seed(7);
  EXPECT_ERROR(rand({100}, kInt), "floating");
  Tensor part = zeros({9}).narrow(0, 0, 3);
  const Tensor neighbour = part.detach();
  EXPECT_ERROR(rand_out(part, {100}), "neighbours");
  EXPECT_SAME(rand({100}), first);
  EXPECT_FALSE(equal(rand({100}, Generator(8)), first));
}

TEST(Random, NormalValuesFollowTheirDistribution) {
  const Tensor edges =
      literal({-4.0, -3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0}, kDouble);
  const Tensor below = cat({zeros({1}), (1 + (edges / std::sqrt(2)).erf()) / 2, ones({1})});
  for (const ScalarType dtype : {kFloat, kDouble}) {
    const Tensor draws = randn({1 << 20}, Generator(1), dtype);
    EXPECT_TRUE(
        fits(bucketize(draws, edges).bincount(), below.slice(0, 1) - below.slice(0, 0, -1)));
    for (const std::int64_t lag : {1, 16, 32})
      EXPECT_LT(std::abs((draws * draws.roll(lag)).mean().item<double>()), 5.0 / 1024) << lag;
  }
}

TEST(Random, NoRangeReachesItsUpperBound) {
  for (const ScalarType dtype : kFloatDtypes) {
    EXPECT_LT(rand({1 << 16}, Generator(1), dtype).max().item<double>(), 1) << dtype;
    const Tensor narrow =
        empty({1000}, dtype)
            .uniform_(-1, -1 + 2 * static_cast<double>(epsilon_of(dtype)), Generator(1));
    EXPECT_EQ(narrow.min().item<double>(), -1);
    EXPECT_LT(narrow.max().item<double>(), -1 + 2 * epsilon_of(dtype));
    EXPECT_SAME(empty({3}, dtype).uniform_(2, 2), full({3}, 2, dtype));
  }
  EXPECT_ERROR(empty({1}, kHalf).uniform_(0, 70000), "not a range of float16");
}

TEST(Random, HugeIntegerRangesAreUnbiased) {
  constexpr std::int64_t kThird = std::int64_t{1} << 62U;
  const Tensor draws = randint(-2 * kThird, kThird, {30001}, Generator(1));
  EXPECT_TRUE(fits((draws.floor_divide(kThird) + 2).bincount(), ones({3}) / 3));
  EXPECT_TRUE(fits(draws.remainder(3).bincount(), ones({3}) / 3));
  EXPECT_ERROR(randint(257, {1}, kByte), "uint8 cannot hold every number from 0 to 256");
  EXPECT_ERROR(randint(3, 3, {1}), "no number");
  EXPECT_ERROR(randperm(3000, kHalf), "float16 cannot hold");
}

TEST(Random, EveryPermutationIsAsLikely) {
  const Generator generator(1);
  std::vector<Tensor> draws(6000);
  for (Tensor& draw : draws) draw = randperm(3, generator);
  EXPECT_TRUE(fits(std::get<2>(unique_dim(stack(draws), 0)), ones({6}) / 6));
}

TEST(Random, BernoulliFollowsEachChance) {
  const Tensor chances = literal({0.0, 0.001, 0.3, 1.0});
  const Tensor hits = bernoulli(chances.expand({100000, 4}), Generator(1)).sum(0);
  EXPECT_TRUE(fits(hits, chances / chances.sum()));
  EXPECT_EQ(hits[3].item<int>(), 100000);
  EXPECT_NEAR(empty({100000}, kBool).bernoulli_(0.25, Generator(1)).sum().item<int>(), 25000, 700);
  EXPECT_ERROR(bernoulli(literal({0.5, kNaN})), "nan is not a probability");
  EXPECT_ERROR(ones({1}).bernoulli_(1.5), "1.5 is not a probability");
}

TEST(Random, MultinomialFollowsItsWeights) {
  const Tensor weights = literal({0.0, 1.0, 3.0, 0.0, 4.0, 0.0});
  for (const double scale : {1.0, 4e307, 1e-320}) {
    const Tensor draws = multinomial(weights.to(kDouble) * scale, 50000, true, Generator(1));
    EXPECT_TRUE(fits(draws.bincount({}, 6), weights / 8)) << scale;
  }
  const Tensor pairs = multinomial(weights.expand({50000, 6}), 2, false, Generator(1));
  // The chance of i and then j is w[i] / 8 times w[j] / (8 - w[i]).
  const Tensor chances =
      ((weights / 8 / (8 - weights)).unsqueeze(1) * weights * (1 - eye(6))).flatten();
  EXPECT_TRUE(fits((pairs.select(1, 0) * 6 + pairs.select(1, 1)).bincount({}, 36), chances));
  EXPECT_ERROR(multinomial(weights, 4), "row 0 has 3 weights above zero, but needs 4");
  EXPECT_ERROR(multinomial(zeros({3}), 1, true), "has 0 weights");
  EXPECT_SAME(tensor({0.0, 1e-200, 1e200}).multinomial(2), literal({2, 1}));
  EXPECT_SAME(literal({-0.0, 1e-30, 1e30}).multinomial(2), literal({2, 1}));
  EXPECT_ERROR(multinomial(-weights, 1), "one is -4");
}

TEST(Range, IsExactAndRefusesWhatDoesNotFit) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  EXPECT_SAME(arange(kLargest - 2, kLargest), literal({kLargest - 2, kLargest - 1}));
  EXPECT_SAME(arange(-kLargest, kLargest, kLargest), literal({-kLargest, std::int64_t{0}}));
  EXPECT_SAME(arange(3, -1, -1, kByte), literal({3, 2, 1, 0}, kByte));
  EXPECT_SAME(arange(256, kByte)[-1], literal(255, kByte));
  EXPECT_SAME(arange(0, 2, 0.5, kLong), literal({0, 0, 1, 1}));
  EXPECT_SAME(linspace(-1e308, 1e308, 3, kDouble), tensor({-1e308, 0.0, 1e308}));
  EXPECT_SAME(linspace(-1e308, 1e308, 2, kDouble), tensor({-1e308, 1e308}));
  EXPECT_SAME(linspace(kLargest - 1, 1, 2, kLong), literal({kLargest - 1, std::int64_t{1}}));
  EXPECT_ERROR(arange(257, kByte), "256");
  EXPECT_ERROR(arange(0, 1, 0), "cannot count from 0 to 1 in steps of 0");
  EXPECT_ERROR(arange(0, 1e30, 1), "cannot count");
}

TEST(Random, ABadDestinationLeavesTheGeneratorAlone) {
  const auto next_draw = [](const auto& failing_call) {
    manual_seed(1);
    failing_call();
    return rand({4});
  };
  const Tensor expected = next_draw([] {});
  Tensor floats = empty({1});
  Tensor expanded = ones({1}).expand({3});
  EXPECT_SAME(next_draw([&] { EXPECT_ERROR(multinomial_out(floats, ones({3}), 1), "out is"); }),
              expected);
  EXPECT_SAME(next_draw([&] { EXPECT_ERROR(dropout_(expanded, 0.5, true), "overlaps itself"); }),
              expected);
}

TEST(Linspace, TruncatesItsEndsInEveryIntegerDtype) {
  for (const ScalarType dtype : {kUInt32, kUInt64, kLong})
    EXPECT_SAME(linspace(-0.5, 5.5, 3, dtype), literal({0, 2, 5}, dtype));
}

}  // namespace
}  // namespace tenon::test
