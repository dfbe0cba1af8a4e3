// A float that takes many terms, one at a time, drifts. So they are added in a wider copy: by the
// kernel if the picks cover one dim, and else here, of the whole destination or the picked parts.

#include <tenon/ops/arithmetic.h>
#include <tenon/ops/front/reduction.h>
#include <tenon/ops/range.h>
#include <tenon/ops/unique.h>

#include <bit>

#include "picks.h"
#include "window.h"
#include "writes.h"

namespace tenon::detail {

namespace {

/// Sorting an entry of an index costs as much as converting this many elements.
constexpr std::int64_t kSortCost = 32;

/// How many terms an element of `self` can take directly, within the bounds on accuracy.
std::int64_t safe_term_count(const IndexOp& op, const Tensor& self, const Tensor& source) {
  if (source.dtype() != self.dtype()) return 0;
  if (self.dtype() == kFloat && &op == &ops::scatter_add) return 16;
  const bool rounds = &op == &ops::scatter_add || &op == &ops::scatter_prod;
  return rounds && isReducedFloatingType(self.dtype()) ? 1
                                                       : std::numeric_limits<std::int64_t>::max();
}

void combine_into_doubles(const IndexOp& op, const Tensor& totals, const Picks& picks,
                          const Tensor& source) {
  const bool adds = &op == &ops::scatter_add;
  run_picks(adds ? ops::scatter_add_wide : op, source.to(adds ? kFloat : kDouble), totals, picks);
}

/// Moves into the index every stride along which it varies, so that equal indices pick the same
/// elements.
Picks with_absolute_index(Picks picks) {
  if (!picks.index.is_contiguous()) picks.index = without_repeats(picks.index);
  for (std::size_t d = 0; d < picks.sizes.size(); ++d) {
    if (picks.sizes[d] == 1 || picks.strides[d] == 0 || picks.index_stride(d) == 0) continue;
    DimVector shape(picks.sizes.size() - picks.trailing - d, 1);
    shape[0] = picks.sizes[d];
    const Tensor offsets = arange(picks.sizes[d], picks.index.options()).mul_(picks.strides[d]);
    picks.index = add(offsets.view(shape), picks.index, std::exchange(picks.step, 1));
    picks.strides[d] = 0;
    picks.extent = 0;
  }
  return picks;
}

/// At least the most times that any value occurs: values that share their low bits count as one.
std::int64_t multiplicity_bound(const Tensor& index) {
  const auto buckets =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(index.numel())));
  return reduce_to_scalar(ops::amax, index.flatten().bitwise_and(buckets - 1).bincount(), kLong,
                          kLong)
      .toLong();
}

void combine_in_picked_parts(const IndexOp& op, const Tensor& self, Picks picks,
                             const Tensor& source) {
  const auto [distinct, places, unused] = _unique2(picks.index, true, /*return_inverse=*/true);
  Picks parts;
  parts.index = distinct;
  parts.step = picks.step;
  parts.sizes.push_back(distinct.numel());
  parts.strides.push_back(0);
  for (std::size_t d = 0; d < picks.sizes.size(); ++d) {
    if (picks.strides[d] == 0) continue;
    parts.sizes.push_back(picks.sizes[d]);
    parts.strides.push_back(picks.strides[d]);
    ++parts.trailing;
  }
  const std::int64_t part_size = product(IntArrayRef(parts.sizes).slice(1));
  const Tensor totals = gather_picks(self, parts).to(kDouble);
  picks.index = places;
  picks.step = part_size;
  picks.extent = distinct.numel();
  for (std::size_t d = 0, next = 1; d < picks.sizes.size(); ++d) {
    if (picks.strides[d] != 0) picks.strides[d] = totals.strides()[next++];
  }
  combine_into_doubles(op, totals, picks, source);
  run_picks(ops::scatter, totals.to(self.dtype()), self, parts);
}

void combine_in_whole(const IndexOp& op, const Tensor& self, const Picks& picks,
                      const Tensor& source) {
  const Reach reach = checked_reach(self.geometry(), self.dtype());
  const Tensor room = new_tensor({reach.high - reach.low + 1}, kDouble, self.device());
  const Window totals(room, self.geometry(), -reach.low);
  copy_elements(*totals, self);
  combine_into_doubles(op, *totals, picks, source);
  copy_elements(self, *totals);
}

}  // namespace

void scatter_picks(const IndexOp& op, const Tensor& self, const Picks& picks,
                   const Tensor& source) {
  if (shares_memory(self, source)) return scatter_picks(op, self, picks, source.clone());
  if (shares_memory(self, picks.index)) {
    Picks safe = picks;
    safe.index = picks.index.clone();
    return scatter_picks(op, self, safe, source);
  }
  const std::int64_t count = product(picks.sizes);
  if (count == 0 || self.is_meta()) return;
  std::int64_t most_terms = 1;
  for (std::size_t d = 0; d < picks.sizes.size(); ++d)
    most_terms *= picks.strides[d] == 0 ? picks.sizes[d] : 1;
  const std::int64_t safe_terms = safe_term_count(op, self, source);
  if (most_terms <= safe_terms) return run_picks(op, source, self, picks);

  const std::int64_t entries =
      (picks.index.is_contiguous() ? picks.index : without_repeats(picks.index)).numel();
  const bool kernel_can = picks.covers_dim() && source.dtype() == self.dtype();
  if (kernel_can && (safe_terms == 1 || entries * 8 > count))
    return run_picks(op, source, self, picks, /*rounds_once=*/true);
  const Reach reach = checked_reach(self.geometry(), self.dtype());
  const std::int64_t span = reach.high - reach.low;
  if (!kernel_can && (span <= count / 8 || (span / kSortCost <= entries && entries * 8 > count)))
    return combine_in_whole(op, self, picks, source);
  // The index is small beside the work, so it pays to learn whether any of this is needed.
  const Picks absolute = with_absolute_index(picks);
  std::int64_t repeats = 1;
  for (std::size_t d = 0; d < picks.sizes.size(); ++d)
    repeats *= absolute.strides[d] == 0 && absolute.index_stride(d) == 0 ? picks.sizes[d] : 1;
  if (multiplicity_bound(absolute.index) * repeats <= safe_terms)
    return run_picks(op, source, self, picks);
  if (kernel_can) return run_picks(op, source, self, picks, /*rounds_once=*/true);
  combine_in_picked_parts(op, self, absolute, source);
}

}  // namespace tenon::detail
