#pragma once

// Cholesky factorisation, by recursion on the columns of a column-major matrix.

#include "triangular.h"

namespace tenon::cpu::linalg {

/// Factors the leading columns of a Hermitian matrix in place. Returns the status of
/// `ops::cholesky`.
template <class T>
Index factor_cholesky_columns(const MatrixView<T>& panel) {
  if (panel.cols <= kLeafSize<T>) {
    const VectorLoops<T>& loops = get_loops<T>();
    for (Index j = 0; j < panel.cols; ++j) {
      T coefficients[kLeafSize<T>];
      for (Index k = 0; k < j; ++k) coefficients[k] = conjugate(panel(j, k));
      T* column = &panel(j, j);
      const Index length = panel.rows - j;
      loops.accumulate(column, panel.block(j, 0, length, j).column_vectors(), coefficients, -1);
      const RealOf<T> pivot = std::real(*column);
      if (!(pivot > 0) || std::isinf(pivot)) return j + 1;
      *column = std::sqrt(pivot);
      loops.divide(column + 1, length - 1, std::real(*column));
    }
    return 0;
  }
  const Index split = split_size<T>(panel.cols);
  if (const Index status = factor_cholesky_columns(panel.col_range(0, split))) return status;
  const MatrixView<T> trailing = panel.tail(split, split);
  const MatrixView<T> below = panel.block(split, 0, trailing.rows, split);
  subtract_lower_product(trailing, below, below.row_range(0, trailing.cols).adjoint());
  const Index status = factor_cholesky_columns(trailing);
  return status == 0 ? 0 : split + status;
}

/// `ops::cholesky` on one matrix.
template <class T>
Index compute_cholesky(const MatrixView<T>& lower, const MatrixView<T>& a) {
  const PaddedRows<T> storage(a.cols, a.rows);
  const MatrixView<T> work = storage.get_padded().transposed();
  copy_lower_triangle(work, a);
  RealOf<T> magnitude = 0;
  for (Index i = 0; i < a.rows; ++i) magnitude = std::max(magnitude, std::real(work(i, i)));
  const int exponent = choose_scale_exponent(magnitude, -kMaxExponent<T> / 2, kMaxExponent<T>) / 2;
  scale_matrix(work, 2 * exponent);
  if (const Index status = factor_cholesky_columns(work)) return status;
  for (Index col = 0; col < a.cols; ++col) {
    fill_zero(&lower(0, col), col);
    std::copy_n(&work(col, col), a.rows - col, &lower(col, col));
  }
  scale_matrix(lower, -exponent);
  return 0;
}

}  // namespace tenon::cpu::linalg
