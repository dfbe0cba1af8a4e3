#pragma once

// Eigendecompositions and SVDs of one small matrix per lane, by Jacobi's method, whose sequence of
// rotations does not depend on the data. A lane that has converged rotates by the identity.

#include "lane_qr.h"

namespace tenon::cpu::TENON_TIER::lanes {

/// All matrices are column-major.
template <class T>
class LaneJacobi {
 public:
  static void eigh(const LinalgArgs& args, Index first, Index last, std::byte* scratch) {
    const Index size = args.rows;
    const Schedule schedule(size);
    Group::for_each(args, first, last, scratch, [&](Group& group) TENON_LAMBDA {
      const LaneMatrix<T> a = group.to_column_major(group.load(args.a, size, size));
      for (Index col = 0; col < size; ++col) {
        a(col, col) = from_real<Element>(get_real(a(col, col)));
        for (Index row = col + 1; row < size; ++row) a(col, row) = conjugate(a(row, col));
      }
      Mask needs_fallback(false);
      const V unscale = normalize(a, needs_fallback);
      const LaneMatrix<T> vectors =
          group.allocate_column_major(args.outputs[1] != nullptr ? size : 0, size);
      vectors.fill_identity();
      V values[kMaxSize];
      for (Index i = 0; i < size; ++i) values[i] = get_real(a(i, i));
      const auto plan_rotation = [&](Index p, Index q) TENON_LAMBDA {
        const V threshold = xsimd::fma(xsimd::abs(values[p] * values[q]),
                                       V(kEpsilon * kEpsilon / 4), V(kNegligibleSquare * kEpsilon));
        return Rotation(values[p], values[q], a(p, q), square_magnitude(a(p, q)) > threshold);
      };
      needs_fallback =
          needs_fallback |
          schedule.sweep(
              plan_rotation, [&](Index p, Index q, const Rotation& rotation) TENON_LAMBDA {
                values[p] -= rotation.shift;
                values[q] += rotation.shift;
                const Element remainder = lanes::select(rotation.is_active, Element(T(0)), a(p, q));
                // The diagonal of `a` is not used, and so may be overwritten.
                Element* p_column = &a(0, p);
                Element* q_column = &a(0, q);
                p_column[p] = p_column[q] = q_column[p] = q_column[q] = Element(T(0));
                for (Index k = 0; k < size; ++k) {
                  Element x = p_column[k];
                  Element y = q_column[k];
                  rotation.apply(x, y);
                  p_column[k] = x;
                  q_column[k] = y;
                  a.data[k * size + p] = conjugate(x);
                  a.data[k * size + q] = conjugate(y);
                }
                q_column[p] = remainder;
                p_column[q] = conjugate(remainder);
                rotation.apply(vectors, p, q);
              });
      sort_columns<false>(values, vectors, {a.data, 0, 0, 0, 0});
      store_values(group, values, size, unscale);
      if (vectors.rows > 0) group.store(1, vectors.data, size * size);
      return xsimd::select(needs_fallback, V(linalg::kNeedsFallback), V(0));
    });
  }

