#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/base/geometry.h>

namespace tenon::plan {

DimVector row_major_strides(IntArrayRef sizes);
/// Row-major, but with dim 1 innermost.
DimVector channels_last_strides(IntArrayRef sizes);

/// Dense strides for a result of `sizes` whose dims lie in memory as those of `operands` do. Where
/// they disagree, the first operand with an opinion wins.
DimVector dense_strides_like(IntArrayRef sizes, ArrayRef<Geometry> operands);

/// Whether `geometry` has these strides, in every dim where the stride matters.
bool has_strides(const Geometry& geometry, IntArrayRef strides);

}  // namespace tenon::plan
