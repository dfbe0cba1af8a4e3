#include "entry.h"
#include "gemm_kernels.h"
#include "lane_elimination.h"
#include "lane_jacobi.h"
#include "linalg_secular.h"
#include "linalg_vectors.h"
#include "lu_panel.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T>
constexpr linalg::DtypeLoops<T> make_linalg_loops() {
  using Real = linalg::RealOf<T>;
  using Vectors = LinalgVectors<T>;
  using Elimination = lanes::LaneElimination<T>;
  return {{.accumulate = Vectors::accumulate,
           .compute_dots = Vectors::compute_dots,
           .accumulate_hermitian = Vectors::accumulate_hermitian,
           .add_outer_product = Vectors::add_outer_product,
           .scale = Vectors::scale,
           .divide = Vectors::divide,
           .conjugate = Vectors::conjugate,
           .swap = Vectors::swap,
           .find_max_magnitude = Vectors::find_max_magnitude,
           .pack_panels = Vectors::pack_panels,
           .factor_lu_panel = lanes::LuPanel<T>::factor,
           .gemm = &kProducts<Real>},
          {.lane_count = kLanes<T>,
           .element_bytes = sizeof(Vec<T>),
           .solve = Elimination::solve,
           .compute_signed_pivots = Elimination::compute_signed_pivots,
           .cholesky = Elimination::cholesky,
           .qr = lanes::LaneQr<T>::qr,
           .svd = lanes::LaneJacobi<T>::svd,
           .eigh = lanes::LaneJacobi<T>::eigh},
          {.find_roots = SecularSolver::find_roots<Real>,
           .compute_exact_weights = SecularSolver::compute_exact_weights,
           .compute_vectors = SecularSolver::compute_vectors<Real>}};
}

constexpr linalg::TierLoops kLinalgLoops{make_linalg_loops<float>(), make_linalg_loops<double>(),
                                         make_linalg_loops<std::complex<float>>(),
                                         make_linalg_loops<std::complex<double>>()};

}  // namespace

}  // namespace tenon::cpu::TENON_TIER

void TENON_LINALG_ENTRY(TENON_TIER)() {
  tenon::cpu::linalg::register_kernels(tenon::cpu::TENON_TIER::kLinalgLoops);
}
