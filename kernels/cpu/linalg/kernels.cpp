// The CPU kernels of linalg_ops.h: they choose an algorithm, and share a batch among threads.

#include "cholesky.h"
#include "linear_system.h"
#include "spectral.h"

namespace tenon::cpu::linalg {

constinit std::atomic<const TierLoops*> tier_loops = nullptr;

namespace {

template <class T>
class BatchKernels {
 public:
  static void solve(const LinalgArgs& args) {
    const BatchKernels batch(args);
    batch.run(kEliminationLimits, batch.loops_.solve, [&](Index i) {
      const LinearSystem<T> system(batch.get_a(i));
      const Index status = system.find_zero_pivot();
      if (status == 0) {
        system.solve(batch.get_output(0, i, args.rows, args.width),
                     get_input(args.b, i, args.rows, args.width));
      }
      return status;
    });
  }

  static void determinant(const LinalgArgs& args) {
    const auto write_results = [&](Index i, const ScaledProduct<T>& product) {
      if (args.outputs[0] != nullptr) {
        reinterpret_cast<T*>(args.outputs[0])[i] = product.get_value();
        return;
      }
      reinterpret_cast<T*>(args.outputs[1])[i] = product.get_sign();
      reinterpret_cast<Real*>(args.outputs[2])[i] = product.get_log_magnitude();
    };
    const WorkArray<T> pivots(args.batch_count * args.rows);
    LinalgArgs pivot_args = args;
    pivot_args.outputs[0] = reinterpret_cast<std::byte*>(pivots.data());
    const BatchKernels batch(pivot_args);
    batch.run(
        kEliminationLimits, batch.loops_.compute_signed_pivots,
        [&](Index i) {
          write_results(i, LinearSystem<T>(batch.get_a(i)).compute_determinant());
          return 0;
        },
        [&](Index i) {
          ScaledProduct<T> product;
          for (Index j = 0; j < args.rows; ++j) product.multiply(pivots[i * args.rows + j]);
          write_results(i, product);
          args.statuses[i] = 0;
        });
  }

  static void cholesky(const LinalgArgs& args) {
    const BatchKernels batch(args);
    batch.run(kCholeskyLimits, batch.loops_.cholesky, [&](Index i) {
      return compute_cholesky(batch.get_output(0, i, args.rows, args.cols), batch.get_a(i));
    });
  }

  static void qr(const LinalgArgs& args) {
    const BatchKernels batch(args);
    batch.run(kEliminationLimits, batch.loops_.qr, [&](Index i) {
      compute_qr(batch.get_output(0, i, args.width, args.cols),
                 batch.get_output(1, i, args.rows, args.width), batch.get_a(i));
      return 0;
    });
  }

  static void svd(const LinalgArgs& args) {
    const BatchKernels batch(args);
    batch.run(kJacobiLimits, batch.loops_.svd, [&](Index i) {
      return compute_svd(
          batch.get_values(i), batch.get_output(1, i, args.rows, std::min(args.rows, args.width)),
          batch.get_output(2, i, std::min(args.cols, args.width), args.cols), batch.get_a(i));
    });
  }

  static void eigh(const LinalgArgs& args) {
    const BatchKernels batch(args);
    batch.run(kJacobiLimits, batch.loops_.eigh, [&](Index i) {
      return compute_eigh(batch.get_values(i), batch.get_output(1, i, args.rows, args.cols),
                          batch.get_a(i));
    });
  }

 private:
  using Real = RealOf<T>;

  /// Where `BatchLoops` are faster than the single-matrix algorithm.
  struct Limits {
    /// The longest side for one matrix. It grows with the square root of the number of lanes in
    /// use, up to `max_side`.
    Index max_single_side;
    Index max_side;
    /// The cost of either algorithm, relative to an LU factorisation.
    Index cost_factor;
  };
  static constexpr Limits kEliminationLimits{ComplexNumber<T> ? 9 : 11, 32, 1};
  static constexpr Limits kCholeskyLimits{ComplexNumber<T> ? 12 : sizeof(T) == 4 ? 20 : 16, 32, 1};
  static constexpr Limits kJacobiLimits{ComplexNumber<T> ? 7
                                        : sizeof(T) == 4 ? 11
                                                         : 9,
                                        BatchLoops::kMaxJacobiSize, 16};

