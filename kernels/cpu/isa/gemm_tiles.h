#pragma once

// The microkernel: a tile of `c` stays in registers while a strip of `a` meets a panel of `b`.

#include <tenon/base/geometry.h>

#include "../driver/gemm.h"
#include "../simd/products.h"

namespace tenon::cpu::TENON_TIER {

/// As many accumulators as leave room for a row of b and a value of a.
inline constexpr int kTileRows = 6;
template <class T>
inline constexpr int kTileVectors = (kVectorBytes == 64 ? 4 : 2) / (ComplexNumber<T> ? 2 : 1);
template <class T>
inline constexpr std::int64_t kTileCols = kTileVectors<T> * kLanes<T>;

template <class T>
class GemmTiles {
 public:
  static void multiply(const Product& product, std::int64_t panel_stride) {
    constexpr std::int64_t kLongest = longest_run(dtype_of<T>);
    constexpr bool kDrifts = toRealValueType(dtype_of<T>) == kFloat;
    if (!kDrifts || product.k <= kLongest) return multiply_run(product, panel_stride);
    // Each run after the first finds these rows of c still in the cache.
    constexpr std::int64_t kRowsAtOnce = 24;
    const std::int64_t depth = ceil_div(product.k, ceil_div(product.k, kLongest));
    for (std::int64_t row = 0; row < product.m; row += kRowsAtOnce) {
      const std::int64_t rows = product.m - row < kRowsAtOnce ? product.m - row : kRowsAtOnce;
      for (std::int64_t first = 0; first < product.k; first += depth) {
        multiply_run({product.c.from(row, 0), product.a.from(row, first), product.b.from(first, 0),
                      rows, product.n, product.k - first < depth ? product.k - first : depth,
                      product.accumulates || first > 0},
                     panel_stride);
      }
    }
  }

  [[gnu::noinline]] static void multiply_each(const Product& product, const LoopDim& batch) {
    for_each_strip(product, [&]<int kRows>(std::int64_t row) TENON_LAMBDA {
      for (std::int64_t col = 0; col < product.n; col += kTileCols<T>)
        narrow_tiles<kRows>(product, row, col, product.b.from(0, col).data, batch);
    });
  }

