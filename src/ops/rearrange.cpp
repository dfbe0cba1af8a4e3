#include <tenon/ops/create.h>
#include <tenon/ops/rearrange.h>

#include <algorithm>

#include "../plan/layout.h"
#include "front/forms.h"
#include "front/window.h"

namespace tenon {

constinit Op<BandArgs> ops::band("band");

namespace {

std::int64_t repeated_size(const char* op, std::int64_t size, std::int64_t count) {
  if (count < 0 || __builtin_mul_overflow(size, count, &size))
    fail("{}: cannot repeat {} times", op, count);
  return size;
}

/// Writes to `out`, which may be `self`, the part on one side of a diagonal.
void keep_triangle(const char* op, const Tensor& out, const Tensor& self, std::int64_t offset,
                   bool lower) {
  if (self.dim() < 2) fail("{}: expected at least 2 dims, got {}", op, self.sizes());
  if (!out.is_contiguous()) {
    const Tensor dense = self.contiguous();
    keep_triangle(op, dense, dense, offset, lower);
    out.copy_(dense);
    return;
  }
  const Kernel<BandArgs>& kernel = ops::band.kernel(self.device(), self.dtype());
  if (self.numel() == 0) return;
  const std::int64_t rows = self.size(-2);
  const std::int64_t cols = self.size(-1);
  offset = std::clamp(offset, -rows, cols);
  const Tensor& input = self.is_contiguous() ? self : out.copy_(self);
  kernel.run(kernel, {self.dtype(), out.impl().data(), input.impl().data(),
                      product(self.sizes().slice(0, self.dim() - 2)), rows, cols,
                      lower ? -rows : offset, lower ? offset : cols});
}

Tensor new_triangle(const char* op, const Tensor& self, std::int64_t offset, bool lower) {
  detail::check_defined(op, self);
  Tensor result = detail::new_tensor(self.sizes(), self.dtype(), self.device());
  keep_triangle(op, result, self, offset, lower);
  return result;
}

}  // namespace

Tensor tile(const Tensor& self, IntArrayRef counts) {
  DimVector all_counts(counts);
  while (all_counts.size() < self.sizes().size()) all_counts.insert(0, 1);
  const std::size_t lead = all_counts.size() - self.sizes().size();
  // The result, seen with each dim split into (repetition, entry), is a broadcast of `self`.
  DimVector sizes;
  DimVector split_sizes;
  DimVector split_strides;
  for (std::size_t d = 0; d < all_counts.size(); ++d) {
    const std::int64_t size = d < lead ? 1 : self.sizes()[d - lead];
    sizes.push_back(repeated_size("tile", size, all_counts[d]));
    if (all_counts[d] != 1) {
      split_sizes.push_back(all_counts[d]);
      split_strides.push_back(0);
    }
    if (size != 1) {
      split_sizes.push_back(size);
      split_strides.push_back(self.strides()[d - lead]);
    }
  }
  Tensor result = self.new_empty(sizes);
  if (result.numel() == 0) return result;
  detail::copy_elements(
      *detail::Window(result, {split_sizes, plan::row_major_strides(split_sizes)}),
      *detail::Window(self, {split_sizes, split_strides}));
  return result;
}

Tensor Tensor::repeat(IntArrayRef counts) const {
  if (counts.size() < sizes().size())
    fail("repeat: the counts {} are fewer than the dims of {}", counts, sizes());
  return tile(counts);
}

Tensor repeat_interleave(const Tensor& self, std::int64_t count, std::optional<std::int64_t> dim) {
  const Tensor source = dim ? self : self.flatten();
  const auto along = static_cast<std::int64_t>(
      existing_dim("repeat_interleave", dim.value_or(0), source.sizes().size()));
  repeated_size("repeat_interleave", source.size(along), count);
  DimVector sizes(source.sizes());
  sizes.insert(along + 1, count);
  return source.unsqueeze(along + 1)
      .expand(sizes)
      .clone(MemoryFormat::Contiguous)
      .flatten(along, along + 1);
}

Tensor repeat_interleave(const Tensor& counts) {
  detail::check_has_data("repeat_interleave", counts);
  if (counts.dim() != 1 || (counts.dtype() != kLong && counts.dtype() != kInt)) {
    fail("repeat_interleave: the counts must be a vector of int64 or int32, not {} {}",
         counts.dtype(), counts.sizes());
  }
  if (counts.numel() == 0) return counts.clone();
  const Tensor ends = counts.cumsum(0);
  if (counts.min().item<std::int64_t>() < 0 || ends.min().item<std::int64_t>() < 0)
    fail("repeat_interleave: a count is negative, or their sum is too large");
  // A position's entry is the number of runs that end at or before it.
  const auto total = ends[-1].item<std::int64_t>();
  return ends.bincount().narrow(0, 0, total).cumsum(0, counts.dtype());
}

Tensor repeat_interleave(const Tensor& self, const Tensor& counts, std::optional<std::int64_t> dim,
                         std::optional<std::int64_t> output_size) {
  const Tensor source = dim ? self : self.flatten();
  const std::int64_t size =
      source.sizes()[existing_dim("repeat_interleave", dim.value_or(0), source.sizes().size())];
  if (counts.dim() > 1 || (counts.numel() != 1 && counts.numel() != size))
    fail("repeat_interleave: {} is not one count, or one for each of {} entries", counts.sizes(),
         size);
  const Tensor positions = repeat_interleave(counts.expand({size}));
  if (output_size && *output_size != positions.numel())
    fail("repeat_interleave: the counts add up to {}, not to {}", positions.numel(), *output_size);
  return source.index_select(dim.value_or(0), positions);
}

Tensor flip(const Tensor& self, IntArrayRef dims) {
  const DimSet flipped("flip", dims, self.sizes().size());
  Tensor result = empty_like(self);
  detail::Window reversed(self);
  for (std::size_t d = 0; d < self.sizes().size(); ++d) {
    if (flipped.contains(d)) reversed.take(d, self.sizes()[d] - 1, self.sizes()[d], -1);
  }
  detail::copy_elements(result, *reversed);
  return result;
}

Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims) {
  if (dims.empty() && shifts.size() == 1)
    return roll(self.flatten(), shifts, {0}).view(self.sizes());
  if (dims.empty() || shifts.size() != dims.size())
    fail("roll: expected a shift for each dim, got {} for {}", shifts, dims);
  if (self.numel() == 0) return self.clone();
  Tensor result = self;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::size_t dim = existing_dim("roll", dims[i], self.sizes().size());
    const std::int64_t size = self.sizes()[dim];
    const std::int64_t cut = (size - shifts[i] % size) % size;
    const Tensor source =
        std::exchange(result, detail::new_tensor(self.sizes(), self.dtype(), self.device()));
    const auto move = [&](std::int64_t to, std::int64_t from, std::int64_t count) {
      detail::copy_elements(*detail::Window(result).take(dim, to, count),
                            *detail::Window(source).take(dim, from, count));
    };
    move(0, cut, size - cut);
    move(size - cut, 0, cut);
  }
  return result;
}

