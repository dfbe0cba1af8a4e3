#pragma once

#include "../core/tensor.h"

namespace tenon {

/// Sums products over dim `dims_a[i]` of `a` paired with dim `dims_b[i]` of `b`. The result has the
/// other dims of `a`, then those of `b`. Dtypes promote, and a paired dim of size 1 broadcasts.
///
/// For `a` of [3, 4, 5] and `b` of [4, 3, 2], `tensordot(a, b, {1, 0}, {0, 1})` equals
///
///     matmul(a.permute({2, 1, 0}).reshape({5, 12}), b.reshape({12, 2})).reshape({5, 2})
///
/// except that it orders the pairs, and may batch the product, so that the reshapes are views
/// wherever they can be.
Tensor tensordot(const Tensor& a, const Tensor& b, IntArrayRef dims_a, IntArrayRef dims_b);
Tensor& tensordot_out(Tensor& out, const Tensor& a, const Tensor& b, IntArrayRef dims_a,
                      IntArrayRef dims_b);

/// Pairs the last `count` dims of `a` with the first `count` of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count = 2);

/// `dims` holds integers: one, the count, or two rows, the lists.
Tensor tensordot(const Tensor& a, const Tensor& b, const Tensor& dims);

}  // namespace tenon
