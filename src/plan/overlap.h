#pragma once

#include <tenon/base/geometry.h>

#include <cstddef>

namespace tenon::plan {

/// The bytes that a tensor with at least one element occupies.
struct Region {
  const std::byte* first;
  Geometry geometry;
  std::int64_t item_bytes;
};

/// False only if no byte is in both. It sees through interleaving, as of two columns of a matrix.
bool may_overlap(const Region& a, const Region& b);

/// Whether each index names the same bytes in both.
bool same_elements(const Region& a, const Region& b);

/// Whether two indices name one element. Exact.
bool overlaps_itself(const Geometry& geometry);

}  // namespace tenon::plan
