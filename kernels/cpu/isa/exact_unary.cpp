#include <tenon/dispatch/builtin_ops.h>

#include "../simd/rounding.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T, class Function>
void offer_unary(ElementwiseOp& op, ScalarType dtype, Function /*function*/) {
  op.offer_builtin(dtype, kVectorKernel<T, 1, Function>);
}

struct NegateFloat {
  TENON_INLINE auto operator()(auto x) const { return negated(x); }
};

struct NegateInteger {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return V(0) - x;
  }
};

/// 0 for NaN, as in PyTorch.
struct Sign {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    if constexpr (std::is_unsigned_v<typename V::value_type>) return xsimd::min(x, V(1));
    return xsimd::select(x > V(0), V(1), V(0)) - xsimd::select(x < V(0), V(1), V(0));
  }
};

struct ReplaceNonFinite {
  static constexpr int kParameters = 3;
  template <class V>
  TENON_INLINE V operator()(V x, V nan, V positive, V negative) const {
    const V infinity(std::numeric_limits<typename V::value_type>::infinity());
    return xsimd::select(
        xsimd::isnan(x), nan,
        xsimd::select(x == infinity, positive, xsimd::select(x == -infinity, negative, x)));
  }
};

template <class T>
void register_for_integers() {
  constexpr ScalarType kDtype = dtype_of<T>;
  for (ElementwiseOp* op : {&ops::ceil, &ops::floor, &ops::round, &ops::trunc, &ops::nan_to_num}) {
    offer_unary<Wrapping<T>>(*op, kDtype, Unchanged{});
  }
  offer_unary<Wrapping<T>>(ops::neg, kDtype, NegateInteger{});
  offer_unary<Wrapping<T>>(ops::square, kDtype, Square{});
  offer_unary<T>(ops::sign, kDtype, Sign{});
  if constexpr (std::is_signed_v<T>) {
    offer_unary<T>(ops::abs, kDtype, Absolute{});
  } else {
    offer_unary<T>(ops::abs, kDtype, Unchanged{});
  }
}

}  // namespace

void register_exact_unary() {
  // Only the sign bit changes, so these need not widen.
  for (const ScalarType dtype : {kHalf, kBFloat16}) {
    offer_unary<std::uint16_t>(ops::abs, dtype, [](Vec<std::uint16_t> x) TENON_LAMBDA {
      return x & std::uint16_t{0x7fff};
    });
    offer_unary<std::uint16_t>(ops::neg, dtype, [](Vec<std::uint16_t> x) TENON_LAMBDA {
      return x ^ std::uint16_t{0x8000};
    });
  }
  offer_unary<float>(ops::abs, kFloat, Absolute{});
  offer_unary<double>(ops::abs, kDouble, Absolute{});
  offer_unary<float>(ops::neg, kFloat, NegateFloat{});
  offer_unary<double>(ops::neg, kDouble, NegateFloat{});
  offer_for_floats<1>(ops::ceil, [](auto x) TENON_LAMBDA { return round_up_to_integer(x); });
  offer_for_floats<1>(ops::floor, [](auto x) TENON_LAMBDA { return round_down(x); });
  offer_for_floats<1>(ops::round, [](auto x) TENON_LAMBDA { return round_to_nearest(x); });
  offer_for_floats<1>(ops::trunc, [](auto x) TENON_LAMBDA { return round_toward_zero(x); });
  offer_for_floats<1>(ops::sqrt, [](auto x) TENON_LAMBDA { return xsimd::sqrt(x); });
  offer_for_floats<1>(ops::rsqrt,
                      [](auto x) TENON_LAMBDA { return decltype(x)(1) / xsimd::sqrt(x); });
  offer_for_floats<1>(ops::reciprocal, [](auto x) TENON_LAMBDA { return decltype(x)(1) / x; });
  offer_for_floats<1>(ops::sign, Sign{});
  offer_for_floats<1>(ops::square, Square{});
  offer_for_floats<1>(ops::nan_to_num, ReplaceNonFinite{});
  for_each_real_dtype([]<class T>() {
    if constexpr (Integer<T>) register_for_integers<T>();
  });
  offer_unary<bool>(ops::sign, kBool, Unchanged{});
  offer_unary<bool>(ops::nan_to_num, kBool, Unchanged{});
}

}  // namespace tenon::cpu::TENON_TIER
