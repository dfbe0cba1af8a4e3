#include "bidiagonal_svd.h"

#include <atomic>
#include <limits>
#include <utility>

#include "multiply.h"

namespace tenon::cpu::linalg {

namespace {

/// Rows [first, last) of the bidiagonal matrix, and its columns from `first` to `get_col_end()`.
struct Subproblem {
  Index get_size() const { return last - first; }
  Index get_col_end() const { return last + (has_extra_col ? 1 : 0); }
  /// The row that separates the two halves.
  Index get_middle() const { return first + get_size() / 2; }
  Subproblem get_half(bool is_second) const {
    return is_second ? Subproblem{get_middle() + 1, last, has_extra_col}
                     : Subproblem{first, get_middle(), true};
  }

  Index first;
  Index last;
  /// If so, right vector `last` is the subproblem's null vector.
  bool has_extra_col;
};

/// The results of the solved subproblems, each in its own range of indices.
template <class Real>
struct PartialSvd {
  double* values;
  const double* superdiagonal;
  /// The indices of a subproblem's values, from the smallest value.
  Index* order;
  /// The first and the last element of each right vector. Merges need no other elements, so the
  /// values cost O(size^2) alone, and are the same with and without vectors.
  double* boundary_rows[2];
  MatrixView<Real> left;
  MatrixView<Real> right;
};

/// Combines the SVDs of the two halves of a subproblem, for subproblems up to a given size.
template <class Real>
class SvdMerger {
 public:
  SvdMerger(const PartialSvd<Real>& svd, Index max_size)
      : svd_(svd),
        capacity_(max_size + 1 + SecularEquation::kPadding),
        doubles_(kDoubleArrayCount * capacity_),
        indices_(kIndexArrayCount * capacity_),
        matrices_(capacity_ * (capacity_ + 2 * kLine) *
                  (svd.left.data != nullptr    ? 3
                   : svd.right.data != nullptr ? 2
                                               : 0)) {}

  /// Solves `problem`, given the subproblems that are `solved_depth` levels below it.
  bool solve(const Subproblem& problem, int solved_depth = -1) {
    if (solved_depth == 0) return true;
    if (problem.get_size() == 0) {
      if (!problem.has_extra_col) return true;
      svd_.boundary_rows[0][problem.first] = svd_.boundary_rows[1][problem.first] = 1;
      if (svd_.right.data != nullptr) svd_.right(problem.first, problem.first) = 1;
      return true;
    }
    return solve(problem.get_half(false), solved_depth - 1) &&
           solve(problem.get_half(true), solved_depth - 1) && merge(problem);
  }

 private:
  /// Which rows of a vector may be non-zero: those up to the middle one, all, or the others.
  enum Support : std::uint8_t { kUpperRows, kAllRows, kLowerRows, kSupportCount };

  /// The arrays in `doubles_` and in `indices_`. Each kind of boundary rows is two arrays.
  enum DoubleArray : std::uint8_t {
    kMiddleRow,
    kPoles,
    kWeights,
    kOrigins,
    kOffsets,
    kExactWeights,
    kRootValues,
    kOldBoundaryRows,
    kNewBoundaryRows = kOldBoundaryRows + 2,
    kDoubleArrayCount = kNewBoundaryRows + 2
  };
  enum IndexArray : std::uint8_t { kSupports, kActive, kDeflated, kRowIndices, kIndexArrayCount };

  static constexpr Index kLine = kHostAlignment / sizeof(Real);
  /// Relative to the subproblem's norm. Smaller weights and gaps between poles count as 0.
  static constexpr double kTolerance = std::max(2 * std::numeric_limits<double>::epsilon(),
                                                std::numeric_limits<Real>::epsilon() / 8.0);

  double* get_doubles(Index array) const { return doubles_.data() + array * capacity_; }
  Index* get_indices(Index array) const { return indices_.data() + array * capacity_; }

  /// In the bases of the halves' vectors, the matrix is diagonal except for its middle row.
  bool merge(const Subproblem& problem) {
    problem_ = problem;
    const Index middle = problem.get_middle();
    const double norm = compute_middle_row();
    if (problem.has_extra_col) eliminate_weight(problem.last, middle, false);
    deflate();
    if (svd_.left.data != nullptr)
      svd_.left(middle, middle) = pole_count_ == 1 && get_weight(middle) < 0 ? -1 : 1;
    if (pole_count_ == 1) {
      svd_.values[middle] = std::abs(get_weight(middle)) * norm;
      write_order(active_, 1);
      return true;
    }
    return solve_secular_equation(norm);
  }

