#include "index.h"

#include <tenon/dispatch/loop_cursor.h>

#include <algorithm>
#include <cstdlib>

#include "tiling.h"

namespace tenon::cpu {

namespace {

void run_index_blocks(const IndexKernel& kernel, const IndexArgs& args) {
  const bool has_rows = args.dims.size() > 1;
  const ArrayRef<LoopDim> outer = args.dims.slice(has_rows ? 2 : 1);
  LoopCursor cursor(outer);
  for (std::int64_t i = point_count(outer); i > 0; --i, cursor.advance()) {
    kernel.stored.run({args.dense + cursor.offset(0), args.indexed + cursor.offset(1),
                       args.index + cursor.offset(2), args.step, has_rows ? args.dims[1] : kOnce,
                       args.dims[0]});
  }
}

/// The level to share among threads: the outermost long one whose parts write apart. There may be
/// none.
const LoopDim* shared_level(const IndexKernel& kernel, ArrayRef<LoopDim> dims) {
  constexpr std::int64_t kLong = 16;
  const LoopDim* best = nullptr;
  for (const LoopDim& dim : dims) {
    if (kernel.scatters && dim.strides[1] == 0) continue;
    if (best == nullptr || dim.size >= kLong || dim.size > best->size) best = &dim;
  }
  return best;
}

/// Whether the call scatters long rows, with one index each.
bool scatters_whole_rows(const IndexKernel& kernel, const IndexArgs& args) {
  return kernel.scatters && args.dims.size() == 2 && args.dims[0].strides[2] == 0 &&
         args.dims[0].strides[1] != 0 && args.dims[1].strides[1] == 0 &&
         args.dims[0].size * item_bytes(args.dtype) >= 256 && args.dims[1].size >= 64;
}

/// Each thread takes the rows that go to its range of the destination. So no two write to one
/// element, and few to one cache line.
void scatter_rows_by_range(const IndexKernel& kernel, const IndexArgs& args, std::int64_t work) {
  const LoopDim& rows = args.dims[1];
  const auto index_at = [&](std::int64_t r) { return args.index + r * rows.strides[2]; };
  const auto target = [&](std::int64_t r) {
    return *reinterpret_cast<const std::int64_t*>(index_at(r));
  };
  std::int64_t lowest = target(0);
  std::int64_t highest = lowest;
  for (std::int64_t r = 1; r < rows.size; ++r) {
    lowest = std::min(lowest, target(r));
    highest = std::max(highest, target(r));
  }
  const std::int64_t parts = get_num_threads();
  const std::int64_t extent = ceil_div(highest - lowest + 1, parts);
  share_work(parts, ceil_div(work, parts), [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t r = 0; r < rows.size; ++r) {
      const std::int64_t place = target(r) - lowest;
      if (place < first * extent || place >= last * extent) continue;
      kernel.stored.run({args.dense + r * rows.strides[0], args.indexed, index_at(r), args.step,
                         kOnce, args.dims[0]});
    }
  });
}

/// Blocks of a few elements would spend their time on bookkeeping, so the longest levels make them
/// instead. Only one level may need its order kept.
LoopNest with_longest_levels_first(ArrayRef<LoopDim> levels) {
  LoopNest dims(levels);
  for (std::size_t place = 0; place < 2; ++place) {
    const auto* longest =
        std::max_element(dims.begin() + place, dims.end(),
                         [](const LoopDim& a, const LoopDim& b) { return a.size < b.size; });
    dims.insert(place, dims.take(longest - dims.begin()));
  }
  return dims;
}

void share_index_blocks(const IndexKernel& loops, const IndexArgs& args) {
  const std::int64_t work =
      point_count(args.dims) * (args.dims[0].strides[2] == 0 ? 2 * item_bytes(args.dtype) : 32);
  const LoopDim* level = work < 2 * kThreadGrainBytes ? nullptr : shared_level(loops, args.dims);
  if (level == nullptr) return run_index_blocks(loops, args);
  if (get_num_threads() > 1 && scatters_whole_rows(loops, args))
    return scatter_rows_by_range(loops, args, work);
  // Narrow parts of a dense level would share cache lines, so each thread gets only one.
  const bool cuts_rows =
      args.dims.size() > 1 &&
      (level == args.dims.begin() || std::abs(level->strides[loops.scatters ? 1 : 0]) < 32);
  // Scatters return to the lines where parts meet again and again, so those must be few.
  const std::int64_t least = loops.scatters ? 1024 / std::abs(level->strides[1]) : 1;
  const std::int64_t extent =
      cuts_rows ? round_up(std::max(ceil_div(level->size, get_num_threads()), least), 128) : 1;
  const std::int64_t parts = ceil_div(level->size, extent);
  share_work(parts, ceil_div(work, parts), [&](std::int64_t first, std::int64_t last) {
    const std::int64_t start = first * extent;
    LoopNest dims(args.dims);
    dims[level - args.dims.begin()].size = (last == parts ? level->size : last * extent) - start;
    run_index_blocks(loops, {args.dtype, args.dense + start * level->strides[0],
                             args.indexed + start * level->strides[1],
                             args.index + start * level->strides[2], args.step, dims});
  });
}

}  // namespace

void run_index(const Kernel<IndexArgs>& kernel, const IndexArgs& args) {
  const auto& loops = static_cast<const IndexKernel&>(kernel);
  if (args.extent != 0 && run_index_staged(loops, args)) return;
  if (args.extent == 0 || args.dims.size() < 4 || args.dims[0].size * args.dims[1].size >= 16)
    return share_index_blocks(loops, args);
  const LoopNest dims = with_longest_levels_first(args.dims);
  share_index_blocks(loops, {args.dtype, args.dense, args.indexed, args.index, args.step, dims});
}

}  // namespace tenon::cpu
