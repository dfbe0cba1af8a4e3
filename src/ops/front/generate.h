#pragma once

#include <tenon/dispatch/builtin_ops.h>

#include "writes.h"

namespace tenon::detail {

/// Fills `out`, in row-major order whatever its layout. Only random ops have a `generator`, which
/// advances once all checks have passed.
inline void generate(const GenerateOp& op, const Tensor& out, const Scalar& first,
                     const Scalar& second, const Generator* generator = nullptr) {
  if (!out.is_contiguous()) {
    const Tensor dense = new_tensor(out.sizes(), out.dtype(), out.device());
    generate(op, dense, first, second, generator);
    out.copy_(dense);
    return;
  }
  const Kernel<GenerateArgs>& kernel = op.kernel(out.device(), out.dtype());
  if (out.numel() == 0 || out.is_meta()) return;
  RandomStream stream{};
  if (generator != nullptr) stream = {generator->current_seed(), generator->take_offset()};
  kernel.run(kernel, {out.dtype(), out.impl().data(), out.numel(), first, second, stream});
}

/// The out form of an op that makes a tensor from options: `make(options)`.
template <class Make>
Tensor& make_output(const char* op, Tensor& out, Make make) {
  check_writable(op, out, SelfOverlap::Allow);
  return copy_to_output(op, out, make(out.options()));
}

}  // namespace tenon::detail
