#pragma once

// The fused ops of neural networks, and what their kernels receive. Each has a function body, so a
// device need not give it a kernel. The rules of kernel_args.h hold, and no output overlaps an
// input. `dtype` chooses the kernel, and operands of other dtypes are converted.

#include "fused_op.h"
#include "kernel_args.h"
#include "window_axis.h"

namespace tenon {

/// `c[m, n] = addend + a[m, k] b[k, n]`. `addend` has null data if there is none.
struct LinearArgs {
  ScalarType dtype;
  Matrix c;
  Matrix a;
  Matrix b;
  Matrix addend;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

/// A contiguous input seen as `[outer, groups, channels, inner]`. Weights, biases and given
/// statistics have one entry per group and channel.
struct NormPlan {
  std::int64_t outer;
  std::int64_t groups;
  std::int64_t channels;
  std::int64_t inner;
  double eps;
};

/// `mean` and `variance` are given only to `batch_norm`, which has one group. The other norms take
/// theirs over `channels` and `inner`. The arrays are dense, and of `toOpMathType(dtype)`; `weight`
/// and `bias` may be null.
struct NormArgs {
  ScalarType dtype;
  std::byte* output;
  const std::byte* input;
  const std::byte* weight;
  const std::byte* bias;
  const std::byte* mean;
  const std::byte* variance;
  NormPlan plan;
};

struct AttentionPlan {
  double scale;
  bool is_causal;
};

/// At each point of `batch`, whose strides are those of the first four matrices. `mask_batch` has
/// the same sizes, and the mask's stride. `mask` is `[queries, keys]`, bool or floating, and has
/// null data if there is none. No size is 0.
struct AttentionArgs {
  ScalarType dtype;
  Matrix output;
  Matrix query;
  Matrix key;
  Matrix value;
  Matrix mask;
  ArrayRef<LoopDim> batch;
  ArrayRef<LoopDim> mask_batch;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t key_width;
  std::int64_t value_width;
  AttentionPlan plan;
};

/// A strided `[images, channels, height, width]` array.
struct Images {
  std::byte* data;
  std::int64_t image_stride;
  std::int64_t channel_stride;
  std::int64_t row_stride;
  std::int64_t col_stride;
  ScalarType dtype;

  /// One channel of one image.
  Matrix plane(std::int64_t image, std::int64_t channel) const {
    return {data + image * image_stride + channel * channel_stride, row_stride, col_stride, dtype};
  }
};

/// Both axes slide.
struct ConvolutionPlan {
  WindowAxis y;
  WindowAxis x;
  std::int64_t groups;
};

/// `weight` is one group's `[outputs, inputs, y.kernel, x.kernel]`. `bias` is one row, and has null
/// data if there is none. No size is 0.
struct ConvolutionArgs {
  ScalarType dtype;
  Images output;
  Images input;
  Images weight;
  /// From one group's weight to the next.
  std::int64_t group_stride;
  Matrix bias;
  std::int64_t images;
  /// Per group.
  std::int64_t input_channels;
  std::int64_t output_channels;
  ConvolutionPlan plan;
};

struct PoolPlan {
  WindowAxis y;
  WindowAxis x;
  /// What a mean divides by, or 0 for the product of its spans' `size`.
  std::int64_t divisor = 0;
};

/// Each output combines a window of its own channel. The int64 `positions` of maxima have null data
/// unless they are wanted.
struct PoolArgs {
  ScalarType dtype;
  Images output;
  Images positions;
  Images input;
  std::int64_t images;
  std::int64_t channels;
  PoolPlan plan;
};

using NormOp = FusedOp<NormArgs, const NormPlan&>;
using PoolOp = FusedOp<PoolArgs, const PoolPlan&>;

namespace ops {

// A body's inputs are the tensors of the kernel's arguments, in their order. An absent one is
// undefined.

extern FusedOp<LinearArgs> linear;
/// `standardize` serves `layer_norm` and `group_norm`.
extern NormOp standardize, rms_norm, batch_norm;
extern FusedOp<AttentionArgs, const AttentionPlan&> attention;
extern FusedOp<ConvolutionArgs, const ConvolutionPlan&> convolution;
/// The body of `max_pool_positions` gives only the positions.
extern PoolOp max_pool, max_pool_positions, avg_pool, interpolate;

}  // namespace ops

}  // namespace tenon
