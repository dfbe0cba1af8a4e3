#pragma once

#include <string_view>
#include <vector>

#include "../core/tensor.h"

namespace tenon {

/// Sums products of elements by Einstein's notation: `"ij,jk->ik"` is a matrix product.
///
/// Each operand has a letter per dim, and perhaps a `...` for its other dims. Dims with one letter
/// match, or have size 1 and broadcast; within an operand they take its diagonal. Letters that the
/// output lacks are summed. With no `->`, the output is the `...` and then the letters that occur
/// once, in alphabetical order.
///
/// Dtypes promote. The result's dims may lie in memory in any order, and it is a view if there is
/// one operand and no letter is summed. `path` overrides the order of contractions that
/// `einsum_order` shows.
Tensor einsum(std::string_view equation, TensorList operands,
              OptionalIntArrayRef path = std::nullopt);

struct EinsumOrder {
  /// Two positions in the list of operands per step, which removes them and appends its result.
  std::vector<std::int64_t> path;
  double multiply_adds = 0;
  /// In elements, among the results of all steps.
  double largest_result = 0;
};

/// The order that `einsum` takes, or the cost of the `path` given. It reads only sizes, so the
/// operands may be on the meta device. For up to 8 operands no order takes fewer multiply-adds; for
/// more, the first steps are greedy.
EinsumOrder einsum_order(std::string_view equation, TensorList operands,
                         OptionalIntArrayRef path = std::nullopt);

}  // namespace tenon
