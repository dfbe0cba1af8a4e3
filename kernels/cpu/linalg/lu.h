#pragma once

// LU factorisation with partial pivoting.

#include "triangular.h"

namespace tenon::cpu::linalg {

/// Factors a square row-major matrix in place, by recursion on its columns. Row-major storage makes
/// row swaps and triangular solves vector operations.
template <class T>
class LuFactorization {
 public:
  /// Step i swaps rows i and `pivot_rows[i]`. A column whose pivot is 0 is not divided. `a` may
  /// have extra columns of zeros.
  static void factor(const MatrixView<T>& a, Index* pivot_rows) {
    LuFactorization(a, pivot_rows).factor_columns(0, a.rows);
  }

 private:
  LuFactorization(const MatrixView<T>& a, Index* pivot_rows)
      : a_(a), pivot_rows_(pivot_rows), leaf_(get_leaf_stride(a.rows) * kLeafSize<T>) {}

  void factor_columns(Index first, Index count) const {
    if (count <= kLeafSize<T>) return factor_leaf(first, count);
    const Index split = split_size<T>(count);
    const Index middle = first + split;
    factor_columns(first, split);
    const Index width = (first + count == a_.rows ? a_.cols : first + count) - middle;
    const MatrixView<T> upper = a_.block(first, middle, split, width);
    solve_triangular<Triangle::UnitLower>(a_.block(first, first, split, split), upper);
    subtract_product(a_.block(middle, middle, a_.rows - middle, width),
                     a_.block(middle, first, a_.rows - middle, split), upper);
    factor_columns(middle, count - split);
  }

  /// Works on a column-major copy, in which the pivot search is a vector operation.
  void factor_leaf(Index first, Index count) const {
    const MatrixView<T> original = a_.block(first, first, a_.rows - first, count);
    const Index lanes = get_loops<T>().gemm->lanes;
    const MatrixView<T> panel{leaf_.data(), original.rows, count, 1,
                              get_leaf_stride(original.rows)};
    for (Index col = 0; original.rows % lanes != 0 && col < count; ++col)
      fill_zero(&panel(original.rows / lanes * lanes, col), lanes);
    copy_matrix(panel, original);
    get_loops<T>().factor_lu_panel(a_.tail(first, 0).row_vectors(), first, panel.column_vectors(),
                                   pivot_rows_ + first);
    copy_matrix(original, panel);
    for (Index j = first; j < first + count; ++j) pivot_rows_[j] += first;
  }

  /// An odd multiple of the widest vector's length.
  static Index get_leaf_stride(Index row_count) {
    constexpr Index kUnit = kHostAlignment / sizeof(RealOf<T>);
    return (ceil_div(row_count, kUnit) | 1) * kUnit;
  }

  MatrixView<T> a_;
  Index* pivot_rows_;
  WorkArray<T> leaf_;
};

}  // namespace tenon::cpu::linalg
