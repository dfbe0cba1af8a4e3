#pragma once

// Small matrices with one matrix of a batch in each lane. An algorithm on them reads as its scalar
// form, with selections in place of branches.

#include <limits>

#include "../linalg/loops.h"
#include "../simd/complex.h"
#include "../simd/transpose.h"

namespace tenon::cpu::TENON_TIER::lanes {

using linalg::Index;
using linalg::RealOf;

template <class Real>
using RealVec = xsimd::batch<Real, Arch>;
template <class Real>
using LaneMask = xsimd::batch_bool<Real, Arch>;

// Arithmetic that is spelled the same for real and complex lanes.

template <class Real>
TENON_INLINE RealVec<Real> get_real(RealVec<Real> x) {
  return x;
}
template <class Real>
TENON_INLINE RealVec<Real> get_real(ComplexVec<Real> z) {
  return z.re;
}

/// Applies `function` to the real parts of `values`, and to the imaginary parts.
template <class First, class... Others>
TENON_INLINE First map_parts(auto function, First first, Others... others) {
  if constexpr (ComplexNumber<typename First::value_type>) {
    return {function(first.re, others.re...), function(first.im, others.im...)};
  } else {
    return function(first, others...);
  }
}

template <class Element, class Real>
TENON_INLINE Element from_real(RealVec<Real> x) {
  if constexpr (ComplexNumber<typename Element::value_type>) {
    return {x, RealVec<Real>(0)};
  } else {
    return x;
  }
}

template <class Element>
TENON_INLINE Element conjugate(Element z) {
  if constexpr (ComplexNumber<typename Element::value_type>) z.im = negated(z.im);
  return z;
}

template <class Element, class Real>
TENON_INLINE Element scale(Element z, RealVec<Real> factor) {
  return map_parts([&](RealVec<Real> part) TENON_LAMBDA { return part * factor; }, z);
}

template <class Element, class Real>
TENON_INLINE Element select(LaneMask<Real> mask, Element if_set, Element if_clear) {
  return map_parts([&](RealVec<Real> a, RealVec<Real> b)
                       TENON_LAMBDA { return xsimd::select(mask, a, b); },
                   if_set, if_clear);
}

template <class Element, class Real>
TENON_INLINE void swap_where(LaneMask<Real> mask, Element& a, Element& b) {
  const Element saved = a;
  a = lanes::select(mask, b, saved);
  b = lanes::select(mask, saved, b);
}

/// `c - a * b`.
template <class Element>
TENON_INLINE Element subtract_product(Element c, Element a, Element b) {
  if constexpr (ComplexNumber<typename Element::value_type>) {
    return {xsimd::fma(a.im, b.im, xsimd::fnma(a.re, b.re, c.re)),
            xsimd::fnma(a.im, b.re, xsimd::fnma(a.re, b.im, c.im))};
  } else {
    return xsimd::fnma(a, b, c);
  }
}

/// `|z|^2`.
template <class Element>
TENON_INLINE auto square_magnitude(Element z) {
  if constexpr (ComplexNumber<typename Element::value_type>) {
    return xsimd::fma(z.re, z.re, z.im * z.im);
  } else {
    return z * z;
  }
}

/// `|real| + |imag|`.
template <class Element>
TENON_INLINE auto sum_part_magnitudes(Element z) {
  if constexpr (ComplexNumber<typename Element::value_type>) {
    return xsimd::abs(z.re) + xsimd::abs(z.im);
  } else {
    return xsimd::abs(z);
  }
}

/// The largest power of two that is at most `|x|`, for a normal `x`.
template <class Real>
TENON_INLINE RealVec<Real> round_down_to_power_of_two(RealVec<Real> x) {
  return x & RealVec<Real>(std::numeric_limits<Real>::infinity());
}

/// Divides by one number. The quotient of equal numbers is exactly 1.
template <class Element>
class Divisor {
 public:
  TENON_INLINE explicit Divisor(Element value) : value_(value) {}
  TENON_INLINE Element divide(Element x) const { return x / value_; }

 private:
  Element value_;
};

/// Scales both numbers by a power of two first, so that it overflows and underflows only where the
/// quotient does.
template <class Real>
class Divisor<ComplexVec<Real>> {
 public:
  using V = RealVec<Real>;

  TENON_INLINE explicit Divisor(ComplexVec<Real> value)
      : factor_(V(0.25) / round_down_to_power_of_two(
                              xsimd::max(xsimd::max(xsimd::abs(value.re), xsimd::abs(value.im)),
                                         V(std::numeric_limits<Real>::min())))),
        conjugate_(conjugate(scale(value, factor_))),
        square_(times(conjugate(conjugate_), conjugate_).re) {}

  TENON_INLINE ComplexVec<Real> divide(ComplexVec<Real> z) const {
    const ComplexVec<Real> numerator = times(scale(z, factor_), conjugate_);
    return {numerator.re / square_, numerator.im / square_};
  }

 private:
  V factor_;
  ComplexVec<Real> conjugate_;
  V square_;
};

template <class Real>
TENON_INLINE LaneMask<Real> is_safe_square(RealVec<Real> square) {
  constexpr Real kMin = linalg::kMinSafeSquare<Real>;
  return (square >= RealVec<Real>(kMin)) & (square <= RealVec<Real>(1 / kMin));
}

template <class T>
struct LaneMatrix {
  using Element = Vec<T>;

