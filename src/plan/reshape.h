#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/base/geometry.h>

namespace tenon::plan {

/// `requested` with its -1, if any, worked out. Throws unless it holds as many elements as `sizes`.
DimVector infer_sizes(const char* op, IntArrayRef requested, IntArrayRef sizes);

/// Finds the strides that show the elements of `source`, in row-major order, as `sizes`. False if
/// no strides can.
bool find_view_strides(const Geometry& source, IntArrayRef sizes, DimVector& strides);

}  // namespace tenon::plan
