#pragma once

// Householder QR factorisation of one small matrix per lane.

#include "lane_matrix.h"

namespace tenon::cpu::TENON_TIER::lanes {

/// All matrices are column-major.
template <class T>
class LaneQr {
 public:
  using Real = RealOf<T>;
  using V = RealVec<Real>;
  using Mask = LaneMask<Real>;
  using Element = Vec<T>;

  static void qr(const LinalgArgs& args, Index first, Index last, std::byte* scratch) {
    LaneGroup<T>::for_each(args, first, last, scratch, [&](LaneGroup<T>& group) TENON_LAMBDA {
      const LaneMatrix<T> a = group.to_column_major(group.load(args.a, args.rows, args.cols));
      Element* taus = group.allocate_vector(args.cols);
      Mask needs_fallback = factor(a, taus);
      // `factor` takes no norm of the extra columns of a wide matrix, which would show an overflow.
      if (a.cols > a.rows) sum_squares(&a(0, a.rows), a.rows * (a.cols - a.rows), needs_fallback);
      const LaneMatrix<T> r = group.allocate_column_major(args.width, args.cols);
      for (Index col = 0; col < r.cols; ++col) {
        for (Index row = 0; row < r.rows; ++row)
          r(row, col) = row <= col ? a(row, col) : Element(T(0));
      }
      group.store(0, r.data, r.rows * r.cols);
      if (args.outputs[1] != nullptr) {
        const LaneMatrix<T> q = group.allocate_column_major(args.rows, args.width);
        generate_q(q, a, taus);
        group.store(1, q.data, q.rows * q.cols);
      }
      return xsimd::select(needs_fallback, V(linalg::kNeedsFallback), V(0));
    });
  }

  /// The sum of `|x|^2`. Adds to `needs_fallback` the lanes where that over- or underflowed.
  TENON_INLINE static V sum_squares(const Element* x, Index length, Mask& needs_fallback) {
    V sum(0);
    for (Index i = 0; i < length; ++i) sum += square_magnitude(x[i]);
    const Mask is_unsafe = ~is_safe_square(sum);
    if (xsimd::any(is_unsafe)) {
      for (Index i = 0; i < length; ++i)
        needs_fallback = needs_fallback | (is_unsafe & (sum_part_magnitudes(x[i]) != V(0)));
    }
    return sum;
  }

  /// Leaves R and the reflectors in `a`, as LAPACK does. Returns the lanes that need the fallback.
  [[gnu::noinline]] static Mask factor(const LaneMatrix<T> a, Element* taus) {
    Mask needs_fallback(false);
    for (Index j = 0; j < a.rows && j < a.cols; ++j) {
      Element* x = &a(j, j);
      const Index length = a.rows - j;
      const Element alpha = *x;
      const V norm = xsimd::sqrt(sum_squares(x, length, needs_fallback));
      V off_axis = sum_part_magnitudes(alpha - from_real<Element>(get_real(alpha)));
      for (Index i = 1; i < length; ++i) off_axis += sum_part_magnitudes(x[i]);
      const Mask is_identity = off_axis == V(0);
      const V beta =
          xsimd::select(is_identity, get_real(alpha), -xsimd::copysign(norm, get_real(alpha)));
      const Element difference =
          lanes::select(is_identity, Element(T(1)), alpha - from_real<Element>(beta));
      const Element reciprocal = Divisor<Element>(difference).divide(Element(T(1)));
      *x = from_real<Element>(beta);
      for (Index i = 1; i < length; ++i) x[i] = times(x[i], reciprocal);
      taus[j] =
          lanes::select(is_identity, Element(T(0)),
                        map_parts([&](V part) TENON_LAMBDA { return -part / beta; }, difference));
      reflect(x, conjugate(taus[j]), length, x + a.rows, a.cols - j - 1, a.rows);
    }
    return needs_fallback;
  }

  /// Writes the leading columns of the Q of `factor`.
  [[gnu::noinline]] static void generate_q(const LaneMatrix<T> q, const LaneMatrix<T> a,
                                           const Element* taus) {
    q.fill_identity();
    for (Index j = (a.rows < a.cols ? a.rows : a.cols) - 1; j >= 0; --j)
      reflect(&a(j, j), taus[j], a.rows - j, &q(j, j), q.cols - j, q.rows);
  }

 private:
  /// Applies `I - tau v v^H` to `count` columns. `v[0]` is taken to be 1.
  TENON_INLINE static void reflect(const Element* v, Element tau, Index length, Element* columns,
                                   Index count, Index stride) {
    Index col = 0;
    for (; col + 2 <= count; col += 2)
      reflect_columns<2>(v, tau, length, columns + col * stride, stride);
    if (col < count) reflect_columns<1>(v, tau, length, columns + col * stride, stride);
  }

  template <int kCols>
  TENON_INLINE static void reflect_columns(const Element* v, Element tau, Index length,
                                           Element* columns, Index stride) {
    Element dots[kCols];
    for (int col = 0; col < kCols; ++col) dots[col] = columns[col * stride];
    for (Index i = 1; i < length; ++i) {
      for (int col = 0; col < kCols; ++col)
        dots[col] = multiply_add(conjugate(v[i]), columns[col * stride + i], dots[col]);
    }
    for (int col = 0; col < kCols; ++col) {
      dots[col] = times(tau, dots[col]);
      columns[col * stride] = columns[col * stride] - dots[col];
    }
    for (Index i = 1; i < length; ++i) {
      for (int col = 0; col < kCols; ++col)
        columns[col * stride + i] = subtract_product(columns[col * stride + i], v[i], dots[col]);
    }
  }
};

}  // namespace tenon::cpu::TENON_TIER::lanes
