#include <tenon/extend.h>

#include <cmath>

#include "support/checks.h"

namespace tenon::test {
namespace {

/// Whether every element is within `error` of `expected`, relatively.
testing::AssertionResult near(const Tensor& actual, double expected, double error = 1e-6) {
  if (allclose(actual.to(kDouble), full({}, expected, kDouble), error, 0))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual.to(kDouble) << " against " << expected;
}

/// `line`, `repeats` times over, along dim 0 of tensors that each take another path.
std::vector<Tensor> arrangements(const Tensor& line, std::int64_t repeats) {
  const Tensor longer = line.repeat({repeats}).unsqueeze(1);
  return {longer, longer.repeat({1, 9}), longer.t().repeat({9, 1}).t()};
}

TEST(Statistics, NeitherOverflowNorUnderflowOnTheWay) {
  for (const auto& [dtype, unit] : {std::pair{kFloat, 1e20},
                                    {kFloat, 1e-30},
                                    {kBFloat16, 0x1p100},
                                    {kDouble, 1e200},
                                    {kDouble, 1e-200}}) {
    const Tensor line = (tensor({3.0, 4.0}) * unit).to(dtype);
    for (const std::int64_t root : {1, 256}) {
      for (const Tensor& x : arrangements(line, root * root)) {
        EXPECT_TRUE(near(x.norm(2, 0), 5 * unit * root)) << dtype << unit;
        EXPECT_TRUE(near(x.std(0, false), unit / 2)) << dtype << unit;
      }
    }
    EXPECT_TRUE(near(line.norm(3), std::cbrt(91) * unit, dtype == kBFloat16 ? 4e-3 : 1e-6));
    EXPECT_TRUE(near(cdist(line.expand({5, 2}), zeros({7, 2}, dtype)), 5 * unit));
  }
  for (const auto& [dtype, large] : {std::pair{kFloat, 3e38}, {kDouble, 1.7e308}}) {
    for (const Tensor& x : arrangements(full({2}, large, dtype), 40000)) {
      EXPECT_TRUE(near(x.mean(0), large));
      EXPECT_TRUE(near(x.var(0), 0));
    }
  }
  EXPECT_TRUE(near(literal({1e20, 1e-30}).norm(0.02), 1e20 * std::pow(1.1, 50)));
  EXPECT_TRUE(near(cdist(full({4, 1 << 16}, 1e20), zeros({4, 1 << 16})), 256e20));
  EXPECT_TRUE(near(literal({1e4, 1e4}).logsumexp(0), 1e4 + std::log(2)));
}

TEST(Statistics, VarianceDoesNotCancel) {
  for (const auto& [dtype, base] : {std::pair{kFloat, 16777000.0}, {kDouble, 9e15}}) {
    for (const Tensor& x : arrangements((tensor({0.0, 1.0, 1.0}) + base).to(dtype), 50001))
      EXPECT_TRUE(near(x.var(0, false), 2.0 / 9)) << dtype;
  }
}

TEST(Statistics, SpecialValuesSurviveEveryBlock) {
  for (const auto& [special, expected] : {std::pair{kInf, kInf}, {kNaN, kNaN}, {-kInf, 0.0}}) {
    const Tensor line = full({100000}, -kInf).index_put_({3}, 0).index_put_({70000}, special);
    for (const Tensor& x : arrangements(line, 1))
      EXPECT_SAME(x.logsumexp(0), full({x.size(1)}, expected));
  }
  EXPECT_SAME(full({3}, -kInf).logsumexp(0), literal(-kInf));
  EXPECT_SAME(literal({kInf, 1.0}).norm(), literal(kInf));
  EXPECT_SAME(literal({kInf, 1.0}).mean(), literal(kInf));
  EXPECT_SAME(literal({kInf, 1.0}).var(), literal(kNaN));
}

TEST(Statistics, AnIntegerIsNeverTakenForAFlag) {
  const Tensor x = literal({{1.0, 3.0, 8.0}, {1.0, 1.0, 1.0}});
  EXPECT_SAME(x.var(1), literal({13.0, 0.0}));
  EXPECT_SAME(x.var({1}), literal({13.0, 0.0}));
  EXPECT_SAME(tenon::std(x, {-1}), literal({13.0, 0.0}).sqrt());
  EXPECT_SAME(var(x, std::int64_t{1}), literal({13.0, 0.0}));
  EXPECT_SAME(x.var({1}, 2), literal({26.0, 0.0}));
  EXPECT_SAME(x[0].var(true), literal(13.0));
  EXPECT_SAME(x[1].std(false), literal(0.0));
}

TEST(Extremes, TheFirstNanOrTieWins) {
  for (const double winner : {kNaN, 5.0}) {
    const Tensor line = zeros({200000}).index_fill_(0, literal({70001, 70002, 199999}), winner);
    if (std::isnan(winner)) line[5] = kInf;
    for (const Tensor& x : arrangements(line, 1)) {
      EXPECT_SAME(x.argmax(0), full({x.size(1)}, 70001));
      EXPECT_SAME(x.slice(0, {}, {}, -1).argmax(0), zeros({x.size(1)}, kLong));
      EXPECT_SAME(std::get<0>(x.max(0)), full({x.size(1)}, winner));
    }
  }
  EXPECT_ERROR(zeros({2, 0}).amax(1), "dim 1 of [2, 0] has no elements");
}

TEST(Extremes, NeitherOutputIsWrittenUnlessBothCanBe) {
  Tensor values = ones({2});
  Tensor indices = ones({2}, kInt);
  EXPECT_ERROR(max_out(values, indices, zeros({2, 3}), 1), "out is int32");
  EXPECT_SAME(values, ones({2}));
}

TEST(Reductions, GiveTheSameBitsOnAnyThreadCount) {
  const Tensor x = sample({301, 1201});
  const auto results = [&](int count) {
    const ThreadCount threads(count);
    std::vector<Tensor> all;
    for (const Sizes& dims : {Sizes{0}, Sizes{1}, Sizes{0, 1}}) {
      for (const Tensor& each : {x.mean(dims), x.var(dims), x.norm(2, dims), x.logsumexp(dims)})
        all.push_back(each.flatten());
    }
    all.push_back((1 + x / 1000).prod().flatten());
    return cat(all);
  };
  EXPECT_SAME(results(3), results(1));
}

TEST(LogSoftmax, KernelsMatchTheirBodies) {
  const Tensor x = sample({9, 70});
  const Tensor grad = sample({9, 70}, kFloat, 2);
  for (const std::int64_t dim : {0, 1}) {
    const Tensor y = x.log_softmax(dim);
    EXPECT_TRUE(
        allclose(y, run_function_body(ops::log_softmax.body(), {x}, dim, kFloat), 1e-6, 2e-6));
    EXPECT_TRUE(allclose(log_softmax_grad(grad, y, dim),
                         run_function_body(ops::log_softmax_grad.body(), {grad, y}, dim, kFloat),
                         1e-6, 1e-5));
  }
}

}  // namespace
}  // namespace tenon::test
