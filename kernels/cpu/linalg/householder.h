#pragma once

// Householder reflectors `H = I - tau v v^H`, and their products in the compact WY form
// `I - V T V^H`. Matrices are column-major. V is explicit: 1 on the diagonal, and 0 above it.

#include <utility>

#include "multiply.h"
#include "scaling.h"

namespace tenon::cpu::linalg {

/// `VectorLoops::compute_dots` for any length. Long vectors are summed in chunks, whose totals are
/// added in float64.
template <class T>
void compute_dots(T* dots, const MatrixView<T>& columns, const T* x) {
  constexpr Index kChunkLength = 4096;
  const auto compute_chunk = get_loops<T>().compute_dots;
  if (columns.rows <= kChunkLength) return compute_chunk(dots, columns.column_vectors(), x);
  if (columns.cols == 0) return;
  const WorkMatrix<T> totals(columns.cols, ceil_div(columns.rows, kChunkLength));
  share_work(totals.cols, kChunkLength * columns.cols * sizeof(T), [&](Index first, Index last) {
    for (Index chunk = first; chunk < last; ++chunk) {
      const Index row = chunk * kChunkLength;
      const MatrixView<T> rows = columns.row_range(row, std::min(kChunkLength, columns.rows - row));
      compute_chunk(&totals(0, chunk), rows.column_vectors(), x + row);
    }
  });

  for (Index col = 0; col < columns.cols; ++col) {
    WideOf<T> sum = 0;
    for (Index chunk = 0; chunk < totals.cols; ++chunk) sum += totals(col, chunk);
    dots[col] = T(sum);
  }
}

/// `sum(conj(x) * y)`.
template <class T>
T compute_dot(T* x, const T* y, Index length) {
  T dot;
  compute_dots(&dot, make_column_major(x, length, 1), y);
  return dot;
}

template <class T>
struct Reflector {
  T tau;
  RealOf<T> beta;
};

/// Overwrites `x` with the v of the reflector for which `H^H x = beta e_1`, with LAPACK's signs.
template <class T>
Reflector<T> make_reflector(T* x, Index length) {
  using Real = RealOf<T>;
  const VectorLoops<T>& loops = get_loops<T>();
  Real tail_square = 0;
  const auto compute_square = [&] {
    tail_square = std::real(compute_dot(x + 1, x + 1, length - 1));
    return tail_square + std::real(conjugate(*x) * *x);
  };
  Real square = compute_square();
  int exponent = 0;
  if (!(square >= kMinSafeSquare<Real> && square <= 1 / kMinSafeSquare<Real>)) {
    exponent = choose_scale_exponent(loops.find_max_magnitude(x, length), 0, 0);
    scale_vector(x, length, exponent);
    square = compute_square();
  }
  const T alpha = std::exchange(*x, T(1));
  if (tail_square == 0 && std::imag(alpha) == 0)
    return {0, scale_value(std::real(alpha), -exponent)};
  const Real beta = -std::copysign(std::sqrt(square), std::real(alpha));
  const T factor = Real(1) / (alpha - beta);
  split_among_threads(length - 1, 64, length * sizeof(T),
                      [&](Index first, Index count) { loops.scale(x + 1 + first, count, factor); });
  return {(beta - alpha) / beta, scale_value(beta, -exponent)};
}

/// Blocks of at most this many reflectors use vector loops.
inline constexpr Index kReflectorLeafSize = 8;

inline Index split_reflectors(Index count) { return round_up(count / 2, kReflectorLeafSize); }

/// `c -= v t v^H c`. Rows of `c` from `nonzero_rows` on must be 0.
template <class T>
void apply_block_reflector(const MatrixView<T>& v, const MatrixView<T>& t, const MatrixView<T>& c,
                           Index nonzero_rows) {
  constexpr Index kMaxElements = 1 << 15;
  if (c.cols == 0) return;
  const Index work = get_product_work<T>(2.0 * static_cast<double>(v.rows * v.cols) * c.cols);
  split_among_threads(c.cols, 24, work, [&](Index first, Index count) {
    const Index block_cols = ceil_div(count, ceil_div(count, kMaxElements / v.cols));
    const WorkMatrix<T> storage(v.cols, 2 * block_cols);
    for (Index col = 0; col < count; col += block_cols) {
      const MatrixView<T> block = c.col_range(first + col, std::min(block_cols, count - col));
      const MatrixView<T> dots = storage.col_range(0, block.cols);
      const MatrixView<T> coefficients = storage.col_range(block_cols, block.cols);
      assign_deep_product(dots, v.row_range(0, nonzero_rows).adjoint(),
                          block.row_range(0, nonzero_rows));
      assign_product(coefficients, t, dots);
      subtract_product(block, v, coefficients);
    }
  });
}

/// Fills the upper right block of `t`, given its diagonal blocks before and after `split`.
template <class T>
void join_block_factors(const MatrixView<T>& v, const MatrixView<T>& t, Index split) {
  const Index rest = v.cols - split;
  const WorkMatrix<T> storage(split, 2 * rest);
  const MatrixView<T> dots = storage.col_range(0, rest);
  const MatrixView<T> partial = storage.col_range(rest, rest);
  assign_deep_product(dots, v.block(split, 0, v.rows - split, split).adjoint(),
                      v.tail(split, split));
  assign_product(partial, t.block(0, 0, split, split), dots);
  subtract_product(t.block(0, split, split, rest), partial, t.tail(split, split));
}

/// Writes the T of `v` and `taus` into `t`, which must hold zeros.
template <class T>
void compute_block_factor(const MatrixView<T>& v, const T* taus, const MatrixView<T>& t) {
  if (v.cols > kReflectorLeafSize) {
    const Index split = split_reflectors(v.cols);
    compute_block_factor(v.col_range(0, split), taus, t.block(0, 0, split, split));
    compute_block_factor(v.tail(split, split), taus + split, t.tail(split, split));
    return join_block_factors(v, t, split);
  }
  for (Index j = 0; j < v.cols; ++j) {
    T dots[kReflectorLeafSize];
    compute_dots(dots, v.block(j, 0, v.rows - j, j), &v(j, j));
    for (Index i = 0; i < j; ++i) {
      T sum = 0;
      for (Index k = i; k < j; ++k) sum += t(i, k) * dots[k];
      t(i, j) = -taus[j] * sum;
    }
    t(j, j) = taus[j];
  }
}

/// The unitary matrix `Q = H_0 H_1 ...`, as blocks of reflectors.
template <class T>
class ReflectorSequence {
 public:
  /// The caller then fills in each block's factor.
  explicit ReflectorSequence(const MatrixView<T>& vectors)
      : vectors_(vectors),
        block_size_(std::min(vectors.cols, choose_block_size(vectors.cols))),
        factors_(block_size_, vectors.cols) {
    fill_zero(factors_);
  }

