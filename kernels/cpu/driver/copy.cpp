#include "copy.h"

#include "point_table.h"
#include "repeats.h"
#include "tiling.h"

namespace tenon::cpu {

namespace {

void stream_tile(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols) {
  const std::int64_t row_bytes = cols * item_bytes(to.dtype);
  if (is_flat(to, rows, cols) && is_flat(from, rows, cols)) {
    primitives.stream(to.data, from.data, rows * row_bytes);
    return;
  }
  for (std::int64_t r = 0; r < rows; ++r)
    primitives.stream(to.from(r, 0).data, from.from(r, 0).data, row_bytes);
}

[[gnu::noinline]] void copy_in_tiles(const ElementwiseArgs& args) {
  Tiling tiling(args);
  const Matrix source = tiling.whole(1);
  // Staging a reversed row measures slower than writing it through the cache.
  const bool streams = tiling.streams() && source.col_stride != -item_bytes(source.dtype);
  const bool stages = streams && (source.dtype != args.dtype || args.dtype == kBool ||
                                  !has_dense_rows(source, tiling.cols()));
  tiling.cut(stages ? 1 : 0, item_bytes(args.dtype));
  tiling.run([&](std::byte* buffer) {
    return [&, buffer](const Tiling::Tile& tile) {
      const Matrix to = tile.operand(0);
      const Matrix from = tile.operand(1);
      const Matrix staged = dense_matrix(buffer, tile.cols, args.dtype);
      if (stages || !streams) convert(stages ? staged : to, from, tile.rows, tile.cols);
      if (streams) stream_tile(to, stages ? staged : from, tile.rows, tile.cols);
    };
  });
}

void run_copy(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args) {
  if (point_count(args.dims) > kSmallTileElements &&
      !has_same_bits(args.operands[1].dtype, args.dtype) && run_once_for_repeats(kernel, args))
    return;
  if (point_count(args.dims) > (args.dims.size() > 2 ? kSmallTileElements : kBufferBytes)) {
    has_only_short_levels(args.dims, args.dims[0].size) ? run_by_table(kernel, args)
                                                        : copy_in_tiles(args);
    return;
  }
  for_each_plane(args, [](const Matrix* matrices, std::int64_t rows, std::int64_t cols) {
    convert(matrices[0], matrices[1], rows, cols);
  });
}

}  // namespace

constinit const Kernel<ElementwiseArgs> kCopyKernel(run_copy);

}  // namespace tenon::cpu
