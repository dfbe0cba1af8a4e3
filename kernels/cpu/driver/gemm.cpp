// Chooses how to compute a product, and cuts it into blocks for threads.

#include "gemm.h"

#include <tenon/dispatch/loop_cursor.h>
#include <tenon/dispatch/matmul_backend.h>

#include <algorithm>
#include <bit>

#include "gemm_block.h"
#include "gemm_small.h"
#include "scratch.h"
#include "threading.h"

namespace tenon::cpu {

constinit std::atomic<const ExternalGemm*> external_gemm = nullptr;

namespace {

/// In multiply-adds.
constexpr double kSmallProduct = 32 * 32 * 32;
/// With so few rows, a product takes as long as reading `b` once.
constexpr std::int64_t kThinRows = 4;

double volume(const Product& product) {
  return static_cast<double>(product.m * product.n) * static_cast<double>(product.k);
}

/// The method for a product of a few rows, if one suits it.
GemmMethod thin_method(const GemmKernel& kernel, const Product& product) {
  if (product.m > kThinRows || kernel.readers[0].dots == nullptr) return GemmMethod::Tiles;
  if (product.k >= 32 && (product.n == 1 || has_dense_rows(product.b.transposed(), product.k)))
    return GemmMethod::Dots;
  const bool is_wide =
      product.n >= 256 && product.k >= 8 && kernel.reader(product.b.dtype) != nullptr;
  return is_wide && has_dense_rows(product.b, product.n) ? GemmMethod::Sweep : GemmMethod::Tiles;
}

/// A product with its batch, perhaps transposed to suit the loops.
class BatchedProduct {
 public:
  /// An `addend` that has data needs a batch of one.
  BatchedProduct(const GemmKernel& kernel, const MatmulArgs& args, const Matrix& addend)
      : kernel_(&kernel),
        product_{args.c, args.a, args.b, args.m, args.n, args.k, false},
        addend_(addend),
        batch_(args.batch) {
    if (hands_over(false) || hands_over(true)) return;
    if (args.m <= args.n && args.m <= kThinRows) method_ = thin_method(kernel, product_);
    if (method_ == GemmMethod::Tiles && args.n <= kThinRows) {
      method_ = thin_method(kernel, product_.transposed());
      if (method_ != GemmMethod::Tiles) transpose();
    }
    if (method_ != GemmMethod::Tiles) return;
    if (is_better_transposed()) transpose();
  }

  void run() const {
    const std::int64_t batches = point_count(batch_);
    if (batches == 1 && is_few_dots()) return kernel_->readers[0].dots(started(product_));
    if (method_ == GemmMethod::External)
      return run_blocks({1, 1, product_.m, product_.n}, 0, batches);
    // Eight multiply-adds take as long as reading an element.
    const double bytes =
        static_cast<double>((product_.m + product_.n) * product_.k + product_.m * product_.n);
    const double work =
        (volume(product_) / 8 + bytes) * static_cast<double>(item_bytes(kernel_->math_dtype));
    const bool is_shared = work * static_cast<double>(batches) >= 2 * kThreadGrainBytes;
    const std::int64_t threads = is_shared && !in_parallel_region() ? get_num_threads() : 1;
    if (is_small()) {
      share_work(batches, static_cast<std::int64_t>(work),
                 [&](std::int64_t first, std::int64_t last) { run_small(first, last); });
    } else if (batches == 1 && threads > 1 && product_.m * product_.n <= 1 << 14 &&
               product_.k >= 2 * threads * GemmDepths(*kernel_, method_, product_).run) {
      run_in_depth_parts(threads);
    } else {
      const Grid grid = cut(batches >= 4 * threads ? 1 : threads);
      const std::int64_t blocks = grid.row_blocks * grid.col_blocks;
      share_work(batches * blocks, static_cast<std::int64_t>(work) / blocks + 1,
                 [&](std::int64_t first, std::int64_t last) { run_blocks(grid, first, last); });
    }
  }

 private:
  struct Grid {
    std::int64_t row_blocks;
    std::int64_t col_blocks;
    std::int64_t rows;
    std::int64_t cols;
  };

