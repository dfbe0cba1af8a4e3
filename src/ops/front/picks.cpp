#include "picks.h"

#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/front/reduction.h>

#include <algorithm>

#include "checks.h"
#include "operands.h"

namespace tenon::detail {

namespace {

/// Puts the levels in the memory order of the first operand that does not repeat: the dense one,
/// the index, or else the indexed one.
void follow_layout(LoopNest& dims, std::int64_t step) {
  for (const std::size_t lead : {0, 2}) {
    if (std::none_of(dims.begin(), dims.end(),
                     [&](const LoopDim& dim) { return dim.strides[lead] == 0; }))
      return plan::sort_levels(dims, lead);
  }
  const auto reach = [step](const LoopDim& dim) {
    return std::abs(dim.strides[1] != 0 ? dim.strides[1] : step);
  };
  dims.sort([&](const LoopDim& a, const LoopDim& b) { return reach(a) < reach(b); });
}

}  // namespace

// Seen as unsigned, a negative index is too large, so one pass checks both bounds.
bool all_below(const Tensor& index, std::int64_t size) {
  return reduce_to_scalar(ops::amax, index, kUInt64, kUInt64).converted<std::uint64_t>() <
         static_cast<std::uint64_t>(size);
}

Tensor without_repeats(const Tensor& tensor) {
  DimVector sizes(tensor.sizes());
  for (std::size_t d = 0; d < sizes.size(); ++d) sizes[d] = tensor.strides()[d] == 0 ? 1 : sizes[d];
  return tensor.as_strided(sizes, tensor.strides());
}

Picks::Picks(Tensor chosen, const Tensor& self, std::size_t along)
    : sizes(chosen.sizes()), index(std::move(chosen)), along_(along) {
  aim_at(self);
}

void Picks::aim_at(const Tensor& self) {
  strides = self.strides();
  if (self.dim() > 0) {
    step = std::exchange(strides[along_], 0);
    extent = self.sizes()[along_];
  }
  while (strides.size() < sizes.size()) strides.push_back(0);
}

bool Picks::covers_dim() const {
  std::int64_t length = 0;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (strides[d] != 0 || sizes[d] == 1) continue;
    if (length != 0) return false;
    length = sizes[d];
  }
  return length != 0 && extent != 0 && extent / 8 <= length;
}

Picks Picks::elements(const char* op, const Tensor& self, std::int64_t dim, const Tensor& index) {
  check_defined(op, self);
  check_defined(op, index);
  const std::size_t along = wrap_dim(op, dim, self.sizes().size());
  // A 0-d tensor counts as a vector of one.
  bool fits = std::max<std::int64_t>(index.dim(), 1) == std::max<std::int64_t>(self.dim(), 1);
  if (!fits && index.numel() > 0)
    fail("{}: the index {} needs as many dims as the tensor {}", op, index.sizes(), self.sizes());
  for (std::size_t d = 0; fits && d < self.sizes().size(); ++d)
    fits = d == along || index.sizes()[d] <= self.sizes()[d];
  if (!fits && index.numel() > 0)
    fail("{}: the index {} does not fit in {} outside dim {}", op, index.sizes(), self.sizes(),
         along);
  return {checked_index(op, index, self, along), self, along};
}

Picks Picks::slices(const char* op, const Tensor& self, std::int64_t dim, const Tensor& index,
                    Negatives negatives) {
  check_defined(op, self);
  const std::size_t along = wrap_dim(op, dim, self.sizes().size());
  if (index.dim() > 1) fail("{}: the index must be a vector, not {}", op, index.sizes());
  Picks picks(checked_index(op, index, self, along, negatives), self, along);
  if (self.dim() == 0) return picks;
  picks.sizes = self.sizes();
  picks.sizes[along] = picks.index.numel();
  picks.trailing = picks.sizes.size() - along - 1;
  return picks;
}

std::int64_t Picks::index_stride(std::size_t dim) const {
  const IntArrayRef spanned(sizes.begin(), sizes.size() - trailing);
  return dim < spanned.size() ? plan::broadcast_stride(index.geometry(), spanned, dim) : 0;
}

Tensor checked_index(const char* op, const Tensor& index, const Tensor& self, std::size_t dim,
                     Negatives negatives) {
  check_defined(op, index);
  if (index.dtype() != kLong && index.dtype() != kInt && index.numel() > 0)
    fail("{}: an index must be int64 or int32, not {}", op, index.dtype());
  if (!index.is_cpu()) check_same_device(op, index.device(), self.device());
  if (!index.is_contiguous() && index.numel() > 0) {
    const Tensor distinct = without_repeats(index);
    if (distinct.numel() < index.numel())
      return checked_index(op, distinct, self, dim, negatives).expand(index.sizes());
  }
  const bool is_ready = index.dtype() == kLong && index.device() == self.device();
  Tensor ready = is_ready ? index : index.to(self.device(), kLong);
  if (index.numel() == 0 || index.is_meta()) return ready;
  const std::int64_t size = self.dim() == 0 ? 1 : self.sizes()[dim];
  if (all_below(index, size)) return ready;
  const auto lowest = index.min().item<std::int64_t>();
  const auto highest = index.max().item<std::int64_t>();
  if (highest >= size || lowest < (negatives == Negatives::Refuse ? 0 : -size)) {
    fail("{}: index {} is out of range for dim {} of {}", op, highest >= size ? highest : lowest,
         dim, self.sizes());
  }
  return ready.add(ready < 0, size);
}

void run_picks(const IndexOp& op, const Tensor& dense, const Tensor& self, const Picks& picks,
               bool rounds_once) {
  const Kernel<IndexArgs>& kernel = op.kernel(self.device(), dense.dtype());
  LoopNest dims;
  std::size_t ordered_levels = 0;
  for (std::size_t d = picks.sizes.size(); d-- > 0;) {
    if (picks.sizes[d] == 0) return;
    if (picks.sizes[d] == 1) continue;
    LoopDim& dim = dims.grow();
    dim.size = picks.sizes[d];
    dim.strides[0] =
        plan::broadcast_stride(dense.geometry(), picks.sizes, d) * dense.element_size();
    dim.strides[1] = picks.strides[d] * self.element_size();
    dim.strides[2] = picks.index_stride(d) * 8;
    dim.strides[3] = 0;
    if (picks.strides[d] == 0) ++ordered_levels;
  }
  const std::int64_t step = picks.step * self.element_size();
  if (ordered_levels <= 1 && (!dense.is_contiguous() || dense.numel() < point_count(dims)))
    follow_layout(dims, step);
  plan::merge_levels<3>(dims);
  kernel.run(kernel,
             {dense.dtype(), dense.impl().data(), self.impl().data(), picks.index.impl().data(),
              step, dims, picks.covers_dim() ? picks.extent : 0, rounds_once});
}

Tensor gather_picks(const Tensor& self, const Picks& picks) {
  Tensor result = new_tensor(picks.sizes, self.dtype(), self.device());
  run_picks(ops::gather, result, self, picks);
  return result;
}

}  // namespace tenon::detail
