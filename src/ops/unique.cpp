#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/unique.h>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

constinit SortOp ops::sort_lines("sort_lines");

namespace {

/// The runs of equal entries in a sorted series.
class Runs {
 public:
  /// `sorted` is a vector, or a matrix whose rows are the entries.
  explicit Runs(const Tensor& sorted)
      : count_(sorted.size(0)), starts_(sorted.new_ones({count_ + 1}, kBool)) {
    if (count_ < 2) return;
    Tensor inner = starts_.narrow(0, 1, count_ - 1);
    const Tensor later = sorted.narrow(0, 1, count_ - 1);
    const Tensor earlier = sorted.narrow(0, 0, count_ - 1);
    sorted.dim() == 1 ? ne_out(inner, later, earlier) : inner.copy_(ne(later, earlier).any(1));
  }

  /// The first element of each run in `series`.
  Tensor firsts(const Tensor& series) const {
    return series.masked_select(starts_.narrow(0, 0, count_));
  }

  /// The run of each entry, where `order` had them before they were sorted.
  Tensor numbers(const Tensor& order) const {
    Tensor result = order.new_empty({count_});
    detail::run_picks(ops::scatter, starts_.narrow(0, 0, count_).cumsum(0).sub_(1), result,
                      {order, result, 0});
    return result;
  }

  Tensor lengths() const {
    const Tensor bounds = starts_.nonzero().squeeze(1);
    return bounds.slice(0, 1) - bounds.slice(0, 0, -1);
  }

 private:
  std::int64_t count_;
  /// True where a run starts, and at the end.
  Tensor starts_;
};

/// Bytes are counted, not sorted.
std::tuple<Tensor, Tensor, Tensor> unique_bytes(const Tensor& self, bool return_inverse,
                                                bool return_counts) {
  const Tensor numbers = self.flatten().to(kByte);
  const Tensor counts = bincount(numbers);
  const Tensor occurs = counts != 0;
  return {occurs.nonzero().squeeze(1).to(self.dtype()),
          return_inverse
              ? occurs.cumsum(0).sub_(1).index_select(0, numbers.to(kLong)).view(self.sizes())
              : counts.new_empty({0}),
          return_counts ? counts.masked_select(occurs) : counts.new_empty({0})};
}

/// Adds 1 to the bin of each of `numbers`, which are converted a cached piece at a time.
void count_into(const Tensor& bins, const Tensor& numbers) {
  constexpr std::int64_t kPiece = 4096;
  const Tensor one = bins.new_ones({});
  for (std::int64_t first = 0; first < numbers.numel(); first += kPiece) {
    const Tensor piece =
        (numbers.numel() > kPiece ? numbers.slice(0, first, first + kPiece) : numbers).to(kLong);
    detail::run_picks(ops::scatter_add, one, bins, {piece, bins, 0});
  }
}

}  // namespace

Tensor unique(const Tensor& self) { return std::get<0>(_unique2(self)); }

std::tuple<Tensor, Tensor, Tensor> _unique2(const Tensor& self, bool /*sorted*/,
                                            bool return_inverse, bool return_counts) {
  detail::check_has_data("unique", self);
  if ((self.dtype() == kBool || self.dtype() == kByte) && self.numel() > 256)
    return unique_bytes(self, return_inverse, return_counts);
  const auto [values, order] = self.flatten().sort();
  const Runs runs(values);
  return {runs.firsts(values),
          return_inverse ? runs.numbers(order).view(self.sizes()) : order.new_empty({0}),
          return_counts ? runs.lengths() : order.new_empty({0})};
}

std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, std::int64_t dim, bool /*sorted*/,
                                              bool /*return_inverse*/, bool /*return_counts*/) {
  detail::check_has_data("unique_dim", self);
  const std::int64_t count = self.sizes()[existing_dim("unique_dim", dim, self.sizes().size())];
  const Tensor order = self.new_empty({count}, kLong);
  if (count == 0) return {self.clone(), order, order.clone()};
  if (self.numel() == 0)
    fail("unique_dim: the slices of {} along dim {} are empty", self.sizes(), dim);
  const Tensor rows = self.movedim(dim, 0).reshape({count, -1});
  const std::int64_t item = self.element_size();
  const Kernel<SortArgs>& kernel = ops::sort_lines.kernel(self.device(), self.dtype());
  kernel.run(kernel, {self.dtype(),
                      nullptr,
                      order.impl().data(),
                      rows.impl().data(),
                      {rows.size(1), {0, 0, rows.stride(1) * item}},
                      LoopDim{count, {0, 8, rows.stride(0) * item}},
                      0,
                      count,
                      false});
  const Tensor sorted = rows.index_select(0, order);
  const Runs runs(sorted);
  const Tensor kept = runs.firsts(order);
  const bool sorted_is_result = kept.numel() == count && (dim == 0 || dim == -self.dim());
  return {sorted_is_result ? sorted.view(self.sizes()) : self.index_select(dim, kept),
          runs.numbers(order), runs.lengths()};
}

Tensor bincount(const Tensor& self, const std::optional<Tensor>& weights, std::int64_t minlength) {
  detail::check_has_data("bincount", self);
  if (self.dim() != 1 || !isIntegralType(self.dtype(), false))
    fail("bincount: expected a vector of integers, got {} {}", self.dtype(), self.sizes());
  if (minlength < 0) fail("bincount: minlength cannot be negative: {}", minlength);
  const Tensor& terms = detail::given(weights);
  const bool is_weighted = terms.defined();
  if (is_weighted && !terms.is_same_size(self))
    fail("bincount: the weights are {}, but the numbers are {}", terms.sizes(), self.sizes());
  const ScalarType dtype = !is_weighted ? kLong : terms.dtype() == kFloat ? kFloat : kDouble;
  if (self.numel() == 0) return self.new_zeros({minlength}, kLong);
  // Seen as unsigned, a negative number is larger than any other. Narrower ones are faster read
  // twice than widened.
  const bool is_wide = self.element_size() == 8;
  const auto extreme = [&](const ReduceOp& op) {
    return reduce_to_scalar(op, self, is_wide ? kUInt64 : self.dtype(), kLong).toLong();
  };
  const std::int64_t highest = extreme(ops::amax);
  const std::int64_t lowest = !is_wide && isSignedType(self.dtype()) ? extreme(ops::amin) : highest;
  if (lowest < 0 || highest == std::numeric_limits<std::int64_t>::max())
    fail("bincount: {} cannot be counted; numbers start at 0", lowest < 0 ? lowest : highest);
  Tensor bins = self.new_zeros({std::max(minlength, highest + 1)}, dtype);
  if (is_weighted) {
    detail::check_same_device("bincount", self.device(), terms.device());
    detail::scatter_picks(ops::scatter_add, bins, {self.to(kLong), bins, 0}, terms.to(dtype));
  } else {
    count_into(bins, self);
  }
  return bins;
}

TENON_METHOD(bincount, (const std::optional<Tensor>& weights, std::int64_t minlength),
             (weights, minlength))

}  // namespace tenon
