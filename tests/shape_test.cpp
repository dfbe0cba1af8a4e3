// Fixed examples. The conformance run tries these ops on random shapes.

#include "support/checks.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();

TEST(Shape, JoinAndSplit) {
  const Tensor x = tensor({{1, 2}, {3, 4}});
  EXPECT_SAME(cat({x, x.t().to(kHalf)}, -1), tensor({{1, 2, 1, 3}, {3, 4, 2, 4}}, kHalf));
  EXPECT_SAME(stack(x.unbind(0), 1), x.t());
  EXPECT_SAME(cat(counting({7}).chunk(3)), counting({7}));
  EXPECT_EQ(counting({7}).split(kHuge).size(), 1U);
  EXPECT_TRUE(x.split({0, 2})[1].is_alias_of(x));
  EXPECT_SAME(meshgrid({x[0], x[1]}, "xy")[1], tensor({{3, 3}, {4, 4}}));
  Tensor out = x.clone();
  EXPECT_SAME(cat_out(out, {out.slice(0, 1), out.slice(0, 0, 1)}), tensor({{3, 4}, {1, 2}}));
  EXPECT_ERROR(cat({x, x[0]}), "[2, 2] and [2] differ in their number of dims");
  EXPECT_ERROR(x.split({1, kHuge}), "do not add up");
}

TEST(Shape, Rearrange) {
  const Tensor x = tensor({{1, 2, 3}, {4, 5, 6}});
  EXPECT_SAME(x[0].repeat({2, 2}), tensor({{1, 2, 3, 1, 2, 3}, {1, 2, 3, 1, 2, 3}}));
  EXPECT_SAME(x[0].repeat_interleave(2), tensor({1, 1, 2, 2, 3, 3}));
  EXPECT_SAME(x.flip({0, 1}), tensor({{6, 5, 4}, {3, 2, 1}}));
  EXPECT_FALSE(x.flip({}).is_alias_of(x));
  EXPECT_SAME(x.roll({-4}, {1}), tensor({{2, 3, 1}, {5, 6, 4}}));
  EXPECT_SAME(x.diagonal(1).diag(-1), tensor({{0, 0, 0}, {2, 0, 0}, {0, 6, 0}}));
  EXPECT_SAME(x[0].unfold(0, 2, 1), tensor({{1, 2}, {2, 3}}));
  EXPECT_SAME(x.tril(), tensor({{1, 0, 0}, {4, 5, 0}}));
  EXPECT_SAME(x.triu(1), tensor({{0, 2, 3}, {0, 0, 6}}));
  EXPECT_SAME(x.tril(kHuge), x);
  EXPECT_EQ(x.diagonal(-kHuge - 1).numel(), 0);
  EXPECT_ERROR(x.tile({kHuge}), "cannot repeat");
  EXPECT_ERROR(x[0].diag(kHuge), "2^63");
}

TEST(Shape, Pad) {
  const Tensor x = tensor({{1, 2, 3}});
  EXPECT_SAME(constant_pad_nd(x, {-1, 1, 1, 0}, 9), tensor({{9, 9, 9}, {2, 3, 9}}));
  EXPECT_SAME(pad(x, {2, 1}, "reflect"), tensor({{3, 2, 1, 2, 3, 2}}));
  EXPECT_SAME(pad(x, {2, -1}, "replicate"), tensor({{1, 1, 1, 2}}));
  EXPECT_ERROR(pad(x, {3, 0}, "reflect"), "too short");
  EXPECT_ERROR(pad(x, {kHuge, kHuge}), "cannot be padded");
}

TEST(Shape, ASteppedCopyLeavesTheElementsBetweenAlone) {
  for (const ScalarType dtype : {kByte, kHalf, kFloat, kLong, kComplexDouble}) {
    for (std::int64_t length = 1; length <= 70; ++length) {
      const Tensor values = arange(3 * length).view({3, length}).to(dtype);
      const Tensor memory = full({3, length + 1, 2}, 255, dtype);
      memory.narrow(1, 0, length).select(2, 0).copy_(values);
      ASSERT_TRUE(same(memory.narrow(1, 0, length).select(2, 0), values)) << length;
      ASSERT_EQ(memory.eq(255).sum().item<std::int64_t>(), memory.numel() - values.numel());
    }
  }
}

}  // namespace
}  // namespace tenon::test
