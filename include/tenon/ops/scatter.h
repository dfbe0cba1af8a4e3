#pragma once

// Writing by index, into a copy of `self` or, in the methods that end in `_`, into `self`. An index
// is int64 or int32, and from 0 to below its dim's size. Where one repeats, the last write wins,
// and sums below float64 are as accurate as `sum`. A source has the dtype of `self`.

#include <string_view>

#include "../core/tensor.h"

namespace tenon {

/// For dim 1 of a matrix, `result[i][index[i][j]] = source[i][j]`. `index` has as many dims as the
/// others, and is no larger than `source`, nor than `self` outside `dim`.
Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source);
Tensor& scatter_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                    const Tensor& source);
Tensor scatter(const Tensor& self, std::int64_t dim, const Tensor& index, const Scalar& value);
Tensor& scatter_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                    const Scalar& value);

/// The same with `+=`.
Tensor scatter_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source);
Tensor& scatter_add_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                        const Tensor& source);

/// `reduce` is "sum", "prod", "mean", "amax" or "amin". Without `include_self`, an element that
/// gets any value loses its own.
Tensor scatter_reduce(const Tensor& self, std::int64_t dim, const Tensor& index,
                      const Tensor& source, std::string_view reduce, bool include_self = true);
Tensor& scatter_reduce_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                           const Tensor& source, std::string_view reduce, bool include_self = true);

/// Adds `alpha` times slice `i` of `source` to slice `index[i]`, along `dim`.
Tensor index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha = 1);
Tensor& index_add_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                      const Tensor& source, const Scalar& alpha = 1);
/// The same with `=`.
Tensor index_copy(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source);
Tensor& index_copy_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                       const Tensor& source);
/// Fills those slices. Here an index may also count from the end.
Tensor index_fill(const Tensor& self, std::int64_t dim, const Tensor& index, const Scalar& value);
Tensor& index_fill_out(Tensor& out, const Tensor& self, std::int64_t dim, const Tensor& index,
                       const Scalar& value);

/// A copy of `self` with `source` in place of its `slice` or `select`.
Tensor slice_scatter(const Tensor& self, const Tensor& source, std::int64_t dim = 0,
                     std::optional<std::int64_t> start = std::nullopt,
                     std::optional<std::int64_t> end = std::nullopt, std::int64_t step = 1);
Tensor select_scatter(const Tensor& self, const Tensor& source, std::int64_t dim,
                      std::int64_t index);

}  // namespace tenon
