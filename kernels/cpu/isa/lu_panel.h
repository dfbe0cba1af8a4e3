#pragma once

// `linalg::VectorLoops::factor_lu_panel`, by Crout's method. Every load and store of the panel is a
// whole aligned register, since one that overlaps two earlier stores stalls.

#include "lane_matrix.h"
#include "linalg_vectors.h"

namespace tenon::cpu::TENON_TIER::lanes {

template <class T>
class LuPanel {
 public:
  static void factor(const linalg::VectorSet<T>& rows, Index first_col,
                     const linalg::VectorSet<T>& columns, Index* pivot_rows) {
    LuPanel panel(columns);
    for (Index j = 0; j < columns.count; ++j) {
      const Index pivot_row = pivot_rows[j] = panel.update_column(j);
      T* original = rows.data + pivot_row * rows.stride;
      panel.compute_upper_row(j, pivot_row, original + first_col);
      panel.eliminate(j, pivot_row);
      if (pivot_row != j)
        LinalgVectors<T>::swap(rows.data + j * rows.stride, original, rows.length);
    }
    panel.write_back(columns);
  }

 private:
  using Real = RealOf<T>;
  using V = RealVec<Real>;
  using Element = Vec<T>;
  static constexpr Index kWidth = kLanes<T>;
  static constexpr Index kMaxCols = linalg::kLeafSize<T>;
  static constexpr Index kRowVectors = ceil_div(kMaxCols, kWidth);

  /// Separates the parts of complex elements in place.
  explicit LuPanel(const linalg::VectorSet<T>& columns)
      : data_(reinterpret_cast<Element*>(columns.data)),
        col_count_(columns.count),
        vector_count_(ceil_div(columns.length, kWidth)),
        stride_(columns.stride / kWidth) {
    for_each_complex_vector([](Element* vector)
                                TENON_LAMBDA { *vector = load_vec(reinterpret_cast<T*>(vector)); });
  }

  void write_back(const linalg::VectorSet<T>& columns) {
    for_each_complex_vector([](Element* vector)
                                TENON_LAMBDA { store_vec(reinterpret_cast<T*>(vector), *vector); });
    for (Index col = 0; col < col_count_; ++col) {
      for (Index row = 0; row < col; ++row)
        columns.data[col * columns.stride + row] = get_scalar(upper_[row], col);
      columns.data[col * columns.stride + col] = pivots_[col];
    }
  }

  TENON_INLINE void for_each_complex_vector(auto visit) {
    for (Index col = 0; ComplexNumber<T> && col < col_count_; ++col) {
      for (Index i = 0; i < vector_count_; ++i) visit(get_column(col) + i);
    }
  }

  Element* get_column(Index col) const { return data_ + col * stride_; }

  /// The real part of element `index`. An imaginary part is one register later.
  TENON_INLINE static Real* get_address(Element* vectors, Index index) {
    const auto position = static_cast<std::size_t>(index);
    return reinterpret_cast<Real*>(vectors + position / kWidth) + position % kWidth;
  }
  TENON_INLINE static T get_scalar(Element* vectors, Index index) {
    const Real* address = get_address(vectors, index);
    if constexpr (ComplexNumber<T>) return {address[0], address[kWidth]};
    return *address;
  }

  /// Subtracts the earlier columns' terms from column `j`, and returns its pivot's row. Rows above
  /// the diagonal become unspecified.
  TENON_INLINE Index update_column(Index j) {
    Element* column = get_column(j);
    V maxima(-1);
    V best_rows(static_cast<Real>(j));
    const auto update_vectors = [&]<int kCount>(Index first) TENON_LAMBDA {
      Element sums[kCount];
      for (int i = 0; i < kCount; ++i) sums[i] = column[first + i];
      for (Index k = 0; k < j; ++k) {
        const Element factor(get_scalar(upper_[k], j));
        for (int i = 0; i < kCount; ++i)
          sums[i] = subtract_product(sums[i], get_column(k)[first + i], factor);
      }
      for (int i = 0; i < kCount; ++i) {
        column[first + i] = sums[i];
        const V rows = lane_numbers<V>() + V(static_cast<Real>((first + i) * kWidth));
        const V magnitudes = sum_part_magnitudes(sums[i]);
        const auto is_larger = (magnitudes > maxima) & (rows >= V(static_cast<Real>(j)));
        maxima = xsimd::select(is_larger, magnitudes, maxima);
        best_rows = xsimd::select(is_larger, rows, best_rows);
      }
    };
    constexpr int kVectorsPerPass = ComplexNumber<T> ? 3 : 4;
    Index first = j / kWidth;
    for (; first + kVectorsPerPass <= vector_count_; first += kVectorsPerPass)
      update_vectors.template operator()<kVectorsPerPass>(first);
    for (; first < vector_count_; ++first) update_vectors.template operator()<1>(first);
    // A column of zeros and NaNs needs no swap. This also excludes the padding.
    const Real maximum = xsimd::reduce_max(maxima);
    if (!(maximum > 0)) return j;
    return static_cast<Index>(xsimd::reduce_min(
        xsimd::select(maxima == V(maximum), best_rows, V(std::numeric_limits<Real>::max()))));
  }

  /// Row `j` of U, from the pivot row's `original` elements.
  TENON_INLINE void compute_upper_row(Index j, Index pivot_row, const T* original) {
    Element sums[kRowVectors];
    for (Index i = 0; i < kRowVectors; ++i) {
      const Index count = col_count_ - i * kWidth;
      sums[i] = count >= kWidth ? load_vec(original + i * kWidth)
                : count > 0     ? load_vec(original + i * kWidth, Partial{count})
                                : Element(T(0));
    }
    for (Index k = 0; k < j; ++k) {
      const Element factor(get_scalar(get_column(k), pivot_row));
      for (Index i = 0; i < kRowVectors; ++i)
        sums[i] = subtract_product(sums[i], upper_[k][i], factor);
    }
    for (Index i = 0; i < kRowVectors; ++i) upper_[j][i] = sums[i];
  }

  /// Divides column `j` by its pivot, and swaps the pivot's row with row `j`.
  TENON_INLINE void eliminate(Index j, Index pivot_row) {
    Element* column = get_column(j);
    const T pivot = pivots_[j] = get_scalar(column, pivot_row);
    if (pivot != T(0)) {
      const Divisor<Element> divisor{Element(pivot)};
      for (Index i = j / kWidth; i < vector_count_; ++i) column[i] = divisor.divide(column[i]);
    }
    for (Index col = 0; pivot_row != j && col < col_count_; ++col) {
      for (Index part = 0; part < linalg::kPartCount<T>; ++part)
        std::swap(get_address(get_column(col), j)[part * kWidth],
                  get_address(get_column(col), pivot_row)[part * kWidth]);
    }
  }

  Element* data_;
  Index col_count_;
  Index vector_count_;
  Index stride_;
  Element upper_[kMaxCols][kRowVectors];
  T pivots_[kMaxCols];
};

}  // namespace tenon::cpu::TENON_TIER::lanes
