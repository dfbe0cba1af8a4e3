#include <array>
#include <cmath>
#include <numbers>

#include "matrices.h"

namespace tenon::test {
namespace {

TEST(Linalg, FailuresNameTheMatrixAndTheCause) {
  const Tensor batch = stack({eye(2), ones({2, 2})});
  EXPECT_ERROR(linalg_inv(batch), "linalg_inv: matrix 1 of the batch is singular: pivot 2 is 0");
  EXPECT_ERROR(linalg_cholesky(batch), "matrix 1 of the batch is not positive definite");
  EXPECT_ERROR(linalg_inv(batch[1]), "linalg_inv: the matrix is singular: pivot 2 is 0");
  EXPECT_SAME(linalg_det(batch), literal({1.0, 0.0}));
  EXPECT_ERROR(linalg_det(ones({2, 3})), "expected square matrices, got [2, 3]");
  EXPECT_ERROR(linalg_solve(eye(2), ones({3})), "[3] is not a right-hand side for [2, 2]");
  EXPECT_ERROR(linalg_qr(eye(2, kHalf)),
               "expected float32, float64 or a complex dtype, got float16");
}

TEST(Linalg, RefusesResultsThatCannotFitInMemory) {
  EXPECT_ERROR(linalg_inv(ones({}).expand({1 << 24, 1 << 24})), "out of memory");
  EXPECT_ERROR(linalg_eigh(ones({}).expand({1 << 20, 20001, 20001})), "out of memory");
  EXPECT_ERROR(linalg_svd(ones({}).expand({1 << 20, 20001, 30000})), "out of memory");
}

TEST(Linalg, NonFiniteMatricesNeverHang) {
  for (const double special : {kNaN, kInf}) {
    const Tensor a = (eye(30) + 0.01).index_put_({7, 3}, special);
    EXPECT_ERROR(linalg_svd(a), "NaN or infinity");
    EXPECT_ERROR(linalg_eigh(a), "NaN or infinity");
    EXPECT_ERROR(linalg_cholesky(a), "NaN or infinity");
    EXPECT_ERROR(linalg_lstsq(a, ones({30})), "NaN or infinity");
    EXPECT_TRUE(linalg_eigvalsh(a, "U").isfinite().all().item<bool>());
    EXPECT_FALSE(std::get<1>(linalg_qr(a)).isfinite().all().item<bool>());
    EXPECT_FALSE(linalg_det(a).isfinite().item<bool>());
  }
}

TEST(Linalg, DeterminantsKeepTheirSignAndRange) {
  EXPECT_SAME(linalg_det(literal({{0.0, 2.0}, {3.0, 0.0}})), literal(-6.0));
  EXPECT_FLOAT_EQ(linalg_det(literal({1e30, 1e30, 1e-30, 1e-30}).diag()).item<float>(), 1);
  const Tensor subnormal = tensor({{0x1p-1030, 1.0}, {0x1p-1031, 2.0}});
  EXPECT_SAME(linalg_det(subnormal), full({}, 0x1.8p-1030, kDouble));
  const Tensor large = eye(20, kDouble);
  large.slice(0, 0, 2).slice(1, 0, 2).copy_(subnormal);
  EXPECT_SAME(linalg_det(large), full({}, 0x1.8p-1030, kDouble));
  const auto [sign, log] = linalg_slogdet(-10 * eye(101));
  EXPECT_SAME(sign, literal(-1.0));
  EXPECT_FLOAT_EQ(log.item<float>(), 101 * std::log(10.0F));
}

TEST(Linalg, SolvesBatchesThatNeedPivotingAtEverySmallSize) {
  for (std::int64_t n = 1; n <= 14; ++n) {
    const Tensor a = (sample({200, n, n}, kDouble) / 100 + eye(n)).roll(1, 1);
    const Tensor x = sample({200, n, 3}, kDouble, 2);
    EXPECT_TRUE(allclose(linalg_solve(a, a.matmul(x)), x, 1e-12, 1e-12)) << n;
    EXPECT_SAME(std::get<0>(linalg_slogdet(a)), full({200}, n % 2 == 1 ? 1 : -1, kDouble)) << n;
  }
}

TEST(Linalg, LeastSquaresGivesTheSmallestSolution) {
  const auto [solution, residuals, rank, values] =
      linalg_lstsq(ones({3, 2}, kDouble), tensor({1.0, 2.0, 3.0}), {}, "gelsd");
  EXPECT_TRUE(allclose(solution, ones({2}, kDouble)));
  EXPECT_SAME(rank, literal(1));
  EXPECT_EQ(residuals.numel(), 0);
  EXPECT_TRUE(
      allclose(std::get<0>(linalg_lstsq(literal({1.0, 1e-8}).diag(), ones({2}), {}, "gels")),
               literal({1.0, 1e8})));
  EXPECT_ERROR(linalg_lstsq(ones({4, 4}), ones({4}), {}, "gels"), "needs full rank");
  EXPECT_ERROR(linalg_lstsq(full({4, 1}, 2e38), ones({4, 1})), "overflows float32");
}

TEST(Linalg, LeastSquaresFindsTheRankOnEitherSideOfTheCutoff) {
  for (const std::int64_t n : {2, 7, 40}) {
    const auto [u, ignored, vt] = linalg_svd(sample({3, n + 5, n}, kDouble), false);
    const Tensor b = sample({2, 1, n + 5, 3}, kDouble, 2);
    for (const double smallest : {0.5, 1e-3, 1.1e-6, 0.9e-6, 0.0}) {
      SCOPED_TRACE(testing::Message() << n << " columns, down to " << smallest);
      const Tensor values = ones({n}, kDouble).index_put_({-1}, smallest);
      const std::int64_t rank = smallest > 1e-6 ? n : n - 1;
      const Tensor expected =
          (vt.mT() / values).narrow(-1, 0, rank).matmul(u.narrow(-1, 0, rank).mT().matmul(b));
      const auto fit = linalg_lstsq((u * values).matmul(vt), b, 1e-6);
      EXPECT_LT(((std::get<0>(fit) - expected).norm() / expected.norm()).item<double>(), 1e-7);
      EXPECT_SAME(std::get<2>(fit), full({2, 3}, rank));
    }
  }
}

TEST(Linalg, LeastSquaresWorksAtTheEndsOfTheRange) {
  for (const double scale : {3e38, 1e-37}) {
    const Tensor a = literal({{1.0}, {0.25}}) * scale;
    EXPECT_NEAR(std::get<0>(linalg_lstsq(a, a / 2)).item<double>(), 0.5, 1e-6) << scale;
  }
}

/// A single matrix, a batch in vector lanes, and sizes for the blocked algorithms.
const Sizes kBatchesAndSizes[] = {{1, 4}, {19, 4}, {19, 12}, {1, 12}, {1, 40}};

TEST(Linalg, NonFiniteMatricesAreFoundInAnyLane) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const Sizes& sizes : kBatchesAndSizes) {
      const Tensor a = eye(sizes[1], dtype).repeat({sizes[0], 1, 1});
      a.index_put_({-1, 3, 1}, kNaN);
      const std::string message =
          "matrix " + std::to_string(sizes[0] - 1) + " of the batch holds NaN or infinity";
      EXPECT_ERROR(linalg_svdvals(a), message);
      EXPECT_ERROR(linalg_eigvalsh(a), message);
      EXPECT_ERROR(linalg_cholesky(a), message);
      EXPECT_EQ(linalg_det(a).isnan().sum().item<int>(), 1);
      EXPECT_EQ(linalg_inv(a).isnan().flatten(1).any(1).sum().item<int>(), 1);
      EXPECT_EQ(linalg_det(a.mT()).isnan().sum().item<int>(), 1);
    }
  }
}

