#pragma once

#include <tenon/base/geometry.h>
#include <tenon/dispatch/loop_cursor.h>

#include <cstdlib>

#include "broadcast.h"

namespace tenon::plan {

/// An operand as a loop plan sees it. An immediate has no dims.
struct LoopOperand {
  Geometry geometry;
  std::int64_t item_bytes;
};

/// Where each operand's walk starts, in bytes from its first element.
struct StartOffsets {
  std::int64_t bytes[kMaxOperands] = {};
};

/// Puts the levels in the memory order of operand `lead`.
inline void sort_levels(LoopNest& dims, std::size_t lead) {
  // Subtracting 1 wraps a stride of 0 to the outermost place.
  dims.sort([lead](const LoopDim& a, const LoopDim& b) {
    return static_cast<std::uint64_t>(std::abs(a.strides[lead]) - 1) <
           static_cast<std::uint64_t>(std::abs(b.strides[lead]) - 1);
  });
}

/// Joins each level that continues the one inside it. The result has at least one level.
template <std::size_t kOperands>
void merge_levels(LoopNest& dims) {
  for (std::size_t d = dims.size(); d-- > 1;) {
    bool continues = true;
    for (std::size_t k = 0; k < kOperands; ++k) {
      continues = continues && dims[d].strides[k] == dims[d - 1].strides[k] * dims[d - 1].size;
    }
    if (continues) dims[d - 1].size *= dims.take(d).size;
  }
  if (dims.empty()) dims.push_back({1, {}});
}

/// Turns `dims` into the shortest nest that visits the same points, moving forward through the
/// memory of operand `lead`. The result has at least one level.
template <std::size_t kOperands>
void simplify(LoopNest& dims, std::size_t lead, StartOffsets& start) {
  for (LoopDim& dim : dims) {
    if (dim.strides[lead] >= 0) continue;
    for (std::size_t k = 0; k < kOperands; ++k) {
      start.bytes[k] += dim.strides[k] * (dim.size - 1);
      dim.strides[k] = -dim.strides[k];
    }
  }
  sort_levels(dims, lead);
  merge_levels<kOperands>(dims);
}

/// A walk over `sizes`, in the memory order of operand 0, to which the others broadcast. It skips
/// dims along which operand 0 repeats.
template <std::size_t kOperands>
struct LoopPlan {
  LoopPlan(IntArrayRef sizes, const LoopOperand (&operands)[kOperands]) {
    for (std::size_t d = sizes.size(); d-- > 0;) {
      if (sizes[d] == 1 || operands[0].geometry.strides[d] == 0) continue;
      LoopDim& dim = dims.grow();
      dim.size = sizes[d];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kMaxOperands; ++k) {
        dim.strides[k] = k < kOperands ? broadcast_stride(operands[k].geometry, sizes, d) *
                                             operands[k].item_bytes
                                       : 0;
      }
    }
    simplify<kOperands>(dims, 0, start);
  }

  LoopNest dims;
  StartOffsets start;
};

/// Walks over the kept and the reduced dims of `input`, each in the input's memory order. If
/// `in_order`, a lone reduced dim keeps its direction.
struct ReductionPlan {
  ReductionPlan(const LoopOperand& output, const LoopOperand& input, DimSet reduced_dims,
                bool in_order) {
    const bool output_keeps_dims = output.geometry.rank() == input.geometry.rank();
    std::size_t output_dim = output.geometry.rank();
    for (std::size_t d = input.geometry.rank(); d-- > 0;) {
      const bool is_reduced = reduced_dims.contains(d);
      if (!is_reduced || output_keeps_dims) --output_dim;
      const std::int64_t size = input.geometry.sizes[d];
      if (size == 1) continue;
      const std::int64_t input_stride =
          size == 0 ? 0 : input.geometry.strides[d] * input.item_bytes;
      const std::int64_t output_stride =
          is_reduced ? 0 : output.geometry.strides[output_dim] * output.item_bytes;
      (is_reduced ? reduced : kept).push_back({size, {output_stride, input_stride}});
    }
    simplify<2>(kept, 1, start);
    if (!in_order || reduced.size() != 1) simplify<2>(reduced, 1, start);
  }

  LoopNest kept;
  LoopNest reduced;
  StartOffsets start;
};

}  // namespace tenon::plan
