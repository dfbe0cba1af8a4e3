// The ground-state energy of a Heisenberg chain of spins 1/2, by the two-site density matrix
// renormalisation group on a matrix product state. It fails unless exact diagonalisation agrees.

#include <tenon/tenon.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <vector>

using namespace tenon;

namespace {

constexpr std::int64_t kSites = 10;
/// Fewer than the 32 that would make the state exact.
constexpr std::int64_t kMostBonds = 24;

/// The Hamiltonian is the sum over neighbours of (up down + down up) / 2 + z z.
struct Spin {
  Tensor up = tensor({{0.0, 1.0}, {0.0, 0.0}});
  Tensor down = up.t();
  Tensor z = tensor({{0.5, 0.0}, {0.0, -0.5}});
};

/// One site of the Hamiltonian as a matrix product operator: [left bond, right bond, out, in].
Tensor site_operator() {
  const Spin spin;
  const Tensor one = eye(2, kDouble);
  Tensor w = zeros({5, 5, 2, 2}, kDouble);
  w.select(1, 0) = stack({one, spin.up, spin.down, spin.z, 0 * one});
  w[4] = stack({0 * one, spin.down / 2, spin.up / 2, spin.z, one});
  return w;
}

/// The lowest eigenvalue of `apply` and its vector, by Lanczos's method from `start`.
std::pair<double, Tensor> lowest_state(const auto& apply, const Tensor& start) {
  std::vector<Tensor> basis{start.flatten() / start.norm()};
  std::vector<Tensor> images;
  while (true) {
    images.push_back(apply(basis.back().view(start.sizes())).flatten());
    const Tensor known = stack(basis);
    Tensor next = images.back();
    for (int pass = 0; pass < 2; ++pass) next = next - known.t().mv(known.mv(next));
    if (basis.size() == 12 || next.norm().item<double>() < 1e-9) break;
    basis.push_back(next / next.norm());
  }
  const auto [values, vectors] = linalg_eigh(tensordot(stack(basis), stack(images), {1}, {1}));
  return {values[0].item<double>(),
          tensordot(vectors.select(1, 0), stack(basis), 1).view(start.sizes())};
}

/// Each site is [left bond, spin, right bond], and each edge [ket bond, operator bond, bra bond].
class Chain {
 public:
  Chain() : sites_(kSites), lefts_(kSites), rights_(kSites) {
    for (std::int64_t i = 0; i < kSites; ++i) sites_[i] = eye(2, kDouble)[i % 2].view({1, 2, 1});
    lefts_.front() = eye(5, kDouble)[4].view({1, 5, 1});
    rights_.back() = eye(5, kDouble)[0].view({1, 5, 1});
    for (std::int64_t i = kSites - 1; i > 0; --i) absorb_into_right(i);
  }

  /// Improves each pair of sites, there and back, and returns the energy.
  double sweep() {
    double energy = 0;
    for (std::int64_t i = 0; i + 1 < kSites; ++i) improve(i, /*rightwards=*/true);
    for (std::int64_t i = kSites - 2; i >= 0; --i) energy = improve(i, /*rightwards=*/false);
    return energy;
  }

 private:
  void absorb_into_left(std::int64_t i) {
    lefts_[i + 1] = einsum("awb,asc,wvts,btd->cvd", {lefts_[i], sites_[i], w_, sites_[i]});
  }
  void absorb_into_right(std::int64_t i) {
    rights_[i - 1] = einsum("cvd,asc,wvts,btd->awb", {rights_[i], sites_[i], w_, sites_[i]});
  }

  double improve(std::int64_t i, bool rightwards) {
    const auto apply = [&](const Tensor& pair) {
      return einsum("awb,asrc,wvts,vxur,cxd->btud", {lefts_[i], pair, w_, w_, rights_[i + 1]});
    };
    const auto [energy, pair] = lowest_state(apply, tensordot(sites_[i], sites_[i + 1], 1));
    const auto [u, values, vt] =
        linalg_svd(pair.reshape({2 * pair.size(0), -1}), /*full_matrices=*/false);
    const Tensor kept = values.slice(0, 0, kMostBonds);
    const std::int64_t bonds = kept.numel();
    const Tensor left = u.narrow(1, 0, bonds);
    const Tensor right = vt.narrow(0, 0, bonds);
    sites_[i] = (rightwards ? left : left * kept).reshape({-1, 2, bonds});
    sites_[i + 1] = (rightwards ? kept.unsqueeze(1) * right : right).reshape({bonds, 2, -1});
    rightwards ? absorb_into_left(i) : absorb_into_right(i + 1);
    return energy;
  }

  Tensor w_ = site_operator();
  std::vector<Tensor> sites_;
  /// The operator between the states of all sites to the left, or to the right, of each.
  std::vector<Tensor> lefts_;
  std::vector<Tensor> rights_;
};

double exact_energy() {
  const Spin spin;
  const Tensor bond =
      (kron(spin.up, spin.down) + kron(spin.down, spin.up)) / 2 + kron(spin.z, spin.z);
  Tensor hamiltonian = zeros({1 << kSites, 1 << kSites}, kDouble);
  for (std::int64_t i = 0; i + 1 < kSites; ++i)
    hamiltonian += kron(kron(eye(1 << i, kDouble), bond), eye(1 << (kSites - i - 2), kDouble));
  return linalg_eigvalsh(hamiltonian)[0].item<double>();
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  std::cout << std::setprecision(12);
  Chain chain;
  double energy = 0;
  for (int sweep = 1; sweep <= 4; ++sweep) {
    energy = chain.sweep();
    std::cout << "sweep " << sweep << ": " << energy << '\n';
  }
  const double exact = exact_energy();
  std::cout << "exact:   " << exact << '\n';
  return std::abs(energy - exact) < 1e-8 ? 0 : 1;
}
