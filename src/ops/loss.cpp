#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/loss.h>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

constinit ElementwiseOp ops::squared_error("mse_loss");

namespace {

void check_reduction(const char* op, std::int64_t reduction) {
  if (reduction < Reduction::None || reduction > Reduction::Sum)
    fail("{}: reduction is {}; expected Reduction::None, Mean or Sum", op, reduction);
}

Tensor define_mse_loss(Destination out, const Tensor& self, const Tensor& target,
                       std::int64_t reduction) {
  check_reduction("mse_loss", reduction);
  if (reduction == Reduction::None) return out.binary(ops::squared_error, self, target);
  detail::check_defined("mse_loss", self);
  const ScalarType dtype = promoted_dtype({self, target});
  detail::check_floating("mse_loss", dtype);
  Tensor terms =
      detail::new_tensor(0, toOpMathType(dtype), self.is_cpu() ? target.device() : self.device());
  binary_out(ops::squared_error, terms, self, target);
  return out.take("mse_loss",
                  (reduction == Reduction::Mean ? terms.mean() : terms.sum()).to(dtype));
}

/// A loss on scores for classes. It computes in the math dtype, and rounds once.
class ClassLoss {
 public:
  ClassLoss(const char* op, const Tensor& self, const Tensor& target,
            const std::optional<Tensor>& weight, std::int64_t reduction)
      : op_(op),
        self_(self),
        target_(target),
        weight_(detail::given(weight)),
        reduction_(reduction),
        dim_(self.dim() > 1 ? 1 : 0),
        math_(toOpMathType(self.dtype())) {
    detail::check_floating(op, self.dtype());
    detail::check_defined(op, target);
    detail::check_same_device(op, self.device(), target.device());
    check_reduction(op, reduction);
    if (self.dim() == 0) fail("{}: expected scores of [C] or [N, C, ...], got a 0-d tensor", op);
    if (!weight_.defined()) return;
    detail::check_floating(op, weight_.dtype());
    detail::check_same_device(op, self.device(), weight_.device());
    if (weight_.sizes() != IntArrayRef(self.size(dim_)))
      fail("{}: the scores {} have {} classes, but the weight is {}", op, self.sizes(),
           self.size(dim_), weight_.sizes());
    weight_ = weight_.to(math_);
  }

  Tensor log_probabilities() const { return self_.log_softmax(dim_, math_); }

  Tensor of_indices(const Tensor& logs, std::int64_t ignore_index, double smoothing) const {
    DimVector sizes(self_.sizes());
    sizes.take(dim_);
    if (target_.dtype() != kLong && target_.dtype() != kByte)
      fail("{}: a target of classes must be int64 or uint8, not {}", op_, target_.dtype());
    if (target_.sizes() != sizes && !(sizes.empty() && target_.sizes() == IntArrayRef(1)))
      fail("{}: the scores {}, whose classes are dim {}, need a target of {}, not {}", op_,
           self_.sizes(), dim_, sizes, target_.sizes());
    const Tensor classes = target_.to(kLong).reshape(sizes);
    if (!weight_.defined() && smoothing == 0 && counts_all(classes, ignore_index)) {
      const Tensor picked = scores_at(logs, classes);
      return reduced(
          (reduction_ == Reduction::None ? picked.squeeze(dim_) : picked).to(math_).neg_(),
          self_.dtype());
    }
    const Tensor is_ignored = classes == ignore_index;
    const Tensor picks =
        detail::checked_index(op_, classes.masked_fill(is_ignored, 0), self_, dim_);
    Tensor terms = scores_at(logs, picks).squeeze(dim_).to(math_);
    const Tensor weights =
        weight_.defined()
            ? weight_.index_select(0, picks.reshape(-1)).view(sizes).masked_fill_(is_ignored, 0)
            : Tensor();
    if (weights.defined()) terms.mul_(weights).masked_fill_(weights == 0, 0);
    if (smoothing > 0)
      (smoothing == 1 ? terms.zero_() : terms.mul_(1 - smoothing))
          .add_(sum_over_classes(logs), smoothing / static_cast<double>(self_.size(dim_)));
    terms.neg_().masked_fill_(is_ignored, 0);
    if (reduction_ != Reduction::Mean) return reduced(terms, self_.dtype());
    return terms.sum()
        .div_(weights.defined() ? weights.sum() : is_ignored.logical_not().sum())
        .to(self_.dtype());
  }

