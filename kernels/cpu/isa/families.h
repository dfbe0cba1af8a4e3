#pragma once

#include <tenon/base/dtype.h>

#include <complex>

#include "../simd/tier.h"

namespace tenon::cpu::TENON_TIER {

/// Calls `visitor.template operator()<T>()` once for each dtype, real or complex.
TENON_INLINE void for_each_dtype(auto visitor) {
  for_each_real_dtype(visitor);
  visitor.template operator()<std::complex<float>>();
  visitor.template operator()<std::complex<double>>();
}

/// The same for the four floating dtypes.
TENON_INLINE void for_each_float(auto visitor) {
  for_each_real_dtype([&]<class T>() {
    if constexpr (Floating<T>) visitor.template operator()<T>();
  });
}

void install_moves();
void install_casts();
void register_fill();
void register_arithmetic();
void register_rounded_division();
void register_compare();
void register_exact_unary();
void register_logical();
void register_select();
void register_transcendental();
void register_activation();
void register_sum();
void register_softmax();
void register_extremes();
void register_statistics();
void register_scan();
void register_index();
void register_masked();
void register_sort();
void register_search();
void register_distance();
void register_range();
void register_random();
void register_band();
void register_complex();
void register_normalize();
void register_window();
void register_convolution();
void register_attention();
void register_gemm();

}  // namespace tenon::cpu::TENON_TIER
