#pragma once

// The functional and out forms of every elementwise op; in place, the first input is `out`. These
// broadcast, promote, check, make overlap safe, and call the op's kernel once.

#include "../../core/tensor.h"
#include "../../dispatch/builtin_ops.h"

namespace tenon {

/// A tensor or a Scalar, by reference. At least one input of a call is a tensor.
class Input {
 public:
  Input(const Tensor& tensor) : tensor_(&tensor) {}
  Input(const Scalar& scalar) : scalar_(&scalar) {}

  /// Exactly one of these is null.
  const Tensor* tensor() const { return tensor_; }
  const Scalar* scalar() const { return scalar_; }

  ScalarType dtype() const { return tensor_ != nullptr ? tensor_->dtype() : scalar_->type(); }

 private:
  const Tensor* tensor_ = nullptr;
  const Scalar* scalar_ = nullptr;
};

/// The dtype to which `inputs` promote.
ScalarType promoted_dtype(ArrayRef<Input> inputs);

// `parameters` reach the kernel in `ElementwiseArgs`. They take no part in promotion, and must be
// whole numbers if the op computes on integers.

Tensor unary(const ElementwiseOp& op, const Tensor& self, ArrayRef<Scalar> parameters = {});
Tensor& unary_out(const ElementwiseOp& op, Tensor& out, const Tensor& self,
                  ArrayRef<Scalar> parameters = {});

Tensor binary(const ElementwiseOp& op, Input a, Input b, ArrayRef<Scalar> parameters = {});
Tensor& binary_out(const ElementwiseOp& op, Tensor& out, Input a, Input b,
                   ArrayRef<Scalar> parameters = {});

Tensor ternary(const ElementwiseOp& op, Input a, Input b, Input c,
               ArrayRef<Scalar> parameters = {});
Tensor& ternary_out(const ElementwiseOp& op, Tensor& out, Input a, Input b, Input c,
                    ArrayRef<Scalar> parameters = {});

}  // namespace tenon
