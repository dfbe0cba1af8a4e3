#pragma once

// Tensors of evenly spaced numbers, and identity matrices. A number that does not fit the dtype is
// an error.

#include "../core/tensor.h"

namespace tenon {

/// `start + i * step`, from `start`, or 0, to before `end`: int64 by default if all three are
/// integers, and else float32. All three must be finite. Integer arguments are computed exactly,
/// and so are whole floats in an integer dtype. Otherwise the length is `ceil((end - start) /
/// step)` in float64, as in PyTorch, so rounding may make the last value equal `end`; each value is
/// computed in float64 and then converted to the dtype, which truncates it for integers.
Tensor arange(const Scalar& end, TensorOptions options = {});
Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options = {});
Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step,
              TensorOptions options = {});
Tensor& arange_out(Tensor& out, const Scalar& end);
Tensor& arange_out(Tensor& out, const Scalar& start, const Scalar& end, const Scalar& step = 1);

/// `steps` numbers from `start` to `end`, both included. Floats are computed in float64 and then
/// rounded. An integer dtype truncates `start` and `end`, and then each exact value between them.
Tensor linspace(const Scalar& start, const Scalar& end, std::int64_t steps,
                TensorOptions options = {});
Tensor& linspace_out(Tensor& out, const Scalar& start, const Scalar& end, std::int64_t steps);

/// `n` rows, and `m` or `n` columns.
Tensor eye(std::int64_t n, TensorOptions options = {});
Tensor eye(std::int64_t n, std::int64_t m, TensorOptions options = {});
Tensor& eye_out(Tensor& out, std::int64_t n);
Tensor& eye_out(Tensor& out, std::int64_t n, std::int64_t m);

}  // namespace tenon
