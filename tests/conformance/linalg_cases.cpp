// Linear algebra. Factors are unique only up to sign, so their magnitudes are compared.

#include "case_macros.h"

namespace conformance {

namespace {

/// A batch of matrices whose singular values lie well apart, and well above 0.
Tensor matrices(Draw& draw, std::int64_t rows, std::int64_t cols) {
  Sizes sizes = numbers(draw, draw.between(0, 2), 1, 2);
  sizes.insert(sizes.end(), {rows, cols});
  const Tensor drawn = draw.tensor(sizes, Values::Plain, draw.lapack_dtype());
  return drawn.div_(16).add_(at::eye(rows, cols) * at::arange(2, 2 * cols + 2, 2));
}

/// A right-hand side for `a`: a vector, or matrices whose batch may not fit.
Tensor side_for(Draw& draw, const Tensor& a) {
  const Tensor b = matrices(draw, a.size(-2), draw.between(0, 3)).to(a.scalar_type());
  return b.numel() > 0 && draw.between(0, 2) == 0 ? b.select(-1, 0) : b;
}

#define SQUARE                       \
  const auto n = draw.between(0, 5); \
  const Tensor a = matrices(draw, n, draw.between(0, 20) == 0 ? 2 : n)
#define RECTANGLE                         \
  const Sizes n = numbers(draw, 2, 0, 5); \
  const Tensor a = matrices(draw, n[0], n[1])

}  // namespace

void add_linalg_cases(Cases& cases) {
  ON("linalg_solve", Accumulated, SQUARE, at::linalg_solve(a, side_for(draw, a)));
  ON("linalg_solve right", Accumulated, SQUARE,
     at::linalg_solve(a, matrices(draw, 3, n).to(a.scalar_type()), false));
  ON("linalg_inv", Accumulated, SQUARE, at::linalg_inv(a));
  ON("linalg_det", Accumulated, SQUARE, at::linalg_det(a.flip(-1)));
  ON("linalg_slogdet", Accumulated, SQUARE, one_of(draw, at::linalg_slogdet(a.flip(-1))));
  ON("linalg_cholesky", Accumulated, SQUARE;
     const bool upper = draw.flip(), at::linalg_cholesky(draw.between(0, 9) == 0 ? -a : a, upper));
  ON("linalg_qr", Accumulated, RECTANGLE;
     const std::vector<const char*> modes({"reduced", "complete", "r"}),
     one_of(draw, at::linalg_qr(a, modes[draw.between(0, 2)])).abs());
  ON("linalg_svd", Accumulated, RECTANGLE, one_of(draw, at::linalg_svd(a, false)).abs());
  ON("linalg_svd full", Accumulated, RECTANGLE;
     const Tensor part = one_of(draw, at::linalg_svd(a)),
     part.matmul(part.dim() == a.dim() ? part.mH() : part.unsqueeze(-1)));
  ON("linalg_svdvals", Accumulated, RECTANGLE, at::linalg_svdvals(a));
  ON("linalg_eigh", Accumulated, SQUARE,
     one_of(draw, at::linalg_eigh(a, draw.flip() ? "L" : "U")).abs());
  ON("linalg_eigvalsh", Accumulated, SQUARE, at::linalg_eigvalsh(a));
  ON("linalg_lstsq", Accumulated, const Sizes n = numbers(draw, 2, 1, 5);
     const Tensor a = matrices(draw, n[0], n[1]); Sizes sizes = a.sizes().vec(); sizes.back() = 2;
     if (draw.flip()) sizes.pop_back();
     const Tensor b = draw.tensor(sizes, Values::Plain, at::kFloat).to(a.scalar_type());
     const std::vector<const char*> drivers({"gels", "gelsy", "gelsd"}),
     one_of(draw, at::linalg_lstsq(a, b, std::nullopt, drivers[draw.between(0, 2)])));
}

}  // namespace conformance
