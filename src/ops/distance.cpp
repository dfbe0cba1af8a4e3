#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/distance.h>

#include <algorithm>
#include <cmath>

#include "../plan/matmul.h"
#include "front/checks.h"
#include "front/operands.h"

namespace tenon {

constinit Op<DistanceArgs> ops::cdist("cdist");

namespace {

/// The definition, cut along the longest side until the differences fit in the cache.
void distances_in_parts(const Tensor& out, const Tensor& a, const Tensor& b, double p) {
  constexpr std::int64_t kMostDifferences = 1 << 16;
  const IntArrayRef sizes = out.sizes();
  const std::int64_t dim = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  if (out.numel() == 1 || out.numel() <= kMostDifferences / a.size(-1)) {
    out.copy_((a - b).norm(p, -1));
    return;
  }
  const auto part = [&](const Tensor& whole, bool later) {
    const std::int64_t middle = sizes[dim] / 2;
    return whole.size(dim) == 1 ? whole
                                : whole.slice(dim, later ? middle : 0, later ? sizes[dim] : middle);
  };
  for (const bool later : {false, true})
    distances_in_parts(part(out, later), part(a, later), part(b, later), p);
}

/// `points` with as many dims as `result`.
Tensor with_rank_of(const Tensor& result, Tensor points) {
  while (points.dim() < result.dim()) points = points.unsqueeze(0);
  return points;
}

}  // namespace

Tensor cdist(const Tensor& x1, const Tensor& x2, double p,
             std::optional<std::int64_t> compute_mode) {
  detail::check_floating("cdist", x1.dtype());
  detail::check_floating("cdist", x2.dtype());
  detail::check_same_device("cdist", x1.device(), x2.device());
  if (!(p >= 0)) fail("cdist: p cannot be {}", p);
  if (compute_mode && (*compute_mode < 0 || *compute_mode > 2))
    fail("cdist: compute_mode is {}; expected 0, 1 or 2", *compute_mode);
  if (x1.dim() < 2 || x2.dim() < 2 || x1.size(-1) != x2.size(-1))
    fail("cdist: {} and {} must be matrices with equally long rows", x1.sizes(), x2.sizes());
  DimVector sizes(x1.sizes().slice(0, x1.dim() - 2));
  if (!plan::broadcast_into(sizes, x2.sizes().slice(0, x2.dim() - 2)))
    fail("cdist: the batch dims of {} and {} do not broadcast", x1.sizes(), x2.sizes());
  const std::int64_t rows = x1.size(-2);
  const std::int64_t cols = x2.size(-2);
  const std::int64_t depth = x1.size(-1);
  sizes.append({rows, cols});
  const ScalarType dtype = promoteTypes(x1.dtype(), x2.dtype());
  const Tensor result = detail::new_tensor(sizes, toOpMathType(dtype), x1.device());
  if (result.numel() == 0 || depth == 0 || result.is_meta()) return result.zero_().to(dtype);

  const Tensor a = x1.to(result.dtype());
  const Tensor b = x2.to(result.dtype());
  // The kernel's vectors run across points, so a few long ones would leave it mostly idle.
  const bool is_thin = std::min(rows, cols) < 4 && depth >= 32;
  if (is_thin || (p != 1 && p != 2 && !std::isinf(p))) {
    distances_in_parts(result, with_rank_of(result, a).unsqueeze(-2),
                       with_rank_of(result, b).unsqueeze(-3), p);
  } else {
    const Kernel<DistanceArgs>& kernel = ops::cdist.kernel(result.device(), result.dtype());
    const Tensor by_row = a.contiguous();
    const Tensor by_column = b.mT().contiguous();
    const plan::LoopPlan batch(plan::batch_part(result.sizes()),
                               {detail::batch_layout(result), detail::batch_layout(by_row),
                                detail::batch_layout(by_column)});
    kernel.run(kernel, {result.dtype(), result.impl().data(), by_row.impl().data(),
                        by_column.impl().data(), batch.dims, rows, cols, depth, p});
  }
  return result.to(dtype);
}

}  // namespace tenon