  void transpose() {
    product_ = product_.transposed();
    addend_ = addend_.transposed();
    is_transposed_ = true;
  }

  bool hands_over(bool transposed) {
    const ExternalGemm* external = external_gemm;
    if (external == nullptr || get_matmul_backend() != MatmulBackend::OpenBlas) return false;
    const Product product = transposed ? product_.transposed() : product_;
    if ((product.n == 1 && product.m > 1) || !has_math_rows(*kernel_, product.c, product.n) ||
        !external->supports(product))
      return false;
    if (transposed) transpose();
    method_ = GemmMethod::External;
    return true;
  }

  /// Vectors run along the rows of `b` and `c`. Estimates the time to pad those to whole vectors,
  /// and to repack each operand that does not lie that way.
  bool is_better_transposed() const {
    const auto cost = [&](const Product& product) {
      const auto repacking = [](const Matrix& matrix, std::int64_t rows, std::int64_t cols) {
        return has_dense_rows(matrix, cols) ? 0 : static_cast<double>(rows * cols);
      };
      const auto vectors = static_cast<double>(ceil_div(product.n, kernel_->lanes));
      return static_cast<double>(product.m * product.k) * vectors +
             repacking(product.c, product.m, product.n) * 1.5 +
             repacking(product.b, product.k, product.n) +
             repacking(product.a, product.m, product.k);
    };
    return volume(product_) > 512 && cost(product_.transposed()) * 1.1 < cost(product_);
  }

  bool is_small() const {
    return method_ == GemmMethod::Tiles && volume(product_) <= kSmallProduct &&
           is_small_product(*kernel_, product_) &&
           (addend_.data == nullptr || has_math_rows(*kernel_, product_.c, product_.n));
  }

  /// Whether they take less time than cutting them into blocks would, and need no buffer.
  bool is_few_dots() const {
    const Product& product = product_;
    return method_ == GemmMethod::Dots && product.k <= 2 * longest_run(kernel_->math_dtype) &&
           volume(product) <= kSmallProduct && has_math_rows(*kernel_, product.c, product.n) &&
           has_math_rows(*kernel_, product.a, product.k) &&
           has_math_rows(*kernel_, product.b.transposed(), product.k);
  }

  /// Puts any addend in `c`, for the sums to start from.
  Product started(Product product) const {
    product.accumulates = addend_.data != nullptr;
    if (product.accumulates) convert(product.c, addend_, product.m, product.n);
    return product;
  }

  void run_small(std::int64_t first, std::int64_t last) const {
    LoopDim series = batch_[0];
    if (is_transposed_) std::swap(series.strides[1], series.strides[2]);
    for (; first < last; first += series.size) {
      const LoopCursor cursor(batch_, first);
      series.size = std::min(last - first, batch_[0].size - cursor.index(0));
      multiply_small(*kernel_, started(at_batch(cursor)), series);
    }
  }

  /// Equal blocks, which `threads` can share evenly. Each packs its own part of `b`, so they are
  /// tall.
  Grid cut(std::int64_t threads) const {
    const bool is_thin = method_ != GemmMethod::Tiles;
    const bool buffers_c = !has_math_rows(*kernel_, product_.c, product_.n);
    const std::int64_t most_cols = method_ == GemmMethod::Sweep ? 4096 / product_.m
                                   : is_thin ? (dots_need_packing(*kernel_, product_) ? 8 : 64)
                                             : most_block_cols(*kernel_, product_.k);
    const std::int64_t unit = method_ == GemmMethod::Dots ? 4 : kernel_->tile_cols;
    std::int64_t col_blocks = ceil_div(product_.n, most_cols);
    // A buffer of sums should not outgrow the cache unless it is used many times over.
    const std::int64_t most_rows =
        buffers_c && product_.k <= 256
            ? std::max<std::int64_t>((1 << 15) / std::min(product_.n, most_cols), 48)
            : 1536;
    std::int64_t row_blocks = ceil_div(product_.m, most_rows);
    while (row_blocks * col_blocks % threads != 0 && row_blocks * col_blocks < 8 * threads) {
      const bool cuts_cols =
          is_thin || product_.n / col_blocks > std::max(product_.m / row_blocks, 2 * unit);
      ++(cuts_cols ? col_blocks : row_blocks);
    }
    const std::int64_t cols = round_up(ceil_div(product_.n, col_blocks), unit);
    // Whole tiles can leave the last block much narrower. Then threads share the rows instead.
    if (cols * col_blocks * 16 > product_.n * 17 && product_.m >= 96 * threads)
      row_blocks = round_up(row_blocks, threads);
    const std::int64_t rows = round_up(ceil_div(product_.m, row_blocks), kernel_->tile_rows);
    return {ceil_div(product_.m, rows), ceil_div(product_.n, cols), rows, cols};
  }

