#pragma once

#include <tenon/base/error.h>

#include <algorithm>
#include <optional>

namespace tenon::plan {

/// The entries that Python's `start:end:step` takes from `size`.
struct SliceRange {
  SliceRange(const char* op, std::int64_t size, const std::optional<std::int64_t>& start,
             const std::optional<std::int64_t>& end, std::int64_t step) {
    if (step == 0) fail("{}: the step cannot be 0", op);
    // Going backwards, -1 is the position before the first entry.
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const std::int64_t highest = size + lowest;
    const auto position = [&](const std::optional<std::int64_t>& bound, std::int64_t otherwise) {
      return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest) : otherwise;
    };
    const std::int64_t from = position(start, step > 0 ? lowest : highest);
    const std::int64_t distance = position(end, step > 0 ? highest : lowest) - from;
    if (step > 0 ? distance <= 0 : distance >= 0) return;
    first = from;
    count = step == 1 ? distance : (distance - (step > 0 ? 1 : -1)) / step + 1;
  }

  std::int64_t first = 0;
  std::int64_t count = 0;
};

}  // namespace tenon::plan
