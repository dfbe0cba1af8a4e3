#pragma once

#include <ranges>

#include "../support/checks.h"
#include "../support/files.h"

namespace tenon::test {

using Names = std::vector<std::string>;

/// The tensor that `make_weight` in make_data.py returns.
inline Tensor make_weight(ScalarType dtype = kFloat) {
  return literal({{1, 2, 3}, {4, 5, 6}}, dtype);
}

inline Names get_names(const auto& map) { return {std::from_range, std::views::keys(map)}; }

}  // namespace tenon::test
