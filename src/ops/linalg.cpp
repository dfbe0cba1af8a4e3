#include <tenon/ops/create.h>
#include <tenon/ops/linalg.h>

#include "front/linear_system.h"

namespace tenon {

constinit LinalgOp ops::solve("solve");
constinit LinalgOp ops::determinant("determinant");
constinit LinalgOp ops::cholesky("cholesky");
constinit LinalgOp ops::qr("qr");
constinit LinalgOp ops::svd("svd");
constinit LinalgOp ops::eigh("eigh");

namespace {

using detail::allocate_matrices;
using detail::allocate_real_vectors;
using detail::append_sizes;
using detail::run_linalg_op;

/// `b` has one matrix per matrix of `a`, or is undefined for the identity.
Tensor solve_each(const char* op, const Tensor& a, const Tensor& b) {
  const std::int64_t width = (b.defined() ? b : a).size(-1);
  Tensor solution = allocate_matrices(a, a.size(-1), width);
  if (const auto failure = run_linalg_op(op, ops::solve, a, {solution}, width, b))
    fail("{}: {} is singular: pivot {} is 0", op, failure->matrix_name, failure->status);
  return solution;
}

/// Moves the batch dims along which `a` is broadcast into the columns of `b`, so that each matrix
/// is factored once.
Tensor solve_broadcast(const char* op, const Tensor& a, const Tensor& b) {
  const std::int64_t batch_rank = b.dim() - 2;
  DimVector order;
  for (const bool is_broadcast : {false, true}) {
    for (std::int64_t dim = 0; dim < batch_rank; ++dim) {
      const std::int64_t a_dim = dim - (b.dim() - a.dim());
      if ((a_dim < 0 || a.size(a_dim) == 1) == is_broadcast) order.push_back(dim);
    }
  }
  order.append({batch_rank + 1, batch_rank});
  DimVector inverse_order(order);
  for (std::int64_t dim = 0; dim < b.dim(); ++dim) inverse_order[order[dim]] = dim;
  const Tensor columns = b.permute(order);
  const Tensor sides = columns.reshape(append_sizes(plan::batch_part(a.sizes()), {-1, a.size(-1)}));
  const Tensor solution = solve_each(op, a, sides.mT()).mT().reshape(columns.sizes());
  return solution.permute(inverse_order).mT().contiguous().mT();
}

Tensor solve_system(const char* op, const Tensor& a, const Tensor& b) {
  const detail::RightHandSide side(op, a, b);
  detail::check_square_matrices(op, a);
  return side.restore_shape(detail::solve_matrices(op, a, side.matrices, side.batch_sizes));
}

/// Column-major identity matrices with the batch sizes of `like`.
Tensor make_identities(const Tensor& like, std::int64_t rows, std::int64_t cols) {
  Tensor identities = allocate_matrices(like, rows, cols).zero_();
  identities.diagonal(0, -2, -1).fill_(1);
  return identities;
}

/// One value per matrix of `a`. It is `empty_value` if the matrices are 0 x 0, else uninitialised.
Tensor allocate_scalars(const Tensor& a, ScalarType dtype, int empty_value) {
  Tensor scalars = detail::new_tensor(plan::batch_part(a.sizes()), dtype, a.device());
  if (a.size(-1) == 0) scalars.fill_(empty_value);
  return scalars;
}

std::tuple<Tensor, Tensor> compute_eigensystem(const char* op, const Tensor& a,
                                               std::string_view uplo, bool computes_vectors) {
  const bool upper = uplo == "U" || uplo == "u";
  if (!upper && uplo != "L" && uplo != "l")
    fail(R"({}: uplo is "{}"; expected "L" or "U")", op, uplo);
  detail::check_square_matrices(op, a);
  const std::int64_t size = a.size(-1);
  Tensor vectors = computes_vectors ? allocate_matrices(a, size, size) : Tensor();
  Tensor values = allocate_real_vectors(a, size);
  run_linalg_op(op, ops::eigh, upper ? a.mH() : a, {values, vectors});
  return {std::move(values), std::move(vectors)};
}

}  // namespace

detail::RightHandSide::RightHandSide(const char* op, const Tensor& a, const Tensor& b) {
  check_matrices(op, a);
  check_defined(op, b);
  if (a.dtype() != b.dtype())
    fail("{}: a is {}, but b is {}; convert one with to()", op, a.dtype(), b.dtype());
  check_same_device(op, a.device(), b.device());
  is_vector = b.dim() == 1 || b.sizes() == a.sizes().slice(0, a.dim() - 1);
  matrices = is_vector ? b.unsqueeze(-1) : b;
  batch_sizes = plan::batch_part(a.sizes());
  if (b.dim() == 0 || matrices.size(-2) != a.size(-2) ||
      !plan::broadcast_into(batch_sizes, plan::batch_part(matrices.sizes())))
    fail("{}: {} is not a right-hand side for {}", op, b.sizes(), a.sizes());
}

Tensor detail::solve_matrices(const char* op, const Tensor& a, const Tensor& b,
                              IntArrayRef batch_sizes) {
  const DimVector sizes = append_sizes(batch_sizes, {b.size(-2), b.size(-1)});
  const Tensor sides = b.sizes() == sizes ? b : b.expand(sizes);
  if (sides.numel() == 0) {
    // A singular matrix is an error even so.
    invert_matrices(op, a);
    return allocate_matrices(sides, b.size(-2), b.size(-1));
  }
  return plan::batch_part(a.sizes()) == batch_sizes ? solve_each(op, a, sides)
                                                    : solve_broadcast(op, a, sides);
}

Tensor detail::invert_matrices(const char* op, const Tensor& a) { return solve_each(op, a, {}); }

std::tuple<Tensor, Tensor, Tensor> detail::compute_svd(const char* op, const Tensor& a,
                                                       bool full_matrices) {
  check_matrices(op, a);
  const std::int64_t rows = a.size(-2);
  const std::int64_t cols = a.size(-1);
  const std::int64_t width = full_matrices ? std::max(rows, cols) : std::min(rows, cols);
  const auto allocate = std::min(rows, cols) == 0 ? make_identities : allocate_matrices;
  Tensor u = allocate(a, rows, std::min(rows, width));
  Tensor vh = allocate(a, std::min(cols, width), cols);
  Tensor values = allocate_real_vectors(a, std::min(rows, cols));
  run_linalg_op(op, ops::svd, a, {values, u, vh}, width);
  return {std::move(u), std::move(values), std::move(vh)};
}

Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left) {
  if (left) return solve_system("linalg_solve", a, b);
  detail::check_matrices("linalg_solve", a);
  detail::check_matrices("linalg_solve", b);
  if (b.size(-1) != a.size(-1))
    fail("linalg_solve: {} is not the product of a matrix and {}", b.sizes(), a.sizes());
  // A leading dim keeps `b` from being taken for a batch of vectors.
  if (b.dim() + 1 == a.dim()) return solve_system("linalg_solve", a.mT(), b.mT().unsqueeze(0)).mT();
  return solve_system("linalg_solve", a.mT(), b.mT()).mT();
}

