#include <tenon/ops/masked.h>

#include "front/forms.h"

namespace tenon {

constinit MaskOp ops::masked_select("masked_select");
constinit MaskOp ops::masked_scatter("masked_scatter");
constinit MaskOp ops::nonzero("nonzero");

namespace {

using detail::count_true;

/// The sizes to which `self` and `mask` broadcast.
DimVector masked_sizes(const char* op, const Tensor& self, const Tensor& mask) {
  detail::check_defined(op, self);
  detail::check_defined(op, mask);
  detail::check_same_device(op, self.device(), mask.device());
  if (mask.dtype() != kBool) fail("{}: the mask must be bool, not {}", op, mask.dtype());
  DimVector sizes(self.sizes());
  if (!plan::broadcast_into(sizes, mask.sizes()))
    fail("{}: sizes {} and {} do not broadcast", op, self.sizes(), mask.sizes());
  return sizes;
}

Tensor laid_out(const Tensor& tensor, IntArrayRef sizes) {
  return tensor.sizes() == sizes ? tensor.contiguous() : tensor.expand(sizes).contiguous();
}

void run_masked(const MaskOp& op, const Tensor& packed, const Tensor& spread, const Tensor& flags) {
  const Kernel<MaskArgs>& kernel = op.kernel(flags.device(), spread.dtype());
  if (packed.numel() == 0 || flags.numel() == 0) return;
  kernel.run(kernel, {spread.dtype(), packed.impl().data(), spread.impl().data(),
                      flags.impl().data(), flags.sizes()});
}

Tensor define_masked_select(Destination out, const Tensor& self, const Tensor& mask) {
  const DimVector sizes = masked_sizes("masked_select", self, mask);
  detail::check_has_data("masked_select", mask);
  const Tensor flags = laid_out(mask, sizes);
  Tensor result = detail::new_tensor({count_true(flags)}, self.dtype(), self.device());
  run_masked(ops::masked_select, result, laid_out(self, sizes), flags);
  return out.take("masked_select", std::move(result));
}

Tensor define_nonzero(Destination out, const Tensor& self) {
  detail::check_has_data("nonzero", self);
  const Tensor flags = self.to(kBool, false, false, MemoryFormat::Contiguous);
  Tensor result = detail::new_tensor({count_true(flags), self.dim()}, kLong, self.device());
  run_masked(ops::nonzero, result, flags, flags);
  return out.take("nonzero", std::move(result));
}

Tensor define_masked_scatter(Destination out, const Tensor& self, const Tensor& mask,
                             const Tensor& source) {
  const DimVector sizes = masked_sizes("masked_scatter", self, mask);
  detail::check_same_dtype("masked_scatter", self, source);
  detail::check_same_device("masked_scatter", self.device(), source.device());
  if (out.is(self)) {
    detail::check_writable("masked_scatter", self);
    if (self.sizes() != sizes)
      fail("masked_scatter: the result is {}, which does not fit in place in {}", sizes,
           self.sizes());
  }
  const Tensor flags = laid_out(mask, sizes);
  if (source.numel() < flags.numel() && !flags.is_meta() && source.numel() < count_true(flags)) {
    fail("masked_scatter: the mask has {} true elements, but the source has only {}",
         count_true(flags), source.numel());
  }
  const bool in_place = out.is(self) && self.is_contiguous() &&
                        !detail::shares_memory(self, source) && !detail::shares_memory(self, flags);
  Tensor result = in_place ? self : detail::new_tensor(sizes, self.dtype(), self.device());
  if (!in_place) result.copy_(self);
  run_masked(ops::masked_scatter, source.contiguous(), result, flags);
  return in_place ? Tensor() : out.take("masked_scatter", std::move(result));
}

}  // namespace

TENON_PURE_FORMS(masked_select, define_masked_select, (const Tensor& mask), (mask))
TENON_FORMS(masked_scatter, define_masked_scatter, (const Tensor& mask, const Tensor& source),
            (mask, source))
TENON_PURE_FORMS(nonzero, define_nonzero, (), ())

std::vector<Tensor> where(const Tensor& condition) {
  return nonzero(condition.dim() == 0 ? condition.unsqueeze(0) : condition)
      .t()
      .contiguous()
      .unbind(0);
}

}  // namespace tenon
