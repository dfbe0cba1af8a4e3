#pragma once

#include "../core/tensor.h"

namespace tenon {

/// Sets every element, and throws if `value` does not fit the dtype. Unlike other writes, a fill
/// accepts a tensor that overlaps itself.
Tensor& fill_(Tensor& self, const Scalar& value);
/// `value` has no dims.
Tensor& fill_(Tensor& self, const Tensor& value);
Tensor& zero_(Tensor& self);

/// A tensor like `self`, filled.
Tensor fill(const Tensor& self, const Scalar& value);
Tensor& fill_out(Tensor& out, const Tensor& self, const Scalar& value);
Tensor& zero_out(Tensor& out, const Tensor& self);

}  // namespace tenon
