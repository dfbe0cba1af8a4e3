#include "sweep_ops.h"

#include <algorithm>
#include <cmath>

namespace bench::sweep {

namespace {

using std::get;
using enum Along;

#define RETURNS(...) [](Operands& x) -> Tensor { return __VA_ARGS__; }
#define DOES(...) [](Operands& x) { __VA_ARGS__; }
#define MAKES(...) [](Operands& x, Inputs& in) { __VA_ARGS__; }
// The forms of `op`, given its arguments after `x.a`.
#define FUNCTION(op, ...) RETURNS(at::op(x.a __VA_OPT__(, ) __VA_ARGS__))
#define METHOD(op, ...) DOES(x.a.op##_(__VA_ARGS__))
#define OUT(op, ...) DOES(at::op##_out(x.out, x.a __VA_OPT__(, ) __VA_ARGS__))
#define PURE(...) \
  Forms { FUNCTION(__VA_ARGS__) }
#define WITH_OUT(...) \
  Forms { FUNCTION(__VA_ARGS__), nullptr, OUT(__VA_ARGS__) }
#define WITH_IN_PLACE(...) \
  Forms { FUNCTION(__VA_ARGS__), METHOD(__VA_ARGS__) }
#define ALL_FORMS(...) \
  Forms { FUNCTION(__VA_ARGS__), METHOD(__VA_ARGS__), OUT(__VA_ARGS__) }
#define ACTIVATION(op) \
  Forms { FUNCTION(op), DOES(at::op##_(x.a)), OUT(op) }
#define WITH_INDICES(op, ...)                                      \
  Forms {                                                          \
    RETURNS(get<0>(at::op(x.a, __VA_ARGS__))), nullptr,            \
        DOES(at::op##_out(x.out, x.out_indices, x.a, __VA_ARGS__)) \
  }
// For an op whose first argument is not `x.a`.
#define FREE(op, ...) \
  Forms { RETURNS(at::op(__VA_ARGS__)), nullptr, DOES(at::op##_out(x.out, __VA_ARGS__)) }
#define CREATES(op, ...)                                                                         \
  Forms {                                                                                        \
    RETURNS(at::op(__VA_ARGS__, x.a.options())), nullptr, DOES(at::op##_out(x.out, __VA_ARGS__)) \
  }

constexpr Needs kOne;
constexpr Needs kFractions{.values = Values::Fractions};
constexpr Needs kSigns{.values = Values::Signs};
constexpr Needs kDistinct{.values = Values::Distinct};
constexpr Needs kMatrix{.rank = 2};
constexpr Needs kSignals{.rank = 3};
constexpr Needs kImages{.rank = 4};
constexpr Needs kTwo{.others = MAKES(x.b = in.other(x.sizes)), .broadcasts_b = true};
constexpr Needs kThree{.others = MAKES(x.b = in.other(x.sizes), x.c = in.other(x.sizes)),
                       .broadcasts_b = true};
constexpr Needs kMask{.others = MAKES(x.b = in.other(x.sizes, kBool), x.c = in.dense(x.sizes)),
                      .broadcasts_b = true};

std::int64_t length(const Operands& x) { return x.sizes[x.dim]; }

/// The free side of a product with `a`: square, unless that would take the peer seconds.
std::int64_t free_side(const Operands& x) {
  constexpr std::int64_t kMultiplyAdds = 1 << 27;
  return std::max<std::int64_t>(2, std::min(x.sizes.back(), kMultiplyAdds / x.a.numel()));
}

class Table {
 public:
  Table() {
    add_unary();
    add_binary();
    add_copies();
    add_reductions();
    add_shapes();
    add_indexing();
    add_order();
    add_creation();
    add_products();
    add_networks();
  }

  std::map<std::string, Op> by_name;

 private:
  void add(const std::string& name, const Needs& needs, const Forms& forms) {
    by_name[name] = {needs, forms};
  }

  void add_along(const std::string& name, const Needs& needs, const Forms& forms,
                 std::initializer_list<Along> kinds = {First, Middle, Last}) {
    constexpr std::array kSuffixes{".first", ".middle", ".last", ".ends", ".all"};
    for (const Along along : kinds)
      by_name[name + kSuffixes.at(static_cast<int>(along))] = {needs, forms, along};
  }

  void add_reduction(const std::string& name, const Needs& needs, const Forms& forms) {
    add_along(name, needs, forms, {First, Middle, Last, Ends, All});
  }

  void add_unary() {
#define UNARY(op, needs) add(#op, needs, ALL_FORMS(op))
    UNARY(abs, kOne);
    UNARY(neg, kOne);
    UNARY(sign, kOne);
    UNARY(square, kOne);
    UNARY(sqrt, kOne);
    UNARY(rsqrt, kOne);
    UNARY(reciprocal, kOne);
    UNARY(exp, kOne);
    UNARY(exp2, kOne);
    UNARY(expm1, kOne);
    UNARY(log, kOne);
    UNARY(log2, kOne);
    UNARY(log10, kOne);
    UNARY(log1p, kOne);
    UNARY(sin, kOne);
    UNARY(cos, kOne);
    UNARY(tan, kOne);
    UNARY(sinh, kOne);
    UNARY(cosh, kOne);
    UNARY(atan, kOne);
    UNARY(asinh, kOne);
    UNARY(acosh, kOne);
    UNARY(sigmoid, kOne);
    UNARY(nan_to_num, kOne);
    UNARY(logical_not, kOne);
    UNARY(bitwise_not, kOne);
    UNARY(ceil, kFractions);
    UNARY(floor, kFractions);
    UNARY(round, kFractions);
    UNARY(trunc, kFractions);
    UNARY(asin, kFractions);
    UNARY(acos, kFractions);
    UNARY(atanh, kFractions);
    UNARY(tanh, kFractions);
    UNARY(erf, kFractions);
    UNARY(erfc, kFractions);
#undef UNARY
    add("relu", kSigns, ACTIVATION(relu));
    add("leaky_relu", kSigns, ACTIVATION(leaky_relu));
    add("elu", kSigns, ACTIVATION(elu));
    add("hardtanh", kOne, ACTIVATION(hardtanh));
    add("gelu", kFractions, ACTIVATION(gelu));
    add("silu", kOne, ACTIVATION(silu));
    add("gelu_tanh", kFractions, WITH_OUT(gelu, "tanh"));
    add("softplus", kOne, WITH_OUT(softplus));
    add("isnan", kOne, PURE(isnan));
    add("isinf", kOne, PURE(isinf));
    add("isfinite", kOne, PURE(isfinite));
    add("angle", kOne, WITH_OUT(angle));
    add("sgn", kOne, PURE(sgn));
    add("conj_physical", kOne, WITH_OUT(conj_physical));
    add("add_scalar", kOne, WITH_IN_PLACE(add, 3));
    add("rsub_scalar", kOne, PURE(rsub, 9));
    add("mul_scalar", kOne, WITH_IN_PLACE(mul, 3));
    add("div_scalar", kOne, WITH_IN_PLACE(div, 3));
    add("remainder_scalar", kOne, ALL_FORMS(remainder, 3));
    add("pow_cube", kOne, ALL_FORMS(pow, 3));
    add("pow_scalar", kOne, ALL_FORMS(pow, 1.7));
    add("gt_scalar", kOne, ALL_FORMS(gt, 4));
    add("clamp", kOne, ALL_FORMS(clamp, 2, 6));
    add("clamp_min", kOne, ALL_FORMS(clamp_min, 2));
    add("clamp_max", kOne, ALL_FORMS(clamp_max, 6));
  }

  void add_binary() {
#define BINARY(op) add(#op, kTwo, ALL_FORMS(op, x.b))
    BINARY(add);
    BINARY(sub);
    BINARY(mul);
    BINARY(div);
    BINARY(floor_divide);
    BINARY(fmod);
    BINARY(remainder);
    BINARY(pow);
    BINARY(atan2);
    BINARY(eq);
    BINARY(ne);
    BINARY(lt);
    BINARY(le);
    BINARY(gt);
    BINARY(ge);
    BINARY(logical_and);
    BINARY(logical_or);
    BINARY(logical_xor);
    BINARY(bitwise_and);
    BINARY(bitwise_or);
    BINARY(bitwise_xor);
    BINARY(bitwise_left_shift);
    BINARY(bitwise_right_shift);
#undef BINARY
    add("add_alpha", kTwo, ALL_FORMS(add, x.b, 2));
    add("add_f32", {MAKES(x.b = in.other(x.sizes, kFloat))}, ALL_FORMS(add, x.b));
    add("mul_row", {MAKES(x.b = in.dense({x.sizes.back()}))}, ALL_FORMS(mul, x.b));
    add("div_trunc", kTwo, ALL_FORMS(div, x.b, "trunc"));
    add("maximum", kTwo, WITH_OUT(maximum, x.b));
    add("minimum", kTwo, WITH_OUT(minimum, x.b));
    add("isclose", kTwo, PURE(isclose, x.b));
    add("equal", {MAKES(x.b = in.dense(x.sizes).copy_(x.a))},
        {RETURNS(at::scalar_tensor(at::equal(x.a, x.b)))});
    add("complex", kTwo, WITH_OUT(complex, x.b));
    add("polar", kTwo, WITH_OUT(polar, x.b));
    add("lerp", kTwo, ALL_FORMS(lerp, x.b, 0.25));
    add("lerp_tensor", kThree, ALL_FORMS(lerp, x.b, x.c));
    add("clamp_tensor", kThree, ALL_FORMS(clamp, x.b, x.c));
    add("addcmul", kThree, ALL_FORMS(addcmul, x.b, x.c, 2));
    add("addcdiv", kThree, ALL_FORMS(addcdiv, x.b, x.c, 2));
    add("where", kMask, FREE(where, x.b, x.a, x.c));
    add("masked_fill", kMask, ALL_FORMS(masked_fill, x.b, 0));
  }

  void add_copies() {
#define CAST(dtype)                 \
  add("to_" + name_of(dtype), kOne, \
      {RETURNS(x.a.to(dtype, false, /*copy=*/true)), nullptr, DOES(x.out.copy_(x.a))})
    CAST(kBool);
    CAST(kByte);
    CAST(kInt);
    CAST(kLong);
    CAST(kHalf);
    CAST(kBFloat16);
    CAST(kFloat);
    CAST(kDouble);
    CAST(kComplexFloat);
#undef CAST
    add("clone", kOne, PURE(clone));
    add("contiguous", kOne, {RETURNS(x.a.contiguous())});
    add("flatten", kOne, {RETURNS(x.a.flatten())});
    add("copy", kTwo, {nullptr, METHOD(copy, x.b)});
    add("fill", kOne, {nullptr, METHOD(fill, 1)});
    add("zero", kOne, {nullptr, METHOD(zero)});
  }

  void add_reductions() {
    add_reduction("sum", kOne, WITH_OUT(sum, x.dims));
    add_reduction("mean", kOne, WITH_OUT(mean, x.dims));
    add_reduction("amax", kDistinct, WITH_OUT(amax, x.dims));
    add_reduction("amin", kDistinct, WITH_OUT(amin, x.dims));
    add_reduction("any", kOne, WITH_OUT(any, at::IntArrayRef(x.dims)));
    add_reduction("all", kOne, WITH_OUT(all, at::IntArrayRef(x.dims)));
    add_reduction("count_nonzero", kOne, PURE(count_nonzero, at::IntArrayRef(x.dims)));
    add_reduction("var", kOne, WITH_OUT(var, x.dims, false));
    add_reduction("std", kOne, WITH_OUT(std, x.dims, false));
    add_reduction("norm", kOne, WITH_OUT(linalg_vector_norm, 2, x.dims));
    add_reduction("logsumexp", kOne, WITH_OUT(logsumexp, x.dims));
    add_along("norm1", kOne, WITH_OUT(linalg_vector_norm, 1, x.dims), {First, Last});
    add_along("norm3", kOne, WITH_OUT(linalg_vector_norm, 3, x.dims), {First, Last});
    add_along("norm_inf", kOne, WITH_OUT(linalg_vector_norm, INFINITY, x.dims), {First, Last});
    add_along("prod", kSigns, WITH_OUT(prod, x.dim));
    add_along("argmax", kDistinct, WITH_OUT(argmax, x.dim));
    add_along("argmin", kDistinct, WITH_OUT(argmin, x.dim));
    add_along("max", kDistinct, WITH_INDICES(max, x.dim));
    add_along("min", kDistinct, WITH_INDICES(min, x.dim));
    add("prod.all", kSigns, PURE(prod));
    add("argmax.all", kDistinct, WITH_OUT(argmax));
    add("argmin.all", kDistinct, WITH_OUT(argmin));
    add("max.all", kDistinct, PURE(max));
    add("min.all", kDistinct, PURE(min));
    add_along("cumsum", kOne, ALL_FORMS(cumsum, x.dim));
    add_along("cumprod", kSigns, ALL_FORMS(cumprod, x.dim));
    add("cumsum.vector", {.rank = 1}, ALL_FORMS(cumsum, 0));
    add_along("softmax", kOne, WITH_OUT(softmax, x.dim));
    add_along("log_softmax", kOne, WITH_OUT(log_softmax, x.dim));
    add_along("softmax_grad", kTwo,
              WITH_OUT(_softmax_backward_data, x.b, x.dim, x.a.scalar_type()));
    add_along("log_softmax_grad", kTwo,
              PURE(_log_softmax_backward_data, x.b, x.dim, x.a.scalar_type()));
  }

  void add_shapes() {
    add_along("cat", kTwo, FREE(cat, {x.a, x.b}, x.dim));
    add_along("stack", kTwo, FREE(stack, {x.a, x.b}, x.dim));
    add("stack.new_last", kTwo, FREE(stack, {x.a, x.b}, -1));
    add_along("flip", kOne, PURE(flip, x.dims), {First, Last, All});
    add_along("roll", kOne, PURE(roll, {1}, x.dims));
    add_along("repeat_interleave", kOne, {RETURNS(x.a.repeat_interleave(2, x.dim))});
    add_along("repeat_interleave_counts", {MAKES(x.b = in.indices({length(x)}, 3))},
              {RETURNS(x.a.repeat_interleave(x.b, x.dim))}, {First, Last});
    add("repeat", kMatrix, {RETURNS(x.a.repeat({2, 1}))});
    add("tile", kOne, PURE(tile, {2}));
    add("tril", kOne, PURE(tril));
    add("triu", kOne, PURE(triu, 1));
    add("diag", kMatrix, PURE(diag));
    add("constant_pad", kOne, PURE(constant_pad_nd, {1, 2, 1, 0}));
    add("reflect_pad", kSignals, PURE(pad, {1, 1, 1, 1}, "reflect"));
    add("replicate_pad", kSignals, PURE(pad, {2, 2}, "replicate"));
    add("circular_pad", kSignals, PURE(pad, {1, 1}, "circular"));
  }

  void add_indexing() {
    constexpr Needs kLines{
        MAKES(x.b = in.indices({length(x)}, length(x)), x.c = in.other(x.sizes))};
    // Where an index repeats, libtorch does not say which write wins.
    constexpr Needs kEachLine{MAKES(x.b = Inputs::permutation(length(x)), x.c = in.other(x.sizes))};
    constexpr Needs kElements{MAKES(x.b = in.indices(x.sizes, length(x)), x.c = in.other(x.sizes))};
    constexpr Needs kPairs{.others = MAKES(x.b = in.indices(x.sizes, x.sizes[0]),
                                           x.c = in.indices(x.sizes, x.sizes[1])),
                           .rank = 2};
    add_along("index_select", kLines, WITH_OUT(index_select, x.dim, x.b));
    add_along("index_add", kLines, ALL_FORMS(index_add, x.dim, x.b, x.c));
    add_along("index_copy", kEachLine, ALL_FORMS(index_copy, x.dim, x.b, x.c));
    add_along("index_fill", kLines, ALL_FORMS(index_fill, x.dim, x.b, 0));
    add_along("gather", kElements, WITH_OUT(gather, x.dim, x.b));
    add_along("scatter", kElements, ALL_FORMS(scatter, x.dim, x.b, x.c));
    add_along("scatter_add", kElements, ALL_FORMS(scatter_add, x.dim, x.b, x.c));
    add_along("scatter_value", kElements, ALL_FORMS(scatter, x.dim, x.b, 0), {First, Last});
    add_along("scatter_amax", kElements, ALL_FORMS(scatter_reduce, x.dim, x.b, x.c, "amax"),
              {First, Last});
    add_along("scatter_mean", kElements, ALL_FORMS(scatter_reduce, x.dim, x.b, x.c, "mean"),
              {First, Last});
    add_along("index", kLines, {RETURNS(x.a.index({x.b}))}, {First});
    add_along("index", kLines, {RETURNS(x.a.index({at::indexing::Ellipsis, x.b}))}, {Last});
    add_along("index_put", kEachLine,
              {FUNCTION(index_put, {x.b}, x.c), METHOD(index_put, {x.b}, x.c)}, {First});
    add_along("index_put_accumulate", kLines, PURE(index_put, {x.b}, x.c, true), {First});
    add("index_pairs", kPairs, {RETURNS(x.a.index({x.b, x.c}))});
    add("index_mask", kMask, {RETURNS(x.a.index({x.b}))});
    add("index_put_mask", kMask, {nullptr, METHOD(index_put, {x.b}, 0)});
    add("masked_select", kMask, WITH_OUT(masked_select, x.b));
    add("masked_scatter", kMask, ALL_FORMS(masked_scatter, x.b, x.c));
    add("nonzero", kOne, WITH_OUT(nonzero));
    add("slice_scatter", kTwo, PURE(slice_scatter, x.b.narrow(-1, 0, 1), -1, 0, 1));
    add("select_scatter", kTwo, PURE(select_scatter, x.b.select(0, 0), 0, 0));
    add("embedding", {.others = MAKES(x.b = in.indices({x.sizes[0]}, x.sizes[0])), .rank = 2},
        WITH_OUT(embedding, x.b));
  }

  void add_order() {
    constexpr Needs kBoundaries{
        MAKES(x.b = get<0>(in.dense({x.sizes.back()}, Values::Distinct).sort())), Values::Distinct};
    add_along("sort", kDistinct, WITH_INDICES(sort, x.dim));
    add("sort.vector", {.values = Values::Distinct, .rank = 1}, WITH_INDICES(sort, x.dim));
    add_along("argsort", kDistinct, {RETURNS(x.a.argsort(true, x.dim, true))});
    add_along("topk", kDistinct, WITH_INDICES(topk, std::min<std::int64_t>(5, length(x)), x.dim));
    add_along("topk_half", kDistinct, WITH_INDICES(topk, (length(x) + 1) / 2, x.dim), {Last});
    add_along("kthvalue", kDistinct, WITH_INDICES(kthvalue, length(x) / 3 + 1, x.dim));
    add_along("median", kDistinct, WITH_INDICES(median, x.dim));
    add("median.all", kDistinct, PURE(median));
    add("unique", kOne, {RETURNS(get<0>(at::_unique2(x.a)))});
    add("unique_counted", kDistinct, {RETURNS(get<2>(at::_unique2(x.a, true, true, true)))});
    add("unique_dim", kMatrix, {RETURNS(get<0>(at::unique_dim(x.a, 0)))});
    add("bincount", {.rank = 1}, PURE(bincount));
    add("searchsorted", kBoundaries, FREE(searchsorted, x.b, x.a));
    add("bucketize", kBoundaries, PURE(bucketize, x.b));
  }

  void add_creation() {
    add("zeros", kOne, CREATES(zeros, x.sizes));
    add("ones", kOne, CREATES(ones, x.sizes));
    add("full", kOne, CREATES(full, x.sizes, 1));
    add("zeros_like", kOne, PURE(zeros_like));
    add("full_like", kOne, PURE(full_like, 1));
    add("arange", kOne, CREATES(arange, x.a.numel()));
    add("linspace", kOne, CREATES(linspace, 0, 100, x.a.numel()));
    add("eye", kMatrix, CREATES(eye, x.sizes[0], x.sizes[1]));
    add("one_hot", {.rank = 1}, PURE(one_hot, 9));
    add("random_rand", kOne, CREATES(rand, x.sizes));
    add("random_randn", kOne, CREATES(randn, x.sizes));
    add("random_randint", kOne, CREATES(randint, 100, x.sizes));
    add("random_randperm", kOne, CREATES(randperm, x.a.numel()));
    add("random_uniform", kOne, {FUNCTION(rand_like), METHOD(uniform, -1, 1)});
    add("random_normal", kOne, {FUNCTION(randn_like), METHOD(normal, 1, 2)});
    add("random_whole", kOne, {nullptr, METHOD(random, 2)});
    add("random_bernoulli", kOne, WITH_IN_PLACE(bernoulli, 0.3));
    add("random_bernoulli_each", kFractions, WITH_OUT(bernoulli, std::optional<at::Generator>()));
    add("random_multinomial", kMatrix, WITH_OUT(multinomial, 2));
    add("random_multinomial_replacing", kMatrix, WITH_OUT(multinomial, x.sizes[1], true));
    add("random_dropout", kOne, {FUNCTION(dropout, 0.3, true), DOES(at::dropout_(x.a, 0.3, true))});
  }

  void add_products() {
    constexpr auto kRight =
        MAKES(x.b = in.other({x.sizes.back(), free_side(x)}), x.c = in.dense({free_side(x)}));
    constexpr auto kWeights =
        MAKES(x.b = in.other({free_side(x), x.sizes.back()}), x.c = in.dense({free_side(x)}));
    constexpr Needs kBatches{.others = MAKES(x.b = in.other({x.sizes[0], x.sizes[2], free_side(x)}),
                                             x.c = in.dense({free_side(x)})),
                             .rank = 3};
    constexpr Needs kVectors{.others = kTwo.others, .rank = 1};
    add("matmul", {kRight}, WITH_OUT(matmul, x.b));
    add("mm", {.others = kRight, .rank = 2}, WITH_OUT(mm, x.b));
    add("addmm", {.others = kRight, .rank = 2}, FREE(addmm, x.c, x.a, x.b));
    add("bmm", kBatches, WITH_OUT(bmm, x.b));
    add("baddbmm", kBatches, FREE(baddbmm, x.c, x.a, x.b));
    add("einsum", kBatches, {RETURNS(at::einsum("bij,bjk->kbi", {x.a, x.b}))});
    add("mv", {.others = MAKES(x.b = in.other({x.sizes[1]})), .rank = 2}, WITH_OUT(mv, x.b));
    add("vector_matrix", {.others = MAKES(x.b = in.other({x.sizes[0]})), .rank = 2},
        FREE(matmul, x.b, x.a));
    add("dot", kVectors, WITH_OUT(dot, x.b));
    add("vdot", kVectors, WITH_OUT(vdot, x.b));
    add("outer", {.others = MAKES(x.b = in.other({3})), .rank = 1}, WITH_OUT(outer, x.b));
    add("kron", {.others = MAKES(x.b = in.other({2, 2})), .rank = 2}, WITH_OUT(kron, x.b));
    add("trace", kMatrix, PURE(trace));
    add("inner", {kWeights}, WITH_OUT(inner, x.b));
    add("linear", {kWeights}, WITH_OUT(linear, x.b, x.c));
    add("cdist", {.others = kWeights, .rank = 2}, PURE(cdist, x.b));
    add("cdist1", {.others = kWeights, .rank = 2}, PURE(cdist, x.b, 1));
    add_along("tensordot", {MAKES(x.b = in.other({length(x), std::min(length(x), free_side(x))}))},
              WITH_OUT(tensordot, x.b, x.dims, {0}));
  }

  void add_networks() {
    constexpr Needs kPerColumn{
        MAKES(x.b = in.dense({x.sizes.back()}), x.c = in.dense({x.sizes.back()}))};
    constexpr Needs kPerChannel{
        .others = MAKES(x.b = in.dense({x.sizes[1]}), x.c = in.dense({x.sizes[1]})), .rank = 4};
    constexpr Needs kLabels{.others = MAKES(x.b = in.indices({x.sizes[0]}, x.sizes[1])), .rank = 2};
    add("layer_norm", kPerColumn, PURE(layer_norm, {length(x)}, x.b, x.c));
    add("rms_norm", kPerColumn, PURE(rms_norm, {length(x)}, x.b));
    add("group_norm", kPerChannel, PURE(group_norm, x.sizes[1], x.b, x.c));
    add("batch_norm", kPerChannel, PURE(batch_norm, x.b, x.c, x.b, x.c, false, 0.1, 1e-5, false));
    add("batch_norm_training", kPerChannel,
        PURE(batch_norm, x.b, x.c, {}, {}, true, 0.1, 1e-5, false));
    add("max_pool1d", kSignals, PURE(max_pool1d, 3, 2, 1));
    add("max_pool2d", kImages, PURE(max_pool2d, 2));
    add("max_pool2d_with_indices", kImages, WITH_INDICES(max_pool2d_with_indices, 3, 2, 1));
    add("avg_pool1d", kSignals, WITH_OUT(avg_pool1d, 2));
    add("avg_pool2d", kImages, WITH_OUT(avg_pool2d, 3, 1, 1));
    add("global_avg_pool", kImages, PURE(adaptive_avg_pool2d, {1, 1}));
    add("adaptive_avg_pool2d", kImages, WITH_OUT(adaptive_avg_pool2d, {3, 2}));
    add("adaptive_max_pool2d", kImages, WITH_INDICES(adaptive_max_pool2d, {3, 2}));
    add("upsample_nearest2d", kImages,
        WITH_OUT(upsample_nearest2d, {2 * x.sizes[2], 2 * x.sizes[3]}));
    add("upsample_bilinear2d", kImages,
        WITH_OUT(upsample_bilinear2d, {2 * x.sizes[2], 2 * x.sizes[3]}, false));
    add("upsample_linear1d", kSignals, WITH_OUT(upsample_linear1d, {2 * x.sizes[2]}, false));
    add("conv1d", {.others = MAKES(x.b = in.dense({8, x.sizes[1], 3})), .rank = 3},
        PURE(conv1d, x.b, {}, 1, 1));
    add("conv2d", {.others = MAKES(x.b = in.dense({8, x.sizes[1], 3, 3})), .rank = 4},
        PURE(conv2d, x.b, {}, 1, 1));
    add("mse_loss", kTwo, PURE(mse_loss, x.b));
    add("nll_loss", kLabels, PURE(nll_loss, x.b));
    add("cross_entropy_loss", kLabels, PURE(cross_entropy_loss, x.b));
  }
};

}  // namespace

const std::map<std::string, Op>& ops() {
  static const Table table;
  return table.by_name;
}

}  // namespace bench::sweep
