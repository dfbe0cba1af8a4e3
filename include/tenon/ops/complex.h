#pragma once

// Making complex tensors, and taking them apart. `docs/op-dtypes.md` shows which other ops take
// them.

#include "../core/tensor.h"

namespace tenon {

/// From parts of one dtype, float32 or float64, which broadcast.
Tensor complex(const Tensor& real, const Tensor& imag);
Tensor& complex_out(Tensor& out, const Tensor& real, const Tensor& imag);
Tensor polar(const Tensor& abs, const Tensor& angle);
Tensor& polar_out(Tensor& out, const Tensor& abs, const Tensor& angle);

inline bool is_complex(const Tensor& self) { return self.is_complex(); }

/// Views of the parts. `real` of a real tensor is that tensor, and `imag` of one is an error.
Tensor real(const Tensor& self);
Tensor imag(const Tensor& self);
/// A view with a new last dim that holds the two parts, and its inverse.
Tensor view_as_real(const Tensor& self);
Tensor view_as_complex(const Tensor& self);

/// A new tensor, where PyTorch's `conj` is a lazy view. A real tensor is returned as it is.
Tensor conj(const Tensor& self);
Tensor conj_physical(const Tensor& self);
Tensor& conj_physical_out(Tensor& out, const Tensor& self);
Tensor& conj_physical_(Tensor& self);
/// The conjugate transpose of the last two dims. The method `mH` is the same.
Tensor adjoint(const Tensor& self);

/// The argument, from -pi to pi. It is pi for a negative real number.
Tensor angle(const Tensor& self);
Tensor& angle_out(Tensor& out, const Tensor& self);
/// `self / abs(self)`, and 0 for 0. For a real tensor it is `sign`.
Tensor sgn(const Tensor& self);

}  // namespace tenon
