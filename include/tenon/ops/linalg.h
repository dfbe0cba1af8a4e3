#pragma once

// Linear algebra on float32, float64 and complex matrices, or on batches of them in the last two
// dims. Singular values, eigenvalues and residuals are real. Their vectors are unique only up to a
// sign or phase, which may differ from PyTorch's. A right-hand side has the dtype of its matrix.

#include <string_view>

#include "../core/tensor.h"

namespace tenon {

/// The X of `a X = b` or, if not `left`, of `X a = b`. `b` is a matrix whose batch dims broadcast,
/// or a vector, or has the sizes of `a` without the last. It and the inverse throw if a pivot is 0.
Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left = true);
Tensor linalg_inv(const Tensor& a);
Tensor linalg_det(const Tensor& a);
/// The determinant's sign, and the logarithm of its magnitude.
std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& a);

/// The lower triangular L of `a = L L^H`, from the lower triangle of `a`; if `upper`, its
/// adjoint, from the upper one. Throws unless it is finite and `a` is positive definite.
Tensor linalg_cholesky(const Tensor& a, bool upper = false);

/// Q and R. The `mode` is "reduced", "complete", or "r", in which Q is empty.
std::tuple<Tensor, Tensor> linalg_qr(const Tensor& a, std::string_view mode = "reduced");

/// U, the singular values from the largest, and V^H. Throws unless `a` is finite.
std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& a, bool full_matrices = true);
Tensor linalg_svdvals(const Tensor& a);

/// The eigenvalues of a Hermitian matrix from the smallest, and its eigenvectors as columns. Only
/// the triangle `uplo`, "L" or "U", is read. Throws unless that is finite.
std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& a, std::string_view uplo = "L");
Tensor linalg_eigvalsh(const Tensor& a, std::string_view uplo = "L");

/// The smallest X that minimises the norm of `a X - b`; the squared residuals; the rank; and the
/// singular values. Those up to `rcond` times the largest count as 0: by default, epsilon times the
/// longer side. The driver "gels" throws unless the rank is full, and has no such cutoff.
///
/// It uses QR where that proves the rank full, and else the SVD.
/// As in PyTorch, the `driver` decides which results are not empty:
/// "gelsy", the default, gives the rank, "gels" the residuals, and "gelsd" and "gelss" all.
/// Residuals need more rows than columns, and full rank.
std::tuple<Tensor, Tensor, Tensor, Tensor> linalg_lstsq(
    const Tensor& a, const Tensor& b, std::optional<double> rcond = std::nullopt,
    std::optional<std::string_view> driver = std::nullopt);

}  // namespace tenon
