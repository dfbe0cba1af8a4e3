#pragma once

#include "../driver/gemm.h"

namespace tenon::cpu {

/// Loads OpenBLAS, or throws. It takes the float32, float64 and complex products whose operands
/// BLAS can address. It is not linked, because it starts threads and maps buffers as soon as it
/// loads.
const ExternalGemm& load_openblas();

}  // namespace tenon::cpu