  double& get_weight(Index index) const { return middle_row_[index - problem_.first]; }
  Index& get_support(Index index) const { return supports_[index - problem_.first]; }

  /// Writes the middle row, divided by a power of two near the subproblem's norm, and returns that.
  double compute_middle_row() {
    const Index middle = problem_.get_middle();
    const double alpha = std::exchange(svd_.values[middle], 0);
    const double beta = middle + 1 < problem_.get_col_end() ? svd_.superdiagonal[middle] : 0;
    double norm = std::max({std::abs(alpha), std::abs(beta), std::numeric_limits<double>::min()});
    for (Index i = problem_.first; i < problem_.last; ++i) norm = std::max(norm, svd_.values[i]);
    constexpr std::uint64_t kExponentBits = std::uint64_t{0x7ff} << 52U;
    norm = std::bit_cast<double>(std::bit_cast<std::uint64_t>(norm) & kExponentBits);
    scale_ = 1 / norm;
    for (Index i = problem_.first; i < problem_.get_col_end(); ++i) {
      const bool is_upper = i <= middle;
      get_weight(i) = (is_upper ? alpha : beta) * scale_ *
                      std::exchange(svd_.boundary_rows[is_upper ? 1 : 0][i], 0);
      get_support(i) = is_upper ? kUpperRows : kLowerRows;
    }
    return norm;
  }

  /// Rotates vectors `source` and `target` so that the weight of `source` becomes 0.
  void eliminate_weight(Index source, Index target, bool rotates_left) {
    const double radius = std::sqrt(get_weight(source) * get_weight(source) +
                                    get_weight(target) * get_weight(target));
    if (radius < kTolerance * kTolerance) return;
    const double cosine = get_weight(target) / radius;
    const double sine = get_weight(source) / radius;
    get_weight(target) = radius;
    if (get_support(source) != get_support(target)) get_support(target) = kAllRows;
    const auto rotate = [&]<class Value>(Value& x, Value& y) {
      const double new_x = cosine * x - sine * y;
      y = static_cast<Value>(cosine * y + sine * x);
      x = static_cast<Value>(new_x);
    };
    for (double* row : svd_.boundary_rows) rotate(row[source], row[target]);
    const auto rotate_columns = [&](const MatrixView<Real>& vectors, Index row_end) {
      if (vectors.data == nullptr) return;
      Real* x = &vectors(0, source);
      Real* y = &vectors(0, target);
      for (Index row = problem_.first; row < row_end; ++row) rotate(x[row], y[row]);
    };
    rotate_columns(svd_.right, problem_.get_col_end());
    if (rotates_left) rotate_columns(svd_.left, problem_.last);
  }

  auto compare_values() const {
    return [values = svd_.values](Index a, Index b) { return values[a] < values[b]; };
  }

  /// Sorts the indices into `active_`, the poles of the secular equation, and `deflated_`, whose
  /// values and vectors are already final. Both ascend by value.
  void deflate() {
    const Index middle = problem_.get_middle();
    Index* sorted = row_indices_;
    const Index* end =
        std::merge(svd_.order + problem_.first, svd_.order + middle, svd_.order + middle + 1,
                   svd_.order + problem_.last, sorted, compare_values());
    active_[0] = middle;
    pole_count_ = 1;
    deflated_count_ = 0;
    const auto add_deflated = [&](Index index) {
      Index position = deflated_count_++;
      for (; position > 0 && compare_values()(index, deflated_[position - 1]); --position)
        deflated_[position] = deflated_[position - 1];
      deflated_[position] = index;
    };
    for (; sorted != end; ++sorted) {
      const Index index = *sorted;
      if (std::abs(get_weight(index)) <= kTolerance) {
        add_deflated(index);
        continue;
      }
      const Index previous = active_[pole_count_ - 1];
      if (pole_count_ > 1 && (svd_.values[index] - svd_.values[previous]) * scale_ <= kTolerance) {
        eliminate_weight(previous, index, true);
        add_deflated(previous);
        --pole_count_;
      }
      active_[pole_count_++] = index;
    }
  }

