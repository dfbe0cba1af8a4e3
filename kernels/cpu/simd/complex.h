#pragma once

// The `Vec` of a complex dtype: the real parts in one register, and the imaginary parts in another.

#include <limits>

#include "rounding.h"

namespace tenon::cpu::TENON_TIER {

template <class Part>
struct ComplexVec {
  using value_type = std::complex<Part>;  // NOLINT(readability-identifier-naming): as in xsimd
  using V = Vec<Part>;
  static constexpr std::size_t size = V::size;  // NOLINT(readability-identifier-naming): the same

  ComplexVec() = default;
  TENON_INLINE ComplexVec(V real, V imaginary) : re(real), im(imaginary) {}
  TENON_INLINE explicit ComplexVec(value_type value) : re(value.real()), im(value.imag()) {}

  /// From two registers in which the parts alternate.
  TENON_INLINE static ComplexVec split(V low, V high) {
#if TENON_VECTOR_BYTES == 32
    // The generic shuffle ties up four registers with its indices.
    if constexpr (std::is_same_v<Part, float>) {
      const __m256 fronts = _mm256_permute2f128_ps(low, high, 0x20);
      const __m256 backs = _mm256_permute2f128_ps(low, high, 0x31);
      return {_mm256_shuffle_ps(fronts, backs, 0x88), _mm256_shuffle_ps(fronts, backs, 0xdd)};
    }
#endif
    return {shuffled<every_other<0>>(low, high), shuffled<every_other<1>>(low, high)};
  }

  TENON_INLINE static ComplexVec load(const value_type* source, Full /*lanes*/) {
    const auto* parts = reinterpret_cast<const Part*>(source);
    return split(load_vec(parts), load_vec(parts + kCount));
  }
  TENON_INLINE static ComplexVec load(const value_type* source, Partial lanes) {
    const auto* parts = reinterpret_cast<const Part*>(source);
    const std::int64_t count = 2 * lanes.count;
    if (count < kCount) return split(load_vec(parts, Partial{count}), V(0));
    return split(load_vec(parts), load_vec(parts + kCount, Partial{count - kCount}));
  }

  TENON_INLINE void store(value_type* target, Full /*lanes*/) const {
    auto* parts = reinterpret_cast<Part*>(target);
    store_vec(parts, interleaved<0>());
    store_vec(parts + kCount, interleaved<1>());
  }
  TENON_INLINE void store(value_type* target, Partial lanes) const {
    auto* parts = reinterpret_cast<Part*>(target);
    const std::int64_t count = 2 * lanes.count;
    if (count < kCount) return store_vec(parts, interleaved<0>(), Partial{count});
    store_vec(parts, interleaved<0>());
    store_vec(parts + kCount, interleaved<1>(), Partial{count - kCount});
  }
  TENON_INLINE void stream(value_type* target) const {
    auto* parts = reinterpret_cast<Part*>(target);
    stream_vec(parts, interleaved<0>());
    stream_vec(parts + kCount, interleaved<1>());
  }

  TENON_INLINE ComplexVec operator+(ComplexVec other) const {
    return {re + other.re, im + other.im};
  }
  TENON_INLINE ComplexVec operator-(ComplexVec other) const {
    return {re - other.re, im - other.im};
  }

  /// Smith's method, which squares nothing and divides by a real number exactly.
  TENON_INLINE ComplexVec operator/(ComplexVec other) const {
    if (xsimd::all(other.im == V(0))) return {re / other.re, im / other.re};
    using Limits = std::numeric_limits<Part>;
    const V size_re = xsimd::abs(other.re);
    const V size_im = xsimd::abs(other.im);
    const V divisor_size = xsimd::max(size_re, size_im);
    const V largest = xsimd::max(divisor_size, xsimd::max(xsimd::abs(re), xsimd::abs(im)));
    const auto is_real = size_re == V(0) || size_im == V(0);
    // Sums below neither overflow nor round as subnormals.
    const V scale = xsimd::select(
        largest > V(Limits::max() / 2) && !is_real, V(0.5),
        xsimd::select(largest < V(1) && divisor_size < V(Limits::min()), V(0x1p60), V(1)));
    // Where the imaginary part is the larger, both numbers are turned by a quarter.
    const auto turns = size_re < size_im;
    const auto prepared = [&](ComplexVec z) TENON_LAMBDA {
      return ComplexVec(xsimd::select(turns, z.im, z.re) * scale,
                        xsimd::select(turns, negated(z.re), z.im) * scale);
    };
    const ComplexVec a = prepared(*this);
    const ComplexVec b = prepared(other);
    const V ratio = b.im / b.re;
    const V divisor = xsimd::select(is_real, b.re, xsimd::fma(b.im, ratio, b.re));
    return {xsimd::select(is_real, a.re, xsimd::fma(a.im, ratio, a.re)) / divisor,
            xsimd::select(is_real, a.im, xsimd::fnma(a.re, ratio, a.im)) / divisor};
  }

  V re;
  V im;

 private:
  static constexpr std::int64_t kCount = kLanes<Part>;

  /// Lane `i` is element `kPlace(i)` of `a` followed by `b`.
  template <auto kPlace>
  TENON_INLINE static V shuffled(V a, V b) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
      return V(bits_as<typename V::register_type>(__builtin_shufflevector(
          bits_as<Native<Part>>(a.data), bits_as<Native<Part>>(b.data), kPlace(I)...)));
    }(std::make_index_sequence<size>());
  }
  template <std::size_t kFirst>
  static constexpr std::size_t every_other(std::size_t i) {
    return 2 * i + kFirst;
  }
  template <std::size_t kHalf>
  static constexpr std::size_t alternating(std::size_t i) {
    return i % 2 * size + kHalf * size / 2 + i / 2;
  }

  template <std::size_t kHalf>
  TENON_INLINE V interleaved() const {
    return shuffled<alternating<kHalf>>(re, im);
  }
};

/// Not fused, so that it commutes, and a number times its conjugate is real.
template <class Part>
TENON_INLINE ComplexVec<Part> times(ComplexVec<Part> a, ComplexVec<Part> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Part>
TENON_INLINE ComplexVec<Part> multiply_add(ComplexVec<Part> a, ComplexVec<Part> b,
                                           ComplexVec<Part> c) {
  return {xsimd::fnma(a.im, b.im, xsimd::fma(a.re, b.re, c.re)),
          xsimd::fma(a.im, b.re, xsimd::fma(a.re, b.im, c.im))};
}

template <class Part>
TENON_INLINE ComplexVec<Part> keep_lanes(ComplexVec<Part> values, Partial lanes,
                                         typename ComplexVec<Part>::value_type filler) {
  return {keep_lanes(values.re, lanes, filler.real()), keep_lanes(values.im, lanes, filler.imag())};
}

}  // namespace tenon::cpu::TENON_TIER
