#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/base/geometry.h>

namespace tenon::plan {

/// How to turn a contraction into one batch of matrix products.
struct ContractionPlan {
  /// `tensor.permute(order).reshape(shape)` is the batch of matrices.
  struct Side {
    DimVector order;
    DimVector shape;
  };

  Side lhs;
  Side rhs;
  /// For a contiguous result, of which it is always a view.
  Side result;
  /// Whether that view keeps the result's order.
  bool is_result_in_order;
  /// The shared dims, then the other dims of `a` that are not contracted, then those of `b`.
  DimVector result_sizes;
};

/// Plans a contraction of `dims_a` with `dims_b`, which are distinct, not negative and pairwise of
/// one size. The first `shared` dims of the operands pair up too, and are kept.
///
/// It orders the contracted dims, and moves into the batch any others that do not merge, so that
/// the reshapes copy as little as possible.
ContractionPlan plan_contraction(const Geometry& a, const Geometry& b, IntArrayRef dims_a,
                                 IntArrayRef dims_b, std::size_t shared = 0);

}  // namespace tenon::plan
