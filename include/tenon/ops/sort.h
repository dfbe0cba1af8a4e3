#pragma once

// Order along a dim of up to 2^32 - 1 entries. Each op gives values and their int64 positions. NaN
// is the largest value, and zeros are equal. Equal values always keep their order, so `stable` and
// `sorted` change nothing.

#include "../core/tensor.h"

namespace tenon {

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim = -1, bool descending = false);
std::tuple<Tensor, Tensor> sort(const Tensor& self, std::optional<bool> stable,
                                std::int64_t dim = -1, bool descending = false);
/// So that C++ does not take `stable` for a dim.
std::tuple<Tensor, Tensor> sort(const Tensor& self, std::same_as<bool> auto /*stable*/,
                                std::int64_t dim = -1) {
  return sort(self, dim);
}
std::tuple<Tensor&, Tensor&> sort_out(Tensor& values, Tensor& indices, const Tensor& self,
                                      std::int64_t dim = -1, bool descending = false);
std::tuple<Tensor&, Tensor&> sort_out(Tensor& values, Tensor& indices, const Tensor& self,
                                      std::optional<bool> stable, std::int64_t dim = -1,
                                      bool descending = false);

/// The positions alone.
Tensor argsort(const Tensor& self, std::int64_t dim = -1, bool descending = false);
Tensor argsort(const Tensor& self, std::same_as<bool> auto /*stable*/, std::int64_t dim = -1,
               bool descending = false) {
  return argsort(self, dim, descending);
}

/// The first `k` entries of the sorted line: from the largest, or from the smallest.
std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim = -1,
                                bool largest = true, bool sorted = true);
std::tuple<Tensor&, Tensor&> topk_out(Tensor& values, Tensor& indices, const Tensor& self,
                                      std::int64_t k, std::int64_t dim = -1, bool largest = true,
                                      bool sorted = true);

/// The `k`th smallest entry, counting from 1.
std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, std::int64_t k, std::int64_t dim = -1,
                                    bool keepdim = false);
std::tuple<Tensor&, Tensor&> kthvalue_out(Tensor& values, Tensor& indices, const Tensor& self,
                                          std::int64_t k, std::int64_t dim = -1,
                                          bool keepdim = false);

/// The middle entry, or the lower of the two; the first NaN if there is one.
std::tuple<Tensor, Tensor> median(const Tensor& self, std::int64_t dim, bool keepdim = false);
std::tuple<Tensor&, Tensor&> median_out(Tensor& values, Tensor& indices, const Tensor& self,
                                        std::int64_t dim, bool keepdim = false);
/// That value among all elements; NaN if there are none.
Tensor median(const Tensor& self);

}  // namespace tenon
