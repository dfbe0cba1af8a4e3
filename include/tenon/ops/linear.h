#pragma once

#include "../core/tensor.h"

namespace tenon {

/// `self @ weight.t() + bias`, rounded once. `weight` is `[outputs, inputs]` or a vector, and
/// `bias` broadcasts to the result. Dtypes promote, and no operand is converted as a whole: half
/// weights with float32 activations give float32, and move half as much memory. Integer weights
/// need an integer input.
Tensor linear(const Tensor& self, const Tensor& weight, const std::optional<Tensor>& bias = {});
Tensor& linear_out(Tensor& out, const Tensor& self, const Tensor& weight,
                   const std::optional<Tensor>& bias = {});

}  // namespace tenon
