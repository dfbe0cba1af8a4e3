#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/einsum.h>
#include <tenon/ops/reduce.h>

#include <algorithm>

#include "../plan/einsum_equation.h"
#include "front/checks.h"
#include "front/contract.h"
#include "front/operands.h"

namespace tenon {

namespace {

using plan::label_bit, plan::LabelSet;

/// A tensor with a distinct label for each dim.
struct Labelled {
  LabelSet set() const {
    LabelSet all = 0;
    for (const std::uint8_t label : labels) all |= label_bit(label);
    return all;
  }
  std::int64_t dim_of(std::uint8_t label) const {
    return std::find(labels.begin(), labels.end(), label) - labels.begin();
  }

  /// Those of `labels` that are in `wanted`, in memory order.
  RankVector<std::uint8_t> among(LabelSet wanted) const {
    RankVector<std::uint8_t> found;
    for (const std::uint8_t label : labels) {
      if ((wanted & label_bit(label)) != 0) found.push_back(label);
    }
    if (!tensor.is_contiguous()) {
      const auto stride = [&](std::uint8_t label) {
        return std::abs(tensor.strides()[dim_of(label)]);
      };
      found.sort([&](std::uint8_t a, std::uint8_t b) { return stride(a) > stride(b); });
    }
    return found;
  }

  /// Whether these labels, outermost first, span one dense run.
  bool is_dense_over(ArrayRef<std::uint8_t> run) const {
    std::int64_t expected = 1;
    for (std::size_t i = run.size(); i-- > 0; expected *= tensor.size(dim_of(run[i]))) {
      if (tensor.stride(dim_of(run[i])) != expected) return false;
    }
    return true;
  }

  /// A view with a dim for each of `order`, of size 1 where this has none.
  Tensor arranged(ArrayRef<std::uint8_t> order) const {
    if (order == labels) return tensor;
    DimVector sizes;
    DimVector strides;
    for (const std::uint8_t label : order) {
      const std::int64_t dim = dim_of(label);
      sizes.push_back(dim < tensor.dim() ? tensor.sizes()[dim] : 1);
      strides.push_back(dim < tensor.dim() ? tensor.strides()[dim] : 1);
    }
    return Tensor(tensor.impl().view({sizes, strides}, tensor.storage_offset(), tensor.dtype()));
  }

  /// Sums over the labels that are not `kept`.
  void keep_only(LabelSet kept, ScalarType dtype) {
    DimVector dims;
    for (std::size_t d = labels.size(); d-- > 0;) {
      if ((kept & label_bit(labels[d])) != 0) continue;
      dims.push_back(static_cast<std::int64_t>(d));
      labels.take(d);
    }
    if (!dims.empty()) tensor = tensor.sum(dims, false, dtype);
  }

