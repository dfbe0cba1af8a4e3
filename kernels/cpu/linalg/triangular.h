#pragma once

// Triangular solves, on row-major matrices.

#include "multiply.h"
#include "scaling.h"

namespace tenon::cpu::linalg {

/// The size of the first of the two parts into which a recursive algorithm cuts `size`.
template <class T>
Index split_size(Index size) {
  return round_up(size / 2, kLeafSize<T>);
}

enum class Triangle : std::uint8_t { UnitLower, Upper };

template <Triangle kTriangle, class T>
void substitute_recursively(const MatrixView<T>& a, const MatrixView<T>& x) {
  constexpr bool kIsLower = kTriangle == Triangle::UnitLower;
  const Index size = a.rows;
  if (size <= kLeafSize<T>) {
    for (Index step = 0; step < size; ++step) {
      const Index row = kIsLower ? step : size - 1 - step;
      const Index first = kIsLower ? 0 : row + 1;
      if (step > 0) {
        get_loops<T>().accumulate(&x(row, 0), x.row_range(first, step).row_vectors(),
                                  &a(row, first), -1);
      }
      if (!kIsLower) divide_vector(&x(row, 0), x.cols, a(row, row));
    }
    return;
  }
  const Index split = split_size<T>(size);
  const Index first = kIsLower ? 0 : split;
  const Index first_size = kIsLower ? split : size - split;
  const Index second = kIsLower ? split : 0;
  const Index second_size = size - first_size;
  substitute_recursively<kTriangle>(a.block(first, first, first_size, first_size),
                                    x.row_range(first, first_size));
  subtract_product(x.row_range(second, second_size),
                   a.block(second, first, second_size, first_size), x.row_range(first, first_size));
  substitute_recursively<kTriangle>(a.block(second, second, second_size, second_size),
                                    x.row_range(second, second_size));
}

/// `solve_triangular` for one contiguous vector. It runs on dot products with the rows of `a`,
/// which conjugate them, so it solves the conjugate system.
template <Triangle kTriangle, class T>
void substitute_vector(const MatrixView<T>& a, T* x) {
  constexpr bool kIsLower = kTriangle == Triangle::UnitLower;
  constexpr Index kBlockSize = 8;
  const VectorLoops<T>& loops = get_loops<T>();
  loops.conjugate(x, a.rows);
  for (Index solved = 0; solved < a.rows; solved += kBlockSize) {
    const Index size = std::min(kBlockSize, a.rows - solved);
    const Index first = kIsLower ? solved : a.rows - solved - size;
    const Index first_solved = kIsLower ? 0 : first + size;
    T dots[kBlockSize];
    loops.compute_dots(dots, a.block(first, first_solved, size, solved).row_vectors(),
                       x + first_solved);
    const auto get_index = [&](Index step) { return first + (kIsLower ? step : size - 1 - step); };
    for (Index step = 0; step < size; ++step) {
      const Index row = get_index(step);
      T value = x[row] - dots[row - first];
      for (Index k = 0; k < step; ++k) value -= conjugate(a(row, get_index(k))) * x[get_index(k)];
      x[row] = kIsLower ? value : value / conjugate(a(row, row));
    }
  }
  loops.conjugate(x, a.rows);
}

/// Overwrites `b` with the X of `triangle(a) X = b`.
template <Triangle kTriangle, class T>
void solve_triangular(const MatrixView<T>& a, const MatrixView<T>& b) {
  if (b.cols == 1 && b.row_stride == 1) return substitute_vector<kTriangle>(a, b.data);
  // The rows of a leaf stay in the first-level cache at this width.
  constexpr Index kMaxCols = 2 * kBufferBytes / kLeafSize<T> / sizeof(T);
  const Index work = get_product_work<T>(0.5 * static_cast<double>(a.rows * a.rows) * b.cols);
  split_among_threads(b.cols, 16, work, [&](Index first, Index count) {
    const Index block_cols = round_up(ceil_div(count, ceil_div(count, kMaxCols)), 16);
    for (Index col = 0; col < count; col += block_cols) {
      substitute_recursively<kTriangle>(
          a, b.col_range(first + col, std::min(block_cols, count - col)));
    }
  });
}

}  // namespace tenon::cpu::linalg
