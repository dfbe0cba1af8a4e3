#include "layout.h"

#include <algorithm>
#include <cstdlib>

#include "broadcast.h"

namespace tenon::plan {

namespace {

DimVector last_dim_first(std::size_t rank) {
  DimVector order;
  for (std::size_t d = rank; d-- > 0;) order.push_back(static_cast<std::int64_t>(d));
  return order;
}

/// Positive if dim `a` lies outside dim `b` in memory, negative if inside, 0 if nothing says.
int compare_depth(IntArrayRef sizes, ArrayRef<Geometry> operands, std::size_t a, std::size_t b) {
  for (const Geometry& operand : operands) {
    const std::int64_t stride_a = std::abs(broadcast_stride(operand, sizes, a));
    const std::int64_t stride_b = std::abs(broadcast_stride(operand, sizes, b));
    if (stride_a == 0 || stride_b == 0) continue;
    if (stride_a != stride_b) return stride_a > stride_b ? 1 : -1;
    if (sizes[a] > sizes[b]) return 1;
  }
  return 0;
}

/// Strides that pack `sizes` with no gaps, where `dim_at(0)` is the innermost dim.
template <class DimAt>
DimVector strides_in_order(IntArrayRef sizes, DimAt dim_at) {
  DimVector strides(sizes);
  // Unsigned, since sizes are checked for overflow only when a tensor is made from them.
  std::uint64_t stride = 1;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    strides[dim_at(i)] = static_cast<std::int64_t>(stride);
    stride *= std::max<std::int64_t>(sizes[dim_at(i)], 1);
  }
  return strides;
}

}  // namespace

DimVector row_major_strides(IntArrayRef sizes) {
  return strides_in_order(sizes, [&](std::size_t i) { return sizes.size() - 1 - i; });
}

DimVector channels_last_strides(IntArrayRef sizes) {
  DimVector order = last_dim_first(sizes.size());
  order.insert(0, order.take(sizes.size() - 2));
  return strides_in_order(sizes, [&](std::size_t i) { return order[i]; });
}

DimVector dense_strides_like(IntArrayRef sizes, ArrayRef<Geometry> operands) {
  DimVector order = last_dim_first(sizes.size());
  // An insertion sort that steps over pairs with no order, since the comparison is only partial.
  for (std::size_t next = 1; next < order.size(); ++next) {
    std::size_t moving = next;
    for (std::size_t earlier = next; earlier-- > 0;) {
      const int depth = compare_depth(sizes, operands, order[earlier], order[moving]);
      if (depth < 0) break;
      if (depth == 0) continue;
      std::swap(order[earlier], order[moving]);
      moving = earlier;
    }
  }
  return strides_in_order(sizes, [&](std::size_t i) { return order[i]; });
}

bool has_strides(const Geometry& geometry, IntArrayRef strides) {
  for (std::size_t d = 0; d < geometry.rank(); ++d) {
    if (geometry.sizes[d] != 1 && geometry.strides[d] != strides[d]) return false;
  }
  return true;
}

}  // namespace tenon::plan
