#pragma once

// How an elementwise op gets a CPU kernel. The kernel supplies loops over dense rows; a shared
// driver does the strides, dtype conversions, tiling and threading.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernel_args.h"
#include "op.h"

namespace tenon::cpu {

/// `rows` dense rows of `cols` elements. Operand 0 is the output.
struct RowArgs {
  std::byte* data[kMaxOperands];
  std::int64_t row_strides[kMaxOperands];
  std::int64_t rows;
  std::int64_t cols;
  const void* parameters;
  /// A hint that the output is too large to cache. If set, its rows are whole, aligned cache lines.
  bool streams;

  template <class T>
  T* row(std::size_t operand, std::int64_t index) const {
    return reinterpret_cast<T*>(data[operand] + index * row_strides[operand]);
  }
};

using RowLoop = void (*)(const RowArgs& args);

void run_elementwise(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args);

/// In a RowKernel, whichever dtype the call chose it by.
inline constexpr ScalarType kCallDtype = ScalarType::Undefined;

/// What loops over `T` take. Signed and unsigned integers often share loops, so the call decides.
template <class T>
inline constexpr ScalarType kLoopDtype =
    isIntegralType(dtype_of<T>, false) ? kCallDtype : dtype_of<T>;

struct RowKernel : Kernel<ElementwiseArgs> {
  /// All operands reach the loops as `dtype`, and one-per-row inputs as its math type.
  constexpr explicit RowKernel(ScalarType dtype)
      : Kernel(run_elementwise),
        dtypes{dtype, dtype, dtype, dtype},
        scalar_dtypes{dtype, toOpMathType(dtype), toOpMathType(dtype), toOpMathType(dtype)} {}

  /// Bit `i` of the index says that input `i` is one value per row. Any may be null, but the driver
  /// must find one for each call, and without rounding a Scalar.
  RowLoop loops[std::size_t{1} << (kMaxOperands - 1)] = {};
  /// The driver converts each operand to these. So a float32 kernel serves half and bfloat16 too.
  ScalarType dtypes[kMaxOperands];
  ScalarType scalar_dtypes[kMaxOperands];
  /// Whether the loops heed `RowArgs::streams`.
  bool streams = false;
  /// The time per byte, in units of the time to read one from the cache.
  int cost = 1;
};

/// Builds a kernel from `Loops::run<kScalarInputs>`: for dense inputs, and for each of `kMasks`.
template <class T, class Loops, unsigned... kMasks>
constexpr RowKernel make_row_kernel(ScalarType result = kLoopDtype<T>) {
  RowKernel kernel(kLoopDtype<T>);
  kernel.dtypes[0] = result;
  kernel.loops[0] = Loops::template run<0>;
  ((kernel.loops[kMasks] = Loops::template run<kMasks>), ...);
  return kernel;
}

/// The same with the usual loops: either input of a binary op, or the last two of a ternary one,
/// may be one value per row.
template <class T, std::size_t kArity, class Loops>
constexpr RowKernel make_usual_kernel(ScalarType result = kLoopDtype<T>) {
  if constexpr (kArity == 1) {
    return make_row_kernel<T, Loops>(result);
  } else if constexpr (kArity == 2) {
    return make_row_kernel<T, Loops, 1, 2>(result);
  } else {
    return make_row_kernel<T, Loops, 6>(result);
  }
}

/// Plain loops that call `Function` on one element of each of `Inputs`, for the compiler to
/// vectorise.
template <class Function, class Result, class... Inputs>
struct ScalarLoops {
  template <unsigned kScalarInputs>
  static void run(const RowArgs& args) {
    const auto run_row = [cols = args.cols](Result* out, const auto... sources) {
    // An input may be the output itself, but never overlaps it otherwise.
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (std::int64_t col = 0; col < cols; ++col)
        out[col] = static_cast<Result>(Function{}(sources[col]...));
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      for (std::int64_t r = 0; r < args.rows; ++r) {
        run_row(args.row<Result>(0, r),
                Source<Inputs, ((kScalarInputs >> I) & 1U) != 0>(args, I + 1, r)...);
      }
    }(std::index_sequence_for<Inputs...>());
  }

 private:
  template <class T, bool kScalar>
  struct Source {
    using Math = opmath_type<T>;
    /// A bool in memory may be any byte.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

    Source(const RowArgs& args, std::size_t operand, std::int64_t index)
        : row(args.row<const Stored>(operand, index)),
          scalar(kScalar ? static_cast<Math>(*args.row<const opmath_type<Stored>>(operand, index))
                         : Math{}) {}
    Math operator[](std::int64_t col) const {
      return kScalar ? scalar : static_cast<Math>(row[col]);
    }

    const Stored* row;
    Math scalar;
  };
};

template <class T, std::size_t kArity, class Function, class Result = T>
inline constexpr RowKernel kScalarKernel = make_usual_kernel<
    T, kArity,
    std::conditional_t<kArity == 1, ScalarLoops<Function, Result, T>,
                       std::conditional_t<kArity == 2, ScalarLoops<Function, Result, T, T>,
                                          ScalarLoops<Function, Result, T, T, T>>>>(
    kLoopDtype<Result>);

/// Gives a unary or binary `op` a CPU kernel for each of `Types`, from a lambda that captures
/// nothing and maps elements to an element. Half and bfloat16 reach it as float.
template <class... Types, class Function>
  requires std::is_empty_v<Function>
void register_elementwise(Op<ElementwiseArgs>& op, Function) {
  (op.register_kernel(kCPU, dtype_of<Types>, kScalarKernel < Types,
                      std::is_invocable_v<Function, opmath_type<Types>> ? 1 : 2, Function >),
   ...);
}

}  // namespace tenon::cpu
