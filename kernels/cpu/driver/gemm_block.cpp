#include "gemm_block.h"

#include <tenon/base/geometry.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "scratch.h"

namespace tenon::cpu {

namespace {

constexpr std::int64_t kPanelSteps = 256;

class GemmBlock {
 public:
  GemmBlock(const GemmKernel& kernel, GemmMethod method, const Product& block,
            OperandWriters writers)
      : kernel_(kernel),
        writers_(writers),
        method_(method),
        depths_(kernel, method, block),
        item_(item_bytes(kernel.math_dtype)) {
    const std::int64_t depth = std::min(block.k, depths_.panel);
    const bool a_is_ready = block.a.dtype == kernel.math_dtype;
    const bool a_is_dense = has_dense_rows(block.a, block.k);
    if (method == GemmMethod::Tiles) {
      // What the first-level cache holds gains nothing from being packed.
      const auto is_near = [&](std::int64_t stride) {
        return std::abs(stride) * depth <= 2 * kBufferBytes;
      };
      // The columns of `a` can be read in place too, unless they would share a few cache sets.
      const bool a_has_columns =
          has_dense_rows(block.a.transposed(), block.m) && block.a.col_stride % 1024 != 0;
      packs_a_ = writers.a != nullptr || !a_is_ready ||
                 !(a_is_dense || a_has_columns || is_near(block.a.col_stride));
      const bool b_is_one_panel = std::abs(block.b.row_stride) <= kernel.tile_cols * item_;
      packs_b_ = writers.b != nullptr || block.b.dtype != kernel.math_dtype ||
                 !has_dense_rows(block.b, block.n) ||
                 !(b_is_one_panel || is_near(block.b.row_stride) || block.m <= kernel.tile_rows);
    } else if (method != GemmMethod::External) {
      packs_a_ = !a_is_ready || (method == GemmMethod::Dots && !a_is_dense);
      packs_b_ = method == GemmMethod::Dots && dots_need_packing(kernel, block);
    }
    packs_c_ = !has_math_rows(kernel, block.c, block.n);

    const auto bytes = [&](bool needed, std::int64_t elements) {
      return needed ? round_up(elements * item_, 64) : 0;
    };
    const std::int64_t spare_cols = method == GemmMethod::Tiles ? kernel.tile_cols : 0;
    a_bytes_ = bytes(packs_a_, std::min(block.m, kStripRows) * (depth + kRowPadding));
    b_bytes_ = bytes(packs_b_, (depth + (writers.b != nullptr ? 1 : 0)) * (block.n + spare_cols));
    c_bytes_ = bytes(true, block.m * block.n);
    levels_ = block.k <= depths_.run
                  ? 0
                  : std::bit_width(static_cast<std::uint64_t>((block.k - 1) / depths_.run));
  }

  void run(const Product& block, const Matrix& addend) {
    Scratch scratch(a_bytes_ + b_bytes_ + (levels_ + (packs_c_ ? 1 : 0)) * c_bytes_);
    a_pack_ = scratch.data();
    b_pack_ = a_pack_ + a_bytes_;
    std::byte* spare = b_pack_ + b_bytes_;
    Product sums = block;
    if (packs_c_)
      sums.c = dense_matrix(std::exchange(spare, spare + c_bytes_), block.n, kernel_.math_dtype);
    sums.accumulates = addend.data != nullptr;
    if (sums.accumulates) convert(sums.c, addend, block.m, block.n);
    sum_pairwise(sums, 0, spare);
    if (packs_c_) convert(block.c, sums.c, block.m, block.n);
  }

 private:
  /// `a` is packed this many rows at a time: whole tiles, and whole cache lines of a column.
  static constexpr std::int64_t kStripRows = 48;
  /// Keeps the rows of a strip out of each other's cache sets.
  static constexpr std::int64_t kRowPadding = 16;

  /// `product` starts `depth` terms into the block.
  void sum_pairwise(const Product& product, std::int64_t depth, std::byte* spare) const {
    if (product.k <= depths_.run) {
      for (std::int64_t first = 0; first < product.k; first += depths_.panel)
        multiply_panel(depth_range(product, first, std::min(depths_.panel, product.k - first)),
                       depth + first);
      return;
    }
    const std::int64_t split = depths_.split(product.k);
    sum_pairwise(depth_range(product, 0, split), depth, spare);
    Product later = depth_range(product, split, product.k - split);
    later.c = dense_matrix(spare, product.n, kernel_.math_dtype);
    later.accumulates = false;
    sum_pairwise(later, depth + split, spare + c_bytes_);
    for (std::int64_t r = 0; r < product.m; ++r)
      kernel_.merge(product.c.from(r, 0).data, later.c.from(r, 0).data, product.n);
  }

