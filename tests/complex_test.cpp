// Complex tensors against std::complex<long double>, on every tier, layout and tail length.

#include <cmath>
#include <complex>

#include "support/checks.h"

namespace tenon::test {
namespace {

using Z = std::complex<long double>;
using Z64 = std::complex<double>;
constexpr ScalarType kComplexDtypes[] = {kComplexFloat, kComplexDouble};

/// The elements of a complex or floating tensor, read through its strides.
std::vector<Z> numbers_of(const Tensor& tensor) {
  const ScalarType part = toRealValueType(tensor.dtype());
  std::vector<Z> numbers;
  for (const std::int64_t offset : offsets_of(tensor.sizes().vec(), tensor.strides().vec())) {
    const auto* element =
        static_cast<const std::byte*>(tensor.const_data_ptr()) + offset * tensor.element_size();
    numbers.emplace_back(decode(part, element),
                         tensor.is_complex() ? decode(part, element + item_bytes(part)) : 0);
  }
  return numbers;
}

Tensor complex_sample(Sizes sizes, ScalarType dtype, std::uint64_t seed = 1) {
  sizes.push_back(2);
  return view_as_complex(sample(sizes, toRealValueType(dtype), seed));
}

/// The same values dense, column-major, reversed, and with gaps.
std::vector<Tensor> layouts_of(const Tensor& matrix) {
  return {matrix, matrix.t().contiguous().t(), matrix.flip(1).slice(1, {}, {}, -1),
          matrix.repeat_interleave(3, 1).slice(1, 0, {}, 3)};
}

/// Each number is within `epsilons` of the expected one's modulus, or of `scale` if that is given.
testing::AssertionResult near(const Tensor& actual, const std::vector<Z>& expected, Real epsilons,
                              Real scale = 0) {
  const ScalarType part = toRealValueType(actual.dtype());
  const std::vector<Z> numbers = numbers_of(actual);
  if (numbers.size() != expected.size()) return testing::AssertionFailure() << actual.sizes();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Real bound = epsilons * epsilon_of(part) * (scale > 0 ? scale : std::abs(expected[i]));
    if (!(std::abs(numbers[i] - expected[i]) <= bound + tiniest_of(part)))
      return testing::AssertionFailure() << i << ": " << numbers[i] << " against " << expected[i];
  }
  return testing::AssertionSuccess();
}

struct ElementwiseRow {
  const char* name;
  Tensor (*call)(const Tensor& a, const Tensor& b);
  Z (*definition)(Z a, Z b);
  Real epsilons;
  bool gives_real = false;
};

#define CALL(...) [](const Tensor& a, [[maybe_unused]] const Tensor& b) { return __VA_ARGS__; }
#define IS(...) [](Z a, [[maybe_unused]] Z b) -> Z { return __VA_ARGS__; }

const ElementwiseRow kElementwiseRows[] = {
    {"add", CALL(a + b), IS(a + b), 1},
    {"sub", CALL(a - b), IS(a - b), 1},
    {"mul", CALL(a * b), IS(a * b), 2},
    {"div", CALL(a / b), IS(a / b), 3},
    {"add alpha", CALL((a * 0).add(b, Z64(2, -3))), IS(a * 0.0L + b * Z(2, -3)), 2},
    {"sub alpha", CALL((a * 0).sub(b, Z64(2, -3))), IS(a * 0.0L - b * Z(2, -3)), 2},
    {"scalar first", CALL(Z64(0.5, 2) / a), IS(Z(0.5, 2) / a), 3},
    {"scalar second", CALL(a * Z64(0.5, 2)), IS(a * Z(0.5, 2)), 2},
    {"with a real tensor", CALL(a - real(b)), IS(a - b.real()), 1},
    {"in place", CALL(a.clone().mul_(b)), IS(a * b), 2},
    {"neg", CALL(-a), IS(-a), 0},
    {"conj", CALL(a.conj()), IS(std::conj(a)), 0},
    {"square", CALL(a.square()), IS(a * a), 2},
    {"reciprocal", CALL(a.reciprocal()), IS(1.0L / a), 3},
    {"exp", CALL(a.exp()), IS(std::exp(a)), 4},
    {"sgn", CALL(a.sgn()), IS(a / std::abs(a)), 3},
    {"abs", CALL(a.abs()), IS(std::abs(a)), 2, true},
    {"angle", CALL(a.angle()), IS(std::arg(a)), 4, true},
    {"imag", CALL(imag(a).clone()), IS(a.imag()), 0, true},
    {"complex", CALL(complex(imag(a), real(b))), IS(Z(a.imag(), b.real())), 0},
    {"polar", CALL(polar(real(a), real(b))), IS(a.real() * std::exp(Z(0, b.real()))), 3},
    {"where", CALL(where(real(a) > 0, a, b)), IS(a.real() > 0 ? a : b), 0},
    {"fill", CALL(full_like(a, Z64(1, -2))), IS(a * 0.0L + Z(1, -2)), 0},
};

TEST(Complex, ElementwiseOpsMatchTheReference) {
  std::vector<Sizes> shapes{{37, 70}};
  for (std::int64_t cols = 1; cols <= 82; cols += cols < 34 ? 1 : 16) shapes.push_back({2, cols});
  for (const ScalarType dtype : kComplexDtypes) {
    for (const Sizes& sizes : shapes) {
      // Never zero, so that every op is defined.
      const Tensor a = complex_sample(sizes, dtype, 1) + Z64(0x1p-12, 0);
      const Tensor b = complex_sample(sizes, dtype, 2) + Z64(0x1p-12, 0);
      const std::vector<Z> second = numbers_of(b);
      for (const ElementwiseRow& row : kElementwiseRows) {
        std::vector<Z> expected = numbers_of(a);
        for (std::size_t i = 0; i < expected.size(); ++i)
          expected[i] = row.definition(expected[i], second[i]);
        const Tensor dense = row.call(a, b);
        ASSERT_EQ(dense.dtype(), row.gives_real ? toRealValueType(dtype) : dtype) << row.name;
        ASSERT_TRUE(near(dense, expected, row.epsilons)) << row.name << dense.sizes();
        for (const Tensor& placed : layouts_of(a))
          ASSERT_EQ(numbers_of(row.call(placed, b)), numbers_of(dense)) << row.name;
      }
    }
  }
}

TEST(Complex, LargeOutputsStreamWhole) {
  // An odd number of cache lines, which is not a whole number of complex vectors.
  const Tensor a = full({(3 << 20) + 12}, Z64(3, -4), kComplexDouble);
  EXPECT_EQ((a + a == Z64(6, -8)).sum().item<std::int64_t>(), a.numel());
  EXPECT_EQ((a.abs() == 5).sum().item<std::int64_t>(), a.numel());
}

TEST(Complex, NothingOverflowsOnTheWay) {
  for (const auto& [dtype, huge, tiny] :
       {std::tuple{kComplexFloat, 0x1p125, 0x1p-149}, {kComplexDouble, 0x1p1021, 0x1p-1074}}) {
    for (const double unit : {huge, tiny}) {
      const Tensor z = full({1}, Z64(3 * unit, 4 * unit), dtype);
      EXPECT_EQ(z.abs().item<double>(), 5 * unit);
      EXPECT_TRUE(near(z * 1.75 / (z * 1.75), {Z(1)}, 2)) << unit;
      EXPECT_TRUE(near(z / z.conj(), {Z(-7, 24) / 25.0L}, 3)) << unit;
    }
  }
  EXPECT_TRUE(near(full({1}, Z64(89, 0.75)).exp(), {std::exp(Z(89, 0.75))}, 4));
  EXPECT_TRUE(near(full({1}, Z64(0x1p-100, 0)) * 0x1p200, {Z(0x1p100)}, 0));
  EXPECT_EQ((full({1}, Z64(41, 82)) / 41).item<Z64>(), Z64(1, 2));
  const Tensor lopsided = full({1}, Z64(2e38, 1e-45), kComplexFloat);
  EXPECT_TRUE(same(lopsided / 1, lopsided));
  const Tensor huge = full({1}, Z64(3e38, 3e38));
  EXPECT_FALSE(allclose(huge / 3, huge));
  EXPECT_TRUE(near(huge.sgn(), {std::polar(1.0L, std::atan(1.0L))}, 3));
  EXPECT_TRUE(near(linalg_vector_norm(huge, 2, {}, false, kComplexDouble),
                   {std::abs(numbers_of(huge)[0])}, 2));
  const Tensor z = complex_sample({50}, kComplexFloat);
  EXPECT_EQ(imag(z.vdot(z)).item<double>(), 0);
  EXPECT_FALSE(imag(z * z.conj()).any().item<bool>());
}

TEST(Complex, SpecialValues) {
  const Tensor z =
      tensor({Z64(kInf, 0), Z64(-kInf, kNaN), Z64(kNaN, 0), Z64(0, kInf), Z64(-1, -0.0)});
  EXPECT_SAME(z.abs(), tensor({kInf, kInf, kNaN, kInf, 1.0}));
  EXPECT_TRUE(same(z.slice(0, 0, 4).exp(),
                   tensor({Z64(kInf, 0), Z64(0, 0), Z64(kNaN, 0), Z64(kNaN, kNaN)})));
  EXPECT_SAME(z[-1].angle(), literal(-M_PI, kDouble));
  EXPECT_SAME(z.isnan(), literal({false, true, true, false, false}));
  EXPECT_SAME(z.isinf(), literal({true, true, false, true, false}));
  EXPECT_SAME(z.isfinite(), literal({false, false, false, false, true}));
  EXPECT_SAME(isclose(z, z + 1e-9), literal({true, false, false, false, true}));
  EXPECT_TRUE(
      same(tensor({Z64(1, -2), Z64(0, 0)}) / 0, tensor({Z64(kInf, -kInf), Z64(kNaN, kNaN)})));
}

TEST(Complex, PromotionAndScalars) {
  const Tensor z = ones({1}, kComplexFloat);
  EXPECT_EQ((z + ones({1}, kDouble)).dtype(), kComplexDouble);
  EXPECT_EQ((z + ones({}, kComplexDouble)).dtype(), kComplexFloat);
  EXPECT_EQ((ones({1}, kDouble) * z[0]).dtype(), kComplexDouble);
  EXPECT_EQ((ones({1}, kHalf) * Z64(0, 1)).dtype(), kComplexFloat);
  EXPECT_EQ((ones({1}, kLong) * Z64(0, 1)).item<Z64>(), Z64(0, 1));
  EXPECT_EQ(linspace(0, Z64(2, -4), 3)[1].item<Z64>(), Z64(1, -2));
  EXPECT_EQ(z.item<float>(), 1);
  EXPECT_ERROR((z * Z64(0, 1)).item<float>(), "(0+1j) does not fit in float32");
  EXPECT_ERROR(ones({1}).fill_(Z64(1, 1)), "does not fit in float32");
  EXPECT_ERROR(ones({1}).add_(z), "the result is complex64");
  EXPECT_ERROR(ones({1}).add(ones({1}), Z64(0, 1)), "cannot be the complex number");
  for (const char* reduce : {"sum", "mean"})
    EXPECT_ERROR(z.scatter_reduce_(0, zeros({1}, kLong), z, reduce, false),
                 "no kernel for complex64");
  EXPECT_EQ(z.item<Z64>(), Z64(1, 0));
  EXPECT_ERROR(z < z, "lt: no kernel for complex64");
  EXPECT_ERROR(imag(ones({1})), "imag: expected a complex dtype");
}

TEST(Complex, CastsKeepTheRealPart) {
  for (const ScalarType dtype : kComplexDtypes) {
    const Tensor z = complex_sample({3, 301}, dtype) * 20;
    for (const ScalarType other : kAllDtypes) {
      const Tensor x = sample({3, 301}, other);
      const Tensor part = x.to(toRealValueType(dtype));
      EXPECT_TRUE(same(x.to(dtype), complex(part, zeros_like(part)))) << other;
      if (other != kBool) {
        EXPECT_SAME(z.to(other), real(z).to(other));
      }
    }
  }
  EXPECT_SAME(tensor({Z64(0, 1), Z64(0, 0), Z64(1, 0)}).to(kBool), literal({true, false, true}));
  EXPECT_EQ(tensor({Z64(0.1, 0.2)}).to(kComplexFloat).item<Z64>(), Z64(0.1F, 0.2F));
}

TEST(Complex, ViewsShareMemory) {
  std::vector<Z64> memory{{1, 2}, {3, 4}};
  const Tensor z = from_blob(memory.data(), {2});
  imag(z).fill_(9);
  view_as_complex(view_as_real(z))[0] = Z64(5, 6);
  EXPECT_EQ(memory, (std::vector<Z64>{{5, 6}, {3, 9}}));
  EXPECT_EQ((z.accessor<Z64, 1>()[1]), Z64(3, 9));
  // Rule 6.
  z.mul_(imag(z).slice(0, {}, {}, -1));
  EXPECT_EQ(memory, (std::vector<Z64>{{45, 54}, {18, 54}}));
  struct alignas(16) {
    double before;
    Z64 values[1];
  } const misaligned{0, {{1, 2}}};
  EXPECT_EQ(tensor(ArrayRef<Z64>(misaligned.values)).item<Z64>(), Z64(1, 2));
  EXPECT_ERROR(from_blob(misaligned.values, {1}), "aligned to 16 bytes");
  EXPECT_ERROR(from_blob(Sizes{1}.data(), {1}, kComplexFloat), "the pointer is to int64");
  EXPECT_ERROR(view_as_complex(ones({3})), "a last dim of 2");
}

TEST(Complex, PrintsAsNumpyDoes) {
  EXPECT_EQ(to_string(tensor({Z64(1, 2), Z64(-0.5, -10.25)})),
            "tensor([ 1.  +2.j  , -0.5-10.25j], dtype=complex128)");
}

TEST(Complex, SumsMatchTheReference) {
  for (const ScalarType dtype : kComplexDtypes) {
    for (const Sizes& sizes : {Sizes{1, 1}, {3, 5}, {40, 50}, {2, 20001}, {1500, 3}, {20, 1100}}) {
      const Tensor z = complex_sample(sizes, dtype);
      const std::vector<Z> numbers = numbers_of(z);
      std::vector<Z> totals[3] = {std::vector<Z>(sizes[1]), std::vector<Z>(sizes[0]), {Z()}};
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        totals[0][i % sizes[1]] += numbers[i];
        totals[1][i / sizes[1]] += numbers[i];
        totals[2][0] += numbers[i];
      }
      for (const Tensor& placed : layouts_of(z)) {
        ASSERT_TRUE(near(placed.sum(0), totals[0], 8, sizes[0]));
        ASSERT_TRUE(near(placed.sum(1), totals[1], 8, sizes[1]));
        ASSERT_TRUE(near(placed.sum(), totals[2], 8, z.numel()));
      }
    }
  }
}

