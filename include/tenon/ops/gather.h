#pragma once

// Reading by index. An index is int64 or int32, and from 0 to below its dim's size.

#include "../core/tensor.h"

namespace tenon {

/// The slices along `dim` that a vector names.
Tensor index_select(const Tensor& self, std::int64_t dim, const Tensor& index);
Tensor& index_select_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index);

/// For dim 1 of a matrix, `result[i][j] = self[i][index[i][j]]`. `index` has as many dims as
/// `self`, and is no larger in the others.
Tensor gather(const Tensor& self, std::int64_t dim, const Tensor& index, bool sparse_grad = false);
Tensor& gather_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                   bool sparse_grad = false);

}  // namespace tenon
