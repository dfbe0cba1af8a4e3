#pragma once

// Matrix products that update their output in place, on the tier's real GEMM microkernel.

#include "../driver/scratch.h"
#include "partition.h"

namespace tenon::cpu::linalg {

enum class UpdateMode : std::uint8_t { Assign, Subtract };

/// `c = a b` or `c -= a b`, where `c` is row-major and no size is 0. The order of additions depends
/// on the depth alone, so callers may partition `c` freely.
template <class T>
class ProductUpdate {
 public:
  /// If `is_upper`, elements left of the diagonal of `c` may or may not be updated.
  ProductUpdate(const MatrixView<T>& c, const MatrixView<T>& a, const MatrixView<T>& b,
                UpdateMode mode, bool is_upper)
      : c_(c), a_(a), b_(b), mode_(mode), is_upper_(is_upper) {}

  void run() const {
    const Index work = get_work();
    if (work < 2 * kThreadGrainBytes) return run_serially();
    if (is_upper_ && c_.cols < 2 * c_.rows) {
      const auto update_rows = [&](Index first, Index count) {
        const Index col_count = c_.cols - first;
        ProductUpdate(c_.block(first, first, count, col_count), a_.row_range(first, count),
                      b_.col_range(first, col_count), mode_, true)
            .run_serially();
      };
      split_among_threads(c_.rows, 16, work, update_rows,
                          c_.cols == c_.rows ? CostProfile::Decreasing : CostProfile::Uniform);
    } else if (c_.rows > c_.cols) {
      split_among_threads(c_.rows, kStripRows, work, [&](Index first, Index count) {
        ProductUpdate(c_.row_range(first, count), a_.row_range(first, count), b_, mode_, false)
            .run_serially();
      });
    } else {
      split_among_threads(c_.cols, get_panel_cols(), work, [&](Index first, Index count) {
        ProductUpdate(c_.col_range(first, count), a_, b_.col_range(first, count), mode_,
                      is_upper_ && first == 0)
            .run_serially();
      });
    }
  }

 private:
  using Real = RealOf<T>;
  static constexpr Index kParts = kPartCount<T>;
  static constexpr Index kMaxPanelDepth = 256 / kParts;
  static constexpr Index kStripRows = 12;
  static constexpr Index kPackedStripRows = 4 * kStripRows;

  static Index get_panel_cols() { return get_loops<T>().gemm->tile_cols / kParts; }

  Index get_work() const {
    const Index skipped = is_upper_ ? c_.rows * c_.rows / 2 : 0;
    return get_product_work<T>(static_cast<double>(c_.rows * c_.cols - skipped) *
                               static_cast<double>(a_.cols));
  }

  /// The real matrix that holds the parts of `matrix`. A complex one must be row-major.
  static Matrix view_as_real(const MatrixView<T>& matrix) {
    const Matrix untyped = matrix.untyped();
    return {untyped.data, untyped.row_stride,
            kParts == 2 ? Index{sizeof(Real)} : untyped.col_stride, dtype_of<Real>};
  }

  [[gnu::noinline]] void run_serially() const {
    const GemmKernel& gemm = *get_loops<T>().gemm;
    if (kParts == 1 && mode_ == UpdateMode::Assign && b_.col_stride == 1 &&
        a_.cols <= kMaxPanelDepth && a_.cols * c_.cols * Index{sizeof(T)} <= kBufferBytes) {
      return gemm.multiply(
          {c_.untyped(), a_.untyped(), b_.untyped(), c_.rows, c_.cols, a_.cols, false},
          gemm.tile_cols * Index{sizeof(T)});
    }
    const Index panel_cols = get_panel_cols();
    const Index max_depth = ceil_div(a_.cols, ceil_div(a_.cols, kMaxPanelDepth));
    const Index panel_size = max_depth * kParts * panel_cols;
    const Index max_panel_count = gemm.packed_bytes / (std::max(max_depth * kParts, Index{64}) *
                                                       panel_cols * Index{sizeof(T)});
    const Index panel_count = ceil_div(c_.cols, panel_cols);
    const Index block_panel_count = ceil_div(panel_count, ceil_div(panel_count, max_panel_count));
    const Index block_cols = block_panel_count * panel_cols;
    const Index staging_size =
        max_depth * std::max(b_.col_stride == 1 ? 0 : panel_cols, packs_a() ? kPackedStripRows : 0);
    Scratch scratch((block_panel_count * panel_size + staging_size) * Index{sizeof(T)});
    T* panels = reinterpret_cast<T*>(scratch.data());
    T* staging = panels + block_panel_count * panel_size;
    for (Index col = 0; col < c_.cols; col += block_cols) {
      const Index col_count = std::min(block_cols, c_.cols - col);
      for (Index first = 0; first < a_.cols; first += max_depth) {
        const Index depth = std::min(max_depth, a_.cols - first);
        pack_b(panels, staging, b_.block(first, col, depth, col_count));
        multiply_panels(panels, staging, col, col_count, first, depth);
      }
    }
  }

  bool packs_a() const { return kParts == 2 && a_.col_stride != 1; }

