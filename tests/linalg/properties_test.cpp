// Each factorisation satisfies its definition, at sizes on both sides of every change of algorithm.

#include <cmath>

#include "matrices.h"

namespace tenon::test {
namespace {

/// In epsilons, relative to the Frobenius norm of the input.
constexpr double kMaxError = 24;

void check_qr(const Tensor& a, const char* mode, double max_error = kMaxError) {
  const auto [q, r] = linalg_qr(a, mode);
  EXPECT_LT(measure_error(widen(q).matmul(widen(r)) - a, widen(a), a.dtype()), max_error) << "qr";
  EXPECT_LT(measure_orthogonality_error(q), max_error) << "qr";
  EXPECT_TRUE(equal(r, r.triu()));
}

void check_svd(const Tensor& a, bool full_matrices, double max_error = kMaxError) {
  const auto [u, values, vh] = linalg_svd(a, full_matrices);
  const std::int64_t count = values.size(-1);
  const Tensor product =
      (widen(u).narrow(-1, 0, count) * values.unsqueeze(-2)).matmul(widen(vh).narrow(-2, 0, count));
  EXPECT_LT(measure_error(product - a, widen(a), a.dtype()), max_error) << "svd";
  EXPECT_LT(measure_orthogonality_error(u), max_error) << "svd, u";
  EXPECT_LT(measure_orthogonality_error(vh.mH()), max_error) << "svd, vh";
  EXPECT_TRUE(equal(values, std::get<0>(values.abs().sort(-1, true))));
  EXPECT_LT(measure_error(widen(linalg_svdvals(a) - values).unsqueeze(-1), widen(a), a.dtype()),
            max_error);
}

void check_eigh(const Tensor& a) {
  const Tensor identity = eye(a.size(-1), kBool);
  const Tensor hermitian = widen(a.tril(-1) + a.tril(-1).mH() + where(identity, real(a), 0));
  // Only the lower triangle may be read.
  const Tensor input = where(ones_like(a, kBool).tril(), a, kNaN);
  const auto [values, vectors] = linalg_eigh(input);
  const Tensor residual = hermitian.matmul(widen(vectors)) - widen(vectors) * values.unsqueeze(-2);
  EXPECT_LT(measure_error(residual, hermitian, a.dtype()), kMaxError) << "eigh";
  EXPECT_LT(measure_orthogonality_error(vectors), kMaxError) << "eigh";
  EXPECT_TRUE(equal(values, std::get<0>(values.sort(-1))));
  EXPECT_TRUE(equal(linalg_eigvalsh(input.mH(), "U"), values));
}

void check_solution(const Tensor& a, const Tensor& x, const Tensor& b) {
  const Tensor bound = widen(a).abs().matmul(widen(x).abs());
  EXPECT_LT(measure_error(widen(a).matmul(widen(x)) - b, bound, a.dtype()), kMaxError) << "solve";
}

void check_elimination(const Tensor& a) {
  const std::int64_t size = a.size(-1);
  check_solution(a, linalg_inv(a), eye(size));
  for (const std::int64_t width : {1, 5, 70}) {
    Sizes sizes = a.sizes().vec();
    sizes.back() = width;
    const Tensor b = make_gaussian(sizes, a.dtype(), 2);
    check_solution(a, linalg_solve(a, b), b);
  }
  const Tensor gram = a.matmul(a.mH()) + eye(size, a.dtype()) * size;
  const Tensor lower = linalg_cholesky(where(ones_like(a, kBool).tril(), gram, kNaN));
  EXPECT_LT(measure_error(widen(lower).matmul(widen(lower).mH()) - gram, widen(gram), a.dtype()),
            kMaxError);
  EXPECT_TRUE(equal(lower, lower.tril()));
  const Tensor upper = linalg_cholesky(gram, true);
  EXPECT_LT(measure_error(widen(upper).mH() - lower, widen(lower), a.dtype()), kMaxError);
  // The rows of a triangular matrix, rotated by one, have a known determinant.
  const auto [sign, logarithm] = linalg_slogdet(lower.mH().roll(1, -2));
  const Tensor expected = widen(lower).diagonal(0, -2, -1).abs().log().sum(-1);
  EXPECT_TRUE(allclose(logarithm.to(kDouble), expected,
                       4 * get_epsilon(a.dtype()) * std::sqrt(size), 4 * get_epsilon(a.dtype())));
  EXPECT_TRUE(allclose(sign, full_like(sign, size % 2 == 1 ? 1 : -1)));
}

void check_square(const Tensor& a) {
  check_elimination(a);
  check_qr(a, "reduced");
  check_svd(a, false);
  check_eigh(a);
}

TEST(LinalgProperties, SquareMatrices) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const std::int64_t size :
         {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 16, 17, 24, 33, 50, 64, 97, 128, 203}) {
      SCOPED_TRACE(testing::Message() << dtype << ", size " << size);
      const Tensor a = make_gaussian({size, size}, dtype, size);
      check_square(size % 2 == 0 ? a : a.mT());
    }
  }
}

TEST(LinalgProperties, LargeMatrices) {
  check_square(make_gaussian({790, 790}, kFloat));
  check_square(make_gaussian({523, 523}, kComplexDouble));
}

TEST(LinalgProperties, BatchesInAnyLayout) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const std::int64_t size : {1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 17, 23, 32, 33}) {
      SCOPED_TRACE(testing::Message() << dtype << ", size " << size);
      const Tensor a = make_gaussian({2, 19, size, size}, dtype, size);
      const Tensor layouts[] = {a, a.mT(), a.transpose(0, 1), a.slice(1, {}, {}, -1)[0],
                                a.slice(2, {}, {}, -1)};
      check_square(layouts[size % std::size(layouts)]);
    }
  }
}

