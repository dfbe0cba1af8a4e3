#include "overlap.h"

#include <tenon/base/host_memory.h>
#include <tenon/dispatch/loop_cursor.h>

#include <cstdlib>
#include <cstring>

#include "layout.h"
#include "loop.h"

namespace tenon::plan {

namespace {

struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};

/// The addresses that `region` spans. With a `period`, dims that step by whole periods are left
/// out, so the range holds modulo that period.
ByteRange span_of(const Region& region, std::int64_t period = 0) {
  const auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(region.first));
  ByteRange range{first, first + region.item_bytes};
  for (std::size_t d = 0; d < region.geometry.rank(); ++d) {
    if (region.geometry.sizes[d] == 1) continue;
    const std::int64_t step = region.geometry.strides[d] * region.item_bytes;
    if (period != 0 && step % period == 0) continue;
    (step < 0 ? range.begin : range.end) += step * (region.geometry.sizes[d] - 1);
  }
  return range;
}

bool disjoint_modulo(const Region& a, const Region& b, std::int64_t period) {
  const ByteRange in_a = span_of(a, period);
  const ByteRange in_b = span_of(b, period);
  const std::int64_t gap = ((in_b.begin - in_a.begin) % period + period) % period;
  return gap >= in_a.end - in_a.begin && gap + (in_b.end - in_b.begin) <= period;
}

/// Marks each of the `slots` offsets of `dims` in turn.
bool visits_a_slot_twice(const LoopNest& dims, std::int64_t slots) {
  const std::int64_t count = point_count(dims);
  if (count > slots) return true;
  const auto bytes = static_cast<std::size_t>(ceil_div(slots, 8));
  const HostBuffer seen(bytes);
  std::memset(seen.data(), 0, bytes);
  LoopCursor cursor(dims);
  for (std::int64_t i = 0; i < count; ++i, cursor.advance()) {
    std::byte& group = seen.data()[cursor.offset(0) / 8];
    const std::byte bit = std::byte{1} << (cursor.offset(0) % 8);
    if ((group & bit) != std::byte{0}) return true;
    group |= bit;
  }
  return false;
}

}  // namespace

bool may_overlap(const Region& a, const Region& b) {
  const ByteRange in_a = span_of(a);
  const ByteRange in_b = span_of(b);
  if (in_a.end <= in_b.begin || in_b.end <= in_a.begin) return false;
  for (std::size_t d = 0; d < a.geometry.rank(); ++d) {
    if (a.geometry.sizes[d] == 1 || a.geometry.strides[d] == 0) continue;
    if (disjoint_modulo(a, b, std::abs(a.geometry.strides[d]) * a.item_bytes)) return false;
  }
  return true;
}

bool same_elements(const Region& a, const Region& b) {
  return a.first == b.first && a.item_bytes == b.item_bytes &&
         a.geometry.sizes == b.geometry.sizes && has_strides(a.geometry, b.geometry.strides);
}

bool overlaps_itself(const Geometry& geometry) {
  LoopNest dims;
  for (std::size_t d = geometry.rank(); d-- > 0;) {
    if (geometry.sizes[d] == 0) return false;
    if (geometry.sizes[d] > 1) dims.push_back({geometry.sizes[d], {std::abs(geometry.strides[d])}});
  }
  dims.sort([](const LoopDim& a, const LoopDim& b) { return a.strides[0] < b.strides[0]; });
  // Usually each dim steps over everything inside it. Only as_strided makes anything else.
  bool nested = true;
  std::int64_t slots = 1;
  for (const LoopDim& dim : dims) {
    if (dim.strides[0] == 0) return true;
    nested = nested && dim.strides[0] >= slots;
    slots += dim.strides[0] * (dim.size - 1);
  }
  return !nested && visits_a_slot_twice(dims, slots);
}

}  // namespace tenon::plan
