#pragma once

// The vector loops that each tier supplies for linear algebra.

#include <tenon/dispatch/linalg_ops.h>

#include <atomic>
#include <complex>
#include <limits>

#include "../driver/gemm.h"

namespace tenon::cpu::linalg {

using Index = std::int64_t;

template <class T>
using RealOf = decltype(std::real(T{}));

template <class T>
using WideOf = std::conditional_t<ComplexNumber<T>, std::complex<double>, double>;

/// The number of real values in a `T`.
template <class T>
inline constexpr Index kPartCount = ComplexNumber<T> ? 2 : 1;

/// A sum of squares between this and its reciprocal has lost nothing to underflow, and is far from
/// overflow.
template <class Real>
inline constexpr Real kMinSafeSquare =
    std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon();

/// Recursive algorithms switch to vector loops at this size.
template <class T>
inline constexpr Index kLeafSize = ComplexNumber<T> ? 8 : 16;

/// `count` contiguous vectors of `length` elements, `stride` elements apart.
template <class T>
struct VectorSet {
  T* data;
  Index length;
  Index count;
  Index stride;
};

/// What to apply to the right operand of a product while it is packed.
struct PackOptions {
  bool negates;
  bool conjugates;
  bool conjugates_left_operand;
};

/// No loop's arithmetic depends on an address. A loop that updates a vector gives each element the
/// same arithmetic at any index and length, so threads may partition that vector freely.
template <class T>
struct VectorLoops {
  using Real = RealOf<T>;

  /// `y += sign * sum(coefficients[j] * vectors[j])`.
  void (*accumulate)(T* y, const VectorSet<T>& vectors, const T* coefficients, Real sign);
  /// `dots[j] = sum(conj(vectors[j]) * x)`.
  void (*compute_dots)(T* dots, const VectorSet<T>& vectors, const T* x);
  /// `y += A x`, where A is Hermitian and zero except for `columns`, which are its leading columns,
  /// and their adjoint. It reads them from the diagonal down.
  void (*accumulate_hermitian)(T* y, const VectorSet<T>& columns, const T* x);
  /// `vectors[j] += coefficients[j] * x`.
  void (*add_outer_product)(const VectorSet<T>& vectors, const T* coefficients, const T* x);
  void (*scale)(T* x, Index length, T factor);
  void (*divide)(T* x, Index length, Real divisor);
  void (*conjugate)(T* x, Index length);
  void (*swap)(T* x, T* y, Index length);
  /// The largest magnitude of a real or imaginary part. It is infinite if any part is not finite.
  Real (*find_max_magnitude)(const T* x, Index length);
  /// Writes `rows` as panels for `gemm`. A complex row z becomes two real rows, z and i z, so that
  /// the real kernel computes the complex product (Van Zee's "1m" method).
  void (*pack_panels)(Real* panels, const VectorSet<T>& rows, PackOptions options);
  /// Factors `columns`, a copy of at most `kLeafSize` columns of `rows` from `first_col` on, with
  /// partial pivoting. Step j swaps `rows[j]` and `rows[pivot_rows[j]]`. Each column is aligned,
  /// and padded with zeros, to a multiple of `gemm->lanes` elements.
  void (*factor_lu_panel)(const VectorSet<T>& rows, Index first_col, const VectorSet<T>& columns,
                          Index* pivot_rows);
  /// Of `Real`.
  const GemmKernel* gemm;
};

/// The status of a matrix that a `BatchLoops` function leaves to the single-matrix algorithm,
/// because it needs scaling, is not finite, or did not converge.
inline constexpr Index kNeedsFallback = -3;

/// The ops on small matrices, with one matrix in each lane of a vector. Each function processes the
/// matrices from `first` to `last`.
struct BatchLoops {
  using Function = void (*)(const LinalgArgs& args, Index first, Index last, std::byte* scratch);

  /// The largest number of values that `svd` and `eigh` can compute.
  static constexpr Index kMaxJacobiSize = 16;

  /// The size of `scratch`, for matrices with no side over `max_side`. `svd` needs the most: five
  /// matrices and a vector.
  constexpr Index get_scratch_bytes(Index max_side) const {
    return 5 * max_side * (max_side + 1) * element_bytes;
  }

  Index lane_count;
  /// The size of one element of `lane_count` matrices.
  Index element_bytes;
  Function solve;
  /// Writes the diagonal of U to output 0, negating each element whose row was swapped.
  Function compute_signed_pivots;
  Function cholesky;
  Function qr;
  Function svd;
  Function eigh;
};

/// `1 + sum(weights[i]^2 / (poles[i]^2 - x)) = 0`. Its roots are the squared singular values of the
/// matrix whose first row is `weights` and whose other rows are those of `diag(poles)`.
struct SecularEquation {
  /// Each array below has this much capacity past `size`.
  static constexpr Index kPadding = 8;

  Index size;
  /// Strictly ascending, from 0.
  const double* poles;
  const double* weights;
  /// Root j is `origins[j]^2 + offsets[j]`, where `origins[j]` is the nearest pole.
  double* origins;
  double* offsets;
  /// The weights for which the computed roots are exact.
  double* exact_weights;
};

/// Where the singular vectors of a `SecularEquation`'s matrix are written.
template <class Real>
struct SecularVectors {
  /// Element i of vector j is at `row_indices[i] * stride + j`. Null if not requested.
  Real* left;
  Real* right;
  Index stride;
  const Index* row_indices;
  /// Two row vectors, and their products with the right vectors.
  const double* boundary_rows[2];
  double* new_boundary_rows[2];
};

/// Each function processes the indices from `first`, a multiple of `kPadding`, to `last`.
template <class Real>
struct SecularLoops {
  /// Returns false if an iteration did not converge.
  bool (*find_roots)(const SecularEquation& equation, Index first, Index last);
  void (*compute_exact_weights)(const SecularEquation& equation, Index first, Index last);
  void (*compute_vectors)(const SecularEquation& equation, const SecularVectors<Real>& vectors,
                          Index first, Index last);
};

template <class T>
struct DtypeLoops : VectorLoops<T> {
  BatchLoops batch;
  SecularLoops<RealOf<T>> secular;
};

struct TierLoops : DtypeLoops<float>,
                   DtypeLoops<double>,
                   DtypeLoops<std::complex<float>>,
                   DtypeLoops<std::complex<double>> {};

/// Set before any linear algebra kernel is registered.
extern std::atomic<const TierLoops*> tier_loops;

template <class T>
const DtypeLoops<T>& get_loops() {
  return *tier_loops.load(std::memory_order_relaxed);
}

/// Registers the kernels of linalg_ops.h. Any number of threads may call it, any number of times.
void register_kernels(const TierLoops& loops);

}  // namespace tenon::cpu::linalg
