#pragma once

// The SVD and the Hermitian eigendecomposition. Both reduce to the SVD of a bidiagonal matrix.

#include <numeric>

#include "bidiagonal_svd.h"
#include "condensed_forms.h"
#include "qr.h"

namespace tenon::cpu::linalg {

/// The values and vectors of a real tridiagonal or bidiagonal matrix. It is solved in independent
/// blocks wherever an off-diagonal element is negligible beside its two diagonal neighbours, so
/// each block keeps its accuracy at its own scale.
template <class Real>
class CondensedSpectrum {
 public:
  enum class Form : std::uint8_t { Tridiagonal, Bidiagonal };

  /// Overwrites `diagonals`.
  CondensedSpectrum(const Diagonals& diagonals, Form form, bool computes_vectors)
      : size_(diagonals.size),
        values_(diagonals.main()),
        order_(size_),
        left_(size_, computes_vectors && form == Form::Bidiagonal ? size_ : 0),
        right_(size_, computes_vectors ? size_ : 0) {
    fill_zero(left_);
    fill_zero(right_);
    double* adjacent = diagonals.adjacent();
    for (Index first = 0, last = 1; first < size_; ++last) {
      if (last < size_ && std::abs(adjacent[last - 1]) >
                              std::numeric_limits<double>::epsilon() *
                                  std::min(std::abs(values_[last - 1]), std::abs(values_[last])))
        continue;
      has_converged_ &= form == Form::Bidiagonal ? solve_bidiagonal(adjacent, first, last - first)
                                                 : solve_tridiagonal(adjacent, first, last - first);
      first = last;
    }
    if (!has_converged_) return;
    std::iota(order_.data(), order_.data() + size_, 0);
    const double sign = form == Form::Bidiagonal ? -1 : 1;
    std::sort(order_.data(), order_.data() + size_, [&](Index a, Index b) {
      return std::pair(sign * values_[a], a) < std::pair(sign * values_[b], b);
    });
  }

  bool has_converged() const { return has_converged_; }

  /// Eigenvalues ascend, and singular values descend. They are multiplied by `2^exponent`.
  void write_values(Real* target, int exponent) const {
    for (Index i = 0; i < size_; ++i)
      target[i] = static_cast<Real>(scale_value(values_[order_[i]], exponent));
  }

  /// Writes the vectors to the leading block of `target`, and the identity to the rest.
  template <class T>
  void write_vectors(const MatrixView<T>& target, bool is_left) const {
    const MatrixView<Real>& vectors = is_left ? left_ : right_;
    for (Index i = 0; i < size_; ++i)
      copy_matrix(target.block(0, i, size_, 1).transposed(),
                  vectors.col_range(order_[i], 1).transposed());
    fill_zero(target.block(0, size_, size_, target.cols - size_));
    fill_zero(target.block(size_, 0, target.rows - size_, size_));
    fill_identity(target.tail(size_, size_));
  }

 private:
  bool solve_bidiagonal(const double* adjacent, Index first, Index count) const {
    const auto get_block = [&](const MatrixView<Real>& vectors) {
      return vectors.cols == 0 ? MatrixView<Real>{} : vectors.block(first, first, count, count);
    };
    return compute_bidiagonal_svd(values_ + first, adjacent + first, count, get_block(left_),
                                  get_block(right_));
  }

  /// If `T + shift I = B^T B`, the eigenvectors of T are the right singular vectors of B. A shift
  /// costs the small eigenvalues of a graded matrix their accuracy, so the smallest one that works
  /// is used: none, one of the size of rounding errors, or Gershgorin's bound.
  bool solve_tridiagonal(double* adjacent, Index first, Index count) const {
    double* diagonal = values_ + first;
    double* off_diagonal = adjacent + first;
    if (count == 1) {
      if (right_.cols > 0) right_(first, first) = 1;
      return true;
    }
    const auto find_max = get_loops<double>().find_max_magnitude;
    const int exponent = choose_scale_exponent(
        std::max(find_max(diagonal, count), find_max(off_diagonal, count - 1)), -100, 100);
    scale_vector(diagonal, count, exponent);
    scale_vector(off_diagonal, count - 1, exponent);
    double lower_bound = 0;
    double norm = 0;
    for (Index i = 0; i < count; ++i) {
      const double radius = (i > 0 ? std::abs(off_diagonal[i - 1]) : 0) +
                            (i + 1 < count ? std::abs(off_diagonal[i]) : 0);
      lower_bound = std::min(lower_bound, diagonal[i] - radius);
      norm = std::max(norm, std::abs(diagonal[i]) + radius);
    }
    const double margin = 64 * std::numeric_limits<Real>::epsilon() * norm;
    const WorkArray<double> pivots(count);
    for (const double shift : {0.0, margin, margin - lower_bound}) {
      Index i = 0;
      for (double pivot = diagonal[0] + shift; pivot > 0;) {
        pivots[i] = pivot;
        if (++i == count) break;
        pivot = diagonal[i] + shift - off_diagonal[i - 1] * (off_diagonal[i - 1] / pivot);
      }
      if (i < count) continue;
      for (i = 0; i < count; ++i) diagonal[i] = std::sqrt(pivots[i]);
      for (i = 0; i + 1 < count; ++i) off_diagonal[i] /= diagonal[i];
      if (!solve_bidiagonal(adjacent, first, count)) break;
      for (i = 0; i < count; ++i)
        diagonal[i] = scale_value(diagonal[i] * diagonal[i] - shift, -exponent);
      return true;
    }
    return false;
  }

