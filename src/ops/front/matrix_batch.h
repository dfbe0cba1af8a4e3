#pragma once

// What the ops of linalg.h share: checks, output allocation and the kernel launch.

#include <tenon/base/host_memory.h>
#include <tenon/dispatch/linalg_ops.h>

#include "../../plan/matmul.h"
#include "checks.h"
#include "operands.h"

namespace tenon::detail {

inline void check_matrices(const char* op, const Tensor& a) {
  check_defined(op, a);
  if (a.dtype() != kFloat && a.dtype() != kDouble && !a.is_complex())
    fail("{}: expected float32, float64 or a complex dtype, got {}; convert with to()", op,
         a.dtype());
  if (a.dim() < 2) fail("{}: expected a matrix or a batch of them, got {}", op, a.sizes());
}

inline void check_square_matrices(const char* op, const Tensor& a) {
  check_matrices(op, a);
  if (a.size(-2) != a.size(-1)) fail("{}: expected square matrices, got {}", op, a.sizes());
}

inline DimVector append_sizes(IntArrayRef batch_sizes, IntArrayRef trailing_sizes) {
  DimVector sizes(batch_sizes);
  sizes.append(trailing_sizes);
  return sizes;
}

/// Uninitialised column-major matrices, with the dtype, device and batch sizes of `like`.
inline Tensor allocate_matrices(const Tensor& like, std::int64_t rows, std::int64_t cols) {
  return new_tensor(append_sizes(plan::batch_part(like.sizes()), {cols, rows}), like.dtype(),
                    like.device())
      .mT();
}

/// `count` uninitialised real values per matrix of `like`.
inline Tensor allocate_real_vectors(const Tensor& like, std::int64_t count) {
  return new_tensor(append_sizes(plan::batch_part(like.sizes()), {count}),
                    toRealValueType(like.dtype()), like.device());
}

/// Matrices in a layout that `MatrixBatch` can describe. They are copied only if necessary.
class MatrixBatchInput {
 public:
  /// An undefined tensor gives a batch without data.
  explicit MatrixBatchInput(const Tensor& matrices) {
    if (!matrices.defined()) return;
    const std::int64_t rows = matrices.size(-2);
    const std::int64_t cols = matrices.size(-1);
    owner_ = matrices.dim() > 3 ? matrices.reshape({-1, rows, cols}) : matrices;
    const auto has_strides = [&](std::int64_t row_stride, std::int64_t col_stride) {
      return (rows == 1 || owner_.stride(-2) == row_stride) &&
             (cols == 1 || owner_.stride(-1) == col_stride);
    };
    const bool is_column_major = has_strides(1, rows);
    if (!is_column_major && !has_strides(cols, 1)) owner_ = owner_.contiguous();
    const std::int64_t bytes = owner_.element_size();
    batch_ = {{owner_.impl().data(), is_column_major ? bytes : cols * bytes,
               is_column_major ? rows * bytes : bytes, owner_.dtype()},
              byte_stride(owner_, -3)};
  }

  const MatrixBatch& get() const { return batch_; }

 private:
  Tensor owner_;
  MatrixBatch batch_{};
};

/// The first matrix whose status is not 0.
struct MatrixFailure {
  /// "the matrix", or "matrix 3 of the batch".
  std::string matrix_name;
  std::int64_t index;
  std::int64_t status;
};

/// Runs `op`, unless `a` is empty. Undefined tensors are absent operands. Throws for the statuses
/// that all ops share, and returns any other failure.
inline std::optional<MatrixFailure> run_linalg_op(const char* name, const LinalgOp& op,
                                                  const Tensor& a,
                                                  std::initializer_list<Tensor> outputs,
                                                  std::int64_t width = 0, const Tensor& b = {}) {
  if (!op.has_kernel(a.device(), a.dtype())) register_linalg_builtins();
  const Kernel<LinalgArgs>& kernel = op.kernel(a.device(), a.dtype());
  if (a.numel() == 0 || a.is_meta()) return {};
  const MatrixBatchInput a_input(a);
  const MatrixBatchInput b_input(b);
  const std::int64_t count = product(plan::batch_part(a.sizes()));
  const HostBuffer statuses(count * sizeof(std::int64_t));
  LinalgArgs args{a.dtype(),
                  a_input.get(),
                  b_input.get(),
                  {},
                  reinterpret_cast<std::int64_t*>(statuses.data()),
                  count,
                  a.size(-2),
                  a.size(-1),
                  width};
  for (std::size_t i = 0; i < outputs.size(); ++i)
    args.outputs[i] = outputs.begin()[i].impl().data();
  kernel.run(kernel, args);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t status = args.statuses[i];
    if (status == 0) continue;
    std::string matrix_name =
        a.dim() == 2 ? "the matrix" : "matrix " + std::to_string(i) + " of the batch";
    if (status == kNonFiniteInput) fail("{}: {} holds NaN or infinity", name, matrix_name);
    if (status == kNoConvergence)
      fail("{}: the iteration on {} did not converge", name, matrix_name);
    return MatrixFailure{std::move(matrix_name), i, status};
  }
  return {};
}

}  // namespace tenon::detail
