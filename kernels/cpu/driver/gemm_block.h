#pragma once

// One block of a matrix product, on the calling thread.

#include "gemm.h"

namespace tenon::cpu {

/// Which loops compute a product. Each adds its terms in an order of its own, so the whole
/// product's shape chooses, and never the way it is cut into blocks.
enum class GemmMethod : std::uint8_t { Tiles, Dots, Sweep, External };

/// How deep a product is cut. Rounding error grows with the length of a run of additions. So one
/// call covers at most a `panel`, those of a `run` are added in order, and runs combine pairwise.
struct GemmDepths {
  GemmDepths(const GemmKernel& kernel, GemmMethod method, const Product& product);

  /// Where a depth of more than one run is halved.
  std::int64_t split(std::int64_t k) const { return ((k - 1) / run + 1) / 2 * run; }

  std::int64_t panel;
  std::int64_t run;
};

/// Terms `first` to `first + count` of a product.
inline Product depth_range(const Product& product, std::int64_t first, std::int64_t count) {
  return {
      product.c, product.a.from(0, first),        product.b.from(first, 0), product.m, product.n,
      count,     product.accumulates || first > 0};
}

/// The most columns that a block of `Tiles` should have.
std::int64_t most_block_cols(const GemmKernel& kernel, std::int64_t k);

/// Whether `Dots` must first copy `b` to dense columns of the math dtype.
bool dots_need_packing(const GemmKernel& kernel, const Product& product);

// An operand may exist only in the pieces that `Tiles` packs, as a convolution's windows do. A
// writer then takes the place of its matrix, which has no strides. Each call writes the terms from
// `first` to `first + count`.

class StripWriter {
 public:
  /// For `rows` rows of `a`, from `row` on.
  virtual void write(const Matrix& strip, std::int64_t row, std::int64_t rows, std::int64_t first,
                     std::int64_t count) = 0;

 protected:
  ~StripWriter() = default;
};

class PanelWriter {
 public:
  /// For all columns of `b`. It may write a vector past each panel.
  virtual void write(std::byte* panels, std::int64_t panel_stride, std::int64_t first,
                     std::int64_t count) = 0;

 protected:
  ~PanelWriter() = default;
};

struct OperandWriters {
  StripWriter* a = nullptr;
  PanelWriter* b = nullptr;
};

/// Overwrites `block.c`, packing and converting whatever the loops cannot read well. The sums start
/// from `addend` if it has data.
void multiply_block(const GemmKernel& kernel, GemmMethod method, const Product& block,
                    const Matrix& addend = {}, OperandWriters writers = {});

/// `Matrix::from`, for an operand that has null data if it is absent.
inline Matrix optional_from(const Matrix& matrix, std::int64_t row, std::int64_t col) {
  return matrix.data != nullptr ? matrix.from(row, col) : matrix;
}

}  // namespace tenon::cpu
