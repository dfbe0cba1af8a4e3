#pragma once

// Running totals along `dim`. Integers and bools give int64 unless `dtype` says otherwise. The out
// forms compute in the dtype of `out`, which `dtype`, if given, must match.

#include "../core/tensor.h"

namespace tenon {

Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt);
Tensor& cumsum_out(Tensor& out, const Tensor& self, std::int64_t dim,
                   std::optional<ScalarType> dtype = std::nullopt);
Tensor cumprod(const Tensor& self, std::int64_t dim,
               std::optional<ScalarType> dtype = std::nullopt);
Tensor& cumprod_out(Tensor& out, const Tensor& self, std::int64_t dim,
                    std::optional<ScalarType> dtype = std::nullopt);

}  // namespace tenon