  void multiply_panel(const Product& panel, std::int64_t depth) const {
    if (method_ == GemmMethod::External) return external_gemm.load()->multiply(panel);
    Product part = panel;
    std::int64_t panel_stride = kernel_.tile_cols * item_;
    if (packs_b_ && method_ == GemmMethod::Dots) {
      part.b = dense_matrix(b_pack_, panel.k, kernel_.math_dtype).transposed();
      convert(part.b.transposed(), panel.b.transposed(), panel.n, panel.k);
    } else if (packs_b_) {
      part.b = dense_matrix(b_pack_, kernel_.tile_cols, kernel_.math_dtype);
      panel_stride *= part.k;
      if (writers_.b != nullptr) {
        panel_stride += kernel_.lanes * item_;
        writers_.b->write(b_pack_, panel_stride, depth, panel.k);
      } else {
        pack_b(panel, panel_stride);
      }
    }
    const std::int64_t strip_rows = packs_a_ ? kStripRows : panel.m;
    for (std::int64_t row = 0; row < panel.m; row += strip_rows) {
      part.m = std::min(strip_rows, panel.m - row);
      part.c = panel.c.from(row, 0);
      if (packs_a_) part.a = pack_a(panel, row, part.m, depth);
      if (method_ == GemmMethod::Tiles) {
        kernel_.multiply(part, panel_stride);
      } else {
        const GemmKernel::Reader& reader = *kernel_.reader(part.b.dtype);
        (method_ == GemmMethod::Dots ? reader.dots : reader.sweep)(part);
      }
    }
  }

  Matrix pack_a(const Product& panel, std::int64_t row, std::int64_t rows,
                std::int64_t depth) const {
    const std::int64_t k = panel.k;
    const Matrix terms =
        dense_matrix(a_pack_, k + (k % 64 == 0 ? kRowPadding : 0), kernel_.math_dtype);
    writers_.a != nullptr ? writers_.a->write(terms, row, rows, depth, k)
                          : convert(terms, panel.a.from(row, 0), rows, k);
    return terms;
  }

  void pack_b(const Product& panel, std::int64_t panel_stride) const {
    const GemmKernel::Reader* reader = kernel_.reader(panel.b.dtype);
    if (reader != nullptr && has_dense_rows(panel.b, panel.n))
      return reader->pack(b_pack_, panel.b, panel.k, panel.n);
    std::byte* packed = b_pack_;
    for (std::int64_t col = 0; col < panel.n; col += kernel_.tile_cols, packed += panel_stride) {
      const std::int64_t cols = std::min(kernel_.tile_cols, panel.n - col);
      convert(dense_matrix(packed, kernel_.tile_cols, kernel_.math_dtype), panel.b.from(0, col),
              panel.k, cols);
    }
  }

  const GemmKernel& kernel_;
  OperandWriters writers_;
  GemmMethod method_;
  GemmDepths depths_;
  std::int64_t item_;
  bool packs_a_ = false;
  bool packs_b_ = false;
  bool packs_c_;
  std::int64_t a_bytes_;
  std::int64_t b_bytes_;
  std::int64_t c_bytes_;
  /// How many partial sums of `c` can be waiting at once.
  int levels_;
  std::byte* a_pack_ = nullptr;
  std::byte* b_pack_ = nullptr;
};

}  // namespace

GemmDepths::GemmDepths(const GemmKernel& kernel, GemmMethod method, const Product& product)
    : panel(kPanelSteps), run(16 * panel) {
  // Dots spread their terms over two vectors.
  const std::int64_t longest = longest_run(kernel.math_dtype);
  if (method == GemmMethod::Dots) run = 16 * (panel = longest * 2 * kernel.lanes);
  if (method == GemmMethod::Sweep) run = panel = longest;
  if (method == GemmMethod::External && toRealValueType(kernel.math_dtype) == kFloat)
    panel = longest;
  // A matrix-vector routine may add each term straight into c.
  if (method == GemmMethod::External && (product.m == 1 || product.n == 1)) run = panel;
}

std::int64_t most_block_cols(const GemmKernel& kernel, std::int64_t k) {
  const std::int64_t steps = std::clamp<std::int64_t>(k, 32, kPanelSteps);
  return kernel.packed_bytes / (steps * item_bytes(kernel.math_dtype) * kernel.tile_cols) *
         kernel.tile_cols;
}

bool dots_need_packing(const GemmKernel& kernel, const Product& product) {
  return kernel.reader(product.b.dtype) == nullptr ||
         !has_dense_rows(product.b.transposed(), product.k);
}

void multiply_block(const GemmKernel& kernel, GemmMethod method, const Product& block,
                    const Matrix& addend, OperandWriters writers) {
  GemmBlock(kernel, method, block, writers).run(block, addend);
}

}  // namespace tenon::cpu