  explicit BatchKernels(const LinalgArgs& args) : args_(args), loops_(get_loops<T>().batch) {}

  static MatrixView<T> get_input(const MatrixBatch& batch, Index i, Index rows, Index cols) {
    constexpr Index kBytes = sizeof(T);
    if (batch.first.data == nullptr) return {};
    return {reinterpret_cast<T*>(batch.first.data + i * batch.batch_stride), rows, cols,
            batch.first.row_stride / kBytes, batch.first.col_stride / kBytes};
  }
  MatrixView<T> get_a(Index i) const { return get_input(args_.a, i, args_.rows, args_.cols); }

  MatrixView<T> get_output(int output, Index i, Index rows, Index cols) const {
    if (args_.outputs[output] == nullptr) return {};
    return make_column_major(reinterpret_cast<T*>(args_.outputs[output]) + i * rows * cols, rows,
                             cols);
  }
  Real* get_values(Index i) const {
    return reinterpret_cast<Real*>(args_.outputs[0]) + i * std::min(args_.rows, args_.cols);
  }

  void run(const Limits& limits, BatchLoops::Function process_range,
           const auto& process_one) const {
    run(limits, process_range, process_one, [](Index) {});
  }

  /// `process_one(i)` returns the status of matrix i. `finish_one(i)` is called instead for each
  /// matrix whose result from `process_range` stands.
  void run(const Limits& limits, BatchLoops::Function process_range, const auto& process_one,
           const auto& finish_one) const {
    const Index count = args_.batch_count;
    const Index side = std::max({args_.rows, args_.cols, args_.width});
    const Index work = get_product_work<T>(static_cast<double>(limits.cost_factor) * side *
                                           args_.rows * (args_.cols + 64.0));
    const Index lanes = loops_.lane_count;
    if (side <= limits.max_side &&
        side * side <= limits.max_single_side * limits.max_single_side * std::min(count, lanes)) {
      share_work(ceil_div(count, lanes), work * lanes, [&](Index first_group, Index last_group) {
        const Index first = first_group * lanes;
        const Index last = std::min(last_group * lanes, count);
        process_in_lanes(process_range, first, last, side);
        for (Index i = first; i < last; ++i) {
          Index& status = args_.statuses[i];
          // A pivot of 0 may be the result of underflow.
          if (status == kNeedsFallback || (status > 0 && has_extreme_elements(get_a(i)))) {
            status = process_one(i);
          } else {
            finish_one(i);
          }
        }
      });
      return;
    }
    const auto process_each = [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) args_.statuses[i] = process_one(i);
    };
    // Whole matrices are the cheapest unit of work, unless there are too few for the threads.
    if (side > 256 && threads_to_cut_for(count, work) > 1) return process_each(0, count);
    share_work(count, work, process_each);
  }

  [[gnu::noinline]] void process_in_lanes(BatchLoops::Function process_range, Index first,
                                          Index last, Index side) const {
    Scratch scratch(loops_.get_scratch_bytes(side));
    process_range(args_, first, last, scratch.data());
  }

  const LinalgArgs& args_;
  const BatchLoops& loops_;
};

template <void (*kRun)(const LinalgArgs&)>
constexpr Kernel<LinalgArgs> kLinalgKernel([](const Kernel<LinalgArgs>&, const LinalgArgs& args) {
  kRun(args);
});

template <class T>
void register_dtype_kernels() {
  using Kernels = BatchKernels<T>;
  ops::solve.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::solve>);
  ops::determinant.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::determinant>);
  ops::cholesky.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::cholesky>);
  ops::qr.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::qr>);
  ops::svd.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::svd>);
  ops::eigh.offer_builtin(dtype_of<T>, kLinalgKernel<Kernels::eigh>);
}

}  // namespace

void register_kernels(const TierLoops& loops) {
  tier_loops = &loops;
  register_dtype_kernels<float>();
  register_dtype_kernels<double>();
  register_dtype_kernels<std::complex<float>>();
  register_dtype_kernels<std::complex<double>>();
}

}  // namespace tenon::cpu::linalg
