#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

#include <atomic>

namespace tenon::cpu {

void run_reduce(const Kernel<ReduceArgs>& kernel, const ReduceArgs& args);

/// Dense rows. A block may be empty along its reduced side.
struct ReduceBlock {
  const std::byte* data;
  std::int64_t row_stride;
  std::int64_t rows;
  std::int64_t cols;
  /// Multiplies each input, in a kernel that has a `range`.
  double scale;

  template <class T>
  const T* row(std::int64_t index) const {
    return reinterpret_cast<const T*>(data + index * row_stride);
  }
};

/// What turns a partial result that covers all of its inputs into a result.
struct ReduceContext {
  double count;
  double parameter;
  double scale;
};

/// A reduction's loops. They make partial results from blocks; the driver combines the blocks
/// pairwise, in an order that depends on the shape alone.
struct ReduceKernel : Kernel<ReduceArgs> {
  /// `partials` has room to be written in whole vectors, up to a multiple of `kPartialsPadding`.
  using BlockLoop = void (*)(void* partials, const ReduceBlock& block);

  /// For float64 results whose terms could overflow or underflow where they do not. One that is not
  /// finite is computed again from inputs times `shrink`, and one below `least` from inputs times
  /// `grow`. Zero turns either off.
  struct Range {
    double shrink = 0;
    double grow = 0;
    double least = 0;
  };

  constexpr ReduceKernel() : Kernel(run_reduce) {}

  /// The driver converts inputs to this, and results from `result_dtype`.
  ScalarType input_dtype = kBool;
  ScalarType result_dtype = kBool;
  std::int64_t partial_bytes = 0;
  BlockLoop each_row = nullptr;
  BlockLoop each_column = nullptr;
  void (*merge)(void* partials, const void* later, std::int64_t count) = nullptr;
  /// Null if the partials are the results. Returns whether all results are within `range`.
  bool (*finish)(void* results, const void* partials, std::int64_t count,
                 const ReduceContext& context) = nullptr;
  Range range;
  /// If not null, it is set when any operation of the reduction overflows or underflows.
  std::atomic<bool>* range_error = nullptr;
  /// The time per byte of input, in units of the time to read one from the cache.
  int cost = 1;
};

/// `run` for floating and complex `prod`. It calls `run_reduce`, and computes the result again with
/// unbounded exponents if a partial product overflowed or underflowed.
void run_prod(const Kernel<ReduceArgs>& kernel, const ReduceArgs& args);

inline constexpr std::int64_t kPartialsPadding = 16;
inline constexpr std::int64_t kWidestPartial = 32;
/// The room for one block's partials.
inline constexpr std::int64_t kPartialsBytes = 16 << 10;

/// No block is longer than this along the kept side.
constexpr std::int64_t most_partials(std::int64_t partial_bytes) {
  return kPartialsBytes / (partial_bytes <= 8 ? 8 : partial_bytes <= 16 ? 16 : kWidestPartial);
}
inline constexpr std::int64_t kMostPartials = most_partials(1);

/// No block is longer than this along the reduced side, which bounds a kernel's narrow counters.
inline constexpr std::int64_t kLongestReducedRun = 1 << 15;

}  // namespace tenon::cpu
