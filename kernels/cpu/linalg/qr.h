#pragma once

// Householder QR factorisation, in blocks of columns that are each factored by recursion.

#include "householder.h"

namespace tenon::cpu::linalg {

template <class T>
class QrFactorization {
 public:
  /// Overwrites the column-major `a` with reflectors, and writes R to the column-major `r`, which
  /// has from `min(a.rows, a.cols)` to `a.rows` rows. `get_q` is valid only if `needs_q`.
  QrFactorization(const MatrixView<T>& a, const MatrixView<T>& r, bool needs_q)
      : a_(a), r_(r), q_(a.col_range(0, std::min(a.rows, a.cols))) {
    for (Index block = 0; block < q_.get_block_count(); ++block) {
      const Index start = q_.get_start(block);
      const MatrixView<T> t = q_.get_factor(block);
      factor_columns(start, t, needs_q || start + t.cols < a.cols);
      update_columns(start, t, a.cols - start - t.cols);
    }
    if (a.cols > a.rows) copy_matrix(r.tail(0, a.rows), a.tail(0, a.rows));
  }

  const ReflectorSequence<T>& get_q() const { return q_; }

 private:
  MatrixView<T> get_panel(Index first, Index count) const {
    return a_.block(first, first, a_.rows - first, count);
  }

  /// Applies the reflectors from `first`, whose block factor is `t`, to the next `count` columns.
  void update_columns(Index first, const MatrixView<T>& t, Index count) const {
    const MatrixView<T> v = get_panel(first, t.cols);
    apply_block_reflector(v, t.adjoint(), a_.block(first, first + t.cols, v.rows, count), v.rows);
  }

  /// Factors `t.cols` columns from `first`, and writes their block factor to `t` if `needs_t`.
  void factor_columns(Index first, const MatrixView<T>& t, bool needs_t) const {
    if (t.cols <= kReflectorLeafSize) return factor_leaf(first, t, needs_t);
    const Index split = split_reflectors(t.cols);
    const MatrixView<T> leading = t.block(0, 0, split, split);
    factor_columns(first, leading, true);
    update_columns(first, leading, t.cols - split);
    factor_columns(first + split, t.tail(split, split), needs_t);
    if (needs_t) join_block_factors(get_panel(first, t.cols), t, split);
  }

  void factor_leaf(Index first, const MatrixView<T>& t, bool needs_t) const {
    const MatrixView<T> panel = get_panel(first, t.cols);
    T taus[kReflectorLeafSize];
    for (Index j = 0; j < panel.cols; ++j) {
      T* v = &panel(j, j);
      const auto [tau, beta] = make_reflector(v, panel.rows - j);
      taus[j] = tau;
      move_column_to_r(first + j, beta);
      const MatrixView<T> rest = panel.tail(j, j + 1);
      if (rest.cols == 0 || tau == T(0)) continue;
      T coefficients[kReflectorLeafSize];
      compute_dots(coefficients, rest, v);
      for (Index k = 0; k < rest.cols; ++k) coefficients[k] = -conjugate(tau * coefficients[k]);
      split_among_threads(rest.rows, 64, rest.rows * rest.cols * sizeof(T),
                          [&](Index row, Index count) {
                            get_loops<T>().add_outer_product(
                                rest.row_range(row, count).column_vectors(), coefficients, v + row);
                          });
    }
    if (needs_t) compute_block_factor(panel, taus, t);
  }

  void move_column_to_r(Index col, RealOf<T> diagonal) const {
    T* target = &r_(0, col);
    std::copy_n(&a_(0, col), col, target);
    target[col] = diagonal;
    fill_zero(target + col + 1, r_.rows - col - 1);
    fill_zero(&a_(0, col), col);
  }

  MatrixView<T> a_;
  MatrixView<T> r_;
  ReflectorSequence<T> q_;
};

/// `ops::qr` on one matrix. If R shows that the factorisation came near overflow or underflow, it
/// is computed again from a scaled matrix.
template <class T>
void compute_qr(const MatrixView<T>& r, const MatrixView<T>& q, const MatrixView<T>& a) {
  const auto choose_exponent = [](RealOf<T> magnitude) {
    return choose_scale_exponent(magnitude, -kMaxExponent<T> / 2, kMaxExponent<T> - 32);
  };
  const WorkMatrix<T> work(a.rows, a.cols);
  for (const bool is_scaled : {false, true}) {
    copy_matrix(work, a);
    const int exponent = is_scaled ? choose_exponent(find_max_magnitude(work, false)) : 0;
    scale_matrix(work, exponent);
    const QrFactorization<T> factors(work, r, q.data != nullptr);
    const RealOf<T> magnitude = find_max_magnitude(r, false);
    if (!is_scaled && (std::isinf(magnitude) || choose_exponent(magnitude) != 0)) continue;
    scale_matrix(r, -exponent);
    if (q.data != nullptr) factors.get_q().generate(q);
    return;
  }
}

}  // namespace tenon::cpu::linalg
