#include <algorithm>
#include <numeric>

#include "support/checks.h"
#include "support/placement.h"

namespace tenon::test {
namespace {

TEST(Tensordot, EachWayToGiveDims) {
  const Tensor a = counting({2, 3, 4}, kLong);
  const Tensor b = counting({3, 4, 5}, kLong);
  const Expected expected = reference::tensordot(values_of(a), values_of(b), {1, 2}, {0, 1}, kLong);
  EXPECT_TRUE(matches(tensordot(a, b), expected));
  EXPECT_TRUE(matches(tensordot(a, b, 2), expected));
  EXPECT_TRUE(matches(tensordot(a, b, {-1, 1}, {1, 0}), expected));
  EXPECT_TRUE(matches(tensordot(a, b, literal(2)), expected));
  EXPECT_TRUE(matches(tensordot(a, b, literal({2}, kInt)), expected));
  EXPECT_TRUE(matches(tensordot(a, b, literal({{1, 2}, {0, 1}})), expected));
  EXPECT_SAME(tensordot(a, b, literal({1, 0})), tensordot(a, b, {1}, {0}));
  EXPECT_SAME(tensordot(literal(2), literal({1, 2}), 0), literal({2, 4}));
}

TEST(Tensordot, EqualsItsDocumentedComposition) {
  const Tensor a = counting({3, 4, 5});
  const Tensor b = counting({4, 3, 2});
  EXPECT_SAME(tensordot(a, b, {1, 0}, {0, 1}),
              matmul(a.permute({2, 1, 0}).reshape({5, 12}), b.reshape({12, 2})).reshape({5, 2}));
}

TEST(Tensordot, RandomContractions) {
  std::mt19937_64 random(4);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (int trial = 0; trial < 1000; ++trial) {
    const ScalarType dtype = kAllDtypes[trial % std::size(kAllDtypes)];
    const std::size_t count = random() % 4;
    Sizes sizes[2];
    Sizes dims[2];
    for (int side = 0; side < 2; ++side) {
      sizes[side].resize(count + random() % 3);
      for (std::int64_t& size : sizes[side]) size = static_cast<std::int64_t>(random() % 4 + 1);
      dims[side].resize(sizes[side].size());
      std::iota(dims[side].begin(), dims[side].end(), 0);
      std::shuffle(dims[side].begin(), dims[side].end(), random);
      dims[side].resize(count);
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (sizes[0][dims[0][i]] > 1 && sizes[1][dims[1][i]] > 1)
        sizes[1][dims[1][i]] = sizes[0][dims[0][i]];
    }
    const Values a = random_values(dtype, sizes[0], Draw::Moderate, random);
    const Values b = random_values(dtype, sizes[1], Draw::Moderate, random);
    Placed left(a, kAllLayouts[random() % std::size(kAllLayouts)]);
    Placed right(b, kAllLayouts[random() % std::size(kAllLayouts)]);
    ASSERT_TRUE(matches(tensordot(left.tensor(), right.tensor(), dims[0], dims[1]),
                        reference::tensordot(a, b, dims[0], dims[1], dtype)))
        << "trial " << trial;
  }
}

// Dims long enough that the planner moves some into the batch.
TEST(Tensordot, BatchedPlansMatchTheReference) {
  std::mt19937_64 random(6);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (const Sizes& sizes : {Sizes{3, 5, 17}, Sizes{17, 5, 2, 16}, Sizes{2, 17, 5, 3}}) {
    const std::int64_t dim = std::find(sizes.begin(), sizes.end(), 5) - sizes.begin();
    const Values a = random_values(kFloat, sizes, Draw::Moderate, random);
    const Values b = random_values(kFloat, {2, 5, 18}, Draw::Moderate, random);
    for (const Layout layout : kAllLayouts) {
      Placed x(a, layout);
      Placed y(b, Layout::Dense);
      EXPECT_TRUE(matches(tensordot(x.tensor(), y.tensor(), {dim}, {1}),
                          reference::tensordot(a, b, {dim}, {1}, kFloat)));
      EXPECT_TRUE(matches(tensordot(y.tensor(), x.tensor(), {1}, {dim}),
                          reference::tensordot(b, a, {1}, {dim}, kFloat)));
    }
  }
}

TEST(Tensordot, Errors) {
  const Tensor a = ones({3, 5});
  const Tensor b = ones({4, 2});
  EXPECT_ERROR(tensordot(a, b, 1),
               "tensordot: dim 1 of a [3, 5] has size 5, but dim 0 of b [4, 2] has size 4");
  EXPECT_ERROR(tensordot(a, b, 3), "cannot contract 3 dims");
  EXPECT_ERROR(tensordot(a, b, -1), "cannot contract");
  EXPECT_ERROR(tensordot(a, a, {0, 0}, {0, 1}), "given twice");
  EXPECT_ERROR(tensordot(a, a, {0, 1}, {0}), "differ in length");
  EXPECT_ERROR(tensordot(literal(1), a, {0}, {0}), "0-d");
  EXPECT_ERROR(tensordot(a, a, literal(2.0)), "integers");
  EXPECT_ERROR(tensordot(a, a, literal({0, 1, 2})), "two rows");
}

TEST(Matmul, Errors) {
  EXPECT_ERROR(matmul(ones({2, 3}), ones({4})),
               "dim 1 of a [2, 3] has size 3, but dim 0 of b [4] has size 4");
  EXPECT_ERROR(matmul(literal(1), ones({1})), "at least 1 dim");
  EXPECT_ERROR(matmul(ones({2, 1, 1}), ones({3, 1, 1})), "do not broadcast");
  EXPECT_ERROR(matmul(ones({1}), ones({1}, kMeta)), "on cpu and meta");
}

TEST(Matmul, RepeatedOperandsAndNans) {
  for (const std::int64_t n : {5, 70}) {
    EXPECT_SAME(matmul(ones({1, n}).expand({n, n}), ones({n, 1}).expand({n, n})),
                full({n, n}, n, kFloat));
    EXPECT_SAME(matmul(zeros({n, n}), full({n, n}, kInf)), full({n, n}, kNaN));
    Tensor stale = full({n * n}, kNaN);
    EXPECT_SAME(matmul_out(stale, ones({n * n, n}), ones({n})), full({n * n}, n, kFloat));
  }
}

/// Rows, depth and columns that reach each method, and each way to cut a product.
constexpr std::array<std::int64_t, 3> kProductShapes[] = {
    {130, 530, 70}, {50, 9, 2100}, {1700, 33, 20}, {2, 2500, 300},
    {301, 77, 3},   {7, 17001, 5}, {1, 140001, 1}};

void check_product_shapes(ScalarType left, ScalarType right) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (const auto& [m, k, n] : kProductShapes) {
    const Values a = random_values(left, {m, k}, Draw::Moderate, random);
    const Values b = random_values(right, {k, n}, Draw::Moderate, random);
    const Expected expected = reference::matmul(a, b, promoteTypes(left, right));
    for (const Layout first : {Layout::Dense, Layout::ColumnMajor}) {
      for (const Layout second : {Layout::Padded, Layout::ColumnMajor})
        ASSERT_TRUE(matches(mm(Placed(a, first).tensor(), Placed(b, second).tensor()), expected))
            << m << ' ' << first << second;
    }
  }
}

TEST(Matmul, EveryMethodMatchesTheReference) {
  const ThreadCount threads(3);
  const WithBackend own(MatmulBackend::Tenon);
  for (const auto& [left, right] : {std::pair{kBFloat16, kBFloat16},
                                    {kFloat, kHalf},
                                    {kBFloat16, kFloat},
                                    {kShort, kBFloat16},
                                    {kInt, kInt},
                                    {kChar, kChar},
                                    {kByte, kChar}})
    check_product_shapes(left, right);
}

TEST(Matmul, OpenBlasCanBeChosenIfItIsBuiltIn) {
#ifdef TENON_TEST_OPENBLAS
  const WithBackend external(MatmulBackend::OpenBlas);
  check_product_shapes(kFloat, kFloat);
  check_product_shapes(kDouble, kDouble);
#else
  EXPECT_ERROR(set_matmul_backend(MatmulBackend::OpenBlas), "built without OpenBLAS");
#endif
}

TEST(Matmul, BatchesOfSmallProductsMatchTheReference) {
  std::mt19937_64 random(8);  // NOLINT(bugprone-random-generator-seed): reproducible
  const ThreadCount threads(3);
  for (int trial = 0; trial < 60; ++trial) {
    const auto draw = [&](int most) { return static_cast<std::int64_t>(random() % most + 1); };
    const ScalarType dtype = kAllDtypes[trial % std::size(kAllDtypes)];
    const auto [batches, m, k, n] =
        std::array{draw(150), draw(14), draw(14), draw(trial % 4 == 0 ? 80 : 9)};
    const Values a = random_values(dtype, {draw(2), batches, m, k}, Draw::Moderate, random);
    const Values b =
        random_values(dtype, {trial % 5 == 0 ? 1 : batches, k, n}, Draw::Moderate, random);
    const Expected expected = reference::matmul(a, b, dtype);
    for (const Layout layout : kAllLayouts) {
      Placed out(expected.values, kAllLayouts[random() % std::size(kAllLayouts)]);
      matmul_out(out.tensor().zero_(),
                 Placed(a, kAllLayouts[random() % std::size(kAllLayouts)]).tensor(),
                 Placed(b, layout).tensor());
      ASSERT_TRUE(matches(out.tensor(), expected) && out.guards_intact()) << trial << layout;
    }
  }
}

TEST(Matmul, TheSameBitsOnAnyThreadCount) {
  const WithBackend own(MatmulBackend::Tenon);
  for (const auto& [m, k, n] : kProductShapes) {
    for (const ScalarType dtype : {kFloat, kBFloat16}) {
      const Tensor a = sample({m, k}, dtype);
      for (const Tensor& b : {sample({k, n}, dtype), sample({n, k}, dtype).t()}) {
        const auto product_on = [&](int count) {
          const ThreadCount threads(count);
          return a.mm(b);
        };
        for (const int count : {2, 3}) EXPECT_SAME(product_on(count), product_on(1)) << m;
      }
    }
  }
}

TEST(Products, AddedProductsRoundOnceAndIgnoreAnUnusedAddend) {
  const Tensor x = full({1, 2}, 300, kHalf);
  EXPECT_SAME(full({1}, -60000, kHalf).addmm(x, x.t(), 2, 1), literal({{60000}}, kHalf));
  EXPECT_SAME(full({1}, kNaN, kHalf).addmm(x, x.t(), 0, 0.25), literal({{45000}}, kHalf));
  EXPECT_SAME(ones({1}).addmm(full({1, 1}, kNaN), ones({1, 1}), 1, 0), ones({1, 1}));
  const Tensor square = literal({{1, 2}, {3, 4}});
  EXPECT_SAME(square.addmm_(square, square), literal({{8, 12}, {18, 26}}));
  EXPECT_ERROR(ones({2}).addmm_(square, square), "[2] cannot be added to a product of [2, 2]");
  EXPECT_ERROR(mm(square, square[0]), "expected 2 and 2 dims");
}

TEST(Matmul, Int64IsExactOnEitherSideOfWhatDoublesHold) {
  for (const int bits : {10, 23, 24, 27, 40}) {
    const Tensor a = (std::int64_t{1} << bits) - counting({33, 40}, kLong).remainder(97);
    const Tensor b = counting({40, 35}, kLong).remainder(89) - (std::int64_t{1} << bits);
    EXPECT_SAME(matmul(a, b), (a.unsqueeze(2) * b).sum(1)) << bits;
  }
}

}  // namespace
}  // namespace tenon::test
