#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// Copies and converts between all layouts and dtypes, using only the tier's primitives.
extern const Kernel<ElementwiseArgs> kCopyKernel;

}  // namespace tenon::cpu