  static void merge(void* sums, const void* more, std::int64_t count) {
    auto* target = static_cast<T*>(sums);
    for_each_vector<T>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      store_vec(target + i,
                Products::add(load_vec(target + i, lanes),
                              load_vec(static_cast<const T*>(more) + i, lanes)),
                lanes);
    });
  }

 private:
  using V = Vec<T>;
  using Products = PlainProducts<T>;

  [[gnu::noinline]] static void multiply_run(const Product& product, std::int64_t panel_stride) {
    const std::int64_t panels = product.n / kTileCols<T>;
    const std::int64_t col = panels * kTileCols<T>;
    const LoopDim across{panels, {kTileCols<T> * std::int64_t{sizeof(T)}, 0, panel_stride}};
    for_each_strip(product, [&]<int kRows>(std::int64_t row) TENON_LAMBDA {
      if constexpr (kRows <= kTileRows) {
        if (panels > 0)
          tiles<kRows, kTileVectors<T>, true>(product, row, 0, product.b.data, across);
      }
      if (col < product.n)
        narrow_tiles<kRows>(product, row, col, product.b.data + panels * panel_stride, {1, {}});
    });
  }

  /// Calls `visit<kRows>(row)` for strips that cover the rows.
  TENON_INLINE static void for_each_strip(const Product& product, auto visit) {
    const std::int64_t m = product.m;
    std::int64_t row = 0;
    // One vector per row needs more rows to keep the multipliers busy.
    if constexpr (!ComplexNumber<T>) {
      for (; product.n <= kLanes<T> && row + 8 <= m; row += 8) visit.template operator()<8>(row);
    }
    // Eight rows do better as two fours than as a six and a two.
    for (; row + kTileRows <= m && m - row != 8; row += kTileRows)
      visit.template operator()<kTileRows>(row);
    for (; row + 4 <= m; row += 4) visit.template operator()<4>(row);
    for (; row + 2 <= m; row += 2) visit.template operator()<2>(row);
    if (row < m) visit.template operator()<1>(row);
  }

  /// Tiles of as many vectors as the columns from `col` need, up to a whole one.
  template <int kRows>
  TENON_INLINE static void narrow_tiles(const Product& product, std::int64_t row, std::int64_t col,
                                        const std::byte* panel, const LoopDim& series) {
    const std::int64_t cols = product.n - col < kTileCols<T> ? product.n - col : kTileCols<T>;
    const std::int64_t vectors = ceil_div(cols, kLanes<T>);
    [&]<int... kLess>(std::integer_sequence<int, kLess...>) TENON_LAMBDA {
      ((vectors == kLess + 1 ? tiles<kRows, kLess + 1, false>(product, row, col, panel, series)
                             : void()),
       ...);
    }(std::make_integer_sequence<int, (kRows > kTileRows ? 1 : kTileVectors<T>)>());
  }

  /// A tile at each point of `series`, whose strides are those of c, a and the panel. Unless
  /// `kWhole`, the last vector ends no later than the row does.
  template <int kRows, int kVectors, bool kWhole>
  [[gnu::noinline]] static void tiles(const Product& product, std::int64_t row, std::int64_t col,
                                      const std::byte* panel, const LoopDim& shared) {
    const LoopDim series = shared;
    const std::int64_t left = product.n - col - (kVectors - 1) * kLanes<T>;
    const LeadingLanes<T> last(kWhole || left > kLanes<T> ? kLanes<T> : left);
    const auto load = [&](const T* source, int v) TENON_LAMBDA {
      return kWhole || v + 1 < kVectors ? load_vec(source + v * kLanes<T>)
                                        : last.load(source + v * kLanes<T>);
    };
    const std::int64_t k = product.k;
    const std::int64_t a_step = product.a.col_stride;
    const std::int64_t b_step = product.b.row_stride;
    const std::int64_t c_stride = product.c.row_stride;
    const std::int64_t a_stride = product.a.row_stride;
    const std::byte* a = product.a.data + row * a_stride;
    std::byte* c = product.c.data + row * c_stride + col * std::int64_t{sizeof(T)};
    const bool is_deep = k >= 64;
    for (std::int64_t t = 0; t < series.size; ++t, c += series.strides[0],
                      a += kWhole ? 0 : series.strides[1], panel += series.strides[2]) {
      V sums[kRows][kVectors];
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = V(0);
      const auto add_terms = [&](std::int64_t depth) TENON_LAMBDA {
        V b_row[kVectors];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v)
          b_row[v] = load(reinterpret_cast<const T*>(panel + depth * b_step), v);
#pragma GCC unroll 8
        for (int r = 0; r < kRows; ++r) {
          const V a_value = splat<T>(a + r * a_stride + depth * a_step);
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v)
            sums[r][v] = Products::accumulate(a_value, b_row[v], sums[r][v]);
        }
      };
      std::int64_t depth = 0;
      if (kWhole && is_deep) {
        // The first steps also fetch this tile of c, and a row, or some columns, of a later strip
        // of a.
        const bool by_rows = a_step == sizeof(T);
        const std::byte* next = by_rows ? a + (kRows + t % kRows) * a_stride
                                        : a + 3 * kRows * a_stride + t % 8 * 32 * a_step;
        const std::int64_t next_step = by_rows ? 8 * a_step : a_step;
        // Nested, so that a step spends no instructions on finding its line of c.
#pragma GCC unroll 1
        for (int r = 0; r < 8; ++r) {
#pragma GCC unroll 8
          for (int line = 0; line <= kVectors * kStoredBytes<T> / 64; ++line)
            __builtin_prefetch(c + (r < kRows ? r : 0) * c_stride + line * 64, 1);
#pragma GCC unroll 1
          for (const std::int64_t end = depth + 4; depth < end; ++depth) {
            __builtin_prefetch(next + depth * next_step, 0, 2);
            add_terms(depth);
          }
        }
      }
#pragma GCC unroll 2
      for (; depth < k; ++depth) add_terms(depth);
      const auto each_vector = [&](auto visit) TENON_LAMBDA {
#pragma GCC unroll 32
        for (int i = 0; i < kRows * kVectors; ++i)
          visit(reinterpret_cast<T*>(c + i / kVectors * c_stride), i % kVectors,
                sums[i / kVectors][i % kVectors]);
      };
      if (product.accumulates)
        each_vector([&](T* out, int v, V& sum)
                        TENON_LAMBDA { sum = Products::add(load(out, v), sum); });
      each_vector([&](T* out, int v, V& sum) TENON_LAMBDA {
        kWhole || v + 1 < kVectors ? store_vec(out + v * kLanes<T>, sum)
                                   : last.store(out + v * kLanes<T>, sum);
      });
    }
  }
};

}  // namespace tenon::cpu::TENON_TIER
