#include <tenon/ops/gather.h>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

constinit IndexOp ops::gather("gather");

namespace {

Tensor gather_to(const char* op, Destination out, const Tensor& self, const detail::Picks& picks) {
  return out.write(op, picks.sizes, self.dtype(), {&self, &picks.index}, [&](const Tensor& result) {
    detail::run_picks(ops::gather, result, self, picks);
  });
}

Tensor define_index_select(Destination out, const Tensor& self, std::int64_t dim,
                           const Tensor& index) {
  detail::Picks picks = detail::Picks::slices("index_select", self, dim, index);
  if (self.dim() == 0) {
    if (index.numel() != 1)
      fail("index_select: a 0-d tensor takes one index, not {}", index.sizes());
    return out.take("index_select", self.clone());
  }
  return gather_to("index_select", out, self, picks);
}

Tensor define_gather(Destination out, const Tensor& self, std::int64_t dim, const Tensor& index,
                     bool /*sparse_grad*/) {
  return gather_to("gather", out, self, detail::Picks::elements("gather", self, dim, index));
}

}  // namespace

TENON_PURE_FORMS(index_select, define_index_select, (std::int64_t dim, const Tensor& index),
                 (dim, index))
TENON_PURE_FORMS(gather, define_gather, (std::int64_t dim, const Tensor& index, bool sparse_grad),
                 (dim, index, sparse_grad))

}  // namespace tenon
