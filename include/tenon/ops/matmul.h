#pragma once

#include "../core/tensor.h"
#include "../dispatch/matmul_backend.h"

namespace tenon {

/// The matrix product over the last two dims; earlier dims broadcast. A 1-d operand is a row on the
/// left and a column on the right, and leaves no dim in the result. Dtypes promote, and a product
/// of bools is an or of ands.
Tensor matmul(const Tensor& self, const Tensor& other);
Tensor& matmul_out(Tensor& out, const Tensor& self, const Tensor& other);

}  // namespace tenon
