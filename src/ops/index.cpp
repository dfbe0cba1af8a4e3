#include <tenon/ops/arithmetic.h>
#include <tenon/ops/index.h>
#include <tenon/ops/masked.h>

#include <algorithm>

#include "../plan/slice.h"
#include "front/picks.h"
#include "front/writes.h"

namespace tenon {

namespace {

using indexing::TensorIndex;
using IndexKind = TensorIndex::Kind;

bool is_mask(const Tensor& tensor) { return tensor.dtype() == kBool || tensor.dtype() == kByte; }

/// A subscript, as the view that its basic entries give and the tensors that then index that view.
class Subscript {
 public:
  template <class Entries>
  Subscript(const char* op, const Tensor& self, const Entries& entries) : op_(op), self_(self) {
    detail::check_defined(op, self);
    if (std::empty(entries)) fail("{}: indices is empty; expected at least one entry", op);
    std::int64_t skipped = self.dim();
    for (const TensorIndex& entry : entries) skipped -= dims_taken(entry);
    if (skipped < 0) fail("{}: too many indices for a tensor of {}", op, self.sizes());
    bool has_ellipsis = false;
    for (const TensorIndex& entry : entries) {
      if (entry.kind() != IndexKind::OtherDims) {
        apply(entry);
      } else if (std::exchange(has_ellipsis, true)) {
        fail("{}: a subscript can have only one ellipsis", op);
      } else {
        keep(std::exchange(skipped, 0));
      }
    }
    keep(skipped);
    view_ = Tensor(self.impl().view({sizes_, strides_}, offset_, self.dtype()));
  }

  Tensor read() && {
    if (arrays_.empty()) return std::move(view_);
    if (const Tensor* mask = lone_mask(); mask != nullptr && mask->dim() == view_.dim())
      return masked_select(view_, *mask);
    return detail::gather_picks(view_, picks());
  }

  void write(const Tensor& values, bool accumulate) const {
    detail::check_defined(op_, values);
    if (arrays_.empty()) {
      const Tensor fitted = fit(values, view_.sizes());
      accumulate ? view_.add_(fitted) : view_.copy_(fitted);
      return;
    }
    detail::check_writable(op_, view_);
    const Tensor* mask = lone_mask();
    if (mask != nullptr && values.numel() == 1 && !accumulate) {
      DimVector shape(mask->sizes());
      while (shape.size() < sizes_.size() - arrays_[0].dim) shape.push_back(1);
      view_.masked_fill_(mask->reshape(shape), values.reshape({}));
      return;
    }
    if (values.dim() > 0) detail::check_same_dtype(op_, view_, values);
    const detail::Picks chosen = picks();
    detail::scatter_picks(accumulate ? ops::scatter_add : ops::scatter, view_, chosen,
                          values.dtype() == view_.dtype()
                              ? fit(values, chosen.sizes).to(view_.device())
                              : detail::constant_like(op_, view_, values.item()));
  }

  void fill(const Scalar& value) const {
    arrays_.empty() ? detail::fill_for(op_, view_, value)
                    : write(detail::constant_like(op_, view_, value), false);
  }

 private:
  /// A tensor, and the first dim of the view that it indexes.
  struct Array {
    Tensor tensor;
    std::size_t dim;
  };

  std::int64_t dims_taken(const TensorIndex& entry) const {
    if (entry.kind() != IndexKind::Array)
      return entry.kind() == IndexKind::Integer || entry.kind() == IndexKind::Range ? 1 : 0;
    return is_mask(entry.tensor()) ? entry.tensor().dim() : 1;
  }

  void add_dim(std::int64_t size, std::int64_t stride) {
    sizes_.push_back(size);
    strides_.push_back(stride);
  }
  void keep(std::int64_t count) {
    for (; count > 0; --count, ++next_) add_dim(self_.sizes()[next_], self_.strides()[next_]);
  }

