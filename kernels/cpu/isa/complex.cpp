// The elementwise ops on complex numbers that compute. Those that only move or compare elements
// are with their real kin.

#include <tenon/dispatch/builtin_ops.h>

#include "../simd/extremes.h"
#include "../simd/transcendental.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class Part>
struct ComplexMagnitude {
  using Result = Part;

  TENON_INLINE Vec<Part> operator()(ComplexVec<Part> z) const {
    using V = Vec<Part>;
    constexpr bool kIsFloat = sizeof(Part) == 4;
    constexpr Part kFar = kIsFloat ? 0x1p40 : 0x1p400;
    constexpr Part kStep = kIsFloat ? 0x1p90 : 0x1p700;
    const V re = xsimd::abs(z.re);
    const V im = xsimd::abs(z.im);
    // Scaling by a power of two keeps the squares in range.
    const V larger = xsimd::max(re, im);
    const auto by_size = [&](Part if_large, Part if_small) TENON_LAMBDA {
      return xsimd::select(larger > V(kFar), V(if_large),
                           xsimd::select(larger < V(1 / kFar), V(if_small), V(1)));
    };
    const V x = re * by_size(1 / kStep, kStep);
    const V y = im * by_size(1 / kStep, kStep);
    const V infinity(std::numeric_limits<Part>::infinity());
    return xsimd::select(re == infinity || im == infinity, infinity,
                         xsimd::sqrt(xsimd::fma(x, x, y * y)) * by_size(kStep, 1 / kStep));
  }
};

struct Direction {
  template <class Part>
  TENON_INLINE ComplexVec<Part> operator()(ComplexVec<Part> z) const {
    using V = Vec<Part>;
    // The larger part is divided out first, since a modulus can overflow or round as a subnormal.
    const V larger = Maximum{}(xsimd::abs(z.re), xsimd::abs(z.im));
    const auto is_zero = larger == V(0);
    const V x = z.re / xsimd::select(is_zero, V(1), larger);
    const V y = z.im / xsimd::select(is_zero, V(1), larger);
    const V modulus = xsimd::select(is_zero, V(1), xsimd::sqrt(xsimd::fma(x, x, y * y)));
    return {x / modulus, y / modulus};
  }
};

template <class Part>
struct Phase {
  using Result = Part;

  TENON_INLINE Vec<Part> operator()(ComplexVec<Part> z) const { return math::atan2(z.im, z.re); }
};

template <class Part, bool kPolar>
struct FromParts {
  using Result = std::complex<Part>;

  TENON_INLINE ComplexVec<Part> operator()(Vec<Part> first, Vec<Part> second) const {
    if constexpr (kPolar) return {first * math::cos(second), first * math::sin(second)};
    return {first, second};
  }
};

struct PhaseOfReal {
  template <class V>
  TENON_INLINE V operator()(V x) const {
    return xsimd::select(x < V(0), V(std::numbers::pi), xsimd::select(x >= V(0), V(0), x));
  }
};

struct ComplexExponential {
  template <class Part>
  TENON_INLINE ComplexVec<Part> operator()(ComplexVec<Part> z) const {
    using V = Vec<Part>;
    const V infinity(std::numeric_limits<Part>::infinity());
    // A modulus that overflows can still have finite parts, so it is applied in two steps.
    const auto is_large = z.re > V(80);
    const V first = math::exp(xsimd::select(is_large, z.re * V(0.5), z.re));
    const V second = xsimd::select(is_large, first, V(1));
    const auto has_no_angle = xsimd::abs(z.re) == infinity && !xsimd::isfinite(z.im);
    const V angle = xsimd::select(has_no_angle, V(0), z.im);
    const V im = math::sin(angle) * first * second;
    return {math::cos(angle) * first * second, xsimd::select(z.im == V(0), z.im, im)};
  }
};

template <class T, std::size_t kArity, class Function>
void offer_complex(ElementwiseOp& op, Function /*function*/) {
  op.offer_builtin(dtype_of<T>, kVectorKernel<T, kArity, Function>);
}

template <class Part>
void register_complex_of() {
  using T = std::complex<Part>;
  using V = Vec<T>;
  offer_complex<T, 1>(ops::abs, ComplexMagnitude<Part>{});
  offer_complex<T, 1>(ops::conj, [](V z) TENON_LAMBDA { return V(z.re, negated(z.im)); });
  offer_complex<T, 1>(ops::neg, [](V z) TENON_LAMBDA { return V(negated(z.re), negated(z.im)); });
  offer_complex<T, 1>(ops::sgn, Direction{});
  offer_complex<T, 1>(ops::square, [](V z) TENON_LAMBDA { return times(z, z); });
  offer_complex<T, 1>(ops::reciprocal, [](V z) TENON_LAMBDA { return V(1) / z; });
  ops::angle.offer_builtin(dtype_of<T>, kVectorKernel<T, 1, Phase<Part>, Cost::Heavy>);
  ops::exp.offer_builtin(dtype_of<T>, kVectorKernel<T, 1, ComplexExponential, Cost::Heavy>);
  offer_complex<Part, 2>(ops::complex, FromParts<Part, false>{});
  ops::polar.offer_builtin(dtype_of<Part>,
                           kVectorKernel<Part, 2, FromParts<Part, true>, Cost::Heavy>);
}

}  // namespace

void register_complex() {
  register_complex_of<float>();
  register_complex_of<double>();
  offer_for_floats<1>(ops::angle, PhaseOfReal{});
}

}  // namespace tenon::cpu::TENON_TIER
