#pragma once

// The functional and out forms of every op that maps lines along an axis to lines of the same
// length. The inputs have equal sizes. Where the op has no kernel, its function body runs, with the
// axis's dims as its attributes. The result is floating, unless the op's rule is `IntegerToLong`.

#include "../../core/tensor.h"
#include "../../dispatch/builtin_ops.h"

namespace tenon {

struct Axis {
  /// Dims `first` to `last`, both included, taken as one. They may be negative.
  std::int64_t first;
  std::int64_t last;
};

Tensor along_axis(const AxisOp& op, ArrayRef<const Tensor*> inputs, Axis axis,
                  ScalarType result_dtype);
Tensor& along_axis_out(const AxisOp& op, Tensor& out, ArrayRef<const Tensor*> inputs, Axis axis,
                       ScalarType result_dtype);

}  // namespace tenon
