#pragma once

#include "../core/tensor.h"

namespace tenon {

/// Repeats the whole tensor `counts[d]` times along each dim. `Tensor::repeat` is the same, but
/// needs a count for every dim.
Tensor tile(const Tensor& self, IntArrayRef counts);
/// Repeats each entry along `dim`, or each element of the flattened tensor.
Tensor repeat_interleave(const Tensor& self, std::int64_t count,
                         std::optional<std::int64_t> dim = std::nullopt);
/// The same with a count for each entry. `output_size`, if given, must be their sum.
Tensor repeat_interleave(const Tensor& self, const Tensor& counts,
                         std::optional<std::int64_t> dim = std::nullopt,
                         std::optional<std::int64_t> output_size = std::nullopt);
/// Each position of `counts`, that many times.
Tensor repeat_interleave(const Tensor& counts);

/// A copy with `dims` reversed. For a view, `slice` with a step of -1.
Tensor flip(const Tensor& self, IntArrayRef dims);
/// Shifts entries along `dims`, or the flattened elements, wrapping around.
Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims = {});

/// A matrix with a vector on a diagonal, or a copy of a matrix's diagonal.
Tensor diag(const Tensor& self, std::int64_t offset = 0);
/// Zeroes what lies above (`tril`) or below (`triu`) a diagonal of the last two dims.
Tensor tril(const Tensor& self, std::int64_t offset = 0);
Tensor triu(const Tensor& self, std::int64_t offset = 0);

}  // namespace tenon
