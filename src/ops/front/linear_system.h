#pragma once

// What the ops that solve linear systems share.

#include "matrix_batch.h"

namespace tenon::detail {

/// The right-hand side `b` of systems with the matrices `a`.
struct RightHandSide {
  RightHandSide(const char* op, const Tensor& a, const Tensor& b);

  /// Removes the dim that a vector `b` gained.
  Tensor restore_shape(const Tensor& solution) const {
    return is_vector ? solution.squeeze(-1) : solution;
  }

  bool is_vector;
  Tensor matrices;
  /// Those of `a` and `matrices`, broadcast.
  DimVector batch_sizes;
};

/// The X of `a X = b`, for square matrices `a` and matrices `b` whose batch dims broadcast to
/// `batch_sizes`. Throws if a matrix is singular.
Tensor solve_matrices(const char* op, const Tensor& a, const Tensor& b, IntArrayRef batch_sizes);
Tensor invert_matrices(const char* op, const Tensor& a);

/// `linalg_svd`, whose errors name `op`.
std::tuple<Tensor, Tensor, Tensor> compute_svd(const char* op, const Tensor& a, bool full_matrices);

}  // namespace tenon::detail
