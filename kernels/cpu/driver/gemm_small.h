#pragma once

// A series of small matrix products, on the calling thread.

#include "gemm.h"

namespace tenon::cpu {

/// Whether `multiply_small` can take it.
bool is_small_product(const GemmKernel& kernel, const Product& product);

/// Overwrites `c` at each point of `series`, whose strides are those of c, a and b.
void multiply_small(const GemmKernel& kernel, const Product& product, const LoopDim& series);

}  // namespace tenon::cpu
