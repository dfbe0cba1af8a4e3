#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/dim_vector.h"
#include "kernel_args.h"

namespace tenon {

using LoopNest = RankVector<LoopDim>;

inline std::int64_t point_count(ArrayRef<LoopDim> dims) {
  std::int64_t count = 1;
  for (const LoopDim& dim : dims) count *= dim.size;
  return count;
}

/// Walks the points of a loop nest in order, keeping each operand's byte offset.
class LoopCursor {
 public:
  /// Starts at point number `start`. `dims` must outlive the cursor.
  explicit LoopCursor(ArrayRef<LoopDim> dims, std::int64_t start = 0) : dims_(dims) {
    for (std::size_t d = 0; d < dims.size(); ++d) {
      indices_[d] = 0;
      if (start == 0) continue;
      move(d, start % dims[d].size);
      start /= dims[d].size;
    }
  }

  std::int64_t offset(std::size_t operand) const { return offsets_[operand]; }
  std::int64_t index(std::size_t level) const { return indices_[level]; }

  void advance() {
    for (std::size_t d = 0; d < dims_.size(); ++d) {
      if (indices_[d] + 1 < dims_[d].size) {
        move(d, 1);
        return;
      }
      move(d, -indices_[d]);
    }
  }

 private:
  void move(std::size_t level, std::int64_t steps) {
    indices_[level] += steps;
    for (std::size_t k = 0; k < kMaxOperands; ++k) offsets_[k] += steps * dims_[level].strides[k];
  }

  ArrayRef<LoopDim> dims_;
  std::int64_t offsets_[kMaxOperands] = {};
  std::int64_t indices_[kMaxRank];
};

}  // namespace tenon
