#pragma once

// Views share their source's elements and copy nothing. A negative dim counts from the end.
// `Tensor::view` and `Tensor::expand` are methods only, as in ATen: `view` is `reshape` that throws
// where that would copy, and `expand` repeats dims of size 1 (-1 keeps a size). So is
// `unfold(dim, size, step)`, whose new last dim runs along each window of `size` entries.

#include "../core/tensor.h"

namespace tenon {

/// The same elements in row-major order with new sizes, one of which may be -1. A view if the
/// strides allow, else a copy.
Tensor reshape(const Tensor& self, IntArrayRef sizes);
/// Reshapes dims `start_dim` to `end_dim`, both included, into one.
Tensor flatten(const Tensor& self, std::int64_t start_dim = 0, std::int64_t end_dim = -1);

/// Dim `i` of the result is dim `dims[i]` of `self`.
Tensor permute(const Tensor& self, IntArrayRef dims);
Tensor transpose(const Tensor& self, std::int64_t dim0, std::int64_t dim1);
/// Transposes a matrix; a tensor of 0 or 1 dims is unchanged.
Tensor t(const Tensor& self);

/// Python's `start:end:step` along `dim`: bounds are clamped, and the step may be negative.
Tensor slice(const Tensor& self, std::int64_t dim = 0,
             std::optional<std::int64_t> start = std::nullopt,
             std::optional<std::int64_t> end = std::nullopt, std::int64_t step = 1);
/// Exactly `length` entries along `dim`, which must exist.
Tensor narrow(const Tensor& self, std::int64_t dim, std::int64_t start, std::int64_t length);
/// One entry along `dim`, which is removed.
Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index);

/// Removes dims of size 1: all of them, or those among the given ones.
Tensor squeeze(const Tensor& self);
Tensor squeeze(const Tensor& self, std::int64_t dim);
Tensor squeeze(const Tensor& self, IntArrayRef dims);
/// Inserts a dim of size 1.
Tensor unsqueeze(const Tensor& self, std::int64_t dim);

/// `self.expand(sizes)`.
Tensor broadcast_to(const Tensor& self, IntArrayRef sizes);

/// Moves each dim of `source` to its place in `destination`; the others keep their order.
Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination);
Tensor movedim(const Tensor& self, std::int64_t source, std::int64_t destination);

/// Replaces two dims with a last one that runs along their diagonal, `offset` above the main one.
Tensor diagonal(const Tensor& self, std::int64_t offset = 0, std::int64_t dim1 = 0,
                std::int64_t dim2 = 1);

/// Any geometry over `self`'s storage. Throws if an element would lie outside it, so an empty view
/// may have a `storage_offset` past its end.
Tensor as_strided(const Tensor& self, IntArrayRef sizes, IntArrayRef strides,
                  std::optional<std::int64_t> storage_offset = std::nullopt);

}  // namespace tenon
