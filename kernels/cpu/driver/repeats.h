#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// If every input repeats along some level, computes one slice of the output and copies it to the
/// rest. Returns whether it did.
bool run_once_for_repeats(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args);

}  // namespace tenon::cpu
