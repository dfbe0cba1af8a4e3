// Part of class Tensor: reductions, and ops along a dim.

// ops/reduce.h

Tensor sum(std::optional<ScalarType> dtype = std::nullopt) const;
Tensor sum(OptionalIntArrayRef dims, bool keepdim = false,
           std::optional<ScalarType> dtype = std::nullopt) const;
Tensor prod(std::optional<ScalarType> dtype = std::nullopt) const;
Tensor prod(std::int64_t dim, bool keepdim = false,
            std::optional<ScalarType> dtype = std::nullopt) const;
Tensor mean(std::optional<ScalarType> dtype = std::nullopt) const;
Tensor mean(OptionalIntArrayRef dims, bool keepdim = false,
            std::optional<ScalarType> dtype = std::nullopt) const;
Tensor any(OptionalIntArrayRef dims = std::nullopt, bool keepdim = false) const;
Tensor any(std::int64_t dim, bool keepdim = false) const;
Tensor all(OptionalIntArrayRef dims = std::nullopt, bool keepdim = false) const;
Tensor all(std::int64_t dim, bool keepdim = false) const;
Tensor count_nonzero(OptionalIntArrayRef dims = std::nullopt) const;

// ops/extremes.h

Tensor amax(IntArrayRef dims = {}, bool keepdim = false) const;
Tensor amin(IntArrayRef dims = {}, bool keepdim = false) const;
Tensor argmax(std::optional<std::int64_t> dim = std::nullopt, bool keepdim = false) const;
Tensor argmin(std::optional<std::int64_t> dim = std::nullopt, bool keepdim = false) const;
Tensor max() const;
Tensor min() const;
std::tuple<Tensor, Tensor> max(std::int64_t dim, bool keepdim = false) const;
std::tuple<Tensor, Tensor> min(std::int64_t dim, bool keepdim = false) const;

// ops/statistics.h

Tensor var(OptionalIntArrayRef dims = std::nullopt,
           const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false) const;
Tensor var(OptionalIntArrayRef dims, bool unbiased, bool keepdim = false) const;
Tensor var(bool unbiased) const;
Tensor var(std::initializer_list<std::int64_t> dims) const {
  return var(OptionalIntArrayRef(dims));
}
Tensor var(detail::WholeNumber auto dim) const { return var(OptionalIntArrayRef(dim)); }
Tensor var(OptionalIntArrayRef dims, detail::NotBool auto correction, bool keepdim = false) const {
  return var(dims, std::optional<Scalar>(correction), keepdim);
}
Tensor std(OptionalIntArrayRef dims = std::nullopt,
           const std::optional<Scalar>& correction = std::nullopt, bool keepdim = false) const;
Tensor std(OptionalIntArrayRef dims, bool unbiased, bool keepdim = false) const;
Tensor std(bool unbiased) const;
Tensor std(std::initializer_list<std::int64_t> dims) const {
  return std(OptionalIntArrayRef(dims));
}
Tensor std(detail::WholeNumber auto dim) const { return std(OptionalIntArrayRef(dim)); }
Tensor std(OptionalIntArrayRef dims, detail::NotBool auto correction, bool keepdim = false) const {
  return std(dims, std::optional<Scalar>(correction), keepdim);
}
Tensor norm(const std::optional<Scalar>& p = std::nullopt, IntArrayRef dims = {},
            bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt) const;
Tensor norm(const std::optional<Scalar>& p, std::same_as<ScalarType> auto dtype) const {
  return norm(p, {}, false, dtype);
}
Tensor logsumexp(IntArrayRef dims, bool keepdim = false) const;

// ops/scan.h

Tensor cumsum(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;
Tensor& cumsum_(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;
Tensor cumprod(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;
Tensor& cumprod_(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;

// ops/softmax.h

Tensor softmax(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;
Tensor log_softmax(std::int64_t dim, std::optional<ScalarType> dtype = std::nullopt) const;

// ops/sort.h

std::tuple<Tensor, Tensor> sort(std::int64_t dim = -1, bool descending = false) const;
std::tuple<Tensor, Tensor> sort(std::optional<bool> stable, std::int64_t dim = -1,
                                bool descending = false) const;
std::tuple<Tensor, Tensor> sort(std::same_as<bool> auto /*stable*/, std::int64_t dim = -1) const {
  return sort(dim);
}
Tensor argsort(std::int64_t dim = -1, bool descending = false) const;
Tensor argsort(std::same_as<bool> auto /*stable*/, std::int64_t dim = -1,
               bool descending = false) const {
  return argsort(dim, descending);
}
std::tuple<Tensor, Tensor> topk(std::int64_t k, std::int64_t dim = -1, bool largest = true,
                                bool sorted = true) const;
std::tuple<Tensor, Tensor> kthvalue(std::int64_t k, std::int64_t dim = -1,
                                    bool keepdim = false) const;
Tensor median() const;
std::tuple<Tensor, Tensor> median(std::int64_t dim, bool keepdim = false) const;

// ops/unique.h

Tensor bincount(const std::optional<Tensor>& weights = std::nullopt,
                std::int64_t minlength = 0) const;
