#pragma once

#include <tenon/base/scalar.h>

#include <string>
#include <vector>

namespace tenon::io {

/// The text of each value of a tensor of `dtype`, all of one width. Floats share a notation and a
/// number of decimals: the fewest, up to 8, that tell each value from its neighbours in `dtype`.
std::vector<std::string> format_aligned(const std::vector<Scalar>& values, ScalarType dtype);

}  // namespace tenon::io