TEST(Linalg, DeterminantsDoNotOverflowOnTheWay) {
  for (const ScalarType dtype : kLinalgDtypes) {
    const double large = toRealValueType(dtype) == kFloat ? 0x1p100 : 0x1p600;
    for (const Sizes& sizes : kBatchesAndSizes) {
      const Tensor scales =
          cat({full({sizes[1] / 2}, large, dtype), full({sizes[1] / 2}, 1 / large, dtype)});
      EXPECT_SAME(linalg_det(scales.diag().repeat({sizes[0], 1, 1})), ones({sizes[0]}, dtype));
      const Tensor a =
          make_gaussian({sizes[0], sizes[1], sizes[1]}, dtype) / sizes[1] + eye(sizes[1]);
      const double tolerance = 64 * get_epsilon(dtype);
      EXPECT_TRUE(allclose(linalg_det(a * scales), linalg_det(a), tolerance, 0))
          << dtype << ' ' << a.sizes();
      EXPECT_TRUE(allclose(linalg_det(a * scales.unsqueeze(1)), linalg_det(a), tolerance, 0))
          << dtype << ' ' << a.sizes();
    }
  }
}

TEST(Linalg, ResultsScaleWithMatricesAtTheEndsOfTheRange) {
  for (const ScalarType dtype : kLinalgDtypes) {
    const bool is_single = toRealValueType(dtype) == kFloat;
    for (const Sizes& sizes : kBatchesAndSizes) {
      // Small integers, which stay exact as subnormal numbers. The norm is under 2^10.
      const std::int64_t size = sizes[1];
      manual_seed(1);
      const Tensor a = randint(-4, 5, {sizes[0], size, size}).to(dtype) + eye(size) * 512;
      const Tensor b = a.sum(-1, true);
      for (const int exponent :
           is_single ? std::array{-141, -90, 90, 118} : std::array{-1040, -700, 700, 1014}) {
        SCOPED_TRACE(testing::Message() << dtype << ' ' << a.sizes() << ", 2^" << exponent);
        const auto scale = [](const Tensor& tensor, int power) {
          return tensor * std::ldexp(1.0, power / 2) * std::ldexp(1.0, power - power / 2);
        };
        const double tolerance = 64 * get_epsilon(dtype);
        const double subnormal_error = std::ldexp(1.0, (is_single ? -149 : -1074) - exponent);
        const auto expect_scaled = [&](const Tensor& actual, const Tensor& expected) {
          EXPECT_TRUE(
              allclose(scale(actual, -exponent), expected, 0, 512 * tolerance + subnormal_error));
        };
        const Tensor scaled = scale(a, exponent);
        EXPECT_TRUE(allclose(linalg_solve(scaled, scale(b, exponent)), ones_like(b), tolerance, 0));
        EXPECT_TRUE(allclose(std::get<1>(linalg_slogdet(scaled)),
                             std::get<1>(linalg_slogdet(a)) + size * exponent * std::numbers::ln2,
                             tolerance, 0));
        expect_scaled(linalg_svdvals(scaled), linalg_svdvals(a));
        expect_scaled(linalg_eigvalsh(scaled), linalg_eigvalsh(a));
        expect_scaled(std::get<1>(linalg_qr(scaled)), std::get<1>(linalg_qr(a)));
        EXPECT_TRUE(
            allclose(std::get<0>(linalg_qr(scaled)), std::get<0>(linalg_qr(a)), 0, tolerance));
        const int even_exponent = exponent - exponent % 2;
        EXPECT_TRUE(allclose(scale(linalg_cholesky(scale(a, even_exponent)), -even_exponent / 2),
                             linalg_cholesky(a), 0, 32 * tolerance));
      }
    }
  }
}

