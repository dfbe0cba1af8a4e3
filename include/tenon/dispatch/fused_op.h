#pragma once

#include <cstdint>

#include "../base/array_ref.h"
#include "kernel_args.h"
#include "op.h"

namespace tenon {

class Tensor;

/// An op's definition in simpler ops. `attributes` are its arguments that are not tensors, such as
/// dims.
template <class Attributes = IntArrayRef>
using FunctionBody = Tensor (*)(ArrayRef<Tensor> inputs, Attributes attributes);

/// An op that may carry a function body, which runs wherever the op has no kernel.
template <class Args, class Attributes = IntArrayRef>
class FusedOp : public Op<Args> {
 public:
  constexpr explicit FusedOp(const char* name, FunctionBody<Attributes> definition = nullptr)
      : Op<Args>(name), body_(definition) {}
  constexpr FusedOp(const char* name, DtypeRule rule) : Op<Args>(name, rule) {}

  FunctionBody<Attributes> body() const { return body_; }

  bool needs_body(Device device, ScalarType dtype) const {
    return body_ != nullptr && !this->has_kernel(device, dtype);
  }

 private:
  FunctionBody<Attributes> body_ = nullptr;
};

}  // namespace tenon
