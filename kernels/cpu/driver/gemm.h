#pragma once

#include <tenon/dispatch/network_ops.h>

#include <atomic>

#include "primitives.h"

namespace tenon::cpu {

/// `c[m, n] = a[m, k] b[k, n]`, or `+=`. No size is 0.
struct Product {
  Matrix c;
  Matrix a;
  Matrix b;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  bool accumulates;

  /// The product that gives the transpose of `c`.
  Product transposed() const {
    return {c.transposed(), b.transposed(), a.transposed(), n, m, k, accumulates};
  }
};

/// The most float32 terms that are added one after another. Each addition may lose 2^-24 of the
/// total, and a product must stay within 1e-5. A complex term takes two additions.
constexpr std::int64_t longest_run(ScalarType dtype) { return dtype == kComplexFloat ? 64 : 128; }

void run_matmul(const Kernel<MatmulArgs>& kernel, const MatmulArgs& args);

/// A tier's part of a matrix product. In all of its loops `c` has dense rows of `math_dtype`.
struct GemmKernel : Kernel<MatmulArgs> {
  /// Loops that read `b` as it is stored, in one dtype.
  struct Reader {
    /// Writes `k` dense rows of `n` as panels.
    void (*pack)(std::byte* panels, const Matrix& b, std::int64_t k, std::int64_t n);
    /// For a few dense rows of `a`, and `b` with dense columns.
    void (*dots)(const Product& product);
    /// For a few rows of `a`, and `b` with dense rows.
    void (*sweep)(const Product& product);
  };

  constexpr GemmKernel() : Kernel(run_matmul) {}

  /// Null unless `b` can be read in `dtype`.
  const Reader* reader(ScalarType dtype) const {
    const Reader& found = readers[dtype == math_dtype  ? 0
                                  : dtype == kHalf     ? 1
                                  : dtype == kBFloat16 ? 2
                                  : dtype == kByte     ? 3
                                  : dtype == kChar     ? 4
                                                       : 5];
    return found.pack != nullptr ? &found : nullptr;
  }

  ScalarType math_dtype = kBool;
  std::int64_t lanes = 0;
  /// The register tile. A panel of `b` is as wide.
  std::int64_t tile_rows = 0;
  std::int64_t tile_cols = 0;
  /// How much of `b` to pack at once, so that it stays in the second-level cache.
  std::int64_t packed_bytes = 0;
  /// `b` is a series of panels with dense rows, `panel_stride` bytes apart. `a` may have any
  /// strides.
  void (*multiply)(const Product& product, std::int64_t panel_stride) = nullptr;
  /// The same at each point of `batch`, whose strides are those of c, a and b. `b` has dense rows,
  /// and `k` is at most `longest_run`.
  void (*multiply_each)(const Product& product, const LoopDim& batch) = nullptr;
  /// `sums += more`, over dense runs.
  void (*merge)(void* sums, const void* more, std::int64_t count) = nullptr;
  Reader readers[6] = {};
};

void run_linear(const Kernel<LinearArgs>& kernel, const LinearArgs& args);

struct LinearKernel : Kernel<LinearArgs> {
  constexpr explicit LinearKernel(const GemmKernel& products)
      : Kernel(run_linear), gemm(products) {}
  const GemmKernel& gemm;
};

inline bool has_math_rows(const GemmKernel& kernel, const Matrix& matrix, std::int64_t cols) {
  return matrix.dtype == kernel.math_dtype && has_dense_rows(matrix, cols);
}

/// A library that can take over products. It has threads of its own.
struct ExternalGemm {
  bool (*supports)(const Product& product);
  void (*multiply)(const Product& product);
};

/// Null until the user first chooses an external back end.
extern std::atomic<const ExternalGemm*> external_gemm;

}  // namespace tenon::cpu
