#include <tenon/ops/literal.h>

#include "front/operands.h"

namespace tenon {

namespace {

/// Calls `visit` with each number in row-major order. Throws unless the braces have `sizes`.
template <class Visit>
void visit_numbers(const TensorLiteral& literal, IntArrayRef sizes, const Visit& visit) {
  const std::optional<Scalar>& value = literal.value();
  if (value.has_value() != sizes.empty()) {
    fail("tensor: the braces are ragged: a number stands beside a list");
  }
  if (value) {
    visit(literal, *value);
    return;
  }
  if (std::cmp_not_equal(literal.items().size(), sizes[0])) {
    fail("tensor: the braces are ragged: lists of {} and {} stand at the same depth", sizes[0],
         literal.items().size());
  }
  for (const TensorLiteral& item : literal.items()) visit_numbers(item, sizes.slice(1), visit);
}

/// Without `options`, the result has the promoted dtype of the numbers in `values`.
Tensor build_literal(const TensorLiteral& values, std::optional<TensorOptions> options) {
  DimVector sizes;
  for (const TensorLiteral* level = &values; !level->value(); level = level->items().data()) {
    sizes.push_back(static_cast<std::int64_t>(level->items().size()));
    if (level->items().empty()) break;
  }
  ScalarType promoted = product(sizes) == 0 ? kFloat : kBool;
  visit_numbers(values, sizes, [&](const TensorLiteral& number, const Scalar&) {
    if (!options || !options->has_dtype()) promoted = promoteTypes(promoted, number.dtype());
  });

  const TensorOptions resolved =
      options ? detail::add_literal_dtype(*options, promoted) : dtype(promoted);
  const Tensor result =
      detail::new_tensor(sizes.empty() ? DimVector{1} : sizes, resolved.dtype(), kCPU);
  std::byte* element = result.impl().data();
  visit_numbers(values, sizes, [&](const TensorLiteral&, const Scalar& value) {
    value.write("tensor", result.dtype(), element);
    element += result.element_size();
  });
  return result.to(resolved);
}

}  // namespace

Tensor tensor(const TensorLiteral& values) { return build_literal(values, std::nullopt); }
Tensor tensor(const TensorLiteral& values, TensorOptions options) {
  return build_literal(values, options);
}

}  // namespace tenon
