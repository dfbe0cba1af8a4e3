#pragma once

// Test matrices, and residuals that are computed in complex128 from the definitions.

#include <string>
#include <vector>

#include "../support/checks.h"

namespace tenon::test {

inline constexpr ScalarType kLinalgDtypes[] = {kFloat, kDouble, kComplexFloat, kComplexDouble};

inline double get_epsilon(ScalarType dtype) {
  return toRealValueType(dtype) == kFloat ? 0x1p-23 : 0x1p-52;
}

inline Tensor widen(const Tensor& tensor) { return tensor.to(kComplexDouble); }

/// The largest ratio, over a batch, of the Frobenius norms of `error` and `reference`, in epsilons.
/// It is NaN if `error` is not finite.
inline double measure_error(const Tensor& error, const Tensor& reference, ScalarType dtype) {
  const Tensor ratios = error.norm(2, {-2, -1}) / reference.norm(2, {-2, -1}).clamp_min(1e-300);
  return ratios.max().item<double>() / get_epsilon(dtype);
}

inline double measure_orthogonality_error(const Tensor& q) {
  const Tensor identity = eye(q.size(-1), kComplexDouble);
  return measure_error(widen(q).mH().matmul(widen(q)) - identity, identity, q.dtype());
}

inline Tensor make_gaussian(IntArrayRef sizes, ScalarType dtype, std::uint64_t seed = 1) {
  manual_seed(seed);
  return randn(sizes, dtype);
}

struct NamedMatrix {
  std::string name;
  Tensor matrix;
};

/// Matrices on which eigenvalue and singular value algorithms deflate, converge slowly or lose
/// orthogonality. The square ones are also tested through their lower triangles.
inline std::vector<NamedMatrix> make_difficult_matrices(std::int64_t size, ScalarType dtype) {
  const Tensor gaussian = make_gaussian({size, size}, dtype);
  const Tensor identity = eye(size, dtype);
  const Tensor indices = arange(size, kDouble);
  const Tensor adjacent = ones({size - 1}, kDouble).diag(1) + ones({size - 1}, kDouble).diag(-1);
  const Tensor grades = (indices * (-40.0 / static_cast<double>(size))).exp();
  const Tensor q = std::get<0>(linalg_qr(gaussian));
  const auto make_with_spectrum = [&](const Tensor& values) { return (q * values).matmul(q.mH()); };
  std::vector<NamedMatrix> matrices{
      {"zero", zeros_like(gaussian)},
      {"identity", identity},
      {"ones", ones_like(gaussian)},
      {"rank 2", gaussian.narrow(1, 0, 2).matmul(gaussian.narrow(1, 0, 2).mH())},
      {"unitary", q},
      {"shift", ones({size - 1}, dtype).diag(1)},
      {"path graph", adjacent},
      {"Laplacian", 2 * identity - adjacent},
      {"Wilkinson", (indices - (size - 1) / 2.0).abs().diag() + adjacent},
      {"glued Wilkinson", (indices.remainder(7) - 3).abs().diag() +
                              where(indices.remainder(7) == 6, 1e-9, ones_like(indices))
                                  .narrow(0, 0, size - 1)
                                  .diag(-1)},
      {"nearly identity", identity + gaussian * get_epsilon(dtype)},
      {"Hilbert", 1 / (indices + indices.unsqueeze(1) + 1)},
      {"graded rows", gaussian * grades.unsqueeze(1)},
      {"graded both ways", gaussian * grades * grades.unsqueeze(1)},
      {"graded upwards", (gaussian * grades * grades.unsqueeze(1)).flip({0, 1})},
      {"geometric spectrum", make_with_spectrum(grades)},
      {"three clusters", make_with_spectrum(indices.remainder(3) - 1)},
      {"tight clusters", make_with_spectrum(indices.remainder(2) + indices * get_epsilon(dtype))},
      {"negative definite", make_with_spectrum(-1 - indices)}};
  for (NamedMatrix& entry : matrices) entry.matrix = entry.matrix.to(dtype);
  return matrices;
}

}  // namespace tenon::test
