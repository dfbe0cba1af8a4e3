#include <tenon/base/out_of_memory.h>
#include <tenon/ops/join.h>

#include <algorithm>

#include "front/window.h"

namespace tenon {

namespace {

bool is_skipped_by_cat(const Tensor& tensor) { return tensor.dim() == 1 && tensor.numel() == 0; }

ScalarType joined_dtype(const char* op, TensorList tensors) {
  if (tensors.empty()) fail("{}: there are no tensors to join", op);
  ScalarType dtype = tensors[0].dtype();
  for (const Tensor& tensor : tensors) {
    detail::check_defined(op, tensor);
    detail::check_same_device(op, tensors[0].device(), tensor.device());
    if (tensor.dtype() != dtype) dtype = promoteTypes(dtype, tensor.dtype());
  }
  return dtype;
}

/// `fill(result)` writes straight to `out` where that is safe. `make()` gives a new result.
Tensor join_to(const char* op, Tensor* out, TensorList tensors, IntArrayRef sizes, ScalarType dtype,
               auto make, auto fill) {
  if (out != nullptr) {
    detail::check_defined(op, *out);
    if (!canCast(dtype, out->dtype()))
      fail("{}: the result is {}, which cannot be written to a tensor of {}", op, dtype,
           out->dtype());
    const auto is_apart = [&](const Tensor& tensor) {
      return !detail::shares_memory(*out, tensor);
    };
    if (!detail::check_output(op, *out, sizes, tensors[0].device()) && out->dtype() == dtype &&
        std::all_of(tensors.begin(), tensors.end(), is_apart)) {
      fill(*out);
      return {};
    }
  }
  Tensor result = make();
  fill(result);
  if (out != nullptr) detail::copy_to_output(op, *out, result.to(out->dtype()));
  return result;
}

Tensor cat_to(Tensor* out, TensorList tensors, std::int64_t dim) {
  const ScalarType dtype = joined_dtype("cat", tensors);
  const Tensor* lead = nullptr;
  for (const Tensor& tensor : tensors) {
    if (tensor.dim() == 0) fail("cat: a 0-d tensor has no dim to join along; use stack()");
    if (lead == nullptr && !is_skipped_by_cat(tensor)) lead = &tensor;
  }
  if (lead == nullptr)
    return join_to(
        "cat", out, tensors, 0, dtype, [&] { return tensors[0].new_empty(0, dtype); },
        [](const Tensor&) {});

  const std::size_t along = wrap_dim("cat", dim, lead->sizes().size());
  DimVector sizes(lead->sizes());
  std::int64_t total = 0;
  bool channels_last = true;
  for (const Tensor& tensor : tensors) {
    if (is_skipped_by_cat(tensor)) continue;
    if (tensor.dim() != lead->dim())
      fail("cat: {} and {} differ in their number of dims", lead->sizes(), tensor.sizes());
    sizes[along] = tensor.sizes()[along];
    if (tensor.sizes() != sizes)
      fail("cat: {} and {} differ outside dim {}", lead->sizes(), tensor.sizes(), along);
    if (__builtin_add_overflow(total, sizes[along], &total))
      fail("cat: the result would be too large");
    channels_last = channels_last && !tensor.is_contiguous() &&
                    tensor.is_contiguous(MemoryFormat::ChannelsLast);
  }
  sizes[along] = total;
  const auto make = [&] {
    return channels_last
               ? lead->new_empty(sizes,
                                 TensorOptions(dtype).memory_format(MemoryFormat::ChannelsLast))
               : detail::new_tensor(sizes, dtype, lead->device());
  };
  return join_to("cat", out, tensors, sizes, dtype, make, [&](const Tensor& result) {
    std::int64_t start = 0;
    for (const Tensor& tensor : tensors) {
      if (is_skipped_by_cat(tensor)) continue;
      detail::copy_elements(*detail::Window(result).take(along, start, tensor.sizes()[along]),
                            tensor);
      start += tensor.sizes()[along];
    }
  });
}

Tensor stack_to(Tensor* out, TensorList tensors, std::int64_t dim) {
  const ScalarType dtype = joined_dtype("stack", tensors);
  const Tensor& lead = tensors[0];
  DimVector sizes(lead.sizes());
  const std::size_t along = wrap_dim("stack", dim, sizes.size() + 1);
  sizes.insert(along, std::ssize(tensors));
  for (const Tensor& tensor : tensors) {
    if (!tensor.is_same_size(lead))
      fail("stack: sizes {} and {} differ", lead.sizes(), tensor.sizes());
  }
  const auto make = [&] { return detail::new_tensor(sizes, dtype, lead.device()); };
  return join_to("stack", out, tensors, sizes, dtype, make, [&](const Tensor& result) {
    DimVector strides(result.strides());
    const std::int64_t step = strides.take(along);
    for (std::int64_t i = 0; i < std::ssize(tensors); ++i)
      detail::copy_elements(*detail::Window(result, {lead.sizes(), strides}, i * step), tensors[i]);
  });
}

}  // namespace

Tensor cat(TensorList tensors, std::int64_t dim) { return cat_to(nullptr, tensors, dim); }
Tensor stack(TensorList tensors, std::int64_t dim) { return stack_to(nullptr, tensors, dim); }

Tensor& cat_out(Tensor& out, TensorList tensors, std::int64_t dim) {
  cat_to(&out, tensors, dim);
  return out;
}
Tensor& stack_out(Tensor& out, TensorList tensors, std::int64_t dim) {
  stack_to(&out, tensors, dim);
  return out;
}

std::vector<Tensor> split(const Tensor& self, std::int64_t size, std::int64_t dim) {
  const std::int64_t length = self.sizes()[existing_dim("split", dim, self.sizes().size())];
  if (size < (length == 0 ? 0 : 1))
    fail("split: {} entries cannot be cut into parts of {}", length, size);
  auto parts = detail::make_reserved_vector<Tensor>(length == 0 ? 1 : ceil_div(length, size));
  for (std::int64_t start = 0; start < length || parts.empty(); start += parts.back().size(dim)) {
    parts.push_back(self.narrow(dim, start, std::min(size, length - start)));
  }
  return parts;
}

std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef sizes, std::int64_t dim) {
  const std::int64_t length = self.sizes()[existing_dim("split", dim, self.sizes().size())];
  auto parts = detail::make_reserved_vector<Tensor>(std::ssize(sizes));
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > length - start) break;
    parts.push_back(self.narrow(dim, start, size));
    start += size;
  }
  if (parts.size() != sizes.size() || start != length)
    fail("split: sizes {} do not add up to {}", sizes, length);
  return parts;
}

