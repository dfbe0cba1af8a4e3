#include "contraction.h"

#include <cstdlib>
#include <limits>

namespace tenon::plan {

namespace {

/// Two dims that are contracted with each other: a's, then b's.
using DimPair = std::array<std::int64_t, 2>;

/// Dims `first` to before `last` of a list, which merge into one without a copy.
struct DimRun {
  std::size_t first;
  std::size_t last;
  std::int64_t size;
  /// Of its innermost dim. The largest number if it has one element.
  std::int64_t stride;
};

/// Cuts `dims`, outermost first, into as few runs as can be. There is at least one.
RankVector<DimRun> runs_of(const Geometry& geometry, IntArrayRef dims) {
  RankVector<DimRun> runs;
  runs.push_back({0, 0, 1, std::numeric_limits<std::int64_t>::max()});
  std::int64_t outer_stride = 0;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::int64_t size = geometry.sizes[dims[i]];
    const std::int64_t stride = geometry.strides[dims[i]];
    if (size > 1) {
      if (runs.back().size > 1 && outer_stride != stride * size) runs.push_back({i, i, 1, 0});
      runs.back().stride = std::abs(outer_stride = stride);
    }
    runs.back().size *= size;
    runs.back().last = i + 1;
  }
  return runs;
}

/// One operand's dims, as rows of a matrix whose columns are the contracted ones.
class ContractedOperand {
 public:
  ContractedOperand(const Geometry& geometry, IntArrayRef contracted, std::size_t shared)
      : geometry_(geometry) {
    const DimSet is_contracted("tensordot", contracted, geometry.rank());
    for (std::size_t d = shared; d < geometry.rank(); ++d) {
      if (is_contracted.contains(d)) continue;
      free_.push_back(static_cast<std::int64_t>(d));
      rows_ *= geometry.sizes[d];
    }
    matrix_ = {0, free_.size(), rows_, 0};
  }

  const Geometry& geometry() const { return geometry_; }
  const DimVector& free() const { return free_; }
  /// The run of free dims that stays in the matrix. The others go to the batch.
  const DimRun& matrix() const { return matrix_; }
  bool is_in_batch(std::size_t i) const { return i < matrix_.first || i >= matrix_.last; }
  std::int64_t rows() const { return rows_; }

  /// Chooses the run so that this operand is a view, if that is faster than a copy. Each product
  /// of the batch reads the other operand, which has `other_rows`, again.
  bool try_as_view(IntArrayRef contracted, std::int64_t other_rows) {
    matrix_ = {0, free_.size(), rows_, 0};
    const RankVector<DimRun> depth = runs_of(geometry_, contracted);
    if (depth.size() > 1) return false;
    const RankVector<DimRun> runs = runs_of(geometry_, free_);
    if (runs.size() == 1) return true;
    // A matrix reads well only if its rows or its columns are the innermost.
    const DimRun* innermost = runs.begin();
    const DimRun* longest = runs.begin();
    for (const DimRun& run : runs) {
      if (run.stride < innermost->stride) innermost = &run;
      if (run.size >= longest->size) longest = &run;
    }
    const DimRun& best = innermost->stride < depth[0].stride ? *innermost : *longest;
    if (best.size < 16 || best.size < other_rows / 4) return false;
    matrix_ = best;
    return true;
  }

 private:
  const Geometry& geometry_;
  DimVector free_;
  std::int64_t rows_ = 1;
  DimRun matrix_;
};

DimVector dims_on_side(const RankVector<DimPair>& pairs, std::size_t side) {
  DimVector dims;
  for (const DimPair& pair : pairs) dims.push_back(pair[side]);
  return dims;
}

/// Only an operand's own memory order can make it a view. The larger one chooses, if it can be one.
void order_pairs(RankVector<DimPair>& pairs, ContractedOperand (&operands)[2]) {
  const auto is_view = [&](std::size_t side) {
    return operands[side].try_as_view(dims_on_side(pairs, side), operands[1 - side].rows());
  };
  const auto sort_for = [&](std::size_t side) {
    const IntArrayRef strides = operands[side].geometry().strides;
    pairs.sort([&](const DimPair& x, const DimPair& y) {
      return std::abs(strides[x[side]]) > std::abs(strides[y[side]]);
    });
    return is_view(side);
  };
  const std::size_t larger = operands[0].rows() >= operands[1].rows() ? 0 : 1;
  if (sort_for(larger)) {
    is_view(1 - larger);
  } else if (!sort_for(1 - larger)) {
    sort_for(larger);
  }
}

}  // namespace

ContractionPlan plan_contraction(const Geometry& a, const Geometry& b, IntArrayRef dims_a,
                                 IntArrayRef dims_b, std::size_t shared) {
  ContractedOperand operands[] = {{a, dims_a, shared}, {b, dims_b, shared}};
  RankVector<DimPair> pairs;
  std::int64_t depth = 1;
  for (std::size_t i = 0; i < dims_a.size(); ++i) {
    pairs.push_back({dims_a[i], dims_b[i]});
    depth *= a.sizes[dims_a[i]];
  }
  order_pairs(pairs, operands);

  ContractionPlan plan;
  ContractionPlan::Side* const sides[] = {&plan.lhs, &plan.rhs};
  const auto add_dim = [](ContractionPlan::Side& side, std::int64_t dim, std::int64_t size) {
    side.order.push_back(dim);
    side.shape.push_back(size);
  };
  for (std::size_t d = 0; d < shared; ++d) {
    for (ContractionPlan::Side* side : {&plan.lhs, &plan.rhs, &plan.result})
      add_dim(*side, static_cast<std::int64_t>(d), a.sizes[d]);
    plan.result_sizes.push_back(a.sizes[d]);
  }
  DimVector result_matrix;
  for (std::size_t side = 0; side < 2; ++side) {
    const ContractedOperand& operand = operands[side];
    for (std::size_t i = 0; i < operand.free().size(); ++i) {
      const std::int64_t size = operand.geometry().sizes[operand.free()[i]];
      const std::int64_t place = std::ssize(plan.result_sizes);
      plan.result_sizes.push_back(size);
      if (!operand.is_in_batch(i)) {
        result_matrix.push_back(place);
        continue;
      }
      add_dim(*sides[side], operand.free()[i], size);
      add_dim(plan.result, place, size);
      sides[1 - side]->shape.push_back(1);
    }
  }
  const auto matrix_dims = [&](std::size_t side) {
    const DimRun& run = operands[side].matrix();
    return IntArrayRef(operands[side].free()).slice(run.first, run.last - run.first);
  };
  const std::int64_t m = operands[0].matrix().size;
  const std::int64_t n = operands[1].matrix().size;
  plan.lhs.order.append(matrix_dims(0));
  plan.lhs.order.append(dims_on_side(pairs, 0));
  plan.lhs.shape.append({m, depth});
  plan.rhs.order.append(dims_on_side(pairs, 1));
  plan.rhs.order.append(matrix_dims(1));
  plan.rhs.shape.append({depth, n});
  plan.result.order.append(result_matrix);
  plan.result.shape.append({m, n});
  plan.is_result_in_order =
      result_matrix.empty() ||
      result_matrix[0] == std::ssize(plan.result_sizes) - std::ssize(result_matrix);
  return plan;
}

}  // namespace tenon::plan
