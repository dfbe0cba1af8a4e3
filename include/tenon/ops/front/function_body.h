#pragma once

#include "../../core/tensor.h"
#include "../../dispatch/fused_op.h"

namespace tenon {

namespace detail {
/// Undefined ones stay so.
std::vector<Tensor> converted(TensorList inputs, ScalarType dtype);
}  // namespace detail

/// Runs a fused op's body on `inputs` converted to the math type of `dtype` (float32 for half and
/// bfloat16), and rounds the result to `dtype` once.
template <class Attributes>
Tensor run_function_body(FunctionBody<Attributes> body, TensorList inputs,
                         std::type_identity_t<Attributes> attributes, ScalarType dtype) {
  return body(detail::converted(inputs, toOpMathType(dtype)), attributes).to(dtype);
}

}  // namespace tenon
