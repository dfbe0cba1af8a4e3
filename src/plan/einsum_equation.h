#pragma once

#include <tenon/base/dim_vector.h>

#include <string_view>

#include "einsum_order.h"

namespace tenon::plan {

/// An einsum equation, checked against its operands' sizes.
struct EinsumEquation {
  EinsumEquation(std::string_view equation, ArrayRef<IntArrayRef> operand_sizes);

  /// A label for each dim.
  std::vector<RankVector<std::uint8_t>> inputs;
  RankVector<std::uint8_t> output;
  /// By label. Dims of size 1 broadcast to it.
  std::array<std::int64_t, kMostLabels> sizes;
};

}  // namespace tenon::plan
