// Representable results of `pow`, `exp2`, `log2` and `log10`, and limits of activations.

#include <cmath>

#include "../support/checks.h"

namespace tenon::test {
namespace {

/// Arguments and exact results, of which only those that `dtype` represents are kept.
struct ExactCases {
  void add(Real first_argument, Real second_argument, Real result) {
    for (const Real value : {first_argument, second_argument, result}) {
      if (!std::isfinite(value) || round_float(dtype, value) != value) return;
    }
    first.push_back(first_argument);
    second.push_back(second_argument);
    results.push_back(result);
  }
  Tensor to_tensor(const std::vector<Real>& values) const {
    return tensor_of({dtype, {std::ssize(values)}, values});
  }

  ScalarType dtype;
  std::vector<Real> first = {};
  std::vector<Real> second = {};
  std::vector<Real> results = {};
};

/// Every representable power has the form `(root^d)^(n/d) = root^n`, where `d` is a power of two.
ExactCases make_exact_powers(ScalarType dtype) {
  ExactCases cases{dtype};
  for (std::int64_t odd = 3; odd < 1 << 27; odd += odd < 300 ? 2 : odd / 100 * 2) {
    // `long double` holds these exactly.
    std::vector<Real> powers = {1};
    while (powers.back() < 0x1p53L) powers.push_back(powers.back() * odd);
    for (int d = 1; d < std::ssize(powers); d *= 2) {
      for (int n = 1; n < std::ssize(powers); ++n) {
        for (const int shift : {0, -1, -std::ilogb(odd), 100 / n, -149 / n, 960 / n, -1074 / n}) {
          const Real base = std::ldexp(powers[d], shift * d);
          const Real result = std::ldexp(powers[n], shift * n);
          if (base == 0) continue;
          cases.add(base, static_cast<Real>(n) / d, result);
          if (d == 1) cases.add(-base, n, n % 2 == 0 ? result : -result);
        }
      }
    }
  }
  for (const int base_log : {1, -1, 2, 3, -7, 16, -128, 1000, -1024}) {
    for (int log = -1074; log < 1024; ++log) {
      if (log * 1024 % base_log == 0)
        cases.add(std::ldexp(1.0L, base_log), static_cast<Real>(log) / base_log,
                  std::ldexp(1.0L, log));
    }
  }
  return cases;
}

TEST(Pow, IsExactWhereTheResultIsRepresentable) {
  for (const ScalarType dtype : kFloatDtypes) {
    const ExactCases cases = make_exact_powers(dtype);
    const Tensor bases = cases.to_tensor(cases.first);
    const Tensor exponents = cases.to_tensor(cases.second);
    const Tensor expected = cases.to_tensor(cases.results);
    ASSERT_GT(expected.numel(), 500);
    EXPECT_SAME(pow(bases, exponents), expected);
    for (const double exponent : {-2.0, -1.0, -0.5, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 11.0}) {
      const Tensor mask = exponents == exponent;
      EXPECT_SAME(pow(bases.masked_select(mask), exponent), expected.masked_select(mask));
    }
    for (const double base : {2.0, 3.0, 0.5, 9.0}) {
      const Tensor mask = bases == base;
      EXPECT_SAME(pow(base, exponents.masked_select(mask)), expected.masked_select(mask));
    }
  }
  EXPECT_SAME(pow(literal({10.}), literal({3.})).to(kLong), literal({1000}));
  EXPECT_SAME(pow(tensor({2., 3.}), tensor({11., 1.})).to(kLong), literal({2048, 3}));
}

TEST(Pow, DoesNotRoundAnIntegerExponent) {
  constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();
  for (const ScalarType dtype : kFloatDtypes) {
    const Values bases =
        convert_values(dtype, {kDouble, {8}, {-1, 1, -2, -0.5, -0.0, -kInf, kNaN, 3}});
    for (const std::int64_t exponent :
         Sizes{16777217, 16777218, -16777217, (1LL << 53) + 1, kMax, -kMax, -kMax - 1}) {
      Expected expected{bases, {}};
      // For these bases, any exponent this large with the same sign and parity gives the same
      // power.
      const auto equivalent = static_cast<double>(exponent % 2 + (exponent < 0 ? -10000 : 10000));
      for (Real& value : expected.values.data)
        value = std::pow(static_cast<double>(value), equivalent);
      Tensor x = tensor_of(bases);
      EXPECT_TRUE(matches(pow(x, exponent), expected)) << dtype << ' ' << exponent;
      EXPECT_TRUE(matches(pow(x, full({8}, exponent)), expected)) << dtype << ' ' << exponent;
      EXPECT_TRUE(matches(x.pow_(exponent), expected)) << dtype << ' ' << exponent;
    }
  }
  EXPECT_SAME(pow(full({1}, -1.F), 16777217.0), literal({-1.}));
  EXPECT_SAME(pow(-1.0, tensor({16777217, 2, 3})), literal({-1., 1., -1.}));
  const Real base = 1 + 0x1p-23L;
  const Real power = std::pow(base, 700000031.0L);
  EXPECT_TRUE(matches(pow(full({1}, static_cast<float>(base)), 700000031),
                      {{kFloat, {1}, {power}}, {power * 0x1p-23L}}));
}

TEST(Pow, ALargeExponentDoesNotChangeOtherElements) {
  const Tensor bases = sample({200});
  const Tensor exponents = arange(200) % 23;
  const Tensor expected = pow(bases, exponents).slice(0, 1);
  exponents[0] = 16777217;
  EXPECT_SAME(pow(bases, exponents).slice(0, 1), expected);
}

TEST(Logarithms, AreExactOnPowersOfTheirBase) {
  for (const ScalarType dtype : kFloatDtypes) {
    ExactCases twos{dtype};
    for (int log = -1074; log < 1024; ++log) twos.add(log, 0, std::ldexp(1.0L, log));
    EXPECT_SAME(exp2(twos.to_tensor(twos.first)), twos.to_tensor(twos.results));
    EXPECT_SAME(log2(twos.to_tensor(twos.results)), twos.to_tensor(twos.first));
    ExactCases tens{dtype};
    Real power = 1;
    for (int log = 0; log <= 22; ++log, power *= 10) tens.add(log, 0, power);
    EXPECT_SAME(log10(tens.to_tensor(tens.results)), tens.to_tensor(tens.first));
    EXPECT_SAME(pow(10, tens.to_tensor(tens.first)), tens.to_tensor(tens.results));
  }
}

TEST(GatedActivations, GiveTheirLimitsAtInfinity) {
  for (const ScalarType dtype : kFloatDtypes) {
    const Tensor x = literal({-kInf, -6e4, kInf, kNaN}, dtype).repeat({9});
    for (const Tensor& result : {gelu(x), gelu(x, "tanh"), silu(x), hardswish(x)})
      EXPECT_SAME(result, literal({-0.0, -0.0, kInf, kNaN}, dtype).repeat({9}));
  }
}

}  // namespace
}  // namespace tenon::test
