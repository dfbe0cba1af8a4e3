#include <tenon/ops/embedding.h>

#include <algorithm>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

namespace {

Tensor define_embedding(Destination out, const Tensor& weight, const Tensor& indices,
                        std::int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/,
                        bool /*sparse*/) {
  detail::check_defined("embedding", weight);
  detail::check_defined("embedding", indices);
  if (weight.dim() != 2) fail("embedding: the weight must be a matrix, not {}", weight.sizes());
  DimVector sizes(indices.sizes());
  sizes.push_back(weight.size(1));
  return out.take("embedding",
                  detail::gather_picks(
                      weight, detail::Picks::slices("embedding", weight, 0, indices.reshape(-1)))
                      .view(sizes));
}

}  // namespace

TENON_FUNCTIONS(embedding, define_embedding,
                (const Tensor& indices, std::int64_t padding_idx, bool scale_grad_by_freq,
                 bool sparse),
                (indices, padding_idx, scale_grad_by_freq, sparse))

Tensor one_hot(const Tensor& self, std::int64_t num_classes) {
  detail::check_defined("one_hot", self);
  if (self.dtype() != kLong) fail("one_hot: expected int64 indices, got {}", self.dtype());
  if (num_classes == -1) {
    detail::check_has_data("one_hot", self);
    if (self.numel() == 0) fail("one_hot: num_classes cannot be inferred from no indices");
    num_classes = std::clamp<std::int64_t>(self.max().item<std::int64_t>(), 0,
                                           std::numeric_limits<std::int64_t>::max() - 1) +
                  1;
  }
  if (num_classes < 1) fail("one_hot: num_classes cannot be {}", num_classes);
  DimVector sizes(self.sizes());
  sizes.push_back(num_classes);
  const Tensor result = self.new_zeros(sizes);
  return result.scatter_(
      -1, detail::checked_index("one_hot", self.unsqueeze(-1), result, sizes.size() - 1), 1);
}

}  // namespace tenon
