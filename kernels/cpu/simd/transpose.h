#pragma once

#include <utility>

#include "bytes.h"

namespace tenon::cpu::TENON_TIER {

/// An in-register transpose of `kRows` source rows of 16 bytes each.
///
/// Shuffles within 16-byte lanes are the cheap ones, so a wider register holds two source rows and
/// transposes two squares at once.
template <class T>
struct TransposeBlock {
  static constexpr int kBytes = kVectorBytes > 16 ? 32 : 16;
  static constexpr int kCols = 16 / sizeof(T);
  static constexpr int kRows = kBytes / sizeof(T);

  TENON_INLINE static void run(std::byte* to, std::int64_t to_stride, const std::byte* from,
                               std::int64_t from_stride) {
    Row rows[kCols];
#pragma GCC unroll 16
    for (int r = 0; r < kCols; ++r) {
      const Bytes<16> first = read_bytes<16>(from + r * from_stride);
#if TENON_VECTOR_BYTES == 16
      rows[r] = bits_as<Row>(first);
#else
      rows[r] =
          bits_as<Row>(join_halves<16>(first, read_bytes<16>(from + (r + kCols) * from_stride)));
#endif
    }
    // log2(kCols) perfect shuffles of the rows transpose a square.
#pragma GCC unroll 4
    for (int round = 1; round < kCols; round *= 2) {
      Row next[kCols];
#pragma GCC unroll 8
      for (int r = 0; r < kCols / 2; ++r) {
        next[2 * r] =
            interleave<0>(rows[r], rows[r + kCols / 2], std::make_index_sequence<kRows>());
        next[2 * r + 1] =
            interleave<1>(rows[r], rows[r + kCols / 2], std::make_index_sequence<kRows>());
      }
#pragma GCC unroll 16
      for (int r = 0; r < kCols; ++r) rows[r] = next[r];
    }
#pragma GCC unroll 16
    for (int r = 0; r < kCols; ++r)
      write_bytes<kBytes>(to + r * to_stride, bits_as<Bytes<kBytes>>(rows[r]));
  }

 private:
  using Row = Native<T, kBytes>;

  /// Alternates the low (`kHalf` 0) or high elements of each 16-byte lane of `a` and `b`.
  template <std::size_t kHalf, std::size_t... I>
  TENON_INLINE static Row interleave(Row a, Row b, std::index_sequence<I...>) {
    return __builtin_shufflevector(
        a, b, (I % 2 * kRows + I / kCols * kCols + kHalf * kCols / 2 + I % kCols / 2)...);
  }
};

/// The same for a square of whole registers. With AVX-512 each is a cache line, so no line is
/// visited twice.
template <class T>
struct TransposeSquare {
  static constexpr int kCols = kVectorBytes / sizeof(T);
  static constexpr int kRows = kCols;

  TENON_INLINE static void run(std::byte* to, std::int64_t to_stride, const std::byte* from,
                               std::int64_t from_stride) {
    Row rows[kRows];
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r)
      rows[r] = bits_as<Row>(read_bytes<kVectorBytes>(from + r * from_stride));
    swap_corners<kRows / 2>(rows, std::make_index_sequence<kCols>());
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r)
      write_bytes<kVectorBytes>(to + r * to_stride, bits_as<Bytes<kVectorBytes>>(rows[r]));
  }

 private:
  using Row = Native<T>;

  /// Swaps the upper right and lower left quarters of each square of side `2 * kSide`, and then of
  /// each smaller one.
  template <std::size_t kSide, std::size_t... I>
  TENON_INLINE static void swap_corners(Row* rows, std::index_sequence<I...> lanes) {
#pragma GCC unroll 16
    for (std::size_t r = 0; r < kRows; ++r) {
      if ((r & kSide) != 0) continue;
      const Row upper = rows[r];
      const Row lower = rows[r + kSide];
      rows[r] =
          __builtin_shufflevector(upper, lower, ((I & kSide) != 0 ? I - kSide + kCols : I)...);
      rows[r + kSide] =
          __builtin_shufflevector(upper, lower, ((I & kSide) != 0 ? I + kCols : I + kSide)...);
    }
    if constexpr (kSide > 1) swap_corners<kSide / 2>(rows, lanes);
  }
};

}  // namespace tenon::cpu::TENON_TIER
