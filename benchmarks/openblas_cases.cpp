// The products that OpenBLAS has, called directly, into an existing output.

#include <cblas.h>

#include <complex>

#include "product_shapes.h"

namespace bench {

namespace {

/// 0 or 1 as BLAS takes it: by address if it is complex.
template <class T, int kValue>
auto factor() {
  static constexpr T kFactor = kValue;
  if constexpr (std::is_floating_point_v<T>) {
    return kFactor;
  } else {
    return &kFactor;
  }
}

/// As `make` fills an operand of `rows` by `cols` in memory.
template <class T>
std::vector<T> input(std::int64_t rows, std::int64_t cols, unsigned which) {
  const std::vector<float> values = input_values(rows * cols, which);
  std::vector<T> entries(values.begin(), values.end());
  if constexpr (!std::is_floating_point_v<T>) {
    for (std::int64_t i = 0; i < rows * cols; ++i)
      entries[i].imag(values[(rows - 1 - i / cols) * cols + i % cols]);
  }
  return entries;
}

template <class T, auto kGemm, auto kGemv>
void add_product(const ProductShape& shape) {
  add_case(shape.name, [=] {
    auto call = [m = static_cast<int>(shape.m), n = static_cast<int>(shape.n),
                 k = static_cast<int>(shape.k), ta = shape.transposes_a, tb = shape.transposes_b,
                 a = shape.transposes_a ? input<T>(shape.k, shape.m, 0)
                                        : input<T>(shape.m, shape.k, 0),
                 b = shape.transposes_b ? input<T>(shape.n, shape.k, 1)
                                        : input<T>(shape.k, shape.n, 1),
                 c = input<T>(shape.m, shape.n, 2)]() mutable {
      const auto zero = factor<T, 0>();
      const auto one = factor<T, 1>();
      if (n == 1) {
        kGemv(CblasRowMajor, CblasNoTrans, m, k, one, a.data(), k, b.data(), 1, zero, c.data(), 1);
      } else if (m == 1) {
        kGemv(CblasRowMajor, CblasTrans, k, n, one, b.data(), n, a.data(), 1, zero, c.data(), 1);
      } else {
        kGemm(CblasRowMajor, ta ? CblasTrans : CblasNoTrans, tb ? CblasTrans : CblasNoTrans, m, n,
              k, one, a.data(), ta ? m : k, b.data(), tb ? k : n, zero, c.data(), n);
      }
      return c.data();
    };
    const T* result = call();
    std::vector<double> magnitudes(shape.m * shape.n);
    for (std::size_t i = 0; i < magnitudes.size(); ++i) magnitudes[i] = std::abs(result[i]);
    return Prepared{timed(call), checksum(magnitudes.data(), shape.m * shape.n), ""};
  });
}

}  // namespace

std::string add_cases() {
  openblas_set_num_threads(thread_count());
  for (const ProductShape& shape : product_shapes()) {
    if (shape.dtype == "f32") add_product<float, cblas_sgemm, cblas_sgemv>(shape);
    if (shape.dtype == "f64") add_product<double, cblas_dgemm, cblas_dgemv>(shape);
    if (shape.dtype == "c64") add_product<std::complex<float>, cblas_cgemm, cblas_cgemv>(shape);
    if (shape.dtype == "c128") add_product<std::complex<double>, cblas_zgemm, cblas_zgemv>(shape);
  }
  return std::string("OpenBLAS's kernel: ") + openblas_get_corename();
}

}  // namespace bench
