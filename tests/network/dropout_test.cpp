#include <cmath>

#include "../support/checks.h"
#include "../support/placement.h"

namespace tenon::test {
namespace {

/// Five standard deviations of the share of `count` draws that hit a chance of `p`.
double margin(double p, std::int64_t count) {
  return 5 * std::sqrt(p * (1 - p) / static_cast<double>(count));
}

double share_of_zeros(const Tensor& x) { return (x == 0).to(kDouble).mean().item<double>(); }

TEST(Dropout, ZeroesItsShareAndScalesTheRest) {
  manual_seed(1);
  for (const ScalarType dtype : kFloatDtypes) {
    for (const double p : {0.003, 0.1, 0.5, 0.9}) {
      const Tensor x = sample({200, 201}, dtype).abs() + 1;
      const Tensor y = dropout(x, p, true);
      EXPECT_NEAR(share_of_zeros(y), p, margin(p, x.numel())) << dtype;
      Expected expected{values_of(x.masked_fill(y == 0, 0)), {}};
      for (Real& value : expected.values.data) {
        value /= 1 - p;
        expected.tolerances.push_back(2 * value * epsilon_of(toOpMathType(dtype)));
      }
      EXPECT_TRUE(matches(y, expected)) << dtype << ' ' << p;
    }
  }
}

TEST(Dropout, DependsOnTheSeedAloneInEveryForm) {
  const Tensor x = sample({300, 301});
  manual_seed(7);
  const Tensor first = dropout(x, 0.3, true);
  EXPECT_FALSE(equal(dropout(x, 0.3, true), first));
  for (const Layout layout : kAllLayouts) {
    const ThreadCount threads(1 + static_cast<int>(layout) % 3);
    Placed placed(values_of(x), layout);
    manual_seed(7);
    EXPECT_SAME(dropout(placed.tensor(), 0.3, true), first) << layout;
    manual_seed(7);
    dropout_(placed.tensor(), 0.3, true);
    EXPECT_SAME(placed.tensor(), first) << layout;
    EXPECT_TRUE(placed.guards_intact()) << layout;
  }
}

TEST(Dropout, AtItsExtremes) {
  const Tensor x = literal({1., -2., kInf});
  EXPECT_TRUE(dropout(x, 0.5, false).is_same(x));
  EXPECT_TRUE(dropout(x, 0, true).is_same(x));
  EXPECT_SAME(dropout(x, 1, true), literal({0., -0., kNaN}));
  EXPECT_EQ(dropout(x.to(kMeta), 0.5, true).sizes(), x.sizes());
  EXPECT_EQ(dropout(ones({0, 3}), 0.5, true).sizes().vec(), (Sizes{0, 3}));
}

TEST(Dropout, InAttentionDropsEachWeightByItself) {
  constexpr std::int64_t kKeys = 128;
  manual_seed(1);
  // With equal scores and an identity for values, the result is the weights.
  const Tensor weights =
      scaled_dot_product_attention(zeros({2, 100, 4}), ones({kKeys, 4}), eye(kKeys), {}, 0.75);
  EXPECT_NEAR(share_of_zeros(weights), 0.75, margin(0.75, weights.numel()));
  EXPECT_TRUE(allclose(weights.masked_select(weights != 0), literal(4.0 / kKeys)));
  EXPECT_FALSE(equal(weights[0], weights[1]));
}

}  // namespace
}  // namespace tenon::test
