// Part of class Tensor: indexing.

// ops/index.h

Tensor index(std::initializer_list<indexing::ViewIndex> indices) const;
const Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values) const;
Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Scalar& value) const;
/// In these two, as in ATen, `nullopt` (or `None`) in `indices` is `:` and not a new dim.
Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                   bool accumulate) const;
Tensor index_put(ArrayRef<indexing::TensorIndex> indices, const Tensor& values,
                 bool accumulate = false) const;
/// `index` is a 0-d integer.
Tensor operator[](const Tensor& index) const;

// ops/gather.h

Tensor index_select(std::int64_t dim, const Tensor& index) const;
Tensor gather(std::int64_t dim, const Tensor& index, bool sparse_grad = false) const;

// ops/scatter.h

Tensor scatter(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor& scatter_(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor scatter(std::int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor& scatter_(std::int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor scatter_add(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor& scatter_add_(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor scatter_reduce(std::int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self = true) const;
Tensor& scatter_reduce_(std::int64_t dim, const Tensor& index, const Tensor& source,
                        std::string_view reduce, bool include_self = true) const;
Tensor index_add(std::int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha = 1) const;
Tensor& index_add_(std::int64_t dim, const Tensor& index, const Tensor& source,
                   const Scalar& alpha = 1) const;
Tensor index_copy(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor& index_copy_(std::int64_t dim, const Tensor& index, const Tensor& source) const;
Tensor index_fill(std::int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor& index_fill_(std::int64_t dim, const Tensor& index, const Scalar& value) const;
Tensor slice_scatter(const Tensor& source, std::int64_t dim = 0,
                     std::optional<std::int64_t> start = std::nullopt,
                     std::optional<std::int64_t> end = std::nullopt, std::int64_t step = 1) const;
Tensor select_scatter(const Tensor& source, std::int64_t dim, std::int64_t index) const;

// ops/masked.h

Tensor masked_select(const Tensor& mask) const;
Tensor masked_scatter(const Tensor& mask, const Tensor& source) const;
Tensor& masked_scatter_(const Tensor& mask, const Tensor& source) const;
Tensor nonzero() const;
