#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/dispatch/kernel_args.h>

namespace tenon::plan {

/// The shape of a product under PyTorch's rules: a 1-d operand is a row on the left and a column on
/// the right, and all dims before the last two broadcast.
struct MatmulShape {
  /// Throws if the shapes do not multiply.
  MatmulShape(IntArrayRef a, IntArrayRef b);

  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  /// How many leading dims of `result` are batch dims.
  std::size_t batch_rank;
  DimVector result;
};

/// The sizes or strides of an operand's batch dims.
inline IntArrayRef batch_part(IntArrayRef values) {
  return IntArrayRef(values.data(), values.size() > 2 ? values.size() - 2 : 0);
}

/// Where the matrices along `batch` share one b and their rows follow on evenly, makes them one
/// taller product; if they share one a, one wider product.
void fold_batch(LoopDim& batch, MatmulArgs& args);

}  // namespace tenon::plan