  /// Rotates the columns of the tall one of `a` and `a^H` until they are orthogonal. Their QR
  /// factorisation then gives vectors that are orthonormal at any rank.
  static void svd(const LinalgArgs& args, Index first, Index last, std::byte* scratch) {
    const bool is_wide = args.rows < args.cols;
    const Index size = is_wide ? args.rows : args.cols;
    const Schedule schedule(size);
    Group::for_each(args, first, last, scratch, [&](Group& group) TENON_LAMBDA {
      const LaneMatrix<T> input = group.load(args.a, args.rows, args.cols);
      const LaneMatrix<T> a = group.to_column_major(is_wide ? input.transposed() : input);
      if (is_wide) conjugate_elements(a);
      Mask needs_fallback(false);
      const V unscale = normalize(a, needs_fallback);
      const LaneMatrix<T> right =
          group.allocate_column_major(args.outputs[1] != nullptr ? size : 0, size);
      right.fill_identity();
      const V tolerance(kEpsilon * kEpsilon * static_cast<Real>(a.rows));
      const auto plan_rotation = [&](Index p, Index q) TENON_LAMBDA {
        V p_square(0);
        V q_square(0);
        Element dot(T(0));
        for (Index k = 0; k < a.rows; ++k) {
          p_square += square_magnitude(a.data[p * a.rows + k]);
          q_square += square_magnitude(a.data[q * a.rows + k]);
          dot = multiply_add(conjugate(a.data[p * a.rows + k]), a.data[q * a.rows + k], dot);
        }
        return Rotation(p_square, q_square, dot,
                        (square_magnitude(dot) > tolerance * p_square * q_square) &
                            (xsimd::min(p_square, q_square) > V(kNegligibleSquare)));
      };
      needs_fallback = needs_fallback |
                       schedule.sweep(plan_rotation,
                                      [&](Index p, Index q, const Rotation& rotation) TENON_LAMBDA {
                                        rotation.apply(a, p, q);
                                        rotation.apply(right, p, q);
                                      });
      V values[kMaxSize];
      for (Index col = 0; col < size; ++col)
        values[col] = xsimd::sqrt(LaneQr<T>::sum_squares(&a(0, col), a.rows, needs_fallback));
      sort_columns<true>(values, right, right.rows > 0 ? a : right);
      store_values(group, values, size, unscale);
      if (right.rows > 0) {
        Element* taus = group.allocate_vector(size);
        // It may underflow only in negligible columns, but its Q is then not unitary.
        const Mask has_underflowed = LaneQr<T>::factor(a, taus);
        const LaneMatrix<T> left = group.allocate_column_major(a.rows, args.width);
        LaneQr<T>::generate_q(left, a, taus);
        for (Index col = 0; col < size; ++col) {
          const V sign = xsimd::copysign(V(1), get_real(a(col, col)));
          for (Index row = 0; row < size; ++row) right(row, col) = scale(right(row, col), sign);
        }
        const LaneMatrix<T> u = is_wide ? right : left;
        group.store(1, u.data, u.rows * u.cols);
        const LaneMatrix<T> vh = group.to_column_major((is_wide ? left : right).transposed());
        conjugate_elements(vh);
        group.store(2, vh.data, vh.rows * vh.cols);
        needs_fallback = needs_fallback | has_underflowed;
      }
      return xsimd::select(needs_fallback, V(linalg::kNeedsFallback), V(0));
    });
  }

 private:
  using Real = RealOf<T>;
  using V = RealVec<Real>;
  using Mask = LaneMask<Real>;
  using Element = Vec<T>;
  using Group = LaneGroup<T>;

  static constexpr Index kMaxSize = linalg::BatchLoops::kMaxJacobiSize;
  static constexpr Real kEpsilon = std::numeric_limits<Real>::epsilon();
  /// `normalize` scales the largest element to this, which centres the products of four elements in
  /// the range of float32.
  static constexpr Real kNorm = 0x1p20;
  static constexpr Real kNegligibleSquare = kNorm * kNorm * kEpsilon * kEpsilon * kEpsilon;

  /// The rotation of two columns that diagonalises the Hermitian `[[first, off], [conj(off),
  /// second]]`.
  struct Rotation {
    Rotation() = default;
    TENON_INLINE Rotation(V first, V second, Element off, Mask active) : is_active(active) {
      const V half_gap = (second - first) * V(0.5);
      const V off_square = square_magnitude(off);
      const V radius = xsimd::sqrt(xsimd::fma(half_gap, half_gap, off_square));
      const V ratio =
          xsimd::select(active, V(1) / (half_gap + xsimd::copysign(radius, half_gap)), V(0));
      shift = ratio * off_square;
      cosine = V(1) / xsimd::sqrt(xsimd::fma(shift, ratio, V(1)));
      sine = scale(off, ratio * cosine);
    }

    TENON_INLINE void apply(Element& x, Element& y) const {
      const Element new_x = subtract_product(scale(x, cosine), conjugate(sine), y);
      y = multiply_add(sine, x, scale(y, cosine));
      x = new_x;
    }
    TENON_INLINE void apply(const LaneMatrix<T>& matrix, Index p, Index q) const {
      Element* x = matrix.data + p * matrix.rows;
      Element* y = matrix.data + q * matrix.rows;
      for (Index k = 0; k < matrix.rows; ++k) apply(x[k], y[k]);
    }

    V cosine;
    Element sine;
    /// What the rotation subtracts from `first` and adds to `second`.
    V shift;
    Mask is_active;
  };

