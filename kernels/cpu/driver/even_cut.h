#pragma once

#include <tenon/base/geometry.h>

#include <algorithm>
#include <utility>

namespace tenon::cpu {

/// Some outputs along one dim.
struct OutputRange {
  std::int64_t first;
  std::int64_t count;
};

/// A dim cut into nearly equal parts.
struct EvenCut {
  EvenCut(std::int64_t whole, std::int64_t wanted, std::int64_t unit = 1)
      : size(whole),
        length(round_up(ceil_div(whole, wanted), unit)),
        parts(ceil_div(whole, length)) {}

  /// Takes a part's number from the low end of `index`.
  OutputRange take(std::int64_t& index) const {
    const std::int64_t first = std::exchange(index, index / parts) % parts * length;
    return {first, std::min(length, size - first)};
  }

  std::int64_t size;
  std::int64_t length;
  std::int64_t parts;
};

}  // namespace tenon::cpu
