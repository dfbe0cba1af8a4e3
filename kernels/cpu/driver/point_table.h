#pragma once

// For nests of many short levels, such as a permuted tensor of rank 10, in which any two levels
// make a tile too small to pay for itself.

#include <tenon/dispatch/loop_cursor.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// Whether `dims` is such a nest, if each of its points stands for `depth` elements.
bool has_only_short_levels(ArrayRef<LoopDim> dims, std::int64_t depth);

/// Lists each operand's offset at every point of some inner levels, so that they can be moved to
/// and from dense buffers. The other levels are `outer()`.
class PointTable {
 public:
  static constexpr std::int64_t kMostPoints = 512;

  PointTable(ArrayRef<LoopDim> dims, std::size_t operands, std::int64_t most_points);

  std::int64_t points() const { return points_; }
  ArrayRef<LoopDim> outer() const { return outer_; }
  /// Whether operand `k` moves by `stride(k)` from each point to the next, and so needs no buffer.
  bool is_even(std::size_t k) const { return is_even_[k]; }
  std::int64_t stride(std::size_t k) const { return offsets_[k][1]; }

  void gather(std::size_t k, std::byte* buffer, const Operand& operand, std::int64_t offset) const;
  void scatter(std::size_t k, const std::byte* buffer, const Operand& operand,
               std::int64_t offset) const;

 private:
  std::int64_t points_ = 1;
  LoopNest outer_;
  bool is_even_[kMaxOperands];
  std::int64_t offsets_[kMaxOperands][kMostPoints];
};

/// Runs any elementwise kernel on one table of points at a time.
void run_by_table(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args);

}  // namespace tenon::cpu
