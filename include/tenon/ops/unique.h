#pragma once

// Distinct values, always sorted. As in PyTorch, each NaN is distinct.

#include "../core/tensor.h"

namespace tenon {

/// A vector of the distinct elements.
Tensor unique(const Tensor& self);

/// The same; where each element of `self` is in it; and how often each occurs. A result that is not
/// asked for is empty.
std::tuple<Tensor, Tensor, Tensor> _unique2(const Tensor& self, bool sorted = true,
                                            bool return_inverse = false,
                                            bool return_counts = false);

/// The same for the slices along `dim`. As in PyTorch, all three results are always given.
std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, std::int64_t dim,
                                              bool sorted = true, bool return_inverse = false,
                                              bool return_counts = false);

/// How often each number from 0 up occurs in a vector of integers, or the sum of its `weights`. The
/// result has at least `minlength` entries.
Tensor bincount(const Tensor& self, const std::optional<Tensor>& weights = std::nullopt,
                std::int64_t minlength = 0);

}  // namespace tenon
