// Holds each fused kernel to its function body. A program of its own, since it adds a device.

#include "../support/checks.h"
#include "plain_device.h"
#include "trial.h"

namespace tenon::test {
namespace {

template <class... Ops>
void expect_kernel_against_body(const Ops&... each) {
  for (const ScalarType dtype : kFloatDtypes) {
    const auto expect = [&](const auto& op) {
      EXPECT_FALSE(op.needs_body(kCPU, dtype)) << op.name() << ' ' << dtype;
      EXPECT_TRUE(op.needs_body(plain_device(), dtype)) << op.name() << ' ' << dtype;
    };
    (expect(each), ...);
  }
}

TEST(FunctionBodies, RunOnThePlainDeviceAndNotOnTheCpu) {
  expect_kernel_against_body(ops::linear, ops::standardize, ops::rms_norm, ops::batch_norm,
                             ops::attention, ops::convolution, ops::max_pool,
                             ops::max_pool_positions, ops::avg_pool, ops::interpolate);
}

class FunctionBodyOf : public testing::TestWithParam<Family> {};

TEST_P(FunctionBodyOf, EqualsTheKernel) {
  // Every fifth trial meets each listed shape and each dtype plan.
  for (int index = 0; index < GetParam().trials; index += 5) {
    Dice dice(index);
    const Trial trial = GetParam().draw(dice);
    SCOPED_TRACE(words("trial", index, describe(trial)));
    Tensor body;
    ASSERT_NO_THROW(body = trial.call(arguments_of(trial, plain_device())));
    ASSERT_EQ(body.device(), plain_device());
    Expected bound = trial.reference(trial.operands);
    ASSERT_TRUE(matches(body, bound));
    if (trial.out) {
      Tensor out = empty({0}, body.options());
      trial.out(out, arguments_of(trial, plain_device()));
      ASSERT_TRUE(matches(out, bound));
    }
    // Each is within the reference's bound of the exact value, so within twice that of the other.
    for (std::size_t i = 0; i < bound.tolerances.size(); ++i) {
      bound.tolerances[i] =
          2 * bound.tolerances[i] + std::abs(bound.values.data[i]) * epsilon_of(body.dtype()) / 2;
    }
    ASSERT_TRUE(matches(trial.call(arguments_of(trial)), {values_of(body), bound.tolerances}));
  }
}

INSTANTIATE_TEST_SUITE_P(, FunctionBodyOf, testing::ValuesIn(network_families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tenon::test
