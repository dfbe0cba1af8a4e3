#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/linalg.h>
#include <tenon/ops/select.h>

#include "front/linear_system.h"

namespace tenon {

namespace {

/// Throws if a column of a tall matrix, or a row of a wide one, is a combination of those before it
/// but for rounding. Unlike a singular value, that does not depend on their scales.
void check_full_rank(const Tensor& a, double tolerance) {
  const Tensor tall = a.size(-2) >= a.size(-1) ? a : a.mT();
  const Tensor orthogonal_norms = std::get<1>(linalg_qr(tall, "r")).diagonal(0, -2, -1).abs();
  if ((orthogonal_norms <= tall.norm(2, -2).mul_(tolerance)).any().item<bool>())
    fail(R"(linalg_lstsq: the driver "gels" needs full rank, which a matrix lacks; use "gelsd")");
}

/// A least-squares solution.
struct LeastSquaresFit {
  Tensor solution;
  /// For each singular value, whether it is above the cutoff.
  Tensor is_significant;
  /// The singular values, if they were found.
  Tensor values;
};

/// Several times faster than the SVD. Returns no value unless it can prove that every singular
/// value is over `cutoff` times the largest.
std::optional<LeastSquaresFit> solve_by_qr(const Tensor& a, const detail::RightHandSide& side,
                                           double cutoff) {
  constexpr const char* kName = "linalg_lstsq";
  const std::int64_t n = a.size(-1);
  if (a.is_meta() || a.numel() == 0 || a.size(-2) < n) return {};
  const auto [q, r] = linalg_qr(a);
  if (!r.diagonal(0, -2, -1).all().item<bool>()) return {};
  const Tensor inverse = detail::invert_matrices(kName, r);
  // Frobenius norms bound the condition number from above.
  const Tensor bounds = r.norm(2, {-2, -1}).mul_(inverse.norm(2, {-2, -1}));
  if (!(bounds.max().item<double>() * cutoff < 1)) return {};
  Tensor solution =
      detail::solve_matrices(kName, r, q.mH().matmul(side.matrices), side.batch_sizes);
  // Reflections overflow sooner than the SVD, which scales its matrix.
  if (!solution.isfinite().all().item<bool>()) return {};
  return LeastSquaresFit{
      solution.contiguous(), a.new_ones(r.sizes().slice(0, r.dim() - 1), kBool), {}};
}

LeastSquaresFit solve_by_svd(const Tensor& a, const detail::RightHandSide& side, double cutoff) {
  const auto [u, values, vt] = detail::compute_svd("linalg_lstsq", a, false);
  if (!a.is_meta() && values.isinf().any().item<bool>())
    fail("linalg_lstsq: a singular value overflows {}; scale the system down", a.dtype());
  const Tensor is_significant = values > values.slice(-1, 0, 1) * cutoff;
  const Tensor scaled =
      where(is_significant.unsqueeze(-1), u.mH().matmul(side.matrices) / values.unsqueeze(-1), 0);
  return {vt.mH().matmul(scaled), is_significant, values};
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor, Tensor> linalg_lstsq(const Tensor& a, const Tensor& b,
                                                        std::optional<double> rcond,
                                                        std::optional<std::string_view> driver) {
  const std::string_view driver_name = driver.value_or("gelsy");
  const bool uses_svd = driver_name == "gelsd" || driver_name == "gelss";
  if (!uses_svd && driver_name != "gelsy" && driver_name != "gels")
    fail(R"(linalg_lstsq: the driver is "{}"; expected "gels", "gelsy", "gelsd" or "gelss")",
         driver_name);
  const detail::RightHandSide side("linalg_lstsq", a, b);
  const ScalarType real = toRealValueType(a.dtype());
  const double epsilon = real == kFloat ? 0x1p-23 : 0x1p-52;
  const double rounding_error = epsilon * static_cast<double>(std::max(a.size(-2), a.size(-1)));
  const double requested_cutoff = rcond.value_or(rounding_error);
  const double cutoff = driver_name == "gels"  ? 0
                        : requested_cutoff < 0 ? epsilon
                                               : requested_cutoff;
  std::optional<LeastSquaresFit> fit =
      uses_svd ? std::nullopt : solve_by_qr(a, side, std::max(cutoff, rounding_error));
  if (!fit) {
    fit = solve_by_svd(a, side, cutoff);
    if (driver_name == "gels" && !a.is_meta()) check_full_rank(a, rounding_error);
  }
  const auto& [solution, is_significant, values] = *fit;
  const bool has_residuals = driver_name != "gelsy" && a.size(-2) > a.size(-1) &&
                             (a.is_meta() || is_significant.all().item<bool>());
  return {side.restore_shape(solution),
          has_residuals ? (a.matmul(solution) - side.matrices).abs().square_().sum(-2)
                        : a.new_empty({0}, real),
          driver_name == "gels" ? a.new_empty({0}, kLong)
                                : is_significant.sum(-1).expand(side.batch_sizes).contiguous(),
          uses_svd ? values : a.new_empty({0}, real)};
}

}  // namespace tenon
