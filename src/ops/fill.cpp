#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/create.h>
#include <tenon/ops/fill.h>

#include "front/launch.h"

namespace tenon {

constinit ElementwiseOp ops::fill("fill");

void detail::fill_for(const char* op, const Tensor& tensor, const Scalar& value) {
  check_writable(op, tensor, SelfOverlap::Allow);
  const auto& kernel = ops::fill.kernel(tensor.device(), tensor.dtype());
  Launch<1> launch;
  value.write(op, tensor.dtype(), launch.set_immediate(0, tensor.dtype()));
  launch.run(kernel, tensor.dtype(), tensor);
}

Tensor& fill_(Tensor& self, const Scalar& value) {
  detail::fill_for("fill_", self, value);
  return self;
}

Tensor& fill_(Tensor& self, const Tensor& value) {
  detail::check_defined("fill_", value);
  if (value.dim() != 0) fail("fill_: the value must be 0-d, got {}; use copy_()", value.sizes());
  return fill_(self, self.is_meta() && value.is_meta() ? Scalar(0) : value.item());
}

Tensor& zero_(Tensor& self) { return fill_(self, 0); }

Tensor fill(const Tensor& self, const Scalar& value) { return full_like(self, value); }
Tensor& fill_out(Tensor& out, const Tensor& self, const Scalar& value) {
  return full_like_out(out, self, value);
}
Tensor& zero_out(Tensor& out, const Tensor& self) { return fill_out(out, self, 0); }

Tensor& Tensor::fill_(const Scalar& value) const { return tenon::fill_(self(), value); }
Tensor& Tensor::fill_(const Tensor& value) const { return tenon::fill_(self(), value); }
Tensor& Tensor::zero_() const { return tenon::zero_(self()); }

}  // namespace tenon
