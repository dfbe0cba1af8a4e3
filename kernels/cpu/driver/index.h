#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// Two levels of an `IndexArgs`.
struct IndexBlock {
  std::byte* dense;
  std::byte* indexed;
  const std::byte* index;
  std::int64_t step;
  const LoopDim& rows;
  const LoopDim& cols;
};

void run_index(const Kernel<IndexArgs>& kernel, const IndexArgs& args);

/// A loop, and the dtypes of the operands it takes.
struct IndexLoop {
  void (*run)(const IndexBlock& block) = nullptr;
  ScalarType dense = kBool;
  ScalarType indexed = kBool;
};

struct IndexKernel : Kernel<IndexArgs> {
  constexpr IndexKernel(bool writes_indexed, IndexLoop as_stored, IndexLoop in_math_dtype,
                        IndexLoop in_float64)
      : Kernel(run_index),
        scatters(writes_indexed),
        stored(as_stored),
        math(in_math_dtype),
        wide(in_float64) {}

  bool scatters;
  IndexLoop stored;
  /// For copies of the operands. It differs from `stored` where half and bfloat16 are combined.
  IndexLoop math;
  /// Accumulates in float64. Null where `rounds_once` is never asked for.
  IndexLoop wide;
};

/// Runs a call that has an `extent` through cached copies of its operands, if that is needed or
/// pays. Returns whether it did.
bool run_index_staged(const IndexKernel& kernel, const IndexArgs& args);

}  // namespace tenon::cpu
