#include <tenon/extend.h>

#include <cmath>

#include "support/checks.h"

namespace tenon::test {
namespace {

TEST(Softmax, SpecialValuesOnEveryPath) {
  for (const ScalarType dtype : kFloatDtypes) {
    const Tensor x = literal(
        {{-kInf, 60000., 60000.}, {-kInf, -kInf, -kInf}, {1., kInf, 1.}, {kNaN, 1., 1.}}, dtype);
    const Tensor y =
        literal({{0., .5, .5}, {kNaN, kNaN, kNaN}, {kNaN, kNaN, kNaN}, {kNaN, kNaN, kNaN}}, dtype);
    EXPECT_SAME(x.softmax(1), y);
    EXPECT_SAME(x.t().softmax(0), y.t());
    EXPECT_SAME(x.expand({9, 4, 3}).softmax(2), y.expand({9, 4, 3}));
  }
}

TEST(Softmax, KeepsSubnormalResults) {
  EXPECT_NEAR(literal({0., -95.}).softmax(0)[1].item<double>(), std::exp(-95.), 3e-45);
}

TEST(Softmax, TheExponentialIsAccurateOverItsWholeRange) {
  Values pairs{kFloat, {200000, 2}, {}};
  for (int i = 0; i < 200000; ++i)
    pairs.data.insert(pairs.data.end(), {0, static_cast<float>(-0.00055 * i)});
  Expected expected = reference::softmax(pairs, 1, 1);
  // With the maximum at 0 the subtraction is exact, which leaves a quarter of the usual bound.
  for (Real& tolerance : expected.tolerances) tolerance /= 4;
  EXPECT_TRUE(matches(tensor_of(pairs).softmax(1), expected));
}

TEST(Softmax, Dtypes) {
  EXPECT_SAME(literal({3, 3}).softmax(0, kDouble), literal({.5, .5}, kDouble));
  EXPECT_SAME(literal({70000., 80000.}).softmax(0, kHalf), literal({0, 1}, kHalf));
  EXPECT_ERROR(literal({3, 3}).softmax(0), "expected a floating-point dtype, got int64");
  EXPECT_EQ(_softmax_backward_data(ones({2}), ones({2}), 0, kHalf).dtype(), kHalf);
  EXPECT_ERROR(softmax_grad(ones({2}), ones({3}), 0), "sizes [2] and [3] differ");
}

TEST(SoftmaxGrad, TheKernelEqualsTheFunctionBody) {
  for (const ScalarType dtype : kFloatDtypes) {
    const Tensor grad = sample({9, 70, 5}, dtype);
    for (const Sizes& dims : std::vector<Sizes>{{0}, {1}, {2}, {1, 2}}) {
      const Tensor y = sample({9, 70, 5}, dtype, 2).softmax(dims[0]);
      const Tensor fused =
          dims.size() == 1 ? softmax_grad(grad, y, dims[0]) : softmax_grad_flattened(grad, y);
      const Tensor body = run_function_body(ops::softmax_grad.body(), {grad, y}, dims, dtype);
      // Each is within the reference's bound of the exact value, so within twice that of the other.
      Expected bound =
          reference::softmax_grad(values_of(grad), values_of(y), dims.front(), dims.back());
      EXPECT_TRUE(matches(body, bound)) << dtype;
      for (std::size_t i = 0; i < bound.tolerances.size(); ++i) {
        bound.tolerances[i] =
            2 * bound.tolerances[i] + std::abs(bound.values.data[i]) * epsilon_of(dtype) / 2;
      }
      EXPECT_TRUE(matches(fused, {values_of(body), bound.tolerances})) << dtype;
    }
  }
}

TEST(SoftmaxGrad, EqualsFiniteDifferences) {
  constexpr double kStep = 1e-5;
  const Tensor x = sample({3, 4, 5}, kDouble);
  const Tensor weights = sample({3, 4, 5}, kDouble, 2);
  // Dim 3 stands for dims 1 and 2 together.
  for (std::int64_t dim = 0; dim <= 3; ++dim) {
    const auto forward = [&](const Tensor& input) {
      return dim < 3 ? input.softmax(dim) : input.flatten(1).softmax(1).view_as(input);
    };
    const Tensor gradient = dim < 3 ? softmax_grad(weights, forward(x), dim)
                                    : softmax_grad_flattened(weights, forward(x));
    for (std::int64_t i = 0; i < x.numel(); ++i) {
      const Tensor nudge = zeros_like(x);
      nudge.flatten()[i] = kStep;
      const Tensor change = ((forward(x + nudge) - forward(x - nudge)) * weights).sum();
      ASSERT_NEAR(gradient.flatten()[i].item<double>(), change.item<double>() / (2 * kStep), 1e-9);
    }
  }
}

}  // namespace
}  // namespace tenon::test
