#include "gemm_small.h"

#include <algorithm>

namespace tenon::cpu {

namespace {

/// One operand's matrices along a series. If the tiles cannot use them where they lie, they pass
/// through a buffer.
class SmallOperand {
 public:
  SmallOperand(const GemmKernel& kernel, const Matrix& first, std::int64_t rows, std::int64_t cols,
               std::int64_t stride, bool is_buffered)
      : first_(first),
        rows_(rows),
        cols_(cols),
        stride_(stride),
        staged_(first),
        staged_stride_(stride),
        is_buffered_(is_buffered) {
    if (!is_buffered_) return;
    staged_ = dense_matrix(buffer_.bytes, cols, kernel.math_dtype);
    staged_stride_ = stride == 0 ? 0 : rows * staged_.row_stride;
  }

  /// Where the tiles find `count` matrices from number `index` on, and how far apart.
  Matrix place(std::int64_t index, std::int64_t count) {
    if (!is_buffered_) return at(index);
    if (follows_by_columns()) {
      staged_.row_stride = count * cols_ * staged_.col_stride;
      staged_stride_ = cols_ * staged_.col_stride;
    }
    return staged_;
  }
  std::int64_t stride() const { return staged_stride_; }

  /// Calls `copy(original, staged, rows, cols)` over the matrices last placed, if they are
  /// buffered.
  void transfer(std::int64_t index, std::int64_t count, auto copy) const {
    if (!is_buffered_) return;
    if (stride_ == 0) return copy(first_, staged_, rows_, cols_);
    if (follows_by_columns()) return copy(at(index), staged_, rows_, count * cols_);
    if (stride_ == rows_ * first_.row_stride) return copy(at(index), staged_, count * rows_, cols_);
    for (std::int64_t i = 0; i < count; ++i)
      copy(at(index + i), staged_.from(i * rows_, 0), rows_, cols_);
  }

 private:
  Matrix at(std::int64_t index) const {
    return {first_.data + index * stride_, first_.row_stride, first_.col_stride, first_.dtype};
  }
  bool follows_by_columns() const { return stride_ != 0 && stride_ == cols_ * first_.col_stride; }

  Buffer buffer_;
  Matrix first_;
  std::int64_t rows_;
  std::int64_t cols_;
  std::int64_t stride_;
  Matrix staged_;
  std::int64_t staged_stride_;
  bool is_buffered_;
};

std::int64_t largest_bytes(const GemmKernel& kernel, const Product& product) {
  return std::max({product.m * product.k, product.k * product.n, product.m * product.n}) *
         item_bytes(kernel.math_dtype);
}

/// The operands that the tiles cannot use where they lie.
struct Unready {
  bool c;
  bool a;
  bool b;
};

[[gnu::noinline]] void multiply_in_chunks(const GemmKernel& kernel, const Product& product,
                                          const LoopDim& series, const Unready& unready) {
  SmallOperand c(kernel, product.c, product.m, product.n, series.strides[0], unready.c);
  SmallOperand a(kernel, product.a, product.m, product.k, series.strides[1], unready.a);
  SmallOperand b(kernel, product.b, product.k, product.n, series.strides[2], unready.b);
  // Each strip of rows passes over a whole chunk, which must stay in the first-level cache.
  const std::int64_t chunk =
      series.size == 1
          ? 1
          : std::max<std::int64_t>(kBufferBytes / 2 / largest_bytes(kernel, product), 1);
  const auto read = [](const Matrix& original, const Matrix& staged, std::int64_t rows,
                       std::int64_t cols) { convert(staged, original, rows, cols); };
  for (std::int64_t first = 0; first < series.size; first += chunk) {
    const std::int64_t count = std::min(chunk, series.size - first);
    const Product part{c.place(first, count),
                       a.place(first, count),
                       b.place(first, count),
                       product.m,
                       product.n,
                       product.k,
                       product.accumulates};
    a.transfer(first, count, read);
    b.transfer(first, count, read);
    kernel.multiply_each(part, {count, {c.stride(), a.stride(), b.stride()}});
    c.transfer(first, count, convert);
  }
}

}  // namespace

bool is_small_product(const GemmKernel& kernel, const Product& product) {
  return product.k <= longest_run(kernel.math_dtype) &&
         largest_bytes(kernel, product) <= kBufferBytes;
}

void multiply_small(const GemmKernel& kernel, const Product& product, const LoopDim& series) {
  const Unready unready{!has_math_rows(kernel, product.c, product.n),
                        product.a.dtype != kernel.math_dtype,
                        !has_math_rows(kernel, product.b, product.n)};
  if (series.size > 1 || unready.c || unready.a || unready.b)
    return multiply_in_chunks(kernel, product, series, unready);
  kernel.multiply_each(product, series);
}

}  // namespace tenon::cpu