  Tensor tensor;
  RankVector<std::uint8_t> labels;
};

/// Takes the diagonal of repeated labels, and drops dims of size 1.
Labelled with_distinct_labels(const Tensor& tensor, ArrayRef<std::uint8_t> labels) {
  Labelled result;
  DimVector sizes;
  DimVector strides;
  for (std::size_t d = 0; d < labels.size(); ++d) {
    if (tensor.sizes()[d] == 1) continue;
    const auto place = static_cast<std::size_t>(result.dim_of(labels[d]));
    if (place == sizes.size()) {
      result.labels.push_back(labels[d]);
      sizes.push_back(tensor.sizes()[d]);
      strides.push_back(0);
    }
    strides[place] += tensor.strides()[d];
  }
  result.tensor = sizes.size() == labels.size() ? tensor : tensor.as_strided(sizes, strides);
  return result;
}

/// Sums `x * y` over the dims that follow those of `out`, in its dtype. It halves the outermost dim
/// until the products fit in the cache.
void sum_products_into(const Tensor& out, const Tensor& x, const Tensor& y) {
  if (x.numel() <= 1 << 15 || x.is_meta()) {
    DimVector dims;
    for (std::int64_t d = out.dim(); d < x.dim(); ++d) dims.push_back(d);
    Tensor totals = out;
    sum_out(totals, x.to(out.dtype()).mul(y.to(out.dtype())), dims);
    return;
  }
  const auto reach = [&](std::int64_t d) { return x.size(d) > 1 ? std::abs(x.stride(d)) : -1; };
  std::int64_t dim = 0;
  for (std::int64_t d = 1; d < x.dim(); ++d) dim = reach(d) > reach(dim) ? d : dim;
  const auto half = [&, middle = x.size(dim) / 2](const Tensor& whole, bool later) {
    return later ? whole.slice(dim, middle) : whole.slice(dim, 0, middle);
  };
  const bool is_kept = dim < out.dim();
  const Tensor later = is_kept ? half(out, true) : out.new_empty(out.sizes());
  sum_products_into(is_kept ? half(out, false) : out, half(x, false), half(y, false));
  sum_products_into(later, half(x, true), half(y, true));
  if (!is_kept) out.add_(later);
}

/// Contracts the labels that both have and that are not `kept`.
Labelled contract_pair(const Labelled& a, const Labelled& b, LabelSet kept, ScalarType dtype) {
  const LabelSet both = a.set() & b.set();
  const auto summed = a.among(both & ~kept);
  const auto shared = (a.tensor.numel() >= b.tensor.numel() ? a : b).among(both & kept);
  const auto only_a = a.among(~both);
  const auto only_b = b.among(~both);
  Labelled result{{}, shared};
  result.labels.append(only_a);
  result.labels.append(only_b);

  if (summed.empty()) {
    // No operand is rounded to half on its way in.
    const auto widened = [&](const Labelled& x) {
      return x.arranged(result.labels).to(x.tensor.dtype() == dtype ? dtype : toOpMathType(dtype));
    };
    result.tensor = widened(a).mul(widened(b)).to(dtype);
    return result;
  }
  // For a batch of dots that are short or scattered, products and then sums are faster, and copy
  // nothing.
  if (!shared.empty() && only_a.empty() && only_b.empty() &&
      (a.tensor.size(a.dim_of(summed.back())) < 32 || !a.is_dense_over(summed))) {
    RankVector<std::uint8_t> order = shared;
    order.append(summed);
    const Tensor x = a.arranged(order);
    const Tensor totals = x.new_empty(x.sizes().slice(0, shared.size()), toOpMathType(dtype));
    sum_products_into(totals, x, b.arranged(order));
    result.tensor = totals.to(dtype);
    return result;
  }

  const auto laid_out = [&](const Labelled& x, ArrayRef<std::uint8_t> own, DimVector& dims) {
    RankVector<std::uint8_t> order = shared;
    order.append(own);
    for (std::size_t i = 0; i < summed.size(); ++i)
      dims.push_back(std::ssize(order) + static_cast<std::int64_t>(i));
    order.append(summed);
    return x.arranged(order);
  };
  DimVector dims_a;
  DimVector dims_b;
  const Tensor lhs = laid_out(a, only_a, dims_a);
  const Tensor rhs = laid_out(b, only_b, dims_b);
  const auto plan =
      plan::plan_contraction(lhs.geometry(), rhs.geometry(), dims_a, dims_b, shared.size());
  result.tensor = detail::new_tensor(plan.result_sizes, dtype, lhs.device());
  detail::contract_into(result.tensor, lhs, rhs, plan);
  return result;
}

class Einsum {
 public:
  Einsum(std::string_view equation, TensorList operands, OptionalIntArrayRef path)
      : equation_(equation, checked_sizes(operands)), dtype_(operands[0].dtype()) {
    for (const std::uint8_t label : equation_.output) output_ |= label_bit(label);
    terms_.reserve(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      dtype_ = promoteTypes(dtype_, operands[i].dtype());
      terms_.push_back(with_distinct_labels(operands[i], equation_.inputs[i]));
    }
    LabelSet seen = 0;
    shared_ = output_;
    for (const Labelled& term : terms_) {
      shared_ |= seen & term.set();
      seen |= term.set();
    }
    if (path) {
      set_path(*path);
    } else if (terms_.size() == 2) {
      steps_.emplace_back(0, 1);
    } else {
      std::vector<LabelSet> sets;
      sets.reserve(terms_.size());
      for (const Labelled& term : terms_) sets.push_back(term.set() & shared_);
      steps_ = plan::order_contractions(sets, output_, equation_.sizes);
    }
  }