  /// Every pair of columns, in rounds of disjoint pairs. A round's rotations are independent, so
  /// their square roots and divisions overlap.
  class Schedule {
   public:
    explicit Schedule(Index size) : round_count_(size - 1 + size % 2), round_size_(size / 2) {
      Pair* pair = pairs_;
      for (Index round = 0; round < round_count_; ++round) {
        if (size % 2 == 0) *pair++ = {round, size - 1};
        for (Index step = 1; step <= round_count_ / 2; ++step) {
          const Index p = round + step - (round + step < round_count_ ? 0 : round_count_);
          const Index q = round - step + (round < step ? round_count_ : 0);
          *pair++ = p < q ? Pair{p, q} : Pair{q, p};
        }
      }
    }

    /// Rotates until every pair in turn needs none. Returns the lanes that did not converge.
    TENON_INLINE Mask sweep(auto plan_rotation, auto apply_rotation) const {
      constexpr Index kMaxSweepCount = 30;
      Mask is_unconverged(false);
      Index idle_rounds = 0;
      for (Index sweep_index = 0; sweep_index < kMaxSweepCount; ++sweep_index) {
        is_unconverged = Mask(false);
        for (Index round = 0; round < round_count_; ++round) {
          const Pair* pairs = pairs_ + round * round_size_;
          Rotation rotations[kMaxSize / 2];
          Mask is_active(false);
          for (Index i = 0; i < round_size_; ++i) {
            rotations[i] = plan_rotation(pairs[i].p, pairs[i].q);
            is_active = is_active | rotations[i].is_active;
          }
          if (xsimd::none(is_active)) {
            if (++idle_rounds == round_count_) return Mask(false);
            continue;
          }
          idle_rounds = 0;
          is_unconverged = is_unconverged | is_active;
          for (Index i = 0; i < round_size_; ++i)
            apply_rotation(pairs[i].p, pairs[i].q, Rotation(rotations[i]));
        }
      }
      return is_unconverged;
    }

   private:
    struct Pair {
      Index p;
      Index q;
    };

    Index round_count_;
    Index round_size_;
    Pair pairs_[kMaxSize * kMaxSize / 2];
  };

  static void conjugate_elements(const LaneMatrix<T>& matrix) {
    for (Index i = 0; ComplexNumber<T> && i < matrix.rows * matrix.cols; ++i)
      matrix.data[i] = conjugate(matrix.data[i]);
  }

  /// Scales each matrix by a power of two to a magnitude of `kNorm`, and returns the inverse
  /// factors. A matrix that is not finite, or too extreme for that, becomes 0 and joins
  /// `needs_fallback`.
  [[gnu::noinline]] static V normalize(const LaneMatrix<T> a, Mask& needs_fallback) {
    V sum(0);
    for (Index i = 0; i < a.rows * a.cols; ++i) sum += sum_part_magnitudes(a.data[i]);
    const Mask is_safe = is_safe_square(sum);
    needs_fallback = needs_fallback | ~(is_safe | (sum == V(0)));
    const V unscale = xsimd::select(is_safe, round_down_to_power_of_two(sum) * V(1 / kNorm), V(1));
    const V factor = V(1) / unscale;
    for (Index i = 0; i < a.rows * a.cols; ++i)
      a.data[i] = lanes::select(is_safe, scale(a.data[i], factor), Element(T(0)));
    return unscale;
  }

  /// Sorts `values`, and the columns of both matrices with them.
  template <bool kDescends>
  static void sort_columns(V* values, const LaneMatrix<T> first, const LaneMatrix<T> second) {
    for (Index end = first.cols - 1; end > 0; --end) {
      for (Index i = 0; i < end; ++i) {
        const Mask mask = kDescends ? values[i] < values[i + 1] : values[i] > values[i + 1];
        swap_where(mask, values[i], values[i + 1]);
        for (Index row = 0; row < first.rows; ++row)
          swap_where(mask, first(row, i), first(row, i + 1));
        for (Index row = 0; row < second.rows; ++row)
          swap_where(mask, second(row, i), second(row, i + 1));
      }
    }
  }

  static void store_values(const Group& group, V* values, Index size, V unscale) {
    for (Index i = 0; i < size; ++i) values[i] *= unscale;
    group.store(0, values, size);
  }
};

}  // namespace tenon::cpu::TENON_TIER::lanes
