#include <tenon/dispatch/builtin_ops.h>

#include "../simd/transcendental.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

struct Rectify {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return xsimd::select(x <= V(0), V(0), x);
  }
};

struct LeakyRectify {
  static constexpr int kParameters = 1;
  template <class V>
  TENON_INLINE V operator()(V x, V slope) const {
    return xsimd::select(x > V(0), x, x * slope);
  }
};

struct HardSigmoid {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return xsimd::select(x <= V(-3), V(0), compute_upper_part(x));
  }
  /// The result for `x > -3`.
  template <class V>
  TENON_INLINE static V compute_upper_part(V x) {
    return xsimd::select(x >= V(3), V(1), (x + V(3)) * V(1.0 / 6));
  }
};

struct HardSwish {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return xsimd::select(x <= V(-3), V(-0.0), x * HardSigmoid::compute_upper_part(x));
  }
};

struct Elu {
  static constexpr int kParameters = 3;
  template <class V>
  TENON_INLINE V operator()(V x, V alpha, V scale, V input_scale) const {
    if (xsimd::all(x > V(0))) return scale * x;
    return scale * xsimd::select(x > V(0), x, alpha * math::expm1(x * input_scale));
  }
};

/// `x * gate`, and -0 for `x` = -infinity, where `gate` is 0. `gate` must be NaN where `x` is.
template <class V>
TENON_INLINE V apply_gate(V x, V gate) {
  return xsimd::max(x, V(math::Limits<V>::lowest())) * gate;
}

struct Gelu {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    // Beyond 8.5, erf is -1 or 1. Clamping the factor too gives -0 for -infinity.
    const V factor = xsimd::select(x < V(-8.5), V(-8.5), x);
    const V argument = xsimd::select(x > V(8.5), V(8.5), factor) * V(std::numbers::sqrt2 / 2);
    // Adding 1 leaves only an absolute error, so Eigen's quicker erf is accurate enough.
    return V(0.5) * factor * (V(1) + V(Eigen::internal::perf(argument.data)));
  }
};

/// `(1 + tanh(u)) / 2` is `sigmoid(2 u)`.
struct GeluTanh {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    const V twice_u = V(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi) *
                      xsimd::fma(V(0.044715) * x, x * x, x);
    return apply_gate(x, math::sigmoid(twice_u));
  }
};

struct Silu {
  TENON_INLINE auto operator()(auto x) const { return apply_gate(x, math::sigmoid(x)); }
};

struct Softplus {
  static constexpr int kParameters = 2;
  template <class V>
  TENON_INLINE V operator()(V x, V beta, V threshold) const {
    // This form cannot overflow, whatever the threshold.
    const V scaled = beta * x;
    const V excess = math::log1p(exp_of_nonpositive(negated(xsimd::abs(scaled)))) / beta;
    return xsimd::select(scaled > threshold, x, xsimd::select(scaled > V(0), x + excess, excess));
  }
};

}  // namespace

void register_activation() {
  offer_for_floats<1>(ops::relu, Rectify{});
  offer_for_floats<1>(ops::leaky_relu, LeakyRectify{});
  offer_for_floats<1>(ops::hardsigmoid, HardSigmoid{});
  offer_for_floats<1>(ops::hardswish, HardSwish{});
  offer_for_floats<1, Cost::Heavy>(ops::elu, Elu{});
  offer_for_floats<1, Cost::Heavy>(ops::gelu, Gelu{});
  offer_for_floats<1, Cost::Heavy>(ops::gelu_tanh, GeluTanh{});
  offer_for_floats<1, Cost::Heavy>(ops::silu, Silu{});
  offer_for_floats<1, Cost::Heavy>(ops::softplus, Softplus{});
  for_each_real_dtype([]<class T>() {
    if constexpr (Integer<T>) ops::relu.offer_builtin(dtype_of<T>, kVectorKernel<T, 1, Rectify>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