TEST(LinalgProperties, RectangularMatrices) {
  const Sizes shapes[] = {{1, 5},      {1, 100},    {2, 3},      {3, 8},   {21, 2, 7},
                          {21, 5, 16}, {21, 9, 30}, {3, 10, 40}, {10, 11}, {40, 59},
                          {40, 61},    {17, 300},   {130, 150}};
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const Sizes& shape : shapes) {
      const Tensor wide = make_gaussian(shape, dtype);
      for (const Tensor& a : {wide, wide.mT(), wide.mT().contiguous()}) {
        SCOPED_TRACE(testing::Message() << dtype << ' ' << a.sizes());
        check_qr(a, "reduced");
        check_qr(a, "complete");
        check_svd(a, false);
        check_svd(a, true);
      }
    }
  }
}

TEST(LinalgProperties, AccuracyDoesNotDependOnTheLongerSide) {
  for (const ScalarType dtype : {kFloat, kComplexFloat}) {
    manual_seed(1);
    for (const Tensor& a :
         {rand({1 << 20, 2}, dtype), rand({40001, 21}, dtype), rand({3, 100003}, dtype)}) {
      SCOPED_TRACE(testing::Message() << dtype << ' ' << a.sizes());
      check_qr(a, "reduced");
      check_svd(a, false);
    }
  }
}

TEST(LinalgProperties, DifficultMatrices) {
  for (const ScalarType dtype : kLinalgDtypes) {
    for (const std::int64_t size : {3, 6, 14, 21, 120}) {
      std::vector<Tensor> batch;
      for (const auto& [name, a] : make_difficult_matrices(size, dtype)) {
        SCOPED_TRACE(testing::Message() << dtype << ", size " << size << ", " << name);
        // With equal elements the rounding errors of a reflection are equal too, and add up.
        const double max_error = name == "ones" ? std::max<double>(size, kMaxError) : kMaxError;
        check_qr(a, "reduced", max_error);
        check_svd(a, false, max_error);
        check_eigh(a);
        batch.push_back(a);
      }
      if (size > 32) continue;
      SCOPED_TRACE(testing::Message() << dtype << ", size " << size << ", as a batch");
      check_qr(stack(batch), "reduced");
      check_svd(stack(batch), false);
      check_eigh(stack(batch));
    }
  }
}

TEST(LinalgProperties, RepeatedValuesInRandomBases) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    const Tensor q = std::get<0>(linalg_qr(make_gaussian({60, 60}, kDouble, seed)));
    const Tensor a = (q * (arange(60).remainder(3) - 1)).mm(q.t());
    check_svd(a, false);
    check_eigh(a);
  }
}

TEST(LinalgProperties, BroadcastSystems) {
  const std::pair<Sizes, Sizes> cases[] = {{{5, 5}, {7, 5, 2}},        {{3, 1, 20, 20}, {4, 20, 3}},
                                           {{4, 6, 6}, {3, 1, 6, 2}},  {{2, 3, 9, 9}, {9, 4}},
                                           {{1, 1, 12, 12}, {12, 40}}, {{5, 5}, {1, 5, 2}}};
  for (const auto& [a_sizes, b_sizes] : cases) {
    SCOPED_TRACE(testing::Message() << IntArrayRef(a_sizes) << ' ' << IntArrayRef(b_sizes));
    const Tensor a = make_gaussian(a_sizes, kDouble);
    const Tensor b = make_gaussian(b_sizes, kDouble, 2);
    const Tensor x = linalg_solve(a, b);
    EXPECT_EQ(x.sizes(), a.matmul(b).sizes());
    EXPECT_TRUE(x.mT().is_contiguous());
    check_solution(a, x, b);
  }
}

TEST(LinalgProperties, BitsDoNotDependOnTheThreadCount) {
  const auto compute_all = [](const Tensor& a, int thread_count) {
    const ThreadCount threads(thread_count);
    const auto [q, r] = linalg_qr(a);
    const auto [u, singular_values, vh] = linalg_svd(a, false);
    const Tensor gram = a.mH().matmul(a) + eye(a.size(-1));
    const auto [values, vectors] = linalg_eigh(gram);
    return std::vector{q,
                       r,
                       u,
                       singular_values,
                       vh,
                       gram,
                       values,
                       vectors,
                       linalg_cholesky(gram),
                       linalg_inv(gram),
                       std::get<1>(linalg_slogdet(gram)),
                       std::get<0>(linalg_lstsq(a, a + 1))};
  };
  const std::pair<Sizes, ScalarType> cases[] = {
      {{431, 417}, kDouble},        {{600, 577}, kFloat},  {{290, 261}, kComplexFloat},
      {{30011, 19}, kFloat},        {{4200, 600}, kFloat}, {{3001, 5, 5}, kFloat},
      {{5, 90, 70}, kComplexDouble}};
  for (const auto& [sizes, dtype] : cases) {
    const Tensor a = make_gaussian(sizes, dtype);
    const std::vector<Tensor> expected = compute_all(a, 1);
    for (const int thread_count : {2, 5}) {
      const std::vector<Tensor> actual = compute_all(a, thread_count);
      for (std::size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(equal(actual[i], expected[i]))
            << a.sizes() << ", result " << i << ", " << thread_count << " threads";
    }
  }
}

}  // namespace
}  // namespace tenon::test
