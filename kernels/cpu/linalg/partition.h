#pragma once

// How the algorithms divide their work among threads.

#include <bit>
#include <cmath>

#include "../driver/threading.h"
#include "matrix_view.h"

namespace tenon::cpu::linalg {

/// The cost of `count` multiply-adds of a matrix product, in the units of `share_work`.
template <class T>
Index get_product_work(double count) {
  return static_cast<Index>(std::min(count * sizeof(T) * kPartCount<T> / 8, 0x1p60)) + 1;
}

/// How the cost of an index varies over a range.
enum class CostProfile : std::uint8_t { Uniform, Decreasing };

/// Where part `part` of `part_count` equally costly parts of [0, length) begins. It is `length` or
/// a multiple of `unit`. A decreasing cost falls linearly to 0.
inline Index get_part_start(Index part, Index part_count, Index length, Index unit,
                            CostProfile profile) {
  if (part == part_count) return length;
  const double share = static_cast<double>(part) / static_cast<double>(part_count);
  const double fraction = profile == CostProfile::Uniform ? share : 1 - std::sqrt(1 - share);
  const auto start = static_cast<Index>(fraction * static_cast<double>(length));
  return std::min((start + unit / 2) / unit * unit, length);
}

/// Calls `body(first, count)` on ranges that cover [0, length), at most one per thread. The ranges
/// depend on the thread count, so the results of `body` must not.
template <class Body>
void split_among_threads(Index length, Index unit, Index work, const Body& body,
                         CostProfile profile = CostProfile::Uniform) {
  const Index part_count =
      work < 2 * kThreadGrainBytes || in_parallel_region()
          ? 1
          : std::min<Index>({get_num_threads(), length / unit, work / kThreadGrainBytes});
  if (part_count <= 1) return body(Index{0}, length);
  share_work(part_count, work / part_count, [&](Index first_part, Index last_part) {
    const Index first = get_part_start(first_part, part_count, length, unit, profile);
    const Index last = get_part_start(last_part, part_count, length, unit, profile);
    if (first < last) body(first, last - first);
  });
}

/// The most parts into which a sum is divided at once.
inline constexpr Index kMaxPartCount = 32;

/// Adds up to `kMaxPartCount` columns to `sum`.
template <class T>
void add_columns(T* sum, const MatrixView<T>& columns) {
  T ones[kMaxPartCount];
  std::fill_n(ones, columns.cols, T(1));
  get_loops<T>().accumulate(sum, columns.column_vectors(), ones, 1);
}

/// A vector that is a sum of terms from each of a range of columns. The range is cut into parts by
/// its size alone, so the order of additions does not depend on the thread count.
template <class T>
class PartitionedSum {
 public:
  /// For vectors of up to `max_length`, and calls with up to `max_work`.
  PartitionedSum(Index max_length, Index max_work)
      : partial_sums_(max_length, get_part_count(max_work) - 1) {}

  /// Overwrites `sum[0, length)`. `add_terms(partial_sum, first, count)` adds the terms of a range
  /// of the `col_count` columns.
  template <class AddTerms>
  void compute(T* sum, Index length, Index col_count, Index work, CostProfile profile,
               const AddTerms& add_terms) const {
    const Index part_count = get_part_count(work);
    const MatrixView<T> others =
        partial_sums_.block(partial_sums_.rows - length, 0, length, part_count - 1);
    share_work(part_count, work / part_count + 1, [&](Index first_part, Index last_part) {
      for (Index part = first_part; part < last_part; ++part) {
        T* partial_sum = part == 0 ? sum : &others(0, part - 1);
        fill_zero(partial_sum, length);
        const Index first = get_part_start(part, part_count, col_count, 4, profile);
        const Index last = get_part_start(part + 1, part_count, col_count, 4, profile);
        if (first < last) add_terms(partial_sum, first, last - first);
      }
    });
    if (part_count > 1) add_columns(sum, others);
  }

 private:
  static Index get_part_count(Index work) {
    if (work < 2 * kThreadGrainBytes) return 1;
    const auto count = static_cast<std::uint64_t>(work / (4 * kThreadGrainBytes));
    return std::clamp(static_cast<Index>(std::bit_floor(count)), Index{2}, kMaxPartCount);
  }

  WorkMatrix<T> partial_sums_;
};

}  // namespace tenon::cpu::linalg
