#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/base/geometry.h>

namespace tenon::plan {

/// Widens `sizes` to its broadcast with `other`. False, with `sizes` unspecified, if they clash.
inline bool broadcast_into(DimVector& sizes, IntArrayRef other) {
  while (sizes.size() < other.size()) sizes.insert(0, 1);
  const std::size_t lead = sizes.size() - other.size();
  for (std::size_t d = 0; d < other.size(); ++d) {
    std::int64_t& size = sizes[lead + d];
    if (size == 1) size = other[d];
    if (size != other[d] && other[d] != 1) return false;
  }
  return true;
}

inline bool broadcasts_to(IntArrayRef sizes, IntArrayRef target) {
  if (sizes.size() > target.size()) return false;
  const std::size_t lead = target.size() - sizes.size();
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] != 1 && sizes[d] != target[lead + d]) return false;
  }
  return true;
}

/// The stride of `geometry` along `dim` of a broadcast `target`: 0 where it repeats.
inline std::int64_t broadcast_stride(const Geometry& geometry, IntArrayRef target,
                                     std::size_t dim) {
  const std::size_t lead = target.size() - geometry.rank();
  return dim < lead || geometry.sizes[dim - lead] != target[dim] ? 0 : geometry.strides[dim - lead];
}

}  // namespace tenon::plan