  void apply(const TensorIndex& entry) {
    switch (entry.kind()) {
      case IndexKind::NewDim: return add_dim(1, 1);
      case IndexKind::Integer: return select(entry.integer());
      case IndexKind::Range: return slice(entry.slice());
      case IndexKind::Boolean: return add_array(self_.new_full({}, entry.integer(), kBool));
      default: return add_array(entry.tensor());
    }
  }

  void select(std::int64_t position) {
    const std::int64_t size = self_.sizes()[next_];
    if (position < -size || position >= size)
      fail("{}: index {} is out of range for dim {} of {}", op_, position, next_, self_.sizes());
    offset_ += (position < 0 ? position + size : position) * self_.strides()[next_++];
  }

  void slice(const indexing::Slice& bounds) {
    const plan::SliceRange range(op_, self_.sizes()[next_], bounds.start, bounds.stop, bounds.step);
    const std::int64_t stride = self_.strides()[next_++];
    offset_ += range.first * stride;
    add_dim(range.count, range.count > 1 ? stride * bounds.step : stride);
  }

  void add_array(const Tensor& tensor) {
    if (!is_mask(tensor)) {
      if (tensor.dim() == 0 && isIntegralType(tensor.dtype(), false) && !tensor.is_meta())
        return select(tensor.item<std::int64_t>());
      if (tensor.is_floating_point())
        fail("{}: an index must be int64, int32 or bool, not {}", op_, tensor.dtype());
      arrays_.push_back(
          {detail::checked_index(op_, tensor, self_, next_, detail::Negatives::CountFromEnd),
           sizes_.size()});
      return keep(1);
    }
    if (tensor.sizes() != self_.sizes().slice(next_, tensor.dim()))
      fail("{}: the mask {} does not match {} from dim {}", op_, tensor.sizes(), self_.sizes(),
           next_);
    const Tensor mask = tensor.to(self_.device(), kBool);
    // A lone bool makes a new dim, and takes it or not.
    arrays_.push_back({mask.dim() == 0 ? mask.unsqueeze(0) : mask, sizes_.size()});
    mask.dim() == 0 ? add_dim(1, 1) : keep(mask.dim());
  }

  const Tensor* lone_mask() const {
    return arrays_.size() == 1 && is_mask(arrays_[0].tensor) ? &arrays_[0].tensor : nullptr;
  }

  /// The arrays broadcast together. Their dims replace those they index if these are adjacent, and
  /// otherwise come first.
  detail::Picks picks() const {
    detail::Picks picks;
    DimVector shape;
    DimSet indexed;
    std::size_t count = 0;
    std::size_t end = 0;
    const auto take = [&](const Tensor& positions, std::size_t dim) {
      if (!plan::broadcast_into(shape, positions.sizes()))
        fail("{}: indices of {} and {} do not broadcast", op_, picks.index.sizes(),
             positions.sizes());
      if (count++ == 0) {
        picks.index = positions;
        picks.step = strides_[dim];
        picks.extent = sizes_[dim];
      } else {
        picks.extent = 0;
        if (picks.step != 1) picks.index = picks.index * std::exchange(picks.step, 1);
        picks.index = add(picks.index, positions, strides_[dim]);
      }
      end = indexed.add(op_, static_cast<std::int64_t>(dim), sizes_.size()) + 1;
    };
    for (const auto& [tensor, dim] : arrays_) {
      if (!is_mask(tensor)) {
        take(tensor, dim);
        continue;
      }
      const Tensor coordinates = nonzero(tensor);
      for (std::int64_t d = 0; d < tensor.dim(); ++d) take(coordinates.select(1, d), dim + d);
    }
    const std::size_t place = end - count == arrays_[0].dim ? arrays_[0].dim : 0;
    for (std::size_t d = 0; d < sizes_.size(); ++d) {
      if (d == place) {
        picks.sizes.append(shape);
        picks.strides.append(DimVector(shape.size(), 0));
      }
      if (indexed.contains(d)) continue;
      picks.sizes.push_back(sizes_[d]);
      picks.strides.push_back(strides_[d]);
    }
    picks.trailing = sizes_.size() - count - place;
    detail::checked_numel(picks.sizes, self_.dtype());
    return picks;
  }

