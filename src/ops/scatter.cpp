#include <tenon/ops/arithmetic.h>
#include <tenon/ops/create.h>
#include <tenon/ops/scatter.h>
#include <tenon/ops/select.h>

#include "front/forms.h"
#include "front/picks.h"

namespace tenon {

constinit IndexOp ops::scatter("scatter");
constinit IndexOp ops::scatter_add("scatter_add");
constinit IndexOp ops::scatter_add_wide("scatter_add_wide");
constinit IndexOp ops::scatter_prod("scatter_prod");
constinit IndexOp ops::scatter_amax("scatter_amax");
constinit IndexOp ops::scatter_amin("scatter_amin");

namespace {

using detail::Picks;

/// The part of `source` that has the sizes of `index`.
Tensor scattered_part(const char* op, const Tensor& self, const Tensor& index,
                      const Tensor& source) {
  detail::check_same_dtype(op, self, source);
  detail::check_same_device(op, self.device(), source.device());
  if (source.is_same_size(index) || index.numel() == 0) return source;
  if (source.dim() == 0 && index.numel() == 1 && index.dim() == 1) return source;
  bool fits =
      source.dim() == index.dim() || (index.dim() == 0 && source.dim() == 1 && source.numel() > 0);
  for (std::int64_t d = 0; fits && d < index.dim(); ++d) fits = index.size(d) <= source.size(d);
  if (!fits)
    fail("{}: the index {} does not fit in the source {}", op, index.sizes(), source.sizes());
  return source.as_strided(index.sizes(), source.strides().slice(0, index.dim()));
}

/// Gives `out` what `update(tensor)` makes of a copy of `self`, with `picks` aimed at that tensor.
/// The arguments have passed their checks.
Tensor updated(const char* name, Destination out, const Tensor& self, Picks& picks,
               const Tensor& source, const auto& update) {
  if (out.is(self)) {
    detail::check_writable(name, self);
    update(self);
    return {};
  }
  return out.write(name, self.sizes(), self.dtype(), {&self, &picks.index, &source},
                   [&](const Tensor& result) {
                     detail::copy_elements(result, self);
                     picks.aim_at(result);
                     update(result);
                   });
}

Tensor scattered(const char* name, const IndexOp& op, Destination out, const Tensor& self,
                 Picks& picks, const Tensor& source) {
  // Throws, before anything is written, for a dtype that cannot be combined.
  op.kernel(self.device(), self.dtype());
  return updated(name, out, self, picks, source,
                 [&](const Tensor& result) { detail::scatter_picks(op, result, picks, source); });
}

/// What leaves any value unchanged when `op` combines the two.
Scalar identity_of(const IndexOp& op, ScalarType dtype) {
  if (&op == &ops::scatter_add) return 0;
  if (&op == &ops::scatter_prod) return 1;
  const bool lowest = &op == &ops::scatter_amax;
  if (isFloatingType(dtype)) return (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  return detail::finite_limit(dtype, !lowest);
}

const IndexOp& combining_op(std::string_view reduce) {
  if (reduce == "sum" || reduce == "mean") return ops::scatter_add;
  if (reduce == "prod") return ops::scatter_prod;
  if (reduce == "amax" || reduce == "max") return ops::scatter_amax;
  if (reduce == "amin" || reduce == "min") return ops::scatter_amin;
  fail(R"(scatter_reduce: reduce is "{}"; expected "sum", "prod", "mean", "amax" or "amin")",
       reduce);
}

/// `scale` keeps float64 sums from overflowing.
Tensor scattered_means(const Tensor& self, Picks& picks, const Tensor& source, bool include_self,
                       double scale = 1) {
  // The sum must neither wrap nor round before it is divided.
  const ScalarType wide = self.is_floating_point()  ? kDouble
                          : self.dtype() == kUInt64 ? kUInt64
                                                    : kLong;
  Tensor totals = self.to(wide, false, /*copy=*/true, MemoryFormat::Contiguous);
  if (scale != 1) totals.mul_(scale);
  const Tensor counts = full_like(totals, include_self ? 1 : 0);
  picks.aim_at(totals);
  if (!include_self) detail::run_picks(ops::scatter, totals.new_zeros({}), totals, picks);
  if (self.dtype() == kFloat) {
    detail::run_picks(ops::scatter_add_wide, source, totals, picks);
  } else {
    detail::run_picks(ops::scatter_add, scale == 1 ? source.to(wide) : source * scale, totals,
                      picks);
  }
  detail::run_picks(ops::scatter_add, counts.new_ones({}), counts, picks);
  counts.clamp_min_(1);
  if (wide != kDouble) return totals.div_(counts, "floor");
  totals.div_(counts);
  if (self.dtype() != kDouble || scale != 1 || self.is_meta() ||
      totals.isfinite().all().item<bool>())
    return totals;
  return where(totals.isfinite(), totals,
               scattered_means(self, picks, source, include_self, 0x1p-64) * 0x1p64);
}

/// `source` as the slices that `picks` names.
Tensor checked_slices(const char* op, const Tensor& self, const Picks& picks,
                      const Tensor& source) {
  detail::check_same_dtype(op, self, source);
  detail::check_same_device(op, self.device(), source.device());
  if (source.sizes() == picks.sizes) return source;
  if (self.dim() > 0 || source.dim() > 0 || picks.index.numel() != 1)
    fail("{}: the source is {}, but the index picks {}", op, source.sizes(), picks.sizes);
  return source;
}

Tensor with_part(const char* op, Tensor whole, const Tensor& part, const Tensor& source) {
  detail::check_defined(op, source);
  if (!part.is_same_size(source))
    fail("{}: the source is {}, but the part it replaces is {}", op, source.sizes(), part.sizes());
  part.copy_(source);
  return whole;
}

template <const IndexOp& kOp>
Tensor define_scatter(Destination out, const Tensor& self, std::int64_t dim, const Tensor& index,
                      const Tensor& source) {
  Picks picks = Picks::elements(kOp.name(), self, dim, index);
  return scattered(kOp.name(), kOp, out, self, picks,
                   scattered_part(kOp.name(), self, index, source));
}

Tensor define_scatter_value(Destination out, const Tensor& self, std::int64_t dim,
                            const Tensor& index, const Scalar& value) {
  Picks picks = Picks::elements("scatter", self, dim, index);
  return scattered("scatter", ops::scatter, out, self, picks,
                   detail::constant_like("scatter", self, value));
}

Tensor define_scatter_reduce(Destination out, const Tensor& self, std::int64_t dim,
                             const Tensor& index, const Tensor& source, std::string_view reduce,
                             bool include_self) {
  constexpr const char* kName = "scatter_reduce";
  const IndexOp& op = combining_op(reduce);
  Picks picks = Picks::elements(kName, self, dim, index);
  // Throws for a dtype that cannot be combined.
  op.kernel(self.device(), self.dtype());
  Tensor terms = scattered_part(kName, self, index, source);
  if (reduce == "mean") {
    if (self.dtype() == kBool) fail("scatter_reduce: bools have no mean");
    const Tensor means = scattered_means(self, picks, terms, include_self);
    return out.write(kName, self.sizes(), self.dtype(), {&means},
                     [&](const Tensor& result) { detail::copy_elements(result, means); });
  }
  return updated(kName, out, self, picks, terms, [&](const Tensor& result) {
    if (!include_self) {
      if (detail::shares_memory(result, terms)) terms = terms.clone();
      if (detail::shares_memory(result, picks.index)) picks.index = picks.index.clone();
      detail::run_picks(ops::scatter, self.new_full({}, identity_of(op, self.dtype())), result,
                        picks);
    }
    detail::scatter_picks(op, result, picks, terms);
  });
}

Tensor define_index_add(Destination out, const Tensor& self, std::int64_t dim, const Tensor& index,
                        const Tensor& source, const Scalar& alpha) {
  Picks picks = Picks::slices("index_add", self, dim, index);
  Tensor terms = checked_slices("index_add", self, picks, source);
  if (!alpha.is(1)) {
    const Scalar factor = detail::convert_factor("index_add", "alpha", alpha, self.dtype());
    terms =
        terms.to(toOpMathType(self.dtype())) * (self.dtype() == kBool ? factor.toBool() : factor);
  }
  return scattered("index_add", ops::scatter_add, out, self, picks, terms);
}

Tensor define_index_copy(Destination out, const Tensor& self, std::int64_t dim, const Tensor& index,
                         const Tensor& source) {
  Picks picks = Picks::slices("index_copy", self, dim, index);
  const bool is_lone = source.defined() && source.dim() == 0 && self.dim() == 1;
  return scattered(
      "index_copy", ops::scatter, out, self, picks,
      checked_slices("index_copy", self, picks, is_lone ? source.unsqueeze(0) : source));
}

Tensor define_index_fill(Destination out, const Tensor& self, std::int64_t dim, const Tensor& index,
                         const Scalar& value) {
  // Alone of these ops, it keeps the layout in PyTorch.
  if (out.tensor() == nullptr && self.defined() && !self.is_contiguous())
    return self.clone().index_fill_(dim, index, value);
  Picks picks = Picks::slices("index_fill", self, dim, index, detail::Negatives::CountFromEnd);
  return scattered("index_fill", ops::scatter, out, self, picks,
                   detail::constant_like("index_fill", self, value));
}

}  // namespace

TENON_FORMS(scatter, define_scatter<ops::scatter>,
            (std::int64_t dim, const Tensor& index, const Tensor& source), (dim, index, source))
TENON_FORMS(scatter, define_scatter_value,
            (std::int64_t dim, const Tensor& index, const Scalar& value), (dim, index, value))
TENON_FORMS(scatter_add, define_scatter<ops::scatter_add>,
            (std::int64_t dim, const Tensor& index, const Tensor& source), (dim, index, source))
TENON_FORMS(scatter_reduce, define_scatter_reduce,
            (std::int64_t dim, const Tensor& index, const Tensor& source, std::string_view reduce,
             bool include_self),
            (dim, index, source, reduce, include_self))
TENON_FORMS(index_add, define_index_add,
            (std::int64_t dim, const Tensor& index, const Tensor& source, const Scalar& alpha),
            (dim, index, source, alpha))
TENON_FORMS(index_copy, define_index_copy,
            (std::int64_t dim, const Tensor& index, const Tensor& source), (dim, index, source))
TENON_FORMS(index_fill, define_index_fill,
            (std::int64_t dim, const Tensor& index, const Scalar& value), (dim, index, value))

Tensor slice_scatter(const Tensor& self, const Tensor& source, std::int64_t dim,
                     std::optional<std::int64_t> start, std::optional<std::int64_t> end,
                     std::int64_t step) {
  const Tensor result = self.clone();
  return with_part("slice_scatter", result, result.slice(dim, start, end, step), source);
}

Tensor select_scatter(const Tensor& self, const Tensor& source, std::int64_t dim,
                      std::int64_t index) {
  const Tensor result = self.clone();
  return with_part("select_scatter", result, result.select(dim, index), source);
}

TENON_METHOD(slice_scatter,
             (const Tensor& source, std::int64_t dim, std::optional<std::int64_t> start,
              std::optional<std::int64_t> end, std::int64_t step),
             (source, dim, start, end, step))
TENON_METHOD(select_scatter, (const Tensor& source, std::int64_t dim, std::int64_t index),
             (source, dim, index))

}  // namespace tenon