  void write_order(const Index* roots, Index root_count) const {
    std::merge(roots, roots + root_count, deflated_, deflated_ + deflated_count_,
               svd_.order + problem_.first, compare_values());
  }

  /// The roots take the subproblem's first indices, and the deflated values the others.
  bool solve_secular_equation(double norm) {
    double* poles = get_doubles(kPoles);
    double* weights = get_doubles(kWeights);
    const SecularEquation equation{pole_count_,
                                   poles,
                                   weights,
                                   get_doubles(kOrigins),
                                   get_doubles(kOffsets),
                                   get_doubles(kExactWeights)};
    double* old_rows[2] = {get_doubles(kOldBoundaryRows), get_doubles(kOldBoundaryRows + 1)};
    double* new_rows[2] = {get_doubles(kNewBoundaryRows), get_doubles(kNewBoundaryRows + 1)};
    for (Index i = 0; i < pole_count_; ++i) {
      poles[i] = svd_.values[active_[i]] * scale_;
      weights[i] = get_weight(active_[i]);
      for (int side = 0; side < 2; ++side) old_rows[side][i] = svd_.boundary_rows[side][active_[i]];
    }
    // The pole at 0 is never deflated, so it is perturbed instead.
    if (std::abs(weights[0]) < kTolerance) weights[0] = kTolerance;
    poles[1] = std::max(poles[1], kTolerance / 2);
    std::fill_n(poles + pole_count_, SecularEquation::kPadding, poles[pole_count_ - 1]);
    std::fill_n(weights + pole_count_, SecularEquation::kPadding, weights[pole_count_ - 1]);

    const Index stride = (ceil_div(pole_count_, kLine) | 1) * kLine;
    Real* right = svd_.right.data != nullptr ? matrices_.data() : nullptr;
    Real* left = svd_.left.data != nullptr ? right + pole_count_ * stride : nullptr;
    if (right != nullptr) group_by_support();
    const SecularVectors<Real> vectors{
        left, right, stride, row_indices_, {old_rows[0], old_rows[1]}, {new_rows[0], new_rows[1]}};
    const SecularLoops<Real>& loops = get_loops<Real>().secular;
    std::atomic<bool> has_converged = true;
    split_roots(256, [&](Index first, Index last) {
      if (!loops.find_roots(equation, first, last)) has_converged = false;
    });
    split_roots(
        64, [&](Index first, Index last) { loops.compute_exact_weights(equation, first, last); });
    split_roots(64, [&](Index first, Index last) {
      loops.compute_vectors(equation, vectors, first, last);
    });

    if (right != nullptr) {
      Real* staging = (left != nullptr ? left : right) + pole_count_ * stride;
      update_vectors(svd_.right, problem_.get_col_end(),
                     {right, pole_count_, pole_count_, stride, 1}, staging);
      if (left != nullptr)
        update_vectors(svd_.left, problem_.last, {left, pole_count_, pole_count_, stride, 1},
                       staging);
    }
    double* root_values = get_doubles(kRootValues);
    for (Index i = 0; i < pole_count_; ++i) {
      root_values[i] =
          std::sqrt(equation.origins[i] * equation.origins[i] + equation.offsets[i]) * norm;
      active_[i] = problem_.first + i;
    }
    write_back(svd_.values, root_values);
    for (int side = 0; side < 2; ++side) write_back(svd_.boundary_rows[side], new_rows[side]);
    for (Index i = 0; i < deflated_count_; ++i) deflated_[i] = problem_.first + pole_count_ + i;
    write_order(active_, pole_count_);
    return has_converged;
  }

  void split_roots(Index work_per_term, const auto& body) const {
    split_among_threads(pole_count_, SecularEquation::kPadding,
                        pole_count_ * pole_count_ * work_per_term,
                        [&](Index first, Index count) { body(first, first + count); });
  }

  /// Overwrites the subproblem's range of `array` with `root_entries`, and then the deflated
  /// entries.
  void write_back(double* array, double* root_entries) const {
    for (Index i = 0; i < deflated_count_; ++i) root_entries[pole_count_ + i] = array[deflated_[i]];
    std::copy_n(root_entries, problem_.get_size(), array + problem_.first);
  }

