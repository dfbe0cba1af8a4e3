#pragma once

// The loops of a product that read `b` where it lies, as `Stored`, converting it in registers.

#include "../simd/fold.h"
#include "gemm_tiles.h"

namespace tenon::cpu::TENON_TIER {

inline constexpr std::int64_t kPackedAtOnce = 8;

/// Writes `steps` rows of each panel, from `value_at(step, col, lanes)`. It takes a few whole rows
/// at a time, which memory serves best.
template <class T>
TENON_INLINE void write_panels(std::byte* panels, std::int64_t steps, std::int64_t n,
                               auto value_at) {
  for (std::int64_t first = 0; first < steps; first += kPackedAtOnce) {
    const std::int64_t last = first + kPackedAtOnce < steps ? first + kPackedAtOnce : steps;
    for_each_vector<T>(n, [&](std::int64_t col, auto lanes) TENON_LAMBDA {
      T* out = reinterpret_cast<T*>(panels) + col / kTileCols<T> * kTileCols<T> * steps +
               col % kTileCols<T>;
      for (std::int64_t step = first; step < last; ++step)
        store_vec(out + step * kTileCols<T>, value_at(step, col, lanes));
    });
  }
}

template <class Stored, class T = opmath_type<Stored>>
class GemmReader {
 public:
  static void pack(std::byte* panels, const Matrix& shared, std::int64_t k, std::int64_t n) {
    write_panels<T>(panels, k, n,
                    [b = shared](std::int64_t row, std::int64_t col, auto lanes) TENON_LAMBDA {
                      // A block's rows are too short for the hardware to see them coming.
                      __builtin_prefetch(row_of<Stored>(b, row + kPackedAtOnce) + col, 0, 2);
                      return read(row_of<Stored>(b, row) + col, lanes);
                    });
  }

  static void dots(const Product& product) {
    std::int64_t row = 0;
    for (; row + 2 <= product.m; row += 2) dots_of_rows<2>(product, row);
    if (row < product.m) dots_of_rows<1>(product, row);
  }

  static void sweep(const Product& shared) {
    const Product product = shared;
    if (!product.accumulates) {
      for (std::int64_t r = 0; r < product.m; ++r)
        std::memset(product.c.from(r, 0).data, 0, product.n * sizeof(T));
    }
    if constexpr (Floating<Stored> && (kIsNarrow || kVectorBytes == 64)) {
      if (product.m == 1 && product.b.row_stride >= 1024) return add_rows_in_turn(product);
    }
    std::int64_t depth = 0;
    for (; depth + 8 <= product.k; depth += 8) add_rows<8>(product, depth);
    for (; depth < product.k; ++depth) add_rows<1>(product, depth);
  }

 private:
  using V = Vec<T>;
  /// Such elements take too many instructions for the core to run far enough ahead by itself. They
  /// read fastest as one stream, with a prefetch.
  static constexpr bool kIsNarrow = sizeof(Stored) < sizeof(T);

  TENON_INLINE static V read(const Stored* source, auto lanes) {
    if constexpr (kIsNarrow && Integer<Stored>) {
      return load_widened(source, lanes);
    } else {
      return load_vec(source, lanes);
    }
  }

  template <class Entry>
  TENON_INLINE static Entry* row_of(const Matrix& matrix, std::int64_t row) {
    return reinterpret_cast<Entry*>(matrix.data + row * matrix.row_stride);
  }

  template <int kRows>
  [[gnu::noinline]] static void dots_of_rows(const Product& shared, std::int64_t row) {
    const Product product = shared;
    std::int64_t col = 0;
    if constexpr (!kIsNarrow) {
      for (; col + 4 <= product.n; col += 4) dot_tile<kRows, 4>(product, row, col);
    }
    for (; col < product.n; ++col) dot_tile<kRows, 1>(product, row, col);
  }

