// `prod` of factors whose partial products overflow or underflow in some order of multiplication.

#include <cfenv>
#include <cmath>
#include <complex>

#include "../support/checks.h"
#include "../support/placement.h"

namespace tenon::test {
namespace {

/// The sign of the exponent of factor `i` of `count`. Half of the signs are positive.
using SignPattern = int (*)(std::int64_t i, std::int64_t count);
constexpr SignPattern kSignPatterns[] = {
    [](std::int64_t i, std::int64_t) { return i % 2 == 0 ? 1 : -1; },
    [](std::int64_t i, std::int64_t count) { return i < count / 2 ? 1 : -1; },
    [](std::int64_t i, std::int64_t count) { return i < count / 2 ? -1 : 1; }};

TEST(Prod, IsExactWhenPowersOfTwoCancel) {
  const std::pair<ScalarType, int> exponents[] = {{kHalf, 14},  {kBFloat16, 100}, {kFloat, 1},
                                                  {kFloat, 70}, {kDouble, 9},     {kDouble, 1000}};
  const std::pair<std::int64_t, std::int64_t> shapes[] = {{1, 1000}, {3, 4}, {37, 22}, {9, 600}};
  for (const auto& [dtype, exponent] : exponents) {
    for (const auto& [rows, cols] : shapes) {
      for (const SignPattern pattern : kSignPatterns) {
        // The first factor of each row has low bits, which a subnormal partial product would lose.
        const Real mantissa = -1 - epsilon_of(dtype);
        Values factors{dtype, {rows, cols}, {}};
        for (std::int64_t i = 0; i < rows * cols; ++i) {
          factors.data.push_back(
              std::ldexp(i % cols == 0 ? mantissa : 1, exponent * pattern(i % cols, cols)));
        }
        const Expected expected{{dtype, {rows}, std::vector<Real>(rows, mantissa)}, {}};
        for (const Layout layout : kAllLayouts) {
          Placed placed(factors, layout);
          EXPECT_TRUE(matches(placed.tensor().prod(1), expected))
              << dtype << ' ' << exponent << ' ' << rows << ' ' << layout;
          EXPECT_EQ(placed.tensor()[0].prod().item<double>(), mantissa);
        }
      }
    }
  }
}

TEST(Prod, RoundsResultsAtTheEndsOfTheRange) {
  const std::pair<Tensor, double> cases[] = {
      {literal({1e30, 1e30, 1e30}), kInf},
      {literal({1e30, -1e30, 1e30}), -kInf},
      {literal({1e-30, -1e-30, 1e-30}), -0.0},
      {literal({1e30, 0., 1e30, 1e30}).repeat({40}), 0},
      {literal({1e-30, kInf, 1e-30, 1e-30}).repeat({40}), kInf},
      {literal({1e30, 0., 1e30, kInf}), kNaN},
      {literal({1e30, kNaN, 1e30}), kNaN},
      {literal({0x1p-100, 0x1p50, 0x1p-99}), 0x1p-149}};
  for (const auto& [factors, expected] : cases) EXPECT_SAME(factors.prod(), literal(expected));
}

TEST(Prod, ScalesComplexFactors) {
  for (const ScalarType dtype : {kComplexFloat, kComplexDouble}) {
    // The product of each pair is i.
    const std::vector<std::complex<double>> pair = {{0x1p60, 0x1p60}, {0x1p-61, 0x1p-61}};
    const Tensor factors = tensor(pair, dtype).repeat({501});
    EXPECT_EQ(factors.prod().item<std::complex<double>>(), std::complex<double>(0, 1));
    const Tensor columns = factors.view({501, 2}).t().reshape({-1, 1}).repeat({1, 40});
    EXPECT_TRUE(equal(columns.prod(0), full({40}, std::complex<double>(0, 1), dtype)));
  }
}

TEST(Prod, DetectsOverflowOnAnyThread) {
  constexpr std::int64_t kCount = 1 << 22;
  for (const int thread_count : {1, 2, 3}) {
    const ThreadCount threads(thread_count);
    for (const std::int64_t first : {std::int64_t{0}, kCount - 1024}) {
      const Tensor x = ones({kCount});
      x.narrow(0, first, 1024).copy_(literal({4., .25}).repeat({512}));
      EXPECT_SAME(x.prod(), literal(1.));
      EXPECT_SAME(x.view({-1, 1024}).prod(1), ones({kCount / 1024}));
    }
  }
}

TEST(Prod, KeepsTheCallersExceptionFlags) {
  const Tensor x = literal({2., .5}).repeat({500});
  volatile float large = 1e38F;
  std::feclearexcept(FE_ALL_EXCEPT);
  large = large * large;
  EXPECT_SAME(x.prod(), literal(1.));
  EXPECT_NE(std::fetestexcept(FE_OVERFLOW), 0);
}

}  // namespace
}  // namespace tenon::test
