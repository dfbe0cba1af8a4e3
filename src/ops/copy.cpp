#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/copy.h>
#include <tenon/ops/create.h>

#include "front/launch.h"
#include "memory_format.h"

namespace tenon {

constinit ElementwiseOp ops::copy("copy");

void detail::copy_elements(const Tensor& out, const Tensor& source) {
  if (out.is_meta()) return;
  if (source.is_meta()) fail("copy_: a meta tensor has no data to copy to {}", out.device());
  if (!out.is_cpu() && !source.is_cpu() && out.device() != source.device()) {
    copy_elements(out, source.cpu());
    return;
  }
  const Device device = out.is_cpu() ? source.device() : out.device();
  detail::Launch<1> launch;
  launch.set_tensor(0, source);
  launch.run(ops::copy.kernel(device, out.dtype()), out.dtype(), out);
}

namespace {

Tensor new_copy(const Tensor& self, TensorOptions options) {
  Tensor result = empty_like(self, options);
  detail::copy_elements(result, self);
  return result;
}

}  // namespace

Tensor& Tensor::copy_(const Tensor& source, bool /*non_blocking*/) const {
  detail::check_writable("copy_", *this);
  detail::check_defined("copy_", source);
  if (!plan::broadcasts_to(source.sizes(), sizes())) {
    fail("copy_: the source {} does not broadcast to the destination {}", source.sizes(), sizes());
  }
  if (!detail::shares_memory(*this, source)) {
    detail::copy_elements(*this, source);
  } else if (dtype() != source.dtype() || detail::would_clobber(*this, source)) {
    detail::copy_elements(*this, source.clone());
  }
  return self();
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> format) {
  detail::check_defined("clone", self);
  return new_copy(self, TensorOptions().memory_format(format));
}

Tensor Tensor::clone(std::optional<MemoryFormat> format) const {
  return tenon::clone(*this, format);
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  detail::check_defined("contiguous", *this);
  if (is_contiguous(format)) return *this;
  if (format == MemoryFormat::Preserve) fail("contiguous: name a format other than Preserve");
  if (format != MemoryFormat::Contiguous) detail::strides_in_format("contiguous", sizes(), format);
  return new_copy(*this, format);
}

Tensor Tensor::to(TensorOptions options, bool /*non_blocking*/, bool copy,
                  std::optional<MemoryFormat> format) const {
  detail::check_defined("to", *this);
  const TensorOptions wanted = this->options().merge_in(detail::with_format("to", options, format));
  const MemoryFormat layout = wanted.memory_format_or(MemoryFormat::Preserve);
  const bool unchanged = wanted.dtype() == dtype() && wanted.device() == device() &&
                         (layout == MemoryFormat::Preserve || is_contiguous(layout));
  return unchanged && !copy ? *this : new_copy(*this, wanted);
}

Tensor Tensor::to(Device device, ScalarType dtype, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> format) const {
  return to(TensorOptions(dtype).device(device), non_blocking, copy, format);
}

Tensor Tensor::to(const Tensor& other, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> format) const {
  return to(other.options(), non_blocking, copy, format);
}

Scalar Tensor::item() const {
  detail::check_defined("item", *this);
  if (numel() != 1) fail("item: expected one element, but the tensor is {}", sizes());
  if (is_meta()) fail("item: a meta tensor has no data");
  return is_cpu() ? Scalar::read(dtype(), impl_->data()) : cpu().item();
}

}  // namespace tenon
