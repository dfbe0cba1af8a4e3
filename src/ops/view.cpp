#include <tenon/ops/view.h>

#include <algorithm>

#include "../plan/layout.h"
#include "../plan/reshape.h"
#include "../plan/slice.h"
#include "front/forms.h"

namespace tenon {

namespace {

[[gnu::always_inline]] inline Tensor make_view(const char* op, const Tensor& self,
                                               const Geometry& geometry, std::int64_t offset) {
  detail::check_defined(op, self);
  return Tensor(self.impl().view(geometry, offset, self.dtype()));
}

/// A geometry being edited into a view of `source`.
struct ViewBuilder {
  ViewBuilder(const char* name, const Tensor& self) : op(name), source(self) {}

  void push_back(std::int64_t size, std::int64_t stride) {
    sizes.push_back(size);
    strides.push_back(stride);
  }
  void keep(std::size_t dim) { push_back(source.sizes()[dim], source.strides()[dim]); }
  void keep(std::size_t first, std::size_t last) {
    for (std::size_t d = first; d < last; ++d) keep(d);
  }
  void keep_from(std::size_t first) { keep(first, source.sizes().size()); }

  /// `shift` moves the first element, in elements.
  Tensor build(std::int64_t shift = 0) const {
    return make_view(op, source, {sizes, strides}, source.storage_offset() + shift);
  }

  const char* op;
  const Tensor& source;
  DimVector sizes;
  DimVector strides;
};

std::size_t indexed_dim(const char* op, const Tensor& self, std::int64_t dim) {
  detail::check_defined(op, self);
  return existing_dim(op, dim, self.sizes().size());
}

/// `count` entries along `dim`, `step` apart from `start`. They all exist.
Tensor take_entries(const char* op, const Tensor& self, std::size_t dim, std::int64_t start,
                    std::int64_t count, std::int64_t step) {
  ViewBuilder view(op, self);
  view.keep_from(0);
  view.sizes[dim] = count;
  if (count > 1) view.strides[dim] *= step;
  return view.build(count > 0 ? start * self.strides()[dim] : 0);
}

Tensor squeeze_dims(const Tensor& self, DimSet dims) {
  ViewBuilder view("squeeze", self);
  for (std::size_t d = 0; d < self.sizes().size(); ++d) {
    if (self.sizes()[d] != 1 || !dims.contains(d)) view.keep(d);
  }
  return view.build();
}

/// Undefined if the strides of `self` allow no such view.
Tensor try_view(const char* op, const Tensor& self, IntArrayRef sizes) {
  if (self.is_contiguous() && self.numel() > 0) {
    return make_view(op, self, {sizes, plan::row_major_strides(sizes)}, self.storage_offset());
  }
  DimVector strides;
  if (!plan::find_view_strides(self.geometry(), sizes, strides)) return {};
  return make_view(op, self, {sizes, strides}, self.storage_offset());
}

Tensor view_or_copy(const char* op, const Tensor& self, IntArrayRef sizes) {
  Tensor result = try_view(op, self, sizes);
  if (result.defined()) return result;
  return try_view(op, self.contiguous(), sizes);
}

}  // namespace

Tensor Tensor::view(IntArrayRef sizes) const {
  detail::check_defined("view", *this);
  Tensor result = try_view("view", *this, plan::infer_sizes("view", sizes, this->sizes()));
  if (!result.defined()) {
    fail("view: sizes {} with strides {} cannot be seen as {} without a copy; use reshape()",
         this->sizes(), strides(), sizes);
  }
  return result;
}

Tensor Tensor::view_as_dtype(ScalarType dtype) const {
  detail::check_defined("view", *this);
  ViewBuilder bytes("view", *this);
  bytes.keep_from(0);
  std::int64_t offset = storage_offset();
  const auto rescale = [&](std::int64_t& count) {
    if (count * element_size() % item_bytes(dtype) != 0) {
      fail("view: {} {} with strides {} at offset {} does not divide into {}", this->dtype(),
           sizes(), strides(), storage_offset(), dtype);
    }
    count = count * element_size() / item_bytes(dtype);
  };
  if (item_bytes(dtype) != element_size()) {
    if (dim() == 0 || stride(-1) != 1)
      fail("view: seeing {} as {} needs a dense last dim", this->dtype(), dtype);
    rescale(offset);
    rescale(bytes.sizes.back());
    for (std::size_t d = 0; d + 1 < bytes.strides.size(); ++d) rescale(bytes.strides[d]);
    if (reinterpret_cast<std::uintptr_t>(storage().data()) % elementSize(dtype) != 0) {
      fail("view: the memory is not aligned for {}", dtype);
    }
  }
  return Tensor(impl_->view({bytes.sizes, bytes.strides}, offset, dtype));
}

Tensor reshape(const Tensor& self, IntArrayRef sizes) {
  detail::check_defined("reshape", self);
  return view_or_copy("reshape", self, plan::infer_sizes("reshape", sizes, self.sizes()));
}

Tensor flatten(const Tensor& self, std::int64_t start_dim, std::int64_t end_dim) {
  const IntArrayRef old_sizes = self.sizes();
  const std::size_t first = wrap_dim("flatten", start_dim, old_sizes.size());
  const std::size_t last = wrap_dim("flatten", end_dim, old_sizes.size());
  if (first > last) fail("flatten: start_dim {} comes after end_dim {}", start_dim, end_dim);
  if (old_sizes.empty()) return view_or_copy("flatten", self, {1});
  DimVector sizes(old_sizes.slice(0, first));
  sizes.push_back(product(old_sizes.slice(first, last - first + 1)));
  sizes.append(old_sizes.slice(last + 1));
  return view_or_copy("flatten", self, sizes);
}

Tensor permute(const Tensor& self, IntArrayRef dims) {
  const std::size_t rank = self.sizes().size();
  if (dims.size() != rank) {
    detail::check_defined("permute", self);
    fail("permute: {} does not list each dim of {} once", dims, self.sizes());
  }
  ViewBuilder view("permute", self);
  DimSet seen;
  for (const std::int64_t dim : dims) view.keep(seen.add("permute", dim, rank));
  return view.build();
}

Tensor transpose(const Tensor& self, std::int64_t dim0, std::int64_t dim1) {
  const std::size_t rank = self.sizes().size();
  const std::size_t a = wrap_dim("transpose", dim0, rank);
  const std::size_t b = wrap_dim("transpose", dim1, rank);
  ViewBuilder view("transpose", self);
  for (std::size_t d = 0; d < rank; ++d) view.keep(d == a ? b : d == b ? a : d);
  return view.build();
}

Tensor t(const Tensor& self) {
  if (self.dim() > 2) fail("t: expected at most 2 dims, got {}; use transpose()", self.sizes());
  return transpose(self, 0, -1);
}

Tensor slice(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end, std::int64_t step) {
  const std::size_t along = indexed_dim("slice", self, dim);
  const plan::SliceRange range("slice", self.sizes()[along], start, end, step);
  return take_entries("slice", self, along, range.first, range.count, step);
}

Tensor narrow(const Tensor& self, std::int64_t dim, std::int64_t start, std::int64_t length) {
  const std::size_t along = indexed_dim("narrow", self, dim);
  const std::int64_t size = self.sizes()[along];
  const std::int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail("narrow: {} entries from {} do not fit in dim {} of {}", length, start, along,
         self.sizes());
  }
  return take_entries("narrow", self, along, first, length, 1);
}

Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index) {
  const std::size_t along = indexed_dim("select", self, dim);
  const std::int64_t size = self.sizes()[along];
  if (index < -size || index >= size) {
    fail("select: index {} is out of range for dim {} of {}", index, along, self.sizes());
  }
  ViewBuilder view("select", self);
  view.keep(0, along);
  view.keep_from(along + 1);
  return view.build((index < 0 ? index + size : index) * self.strides()[along]);
}

