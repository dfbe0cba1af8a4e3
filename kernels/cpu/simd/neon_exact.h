#pragma once

// On aarch64, xsimd keeps ARMv7's estimates for float32 division and square root, and does not fuse
// `fnma`. Its own elementary functions use them too, so they are replaced at the source.

#include <xsimd/xsimd.hpp>

#ifdef __aarch64__
namespace xsimd::kernel {

template <>
inline batch<float, neon64> div(const batch<float, neon64>& a, const batch<float, neon64>& b,
                                requires_arch<neon> /*arch*/) noexcept {
  return vdivq_f32(a, b);
}

template <>
inline batch<float, neon64> sqrt(const batch<float, neon64>& x,
                                 requires_arch<neon> /*arch*/) noexcept {
  return vsqrtq_f32(x);
}

template <>
inline batch<float, neon64> fnma(const batch<float, neon64>& a, const batch<float, neon64>& b,
                                 const batch<float, neon64>& c,
                                 requires_arch<common> /*arch*/) noexcept {
  return vfmsq_f32(c, a, b);
}

template <>
inline batch<double, neon64> fnma(const batch<double, neon64>& a, const batch<double, neon64>& b,
                                  const batch<double, neon64>& c,
                                  requires_arch<common> /*arch*/) noexcept {
  return vfmsq_f64(c, a, b);
}

}  // namespace xsimd::kernel
#endif
