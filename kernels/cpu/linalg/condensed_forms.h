#pragma once

// Unitary reductions of column-major matrices to real tridiagonal and bidiagonal form.

#include "householder.h"

namespace tenon::cpu::linalg {

/// The diagonal and the adjacent diagonal of a square matrix.
struct Diagonals {
  explicit Diagonals(Index order) : size(order), storage(2 * order) {}

  double* main() const { return storage.data(); }
  double* adjacent() const { return storage.data() + size; }

  Index size;
  WorkArray<double> storage;
};

/// The update `a -= left right^H` that a block of reduction steps has not yet applied. Applying it
/// once per block, as a product, saves a pass over `a` per step.
template <class T>
class DeferredUpdate {
 public:
  explicit DeferredUpdate(const MatrixView<T>& a)
      : a_(a),
        capacity_(std::min(2 * a.cols, (a.cols < 512 ? kMaxRank / 2 : kMaxRank) / kPartCount<T>)),
        left_(a.rows, capacity_),
        right_(a.cols, capacity_) {}

  bool is_full() const { return rank_ == capacity_; }

  /// The vectors of the next rank-1 term, from the given index on. `commit_term` adds it.
  T* get_next_left(Index row) const { return &left_(row, rank_); }
  T* get_next_right(Index col) const { return &right_(col, rank_); }
  void commit_term() { ++rank_; }

  /// `y -= (left right^H)[row:, col]`.
  void correct_column(T* y, Index row, Index col) const {
    subtract_row_combination(y, get_left(row), get_right(col));
  }
  /// `y -= (left right^H)[row, col:]^H`.
  void correct_adjoint_row(T* y, Index row, Index col) const {
    subtract_row_combination(y, get_right(col), get_left(row));
  }
  /// `y -= (left right^H)[row:, col:] x`.
  void correct_product(T* y, Index row, Index col, const T* x) const {
    subtract_projection(y, get_left(row), get_right(col), x);
  }
  /// `y -= (left right^H)[row:, col:]^H x`.
  void correct_adjoint_product(T* y, Index row, Index col, const T* x) const {
    subtract_projection(y, get_right(col), get_left(row), x);
  }

  /// Applies the update to `a[first:, first:]`, or to its lower triangle, and clears it.
  void flush(Index first, bool is_lower) {
    (is_lower ? subtract_lower_product<T> : subtract_product<T>)(a_.tail(first, first),
                                                                 get_left(first),
                                                                 get_right(first).adjoint());
    rank_ = 0;
  }

 private:
  static constexpr Index kMaxRank = 64;

  MatrixView<T> get_left(Index row) const { return left_.block(row, 0, left_.rows - row, rank_); }
  MatrixView<T> get_right(Index row) const {
    return right_.block(row, 0, right_.rows - row, rank_);
  }

  /// `y -= vectors other[0, :]^H`.
  static void subtract_row_combination(T* y, const MatrixView<T>& vectors,
                                       const MatrixView<T>& other) {
    T coefficients[kMaxRank];
    for (Index k = 0; k < other.cols; ++k) coefficients[k] = conjugate(other(0, k));
    get_loops<T>().accumulate(y, vectors.column_vectors(), coefficients, -1);
  }

  /// `y -= vectors other^H x`.
  static void subtract_projection(T* y, const MatrixView<T>& vectors, const MatrixView<T>& other,
                                  const T* x) {
    T coefficients[kMaxRank];
    compute_dots(coefficients, other, x);
    get_loops<T>().accumulate(y, vectors.column_vectors(), coefficients, -1);
  }

  MatrixView<T> a_;
  Index capacity_;
  Index rank_ = 0;
  WorkMatrix<T> left_;
  WorkMatrix<T> right_;
};

/// Computes `a = Q tridiagonal Q^H` from the lower triangle of `a`. Q leaves the first coordinate
/// unchanged, and its reflectors overwrite `a[1:, :-1]`.
template <class T>
void reduce_to_tridiagonal(const MatrixView<T>& a, const Diagonals& diagonals, T* taus) {
  const VectorLoops<T>& loops = get_loops<T>();
  const Index size = a.rows;
  const auto get_work = [](Index length) { return length * length / 2 * Index{sizeof(T)}; };
  DeferredUpdate<T> update(a);
  const PartitionedSum<T> product(size, get_work(size));
  for (Index i = 0; i < size; ++i) {
    if (update.is_full()) update.flush(i, true);
    update.correct_column(&a(i, i), i, i);
    diagonals.main()[i] = std::real(a(i, i));
    fill_zero(&a(0, i), i + 1);
    const Index next = i + 1;
    const Index length = size - next;
    if (length == 0) break;
    T* v = &a(next, i);
    const auto [tau, beta] = make_reflector(v, length);
    taus[i] = tau;
    diagonals.adjacent()[i] = beta;
    if (tau == T(0)) continue;

    // H^H a H = a - v w^H - w v^H, for p = tau a v and w = p - tau (p^H v) v / 2.
    T* w = update.get_next_right(next);
    const MatrixView<T> trailing = a.tail(next, next);
    product.compute(w, length, length, get_work(length), CostProfile::Decreasing,
                    [&](T* sum, Index first, Index count) {
                      loops.accumulate_hermitian(
                          sum + first,
                          trailing.block(first, first, length - first, count).column_vectors(),
                          v + first);
                    });
    update.correct_product(w, next, next, v);
    loops.scale(w, length, tau);
    const T coefficient = tau * compute_dot(w, v, length);
    loops.accumulate(w, {v, length, 1, 0}, &coefficient, -0.5);
    std::copy_n(v, length, update.get_next_left(next));
    update.commit_term();
    std::copy_n(w, length, update.get_next_left(next));
    std::copy_n(v, length, update.get_next_right(next));
    update.commit_term();
  }
}

/// Computes `a = Q bidiagonal P^H`, where the bidiagonal matrix is upper and `a` has no more
/// columns than rows.
template <class T>
class BidiagonalReduction {
 public:
  /// Q's reflectors overwrite `a`. P leaves the first coordinate unchanged, and its reflectors are
  /// written to `right_vectors`, of order `a.cols - 1`, if that has data. `taus` receives Q's
  /// `a.cols` factors, then P's.
  static void reduce(const MatrixView<T>& a, const MatrixView<T>& right_vectors,
                     const Diagonals& diagonals, T* taus) {
    BidiagonalReduction reduction(a);
    for (Index i = 0; i < a.cols; ++i) {
      const Reflector<T> left = reduction.reflect_column(i);
      taus[i] = left.tau;
      diagonals.main()[i] = left.beta;
      if (i + 1 == a.cols) break;
      const Reflector<T> right = reduction.reflect_row(i, left.tau);
      taus[a.cols + i] = right.tau;
      diagonals.adjacent()[i] = right.beta;
      if (right_vectors.data == nullptr) continue;
      fill_zero(&right_vectors(0, i), i);
      std::copy_n(&reduction.row_(i + 1, 0), a.cols - i - 1, &right_vectors(i, i));
    }
  }

