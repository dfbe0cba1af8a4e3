#pragma once

// Functions of one element. Each has a functional, an out and an in-place form, and methods.

#include "../core/tensor.h"

namespace tenon {

// These keep the dtype, and integers wrap. `round` takes halves to even.

Tensor abs(const Tensor& self);
Tensor& abs_out(Tensor& out, const Tensor& self);
Tensor& abs_(Tensor& self);
Tensor neg(const Tensor& self);
Tensor& neg_out(Tensor& out, const Tensor& self);
Tensor& neg_(Tensor& self);
Tensor sign(const Tensor& self);
Tensor& sign_out(Tensor& out, const Tensor& self);
Tensor& sign_(Tensor& self);
Tensor ceil(const Tensor& self);
Tensor& ceil_out(Tensor& out, const Tensor& self);
Tensor& ceil_(Tensor& self);
Tensor floor(const Tensor& self);
Tensor& floor_out(Tensor& out, const Tensor& self);
Tensor& floor_(Tensor& self);
Tensor round(const Tensor& self);
Tensor& round_out(Tensor& out, const Tensor& self);
Tensor& round_(Tensor& self);
Tensor trunc(const Tensor& self);
Tensor& trunc_out(Tensor& out, const Tensor& self);
Tensor& trunc_(Tensor& self);
Tensor square(const Tensor& self);
Tensor& square_out(Tensor& out, const Tensor& self);
Tensor& square_(Tensor& self);
Tensor operator-(const Tensor& self);

// These give float32 for integers and bools. docs/numerics.md has their accuracy.

Tensor acos(const Tensor& self);
Tensor& acos_out(Tensor& out, const Tensor& self);
Tensor& acos_(Tensor& self);
Tensor acosh(const Tensor& self);
Tensor& acosh_out(Tensor& out, const Tensor& self);
Tensor& acosh_(Tensor& self);
Tensor asin(const Tensor& self);
Tensor& asin_out(Tensor& out, const Tensor& self);
Tensor& asin_(Tensor& self);
Tensor asinh(const Tensor& self);
Tensor& asinh_out(Tensor& out, const Tensor& self);
Tensor& asinh_(Tensor& self);
Tensor atan(const Tensor& self);
Tensor& atan_out(Tensor& out, const Tensor& self);
Tensor& atan_(Tensor& self);
Tensor atanh(const Tensor& self);
Tensor& atanh_out(Tensor& out, const Tensor& self);
Tensor& atanh_(Tensor& self);
Tensor cos(const Tensor& self);
Tensor& cos_out(Tensor& out, const Tensor& self);
Tensor& cos_(Tensor& self);
Tensor cosh(const Tensor& self);
Tensor& cosh_out(Tensor& out, const Tensor& self);
Tensor& cosh_(Tensor& self);
Tensor erf(const Tensor& self);
Tensor& erf_out(Tensor& out, const Tensor& self);
Tensor& erf_(Tensor& self);
Tensor erfc(const Tensor& self);
Tensor& erfc_out(Tensor& out, const Tensor& self);
Tensor& erfc_(Tensor& self);
Tensor exp(const Tensor& self);
Tensor& exp_out(Tensor& out, const Tensor& self);
Tensor& exp_(Tensor& self);
Tensor exp2(const Tensor& self);
Tensor& exp2_out(Tensor& out, const Tensor& self);
Tensor& exp2_(Tensor& self);
Tensor expm1(const Tensor& self);
Tensor& expm1_out(Tensor& out, const Tensor& self);
Tensor& expm1_(Tensor& self);
Tensor log(const Tensor& self);
Tensor& log_out(Tensor& out, const Tensor& self);
Tensor& log_(Tensor& self);
Tensor log10(const Tensor& self);
Tensor& log10_out(Tensor& out, const Tensor& self);
Tensor& log10_(Tensor& self);
Tensor log1p(const Tensor& self);
Tensor& log1p_out(Tensor& out, const Tensor& self);
Tensor& log1p_(Tensor& self);
Tensor log2(const Tensor& self);
Tensor& log2_out(Tensor& out, const Tensor& self);
Tensor& log2_(Tensor& self);
Tensor reciprocal(const Tensor& self);
Tensor& reciprocal_out(Tensor& out, const Tensor& self);
Tensor& reciprocal_(Tensor& self);
Tensor rsqrt(const Tensor& self);
Tensor& rsqrt_out(Tensor& out, const Tensor& self);
Tensor& rsqrt_(Tensor& self);
Tensor sigmoid(const Tensor& self);
Tensor& sigmoid_out(Tensor& out, const Tensor& self);
Tensor& sigmoid_(Tensor& self);
Tensor sin(const Tensor& self);
Tensor& sin_out(Tensor& out, const Tensor& self);
Tensor& sin_(Tensor& self);
Tensor sinh(const Tensor& self);
Tensor& sinh_out(Tensor& out, const Tensor& self);
Tensor& sinh_(Tensor& self);
Tensor sqrt(const Tensor& self);
Tensor& sqrt_out(Tensor& out, const Tensor& self);
Tensor& sqrt_(Tensor& self);
Tensor tan(const Tensor& self);
Tensor& tan_out(Tensor& out, const Tensor& self);
Tensor& tan_(Tensor& self);
Tensor tanh(const Tensor& self);
Tensor& tanh_out(Tensor& out, const Tensor& self);
Tensor& tanh_(Tensor& self);

/// Replaces NaN (by default with 0) and the infinities (by default with the dtype's extremes).
Tensor nan_to_num(const Tensor& self, std::optional<double> nan = std::nullopt,
                  std::optional<double> posinf = std::nullopt,
                  std::optional<double> neginf = std::nullopt);
Tensor& nan_to_num_out(Tensor& out, const Tensor& self, std::optional<double> nan = std::nullopt,
                       std::optional<double> posinf = std::nullopt,
                       std::optional<double> neginf = std::nullopt);
Tensor& nan_to_num_(Tensor& self, std::optional<double> nan = std::nullopt,
                    std::optional<double> posinf = std::nullopt,
                    std::optional<double> neginf = std::nullopt);

}  // namespace tenon
