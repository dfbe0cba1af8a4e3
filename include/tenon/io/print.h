#pragma once

#include <iosfwd>
#include <string>

#include "../core/tensor.h"

namespace tenon {

/// The values and dtype, laid out as NumPy does. Past 1,000 elements, only the first and last three
/// entries of each dim are shown.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace tenon
