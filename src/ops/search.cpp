#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/search.h>
#include <tenon/ops/select.h>

#include <cmath>

#include "front/writes.h"

namespace tenon {

constinit Op<SearchArgs> ops::searchsorted("searchsorted");

namespace {

void check_side(std::optional<std::string_view> side, bool right) {
  if (side && *side != "right" && (*side != "left" || right))
    fail(R"(searchsorted: side is "{}"; expected "right", or "left" without right)", *side);
}

/// The int64 indices of `values` in `sorted`, with both converted to `dtype`.
Tensor search_in_dtype(const Tensor& sorted, const Tensor& values, ScalarType dtype, bool right) {
  // Converting half entries once pays if they are searched many times.
  const ScalarType searched = values.numel() > sorted.numel() / 64 ? toOpMathType(dtype) : dtype;
  const Kernel<SearchArgs>& kernel = ops::searchsorted.kernel(sorted.device(), searched);
  const auto prepared = [&](const Tensor& tensor) {
    return tensor.to(dtype).to(searched, false, false, MemoryFormat::Contiguous);
  };
  const Tensor entries = prepared(sorted);
  const Tensor queries = prepared(values);
  Tensor indices = detail::new_tensor(values.sizes(), kLong, values.device());
  const std::int64_t length = sorted.size(-1);
  if (length == 0 || values.numel() == 0) return indices.zero_();
  const std::int64_t batches = sorted.numel() / length;
  kernel.run(kernel, {entries.dtype(), indices.data_ptr<std::int64_t>(), entries.impl().data(),
                      queries.impl().data(), batches, length, values.numel() / batches, right});
  return indices;
}

/// The smallest power of two above every value of the integer `dtype`.
double get_integer_upper_bound(ScalarType dtype) {
  return std::ldexp(1.0, 8 * static_cast<int>(item_bytes(dtype)) - (isSignedType(dtype) ? 1 : 0));
}

/// An integer is below `x` if it is below `ceil(x)`, and at most `x` if it is at most `floor(x)`.
Tensor search_floats_in_integers(const Tensor& sorted, const Tensor& values, bool right) {
  const ScalarType dtype = sorted.dtype();
  const Tensor whole = (right ? values.floor() : values.ceil()).to(toOpMathType(values.dtype()));
  const double bound = get_integer_upper_bound(dtype);
  // The conversion saturates, so values outside the range of `dtype`, and NaN, are set afterwards.
  return search_in_dtype(sorted, whole, dtype, right)
      .masked_fill_(whole < (isSignedType(dtype) ? -bound : 0), 0)
      .masked_fill_((whole < bound).logical_not_(), sorted.size(-1));
}

/// No entry lies strictly between an integer and its nearest float. So the index of the integer is
/// the left index of that float if it was rounded up, and the right index if it was rounded down.
Tensor search_integers_in_floats(const Tensor& sorted, const Tensor& values, bool right) {
  const ScalarType dtype = toOpMathType(sorted.dtype());
  const Tensor rounded = values.to(dtype);
  Tensor indices = search_in_dtype(sorted, rounded, dtype, right);
  if (values.element_size() <= 2 || values.is_meta()) return indices;
  const Tensor restored = rounded.to(values.dtype());
  const Tensor needs_other_side =
      right ? (restored > values).logical_or_(rounded >= get_integer_upper_bound(values.dtype()))
            : restored < values;
  if (detail::count_true(needs_other_side) == 0) return indices;
  return where_out(indices, needs_other_side, search_in_dtype(sorted, rounded, dtype, !right),
                   indices);
}

/// Compares integers with floats exactly, where promotion would round the integers.
Tensor search_exactly(const Tensor& sorted, const Tensor& values, bool right) {
  if (isIntegralType(sorted.dtype(), false) && values.is_floating_point())
    return search_floats_in_integers(sorted, values, right);
  if (sorted.is_floating_point() && isIntegralType(values.dtype(), false))
    return search_integers_in_floats(sorted, values, right);
  // A 0-d integer is not narrowed to the entries' dtype.
  return search_in_dtype(sorted, values,
                         sorted.is_floating_point() ? result_type(sorted, values)
                                                    : promoteTypes(sorted.dtype(), values.dtype()),
                         right);
}

}  // namespace

Tensor searchsorted(const Tensor& sorted, const Tensor& values, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  detail::check_defined("searchsorted", sorted);
  detail::check_defined("searchsorted", values);
  detail::check_same_device("searchsorted", sorted.device(), values.device());
  check_side(side, right);
  const std::size_t rank = sorted.sizes().size();
  if (rank == 0 ||
      (rank > 1 && (values.dim() != sorted.dim() ||
                    values.sizes().slice(0, rank - 1) != sorted.sizes().slice(0, rank - 1)))) {
    fail("searchsorted: the sorted tensor {} must be a vector, or match {} but for the last dim",
         sorted.sizes(), values.sizes());
  }
  const std::int64_t length = sorted.size(-1);
  if (out_int32 && !Scalar(length).fits<std::int32_t>())
    fail("searchsorted: int32 cannot hold positions up to {}", length);
  const Tensor& order = detail::given(sorter);
  const bool has_sorter = order.defined();
  if (has_sorter && !order.is_same_size(sorted))
    fail("searchsorted: the sorter is {}, but the sorted tensor is {}", order.sizes(),
         sorted.sizes());

  Tensor indices = search_exactly(has_sorter ? sorted.gather(-1, order) : sorted, values,
                                  right || side == "right");
  if (out_int32) return indices.to(kInt);
  return indices;
}

Tensor searchsorted(const Tensor& sorted, const Scalar& value, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  detail::check_defined("searchsorted", sorted);
  const auto search = [&](const Tensor& query, bool after) {
    return searchsorted(sorted, query, out_int32, after, side, sorter);
  };
  const bool needs_double = isIntegralType(sorted.dtype(), false) && value.isFloatingPoint();
  const ScalarType dtype = needs_double ? kDouble : result_type(sorted, value);
  if (visit_dtype(dtype, [&]<class T>() { return value.fits<T>(); }))
    return search(sorted.new_full({}, value, dtype), right);
  // The value lies between the dtype's last finite number and anything beyond.
  const bool is_high = value.toDouble() > 0;
  const Scalar last = detail::finite_limit(dtype, is_high);
  check_side(side, right);
  side.reset();
  return search(sorted.new_full({}, last, dtype), is_high);
}

Tensor& searchsorted_out(Tensor& out, const Tensor& sorted, const Tensor& values, bool out_int32,
                         bool right, std::optional<std::string_view> side,
                         const std::optional<Tensor>& sorter) {
  return detail::copy_to_output("searchsorted", out,
                                searchsorted(sorted, values, out_int32, right, side, sorter));
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  detail::check_defined("bucketize", boundaries);
  if (boundaries.dim() != 1)
    fail("bucketize: the boundaries must be a vector, not {}", boundaries.sizes());
  return searchsorted(boundaries, self, out_int32, right);
}

}  // namespace tenon
