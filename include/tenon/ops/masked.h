#pragma once

// Ops on the elements at which a bool mask is true, in row-major order.

#include <vector>

#include "../core/tensor.h"

namespace tenon {

/// A vector of those elements. `self` and `mask` broadcast.
Tensor masked_select(const Tensor& self, const Tensor& mask);
Tensor& masked_select_out(Tensor& out, const Tensor& self, const Tensor& mask);

/// Replaces them with the first elements of `source`, which has enough, of the same dtype.
Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);
Tensor& masked_scatter_out(Tensor& out, const Tensor& self, const Tensor& mask,
                           const Tensor& source);

/// A row of int64 coordinates for each element that is not zero.
Tensor nonzero(const Tensor& self);
Tensor& nonzero_out(Tensor& out, const Tensor& self);
/// The same, as a contiguous vector for each dim.
std::vector<Tensor> where(const Tensor& condition);

}  // namespace tenon
