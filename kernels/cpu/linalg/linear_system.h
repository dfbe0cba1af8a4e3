#pragma once

// Solutions and determinants, from an LU factorisation.

#include <numbers>
#include <optional>

#include "lu.h"

namespace tenon::cpu::linalg {

/// True if `a` is finite, and has a non-zero element so large or small that elimination may
/// overflow or underflow.
template <class T>
bool has_extreme_elements(const MatrixView<T>& a) {
  using Real = RealOf<T>;
  constexpr Real kLimit = std::is_same_v<Real, float> ? 0x1p32 : 0x1p256;
  bool is_extreme = false;
  for (Index row = 0; row < a.rows; ++row) {
    for (Index col = 0; col < a.cols; ++col) {
      if (!std::isfinite(std::real(a(row, col))) || !std::isfinite(std::imag(a(row, col))))
        return false;
      const Real magnitude = get_max_part(a(row, col));
      is_extreme |= magnitude > kLimit || (magnitude != 0 && magnitude < 1 / kLimit);
    }
  }
  return is_extreme;
}

/// A product, kept as a mantissa and an exponent so that it neither overflows nor underflows.
template <class T>
class ScaledProduct {
 public:
  explicit ScaledProduct(Index exponent = 0) : exponent_(exponent) {}

  void multiply(T factor) { mantissa_ = normalize(mantissa_ * normalize(Wide(factor))); }

  /// Adding 0 turns -0 into +0.
  T get_value() const { return T(scale_value(mantissa_, exponent_)) + T(0); }
  T get_sign() const { return mantissa_ == Wide(0) ? T(0) : T(compute_unit(mantissa_)) + T(0); }
  RealOf<T> get_log_magnitude() const {
    return static_cast<RealOf<T>>(std::log(get_magnitude(mantissa_)) +
                                  static_cast<double>(exponent_) * std::numbers::ln2);
  }

 private:
  using Wide = WideOf<T>;

  static double get_magnitude(double value) { return std::abs(value); }
  static double get_magnitude(std::complex<double> value) {
    return std::sqrt(value.real() * value.real() + value.imag() * value.imag());
  }
  static double compute_unit(double value) {
    return std::isnan(value) ? value : std::copysign(1.0, value);
  }
  static std::complex<double> compute_unit(std::complex<double> value) {
    return value / get_magnitude(value);
  }

  Wide normalize(Wide value) {
    const double magnitude = get_max_part(value);
    if (magnitude > 0x1p-500 && magnitude < 0x1p500) [[likely]]
      return value;
    const int exponent = choose_scale_exponent(magnitude, 0, 0);
    exponent_ -= exponent;
    return scale_value(value, exponent);
  }

  Wide mantissa_ = 1;
  Index exponent_;
};

/// The LU factors of a square matrix. If a pivot shows that elimination came near overflow or
/// underflow, they are computed again with the rows and columns scaled by powers of two.
template <class T>
class LinearSystem {
 public:
  explicit LinearSystem(const MatrixView<T>& a)
      : size_(a.rows),
        storage_(size_, size_),
        factors_(storage_.get_matrix()),
        indices_(3 * size_) {
    copy_matrix(factors_, a);
    factor();
    if (has_safe_pivots() || !has_extreme_elements(a)) return;
    const Real unscaled_min_pivot = find_min_pivot();
    equilibrate(a);
    factor();
    // If the elements of a row differ by more than the range of `T`, scaling may flush a pivot.
    if (find_min_pivot() >= std::min(unscaled_min_pivot, kMinSafeSquare<Real>)) return;
    is_scaled_ = false;
    copy_matrix(factors_, a);
    factor();
  }

  /// Counted from 1; 0 if there is none.
  Index find_zero_pivot() const {
    for (Index i = 0; i < size_; ++i) {
      if (factors_(i, i) == T(0)) return i + 1;
    }
    return 0;
  }

  ScaledProduct<T> compute_determinant() const {
    Index exponent = 0;
    for (Index i = 0; is_scaled_ && i < size_; ++i)
      exponent -= get_row_exponent(i) + get_col_exponent(i);
    ScaledProduct<T> product(exponent);
    for (Index i = 0; i < size_; ++i)
      product.multiply(pivot_rows_[i] == i ? factors_(i, i) : -factors_(i, i));
    return product;
  }

  /// Writes the X of `a X = b`. Both are contiguous, and a `b` without data is the identity.
  void solve(const MatrixView<T>& x, const MatrixView<T>& b) const {
    if (x.cols == 1 && b.data != nullptr && !is_scaled_) {
      std::copy_n(b.data, size_, x.data);
      return substitute(x);
    }
    const PaddedRows<T> storage(size_, x.cols);
    const MatrixView<T> padded = storage.get_padded();
    const MatrixView<T> sides = storage.get_matrix();
    b.data == nullptr ? fill_identity(sides) : copy_matrix(sides, b);
    is_scaled_ ? substitute_scaled(padded) : substitute(padded);
    copy_matrix(x, sides);
  }