  Tensor compute() && {
    // As in `sum`, the integers of a lone operand total as int64.
    const bool is_lone = steps_.empty();
    const ScalarType math = is_lone ? ops::sum.result_dtype(dtype_) : toOpMathType(dtype_);
    // With only dims of size 1 to sum, `keep_only` returns a view of the operand.
    const bool keeps_all_labels = (terms_[0].set() & ~shared_) == 0;
    for (Labelled& term : terms_) {
      Tensor& tensor = term.tensor;
      // Two narrow operands must not be multiplied in a narrower category or width than the result.
      if (terms_.size() > 2 && tensor.dtype() != dtype_ && toOpMathType(tensor.dtype()) != math)
        tensor = tensor.to(math);
      term.keep_only(shared_, math);
    }
    const auto& labels = equation_.inputs[0];
    const auto is_summed = [&](std::uint8_t label) { return (output_ & label_bit(label)) == 0; };
    if (is_lone && std::any_of(labels.begin(), labels.end(), is_summed))
      terms_[0].tensor =
          terms_[0].tensor.to(math, /*non_blocking=*/false, /*copy=*/keeps_all_labels);
    take_steps([&](const Labelled& a, const Labelled& b, LabelSet kept) {
      return contract_pair(a, b, kept, terms_.size() == 2 ? dtype_ : math);
    });
    return terms_[0].arranged(equation_.output);
  }

  EinsumOrder describe() && {
    EinsumOrder order;
    for (const auto& [first, second] : steps_) order.path.insert(order.path.end(), {first, second});
    for (Labelled& term : terms_) term.labels = term.among(shared_);
    take_steps([&](const Labelled& a, const Labelled& b, LabelSet kept) {
      const LabelSet all = a.set() | b.set();
      order.multiply_adds += plan::label_volume(all, equation_.sizes);
      order.largest_result =
          std::max(order.largest_result, plan::label_volume(all & kept, equation_.sizes));
      Labelled result;
      for (std::uint8_t label = 0; label < plan::kMostLabels; ++label) {
        if ((all & kept & label_bit(label)) != 0) result.labels.push_back(label);
      }
      return result;
    });
    return order;
  }

 private:
  static std::vector<IntArrayRef> checked_sizes(TensorList operands) {
    if (operands.empty()) fail("einsum: there are no operands");
    std::vector<IntArrayRef> sizes;
    sizes.reserve(operands.size());
    for (const Tensor& operand : operands) {
      detail::check_defined("einsum", operand);
      detail::check_same_device("einsum", operands[0].device(), operand.device());
      sizes.push_back(operand.sizes());
    }
    return sizes;
  }

  void set_path(IntArrayRef path) {
    auto left = static_cast<std::int64_t>(terms_.size());
    if (std::ssize(path) != 2 * (left - 1))
      fail("einsum: the path {} is not {} pairs", path, left - 1);
    for (std::size_t i = 0; i < path.size(); i += 2, --left) {
      const auto [low, high] = std::minmax(path[i], path[i + 1]);
      if (low < 0 || low == high || high >= left)
        fail("einsum: step {} of the path {} does not name two of {} operands", i / 2, path, left);
      steps_.emplace_back(path[i], path[i + 1]);
    }
  }

  /// The labels of the output, and of all terms but these.
  LabelSet needed_beside(std::size_t first, std::size_t second) const {
    LabelSet needed = output_;
    for (std::size_t i = 0; i < terms_.size(); ++i)
      needed |= i == first || i == second ? 0 : terms_[i].set();
    return needed;
  }

  void take_steps(const auto& contract) {
    for (const auto& [first, second] : steps_) {
      plan::replace_pair(terms_, first, second,
                         contract(terms_[first], terms_[second], needed_beside(first, second)));
    }
  }

  plan::EinsumEquation equation_;
  ScalarType dtype_;
  LabelSet output_ = 0;
  /// The labels of the output, and those that several operands have.
  LabelSet shared_ = 0;
  std::vector<Labelled> terms_;
  std::vector<std::pair<std::int64_t, std::int64_t>> steps_;
};

}  // namespace

Tensor einsum(std::string_view equation, TensorList operands, OptionalIntArrayRef path) {
  return Einsum(equation, operands, path).compute();
}

EinsumOrder einsum_order(std::string_view equation, TensorList operands, OptionalIntArrayRef path) {
  return Einsum(equation, operands, path).describe();
}

}  // namespace tenon