TEST(Linalg, SolutionsDoNotOverflowOrUnderflowOnTheWay) {
  for (const ScalarType dtype : kLinalgDtypes) {
    const double unit = toRealValueType(dtype) == kFloat ? 0x1p50 : 0x1p450;
    for (const Sizes& sizes : kBatchesAndSizes) {
      for (const double scale : {unit, 1 / unit}) {
        const Tensor a = (eye(sizes[1], dtype) * scale).expand({sizes[0], -1, -1});
        EXPECT_TRUE(
            equal(linalg_solve(a, full(sizes, scale * scale, dtype)), full(sizes, scale, dtype)));
      }
    }
  }
}

TEST(Linalg, ScalingDoesNotFlushAPivot) {
  for (const double large : {0x1p73, 0x1p83}) {
    const Tensor a =
        tensor({{1.0, 1.0, 0.0}, {0.0, 1.1 / large, large}, {0.0, 0.0, large}}, kFloat);
    EXPECT_FLOAT_EQ(linalg_det(a).item<float>(), 1.1F);
    EXPECT_TRUE(allclose(linalg_solve(a, tensor({2.0, 1.1 / large, 0.0}, kFloat)),
                         literal({1.0, 1.0, 0.0})));
  }
  for (int exponent = -120; exponent < 120; exponent += 4) {
    const Tensor a = full({37, 37}, std::ldexp(1.0, exponent), kFloat);
    EXPECT_TRUE(allclose(std::get<0>(linalg_lstsq(a, a[0])), full({37}, 1 / 37.0), 1e-4))
        << exponent;
  }
}

TEST(Linalg, ExtremeElementsOutsideTheFactoredPartAreHandled) {
  const Tensor hermitian =
      complex(literal({{2.0, 1.0}, {1.0, 2.0}}), literal({{1e30, 0.0}, {0.0, 0.0}}));
  EXPECT_TRUE(allclose(linalg_eigvalsh(hermitian), literal({1.0, 3.0})));
  const Tensor wide = literal({{1.0, 0.0, 2e38}, {1.0, 1.0, 2e38}});
  EXPECT_FLOAT_EQ(std::get<1>(linalg_qr(wide))[0][2].item<float>(), -2e38F * std::sqrt(2.0F));
  EXPECT_EQ(std::get<0>(linalg_qr(empty({0, 1 << 24, 0}), "complete")).numel(), 0);
}

TEST(Linalg, DiagonalMatricesHaveExactSpectra) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const Sizes& sizes : kBatchesAndSizes) {
      const Tensor values = (arange(sizes[1], kDouble) * (60.0 / sizes[1]) - 60)
                                .exp()
                                .to(toRealValueType(dtype))
                                .expand(sizes);
      const Tensor a = (eye(sizes[1]) * values.roll(1, 1).unsqueeze(1)).to(dtype);
      EXPECT_SAME(linalg_eigvalsh(a), values);
      EXPECT_SAME(linalg_svdvals(-a), values.flip(1));
    }
  }
}

TEST(Linalg, SmallMatricesWithProportionalRowsAreExactlySingular) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const Tensor& a :
         {tensor({{1, 2}, {3, 6}}), tensor({{49, 1, 7}, {2, 5, 3}, {49, 1, 7}})}) {
      EXPECT_SAME(linalg_det(a.to(dtype)), zeros({}, dtype));
      EXPECT_ERROR(linalg_inv(a.to(dtype)), "is singular");
    }
  }
}

}  // namespace
}  // namespace tenon::test
