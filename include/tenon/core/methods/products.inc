// Part of class Tensor: products.

// ops/matmul.h

Tensor matmul(const Tensor& other) const;

// ops/products.h

Tensor mm(const Tensor& other) const;
Tensor bmm(const Tensor& other) const;
Tensor mv(const Tensor& other) const;
Tensor dot(const Tensor& other) const;
Tensor vdot(const Tensor& other) const;
Tensor addmm(const Tensor& a, const Tensor& b, const Scalar& beta = 1,
             const Scalar& alpha = 1) const;
Tensor& addmm_(const Tensor& a, const Tensor& b, const Scalar& beta = 1,
               const Scalar& alpha = 1) const;
Tensor baddbmm(const Tensor& a, const Tensor& b, const Scalar& beta = 1,
               const Scalar& alpha = 1) const;
Tensor& baddbmm_(const Tensor& a, const Tensor& b, const Scalar& beta = 1,
                 const Scalar& alpha = 1) const;
Tensor inner(const Tensor& other) const;
Tensor outer(const Tensor& other) const;
Tensor kron(const Tensor& other) const;
Tensor trace() const;