Tensor linalg_inv(const Tensor& a) {
  detail::check_square_matrices("linalg_inv", a);
  return detail::invert_matrices("linalg_inv", a);
}

Tensor linalg_det(const Tensor& a) {
  detail::check_square_matrices("linalg_det", a);
  Tensor determinants = allocate_scalars(a, a.dtype(), 1);
  run_linalg_op("linalg_det", ops::determinant, a, {determinants});
  return determinants;
}

std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& a) {
  detail::check_square_matrices("linalg_slogdet", a);
  Tensor signs = allocate_scalars(a, a.dtype(), 1);
  Tensor logarithms = allocate_scalars(a, toRealValueType(a.dtype()), 0);
  run_linalg_op("linalg_slogdet", ops::determinant, a, {Tensor(), signs, logarithms});
  return {std::move(signs), std::move(logarithms)};
}

Tensor linalg_cholesky(const Tensor& a, bool upper) {
  constexpr const char* kName = "linalg_cholesky";
  detail::check_square_matrices(kName, a);
  // The transpose of the upper factor of `a` is the lower factor of its transpose.
  const Tensor input = upper ? a.mT() : a;
  const std::int64_t size = a.size(-1);
  Tensor lower = allocate_matrices(a, size, size);
  if (const auto failure = run_linalg_op(kName, ops::cholesky, input, {lower})) {
    if (!input.reshape({-1, size, size})[failure->index].tril().isfinite().all().item<bool>())
      fail("{}: {} holds NaN or infinity", kName, failure->matrix_name);
    fail("{}: {} is not positive definite, from its leading minor of order {}", kName,
         failure->matrix_name, failure->status);
  }
  return upper ? lower.mT() : lower;
}

std::tuple<Tensor, Tensor> linalg_qr(const Tensor& a, std::string_view mode) {
  if (mode != "reduced" && mode != "complete" && mode != "r")
    fail(R"(linalg_qr: the mode is "{}"; expected "reduced", "complete" or "r")", mode);
  detail::check_matrices("linalg_qr", a);
  const std::int64_t rows = a.size(-2);
  const std::int64_t cols = a.size(-1);
  const std::int64_t width = mode == "complete" ? rows : std::min(rows, cols);
  const auto allocate = cols == 0 ? make_identities : allocate_matrices;
  Tensor q = mode == "r" ? Tensor() : allocate(a, rows, width);
  Tensor r = allocate_matrices(a, width, cols);
  run_linalg_op("linalg_qr", ops::qr, a, {r, q}, width);
  return {mode == "r" ? a.new_empty({0}) : std::move(q), std::move(r)};
}

std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& a, bool full_matrices) {
  return detail::compute_svd("linalg_svd", a, full_matrices);
}

Tensor linalg_svdvals(const Tensor& a) {
  detail::check_matrices("linalg_svdvals", a);
  const std::int64_t count = std::min(a.size(-2), a.size(-1));
  Tensor values = allocate_real_vectors(a, count);
  run_linalg_op("linalg_svdvals", ops::svd, a, {values}, count);
  return values;
}

std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& a, std::string_view uplo) {
  return compute_eigensystem("linalg_eigh", a, uplo, true);
}

Tensor linalg_eigvalsh(const Tensor& a, std::string_view uplo) {
  return std::get<0>(compute_eigensystem("linalg_eigvalsh", a, uplo, false));
}

}  // namespace tenon
