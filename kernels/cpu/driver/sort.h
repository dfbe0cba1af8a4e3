#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// One dense line of a `SortArgs`, in the kernel's dtype.
struct SortLine {
  std::byte* values;
  std::int64_t* positions;
  const std::byte* input;
  std::int64_t size;
  std::int64_t first;
  std::int64_t count;
  bool descending;
  /// `get_sort_scratch_bytes(size, count, dtype)` bytes.
  std::byte* scratch;
};

/// Lines like `first`, whose values, positions and inputs lie `strides` bytes apart.
struct SortBlock {
  SortLine first;
  std::int64_t lines;
  std::int64_t strides[3];
};

/// Leaves room for whole vectors.
constexpr std::int64_t sort_capacity(std::int64_t size) { return (size + 127) / 64 * 64; }

/// The scratch is a series of arrays of `sort_capacity(size)` elements. The first holds the keys.
/// Selecting one entry needs one more, sorting four more, and selecting several seven more.
inline std::int64_t get_sort_scratch_bytes(std::int64_t size, std::int64_t count,
                                           ScalarType dtype) {
  return (count == size ? 5 : count == 1 ? 2 : 8) * sort_capacity(size) * item_bytes(dtype);
}

void run_sort(const Kernel<SortArgs>& kernel, const SortArgs& args);

struct SortKernel : Kernel<SortArgs> {
  using BlockLoop = void (*)(const SortBlock& block);

  constexpr SortKernel(BlockLoop block_loop, ScalarType line_dtype, bool prefers_nan)
      : Kernel(run_sort), loop(block_loop), dtype(line_dtype), nan_wins(prefers_nan) {}

  BlockLoop loop;
  /// The driver converts lines to this, which holds each of their values.
  ScalarType dtype;
  bool nan_wins;
};

/// For `ops::sort_lines`, on every tier.
extern const Kernel<SortArgs> kSortLinesKernel;

}  // namespace tenon::cpu