  Product at_batch(const LoopCursor& cursor) const {
    const auto moved = [&](const Matrix& matrix, std::size_t operand) {
      return Matrix{matrix.data + cursor.offset(operand), matrix.row_stride, matrix.col_stride,
                    matrix.dtype};
    };
    return {moved(product_.c, 0),
            moved(product_.a, is_transposed_ ? 2 : 1),
            moved(product_.b, is_transposed_ ? 1 : 2),
            product_.m,
            product_.n,
            product_.k,
            false};
  }

  void run_blocks(const Grid& grid, std::int64_t first, std::int64_t last) const {
    const std::int64_t blocks = grid.row_blocks * grid.col_blocks;
    LoopCursor cursor(batch_, first / blocks);
    for (std::int64_t i = first; i < last; ++i) {
      if (i > first && i % blocks == 0) cursor.advance();
      const std::int64_t row = i % blocks / grid.col_blocks * grid.rows;
      const std::int64_t col = i % grid.col_blocks * grid.cols;
      const Product whole = at_batch(cursor);
      multiply_block(
          *kernel_, method_,
          {whole.c.from(row, col), whole.a.from(row, 0), whole.b.from(0, col),
           std::min(grid.rows, whole.m - row), std::min(grid.cols, whole.n - col), whole.k, false},
          optional_from(addend_, row, col));
    }
  }

  /// For a small `c` and a great depth: the top of the pairwise tree that one thread would compute.
  void run_in_depth_parts(std::int64_t threads) const {
    const auto parts =
        static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(threads)));
    const GemmDepths depths(*kernel_, method_, product_);
    const std::int64_t count = product_.m * product_.n;
    const std::int64_t bytes = round_up(count * item_bytes(kernel_->math_dtype), 64);
    Scratch sums(parts * bytes);
    const auto sums_of = [&](std::int64_t part) {
      return dense_matrix(sums.data() + part * bytes, product_.n, kernel_->math_dtype);
    };
    parallel_for(0, parts, 1, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t part = first; part < last; ++part) {
        Product product = product_;
        for (std::int64_t bit = parts / 2; bit > 0; bit /= 2) {
          const std::int64_t split = depths.split(product.k);
          product = (part & bit) != 0 ? depth_range(product, split, product.k - split)
                                      : depth_range(product, 0, split);
        }
        product.c = sums_of(part);
        multiply_block(*kernel_, method_, product, part == 0 ? addend_ : Matrix{});
      }
    });
    for (std::int64_t span = 1; span < parts; span *= 2) {
      for (std::int64_t part = 0; part < parts; part += 2 * span)
        kernel_->merge(sums_of(part).data, sums_of(part + span).data, count);
    }
    convert(product_.c, sums_of(0), product_.m, product_.n);
  }

  const GemmKernel* kernel_;
  Product product_;
  Matrix addend_;
  ArrayRef<LoopDim> batch_;
  GemmMethod method_ = GemmMethod::Tiles;
  bool is_transposed_ = false;
};

}  // namespace

void run_matmul(const Kernel<MatmulArgs>& kernel, const MatmulArgs& args) {
  BatchedProduct(static_cast<const GemmKernel&>(kernel), args, {}).run();
}

void run_linear(const Kernel<LinearArgs>& kernel, const LinearArgs& args) {
  const LoopDim once{1, {}};
  BatchedProduct(static_cast<const LinearKernel&>(kernel).gemm,
                 {args.dtype, args.c, args.a, args.b, args.m, args.n, args.k, once}, args.addend)
      .run();
}

}  // namespace tenon::cpu
