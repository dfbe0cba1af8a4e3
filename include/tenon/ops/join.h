#pragma once

#include <string_view>
#include <vector>

#include "../core/tensor.h"

namespace tenon {

/// Joins tensors along `dim`; their other sizes match, and their dtypes promote. As in PyTorch, a
/// tensor of sizes [0] is skipped.
Tensor cat(TensorList tensors, std::int64_t dim = 0);
Tensor& cat_out(Tensor& out, TensorList tensors, std::int64_t dim = 0);
/// Joins tensors of equal sizes along a new dim.
Tensor stack(TensorList tensors, std::int64_t dim = 0);
Tensor& stack_out(Tensor& out, TensorList tensors, std::int64_t dim = 0);

/// Views of `size` entries each along `dim`; the last may have fewer.
std::vector<Tensor> split(const Tensor& self, std::int64_t size, std::int64_t dim = 0);
/// Views of these sizes, which add up to the dim's.
std::vector<Tensor> split(const Tensor& self, IntArrayRef sizes, std::int64_t dim = 0);
std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef sizes, std::int64_t dim = 0);
/// At most `count` views of equal size; the last may be smaller.
std::vector<Tensor> chunk(const Tensor& self, std::int64_t count, std::int64_t dim = 0);
/// A view of each entry along `dim`.
std::vector<Tensor> unbind(const Tensor& self, std::int64_t dim = 0);

/// Views that repeat each 1-d tensor over the grid that they span. "xy" swaps its first two dims.
std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing = "ij");

}  // namespace tenon