Tensor diag(const Tensor& self, std::int64_t offset) {
  if (self.dim() == 2) return self.diagonal(offset).clone();
  if (self.dim() != 1) fail("diag: expected a vector or a matrix, got {}", self.sizes());
  // A larger offset cannot be allocated either.
  constexpr std::int64_t kFarthest = std::int64_t{1} << 32U;
  const std::int64_t side = self.numel() + std::abs(std::clamp(offset, -kFarthest, kFarthest));
  Tensor result = self.new_zeros({side, side});
  result.diagonal(offset).copy_(self);
  return result;
}

Tensor tril(const Tensor& self, std::int64_t offset) {
  return new_triangle("tril", self, offset, true);
}
Tensor triu(const Tensor& self, std::int64_t offset) {
  return new_triangle("triu", self, offset, false);
}
Tensor& Tensor::tril_(std::int64_t offset) const {
  detail::check_writable("tril_", *this);
  keep_triangle("tril_", *this, *this, offset, true);
  return self();
}
Tensor& Tensor::triu_(std::int64_t offset) const {
  detail::check_writable("triu_", *this);
  keep_triangle("triu_", *this, *this, offset, false);
  return self();
}

TENON_METHOD(tile, (IntArrayRef counts), (counts))
TENON_METHOD(repeat_interleave, (std::int64_t count, std::optional<std::int64_t> dim), (count, dim))
TENON_METHOD(repeat_interleave,
             (const Tensor& counts, std::optional<std::int64_t> dim,
              std::optional<std::int64_t> output_size),
             (counts, dim, output_size))
TENON_METHOD(flip, (IntArrayRef dims), (dims))
TENON_METHOD(roll, (IntArrayRef shifts, IntArrayRef dims), (shifts, dims))
TENON_METHOD(diag, (std::int64_t offset), (offset))
TENON_METHOD(tril, (std::int64_t offset), (offset))
TENON_METHOD(triu, (std::int64_t offset), (offset))

}  // namespace tenon