 private:
  using Real = RealOf<T>;

  explicit BidiagonalReduction(const MatrixView<T>& a)
      : a_(a), update_(a), product_(a.rows, get_work(a)), row_(a.cols, 1), column_(a.rows, 1) {}

  static Index get_work(const MatrixView<T>& block) {
    return 2 * block.rows * block.cols * Index{sizeof(T)};
  }

  Reflector<T> reflect_column(Index i) {
    if (update_.is_full()) update_.flush(i, false);
    update_.correct_column(&a_(i, i), i, i);
    fill_zero(&a_(0, i), i);
    return make_reflector(&a_(i, i), a_.rows - i);
  }

  /// Adds the terms `v y^H` and `x u^H` of step `i`'s two reflectors to the update. Leaves u in
  /// `row_`.
  Reflector<T> reflect_row(Index i, T left_tau) {
    const VectorLoops<T>& loops = get_loops<T>();
    const Index next = i + 1;
    const MatrixView<T> trailing = a_.tail(i, next);
    const T* v = &a_(i, i);
    T* y = update_.get_next_right(next);
    T* u = &row_(next, 0);
    fill_zero(y, trailing.cols);
    fill_zero(u, trailing.cols);
    update_.correct_adjoint_product(y, i, next, v);
    update_.correct_adjoint_row(u, i, next);
    compute_row_and_product(trailing, v, left_tau, y, u);
    std::copy_n(v, trailing.rows, update_.get_next_left(i));
    update_.commit_term();

    const T alpha = *u;
    const Reflector<T> reflector = make_reflector(u, trailing.cols);
    const MatrixView<T> below = trailing.tail(1, 0);
    T* x = update_.get_next_left(next);
    if (reflector.beta * reflector.beta >= std::numeric_limits<Real>::min() &&
        reflector.tau != T(0)) {
      // u = (row - beta e_1) / (alpha - beta), so `below u` follows from `below row`.
      const T beta = reflector.beta;
      std::copy_n(&column_(next, 0), below.rows, x);
      loops.accumulate(x, below.col_range(0, 1).column_vectors(), &beta, -1);
      divide_vector(x, below.rows, alpha - beta);
    } else {
      // The product with so small a row may have underflowed.
      fill_zero(x, below.rows);
      if (reflector.tau != T(0)) loops.accumulate(x, below.column_vectors(), u, 1);
    }
    update_.correct_product(x, next, next, u);
    loops.scale(x, below.rows, reflector.tau);
    std::copy_n(u, trailing.cols, update_.get_next_right(next));
    update_.commit_term();
    return reflector;
  }

  /// Completes `y = tau trailing^H v` and the adjoint `row` of the first row of
  /// `trailing - v y^H`, which both start from their corrections. Writes `trailing row` to
  /// `column_` in the same pass, while each group of columns is in the cache.
  void compute_row_and_product(const MatrixView<T>& trailing, const T* v, T tau, T* y, T* row) {
    constexpr Index kMaxGroupSize = 64;
    const VectorLoops<T>& loops = get_loops<T>();
    const Index group_size = std::clamp(kBufferBytes / (trailing.rows * Index{sizeof(T)}) / 4 * 4,
                                        Index{4}, kMaxGroupSize);
    product_.compute(&column_(column_.rows - trailing.rows, 0), trailing.rows, trailing.cols,
                     get_work(trailing), CostProfile::Uniform,
                     [&](T* sum, Index first, Index count) {
                       for (Index col = first; col < first + count; col += group_size) {
                         const MatrixView<T> group =
                             trailing.col_range(col, std::min(group_size, first + count - col));
                         T dots[kMaxGroupSize];
                         compute_dots(dots, group, v);
                         for (Index k = 0; k < group.cols; ++k) {
                           y[col + k] = tau * (y[col + k] + dots[k]);
                           row[col + k] += conjugate(group(0, k)) - y[col + k];
                         }
                         loops.accumulate(sum, group.column_vectors(), row + col, 1);
                       }
                     });
  }

  MatrixView<T> a_;
  DeferredUpdate<T> update_;
  PartitionedSum<T> product_;
  WorkMatrix<T> row_;
  WorkMatrix<T> column_;
};

}  // namespace tenon::cpu::linalg
