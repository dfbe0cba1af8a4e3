// Rows for factorisations. Each multiplies its factors back together, which must give its input.

#include <tenon/extend.h>

#include <cmath>

#include "op_table.h"

namespace tenon::test {

namespace {

bool is_factored(ScalarType dtype) { return dtype == kFloat || dtype == kDouble; }

/// Makes the input symmetric, with a diagonal that dominates, and so positive definite.
void make_positive_definite(Inputs& inputs) {
  Values& a = inputs[0];
  const std::int64_t n = std::min<std::int64_t>(std::max(a.sizes[0], a.sizes[1]), 70);
  const std::vector<Real> drawn = std::exchange(a.data, {});
  a.sizes = {n, n};
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      const Real coupling =
          drawn.empty() ? 1 : drawn[(std::min(i, j) * n + std::max(i, j)) % drawn.size()];
      a.data.push_back(!isFloatingType(a.dtype) ? 1
                                                : round_float(a.dtype, i == j ? 8 : coupling / n));
    }
  }
}

}  // namespace

void add_linalg_rows(std::vector<OpRow>& rows) {
  const auto add_row = [&](const char* name, const OpBase* op, bool is_square, auto rebuild) {
    OpRow row{name,
              op,
              Shapes::Points,
              1,
              is_factored,
              Draw::Moderate,
              [](const Inputs& in) {
                // The elements are at most 8, and the methods are backward stable.
                const Real error =
                    8 * 16 * std::sqrt(in[0].sizes[0] + in[0].sizes[1]) * epsilon_of(in[0].dtype);
                return Expected{in[0], std::vector<Real>(in[0].data.size(), error)};
              },
              [=](const Tensors& in) { return rebuild(in[0]); },
              {},
              {},
              {}};
    if (is_square) row.prepare = make_positive_definite;
    rows.push_back(row);
  };
  add_row("inv", &ops::solve, true, [](const Tensor& a) { return linalg_inv(linalg_inv(a)); });
  add_row("solve", &ops::solve, true,
          [](const Tensor& a) { return linalg_solve(a.triu(), a.triu().mm(a)); });
  // The determinant of the 1 x 1 matrix of each element is that element.
  add_row("det", &ops::determinant, false,
          [](const Tensor& a) { return linalg_det(a.unsqueeze(-1).unsqueeze(-1)); });
  add_row("cholesky", &ops::cholesky, true,
          [](const Tensor& a) { return linalg_cholesky(a).mm(linalg_cholesky(a, true)); });
  add_row("eigh", &ops::eigh, true, [](const Tensor& a) {
    const auto [values, vectors] = linalg_eigh(a);
    return (vectors * values).mm(vectors.t());
  });
  add_row("qr", &ops::qr, false, [](const Tensor& a) {
    return std::get<0>(linalg_qr(a)).mm(std::get<1>(linalg_qr(a, "r")));
  });
  add_row("qr_complete", &ops::qr, false, [](const Tensor& a) {
    const auto [q, r] = linalg_qr(a, "complete");
    return q.mm(q.t()).mm(q).mm(r);
  });
  add_row("svd", &ops::svd, false, [](const Tensor& a) {
    const auto [u, values, vt] = linalg_svd(a, false);
    return (u * values).mm(vt);
  });
}

}  // namespace tenon::test
