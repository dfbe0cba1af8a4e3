#pragma once

#include "../core/tensor.h"

namespace tenon {

/// The p-norm of the difference between each row of `x1` `[..., r, m]` and each of `x2`
/// `[..., s, m]`, as `[..., r, s]`. Floats only. It is always computed from the differences, so
/// `compute_mode` changes nothing, and equal rows give exactly 0.
Tensor cdist(const Tensor& x1, const Tensor& x2, double p = 2,
             std::optional<std::int64_t> compute_mode = std::nullopt);

}  // namespace tenon
