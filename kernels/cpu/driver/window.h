#pragma once

// Ops whose outputs each combine a window of one channel: pooling, interpolation and depthwise
// convolution. Vectors run across channels, so a window may have any shape.

#include "images.h"

namespace tenon::cpu {

/// A row of output pixels. Each pixel of every array is `channels` dense elements of the math
/// dtype.
struct WindowRow {
  std::byte* output;
  std::int64_t output_stride;
  /// Pixels with no gaps.
  std::int64_t* positions;
  /// Row `y.first`, at column `first_col`.
  const std::byte* input;
  std::int64_t first_col;
  std::int64_t row_stride;
  std::int64_t col_stride;
  /// A pixel for each tap, and then one of biases.
  const std::byte* weights;
  std::int64_t weight_stride;
  WindowSpan y;
  const WindowSpan* x;
  std::int64_t cols;
  std::int64_t channels;
  const PoolPlan* plan;
};

void run_pool(const Kernel<PoolArgs>& kernel, const PoolArgs& args);

struct WindowKernel : Kernel<PoolArgs> {
  using RowLoop = void (*)(const WindowRow& row);

  constexpr WindowKernel(RowLoop loop, ScalarType dtype)
      : Kernel(run_pool), each_pixel(loop), math_dtype(dtype) {}

  RowLoop each_pixel;
  ScalarType math_dtype;
};

/// `weights` are as in `WindowRow`, or have null data.
void combine_windows(const WindowKernel& kernel, const PoolArgs& args, const Matrix& weights);

}  // namespace tenon::cpu