Tensor Tensor::expand(IntArrayRef sizes, bool /*implicit*/) const {
  const IntArrayRef old_sizes = this->sizes();
  if (sizes.size() < old_sizes.size()) fail("expand: {} has fewer dims than {}", sizes, old_sizes);
  const std::size_t lead = sizes.size() - old_sizes.size();
  ViewBuilder view("expand", *this);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (d >= lead && (sizes[d] == -1 || sizes[d] == old_sizes[d - lead])) {
      view.keep(d - lead);
    } else if (sizes[d] >= 0 && (d < lead || old_sizes[d - lead] == 1)) {
      view.push_back(sizes[d], 0);
    } else {
      fail("expand: {} cannot become {}; only dims of size 1 repeat", old_sizes, sizes);
    }
  }
  return view.build();
}

Tensor squeeze(const Tensor& self) { return squeeze_dims(self, DimSet::all()); }
Tensor squeeze(const Tensor& self, std::int64_t dim) { return squeeze(self, IntArrayRef(dim)); }
Tensor squeeze(const Tensor& self, IntArrayRef dims) {
  return squeeze_dims(self, DimSet("squeeze", dims, self.sizes().size()));
}

Tensor unsqueeze(const Tensor& self, std::int64_t dim) {
  const std::size_t rank = self.sizes().size();
  const std::size_t place = wrap_dim("unsqueeze", dim, rank + 1);
  ViewBuilder view("unsqueeze", self);
  view.keep(0, place);
  view.push_back(1, place == rank ? 1 : self.sizes()[place] * self.strides()[place]);
  view.keep_from(place);
  return view.build();
}

Tensor broadcast_to(const Tensor& self, IntArrayRef sizes) { return self.expand(sizes); }

Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination) {
  if (source.size() != destination.size())
    fail("movedim: {} and {} differ in length", source, destination);
  const std::size_t rank = self.sizes().size();
  DimSet moved;
  DimSet taken;
  DimVector order(std::max<std::size_t>(rank, 1));
  for (std::size_t i = 0; i < source.size(); ++i) {
    order[taken.add("movedim", destination[i], rank)] =
        static_cast<std::int64_t>(moved.add("movedim", source[i], rank));
  }
  ViewBuilder view("movedim", self);
  for (std::size_t place = 0, next = 0; place < rank; ++place) {
    while (!taken.contains(place) && moved.contains(next)) ++next;
    view.keep(taken.contains(place) ? static_cast<std::size_t>(order[place]) : next++);
  }
  return view.build();
}

