#include <tenon/ops/create.h>
#include <tenon/ops/sort.h>

#include "front/forms.h"

namespace tenon {

constinit SortOp ops::sort("sort");
constinit SortOp ops::median("median");

namespace {

/// The lines of a tensor along one dim.
class SortedLines {
 public:
  SortedLines(const char* name, const Tensor& self, std::int64_t dim) : self_(self) {
    detail::check_defined(name, self);
    along_ = wrap_dim(name, dim, self.sizes().size());
    if (size() > kLongestSort)
      fail("{}: dim {} of {} has more than 2^32 - 1 entries", name, along_, self.sizes());
  }

  std::int64_t size() const { return self_.dim() == 0 ? 1 : self_.sizes()[along_]; }

  /// The values and positions of ranks `first` to `first + count`.
  std::tuple<Tensor, Tensor> take(const SortOp& op, std::int64_t first, std::int64_t count,
                                  bool descending, bool keepdim = true) const {
    DimVector sizes(self_.sizes());
    if (self_.dim() > 0) keepdim ? sizes[along_] = count : sizes.take(along_);
    Tensor values = detail::new_tensor(sizes, self_.dtype(), self_.device());
    Tensor positions = detail::new_tensor(sizes, kLong, self_.device());
    run(op, &values, positions, first, self_.dim() == 0 ? 1 : count, descending);
    return {std::move(values), std::move(positions)};
  }

  /// `values` may be null, and else has the layout of `positions`, which may lack the sorted dim.
  void run(const SortOp& op, const Tensor* values, const Tensor& positions, std::int64_t first,
           std::int64_t count, bool descending) const {
    const Kernel<SortArgs>& kernel = op.kernel(self_.device(), self_.dtype());
    if (positions.numel() == 0) return;
    const bool keeps_dim = positions.dim() == self_.dim();
    const std::int64_t item = self_.element_size();
    LoopDim along{1, {}};
    LoopNest lines;
    for (std::size_t d = self_.sizes().size(); d-- > 0;) {
      if (self_.sizes()[d] == 1) continue;
      const std::int64_t stride = keeps_dim || d < along_ ? positions.strides()[d]
                                  : d > along_            ? positions.strides()[d - 1]
                                                          : 0;
      LoopDim& level = d == along_ ? along : lines.grow();
      level = {self_.sizes()[d], {stride * item, stride * 8, self_.strides()[d] * item}};
    }
    plan::sort_levels(lines, 2);
    plan::merge_levels<3>(lines);
    // A kernel takes the lines of one level at a time, so that level should not be short.
    constexpr std::int64_t kEnoughLines = 16;
    if (lines[0].size < kEnoughLines) {
      if (lines.size() > 2 && positions.is_contiguous() && !self_.is_contiguous()) {
        return SortedLines(op.name(), self_.contiguous(), static_cast<std::int64_t>(along_))
            .run(op, values, positions, first, count, descending);
      }
      for (LoopDim& level : lines) {
        if (level.size > lines[0].size) std::swap(level, lines[0]);
      }
    }
    kernel.run(kernel, {self_.dtype(), values != nullptr ? values->impl().data() : nullptr,
                        positions.impl().data(), self_.impl().data(), along, lines, first, count,
                        descending});
  }

 private:
  const Tensor& self_;
  std::size_t along_;
};

}  // namespace

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool descending) {
  const SortedLines lines("sort", self, dim);
  Tensor values = empty_like(self);
  Tensor positions = empty_like(self, kLong);
  lines.run(ops::sort, &values, positions, 0, lines.size(), descending);
  return {std::move(values), std::move(positions)};
}

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::optional<bool> /*stable*/,
                                std::int64_t dim, bool descending) {
  return sort(self, dim, descending);
}

Tensor argsort(const Tensor& self, std::int64_t dim, bool descending) {
  const SortedLines lines("argsort", self, dim);
  Tensor positions = empty_like(self, kLong);
  lines.run(ops::sort, nullptr, positions, 0, lines.size(), descending);
  return positions;
}

std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool largest,
                                bool /*sorted*/) {
  const SortedLines lines("topk", self, dim);
  detail::check_not_bool("topk", self);
  if (k < 0 || k > lines.size()) fail("topk: cannot take {} of {} entries", k, lines.size());
  return lines.take(ops::sort, 0, k, largest);
}

std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, std::int64_t k, std::int64_t dim,
                                    bool keepdim) {
  const SortedLines lines("kthvalue", self, dim);
  detail::check_not_bool("kthvalue", self);
  if (k < 1 || k > lines.size())
    fail("kthvalue: there is no entry {} among {}, counting from 1", k, lines.size());
  return lines.take(ops::sort, k - 1, 1, false, keepdim);
}

std::tuple<Tensor, Tensor> median(const Tensor& self, std::int64_t dim, bool keepdim) {
  const SortedLines lines("median", self, dim);
  detail::check_not_bool("median", self);
  detail::check_has_candidates("median", self, dim);
  return lines.take(ops::median, (lines.size() - 1) / 2, 1, false, keepdim);
}

Tensor median(const Tensor& self) {
  detail::check_defined("median", self);
  if (self.numel() == 0 && self.is_floating_point())
    return self.new_full({}, std::numeric_limits<double>::quiet_NaN());
  return std::get<0>(median(self.flatten(), 0));
}

TENON_PAIR_FORMS(sort, (std::int64_t dim, bool descending), (dim, descending))
TENON_PAIR_FORMS(sort, (std::optional<bool> stable, std::int64_t dim, bool descending),
                 (stable, dim, descending))
TENON_METHOD(argsort, (std::int64_t dim, bool descending), (dim, descending))
TENON_PAIR_FORMS(topk, (std::int64_t k, std::int64_t dim, bool largest, bool sorted),
                 (k, dim, largest, sorted))
TENON_PAIR_FORMS(kthvalue, (std::int64_t k, std::int64_t dim, bool keepdim), (k, dim, keepdim))
TENON_PAIR_FORMS(median, (std::int64_t dim, bool keepdim), (dim, keepdim))
TENON_METHOD(median, (), ())

}  // namespace tenon
