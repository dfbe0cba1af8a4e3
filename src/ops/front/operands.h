#pragma once

// Describes tensors to plans and kernels.

#include <tenon/core/tensor.h>
#include <tenon/dispatch/kernel_args.h>
#include <tenon/ops/front/reduction.h>

#include "../../plan/loop.h"
#include "../../plan/overlap.h"

namespace tenon::detail {

inline Tensor new_tensor(IntArrayRef sizes, ScalarType dtype, Device device) {
  return Tensor(TensorImpl::allocate(sizes, dtype, device));
}

/// `fill_`, whose errors name `op`.
void fill_for(const char* op, const Tensor& tensor, const Scalar& value);

/// A 0-d tensor of `like`'s dtype and device.
inline Tensor constant_like(const char* op, const Tensor& like, const Scalar& value) {
  Tensor constant = new_tensor({}, like.dtype(), like.device());
  fill_for(op, constant, value);
  return constant;
}

inline Operand operand_of(const Tensor& tensor) {
  return {tensor.impl().data(), tensor.dtype(), tensor.device().type(), false};
}
/// `data` is null on the meta device, and must then stay so.
inline std::byte* advanced(std::byte* data, std::int64_t bytes) {
  return data == nullptr ? nullptr : data + bytes;
}
/// 0 for a dim of one entry, and for one before the first, as broadcasting has it.
inline std::int64_t byte_stride(const Tensor& tensor, std::int64_t dim) {
  if (dim < 0) dim += tensor.dim();
  return dim >= 0 && tensor.sizes()[dim] > 1 ? tensor.strides()[dim] * tensor.element_size() : 0;
}
inline plan::LoopOperand loop_operand_of(const Tensor& tensor) {
  return {tensor.geometry(), tensor.element_size()};
}
/// The first `rank` dims: by default, all but a matrix's two.
inline plan::LoopOperand batch_layout(const Tensor& tensor, std::size_t rank) {
  return {{tensor.sizes().slice(0, rank), tensor.strides().slice(0, rank)}, tensor.element_size()};
}
inline plan::LoopOperand batch_layout(const Tensor& tensor) {
  return batch_layout(tensor, tensor.dim() > 2 ? tensor.sizes().size() - 2 : 0);
}
inline plan::Region region_of(const Tensor& tensor) {
  return {tensor.impl().data(), tensor.geometry(), tensor.element_size()};
}

/// How many elements are not zero.
inline std::int64_t count_true(const Tensor& tensor) {
  return reduce_to_scalar(ops::sum, tensor, kBool, kLong).toLong();
}

/// True if an element of the floating `tensor` is NaN or infinite, or if their sum overflows. It
/// reads the tensor once and allocates nothing.
inline bool has_non_finite_sum(const Tensor& tensor) {
  return !tensor.is_meta() &&
         !__builtin_isfinite(
             reduce_to_scalar(ops::sum, tensor, tensor.dtype(), kDouble).toDouble());
}

/// The highest or the lowest finite value of a real dtype.
inline Scalar finite_limit(ScalarType dtype, bool highest) {
  return visit_dtype(dtype, [&]<class T>() -> Scalar {
    return highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
  });
}

/// An optional argument, which is undefined if absent.
inline const Tensor& given(const std::optional<Tensor>& tensor) {
  static constexpr Tensor kAbsent;
  return tensor ? *tensor : kAbsent;
}

}  // namespace tenon::detail