  void pack_b(T* panels, T* staging, const MatrixView<T>& block) const {
    const auto pack_panels = get_loops<T>().pack_panels;
    const PackOptions options{mode_ == UpdateMode::Subtract, b_.is_conjugated, a_.is_conjugated};
    if (block.col_stride == 1)
      return pack_panels(reinterpret_cast<Real*>(panels), block.row_vectors(), options);
    const Index panel_cols = get_panel_cols();
    const bool is_plain_copy = kParts == 1 && !options.negates;
    for (Index col = 0; col < block.cols; col += panel_cols) {
      T* panel = panels + col * block.rows * kParts;
      const MatrixView<T> rows{is_plain_copy ? panel : staging, block.rows,
                               std::min(panel_cols, block.cols - col), panel_cols, 1};
      copy_matrix(rows, block.col_range(col, rows.cols));
      if (!is_plain_copy) pack_panels(reinterpret_cast<Real*>(panel), rows.row_vectors(), options);
    }
  }

  /// Applies terms [first, first + depth) to columns [col, col + col_count) of `c_`.
  void multiply_panels(T* panels, T* staging, Index col, Index col_count, Index first,
                       Index depth) const {
    const Index panel_cols = get_panel_cols();
    const Index row_end = is_upper_ ? std::min(c_.rows, col + col_count) : c_.rows;
    for (Index row = 0, row_count = 0; row < row_end; row += row_count) {
      // Rows above the diagonal's first column need every panel.
      const Index full_rows = (is_upper_ ? col : row_end) - row;
      row_count = std::min(std::max(full_rows, kStripRows), row_end - row);
      if (packs_a()) row_count = std::min(row_count, kPackedStripRows);
      MatrixView<T> strip = a_.block(row, first, row_count, depth);
      if (packs_a()) {
        const MatrixView<T> packed{staging, row_count, depth, depth, 1};
        copy_matrix(packed, strip);
        strip = packed;
      }
      const Index skipped = is_upper_ && row > col ? (row - col) / panel_cols * panel_cols : 0;
      const MatrixView<T> panel{panels + skipped * depth * kParts, 0, 0, panel_cols, 1};
      get_loops<T>().gemm->multiply({view_as_real(c_.tail(row, col + skipped)), view_as_real(strip),
                                     view_as_real(panel), row_count, (col_count - skipped) * kParts,
                                     depth * kParts, mode_ == UpdateMode::Subtract || first > 0},
                                    depth * kParts * panel_cols * Index{sizeof(T)});
    }
  }

  MatrixView<T> c_;
  MatrixView<T> a_;
  MatrixView<T> b_;
  UpdateMode mode_;
  bool is_upper_;
};

template <class T>
void update_with_product(const MatrixView<T>& c, const MatrixView<T>& a, const MatrixView<T>& b,
                         UpdateMode mode) {
  if (c.rows == 0 || c.cols == 0) return;
  if (a.cols == 0) return mode == UpdateMode::Assign ? fill_zero(c) : void();
  if (c.col_stride == 1 && (c.row_stride != 1 || c.cols >= c.rows))
    return ProductUpdate<T>(c, a, b, mode, false).run();
  ProductUpdate<T>(c.transposed(), b.transposed(), a.transposed(), mode, false).run();
}

/// `c = a b`.
template <class T>
void assign_product(const MatrixView<T>& c, const MatrixView<T>& a, const MatrixView<T>& b) {
  update_with_product(c, a, b, UpdateMode::Assign);
}

/// `assign_product` for a small column-major `c` and any depth. A deep product is summed as a tree,
/// which bounds its rounding error and gives threads work.
template <class T>
void assign_deep_product(const MatrixView<T>& c, const MatrixView<T>& a, const MatrixView<T>& b) {
  constexpr Index kMinPartDepth = 2048;

  if (a.cols < 2 * kMinPartDepth) return assign_product(c, a, b);
  const Index part_count = std::min(
      static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(a.cols / kMinPartDepth))),
      kMaxPartCount);
  const WorkMatrix<T> partial_sums(c.rows * c.cols, part_count);
  const Index work = get_product_work<T>(static_cast<double>(partial_sums.rows) * a.cols);
  share_work(part_count, work / part_count + a.cols, [&](Index first, Index last) {
    for (Index part = first; part < last; ++part) {
      const Index start = a.cols * part / part_count;
      const Index depth = a.cols * (part + 1) / part_count - start;
      assign_deep_product(make_column_major(&partial_sums(0, part), c.rows, c.cols),
                          a.col_range(start, depth), b.row_range(start, depth));
    }
  });
  fill_zero(c);
  for (Index col = 0; col < c.cols; ++col)
    add_columns(&c(0, col), partial_sums.row_range(col * c.rows, c.rows));
}

/// `c -= a b`.
template <class T>
void subtract_product(const MatrixView<T>& c, const MatrixView<T>& a, const MatrixView<T>& b) {
  update_with_product(c, a, b, UpdateMode::Subtract);
}

/// `c -= a b` on and below the diagonal of a column-major `c` with no more columns than rows. The
/// elements above the diagonal become unspecified.
template <class T>
void subtract_lower_product(const MatrixView<T>& c, const MatrixView<T>& a,
                            const MatrixView<T>& b) {
  if (c.cols == 0) return;
  ProductUpdate<T>(c.transposed(), b.transposed(), a.transposed(), UpdateMode::Subtract, true)
      .run();
}

}  // namespace tenon::cpu::linalg