  /// `values` without the leading dims of size 1 that `sizes` lacks.
  Tensor fit(Tensor values, IntArrayRef sizes) const {
    while (values.dim() > std::ssize(sizes) && values.size(0) == 1) values = values.squeeze(0);
    if (!plan::broadcasts_to(values.sizes(), sizes))
      fail("{}: the values {} do not broadcast to the indexed {}", op_, values.sizes(), sizes);
    return values;
  }

  const char* op_;
  const Tensor& self_;
  /// The next dim of `self_` to be taken.
  std::size_t next_ = 0;
  std::int64_t offset_ = self_.storage_offset();
  DimVector sizes_;
  DimVector strides_;
  Tensor view_;
  std::vector<Array> arrays_;
};

std::vector<TensorIndex> entries_of(ArrayRef<std::optional<Tensor>> indices) {
  std::vector<TensorIndex> entries;
  entries.reserve(indices.size());
  for (const std::optional<Tensor>& each : indices) entries.emplace_back(each.value_or(Tensor()));
  return entries;
}

/// `indices` with each `nullopt` replaced by `:`, as ATen reads a list of optional tensors.
std::vector<TensorIndex> replace_none_with_slices(ArrayRef<TensorIndex> indices) {
  std::vector<TensorIndex> entries = indices.vec();
  for (TensorIndex& entry : entries) {
    if (entry.kind() == IndexKind::NewDim) entry = indexing::Slice();
  }
  return entries;
}

}  // namespace

Tensor Tensor::index(std::initializer_list<indexing::ViewIndex> indices) const {
  return Subscript("index", *this, indices).read();
}

const Tensor Tensor::index(ArrayRef<TensorIndex> indices) const {
  return Subscript("index", *this, indices).read();
}

Tensor Tensor::operator[](const Tensor& index) const {
  detail::check_defined("index", index);
  if (index.dim() != 0 || !isIntegralType(index.dtype(), false))
    fail("index: [] takes a 0-d integer, not {} {}; use index()", index.dtype(), index.sizes());
  return select(0, index.item<std::int64_t>());
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, const Tensor& values) const {
  Subscript("index_put_", *this, indices).write(values, /*accumulate=*/false);
  return self();
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, const Tensor& values,
                           bool accumulate) const {
  if (std::ranges::contains(indices, IndexKind::NewDim, &TensorIndex::kind))
    return index_put_(replace_none_with_slices(indices), values, accumulate);
  Subscript("index_put_", *this, indices).write(values, accumulate);
  return self();
}

Tensor& Tensor::index_put_(ArrayRef<TensorIndex> indices, const Scalar& value) const {
  Subscript("index_put_", *this, indices).fill(value);
  return self();
}

Tensor Tensor::index_put(ArrayRef<TensorIndex> indices, const Tensor& values,
                         bool accumulate) const {
  return clone().index_put_(indices, values, accumulate);
}

Tensor index(const Tensor& self, ArrayRef<std::optional<Tensor>> indices) {
  Tensor result = self.index(entries_of(indices));
  return result.is_alias_of(self) ? result.clone() : result;
}

Tensor index_put(const Tensor& self, ArrayRef<std::optional<Tensor>> indices, const Tensor& values,
                 bool accumulate) {
  return self.index_put(entries_of(indices), values, accumulate);
}

Tensor& index_put_(Tensor& self, ArrayRef<std::optional<Tensor>> indices, const Tensor& values,
                   bool accumulate) {
  return self.index_put_(entries_of(indices), values, accumulate);
}

}  // namespace tenon
