// The cases of reductions, indexing, order and creation.

#include <cmath>

#include "aten_cases.h"

namespace bench {

namespace {

using at::indexing::Slice;
using std::get;

/// A matrix in which few values repeat.
Spec distinct(const CaseSet& set, ScalarType dtype = kFloat) {
  Spec spec = set.matrix(dtype);
  spec.below = dtype == kHalf ? 2000 : 1 << 24;
  return spec;
}

Spec indices(const Sizes& sizes, std::int64_t below) {
  return {kLong, sizes, Layout::Dense, below};
}

/// Allocates as a training step does: 2,000 tensors of 1/256 to 16 times the size of `x` are live
/// at once, and then all but one are freed.
Tensor allocate_and_free_many(const Tensor& x) {
  std::vector<Tensor> tensors(2000);
  for (std::size_t i = 0; i < tensors.size(); ++i)
    tensors[i] = at::ones({(x.numel() << (i % 13)) / 256 + static_cast<std::int64_t>(i)});
  return tensors.back();
}

}  // namespace

void add_reduction_cases(const CaseSet& set) {
  const Spec x = set.matrix();
  const Spec wild = distinct(set);
  const Spec flags = set.matrix(kBool);
#define READS(name, input, ...) \
  set.add(name, {bytes_of((input).dtype), 0, 0}, input, {}, CALL(__VA_ARGS__))
  READS("mean", x, a.mean());
  READS("mean_rows", x, a.mean(1));
  READS("mean_columns", set.matrix(kHalf), a.mean(0));
  READS("mean_short_rows", set.short_rows(), a.mean(1));
  READS("prod_columns", set.matrix(kLong), a.prod(0));
  READS("prod_rows", (Spec{kFloat, x.sizes, Layout::Dense, 2}), a.prod(1));
  READS("max", wild, a.max());
  READS("min", distinct(set, kInt), a.min());
  READS("amax_rows", wild, a.amax(1));
  READS("amax_rows", distinct(set, kHalf), a.amax(1));
  READS("amin_columns", distinct(set, kDouble), a.amin(0));
  READS("amax_short_rows", set.short_rows(), a.amax(1));
  READS("argmax", wild, a.argmax());
  READS("argmax_rows", wild, a.argmax(1));
  READS("argmax_short_rows", set.short_rows(), a.argmax(1));
  READS("argmin_columns", wild, a.argmin(0));
  READS("max_rows", wild, Tensor(get<0>(a.max(1))));
  READS("min_columns", distinct(set, kLong), Tensor(get<1>(a.min(0))));
  READS("any", flags, a.any());
  READS("any_rows", x, a.any(1));
  READS("all_columns", flags, a.all(0));
  READS("count_nonzero", x, a.count_nonzero());
  READS("var", x, a.var());
  READS("var_rows", x, a.var(1));
  READS("var_rows", set.matrix(kBFloat16), a.var(1));
  READS("std_columns", set.matrix(kDouble), a.std(0));
  READS("std_sliced", set.matrix(kFloat, Layout::Sliced), a.std());
  READS("norm", x, a.norm());
  READS("norm_rows", x, a.norm(2, 1));
  READS("norm_short_rows", set.short_rows(), a.norm(2, 1));
  READS("norm1_columns", x, a.norm(1, 0));
  READS("norm3_rows", x, a.norm(3, 1));
  READS("norm_inf", x, a.norm(INFINITY));
  READS("logsumexp_rows", x, a.logsumexp(1));
  READS("logsumexp_columns", x, a.logsumexp(0));
#undef READS
  set.add("cumsum_rows", {4, 0, 4}, x, {}, CALL(a.cumsum(1)));
  set.add("cumsum_columns", {4, 0, 4}, x, {}, CALL(a.cumsum(0)));
  set.add("cumsum_vector", {8, 0, 8}, {kLong, {set.group().count()}}, {}, CALL(a.cumsum(0)));
  set.add("cumsum_vector", {4, 0, 4}, {kFloat, {set.group().count()}}, {}, CALL(a.cumsum(0)));
  set.add("cumprod_rows", {8, 0, 8}, {kDouble, x.sizes, Layout::Dense, 2}, {}, CALL(a.cumprod(1)));
  set.add("log_softmax", {4, 0, 4}, x, {}, CALL(a.log_softmax(1)));
  set.add("log_softmax_columns", {4, 0, 4}, x, {}, CALL(a.log_softmax(0)));
  set.add("log_softmax_grad", {4, 4, 4}, x, x,
          CALL(at::_log_softmax_backward_data(a, b, 1, kFloat)));
}

void add_index_cases(const CaseSet& set) {
  const auto [name, rows, cols] = set.group();
  const Spec x = set.matrix();
  const Spec flags = set.matrix(kBool);
  const Spec some_rows = indices({rows}, rows);
  const Spec some_cols = indices({cols}, cols);
  const Spec in_rows = indices(x.sizes, cols);
  set.add("index_select_rows", {4, 0, 4}, x, some_rows, CALL(a.index_select(0, b)));
  set.add("index_select_columns", {4, 0, 4}, x, some_cols, CALL(a.index_select(1, b)));
  set.add("index_rows", {2, 0, 2}, set.matrix(kHalf), some_rows, CALL(Tensor(a.index({b}))));
  set.add("index_columns", {4, 0, 4}, x, some_cols, CALL(Tensor(a.index({Slice(), b}))));
  set.add("index_pairs", {}, x, indices(x.sizes, std::min(rows, cols)),
          CALL(Tensor(a.index({b, b}))));
  set.add("index_mask", {4, 1, 2}, x, flags, CALL(Tensor(a.index({b}))));
  set.add("index_put_rows", {}, x, some_rows, CALL(Tensor(Tensor(a).index_put_({b}, 3))));
  set.add("index_put_mask", {4, 1, 4, true}, x, flags, CALL(Tensor(Tensor(a).index_put_({b}, 3))));
  set.add("index_put_accumulate", {8, 0, 8}, x, some_rows, CALL(at::index_put(a, {b}, a, true)));
  set.add("index_add_rows", {8, 0, 8}, x, some_rows, CALL(a.index_add(0, b, a)));
  set.add("index_add_columns", {8, 0, 8}, x, some_cols, CALL(a.index_add(1, b, a)));
  set.add("index_copy_rows", {8, 0, 8}, x, some_rows, CALL(a.index_copy(0, b, a[0].expand_as(a))));
  set.add("index_fill_columns", {4, 0, 4}, x, some_cols, CALL(a.index_fill(1, b, 3)));
  set.add("gather", {4, 8, 4}, x, in_rows, CALL(a.gather(1, b)));
  set.add("gather_columns", {8, 8, 8}, set.matrix(kDouble), indices(x.sizes, rows),
          CALL(a.gather(0, b)));
  set.add("scatter", {8, 8, 4}, x, in_rows, CALL(a.scatter(1, b, a)));
  set.add("scatter_add", {8, 8, 4}, x, in_rows, CALL(a.scatter_add(1, b, a)));
  set.add("scatter_add", {8, 8, 8}, set.matrix(kLong), in_rows, CALL(a.scatter_add(1, b, a)));
  set.add("scatter_amax", {8, 8, 4}, x, in_rows, CALL(a.scatter_reduce(1, b, a, "amax")));
  set.add("scatter_mean", {8, 8, 4}, x, in_rows, CALL(a.scatter_reduce(1, b, a, "mean")));
  set.add("masked_select", {4, 1, 2}, x, flags, CALL(a.masked_select(b)));
  set.add("masked_select", {1, 1, 1}, set.matrix(kByte), flags, CALL(a.masked_select(b)));
  set.add("masked_scatter", {4, 1, 4}, x, flags, CALL(a.masked_scatter(b, a)));
  set.add("nonzero", {1, 0, 8}, flags, {}, CALL(a.nonzero()));
  set.add("slice_scatter", {4, 0, 4}, x, {kFloat, {rows, 2}}, CALL(a.slice_scatter(b, 1, 0, 2)));
  set.add("select_scatter", {4, 0, 4}, x, {kFloat, {cols}}, CALL(a.select_scatter(b, 0, 1)));
  set.add("repeat_interleave_counts", {4, 0, 4}, x, indices({rows}, 3),
          CALL(a.repeat_interleave(b, 0)));
}

void add_order_cases(const CaseSet& set) {
  const auto [name, rows, cols] = set.group();
  const Spec x = distinct(set);
  const auto vector_of = [&](ScalarType dtype, std::int64_t below) {
    return Spec{dtype, {set.group().count()}, Layout::Dense, below};
  };
  set.add("sort_rows", {}, x, {}, CALL(Tensor(get<0>(a.sort(1)))));
  set.add("sort_columns", {}, distinct(set, kDouble), {}, CALL(Tensor(get<0>(a.sort(0)))));
  set.add("sort_vector", {}, vector_of(kFloat, 1 << 24), {}, CALL(Tensor(get<0>(a.sort()))));
  set.add("sort_vector", {}, vector_of(kLong, 1 << 24), {}, CALL(Tensor(get<0>(a.sort()))));
  set.add("sort_short_rows", {}, set.short_rows(), {}, CALL(Tensor(get<0>(a.sort(1)))));
  set.add("argsort_stable", {}, distinct(set, kHalf), {}, CALL(a.argsort(true, 1, true)));
  set.add("topk_rows", {4, 0, 0}, x, {}, CALL(Tensor(get<0>(a.topk(5)))));
  set.add("topk_vector", {4, 0, 0}, vector_of(kFloat, 1 << 24), {},
          CALL(Tensor(get<0>(a.topk(10)))));
  set.add("topk_half_of_rows", {}, x, {}, CALL(Tensor(get<0>(a.topk(a.size(1) / 2)))));
  set.add("kthvalue_rows", {}, x, {}, CALL(Tensor(get<0>(a.kthvalue(3)))));
  set.add("median", {}, x, {}, CALL(a.median()));
  set.add("median_rows", {}, x, {}, CALL(Tensor(get<1>(a.median(1)))));
  set.add("unique", {}, vector_of(kLong, 1000), {}, CALL(Tensor(get<0>(at::_unique2(a)))));
  set.add("unique_counted", {}, x, {}, CALL(Tensor(get<2>(at::_unique2(a, true, true, true)))));
  set.add("unique_dim", {}, set.matrix(), {}, CALL(Tensor(get<0>(at::unique_dim(a, 0)))));
  set.add("searchsorted", {}, x, {kFloat, {cols}, Layout::Dense, 1 << 24},
          CALL(at::searchsorted(get<0>(b.sort()), a)));
  set.add("bincount", {8, 0, 0}, vector_of(kLong, 1000), {}, CALL(a.bincount()));
  set.add("bincount_weighted", {8, 4, 0}, vector_of(kLong, 1000), vector_of(kFloat, 0),
          CALL(a.bincount(b)));
  const std::int64_t depth = std::min<std::int64_t>(cols, 64);
  set.add("cdist", {}, {kFloat, {rows, depth}}, {kFloat, {cols, depth}}, CALL(at::cdist(a, b)));
  set.add("cdist1", {}, {kDouble, {rows, 3}}, {kDouble, {cols, 3}}, CALL(at::cdist(a, b, 1)));
}

void add_generated_cases(const CaseSet& set) {
  const Spec x = set.matrix();
  if (set.group().name == "10k")
    set.add("training_step", {}, x, {}, CALL(allocate_and_free_many(a)));
  set.add("arange", {0, 0, 8}, set.matrix(kLong), {}, CALL(at::arange(a.numel())));
  set.add("arange", {0, 0, 4}, x, {}, CALL(at::arange(0, a.numel() / 2.0, 0.5)));
  set.add("linspace", {0, 0, 4}, x, {}, CALL(at::linspace(0, 1, a.numel())));
  set.add("eye", {0, 0, 4}, x, {}, CALL(at::eye(a.size(0), a.size(1))));
  for (const ScalarType dtype : {kFloat, kDouble, kBFloat16}) {
    const Traffic writes{0, 0, bytes_of(dtype)};
    set.add("random_rand", writes, set.matrix(dtype), {}, CALL(at::rand(a.sizes(), a.options())));
    set.add("random_randn", writes, set.matrix(dtype), {}, CALL(at::randn_like(a)));
  }
  set.add("random_uniform_transposed", {0, 0, 4}, set.matrix(kFloat, Layout::Transposed), {},
          CALL(a.uniform_(-1, 1)));
  set.add("random_normal", {0, 0, 4}, x, {}, CALL(a.normal_(1, 2)));
  set.add("random_randint", {0, 0, 8}, set.matrix(kLong), {}, CALL(at::randint(1000, a.sizes())));
  set.add("random_randperm", {}, set.matrix(kLong), {}, CALL(at::randperm(a.numel())));
  set.add("random_bernoulli", {0, 0, 4}, x, {}, CALL(a.bernoulli_(0.3)));
  set.add("random_bernoulli_each", {4, 0, 4}, {kFloat, x.sizes, Layout::Dense, 2}, {},
          CALL(a.bernoulli()));
  set.add("random_multinomial", {}, x, {}, CALL(a.multinomial(3)));
  set.add("random_multinomial_replacing", {}, x, {}, CALL(a.multinomial(a.size(1), true)));
}

}  // namespace bench
