#pragma once

#include <string_view>

#include "../core/tensor.h"

namespace tenon {

/// Pads the last dims. `amounts` is a (before, after) pair per dim, last dim first; a negative one
/// crops.
Tensor constant_pad_nd(const Tensor& self, IntArrayRef amounts, const Scalar& value = 0);

/// `mode` is "constant", "reflect" or "replicate". The last two pad one to three dims, of a tensor
/// with one or two more.
Tensor pad(const Tensor& self, IntArrayRef amounts, std::string_view mode = "constant",
           std::optional<double> value = std::nullopt);

// ATen's names for those two modes, by how many dims they pad.
Tensor reflection_pad1d(const Tensor& self, IntArrayRef amounts);
Tensor reflection_pad2d(const Tensor& self, IntArrayRef amounts);
Tensor reflection_pad3d(const Tensor& self, IntArrayRef amounts);
Tensor replication_pad1d(const Tensor& self, IntArrayRef amounts);
Tensor replication_pad2d(const Tensor& self, IntArrayRef amounts);
Tensor replication_pad3d(const Tensor& self, IntArrayRef amounts);

}  // namespace tenon
