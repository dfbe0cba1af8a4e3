// Part of class Tensor: views, and ops that rearrange elements.

// ops/view.h

Tensor view(IntArrayRef sizes) const;
/// The same bytes as another dtype. If its size differs, the last dim must be dense, and scales.
/// A template, so that `view({})` means no dims.
template <std::same_as<ScalarType> Dtype>
Tensor view(Dtype dtype) const {
  return view_as_dtype(dtype);
}
Tensor view_as(const Tensor& other) const;
Tensor reshape(IntArrayRef sizes) const;
Tensor reshape_as(const Tensor& other) const;
Tensor flatten(std::int64_t start_dim = 0, std::int64_t end_dim = -1) const;
Tensor permute(IntArrayRef dims) const;
Tensor transpose(std::int64_t dim0, std::int64_t dim1) const;
Tensor t() const;
Tensor mT() const { return transpose(-2, -1); }
/// Another handle, with a shape of its own, to the same elements.
Tensor detach() const { return as_strided(sizes(), strides()); }
Tensor slice(std::int64_t dim = 0, std::optional<std::int64_t> start = std::nullopt,
             std::optional<std::int64_t> end = std::nullopt, std::int64_t step = 1) const;
Tensor select(std::int64_t dim, std::int64_t index) const;
Tensor operator[](std::int64_t index) const;
Tensor narrow(std::int64_t dim, std::int64_t start, std::int64_t length) const;
Tensor expand(IntArrayRef sizes, bool implicit = false) const;
Tensor expand_as(const Tensor& other) const;
Tensor squeeze() const;
Tensor squeeze(std::int64_t dim) const;
Tensor squeeze(IntArrayRef dims) const;
Tensor unsqueeze(std::int64_t dim) const;
Tensor as_strided(IntArrayRef sizes, IntArrayRef strides,
                  std::optional<std::int64_t> storage_offset = std::nullopt) const;
Tensor broadcast_to(IntArrayRef sizes) const;
Tensor movedim(IntArrayRef source, IntArrayRef destination) const;
Tensor movedim(std::int64_t source, std::int64_t destination) const;
Tensor diagonal(std::int64_t offset = 0, std::int64_t dim1 = 0, std::int64_t dim2 = 1) const;
Tensor unfold(std::int64_t dim, std::int64_t size, std::int64_t step) const;
Tensor& transpose_(std::int64_t dim0, std::int64_t dim1) const {
  return become(transpose(dim0, dim1));
}
Tensor& t_() const { return become(t()); }
Tensor& squeeze_() const { return become(squeeze()); }
Tensor& squeeze_(IntArrayRef dims) const { return become(squeeze(dims)); }
Tensor& unsqueeze_(std::int64_t dim) const { return become(unsqueeze(dim)); }

// ops/join.h

std::vector<Tensor> split(std::int64_t size, std::int64_t dim = 0) const;
std::vector<Tensor> split(IntArrayRef sizes, std::int64_t dim = 0) const;
std::vector<Tensor> split_with_sizes(IntArrayRef sizes, std::int64_t dim = 0) const;
std::vector<Tensor> chunk(std::int64_t count, std::int64_t dim = 0) const;
std::vector<Tensor> unbind(std::int64_t dim = 0) const;

// ops/rearrange.h

Tensor repeat(IntArrayRef counts) const;
Tensor tile(IntArrayRef counts) const;
Tensor repeat_interleave(std::int64_t count, std::optional<std::int64_t> dim = std::nullopt) const;
Tensor repeat_interleave(const Tensor& counts, std::optional<std::int64_t> dim = std::nullopt,
                         std::optional<std::int64_t> output_size = std::nullopt) const;
Tensor flip(IntArrayRef dims) const;
Tensor roll(IntArrayRef shifts, IntArrayRef dims = {}) const;
Tensor diag(std::int64_t offset = 0) const;
Tensor tril(std::int64_t offset = 0) const;
Tensor& tril_(std::int64_t offset = 0) const;
Tensor triu(std::int64_t offset = 0) const;
Tensor& triu_(std::int64_t offset = 0) const;
