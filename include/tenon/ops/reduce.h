#pragma once

#include "../core/tensor.h"

namespace tenon {

/// Sums over `dims`, or over all of them if there are none. Integers and bools give int64 unless
/// `dtype` says otherwise.
Tensor sum(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
Tensor sum(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
           std::optional<ScalarType> dtype = std::nullopt);
/// Sums in the dtype of `out`, which `dtype`, if given, must match.
Tensor& sum_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
                std::optional<ScalarType> dtype = std::nullopt);
Tensor& sum_out(Tensor& out, const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);

/// Multiplies over `dim`, or over all dims. Dtypes are as in `sum`. No partial product overflows or
/// underflows where the result does not.
Tensor prod(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
Tensor prod(const Tensor& self, std::int64_t dim, bool keepdim = false,
            std::optional<ScalarType> dtype = std::nullopt);
Tensor& prod_out(Tensor& out, const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
Tensor& prod_out(Tensor& out, const Tensor& self, std::int64_t dim, bool keepdim = false,
                 std::optional<ScalarType> dtype = std::nullopt);

/// The mean over `dims`, or over all of them; NaN if there are no elements. Floats only, unless
/// `dtype` is one.
Tensor mean(const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
Tensor mean(const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
            std::optional<ScalarType> dtype = std::nullopt);
Tensor& mean_out(Tensor& out, const Tensor& self, std::optional<ScalarType> dtype = std::nullopt);
Tensor& mean_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool keepdim = false,
                 std::optional<ScalarType> dtype = std::nullopt);

/// Whether any, or all, elements are not zero, over `dims` or over all of them. As in PyTorch, an
/// empty list reduces nothing, and uint8 gives uint8.
Tensor any(const Tensor& self, OptionalIntArrayRef dims = std::nullopt, bool keepdim = false);
Tensor& any_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
                bool keepdim = false);
Tensor all(const Tensor& self, OptionalIntArrayRef dims = std::nullopt, bool keepdim = false);
Tensor& all_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
                bool keepdim = false);
/// The same over one dim. As in ATen, a literal `{}` selects these overloads, with `dim` = 0.
Tensor any(const Tensor& self, std::int64_t dim, bool keepdim = false);
Tensor& any_out(Tensor& out, const Tensor& self, std::int64_t dim, bool keepdim = false);
Tensor all(const Tensor& self, std::int64_t dim, bool keepdim = false);
Tensor& all_out(Tensor& out, const Tensor& self, std::int64_t dim, bool keepdim = false);

/// How many elements are not zero, over `dims` or over all of them, as int64.
Tensor count_nonzero(const Tensor& self, OptionalIntArrayRef dims = std::nullopt);

}  // namespace tenon