  Index size_;
  double* values_;
  WorkArray<Index> order_;
  WorkMatrix<Real> left_;
  WorkMatrix<Real> right_;
  bool has_converged_ = true;
};

/// `ops::eigh` on one matrix. Returns its status.
template <class T>
Index compute_eigh(RealOf<T>* values, const MatrixView<T>& vectors, const MatrixView<T>& a) {
  using Spectrum = CondensedSpectrum<RealOf<T>>;
  const Index size = a.rows;
  const WorkMatrix<T> work(size, size);
  copy_lower_triangle(work, a);
  for (Index i = 0; i < size; ++i) work(i, i) = std::real(work(i, i));
  const RealOf<T> magnitude = find_max_magnitude(work, true);
  if (!std::isfinite(magnitude)) return kNonFiniteInput;
  const int exponent = choose_spectral_scale_exponent(magnitude);
  scale_matrix(work, exponent);
  const Diagonals diagonals(size);
  const WorkArray<T> taus(size);
  reduce_to_tridiagonal(work.view(), diagonals, taus.data());
  const Spectrum spectrum(diagonals, Spectrum::Form::Tridiagonal, vectors.data != nullptr);
  if (!spectrum.has_converged()) return kNoConvergence;
  spectrum.write_values(values, -exponent);
  if (vectors.data == nullptr) return 0;
  spectrum.write_vectors(vectors, false);
  ReflectorSequence<T>(work.block(1, 0, size - 1, size - 1), taus.data())
      .apply(vectors.tail(1, 0), size - 1);
  return 0;
}

/// Computes `a 2^-exponent = u diag(values) v^H`, and overwrites `a`. It has no more columns than
/// rows. All matrices are column-major, and `u` and `v` either both have data or both lack it.
template <class T>
Index compute_tall_svd(RealOf<T>* values, const MatrixView<T>& u, const MatrixView<T>& v,
                       const MatrixView<T>& a, int exponent) {
  using Spectrum = CondensedSpectrum<RealOf<T>>;
  const Index size = a.cols;
  const bool computes_vectors = u.data != nullptr;
  // QR runs on products, so it reduces the extra rows faster than bidiagonalisation does.
  if (2 * a.rows > 3 * size) {
    const WorkMatrix<T> r(size, size);
    const QrFactorization<T> factors(a, r, computes_vectors);
    if (computes_vectors) fill_identity(u);
    const Index status = compute_tall_svd(values, computes_vectors ? u.block(0, 0, size, size) : u,
                                          v, r.view(), exponent);
    if (status == 0 && computes_vectors) factors.get_q().apply(u, u.cols);
    return status;
  }
  const Diagonals diagonals(size);
  const WorkArray<T> taus(2 * size);
  const WorkMatrix<T> right_vectors(size - 1, computes_vectors ? size - 1 : 0);
  BidiagonalReduction<T>::reduce(a, computes_vectors ? right_vectors.view() : MatrixView<T>{},
                                 diagonals, taus.data());
  const Spectrum spectrum(diagonals, Spectrum::Form::Bidiagonal, computes_vectors);
  if (!spectrum.has_converged()) return kNoConvergence;
  spectrum.write_values(values, -exponent);
  if (!computes_vectors) return 0;
  spectrum.write_vectors(u, true);
  ReflectorSequence<T>(a, taus.data()).apply(u, u.cols);
  spectrum.write_vectors(v, false);
  ReflectorSequence<T>(right_vectors, taus.data() + size).apply(v.tail(1, 0), size - 1);
  return 0;
}

/// `ops::svd` on one matrix. Returns its status.
template <class T>
Index compute_svd(RealOf<T>* values, const MatrixView<T>& u, const MatrixView<T>& vh,
                  const MatrixView<T>& a) {
  // The adjoint of a wide matrix is tall, and has the same vectors with U and V exchanged.
  const bool is_wide = a.rows < a.cols;
  const MatrixView<T> tall = is_wide ? a.transposed() : a;
  const auto conjugate_columns = [](const MatrixView<T>& matrix) {
    for (Index col = 0; ComplexNumber<T> && col < matrix.cols; ++col)
      get_loops<T>().conjugate(&matrix(0, col), matrix.rows);
  };
  const WorkMatrix<T> work(tall.rows, tall.cols);
  copy_matrix(work, tall);
  if (is_wide) conjugate_columns(work);
  const RealOf<T> magnitude = find_max_magnitude(work, false);
  if (!std::isfinite(magnitude)) return kNonFiniteInput;
  const int exponent = choose_spectral_scale_exponent(magnitude);
  scale_matrix(work, exponent);
  if (u.data == nullptr) return compute_tall_svd<T>(values, {}, {}, work, exponent);
  const WorkMatrix<T> v(vh.cols, vh.rows);
  const Index status =
      compute_tall_svd<T>(values, is_wide ? v : u, is_wide ? u : v, work, exponent);
  conjugate_columns(v);
  copy_matrix(vh, v.transposed());
  return status;
}

}  // namespace tenon::cpu::linalg
