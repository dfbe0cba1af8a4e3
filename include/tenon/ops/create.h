#pragma once

// New tensors: float32 on the CPU unless the options say otherwise. The `_like` forms take their
// sizes, dtype, device and order of dims in memory from `self`. The `_out` forms resize `out`.

#include "../core/tensor.h"

namespace tenon {

/// The elements are not initialised.
Tensor empty(IntArrayRef sizes, TensorOptions options = {},
             std::optional<MemoryFormat> format = std::nullopt);
Tensor& empty_out(Tensor& out, IntArrayRef sizes,
                  std::optional<MemoryFormat> format = std::nullopt);
Tensor empty_strided(IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {});
Tensor empty_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = std::nullopt);

Tensor zeros(IntArrayRef sizes, TensorOptions options = {});
Tensor& zeros_out(Tensor& out, IntArrayRef sizes);
Tensor zeros_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = std::nullopt);
Tensor& zeros_like_out(Tensor& out, const Tensor& self);

Tensor ones(IntArrayRef sizes, TensorOptions options = {});
Tensor& ones_out(Tensor& out, IntArrayRef sizes);
Tensor ones_like(const Tensor& self, TensorOptions options = {},
                 std::optional<MemoryFormat> format = std::nullopt);
Tensor& ones_like_out(Tensor& out, const Tensor& self);

/// With no dtype given, `value` decides: bool, int64 or float32. Throws if it does not fit.
Tensor full(IntArrayRef sizes, const Scalar& value, TensorOptions options = {});
Tensor& full_out(Tensor& out, IntArrayRef sizes, const Scalar& value);
Tensor full_like(const Tensor& self, const Scalar& value, TensorOptions options = {},
                 std::optional<MemoryFormat> format = std::nullopt);
Tensor& full_like_out(Tensor& out, const Tensor& self, const Scalar& value);

/// A 0-d tensor.
Tensor scalar_tensor(const Scalar& value, TensorOptions options = {});

}  // namespace tenon