std::vector<Z> product_of(const Tensor& a, const Tensor& b) {
  const std::vector<Z> x = numbers_of(a);
  const std::vector<Z> y = numbers_of(b);
  const auto [m, k, n] = std::array{a.size(0), a.size(1), b.size(1)};
  std::vector<Z> sums(m * n);
  for (std::int64_t i = 0; i < m * n; ++i) {
    for (std::int64_t j = 0; j < k; ++j) sums[i] += x[i / n * k + j] * y[j * n + i % n];
  }
  return sums;
}

TEST(Complex, ProductsMatchTheReference) {
  const ThreadCount threads(3);
  std::vector<MatmulBackend> backends{MatmulBackend::Tenon};
#ifdef TENON_TEST_OPENBLAS
  backends.push_back(MatmulBackend::OpenBlas);
#endif
  for (const ScalarType dtype : kComplexDtypes) {
    for (const auto& [m, k, n] : {std::array<std::int64_t, 3>{1, 1, 1},
                                  {2, 2, 700},
                                  {7, 5, 19},
                                  {50, 300, 71},
                                  {2, 600, 300},
                                  {301, 77, 1},
                                  {3, 9001, 5}}) {
      const Tensor a = complex_sample({m, k}, dtype, 1);
      const Tensor b = complex_sample({k, n}, dtype, 2);
      const std::vector<Z> expected = product_of(a, b);
      for (const MatmulBackend backend : backends) {
        const WithBackend chosen(backend);
        for (const Tensor& left : layouts_of(a)) {
          for (const Tensor& right : layouts_of(b))
            ASSERT_TRUE(near(left.mm(right), expected, 16, k)) << dtype << ' ' << m;
        }
      }
      ASSERT_TRUE(near(real(a).mm(b), product_of(real(a), b), 16, k));
      ASSERT_TRUE(near(einsum("ji,kj->ik", {a.t(), b.t()}), expected, 16, k));
      ASSERT_TRUE(near(tensordot(a.t(), b, {0}, {0}), expected, 16, k));
      const WithBackend own(MatmulBackend::Tenon);
      const Tensor shared = a.mm(b);
      const ThreadCount alone(1);
      ASSERT_TRUE(same(a.mm(b), shared));
    }
  }
}

