#pragma once

#include <tenon/dispatch/kernel_args.h>

namespace tenon::cpu {

/// The data movement that every driver uses, supplied by the tier in use.
struct Primitives {
  /// Copies between any two layouts that do not overlap.
  using Move = void (*)(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols);
  /// Converts a dense run as `cast` does.
  using Cast = void (*)(void* to, const void* from, std::int64_t count);

  /// By log2 of the element size.
  Move move[5];
  /// By destination dtype, then source dtype. Null where a move does the job.
  Cast cast[kNumDtypes][kNumDtypes];
  /// Copies with stores that bypass the caches. Other threads see them only after `stream_fence`.
  void (*stream)(std::byte* to, const std::byte* from, std::int64_t bytes);
  void (*stream_fence)();
};

/// Filled in before any CPU kernel is published.
extern Primitives primitives;

/// The size of each stack buffer through which drivers convert and repack.
inline constexpr std::int64_t kBufferBytes = 16 << 10;

struct alignas(64) Buffer {
  std::byte bytes[kBufferBytes];
};

/// The part of a run of bytes that fills whole cache lines, as offsets into it.
struct WholeLines {
  static constexpr std::int64_t kLine = 64;

  WholeLines(const std::byte* start, std::int64_t bytes)
      : begin(static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(start) % kLine)) {
    if (begin > bytes) begin = bytes;
    end = bytes - (bytes - begin) % kLine;
  }

  std::int64_t begin;
  std::int64_t end;
};

/// Rows of `cols` elements, packed with no gaps.
inline Matrix dense_matrix(std::byte* data, std::int64_t cols, ScalarType dtype) {
  return {data, cols * item_bytes(dtype), item_bytes(dtype), dtype};
}

inline bool has_dense_rows(const Matrix& matrix, std::int64_t cols) {
  return cols == 1 || matrix.col_stride == item_bytes(matrix.dtype);
}

/// Whether the rows are dense and follow on from one another.
inline bool is_flat(const Matrix& matrix, std::int64_t rows, std::int64_t cols) {
  return has_dense_rows(matrix, cols) &&
         (rows == 1 || matrix.row_stride == cols * item_bytes(matrix.dtype));
}

/// Whether converting between two dtypes leaves every element's bits as they are.
inline bool has_same_bits(ScalarType from, ScalarType to) {
  return primitives.cast[index_of(to)][index_of(from)] == nullptr;
}

/// Copies between any two layouts and dtypes that do not overlap.
void convert(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols);

}  // namespace tenon::cpu
