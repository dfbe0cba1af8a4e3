// Norms of degenerate batches and of extreme values, in kernels and in function bodies.

#include <cmath>

#include "../network/plain_device.h"
#include "../support/checks.h"

namespace tenon::test {
namespace {

TEST(BatchNorm, RefusesToUpdateTheVarianceFromOneValuePerChannel) {
  for (const Sizes& sizes : {Sizes{1, 2}, {1, 2, 1, 1}}) {
    const Tensor x = literal({4., 6.}).view(sizes);
    const Tensor mean = zeros({2});
    const Tensor variance = ones({2});
    EXPECT_ERROR(batch_norm(x, {}, {}, mean, variance, true, 0.1, 1e-5, false),
                 "more than 1 value per channel");
    EXPECT_SAME(mean, zeros({2}));
    EXPECT_SAME(variance, ones({2}));
    EXPECT_SAME(batch_norm(x, {}, {}, mean, variance, false, 0.1, 0, false), x);
  }
}

TEST(BatchNorm, AcceptsAnInputOfSizesZero) {
  for (const bool training : {false, true}) {
    EXPECT_SAME(batch_norm(empty({0}), {}, {}, zeros({3}), ones({3}), training, 0.1, 1e-5, false),
                empty({0}));
  }
}

TEST(BatchNorm, DoesNotReadAStatisticWhoseWeightIsZero) {
  const Tensor mean = full({1}, kNaN);
  const Tensor variance = full({1}, kInf);
  for (const auto& [x, momentum] :
       {std::pair{literal({{1.}, {3.}}), 1.0}, {literal({{kInf}, {3.}}), 0.0}}) {
    batch_norm(x, {}, {}, mean, variance, true, momentum, 1e-5, false);
    EXPECT_SAME(cat({mean, variance}), literal({2., 2.}));
  }
}

TEST(Norms, DoNotOverflowOrUnderflowInIntermediateValues) {
  const struct {
    ScalarType dtype;
    double magnitude;
    double eps;
  } cases[] = {{kFloat, 3e38, 1e-5},     {kFloat, 1e20, 1e-5},   {kFloat, 1e-30, 0},
               {kDouble, 1.7e308, 1e-5}, {kDouble, 1e200, 1e-5}, {kDouble, 1e-200, 0}};
  for (const Device device : {Device(kCPU), plain_device()}) {
    for (const auto& [dtype, magnitude, eps] : cases) {
      SCOPED_TRACE(testing::Message() << device << ' ' << dtype << ' ' << magnitude);
      const Tensor x = (literal({{1., 1., 1., -1.}}, dtype) * magnitude).to(device);
      const auto expect_values = [&](const Tensor& actual, Real high, Real low) {
        const Real tolerance = 4 * epsilon_of(dtype) * std::max(std::abs(high), std::abs(low));
        EXPECT_TRUE(matches(actual.reshape({4}), {{dtype, {4}, {high, high, high, low}},
                                                  std::vector<Real>(4, tolerance)}));
      };
      const Real root = std::sqrt(3.0L);
      expect_values(rms_norm(x, 4, {}, eps), 1, -1);
      expect_values(layer_norm(x, 4, {}, {}, eps), 1 / root, -root);
      expect_values(batch_norm(x.t(), {}, {}, {}, {}, true, 0.1, eps, false), 1 / root, -root);
      // `x - running_mean` overflows, and so does its quotient until the weight is applied.
      expect_values(batch_norm(x.t(), x.new_full({1}, 0.25), {}, x[0].slice(0, 3), x.new_ones({1}),
                               false, 0.1, 0, false),
                    round_float(dtype, magnitude) / 2, 0);
    }
  }
}

}  // namespace
}  // namespace tenon::test
