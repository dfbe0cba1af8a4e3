#pragma once

#include <tenon/core/tensor.h>

#include "../../plan/contraction.h"
#include "checks.h"
#include "operands.h"

namespace tenon::detail {

/// Checks two operands of a product, and gives the dtype that they promote to.
inline ScalarType product_dtype(const char* op, const Tensor& a, const Tensor& b) {
  check_defined(op, a);
  check_defined(op, b);
  check_same_device(op, a.device(), b.device());
  return a.dtype() == b.dtype() ? a.dtype() : promoteTypes(a.dtype(), b.dtype());
}

/// The trailing dims of `tensor` as a matrix. A missing dim, or one of size 1, gets stride 0.
inline Matrix trailing_matrix(const Tensor& tensor, bool has_rows, bool has_cols) {
  const std::int64_t col_stride = has_cols ? byte_stride(tensor, -1) : 0;
  const std::int64_t row_stride = has_rows ? byte_stride(tensor, has_cols ? -2 : -1) : 0;
  return {tensor.impl().data(), row_stride, col_stride, tensor.dtype()};
}

/// The same as broadcasting sees it. An undefined tensor gives null data.
inline Matrix matrix_of(const Tensor& tensor) {
  return trailing_matrix(tensor, tensor.dim() > 1, tensor.dim() > 0);
}

/// `matmul` into `out`, which has the result's sizes and shares no memory with the operands. Its
/// dtype may be any of their category: the sums are rounded to it once.
void multiply_into(const Tensor& out, const Tensor& a, const Tensor& b);

/// `out = addend + a @ b` for matrices, in the dtype of `out`, which shares no memory with them.
/// `addend` broadcasts to it, or is undefined.
void multiply_add_into(const Tensor& out, const Tensor& a, const Tensor& b, const Tensor& addend);

/// `multiply_into` for a planned contraction. `out` is contiguous.
inline void contract_into(const Tensor& out, const Tensor& a, const Tensor& b,
                          const plan::ContractionPlan& plan) {
  const Tensor lhs = a.permute(plan.lhs.order).reshape(plan.lhs.shape);
  const Tensor rhs = b.permute(plan.rhs.order).reshape(plan.rhs.shape);
  multiply_into(
      (plan.is_result_in_order ? out : out.permute(plan.result.order)).view(plan.result.shape), lhs,
      rhs);
}

}  // namespace tenon::detail
