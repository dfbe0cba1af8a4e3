// Matrices whose workspace would overflow 32-bit sizes. They take about 4 GB.

#include "matrices.h"

namespace tenon::test {
namespace {

TEST(LinalgLongSide, QrOfAWideMatrix) {
  manual_seed(1);
  const Tensor a = rand({2, (1 << 27) + 1});
  const auto [q, r] = linalg_qr(a);
  EXPECT_LT(q.mm(r).sub_(a).abs_().max().item<double>(), 8 * get_epsilon(kFloat));
  EXPECT_LT(measure_orthogonality_error(q), 8);
  EXPECT_EQ(r[1][0].item<double>(), 0);
}

TEST(LinalgLongSide, SvdOfATallMatrix) {
  manual_seed(1);
  const Tensor a = rand({34'000'000, 2});
  const auto [u, values, vh] = linalg_svd(a, false);
  EXPECT_LT(measure_error((u * values).mm(vh).sub_(a), a, kFloat), 8);
  const Tensor wide = u.to(kDouble);
  EXPECT_LT(measure_error(wide.t().mm(wide) - eye(2), eye(2), kFloat), 8);
}

}  // namespace
}  // namespace tenon::test
