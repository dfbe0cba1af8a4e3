#include <tenon/ops/compare.h>
#include <tenon/ops/complex.h>
#include <tenon/ops/create.h>
#include <tenon/ops/range.h>

#include <cmath>

#include "front/generate.h"
#include "front/window.h"

namespace tenon {

constinit GenerateOp ops::arange("arange");
constinit GenerateOp ops::linspace("linspace");

namespace {

Scalar truncated_for(ScalarType dtype, const Scalar& value) {
  return value.isFloatingPoint() && isIntegralType(dtype, true)
             ? Scalar(std::trunc(value.toDouble()))
             : value;
}

void check_fits(const char* op, const Scalar& value, ScalarType dtype) {
  truncated_for(dtype, value).check_fits(op, dtype);
}

/// How many numbers a range has, and the last of them.
struct Steps {
  Steps(const Scalar& start, const Scalar& end, const Scalar& step, bool is_whole) {
    const double direction = step.toDouble();
    const double span = end.toDouble() - start.toDouble();
    if (direction == 0 || !std::isfinite(direction) || !std::isfinite(span) ||
        !(span * direction >= 0))
      refuse(start, end, step);
    if (is_whole) {
      const __int128 stride = step.to<std::int64_t>("arange");
      const __int128 first = start.to<std::int64_t>("arange");
      const __int128 distance = end.to<std::int64_t>("arange") - first;
      const __int128 steps = (distance + stride - (stride > 0 ? 1 : -1)) / stride;
      if (distance * stride < 0 || steps > kMost) refuse(start, end, step);
      count = static_cast<std::int64_t>(steps);
      last = static_cast<std::int64_t>(first + (steps - 1) * stride);
    } else {
      // The quotient may underflow to 0, but a range with any span includes `start`.
      const double quotient = span / direction;
      const double steps = span != 0 && quotient == 0 ? 1 : std::ceil(quotient);
      if (!(steps <= kMost) || (span != 0 && std::signbit(quotient))) refuse(start, end, step);
      count = static_cast<std::int64_t>(steps);
      last = start.toDouble() + (steps - 1) * direction;
    }
  }

  [[noreturn]] static void refuse(const Scalar& start, const Scalar& end, const Scalar& step) {
    fail("arange: cannot count from {} to {} in steps of {}", start, end, step);
  }

  static constexpr std::int64_t kMost = std::int64_t{1} << 62U;
  std::int64_t count;
  Scalar last;
};

/// `arange` in a 64-bit integer dtype, from an integer `start` that float64 may not hold, with a
/// fractional `step` or `end`. Only the offsets from `start` are computed in float64.
Tensor compute_arange_by_offsets(std::int64_t start, const Scalar& end, const Scalar& step,
                                 TensorOptions options) {
  const long double exact_end = end.isFloatingPoint()
                                    ? end.toDouble()
                                    : static_cast<long double>(end.to<std::int64_t>("arange"));
  const Tensor offsets =
      arange(0.0, static_cast<double>(exact_end - start), step, options.dtype(kDouble));
  const Tensor floors = offsets.floor();
  if (floors.numel() > 0 && !floors.is_meta()) {
    const long double last = start + static_cast<long double>(floors[-1].item<double>());
    if (last < -0x1p63L || last >= 0x1p63L) Steps::refuse(start, end, step);
    check_fits("arange", start, options.dtype());
    check_fits("arange", static_cast<std::int64_t>(last), options.dtype());
  }
  const Tensor values = floors.to(kLong).add_(start);
  // Truncation rounds a negative value up.
  values.add_((values < 0).logical_and_(floors != offsets));
  return values.to(options);
}

void fill_identity(const Tensor& matrix) {
  const std::int64_t count = std::min(matrix.size(0), matrix.size(1));
  detail::Window(matrix.zero_(), {{count}, {matrix.stride(0) + matrix.stride(1)}})->fill_(1);
}

}  // namespace

Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options) {
  const bool is_whole = start.isIntegral(true) && end.isIntegral(true) && step.isIntegral(true);
  options = dtype(is_whole ? kLong : kFloat).merge_in(options);
  if (!is_whole && isIntegralType(options.dtype(), false) && detail::is_whole_number(start)) {
    const auto first = start.to<std::int64_t>("arange");
    if (detail::is_whole_number(end) && detail::is_whole_number(step))
      return arange(first, end.to<std::int64_t>("arange"), step.to<std::int64_t>("arange"),
                    options);
    if (std::abs(static_cast<double>(first)) >= 0x1p52)
      return compute_arange_by_offsets(first, end, step, options);
  }
  const Steps steps(start, end, step, is_whole);
  if (steps.count > 0) {
    check_fits("arange", start, options.dtype());
    check_fits("arange", steps.last, options.dtype());
  }
  Tensor result = empty({steps.count}, options);
  detail::generate(ops::arange, result, start, step);
  return result;
}
Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options) {
  return arange(start, end, 1, options);
}
Tensor arange(const Scalar& end, TensorOptions options) { return arange(0, end, 1, options); }

Tensor& arange_out(Tensor& out, const Scalar& start, const Scalar& end, const Scalar& step) {
  return detail::make_output(
      "arange", out, [&](TensorOptions options) { return arange(start, end, step, options); });
}
Tensor& arange_out(Tensor& out, const Scalar& end) { return arange_out(out, 0, end); }

Tensor linspace(const Scalar& start, const Scalar& end, std::int64_t steps, TensorOptions options) {
  if (steps < 0) fail("linspace: the number of steps cannot be negative: {}", steps);
  if (start.isComplex() || end.isComplex()) options = dtype(kComplexFloat).merge_in(options);
  if (isComplexType(options.dtype())) {
    options = options.dtype(toRealValueType(options.dtype()));
    return complex(linspace(start.real(), end.real(), steps, options),
                   linspace(start.imag(), end.imag(), steps, options));
  }
  if (steps > 0) check_fits("linspace", start, options.dtype());
  if (steps > 1) check_fits("linspace", end, options.dtype());
  Tensor result = empty({steps}, options);
  detail::generate(ops::linspace, result, start, steps == 1 ? start : end);
  return result;
}

Tensor& linspace_out(Tensor& out, const Scalar& start, const Scalar& end, std::int64_t steps) {
  return detail::make_output(
      "linspace", out, [&](TensorOptions options) { return linspace(start, end, steps, options); });
}

Tensor eye(std::int64_t n, std::int64_t m, TensorOptions options) {
  Tensor result = empty({n, m}, options);
  fill_identity(result);
  return result;
}
Tensor eye(std::int64_t n, TensorOptions options) { return eye(n, n, options); }

Tensor& eye_out(Tensor& out, std::int64_t n, std::int64_t m) {
  if (out.dim() == 2 && out.sizes() == IntArrayRef{n, m}) {
    detail::check_writable("eye", out);
    fill_identity(out);
    return out;
  }
  return detail::make_output("eye", out, [&](TensorOptions options) { return eye(n, m, options); });
}
Tensor& eye_out(Tensor& out, std::int64_t n) { return eye_out(out, n, n); }

}  // namespace tenon
