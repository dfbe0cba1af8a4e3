#pragma once

// From indices to vectors.

#include "../core/tensor.h"

namespace tenon {

/// The rows of the matrix `self` that `indices` name, as `[indices..., columns]`. The last three
/// arguments only concern gradients.
Tensor embedding(const Tensor& self, const Tensor& indices, std::int64_t padding_idx = -1,
                 bool scale_grad_by_freq = false, bool sparse = false);
Tensor& embedding_out(Tensor& out, const Tensor& self, const Tensor& indices,
                      std::int64_t padding_idx = -1, bool scale_grad_by_freq = false,
                      bool sparse = false);

/// int64 `[self..., num_classes]`, which is 1 at each index. -1 means one more than the largest.
Tensor one_hot(const Tensor& self, std::int64_t num_classes = -1);

}  // namespace tenon
