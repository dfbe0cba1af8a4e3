#include <tenon/dispatch/builtin_ops.h>

#include "../simd/compensated.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

struct Power {
  TENON_INLINE auto operator()(auto base, auto exponent) const { return math::pow(base, exponent); }
};

/// By squaring, on whole vectors until every lane's exponent is used up.
template <bool kSigned>
struct IntegerPower {
  template <class V>
  TENON_INLINE V operator()(V base, V exponent) const {
    const V one(1);
    const V zero(0);
    V result = one;
    if constexpr (kSigned) {
      // 1 over a power truncates to 0, unless the base is 1 or -1, when only the parity matters.
      const auto negative = (exponent >> (8 * sizeof(typename V::value_type) - 1)) == one;
      result = xsimd::select(negative & (base != one) & (base != ~zero), zero, one);
      exponent = xsimd::select(negative, exponent & one, exponent);
    }
    for (; xsimd::any(exponent != zero); exponent >>= 1) {
      result = xsimd::select((exponent & one) == one, times(result, base), result);
      base = times(base, base);
    }
    return result;
  }
};

/// `pow` with a Scalar exponent: the common ones need no logarithm.
template <class T>
struct ScalarPowerLoops {
  using V = Vec<T>;
  /// As `pow(x, 0.5)`: +0 for -0, and infinity for -infinity.
  TENON_INLINE static V root(V x) {
    const V infinity(std::numeric_limits<T>::infinity());
    return xsimd::select(xsimd::abs(x) == infinity, infinity, xsimd::sqrt(x) + V(0));
  }
  template <class Function>
  static void run_unary(const RowArgs& args, Function /*function*/) {
    VectorLoops<T, 1, Function>::template run<0>(args);
  }

  template <unsigned kScalarInputs>
  static void run(const RowArgs& args) {
    if constexpr (kScalarInputs == 2) {
      const T exponent = *args.row<const T>(2, 0);
      if (exponent == 1) return run_unary(args, [](V x) TENON_LAMBDA { return x; });
      if (exponent == 2) return run_unary(args, [](V x) TENON_LAMBDA { return x * x; });
      if (exponent == 3) return run_unary(args, [](V x) TENON_LAMBDA { return x * x * x; });
      if (exponent == -1) return run_unary(args, [](V x) TENON_LAMBDA { return V(1) / x; });
      if (exponent == -2) return run_unary(args, [](V x) TENON_LAMBDA { return V(1) / x / x; });
      if (exponent == 0.5) return run_unary(args, [](V x) TENON_LAMBDA { return root(x); });
      if (exponent == -0.5) return run_unary(args, [](V x) TENON_LAMBDA { return V(1) / root(x); });
    }
    VectorLoops<T, 2, Power, Cost::Heavy>::template run<kScalarInputs>(args);
  }
};

template <class T>
constexpr RowKernel kScalarPowerKernel = make_row_kernel<T, ScalarPowerLoops<T>, 2>();

struct BoolPower {
  template <class V>
  TENON_INLINE V operator()(V base, V exponent) const {
    return base | (exponent ^ V(1));
  }
};

}  // namespace

void register_transcendental() {
  offer_for_floats<1, Cost::Heavy>(ops::acos, [](auto x) { return xsimd::acos(x); });
  offer_for_floats<1, Cost::Heavy>(ops::acosh, [](auto x) { return math::acosh(x); });
  offer_for_floats<1, Cost::Heavy>(ops::asin, [](auto x) { return xsimd::asin(x); });
  offer_for_floats<1, Cost::Heavy>(ops::asinh, [](auto x) { return xsimd::asinh(x); });
  offer_for_floats<1, Cost::Heavy>(ops::atan, [](auto x) { return xsimd::atan(x); });
  offer_for_floats<1, Cost::Heavy>(ops::atanh, [](auto x) { return math::atanh(x); });
  offer_for_floats<1, Cost::Heavy>(ops::cos, [](auto x) { return math::cos(x); });
  offer_for_floats<1, Cost::Heavy>(ops::cosh, [](auto x) { return xsimd::cosh(x); });
  offer_for_floats<1, Cost::Heavy>(ops::erf, [](auto x) { return math::erf(x); });
  offer_for_floats<1, Cost::Heavy>(ops::erfc, [](auto x) { return math::erfc(x); });
  offer_for_floats<1>(ops::exp, [](auto x) TENON_LAMBDA { return math::exp(x); });
  offer_for_floats<1, Cost::Heavy>(ops::exp2, [](auto x) { return math::exp2(x); });
  offer_for_floats<1, Cost::Heavy>(ops::expm1, [](auto x) { return math::expm1(x); });
  offer_for_floats<1, Cost::Heavy>(ops::log, [](auto x) { return math::log(x); });
  offer_for_floats<1, Cost::Heavy>(ops::log10, [](auto x) { return math::log10(x); });
  offer_for_floats<1, Cost::Heavy>(ops::log1p, [](auto x) { return math::log1p(x); });
  offer_for_floats<1, Cost::Heavy>(ops::log2, [](auto x) { return math::log2(x); });
  offer_for_floats<1, Cost::Heavy>(ops::sigmoid, [](auto x) { return math::sigmoid(x); });
  offer_for_floats<1, Cost::Heavy>(ops::sin, [](auto x) { return math::sin(x); });
  offer_for_floats<1, Cost::Heavy>(ops::sinh, [](auto x) { return xsimd::sinh(x); });
  offer_for_floats<1, Cost::Heavy>(ops::tan, [](auto x) { return math::tan(x); });
  offer_for_floats<1, Cost::Heavy>(ops::tanh, [](auto x) { return xsimd::tanh(x); });
  offer_for_floats<2, Cost::Heavy>(ops::atan2, [](auto y, auto x) { return math::atan2(y, x); });
  offer_for_floats<2, Cost::Heavy>(ops::pow, Power{});
  ops::pow_scalar.offer_builtin(kBool, kVectorKernel<bool, 2, BoolPower>);
  for_each_real_dtype([]<class T>() {
    if constexpr (Floating<T>) {
      ops::pow_scalar.offer_builtin(dtype_of<T>, kScalarPowerKernel<opmath_type<T>>);
    } else if constexpr (Integer<T>) {
      const RowKernel& kernel =
          kVectorKernel<Wrapping<T>, 2, IntegerPower<std::is_signed_v<T>>, Cost::Heavy>;
      ops::pow.offer_builtin(dtype_of<T>, kernel);
      ops::pow_scalar.offer_builtin(dtype_of<T>, kernel);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
