#pragma once

#include <string_view>

#include "../core/tensor.h"

namespace tenon {

/// Where each of `values` would go in the last dim of `sorted`: before equal entries or, if `right`
/// or `side` is "right", after them. `sorted` is a vector, or has the other sizes of `values`. It
/// is in the order of `sort`, or `sorter` holds the positions that put it so. Integers and
/// floats are compared exactly, except that a Scalar is rounded to the dtype of a floating
/// `sorted`.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, bool out_int32 = false,
                    bool right = false, std::optional<std::string_view> side = std::nullopt,
                    const std::optional<Tensor>& sorter = std::nullopt);
Tensor searchsorted(const Tensor& sorted, const Scalar& value, bool out_int32 = false,
                    bool right = false, std::optional<std::string_view> side = std::nullopt,
                    const std::optional<Tensor>& sorter = std::nullopt);
Tensor& searchsorted_out(Tensor& out, const Tensor& sorted, const Tensor& values,
                         bool out_int32 = false, bool right = false,
                         std::optional<std::string_view> side = std::nullopt,
                         const std::optional<Tensor>& sorter = std::nullopt);

/// `searchsorted(boundaries, self)`, for a vector of boundaries.
Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32 = false,
                 bool right = false);

}  // namespace tenon