  Tensor of_probabilities(double smoothing) const {
    if (!target_.is_floating_point())
      fail("{}: a target with the scores' sizes {} holds probabilities, so it cannot be {}", op_,
           self_.sizes(), target_.dtype());
    const ScalarType dtype = promoteTypes(self_.dtype(), target_.dtype());
    Tensor shares = target_.to(toOpMathType(dtype));
    if (smoothing > 0)
      shares = shares * (1 - smoothing) + smoothing / static_cast<double>(self_.size(dim_));
    const Tensor terms = self_.log_softmax(dim_, shares.dtype()).mul_(shares);
    return reduced(sum_over_classes(terms, shares).neg_(), dtype);
  }

 private:
  /// Whether every target is known to be a class that is not ignored.
  bool counts_all(const Tensor& classes, std::int64_t ignore_index) const {
    const std::int64_t count = self_.size(dim_);
    return (ignore_index < 0 || ignore_index >= count) && classes.numel() > 0 &&
           !classes.is_meta() && detail::all_below(classes, count);
  }

  /// `classes` are known to be in range. The result keeps their dim, with one entry.
  Tensor scores_at(const Tensor& logs, const Tensor& classes) const {
    return detail::gather_picks(logs,
                                {classes.unsqueeze(dim_), logs, static_cast<std::size_t>(dim_)});
  }

  /// The sum of `terms` times the class weights. `terms` already include `probabilities`, if those
  /// are defined. A term whose weight or probability is 0 counts as 0, even if it is not finite.
  Tensor sum_over_classes(const Tensor& terms, const Tensor& probabilities = {}) const {
    if (!weight_.defined() && !probabilities.defined()) return terms.sum(dim_);
    DimVector sizes(self_.sizes().size() - dim_, 1);
    sizes[0] = self_.size(dim_);
    const Tensor weights = weight_.defined() ? weight_.view(sizes) : Tensor();
    Tensor products = weights.defined() ? terms * weights : terms;
    Tensor sums = products.sum(dim_);
    if (!detail::has_non_finite_sum(sums)) return sums;
    for (const Tensor* factor : {&weights, &probabilities}) {
      if (factor->defined()) products = products.masked_fill(*factor == 0, 0);
    }
    return products.sum(dim_);
  }

  Tensor reduced(const Tensor& terms, ScalarType dtype) const {
    return (reduction_ == Reduction::None  ? terms
            : reduction_ == Reduction::Sum ? terms.sum()
                                           : terms.mean())
        .to(dtype);
  }

  const char* op_;
  const Tensor& self_;
  const Tensor& target_;
  Tensor weight_;
  std::int64_t reduction_;
  /// That of the classes.
  std::int64_t dim_;
  ScalarType math_;
};

Tensor define_nll_loss(Destination out, const Tensor& self, const Tensor& target,
                       const std::optional<Tensor>& weight, std::int64_t reduction,
                       std::int64_t ignore_index) {
  if (self.dim() > 2)
    fail("nll_loss: expected scores of [C] or [N, C], got {}; use nll_loss_nd", self.sizes());
  return out.take("nll_loss", nll_loss_nd(self, target, weight, reduction, ignore_index));
}

}  // namespace

TENON_FUNCTIONS(mse_loss, define_mse_loss, (const Tensor& target, std::int64_t reduction),
                (target, reduction))
TENON_FUNCTIONS(nll_loss, define_nll_loss,
                (const Tensor& target, const std::optional<Tensor>& weight, std::int64_t reduction,
                 std::int64_t ignore_index),
                (target, weight, reduction, ignore_index))

Tensor nll_loss_nd(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                   std::int64_t reduction, std::int64_t ignore_index) {
  return ClassLoss("nll_loss", self, target, weight, reduction).of_indices(self, ignore_index, 0);
}

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target,
                          const std::optional<Tensor>& weight, std::int64_t reduction,
                          std::int64_t ignore_index, double label_smoothing) {
  const ClassLoss loss("cross_entropy_loss", self, target, weight, reduction);
  if (!(label_smoothing >= 0 && label_smoothing <= 1))
    fail("cross_entropy_loss: label_smoothing is {}; expected from 0 to 1", label_smoothing);
  if (!self.is_same_size(target))
    return loss.of_indices(loss.log_probabilities(), ignore_index, label_smoothing);
  if (ignore_index >= 0)
    fail("cross_entropy_loss: a target of probabilities takes no ignore_index");
  return loss.of_probabilities(label_smoothing);
}

}  // namespace tenon
