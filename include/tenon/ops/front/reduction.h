#pragma once

// The functional and out forms of every reduction.

#include "../../core/tensor.h"
#include "../../dispatch/builtin_ops.h"

namespace tenon {

struct ReduceOptions {
  /// All dims, if absent or empty.
  OptionalIntArrayRef dims;
  bool keepdim;
  /// The input is converted to this, and it chooses the kernel.
  ScalarType compute_dtype;
  /// Reaches the kernel in `ReduceArgs`.
  double parameter = 0;
  /// Whether the kernel must meet the inputs in order. Only one dim, or all of a contiguous tensor,
  /// can be reduced so.
  bool in_order = false;
};

Tensor reduce(const ReduceOp& op, const Tensor& self, const ReduceOptions& reduction,
              ScalarType result_dtype);
Tensor& reduce_out(const ReduceOp& op, Tensor& out, const Tensor& self,
                   const ReduceOptions& reduction);

/// Reduces all of `self` to one value, with no allocation on the CPU.
Scalar reduce_to_scalar(const ReduceOp& op, const Tensor& self, ScalarType compute_dtype,
                        ScalarType result_dtype);

}  // namespace tenon
