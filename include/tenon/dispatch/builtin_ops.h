#pragma once

// The ops that have kernels, and to which a new device adds its own. Everything else in Tenon is a
// view or is composed of these.

#include "fused_op.h"
#include "kernel_args.h"
#include "op.h"

namespace tenon {

using ElementwiseOp = Op<ElementwiseArgs>;
using ReduceOp = Op<ReduceArgs>;
using AxisOp = FusedOp<AxisArgs>;
using IndexOp = Op<IndexArgs>;
using MaskOp = Op<MaskArgs>;
using SortOp = Op<SortArgs>;
using GenerateOp = Op<GenerateArgs>;
using MatmulOp = Op<MatmulArgs>;

namespace ops {

/// Chosen by the destination's dtype, and by whichever side is not on the CPU.
extern ElementwiseOp copy;
/// The output may overlap itself.
extern ElementwiseOp fill;

/// The parameter of `add` and `sub` is alpha, which scales the second input.
extern ElementwiseOp add;
extern ElementwiseOp sub;
extern ElementwiseOp mul;
extern ElementwiseOp div;
/// Integer divisors are known not to be zero.
extern ElementwiseOp div_trunc;
extern ElementwiseOp div_floor;
extern ElementwiseOp fmod, remainder;

/// `pow_scalar` is `pow` with a Scalar exponent, which may take a shortcut.
extern ElementwiseOp pow, pow_scalar, atan2, maximum, minimum;
/// The parameter of `addcmul` and `addcdiv` scales the product or quotient.
extern ElementwiseOp clamp, lerp, addcmul, addcdiv, where;

extern ElementwiseOp abs, neg, sign, ceil, floor, round, trunc, square;
extern ElementwiseOp acos, acosh, asin, asinh, atan, atanh, cos, cosh, erf, erfc, exp, exp2, expm1,
    log, log10, log1p, log2, reciprocal, rsqrt, sigmoid, sin, sinh, sqrt, tan, tanh;
/// `conj` and `sgn` have only complex kernels.
extern ElementwiseOp conj, sgn, angle, complex, polar;
/// The parameters replace NaN, infinity and its negative.
extern ElementwiseOp nan_to_num;

/// The parameters of `leaky_relu`, `elu` and `softplus` are those of their functions.
extern ElementwiseOp relu, leaky_relu, elu, gelu, gelu_tanh, silu, softplus, hardsigmoid, hardswish;
/// For `mse_loss`.
extern ElementwiseOp squared_error;

extern ElementwiseOp eq, ne, lt, le, gt, ge, isnan, isinf, isfinite;
/// The parameters are rtol, atol, and whether NaNs are equal.
extern ElementwiseOp isclose;
extern ElementwiseOp logical_and, logical_or, logical_xor, logical_not;
extern ElementwiseOp bitwise_and, bitwise_or, bitwise_xor, bitwise_left_shift, bitwise_right_shift,
    bitwise_not;

/// Bool inputs are counted.
extern ReduceOp sum;
extern ReduceOp prod, amax, amin, any, all;
/// These reduce one level, in its order.
extern ReduceOp argmax, argmin;
extern ReduceOp mean, var, stddev, norm1, norm2, logsumexp;

extern AxisOp cumsum, cumprod;
extern AxisOp softmax, log_softmax;
/// The inputs are the gradient and the softmax's output.
extern AxisOp softmax_grad, log_softmax_grad;

/// `gather` writes the dense operand. The others combine it into the indexed one.
extern IndexOp gather, scatter, scatter_add, scatter_prod, scatter_amax, scatter_amin;
/// The indexed operand is float64.
extern IndexOp scatter_add_wide;

extern MaskOp masked_select, masked_scatter;
/// Has no `spread`. Writes a row of int64 coordinates for each true element.
extern MaskOp nonzero;

/// For `tril` and `triu`.
extern Op<BandArgs> band;

extern SortOp sort;
/// As `sort`, except that a line's first NaN takes every rank.
extern SortOp median;
/// Orders whole lines, as words are ordered. `lines` has one level, along which it writes only
/// `positions`.
extern SortOp sort_lines;
extern Op<SearchArgs> searchsorted;
extern Op<DistanceArgs> cdist;

/// The parameters are the start and the step.
extern GenerateOp arange;
/// The parameters are the bounds, of which only `linspace` includes the second.
extern GenerateOp linspace, uniform, randint;
/// The parameters are the mean and the standard deviation.
extern GenerateOp normal;
extern GenerateOp randperm;

extern MatmulOp matmul;

}  // namespace ops

}  // namespace tenon
