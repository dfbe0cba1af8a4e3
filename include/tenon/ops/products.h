#pragma once

// Products of fixed ranks, and those built on them. As in `matmul`, dtypes promote.

#include "../core/tensor.h"

namespace tenon {

/// `matmul` of two matrices; of two batches of them; of a matrix and a vector; of two vectors.
Tensor mm(const Tensor& self, const Tensor& other);
Tensor& mm_out(Tensor& out, const Tensor& self, const Tensor& other);
Tensor bmm(const Tensor& self, const Tensor& other);
Tensor& bmm_out(Tensor& out, const Tensor& self, const Tensor& other);
Tensor mv(const Tensor& self, const Tensor& other);
Tensor& mv_out(Tensor& out, const Tensor& self, const Tensor& other);
Tensor dot(const Tensor& self, const Tensor& other);
Tensor& dot_out(Tensor& out, const Tensor& self, const Tensor& other);
/// `dot` of the conjugate of `self`.
Tensor vdot(const Tensor& self, const Tensor& other);
Tensor& vdot_out(Tensor& out, const Tensor& self, const Tensor& other);

/// `beta * self + alpha * mm(a, b)`, rounded once. `self` broadcasts to the product, and a term
/// whose factor is 0 is not read. For integers, `beta` and `alpha` may be floats that are whole
/// numbers. `baddbmm` is the same with `bmm`.
Tensor addmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
             const Scalar& alpha = 1);
Tensor& addmm_out(Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
                  const Scalar& beta = 1, const Scalar& alpha = 1);
Tensor baddbmm(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& beta = 1,
               const Scalar& alpha = 1);
Tensor& baddbmm_out(Tensor& out, const Tensor& self, const Tensor& a, const Tensor& b,
                    const Scalar& beta = 1, const Scalar& alpha = 1);

/// Contracts the last dims. With a 0-d operand it is `mul`.
Tensor inner(const Tensor& self, const Tensor& other);
Tensor& inner_out(Tensor& out, const Tensor& self, const Tensor& other);
/// `result[i][j] = self[i] * other[j]`, of two vectors.
Tensor outer(const Tensor& self, const Tensor& other);
Tensor& outer_out(Tensor& out, const Tensor& self, const Tensor& other);
/// The Kronecker product: `other` times each element of `self`, in blocks.
Tensor kron(const Tensor& self, const Tensor& other);
Tensor& kron_out(Tensor& out, const Tensor& self, const Tensor& other);

/// The `sum` of a matrix's diagonal.
Tensor trace(const Tensor& self);

}  // namespace tenon
