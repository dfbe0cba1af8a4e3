#pragma once

// Typed matrix views, and the workspace that the algorithms compute in.

#include <tenon/base/geometry.h>
#include <tenon/base/host_memory.h>

#include <algorithm>
#include <cstring>

#include "loops.h"

namespace tenon::cpu::linalg {

template <class T>
T conjugate(T value) {
  if constexpr (ComplexNumber<T>) return std::conj(value);
  return value;
}

/// The larger magnitude of the real and imaginary parts.
template <class T>
RealOf<T> get_max_part(T value) {
  return std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
}

/// Strides count elements, and one of them is 1.
template <class T>
struct MatrixView {
  T& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }

  MatrixView block(Index row, Index col, Index row_count, Index col_count) const {
    return {data + row * row_stride + col * col_stride,
            row_count,
            col_count,
            row_stride,
            col_stride,
            is_conjugated};
  }
  /// The block from this element to the last.
  MatrixView tail(Index row, Index col) const { return block(row, col, rows - row, cols - col); }
  MatrixView row_range(Index first, Index count) const { return block(first, 0, count, cols); }
  MatrixView col_range(Index first, Index count) const { return block(0, first, rows, count); }
  MatrixView transposed() const {
    return {data, cols, rows, col_stride, row_stride, is_conjugated};
  }
  MatrixView adjoint() const {
    return {data, cols, rows, col_stride, row_stride, ComplexNumber<T> && !is_conjugated};
  }

  /// The columns of a column-major view; the rows of a row-major one.
  VectorSet<T> column_vectors() const { return {data, rows, cols, col_stride}; }
  VectorSet<T> row_vectors() const { return {data, cols, rows, row_stride}; }

  Matrix untyped() const {
    constexpr Index kBytes = sizeof(T);
    return {reinterpret_cast<std::byte*>(data), row_stride * kBytes, col_stride * kBytes,
            dtype_of<T>};
  }

  /// Null for an optional matrix that is absent.
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 1;
  /// Only the operands of a product are conjugated as they are read.
  bool is_conjugated = false;
};

template <class T>
MatrixView<T> make_column_major(T* data, Index rows, Index cols) {
  return {data, rows, cols, 1, rows};
}

template <class To, class From>
void copy_matrix(const MatrixView<To>& target, const MatrixView<From>& source) {
  if (source.rows > 0 && source.cols > 0)
    convert(target.untyped(), source.untyped(), source.rows, source.cols);
}

/// Elements of `target` above the diagonal may or may not be written.
template <class T>
void copy_lower_triangle(const MatrixView<T>& target, const MatrixView<T>& source) {
  constexpr Index kBlockRows = 32;
  for (Index row = 0; row < source.rows; row += kBlockRows) {
    const Index count = std::min(kBlockRows, source.rows - row);
    copy_matrix(target.block(row, 0, count, row + count), source.block(row, 0, count, row + count));
  }
}

template <class T>
void fill_zero(T* data, Index count) {
  std::memset(static_cast<void*>(data), 0, count * sizeof(T));
}

template <class T>
void fill_zero(const MatrixView<T>& matrix) {
  if (matrix.row_stride != 1) return fill_zero(matrix.transposed());
  if (matrix.col_stride == matrix.rows) return fill_zero(matrix.data, matrix.rows * matrix.cols);
  for (Index col = 0; matrix.rows > 0 && col < matrix.cols; ++col)
    fill_zero(&matrix(0, col), matrix.rows);
}

template <class T>
void fill_identity(const MatrixView<T>& matrix) {
  fill_zero(matrix);
  for (Index i = 0; i < std::min(matrix.rows, matrix.cols); ++i) matrix(i, i) = 1;
}

/// An uninitialised array, aligned to `kHostAlignment`. A small one needs no allocation.
template <class T>
class WorkArray {
 public:
  explicit WorkArray(Index count)
      : bytes_(static_cast<std::size_t>(count) * sizeof(T)),
        data_(static_cast<T*>(bytes_ <= sizeof inline_ ? inline_ : allocate_host(bytes_))) {}
  WorkArray(const WorkArray&) = delete;
  WorkArray& operator=(const WorkArray&) = delete;
  ~WorkArray() {
    if (bytes_ > sizeof inline_) free_host(data_, bytes_);
  }

  T* data() const { return data_; }
  T& operator[](Index index) const { return data_[index]; }

 private:
  alignas(kHostAlignment) mutable std::byte inline_[3 << 10];
  std::size_t bytes_;
  T* data_;
};

/// An uninitialised column-major matrix. Long columns end on a cache line, since the loops run on
/// their trailing parts, and are an odd number of lines apart, so that they use every cache set.
template <class T>
class WorkMatrix : public MatrixView<T> {
 public:
  WorkMatrix(Index row_count, Index col_count) : elements_(choose_stride(row_count) * col_count) {
    const Index stride = choose_stride(row_count);
    static_cast<MatrixView<T>&>(*this) = {elements_.data() + (stride - row_count), row_count,
                                          col_count, 1, stride};
  }

  const MatrixView<T>& view() const { return *this; }

 private:
  static Index choose_stride(Index row_count) {
    constexpr Index kLine = kHostAlignment / sizeof(T);
    return row_count < 4 * kLine ? row_count : (ceil_div(row_count, kLine) | 1) * kLine;
  }

  WorkArray<T> elements_;
};

/// An uninitialised row-major matrix whose rows are padded with zeros to whole vectors, on which
/// the loops are fastest.
template <class T>
class PaddedRows {
 public:
  PaddedRows(Index row_count, Index col_count)
      : col_count_(col_count),
        storage_(round_up(col_count, get_loops<T>().gemm->lanes / kPartCount<T>), row_count) {
    fill_zero(storage_.tail(col_count, 0));
  }

  MatrixView<T> get_padded() const { return storage_.transposed(); }
  MatrixView<T> get_matrix() const { return get_padded().col_range(0, col_count_); }

 private:
  Index col_count_;
  WorkMatrix<T> storage_;
};

}  // namespace tenon::cpu::linalg
