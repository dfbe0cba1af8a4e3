#include <tenon/dispatch/builtin_ops.h>

#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

struct Add {
  static constexpr int kParameters = 1;
  TENON_INLINE auto operator()(auto a, auto b) const { return a + b; }
  TENON_INLINE auto operator()(auto a, auto b, auto alpha) const {
    return multiply_add(alpha, b, a);
  }
};

struct Subtract {
  static constexpr int kParameters = 1;
  TENON_INLINE auto operator()(auto a, auto b) const { return a - b; }
  template <class V>
  TENON_INLINE V operator()(V a, V b, V alpha) const {
    if constexpr (std::is_floating_point_v<typename V::value_type>) {
      return xsimd::fnma(alpha, b, a);
    } else {
      return a - times(alpha, b);
    }
  }
};

struct SquaredError {
  TENON_INLINE auto operator()(auto a, auto b) const { return (a - b) * (a - b); }
};

struct Divide {
  TENON_INLINE auto operator()(auto a, auto b) const { return a / b; }
};

/// From the nearer end, so that weights of 0 and 1 give the ends exactly.
struct Interpolate {
  template <class V>
  TENON_INLINE V operator()(V start, V end, V weight) const {
    const auto from_start = xsimd::abs(weight) < V(0.5);
    return xsimd::fma(xsimd::select(from_start, weight, weight - V(1)), end - start,
                      xsimd::select(from_start, start, end));
  }
};

struct AddProduct {
  static constexpr int kParameters = 1;
  TENON_INLINE auto operator()(auto x, auto a, auto b, auto value) const {
    return multiply_add(times(value, a), b, x);
  }
};

struct AddQuotient {
  static constexpr int kParameters = 1;
  TENON_INLINE auto operator()(auto x, auto a, auto b, auto value) const {
    return x + value * a / b;
  }
};

/// A Scalar weight gets the loop in which only the last input is one value per row.
template <class T>
constexpr RowKernel kInterpolateKernel = make_row_kernel<T, VectorLoops<T, 3, Interpolate>, 4>();

template <class T, class Function>
constexpr RowKernel kDenseTernaryKernel = make_row_kernel<T, VectorLoops<T, 3, Function>>();

struct AddBools {
  static constexpr int kParameters = 1;
  TENON_INLINE auto operator()(auto a, auto b) const { return a | b; }
  TENON_INLINE auto operator()(auto a, auto b, auto alpha) const { return a | (alpha & b); }
};

struct MultiplyBools {
  TENON_INLINE auto operator()(auto a, auto b) const { return a & b; }
};

}  // namespace

void register_arithmetic() {
  offer_for_floats<2>(ops::squared_error, SquaredError{});
  for_each_dtype([]<class T>() {
    if constexpr (std::is_same_v<T, bool>) {
      ops::add.offer_builtin(kBool, kVectorKernel<T, 2, AddBools>);
      ops::mul.offer_builtin(kBool, kVectorKernel<T, 2, MultiplyBools>);
    } else {
      ops::add.offer_builtin(dtype_of<T>, kVectorKernel<Wrapping<Widened<T>>, 2, Add>);
      ops::sub.offer_builtin(dtype_of<T>, kVectorKernel<Wrapping<Widened<T>>, 2, Subtract>);
      ops::mul.offer_builtin(dtype_of<T>, kVectorKernel<Wrapping<Widened<T>>, 2, Times>);
      ops::addcmul.offer_builtin(dtype_of<T>,
                                 kDenseTernaryKernel<Wrapping<Widened<T>>, AddProduct>);
    }
    if constexpr (Floating<T> || ComplexNumber<T>)
      ops::div.offer_builtin(dtype_of<T>, kVectorKernel < Widened<T>, 2, Divide,
                             ComplexNumber<T> ? Cost::Heavy : Cost::Light >);
    if constexpr (Floating<T>) {
      ops::lerp.offer_builtin(dtype_of<T>, kInterpolateKernel<Widened<T>>);
      ops::addcdiv.offer_builtin(dtype_of<T>, kDenseTernaryKernel<Widened<T>, AddQuotient>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