 private:
  using Real = RealOf<T>;

  /// A finite upper triangular matrix is its own U.
  void factor() {
    const auto find_max = get_loops<T>().find_max_magnitude;
    is_upper_triangular_ = true;
    for (Index row = size_ - 1; is_upper_triangular_ && row >= 0; --row) {
      is_upper_triangular_ = find_max(&factors_(row, 0), row) == 0 &&
                             std::isfinite(find_max(&factors_(row, row), size_ - row));
      pivot_rows_[row] = row;
    }
    if (!is_upper_triangular_) LuFactorization<T>::factor(storage_.get_padded(), pivot_rows_);
  }

  /// The smallest magnitude of a pivot, or 0 if one is not finite.
  Real find_min_pivot() const {
    Real minimum = std::numeric_limits<Real>::max();
    for (Index i = 0; i < size_; ++i) {
      const Real magnitude = get_max_part(factors_(i, i));
      minimum = std::min(minimum, std::isfinite(magnitude) ? magnitude : 0);
    }
    return minimum;
  }

  /// If so, no ratio of two pivots underflows, nor does a multiplier that matters.
  bool has_safe_pivots() const {
    for (Index i = 0; i < size_; ++i) {
      const Real magnitude = get_max_part(factors_(i, i));
      const Real square = magnitude * magnitude;
      if (!(square >= kMinSafeSquare<Real> && square <= 1 / kMinSafeSquare<Real>)) return false;
    }
    return true;
  }

  void substitute(const MatrixView<T>& sides) const {
    if (!is_upper_triangular_) {
      for (Index i = 0; i < size_; ++i) {
        T* row = &sides(i, 0);
        T* pivot_row = &sides(pivot_rows_[i], 0);
        sides.cols == 1 ? std::swap(*row, *pivot_row)
                        : get_loops<T>().swap(row, pivot_row, sides.cols);
      }
      solve_triangular<Triangle::UnitLower>(factors_, sides);
    }
    solve_triangular<Triangle::Upper>(factors_, sides);
  }

  /// Of the powers of two that scale the matrix, if `is_scaled_`.
  Index& get_row_exponent(Index row) const { return indices_[size_ + row]; }
  Index& get_col_exponent(Index col) const { return indices_[2 * size_ + col]; }

  /// The largest exponent in a column of `matrix` once its rows are scaled; 0 if it has none.
  Index find_max_exponent(const MatrixView<T>& matrix, Index col) const {
    std::optional<Index> maximum;
    for (Index row = 0; row < size_; ++row) {
      const Real magnitude = get_max_part(matrix(row, col));
      if (magnitude == 0 || !std::isfinite(magnitude)) continue;
      const Index exponent = std::ilogb(magnitude) + get_row_exponent(row);
      maximum = std::max(maximum.value_or(exponent), exponent);
    }
    return maximum.value_or(0);
  }

  void scale_column(const MatrixView<T>& target, const MatrixView<T>& source, Index col,
                    Index exponent) const {
    for (Index row = 0; row < size_; ++row)
      target(row, col) = scale_value(source(row, col), get_row_exponent(row) + exponent);
  }

  /// Writes `a` to `factors_`, scaled so that the largest element of each row and column is near 1.
  void equilibrate(const MatrixView<T>& a) {
    is_scaled_ = true;
    fill_zero(storage_.get_padded());
    for (Index row = 0; row < size_; ++row) {
      Real magnitude = 0;
      for (Index col = 0; col < size_; ++col)
        magnitude = std::max(magnitude, get_max_part(a(row, col)));
      get_row_exponent(row) = choose_scale_exponent(magnitude, 0, 0);
    }
    for (Index col = 0; col < size_; ++col) {
      get_col_exponent(col) = -find_max_exponent(a, col);
      scale_column(factors_, a, col, get_col_exponent(col));
    }
  }

  /// Each column gets the most range below its largest element that leaves headroom for growth.
  void substitute_scaled(const MatrixView<T>& sides) const {
    const WorkArray<Index> side_exponents(sides.cols);
    for (Index col = 0; col < sides.cols; ++col) {
      side_exponents[col] = kMaxExponent<T> / 2 - find_max_exponent(sides, col);
      scale_column(sides, sides, col, side_exponents[col]);
    }
    substitute(sides);
    for (Index row = 0; row < size_; ++row) {
      for (Index col = 0; col < sides.cols; ++col)
        sides(row, col) = scale_value(sides(row, col), get_col_exponent(row) - side_exponents[col]);
    }
  }

  Index size_;
  PaddedRows<T> storage_;
  MatrixView<T> factors_;
  WorkArray<Index> indices_;
  Index* pivot_rows_ = indices_.data();
  bool is_upper_triangular_ = false;
  bool is_scaled_ = false;
};

}  // namespace tenon::cpu::linalg
