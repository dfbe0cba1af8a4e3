#pragma once

// The ops behind linalg.h. Each processes a batch of float32, float64 or complex matrices.

#include "kernel_args.h"
#include "op.h"

namespace tenon {

/// Input matrices, `batch_stride` bytes apart. Each is contiguous, by rows or by columns.
struct MatrixBatch {
  Matrix first;
  std::int64_t batch_stride;
};

/// The statuses that every op may report. 0 is success, and each op defines the positive ones.
inline constexpr std::int64_t kNonFiniteInput = -1;
inline constexpr std::int64_t kNoConvergence = -2;

struct LinalgArgs {
  ScalarType dtype;
  /// Of `[rows, cols]`. Neither size is 0.
  MatrixBatch a;
  /// Right-hand sides of `[rows, width]`.
  MatrixBatch b;
  /// Contiguous batches of numbers, vectors or column-major matrices. Null if not requested.
  std::byte* outputs[3];
  /// One per matrix, in host memory.
  std::int64_t* statuses;
  std::int64_t batch_count;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t width;
};

using LinalgOp = Op<LinalgArgs>;

namespace ops {

/// Writes the X of `a X = b`; if `b` has no data, it is the identity. A positive status is the
/// index, counted from 1, of the first pivot that is 0.
extern LinalgOp solve;
/// Writes the determinant; or its sign and the logarithm of its magnitude, as outputs 1 and 2.
extern LinalgOp determinant;
/// Reads the lower triangle of `a`, and writes L. A positive status is the order of the first
/// leading minor that is not positive and finite.
extern LinalgOp cholesky;
/// Writes R of `[width, cols]` and, optionally, Q of `[rows, width]`. `width` is `min(rows, cols)`
/// or `rows`.
extern LinalgOp qr;
/// Writes the singular values and, optionally, U of `[rows, min(rows, width)]` and V^H of
/// `[min(cols, width), cols]`. `width` is the smaller or the larger of `rows` and `cols`.
extern LinalgOp svd;
/// Reads the lower triangle of `a`, and writes the eigenvalues and, optionally, the eigenvectors.
extern LinalgOp eigh;

}  // namespace ops

namespace detail {
/// Registers the CPU kernels of these ops. It is separate from `ensure_builtins`, so that the
/// linker can drop them from a program that calls none. The functions of linalg.h call it.
void register_linalg_builtins();
}  // namespace detail

}  // namespace tenon