TEST(Complex, LongSumsDoNotDrift) {
  const Tensor tenths = full({1 << 22}, Z64(0.1, -0.1));
  const Tensor units = full({1 << 22, 5}, Z64(1, 1));
  const Z total = numbers_of(tenths[0])[0] * 0x1p22L;
  EXPECT_TRUE(near(tenths.sum(), {total}, 1e-6 / epsilon_of(kFloat)));
  const Real bound = 1e-5 / epsilon_of(kFloat);
  EXPECT_TRUE(near(tenths.dot(units.select(1, 0)), {total * Z(1, 1)}, bound));
  EXPECT_TRUE(near(tenths.vdot(tenths), {std::norm(total) * 0x1p-22L}, bound));
  EXPECT_TRUE(near(tenths.expand({5, -1}).mm(units), std::vector(25, total * Z(1, 1)), bound));
}

TEST(Complex, FactorsMultiplyBack) {
  for (const ScalarType dtype : kComplexDtypes) {
    const Tensor a = complex_sample({2, 40, 30}, dtype);
    const Tensor gram = a.mH().matmul(a);
    const Tensor b = complex_sample({2, 30, 3}, dtype, 2);
    const auto gives = [](const Tensor& actual, const Tensor& expected) {
      return near(actual, numbers_of(expected), 200, expected.abs().max().item<double>());
    };
    const auto [q, r] = linalg_qr(a);
    EXPECT_TRUE(gives(q.matmul(r), a));
    const auto [u, values, vh] = linalg_svd(a, false);
    EXPECT_EQ(values.dtype(), toRealValueType(dtype));
    EXPECT_TRUE(gives((u * values.unsqueeze(-2)).matmul(vh), a));
    const auto [energies, states] = linalg_eigh(gram, "U");
    EXPECT_TRUE(gives(gram.matmul(states), states * energies.unsqueeze(-2)));
    const Tensor upper = linalg_cholesky(gram, true);
    EXPECT_TRUE(gives(upper.mH().matmul(upper), gram));
    EXPECT_TRUE(gives(linalg_solve(gram, gram.matmul(b)), b));
    EXPECT_TRUE(gives(std::get<0>(linalg_lstsq(a, a.matmul(b))), b));
  }
  const Tensor swap = tensor({{Z64(0, 0), Z64(0, 2)}, {Z64(3, 0), Z64(0, 0)}});
  EXPECT_EQ(linalg_det(swap).item<Z64>(), Z64(0, -6));
  EXPECT_EQ(std::get<0>(linalg_slogdet(swap)).item<Z64>(), Z64(0, -1));
  EXPECT_ERROR(linalg_svd(swap * kInf), "NaN or infinity");
}

}  // namespace
}  // namespace tenon::test