Tensor movedim(const Tensor& self, std::int64_t source, std::int64_t destination) {
  return movedim(self, IntArrayRef(source), IntArrayRef(destination));
}

Tensor diagonal(const Tensor& self, std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  DimSet pair;
  const std::size_t rows = pair.add("diagonal", dim1, self.sizes().size());
  const std::size_t cols = pair.add("diagonal", dim2, self.sizes().size());
  const IntArrayRef sizes = self.sizes();
  offset = std::clamp(offset, -sizes[rows], sizes[cols]);
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_col = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(sizes[rows] - first_row, sizes[cols] - first_col);
  ViewBuilder view("diagonal", self);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (!pair.contains(d)) view.keep(d);
  }
  const IntArrayRef strides = self.strides();
  view.push_back(length, length > 1 ? strides[rows] + strides[cols] : 1);
  return view.build(length > 0 ? first_row * strides[rows] + first_col * strides[cols] : 0);
}

Tensor Tensor::unfold(std::int64_t dim, std::int64_t size, std::int64_t step) const {
  const std::size_t along = wrap_dim("unfold", dim, sizes().size());
  const std::int64_t length = sizes().empty() ? 1 : sizes()[along];
  if (size < 0 || size > length || step <= 0) {
    fail("unfold: dim {} of {} has no windows of {} with a step of {}", along, sizes(), size, step);
  }
  ViewBuilder view("unfold", *this);
  view.keep_from(0);
  view.push_back(size, sizes().empty() ? 1 : strides()[along]);
  if (!sizes().empty()) {
    view.sizes[along] = (length - size) / step + 1;
    if (view.sizes[along] > 1) view.strides[along] *= step;
  }
  return view.build();
}

Tensor as_strided(const Tensor& self, IntArrayRef sizes, IntArrayRef strides,
                  std::optional<std::int64_t> storage_offset) {
  detail::check_defined("as_strided", self);
  const std::int64_t offset = storage_offset.value_or(self.storage_offset());
  const bool is_empty = detail::checked_numel(sizes, self.dtype()) == 0;
  const detail::Reach reach = detail::checked_reach({sizes, strides}, self.dtype());
  const auto capacity = static_cast<std::int64_t>(self.storage().nbytes() / self.itemsize());
  // An empty view reads nothing, so its offset only has to keep byte offsets from overflowing.
  const std::int64_t max_offset = std::numeric_limits<std::int64_t>::max() / self.element_size();
  if (is_empty ? storage_offset && (offset < 0 || offset > max_offset - reach.high)
               : offset < -reach.low || offset >= capacity - reach.high) {
    fail("as_strided: sizes {} with strides {} at offset {} leave the storage's {} elements", sizes,
         strides, offset, capacity);
  }
  return make_view("as_strided", self, {sizes, strides}, offset);
}

Tensor Tensor::view_as(const Tensor& other) const { return view(other.sizes()); }
TENON_METHOD(reshape, (IntArrayRef sizes), (sizes))
Tensor Tensor::reshape_as(const Tensor& other) const { return reshape(other.sizes()); }
TENON_METHOD(flatten, (std::int64_t start_dim, std::int64_t end_dim), (start_dim, end_dim))
TENON_METHOD(permute, (IntArrayRef dims), (dims))
TENON_METHOD(transpose, (std::int64_t dim0, std::int64_t dim1), (dim0, dim1))
TENON_METHOD(t, (), ())
TENON_METHOD(slice,
             (std::int64_t dim, std::optional<std::int64_t> start, std::optional<std::int64_t> end,
              std::int64_t step),
             (dim, start, end, step))
TENON_METHOD(select, (std::int64_t dim, std::int64_t index), (dim, index))
Tensor Tensor::operator[](std::int64_t index) const { return select(0, index); }
TENON_METHOD(narrow, (std::int64_t dim, std::int64_t start, std::int64_t length),
             (dim, start, length))
Tensor Tensor::expand_as(const Tensor& other) const { return expand(other.sizes()); }
TENON_METHOD(squeeze, (), ())
TENON_METHOD(squeeze, (std::int64_t dim), (dim))
TENON_METHOD(squeeze, (IntArrayRef dims), (dims))
TENON_METHOD(unsqueeze, (std::int64_t dim), (dim))
TENON_METHOD(as_strided,
             (IntArrayRef sizes, IntArrayRef strides, std::optional<std::int64_t> storage_offset),
             (sizes, strides, storage_offset))

Tensor Tensor::broadcast_to(IntArrayRef sizes) const { return expand(sizes); }
TENON_METHOD(movedim, (IntArrayRef source, IntArrayRef destination), (source, destination))
TENON_METHOD(movedim, (std::int64_t source, std::int64_t destination), (source, destination))
TENON_METHOD(diagonal, (std::int64_t offset, std::int64_t dim1, std::int64_t dim2),
             (offset, dim1, dim2))

}  // namespace tenon