  /// Orders the poles by support in `row_indices_`, so that the products can skip the zero blocks.
  void group_by_support() {
    Index next = 0;
    for (Index support = 0; support < kSupportCount; ++support) {
      for (Index i = 0; i < pole_count_; ++i) {
        if (get_support(active_[i]) == support) row_indices_[i] = next++;
      }
      support_ends_[support] = next;
    }
  }

  /// Multiplies the active columns of `vectors` by `rotation`, and moves the deflated ones after
  /// them.
  void update_vectors(const MatrixView<Real>& vectors, Index row_end,
                      const MatrixView<Real>& rotation, Real* staging) const {
    const Index first = problem_.first;
    const MatrixView<Real> block =
        vectors.block(first, first, row_end - first, problem_.get_size());
    const MatrixView<Real> old = make_column_major(staging, block.rows, block.cols);
    for (Index i = 0; i < pole_count_; ++i)
      std::copy_n(&vectors(first, active_[i]), block.rows, &old(0, row_indices_[i]));
    for (Index i = 0; i < deflated_count_; ++i)
      std::copy_n(&vectors(first, deflated_[i]), block.rows, &old(0, pole_count_ + i));
    copy_matrix(block.tail(0, pole_count_), old.tail(0, pole_count_));
    const auto multiply = [&](Index row, Index row_count, Index first_pole, Index last_pole) {
      assign_product(block.block(row, 0, row_count, pole_count_),
                     old.block(row, first_pole, row_count, last_pole - first_pole),
                     rotation.row_range(first_pole, last_pole - first_pole));
    };
    const Index upper_rows = problem_.get_middle() + 1 - first;
    multiply(0, upper_rows, 0, support_ends_[kAllRows]);
    multiply(upper_rows, block.rows - upper_rows, support_ends_[kUpperRows], pole_count_);
  }

  const PartialSvd<Real>& svd_;
  Index capacity_;
  WorkArray<double> doubles_;
  WorkArray<Index> indices_;
  WorkArray<Real> matrices_;
  double* middle_row_ = get_doubles(kMiddleRow);
  Index* supports_ = get_indices(kSupports);
  Index* active_ = get_indices(kActive);
  Index* deflated_ = get_indices(kDeflated);
  Index* row_indices_ = get_indices(kRowIndices);

  Subproblem problem_{};
  double scale_ = 1;
  Index pole_count_ = 0;
  Index deflated_count_ = 0;
  Index support_ends_[kSupportCount] = {};
};

template <class Real>
bool solve_on_threads(const PartialSvd<Real>& svd, Index size) {
  constexpr Index kMinParallelSize = 24;
  const Subproblem whole{0, size, false};
  // Threads solve the subproblems at this depth independently, and share each merge above them.
  int depth = 0;
  const Index thread_count = in_parallel_region() ? 1 : get_num_threads();
  while (Index{1} << depth < thread_count && size >> (depth + 1) >= kMinParallelSize) ++depth;
  if (depth == 0) return SvdMerger<Real>(svd, size).solve(whole);
  std::atomic<bool> has_converged = true;
  share_work(Index{1} << depth, (size >> depth) << 16, [&](Index first, Index last) {
    SvdMerger<Real> merger(svd, (size >> depth) + 1);
    for (Index path = first; path < last; ++path) {
      Subproblem problem = whole;
      for (int level = depth - 1; level >= 0; --level)
        problem = problem.get_half((path >> level) % 2 == 1);
      if (!merger.solve(problem)) has_converged = false;
    }
  });
  return has_converged && SvdMerger<Real>(svd, size).solve(whole, depth);
}

}  // namespace

template <class Real>
bool compute_bidiagonal_svd(double* diagonal, const double* superdiagonal, Index size,
                            const MatrixView<Real>& left, const MatrixView<Real>& right) {
  const WorkArray<Index> order(size + 1);
  const WorkArray<double> boundary_rows(2 * size);
  const PartialSvd<Real> svd{diagonal,     superdiagonal,
                             order.data(), {boundary_rows.data(), boundary_rows.data() + size},
                             left,         right};
  return solve_on_threads(svd, size);
}

template bool compute_bidiagonal_svd(double*, const double*, Index, const MatrixView<float>&,
                                     const MatrixView<float>&);
template bool compute_bidiagonal_svd(double*, const double*, Index, const MatrixView<double>&,
                                     const MatrixView<double>&);

}  // namespace tenon::cpu::linalg