  /// Every dot has the same two sums of alternate vectors, whatever tile it falls in.
  template <int kRows, int kCols>
  TENON_INLINE static void dot_tile(const Product& product, std::int64_t row, std::int64_t col) {
    const Matrix columns = product.b.transposed();
    V sums[2][kRows * kCols];
#pragma GCC unroll 16
    for (int i = 0; i < 2 * kRows * kCols; ++i) sums[i % 2][i / 2] = V(0);
    const auto add_terms = [&](V* totals, std::int64_t depth, auto lanes) TENON_LAMBDA {
#pragma GCC unroll 4
      for (int c = 0; c < kCols; ++c) {
        const V b = read(row_of<Stored>(columns, col + c) + depth, lanes);
#pragma GCC unroll 2
        for (int r = 0; r < kRows; ++r)
          totals[r * kCols + c] = multiply_add(
              load_vec(row_of<T>(product.a, row + r) + depth, lanes), b, totals[r * kCols + c]);
      }
    };
    std::int64_t depth = 0;
    for (; depth + 2 * kLanes<T> <= product.k; depth += 2 * kLanes<T>) {
      if constexpr (kIsNarrow) prefetch_ahead(row_of<Stored>(columns, col) + depth);
      add_terms(sums[0], depth, Full{});
      add_terms(sums[1], depth + kLanes<T>, Full{});
    }
    for_each_vector<T>(product.k - depth, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      add_terms(sums[0], depth + i, lanes);
    });
    if constexpr (kCols == 4 && Floating<T> && kLanes<T> >= 4) {
      using Four = Native<T, 4 * sizeof(T)>;
#pragma GCC unroll 2
      for (int r = 0; r < kRows; ++r) {
        const auto at = [&](int c) TENON_LAMBDA { return sums[0][r * 4 + c] + sums[1][r * 4 + c]; };
        const auto all = bits_as<Native<T>>(sum_lanes_of_each(at(0), at(1), at(2), at(3)).data);
        Four totals = __builtin_shufflevector(all, all, 0, 1, 2, 3);
        T* out = row_of<T>(product.c, row + r) + col;
        if (product.accumulates) totals += bits_as<Four>(read_bytes<sizeof(Four)>(out));
        std::memcpy(out, &totals, sizeof totals);
      }
      return;
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows * kCols; ++i) {
      T& out = row_of<T>(product.c, row + i / kCols)[col + i % kCols];
      const T total = fold_lanes<Plus>(sums[0][i] + sums[1][i]);
      out = product.accumulates ? static_cast<T>(out + total) : total;
    }
  }

  /// One stream beats eight for narrow elements, and for all on Zen 5. Zen 3 reads eight faster.
  TENON_INLINE static void add_rows_in_turn(const Product& product) {
    const std::int64_t ahead =
        ceil_div(4096, product.n * std::int64_t{sizeof(Stored)}) * product.b.row_stride;
    T* out = row_of<T>(product.c, 0);
    for (std::int64_t depth = 0; depth < product.k; ++depth) {
      const V factor = splat<T>(product.a.from(0, depth).data);
      const Stored* b = row_of<Stored>(product.b, depth);
      store_row(out, product.n, [&](std::int64_t col, auto lanes) TENON_LAMBDA {
        __builtin_prefetch(reinterpret_cast<const std::byte*>(b + col) + ahead);
        return multiply_add(factor, load_vec(b + col, lanes), load_vec(out + col, lanes));
      });
    }
  }

  template <int kDepth>
  TENON_INLINE static void add_rows(const Product& product, std::int64_t depth) {
    for (std::int64_t r = 0; r < product.m; ++r) {
      V factors[kDepth];
#pragma GCC unroll 8
      for (int u = 0; u < kDepth; ++u) factors[u] = splat<T>(product.a.from(r, depth + u).data);
      T* out = row_of<T>(product.c, r);
      for_each_vector<T>(product.n, [&](std::int64_t col, auto lanes) TENON_LAMBDA {
        V sum(0);
#pragma GCC unroll 8
        for (int u = 0; u < kDepth; ++u)
          sum = multiply_add(factors[u], read(row_of<Stored>(product.b, depth + u) + col, lanes),
                             sum);
        store_vec(out + col, load_vec(out + col, lanes) + sum, lanes);
      });
    }
  }
};

}  // namespace tenon::cpu::TENON_TIER
