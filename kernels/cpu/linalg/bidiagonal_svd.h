#pragma once

// The SVD of a real upper bidiagonal matrix, by divide and conquer (Gu and Eisenstat, 1995).
// Everything but the matrices of vectors is float64.

#include "matrix_view.h"

namespace tenon::cpu::linalg {

/// Overwrites `diagonal` with the singular values, in no particular order. `left` and `right` are
/// column-major and must hold zeros; each that has data receives the corresponding vectors, and
/// `left` has data only if `right` has. Returns false if an iteration did not converge.
template <class Real>
bool compute_bidiagonal_svd(double* diagonal, const double* superdiagonal, Index size,
                            const MatrixView<Real>& left, const MatrixView<Real>& right);

}  // namespace tenon::cpu::linalg
