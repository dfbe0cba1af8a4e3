#pragma once

// Scaling by powers of two, which moves values away from overflow and underflow without rounding.

#include <cmath>
#include <limits>

#include "matrix_view.h"

namespace tenon::cpu::linalg {

template <class T>
inline constexpr int kMaxExponent = std::numeric_limits<RealOf<T>>::max_exponent;

/// `value * 2^exponent`.
template <class T>
T scale_value(T value, Index exponent) {
  if constexpr (ComplexNumber<T>) {
    return {scale_value(value.real(), exponent), scale_value(value.imag(), exponent)};
  } else {
    return exponent == 0 ? value : std::scalbln(value, exponent);
  }
}

template <class T>
void scale_vector(T* x, Index length, Index exponent) {
  for (Index i = 0; exponent != 0 && i < length; ++i) x[i] = scale_value(x[i], exponent);
}

/// For a column-major matrix.
template <class T>
void scale_matrix(const MatrixView<T>& matrix, Index exponent) {
  for (Index col = 0; exponent != 0 && col < matrix.cols; ++col)
    scale_vector(&matrix(0, col), matrix.rows, exponent);
}

/// `VectorLoops::find_max_magnitude` of a column-major matrix, or of its lower triangle.
template <class T>
RealOf<T> find_max_magnitude(const MatrixView<T>& matrix, bool is_lower) {
  const auto find_in_vector = get_loops<T>().find_max_magnitude;
  if (!is_lower && matrix.col_stride == matrix.rows)
    return find_in_vector(matrix.data, matrix.rows * matrix.cols);
  RealOf<T> maximum = 0;
  for (Index col = 0; col < matrix.cols; ++col) {
    const Index first = is_lower ? col : 0;
    maximum = std::max(maximum, find_in_vector(&matrix(first, col), matrix.rows - first));
  }
  return maximum;
}

/// The `e` nearest to 0 for which `magnitude * 2^e` has an exponent within the given bounds. It is
/// 0 if `magnitude` is 0 or not finite.
template <class Real>
int choose_scale_exponent(Real magnitude, int min_exponent, int max_exponent) {
  if (magnitude == 0 || !std::isfinite(magnitude)) return 0;
  const int exponent = std::ilogb(magnitude);
  return std::clamp(exponent, min_exponent, max_exponent) - exponent;
}

/// `choose_scale_exponent` for a matrix whose elements are multiplied with one another.
template <class Real>
int choose_spectral_scale_exponent(Real magnitude) {
  return choose_scale_exponent(magnitude, -kMaxExponent<Real> / 8, kMaxExponent<Real> / 4);
}

/// `x /= divisor`.
template <class T>
void divide_vector(T* x, Index length, T divisor) {
  const VectorLoops<T>& loops = get_loops<T>();
  if constexpr (ComplexNumber<T>) {
    if (divisor.imag() != 0) {
      // The squared magnitude of the normalised divisor is from 1 to 2.
      const RealOf<T> magnitude = get_max_part(divisor);
      const T normalised = divisor / magnitude;
      const T factor = std::conj(normalised) / (normalised * std::conj(normalised)).real();
      const T reciprocal = factor / magnitude;
      if (std::isnormal(get_max_part(reciprocal))) return loops.scale(x, length, reciprocal);
      loops.scale(x, length, factor);
      return loops.divide(x, length, magnitude);
    }
  }
  loops.divide(x, length, std::real(divisor));
}

}  // namespace tenon::cpu::linalg
