#include "openblas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <tenon/base/error.h>

#include <atomic>
#include <complex>
#include <limits>

#include "../driver/primitives.h"

namespace tenon::cpu {

namespace {

constexpr std::int64_t kLargestBlasInt = std::numeric_limits<int>::max();

static_assert(sizeof(blasint) == sizeof(int), "Tenon needs an OpenBLAS with 32-bit integers");

constexpr const char* kOpenBlasName = "libopenblas.so.0";

/// The addresses of the routines for float32, float64, complex64 and complex128.
constinit std::atomic<void*> gemm_routines[4] = {};
constinit std::atomic<void*> gemv_routines[4] = {};

/// A matrix as row-major BLAS describes it.
struct BlasLayout {
  CBLAS_TRANSPOSE transpose;
  /// 0 if BLAS cannot address the matrix.
  int leading;
};

/// OpenBLAS only prints a bad argument, so nothing reaches it unless this gives it a leading size.
BlasLayout blas_layout(const Matrix& matrix, std::int64_t rows, std::int64_t cols) {
  const auto leading = [](const Matrix& stored, std::int64_t height, std::int64_t width) {
    const std::int64_t step = height == 1 ? width : stored.row_stride / item_bytes(stored.dtype);
    return has_dense_rows(stored, width) && step >= width && step <= kLargestBlasInt
               ? static_cast<int>(step)
               : 0;
  };
  if (const int step = leading(matrix, rows, cols)) return {CblasNoTrans, step};
  return {CblasTrans, leading(matrix.transposed(), cols, rows)};
}

bool blas_supports(const Product& product) {
  const ScalarType dtype = product.c.dtype;
  return (dtype == kFloat || dtype == kDouble || isComplexType(dtype)) &&
         product.a.dtype == dtype && product.b.dtype == dtype && product.m <= kLargestBlasInt &&
         product.n <= kLargestBlasInt && product.k <= kLargestBlasInt &&
         blas_layout(product.a, product.m, product.k).leading != 0 &&
         blas_layout(product.b, product.k, product.n).leading != 0 &&
         blas_layout(product.c, product.m, product.n).leading != 0;
}

template <class T, class Gemm, class Gemv>
void call_blas(const Product& product) {
  constexpr std::size_t kIndex = index_of(dtype_of<T>) - index_of(kFloat);
  auto* gemm = reinterpret_cast<Gemm*>(gemm_routines[kIndex].load());
  auto* gemv = reinterpret_cast<Gemv*>(gemv_routines[kIndex].load());
  const BlasLayout a = blas_layout(product.a, product.m, product.k);
  const BlasLayout b = blas_layout(product.b, product.k, product.n);
  const BlasLayout c = blas_layout(product.c, product.m, product.n);
  const auto data = [](const Matrix& matrix) { return reinterpret_cast<T*>(matrix.data); };
  const auto m = static_cast<int>(product.m);
  const auto n = static_cast<int>(product.n);
  const auto k = static_cast<int>(product.k);
  // The complex routines take their factors by address.
  static constexpr T kFactors[] = {0, 1};
  const auto factor = [](bool is_one) {
    if constexpr (ComplexNumber<T>) {
      return &kFactors[is_one ? 1 : 0];
    } else {
      return kFactors[is_one ? 1 : 0];
    }
  };
  const auto alpha = factor(true);
  const auto beta = factor(product.accumulates);
  if (m > 1) {
    gemm(CblasRowMajor, a.transpose, b.transpose, m, n, k, alpha, data(product.a), a.leading,
         data(product.b), b.leading, beta, data(product.c), c.leading);
    return;
  }
  // A row times a matrix is the transposed matrix times a column.
  const bool stored_as_is = b.transpose == CblasNoTrans;
  gemv(CblasRowMajor, stored_as_is ? CblasTrans : CblasNoTrans, stored_as_is ? k : n,
       stored_as_is ? n : k, alpha, data(product.b), b.leading, data(product.a),
       a.transpose == CblasNoTrans ? 1 : a.leading, beta, data(product.c), 1);
}

void blas_multiply(const Product& product) {
  switch (product.c.dtype) {
    case kFloat: return call_blas<float, decltype(cblas_sgemm), decltype(cblas_sgemv)>(product);
    case kDouble: return call_blas<double, decltype(cblas_dgemm), decltype(cblas_dgemv)>(product);
    case kComplexFloat:
      return call_blas<std::complex<float>, decltype(cblas_cgemm), decltype(cblas_cgemv)>(product);
    default:
      return call_blas<std::complex<double>, decltype(cblas_zgemm), decltype(cblas_zgemv)>(product);
  }
}

constexpr ExternalGemm kOpenBlasGemm{blas_supports, blas_multiply};

void* find_openblas_symbol(void* library, const std::string& name) {
  void* address = dlsym(library, name.c_str());
  if (address == nullptr) fail("set_matmul_backend: {} has no function {}", kOpenBlasName, name);
  return address;
}

}  // namespace

const ExternalGemm& load_openblas() {
  void* library = dlopen(kOpenBlasName, RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) fail("set_matmul_backend: cannot load OpenBLAS: {}", dlerror());
  const std::string_view config = reinterpret_cast<decltype(openblas_get_config)*>(
      find_openblas_symbol(library, "openblas_get_config"))();
  if (config.contains("USE64BITINT"))
    fail("set_matmul_backend: {} has 64-bit integers; expected 32-bit ones", kOpenBlasName);
  for (std::size_t i = 0; i < std::size(gemm_routines); ++i) {
    const std::string prefix = std::string("cblas_") + "sdcz"[i];
    gemm_routines[i] = find_openblas_symbol(library, prefix + "gemm");
    gemv_routines[i] = find_openblas_symbol(library, prefix + "gemv");
  }
  return kOpenBlasGemm;
}

}  // namespace tenon::cpu
