#pragma once

// The largest and smallest elements. NaN wins, and among equals the first does; but forms that give
// no positions rank +0 above -0. Reducing over no elements is an error.

#include "../core/tensor.h"

namespace tenon {

/// Over `dims`, or over all of them if there are none.
Tensor amax(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor& amax_out(Tensor& out, const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor amin(const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);
Tensor& amin_out(Tensor& out, const Tensor& self, IntArrayRef dims = {}, bool keepdim = false);

/// The int64 position along `dim`, or in the flattened tensor.
Tensor argmax(const Tensor& self, std::optional<std::int64_t> dim = std::nullopt,
              bool keepdim = false);
Tensor& argmax_out(Tensor& out, const Tensor& self, std::optional<std::int64_t> dim = std::nullopt,
                   bool keepdim = false);
Tensor argmin(const Tensor& self, std::optional<std::int64_t> dim = std::nullopt,
              bool keepdim = false);
Tensor& argmin_out(Tensor& out, const Tensor& self, std::optional<std::int64_t> dim = std::nullopt,
                   bool keepdim = false);

/// Of all elements.
Tensor max(const Tensor& self);
Tensor& max_out(Tensor& out, const Tensor& self);
Tensor min(const Tensor& self);
Tensor& min_out(Tensor& out, const Tensor& self);

/// The values, and their positions along `dim`.
std::tuple<Tensor, Tensor> max(const Tensor& self, std::int64_t dim, bool keepdim = false);
std::tuple<Tensor&, Tensor&> max_out(Tensor& values, Tensor& indices, const Tensor& self,
                                     std::int64_t dim, bool keepdim = false);
std::tuple<Tensor, Tensor> min(const Tensor& self, std::int64_t dim, bool keepdim = false);
std::tuple<Tensor&, Tensor&> min_out(Tensor& values, Tensor& indices, const Tensor& self,
                                     std::int64_t dim, bool keepdim = false);

}  // namespace tenon
