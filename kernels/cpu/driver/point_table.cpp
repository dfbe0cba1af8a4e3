#include "point_table.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "threading.h"

namespace tenon::cpu {

namespace {

/// Calls `body<kBytes>()` with an element's size.
void with_item_bytes(ScalarType dtype, auto body) {
  switch (item_bytes(dtype)) {
    case 1: return body.template operator()<1>();
    case 2: return body.template operator()<2>();
    case 4: return body.template operator()<4>();
    case 8: return body.template operator()<8>();
    default: return body.template operator()<16>();
  }
}

}  // namespace

bool has_only_short_levels(ArrayRef<LoopDim> dims, std::int64_t depth) {
  constexpr std::int64_t kSmallestTile = 128;
  if (dims.size() < 2) return false;
  std::int64_t longest = 0;
  for (const LoopDim& dim : dims) longest = std::max(longest, dim.size);
  return longest * depth < kSmallestTile && point_count(dims) >= 8 * longest;
}

PointTable::PointTable(ArrayRef<LoopDim> dims, std::size_t operands, std::int64_t most_points) {
  for (std::size_t k = 0; k < operands; ++k) {
    offsets_[k][0] = offsets_[k][1] = 0;
    is_even_[k] = true;
  }
  for (const LoopDim& dim : dims) {
    if (points_ * dim.size > most_points) {
      outer_.push_back(dim);
      continue;
    }
    for (std::size_t k = 0; k < operands; ++k) {
      is_even_[k] = is_even_[k] && (points_ == 1 || dim.strides[k] == points_ * stride(k));
      for (std::int64_t i = points_; i < points_ * dim.size; ++i)
        offsets_[k][i] = offsets_[k][i - points_] + dim.strides[k];
    }
    points_ *= dim.size;
  }
  // A scattered operand's next elements should be in the cache lines that it has just touched.
  const std::size_t lead = std::min<std::size_t>(
      std::find(is_even_, is_even_ + operands, false) - is_even_, operands - 1);
  outer_.sort([lead](const LoopDim& a, const LoopDim& b) {
    return std::abs(a.strides[lead]) < std::abs(b.strides[lead]);
  });
}

void PointTable::gather(std::size_t k, std::byte* buffer, const Operand& operand,
                        std::int64_t offset) const {
  with_item_bytes(operand.dtype, [buffer, from = operand.data + offset, offsets = offsets_[k],
                                  count = points_]<int kBytes>() {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; ++i)
      std::memcpy(buffer + i * kBytes, from + offsets[i], kBytes);
  });
}

void PointTable::scatter(std::size_t k, const std::byte* buffer, const Operand& operand,
                         std::int64_t offset) const {
  with_item_bytes(operand.dtype, [buffer, to = operand.data + offset, offsets = offsets_[k],
                                  count = points_]<int kBytes>() {
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < count; ++i)
      std::memcpy(to + offsets[i], buffer + i * kBytes, kBytes);
  });
}

void run_by_table(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args) {
  const std::size_t count = args.operands.size();
  // A table costs as much to make as to use, so a small nest gets a small one.
  const PointTable table(
      args.dims, count,
      std::clamp<std::int64_t>(point_count(args.dims) / 4, 128, PointTable::kMostPoints));
  share_work(
      point_count(table.outer()), table.points() * 16 * std::ssize(args.operands),
      [&](std::int64_t first, std::int64_t last) {
        alignas(64) std::byte buffers[kMaxOperands][PointTable::kMostPoints * kMaxElementBytes];
        Operand operands[kMaxOperands];
        LoopDim row{table.points(), {}};
        for (std::size_t k = 0; k < count; ++k) {
          operands[k] = args.operands[k];
          row.strides[k] = table.is_even(k) ? table.stride(k) : item_bytes(operands[k].dtype);
        }
        LoopCursor cursor(table.outer(), first);
        for (std::int64_t i = first; i < last; ++i, cursor.advance()) {
          for (std::size_t k = 0; k < count; ++k) {
            operands[k].data =
                table.is_even(k) ? args.operands[k].data + cursor.offset(k) : buffers[k];
            if (k > 0 && !table.is_even(k))
              table.gather(k, buffers[k], args.operands[k], cursor.offset(k));
          }
          kernel.run(kernel, {args.dtype, {operands, count}, row, args.parameters});
          if (!table.is_even(0)) table.scatter(0, buffers[0], args.operands[0], cursor.offset(0));
        }
      });
}

}  // namespace tenon::cpu