  TENON_INLINE Element& operator()(Index row, Index col) const {
    return data[row * row_stride + col * col_stride];
  }
  LaneMatrix transposed() const { return {data, cols, rows, col_stride, row_stride}; }

  void fill_identity() const {
    for (Index i = 0; i < rows * cols; ++i) data[i] = Element(T(0));
    for (Index i = 0; i < rows && i < cols; ++i) (*this)(i, i) = Element(T(1));
  }

  /// Contiguous, by rows or by columns.
  Element* data;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;
};

/// Up to one vector of a batch's matrices, and the scratch memory for them. Lanes past the end of
/// the batch repeat its last matrix.
template <class T>
class LaneGroup {
 public:
  using Real = RealOf<T>;
  using Matrix = LaneMatrix<T>;

  /// Calls `process(group)` for the groups of matrices from `first` to `last`. It returns their
  /// statuses.
  TENON_INLINE static void for_each(const LinalgArgs& args, Index first, Index last,
                                    std::byte* scratch, auto process) {
    for (; first < last; first += kWidth) {
      LaneGroup group(args, first, last - first < kWidth ? last - first : kWidth, scratch);
      const RealVec<Real> statuses = process(group);
      for (Index lane = 0; lane < group.count_; ++lane)
        args.statuses[first + lane] = static_cast<Index>(statuses.data[lane]);
    }
  }

  Vec<T>* allocate_vector(Index length) { return std::exchange(next_, next_ + length); }
  Matrix allocate_row_major(Index rows, Index cols) {
    return {allocate_vector(rows * cols), rows, cols, cols, 1};
  }
  Matrix allocate_column_major(Index rows, Index cols) {
    return allocate_row_major(cols, rows).transposed();
  }

  /// The result has the input's order of elements.
  Matrix load(const MatrixBatch& input, Index rows, Index cols) {
    const Matrix matrix =
        input.first.col_stride == sizeof(T) && input.first.row_stride == cols * Index{sizeof(T)}
            ? allocate_row_major(rows, cols)
            : allocate_column_major(rows, cols);
    transpose<true>(reinterpret_cast<Real*>(matrix.data),
                    input.first.data + first_ * input.batch_stride, input.batch_stride,
                    rows * cols * linalg::kPartCount<T>, count_);
    return matrix;
  }

  /// `matrix`, or a column-major copy of it.
  Matrix to_column_major(const Matrix& matrix) {
    if (matrix.row_stride == 1 && matrix.col_stride == matrix.rows) return matrix;
    const Matrix copy = allocate_column_major(matrix.rows, matrix.cols);
    Vec<T>* target = copy.data;
    for (Index col = 0; col < matrix.cols; ++col) {
      for (Index row = 0; row < matrix.rows; ++row) *target++ = matrix(row, col);
    }
    return copy;
  }

  /// Writes `length` real or complex elements per matrix to an output.
  template <class Element>
  void store(int output, Element* elements, Index length) const {
    const Index part_count = length * linalg::kPartCount<typename Element::value_type>;
    const Index stride = part_count * Index{sizeof(Real)};
    transpose<false>(reinterpret_cast<Real*>(elements), args_.outputs[output] + first_ * stride,
                     stride, part_count, count_);
  }

 private:
  static constexpr Index kWidth = kLanes<Real>;

  LaneGroup(const LinalgArgs& args, Index first, Index count, std::byte* scratch)
      : args_(args), first_(first), count_(count), next_(reinterpret_cast<Vec<T>*>(scratch)) {}

  /// Copies between `length` vectors and `count` arrays of `length` that are `stride` bytes apart.
  template <bool kLoads>
  [[gnu::noinline]] static void transpose(Real* vectors, std::byte* arrays, Index stride,
                                          Index length, Index count) {
    using Block = TransposeBlock<Word<sizeof(Real)>>;
    constexpr Index kLaneStep = kLoads ? Block::kRows : Block::kCols;
    constexpr Index kIndexStep = kLoads ? Block::kCols : Block::kRows;
    if (count < kWidth || length < kIndexStep) {
      for (Index i = 0; i < length; ++i) {
        const auto get_element = [&](Index lane) TENON_LAMBDA {
          return reinterpret_cast<Real*>(arrays + lane * stride) + i;
        };
        if (kLoads) store_vec(vectors + i * kWidth, RealVec<Real>(*get_element(count - 1)));
        for (Index lane = 0; lane < count - (kLoads ? 1 : 0); ++lane)
          kLoads ? vectors[i * kWidth + lane] = *get_element(lane)
                 : *get_element(lane) = vectors[i * kWidth + lane];
      }
      return;
    }
    const auto copy_block = [&](Index i) TENON_LAMBDA {
#pragma GCC unroll 4
      for (Index lane = 0; lane < kWidth; lane += kLaneStep) {
        auto* in_vectors = reinterpret_cast<std::byte*>(vectors + i * kWidth + lane);
        std::byte* in_arrays = arrays + lane * stride + i * Index{sizeof(Real)};
        kLoads ? Block::run(in_vectors, kVectorBytes, in_arrays, stride)
               : Block::run(in_arrays, stride, in_vectors, kVectorBytes);
      }
    };
    for (Index i = 0; i + kIndexStep < length; i += kIndexStep) copy_block(i);
    copy_block(length - kIndexStep);
  }

  const LinalgArgs& args_;
  Index first_;
  Index count_;
  Vec<T>* next_;
};

}  // namespace tenon::cpu::TENON_TIER::lanes