std::vector<Tensor> split(const Tensor& self, IntArrayRef sizes, std::int64_t dim) {
  return split_with_sizes(self, sizes, dim);
}

std::vector<Tensor> chunk(const Tensor& self, std::int64_t count, std::int64_t dim) {
  const std::int64_t length = self.sizes()[existing_dim("chunk", dim, self.sizes().size())];
  if (count <= 0) fail("chunk: expected a positive count, got {}", count);
  if (length > 0) return split(self, ceil_div(length, count), dim);
  auto parts = detail::make_reserved_vector<Tensor>(count);
  parts.resize(count, self.detach());
  return parts;
}

std::vector<Tensor> unbind(const Tensor& self, std::int64_t dim) {
  const std::int64_t length = self.sizes()[existing_dim("unbind", dim, self.sizes().size())];
  auto entries = detail::make_reserved_vector<Tensor>(length);
  for (std::int64_t i = 0; i < length; ++i) entries.push_back(self.select(dim, i));
  return entries;
}

std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing) {
  if (indexing != "ij" && indexing != "xy")
    fail(R"(meshgrid: indexing is "{}"; expected "ij" or "xy")", indexing);
  const ScalarType dtype = joined_dtype("meshgrid", tensors);
  DimVector sizes;
  for (const Tensor& tensor : tensors) {
    if (tensor.dim() > 1 || tensor.dtype() != dtype) {
      fail("meshgrid: expected vectors of {}, got {} {}", dtype, tensor.dtype(), tensor.sizes());
    }
    sizes.push_back(tensor.numel());
  }
  const bool swaps = indexing == "xy" && sizes.size() > 1;
  if (swaps) std::swap(sizes[0], sizes[1]);
  std::vector<Tensor> grids;
  grids.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    DimVector strides(sizes.size(), 0);
    if (tensors[i].dim() == 1) strides[swaps && i < 2 ? 1 - i : i] = tensors[i].strides()[0];
    grids.push_back(tensors[i].as_strided(sizes, strides));
  }
  return grids;
}

std::vector<Tensor> Tensor::split(std::int64_t size, std::int64_t dim) const {
  return tenon::split(*this, size, dim);
}
std::vector<Tensor> Tensor::split(IntArrayRef sizes, std::int64_t dim) const {
  return split_with_sizes(sizes, dim);
}
std::vector<Tensor> Tensor::split_with_sizes(IntArrayRef sizes, std::int64_t dim) const {
  return tenon::split_with_sizes(*this, sizes, dim);
}
std::vector<Tensor> Tensor::chunk(std::int64_t count, std::int64_t dim) const {
  return tenon::chunk(*this, count, dim);
}
std::vector<Tensor> Tensor::unbind(std::int64_t dim) const { return tenon::unbind(*this, dim); }

}  // namespace tenon
