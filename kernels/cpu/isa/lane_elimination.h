#pragma once

// LU and Cholesky factorisations of one small matrix per lane.

#include "lane_matrix.h"

namespace tenon::cpu::TENON_TIER::lanes {

template <class T>
class LaneElimination {
 public:
  static void solve(const LinalgArgs& args, Index first, Index last, std::byte* scratch) {
    const Index size = args.rows;
    Group::for_each(args, first, last, scratch, [&](Group& group) TENON_LAMBDA {
      const LaneMatrix<T> a = group.load(args.a, size, size);
      const bool is_inverse = args.b.first.data == nullptr;
      const LaneMatrix<T> b = is_inverse
                                  ? group.allocate_column_major(size, size)
                                  : group.to_column_major(group.load(args.b, size, args.width));
      if (is_inverse) b.fill_identity();
      const V statuses = factor_lu(a, b, nullptr);
      substitute(a, b);
      group.store(0, b.data, size * b.cols);
      return statuses;
    });
  }

  static void compute_signed_pivots(const LinalgArgs& args, Index first, Index last,
                                    std::byte* scratch) {
    Group::for_each(args, first, last, scratch, [&](Group& group) TENON_LAMBDA {
      const LaneMatrix<T> a = group.load(args.a, args.rows, args.rows);
      Element* pivots = group.allocate_vector(args.rows);
      const V statuses = factor_lu(a, {a.data, 0, 0, 0, 0}, pivots);
      group.store(0, pivots, args.rows);
      return statuses;
    });
  }

  static void cholesky(const LinalgArgs& args, Index first, Index last, std::byte* scratch) {
    const Index size = args.rows;
    Group::for_each(args, first, last, scratch, [&](Group& group) TENON_LAMBDA {
      const LaneMatrix<T> a = group.load(args.a, size, size);
      const LaneMatrix<T> lower = group.allocate_column_major(size, size);
      V statuses(0);
      for (Index j = 0; j < size; ++j) {
        V pivot = get_real(a(j, j));
        for (Index k = 0; k < j; ++k) {
          pivot -= square_magnitude(lower(j, k));
          lower(k, j) = Element(T(0));
        }
        const V failure =
            xsimd::select(pivot > V(0), V(linalg::kNeedsFallback), V(static_cast<Real>(j + 1)));
        statuses = xsimd::select(is_safe_square(pivot) | (statuses != V(0)), statuses, failure);
        const V root = xsimd::sqrt(pivot);
        lower(j, j) = from_real<Element>(root);
        for (Index i = j + 1; i < size; ++i) {
          Element sum = a(i, j);
          for (Index k = 0; k < j; ++k)
            sum = subtract_product(sum, lower(i, k), conjugate(lower(j, k)));
          lower(i, j) = map_parts([&](V part) TENON_LAMBDA { return part / root; }, sum);
        }
      }
      group.store(0, lower.data, size * size);
      return statuses;
    });
  }

 private:
  using Real = RealOf<T>;
  using V = RealVec<Real>;
  using Mask = LaneMask<Real>;
  using Element = Vec<T>;
  using Group = LaneGroup<T>;

  /// Factors `a` in place with partial pivoting, and swaps the rows of `b` likewise. Returns the
  /// statuses. Products are not fused, so that a row that is a small multiple of another cancels
  /// exactly.
  [[gnu::noinline]] static V factor_lu(const LaneMatrix<T> a, const LaneMatrix<T> b,
                                       Element* signed_pivots) {
    const Index size = a.rows;
    V statuses(0);
    Mask needs_fallback(false);
    for (Index j = 0; j < size; ++j) {
      V magnitude = sum_part_magnitudes(a(j, j));
      V pivot_row(0);
      V row_index(0);
      for (Index i = j + 1; i < size; ++i) {
        const V candidate = sum_part_magnitudes(a(i, j));
        row_index += V(1);
        pivot_row = xsimd::select(candidate > magnitude, row_index, pivot_row);
        magnitude = xsimd::select(candidate > magnitude, candidate, magnitude);
      }
      const Mask is_swapped = pivot_row != V(0);
      if (xsimd::any(is_swapped)) swap_rows(a, b, j, pivot_row);
      if (signed_pivots != nullptr)
        signed_pivots[j] = scale(a(j, j), xsimd::select(is_swapped, V(-1), V(1)));
      const Mask is_zero = magnitude == V(0);
      needs_fallback = needs_fallback | ~(is_zero | is_safe_square(magnitude * magnitude));
      statuses = xsimd::select(is_zero & (statuses == V(0)), V(static_cast<Real>(j + 1)), statuses);
      const Divisor<Element> pivot(lanes::select(is_zero, Element(T(1)), a(j, j)));
      for (Index i = j + 1; i < size; ++i) {
        const Element multiplier = a(i, j) = pivot.divide(a(i, j));
        for (Index k = j + 1; k < size; ++k) a(i, k) = a(i, k) - times(multiplier, a(j, k));
      }
    }
    return xsimd::select(needs_fallback, V(linalg::kNeedsFallback), statuses);
  }

  /// Swaps each lane's rows `row` and `row + distances`.
  TENON_INLINE static void swap_rows(const LaneMatrix<T>& a, const LaneMatrix<T>& b, Index row,
                                     V distances) {
    for (Index other = row + 1; other < a.rows; ++other) {
      const Mask mask = distances == V(static_cast<Real>(other - row));
      if (xsimd::none(mask)) continue;
      for (Index col = 0; col < a.cols; ++col) swap_where(mask, a(row, col), a(other, col));
      for (Index col = 0; col < b.cols; ++col) swap_where(mask, b(row, col), b(other, col));
    }
  }

  /// Overwrites the column-major `b` with the X of `L U X = b`.
  TENON_INLINE static void substitute(const LaneMatrix<T>& factors, const LaneMatrix<T>& b) {
    constexpr int kColsPerPass = ComplexNumber<T> ? 2 : 3;
    Index col = 0;
    for (; col + kColsPerPass <= b.cols; col += kColsPerPass)
      substitute_columns<kColsPerPass>(factors, &b(0, col));
    for (; col < b.cols; ++col) substitute_columns<1>(factors, &b(0, col));
  }

  template <int kCols>
  TENON_INLINE static void substitute_columns(const LaneMatrix<T>& factors, Element* x) {
    const Index size = factors.rows;
    const auto update_row = [&](Index row, Index first, Index step, auto finish) TENON_LAMBDA {
      Element sums[kCols];
      for (int col = 0; col < kCols; ++col) sums[col] = x[col * size + row];
      for (Index k = first; k != row; k += step) {
        for (int col = 0; col < kCols; ++col)
          sums[col] = subtract_product(sums[col], factors(row, k), x[col * size + k]);
      }
      for (int col = 0; col < kCols; ++col) x[col * size + row] = finish(sums[col]);
    };
    for (Index row = 1; row < size; ++row)
      update_row(row, 0, 1, [](Element sum) TENON_LAMBDA { return sum; });
    for (Index row = size - 1; row >= 0; --row) {
      const Divisor<Element> pivot(factors(row, row));
      update_row(row, size - 1, -1, [&](Element sum) TENON_LAMBDA { return pivot.divide(sum); });
    }
  }
};

}  // namespace tenon::cpu::TENON_TIER::lanes
