#pragma once

#include "../driver/gemm.h"
#include "../simd/tier.h"

namespace tenon::cpu::TENON_TIER {

extern const GemmKernel kFloatProducts;
extern const GemmKernel kDoubleProducts;

/// This tier's products of a floating dtype, for the ops that are built on them.
template <class T>
inline constexpr const GemmKernel& kProducts =
    std::is_same_v<T, double> ? kDoubleProducts : kFloatProducts;

}  // namespace tenon::cpu::TENON_TIER
