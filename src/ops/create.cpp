#include <tenon/ops/create.h>

#include "../plan/layout.h"
#include "../plan/promotion.h"
#include "front/writes.h"
#include "memory_format.h"

namespace tenon {

namespace {

Tensor new_dense(IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  return Tensor(
      detail::TensorImpl::allocate_dense({sizes, strides}, options.dtype(), options.device()));
}

Tensor with_value(Tensor tensor, const Scalar& value) {
  detail::fill_for("full", tensor, value);
  return tensor;
}

}  // namespace

Tensor empty(IntArrayRef sizes, TensorOptions options, std::optional<MemoryFormat> format) {
  options = detail::with_format("empty", options, format);
  const MemoryFormat layout = options.memory_format_or(MemoryFormat::Contiguous);
  if (layout == MemoryFormat::Contiguous)
    return detail::new_tensor(sizes, options.dtype(), options.device());
  return new_dense(sizes, detail::strides_in_format("empty", sizes, layout), options);
}

Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  for (const std::int64_t stride : strides) {
    if (stride < 0) fail("empty_strided: a new tensor's strides cannot be negative: {}", strides);
  }
  return Tensor(
      detail::TensorImpl::allocate_strided({sizes, strides}, options.dtype(), options.device()));
}

Tensor empty_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  detail::check_defined("empty_like", self);
  options = self.options().merge_in(detail::with_format("empty_like", options, format));
  if (options.memory_format_or(MemoryFormat::Preserve) != MemoryFormat::Preserve)
    return empty(self.sizes(), options);
  if (self.is_contiguous())
    return detail::new_tensor(self.sizes(), options.dtype(), options.device());
  return new_dense(self.sizes(), plan::dense_strides_like(self.sizes(), self.geometry()), options);
}

Tensor& empty_out(Tensor& out, IntArrayRef sizes, std::optional<MemoryFormat> format) {
  out.resize_(sizes, format);
  return out;
}

Tensor full(IntArrayRef sizes, const Scalar& value, TensorOptions options) {
  return with_value(empty(sizes, dtype(plan::default_dtype(value)).merge_in(options)), value);
}

Tensor& full_out(Tensor& out, IntArrayRef sizes, const Scalar& value) {
  detail::check_writable("full", out, detail::SelfOverlap::Allow);
  if (out.sizes() != sizes) detail::check_output("full", out, sizes, out.device());
  // A value that does not fit must fail before `out` changes shape.
  value.check_fits("full", out.dtype());
  out.resize_(sizes).fill_(value);
  return out;
}

Tensor full_like(const Tensor& self, const Scalar& value, TensorOptions options,
                 std::optional<MemoryFormat> format) {
  return with_value(empty_like(self, options, format), value);
}

Tensor zeros(IntArrayRef sizes, TensorOptions options) {
  return with_value(empty(sizes, options), 0);
}
Tensor& zeros_out(Tensor& out, IntArrayRef sizes) { return full_out(out, sizes, 0); }
Tensor zeros_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  return full_like(self, 0, options, format);
}

Tensor ones(IntArrayRef sizes, TensorOptions options) {
  return with_value(empty(sizes, options), 1);
}
Tensor& ones_out(Tensor& out, IntArrayRef sizes) { return full_out(out, sizes, 1); }
Tensor ones_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  return full_like(self, 1, options, format);
}

Tensor& full_like_out(Tensor& out, const Tensor& self, const Scalar& value) {
  detail::check_defined("full_like", self);
  return full_out(out, self.sizes(), value);
}
Tensor& zeros_like_out(Tensor& out, const Tensor& self) { return full_like_out(out, self, 0); }
Tensor& ones_like_out(Tensor& out, const Tensor& self) { return full_like_out(out, self, 1); }

Tensor scalar_tensor(const Scalar& value, TensorOptions options) {
  return with_value(empty({}, options), value);
}

Tensor Tensor::new_empty(IntArrayRef sizes, TensorOptions options) const {
  return empty(sizes, this->options().merge_in(options));
}
Tensor Tensor::new_zeros(IntArrayRef sizes, TensorOptions options) const {
  return new_full(sizes, 0, options);
}
Tensor Tensor::new_ones(IntArrayRef sizes, TensorOptions options) const {
  return new_full(sizes, 1, options);
}
Tensor Tensor::new_full(IntArrayRef sizes, const Scalar& value, TensorOptions options) const {
  return with_value(new_empty(sizes, options), value);
}

}  // namespace tenon
