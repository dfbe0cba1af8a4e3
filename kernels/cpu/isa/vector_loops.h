#pragma once

#include <tenon/dispatch/cpu_rows.h>

#include "../simd/functions.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

/// How a function's loops are laid out.
enum class Cost : std::uint8_t {
  /// A few instructions: the loops are unrolled, and stream large outputs.
  Light,
  /// Many: one copy of it serves every loop.
  Heavy,
};

/// The element type of the results of `Function`. It differs from the inputs' only where a real
/// number is made from a complex one, or a complex one from two parts.
template <class T, class Function>
struct ResultOf {
  using Type = T;
};
template <class T, class Function>
  requires requires { typename Function::Result; }
struct ResultOf<T, Function> {
  using Type = typename Function::Result;
};

/// Row loops that call `Function` on whole vectors. If it has `kParameters`, it gets that many of
/// the op's parameters after the inputs; if it can do without them, it does when the call has none.
template <class T, std::size_t kArity, class Function, Cost kCost = Cost::Light>
struct VectorLoops {
  using Result = typename ResultOf<T, Function>::Type;

  template <unsigned kScalarInputs>
  static void run(const RowArgs& args) {
    constexpr auto kInputs = std::make_index_sequence<kArity>();
    if constexpr (works_without_parameters(kInputs)) {
      if (args.parameters == nullptr) return run_rows<kScalarInputs>(args, kInputs);
    }
    if constexpr (requires { Function::kParameters; }) {
      [&]<std::size_t... P>(std::index_sequence<P...>) {
        run_rows<kScalarInputs>(args, kInputs,
                                splat<T>(static_cast<const Lane<T>*>(args.parameters) + P)...);
      }(std::make_index_sequence<Function::kParameters>());
    }
  }

 private:
  template <std::size_t... I>
  static constexpr bool works_without_parameters(std::index_sequence<I...> /*inputs*/) {
    return requires(Vec<T> value) { Function{}((static_cast<void>(I), value)...); };
  }

  [[gnu::noinline, gnu::flatten]] static Vec<Result> apply(auto... values) {
    return Function{}(values...);
  }

  struct DenseSource {
    TENON_INLINE explicit DenseSource(const T* data) : row(data) {}
    TENON_INLINE Vec<T> at(std::int64_t col, auto lanes) const {
      return load_vec(row + col, lanes);
    }
    const T* row;
  };
  struct ScalarSource {
    TENON_INLINE explicit ScalarSource(const void* data) : value(splat<T>(data)) {}
    TENON_INLINE Vec<T> at(std::int64_t /*col*/, auto /*lanes*/) const { return value; }
    Vec<T> value;
  };

  template <unsigned kScalarInputs, std::size_t... I>
  TENON_INLINE static void run_rows(const RowArgs& shared, std::index_sequence<I...> /*inputs*/,
                                    auto... parameters) {
    // A copy, which the compiler knows that no store can change.
    const RowArgs args{{shared.data[0], shared.data[I + 1]...},
                       {shared.row_strides[0], shared.row_strides[I + 1]...},
                       shared.rows,
                       shared.cols,
                       nullptr,
                       shared.streams};
    const auto run_row = [&](Result* out, const auto... sources) TENON_LAMBDA {
      if constexpr (kCost == Cost::Heavy) {
        // Spare lanes hold 1, which takes no function off its quick path.
        for_each_vector<T>(args.cols, [&](std::int64_t col, auto lanes) TENON_LAMBDA {
          store_vec(out + col,
                    apply(keep_lanes(sources.at(col, lanes), lanes, 1)..., parameters...), lanes);
        });
      } else {
        const auto result = [&](std::int64_t col, auto lanes) TENON_LAMBDA {
          return Function{}(sources.at(col, lanes)..., parameters...);
        };
        if (!args.streams) return store_row(out, args.cols, result);
        std::int64_t col = 0;
        for (; col + kLanes<T> <= args.cols; col += kLanes<T>)
          stream_vec(out + col, result(col, Full{}));
        // Only a complex vector can be longer than a cache line.
        if (const Partial rest{args.cols - col}; ComplexNumber<Result> && rest.count > 0)
          store_vec(out + col, result(col, rest), rest);
      }
    };
    for (std::int64_t r = 0; r < args.rows; ++r) {
      run_row(args.row<Result>(0, r),
              std::conditional_t<((kScalarInputs >> I) & 1U) != 0, ScalarSource, DenseSource>(
                  args.row<const T>(I + 1, r))...);
    }
  }
};

template <class T, std::size_t kArity, class Function, Cost kCost = Cost::Light>
inline constexpr RowKernel kVectorKernel = [] {
  using Loops = VectorLoops<T, kArity, Function, kCost>;
  RowKernel kernel = make_usual_kernel<T, kArity, Loops>(kLoopDtype<typename Loops::Result>);
  kernel.streams = kCost == Cost::Light;
  kernel.cost = kCost == Cost::Light ? 1 : 4;
  return kernel;
}();

/// What a light loop over `T` loads: half and bfloat16 widen in registers, or else in the driver.
template <class T>
using Widened = std::conditional_t<kSavesSpace, opmath_type<T>, T>;

/// Gives `op` a kernel of `Function` for each floating dtype. A heavy one for float32 serves the
/// narrower floats too.
template <std::size_t kArity, Cost kCost = Cost::Light, class Function>
void offer_for_floats(Op<ElementwiseArgs>& op, Function /*function*/) {
  for_each_float([&]<class T>() {
    using Loaded = std::conditional_t<kCost == Cost::Light, Widened<T>, opmath_type<T>>;
    op.offer_builtin(dtype_of<T>, kVectorKernel<Loaded, kArity, Function, kCost>);
  });
}

/// For ops that give the same bits on signed and unsigned integers, so that both share a kernel.
template <class T>
using Wrapping = std::conditional_t<Integer<T>, Word<sizeof(T)>, T>;

/// For ops that only move elements, so that all dtypes of a size share a kernel, except bool.
template <class T>
using Moved = std::conditional_t<std::is_same_v<T, bool> || (sizeof(T) > 8), T, Word<sizeof(T)>>;

}  // namespace tenon::cpu::TENON_TIER
