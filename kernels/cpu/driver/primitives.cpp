#include "primitives.h"

#include <algorithm>
#include <bit>

namespace tenon::cpu {

constinit Primitives primitives{};

namespace {

void move_block(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols) {
  primitives.move[std::countr_zero(elementSize(to.dtype))](to, from, rows, cols);
}

/// Casts only dense runs, and repacks whichever side is not one.
[[gnu::noinline]] void cast_through_buffers(Primitives::Cast cast, const Matrix& to,
                                            const Matrix& from, std::int64_t rows,
                                            std::int64_t cols) {
  Buffer before;
  Buffer after;
  const std::int64_t capacity =
      kBufferBytes / std::max(item_bytes(to.dtype), item_bytes(from.dtype));
  constexpr std::int64_t kRowsForTransposes = 16;
  const std::int64_t tile_cols = std::min(cols, capacity / std::min(rows, kRowsForTransposes));
  const std::int64_t tile_rows = capacity / tile_cols;
  for (std::int64_t row = 0; row < rows; row += tile_rows) {
    for (std::int64_t col = 0; col < cols; col += tile_cols) {
      const std::int64_t height = std::min(tile_rows, rows - row);
      const std::int64_t width = std::min(tile_cols, cols - col);
      Matrix source = from.from(row, col);
      if (!is_flat(source, height, width)) {
        source = dense_matrix(before.bytes, width, from.dtype);
        move_block(source, from.from(row, col), height, width);
      }
      const Matrix target = to.from(row, col);
      const bool in_place = is_flat(target, height, width);
      cast(in_place ? target.data : after.bytes, source.data, height * width);
      if (!in_place) move_block(target, dense_matrix(after.bytes, width, to.dtype), height, width);
    }
  }
}

}  // namespace

void convert(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols) {
  constexpr std::int64_t kWorthACall = 32;
  const Primitives::Cast cast = primitives.cast[index_of(to.dtype)][index_of(from.dtype)];
  if (cast == nullptr) {
    move_block(to, from, rows, cols);
  } else if (!has_dense_rows(to, cols) && rows > 1 && has_dense_rows(to.transposed(), rows)) {
    convert(to.transposed(), from.transposed(), cols, rows);
  } else if (is_flat(to, rows, cols) && is_flat(from, rows, cols)) {
    cast(to.data, from.data, rows * cols);
  } else if (cols >= kWorthACall && has_dense_rows(to, cols) && has_dense_rows(from, cols)) {
    for (std::int64_t r = 0; r < rows; ++r) cast(to.from(r, 0).data, from.from(r, 0).data, cols);
  } else {
    cast_through_buffers(cast, to, from, rows, cols);
  }
}

}  // namespace tenon::cpu
