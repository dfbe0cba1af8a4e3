#pragma once

// Statistics of floats, over `dims` or over all of them if there are none. No intermediate value
// overflows, underflows or cancels where the result does not.

#include "../core/tensor.h"

namespace tenon {

/// The sum of squared deviations over `count - correction`. The correction is 1 by default and if
/// `unbiased`, else 0. `std` is the square root of `var`.
Tensor var(const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
           const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
Tensor var(const Tensor& self, OptionalIntArrayRef dims, bool unbiased, bool keepdim = false);
Tensor var(const Tensor& self, bool unbiased);
Tensor& var_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
                const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
Tensor& var_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool unbiased,
                bool keepdim = false);
Tensor std(const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
           const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
Tensor std(const Tensor& self, OptionalIntArrayRef dims, bool unbiased, bool keepdim = false);
Tensor std(const Tensor& self, bool unbiased);
Tensor& std_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims = std::nullopt,
                const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false);
Tensor& std_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims, bool unbiased,
                bool keepdim = false);

// An integer, in braces or not, is a dim or a correction, which C++ would otherwise take for
// `unbiased`.
inline Tensor var(const Tensor& self, std::initializer_list<std::int64_t> dims) {
  return self.var(dims);
}
Tensor var(const Tensor& self, detail::WholeNumber auto dim) { return self.var(dim); }
Tensor var(const Tensor& self, OptionalIntArrayRef dims, detail::NotBool auto correction,
           bool keepdim = false) {
  return self.var(dims, correction, keepdim);
}
inline Tensor std(const Tensor& self, std::initializer_list<std::int64_t> dims) {
  return self.std(dims);
}
Tensor std(const Tensor& self, detail::WholeNumber auto dim) { return self.std(dim); }
Tensor std(const Tensor& self, OptionalIntArrayRef dims, detail::NotBool auto correction,
           bool keepdim = false) {
  return self.std(dims, correction, keepdim);
}
Tensor& var_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims,
                detail::NotBool auto correction, bool keepdim = false) {
  return var_out(out, self, dims, std::optional<Scalar>(correction), keepdim);
}
Tensor& std_out(Tensor& out, const Tensor& self, OptionalIntArrayRef dims,
                detail::NotBool auto correction, bool keepdim = false) {
  return std_out(out, self, dims, std::optional<Scalar>(correction), keepdim);
}

/// `sum(abs(x)^ord)^(1 / ord)`. An order of 0 counts what is not zero, and the infinities give the
/// largest and smallest magnitudes.
Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord = 2,
                          OptionalIntArrayRef dims = std::nullopt, bool keepdim = false,
                          std::optional<ScalarType> dtype = std::nullopt);
Tensor& linalg_vector_norm_out(Tensor& out, const Tensor& self, const Scalar& ord = 2,
                               OptionalIntArrayRef dims = std::nullopt, bool keepdim = false,
                               std::optional<ScalarType> dtype = std::nullopt);
/// The same, by its older name. `p` is 2 if absent.
Tensor norm(const Tensor& self, const std::optional<Scalar>& p = std::nullopt,
            IntArrayRef dims = {}, bool keepdim = false,
            std::optional<ScalarType> dtype = std::nullopt);
Tensor norm(const Tensor& self, const std::optional<Scalar>& p,
            std::same_as<ScalarType> auto dtype) {
  return self.norm(p, dtype);
}
Tensor& norm_out(Tensor& out, const Tensor& self, const std::optional<Scalar>& p = std::nullopt,
                 IntArrayRef dims = {}, bool keepdim = false,
                 std::optional<ScalarType> dtype = std::nullopt);

/// `log(sum(exp(x)))`. Integers give float32.
Tensor logsumexp(const Tensor& self, IntArrayRef dims, bool keepdim = false);
Tensor& logsumexp_out(Tensor& out, const Tensor& self, IntArrayRef dims, bool keepdim = false);

}  // namespace tenon