  /// For reflectors that are already known.
  ReflectorSequence(const MatrixView<T>& vectors, const T* taus) : ReflectorSequence(vectors) {
    const Index work =
        get_product_work<T>(static_cast<double>(vectors.rows * block_size_ * block_size_));
    share_work(get_block_count(), work, [&](Index first, Index last) {
      for (Index block = first; block < last; ++block)
        compute_block_factor(get_vectors(block), taus + get_start(block), get_factor(block));
    });
  }

  Index get_block_count() const {
    return block_size_ == 0 ? 0 : ceil_div(vectors_.cols, block_size_);
  }
  Index get_start(Index block) const { return block * block_size_; }
  /// From the block's first diagonal element down.
  MatrixView<T> get_vectors(Index block) const {
    const MatrixView<T> rest = vectors_.tail(get_start(block), get_start(block));
    return rest.col_range(0, std::min(block_size_, rest.cols));
  }
  MatrixView<T> get_factor(Index block) const {
    const Index size = get_vectors(block).cols;
    return factors_.block(0, get_start(block), size, size);
  }

  /// `c = Q c`. Rows of `c` from `nonzero_rows` on must be 0.
  void apply(const MatrixView<T>& c, Index nonzero_rows) const {
    split_among_threads(c.cols, 24, get_work(c), [&](Index first, Index count) {
      for (Index block = get_block_count() - 1; block >= 0; --block) {
        const Index start = get_start(block);
        const Index row_end = block == get_block_count() - 1 ? nonzero_rows : c.rows;
        apply_block_reflector(get_vectors(block), get_factor(block),
                              c.block(start, first, c.rows - start, count), row_end - start);
      }
    });
  }

  /// Overwrites `q` with the leading columns of Q. It has at least one column per reflector.
  void generate(const MatrixView<T>& q) const {
    fill_identity(q);
    for (Index block = get_block_count() - 1; block >= 0; --block) {
      const MatrixView<T> trailing = q.tail(get_start(block), get_start(block));
      apply_block_reflector(get_vectors(block), get_factor(block), trailing,
                            block == get_block_count() - 1 ? trailing.cols : trailing.rows);
    }
  }

 private:
  static Index choose_block_size(Index count) {
    const Index size = count < 96 ? 16 : count < 768 ? 32 : 64;
    return std::max(size / kPartCount<T>, Index{16});
  }

  Index get_work(const MatrixView<T>& c) const {
    return get_product_work<T>(static_cast<double>(vectors_.rows * vectors_.cols) * c.cols);
  }

  MatrixView<T> vectors_;
  Index block_size_;
  WorkMatrix<T> factors_;
};

}  // namespace tenon::cpu::linalg
