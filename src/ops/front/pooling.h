#pragma once

#include "images.h"

namespace tenon::detail {

/// The input of a pooling or upsampling op: no dim but the batch may be empty.
ImageInput pooled_input(const SpatialOp& op, const Tensor& input);

/// A new tensor of `op` over the windows of a floating input.
Tensor pool(const PoolOp& op, const ImageInput& input, const PoolPlan& plan);
/// The maxima, and their positions.
std::tuple<Tensor, Tensor> pool_with_positions(const ImageInput& input, const PoolPlan& plan);

}  // namespace tenon::detail
