#include <tenon/ops/extremes.h>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

constinit ReduceOp ops::amax("amax");
constinit ReduceOp ops::amin("amin");
constinit ReduceOp ops::argmax("argmax");
constinit ReduceOp ops::argmin("argmin");

namespace {

template <const ReduceOp& kOp>
Tensor define_extreme(Destination out, const Tensor& self, IntArrayRef dims, bool keepdim) {
  detail::check_has_candidates(kOp.name(), self, dims);
  return out.reduce(kOp, self, {dims, keepdim, self.dtype()}, self.dtype());
}

template <const ReduceOp& kOp>
Tensor define_overall(Destination out, const Tensor& self) {
  detail::check_has_candidates(&kOp == &ops::amax ? "max" : "min", self, {});
  return define_extreme<kOp>(out, self, {}, false);
}

template <const ReduceOp& kOp>
Tensor find_position(Destination out, const Tensor& self, std::optional<std::int64_t> dim,
                     bool keepdim) {
  const IntArrayRef dims = dim ? IntArrayRef(*dim) : IntArrayRef();
  detail::check_has_candidates(kOp.name(), self, dims);
  const ReduceOptions reduction{dims, keepdim, self.dtype(), 0, /*in_order=*/true};
  if (dim || self.is_contiguous()) return out.reduce(kOp, self, reduction, kLong);
  return out.reduce(kOp, self.contiguous(), reduction, kLong);
}

template <const ReduceOp& kOp>
Tensor define_position(Destination out, const Tensor& self, std::optional<std::int64_t> dim,
                       bool keepdim) {
  detail::check_not_bool(kOp.name(), self);
  return find_position<kOp>(out, self, dim, keepdim);
}

template <const ReduceOp& kOp>
std::tuple<Tensor, Tensor> extreme_with_position(const char* op, const Tensor& self,
                                                 std::int64_t dim, bool keepdim) {
  detail::check_has_candidates(op, self, dim);
  const std::size_t along = wrap_dim(op, dim, self.sizes().size());
  detail::Picks picks(find_position<kOp>({}, self, dim, keepdim), self, along);
  if (self.dim() > 0 && !keepdim) picks.strides.take(along);
  Tensor values = detail::gather_picks(self, picks);
  return {std::move(values), std::move(picks.index)};
}

}  // namespace

std::tuple<Tensor, Tensor> max(const Tensor& self, std::int64_t dim, bool keepdim) {
  return extreme_with_position<ops::argmax>("max", self, dim, keepdim);
}
std::tuple<Tensor, Tensor> min(const Tensor& self, std::int64_t dim, bool keepdim) {
  return extreme_with_position<ops::argmin>("min", self, dim, keepdim);
}

TENON_PAIR_FORMS(max, (std::int64_t dim, bool keepdim), (dim, keepdim))
TENON_PAIR_FORMS(min, (std::int64_t dim, bool keepdim), (dim, keepdim))
TENON_PURE_FORMS(max, define_overall<ops::amax>, (), ())
TENON_PURE_FORMS(min, define_overall<ops::amin>, (), ())
TENON_PURE_FORMS(amax, define_extreme<ops::amax>, (IntArrayRef dims, bool keepdim), (dims, keepdim))
TENON_PURE_FORMS(amin, define_extreme<ops::amin>, (IntArrayRef dims, bool keepdim), (dims, keepdim))
TENON_PURE_FORMS(argmax, define_position<ops::argmax>,
                 (std::optional<std::int64_t> dim, bool keepdim), (dim, keepdim))
TENON_PURE_FORMS(argmin, define_position<ops::argmin>,
                 (std::optional<std::int64_t> dim, bool keepdim), (dim, keepdim))

}  // namespace tenon
