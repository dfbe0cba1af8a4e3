// Where results are stored: failed out forms change nothing, and no size makes a result a view.

#include "../support/checks.h"

namespace tenon::test {
namespace {

using PairOutForm = void (*)(Tensor& values, Tensor& indices, const Tensor& x);
#define PAIR_OUT_FORM(name, ...)                                 \
  {#name, [](Tensor& values, Tensor& indices, const Tensor& x) { \
     name(values, indices, x, __VA_ARGS__);                      \
   }}

const std::pair<const char*, PairOutForm> kPairOutForms[] = {
    PAIR_OUT_FORM(min_out, 1),
    PAIR_OUT_FORM(max_out, 1),
    PAIR_OUT_FORM(sort_out, 1),
    PAIR_OUT_FORM(topk_out, 2),
    PAIR_OUT_FORM(kthvalue_out, 2),
    PAIR_OUT_FORM(median_out, 1),
    PAIR_OUT_FORM(max_pool2d_with_indices_out, 2),
    PAIR_OUT_FORM(adaptive_max_pool2d_out, {2, 2})};

TEST(PairOutForms, ChangeNothingIfEitherOutputIsRefused) {
  const Tensor x = sample({2, 4, 4});
  for (const auto& [name, out_form] : kPairOutForms) {
    SCOPED_TRACE(name);
    Tensor values = empty({0});
    Tensor indices = empty({0}, kLong);
    out_form(values, indices, x);
    const Sizes sizes = values.sizes().vec();
    float value_memory[1] = {7};
    std::int64_t index_memory[1] = {7};
    const std::pair<Tensor, Tensor> outputs[] = {{full(sizes, 7.0), from_blob(index_memory, {1})},
                                                 {full({1}, 7.0), from_blob(index_memory, {1})},
                                                 {from_blob(value_memory, {1}), full(sizes, 7)},
                                                 {from_blob(value_memory, {1}), full({1}, 7)},
                                                 {full({1}, 7.0), full(sizes, 7, kInt)},
                                                 {full({1}, 7.0), full({}, 7).expand(sizes)},
                                                 {full({1}, 7.0, kDouble), full({1}, 7)}};
    for (const auto& output : outputs) {
      std::tie(values, indices) = output;
      const Tensor old_values = values.clone();
      const Tensor old_indices = indices.clone();
      EXPECT_THROW(out_form(values, indices, x), Error);
      EXPECT_SAME(values, old_values);
      EXPECT_SAME(indices, old_indices);
    }
    // Both would grow into the same memory.
    values = empty({0});
    indices = values.view(kLong);
    EXPECT_ERROR(out_form(values, indices, x), "overlap");
    EXPECT_EQ(values.numel() + indices.numel(), 0);
  }
}

TEST(Einsum, CopiesWhenItSumsADimOfSizeOne) {
  const std::pair<const char*, Sizes> cases[] = {{"ij->i", {3, 1}},   {"ij->", {1, 1}},
                                                 {"ii", {1, 1}},      {"ijk->ki", {2, 1, 3}},
                                                 {"...i->i", {1, 3}}, {"iij->j", {1, 1, 3}}};
  for (const ScalarType dtype : {kFloat, kHalf, kLong}) {
    for (const auto& [equation, sizes] : cases) {
      const Tensor x = ones(sizes, dtype);
      const Tensor result = einsum(equation, {x});
      EXPECT_FALSE(result.is_alias_of(x)) << equation << ' ' << dtype;
      EXPECT_SAME(result, ones(result.sizes(), dtype));
    }
  }
  for (const std::int64_t size : {1, 3}) {
    const Tensor x = ones({size, size});
    for (const char* equation : {"ij->ji", "ii->i", "ij"})
      EXPECT_TRUE(einsum(equation, {x}).is_alias_of(x)) << equation;
  }
}

TEST(Results, AreNewTensorsEvenIfEverySizeIsOne) {
  const Tensor x = ones({1, 1});
  const Tensor image = x.view({1, 1, 1, 1});
  const Tensor one = ones({1, 1});
  const Tensor zero = zeros({1}, kLong);
  const Tensor results[] = {x.sum(0),
                            x.prod(0),
                            x.mean(0),
                            x.amax(0),
                            x.cumsum(0),
                            x.cumprod(0),
                            x.logsumexp(0),
                            x.median(),
                            x.trace(),
                            x.diag(),
                            x[0].diag(),
                            x.tril(),
                            x.flip(0),
                            x.roll(1),
                            x.roll(1, 0),
                            x.tile({1, 1}),
                            x.repeat({1, 1}),
                            x.repeat_interleave(1),
                            cat({x}),
                            stack({x}),
                            pad(x, {0, 0}),
                            pad(x, {0, 0}, "reflect"),
                            unique(x),
                            std::get<0>(unique_dim(x, 0)),
                            std::get<0>(x.sort()),
                            std::get<0>(x.topk(1)),
                            std::get<0>(x.max(0)),
                            x.index_select(0, zero),
                            x.index({zero}),
                            x.index({one > 0}),
                            x.masked_select(one > 0),
                            embedding(x, zero),
                            matmul(x, one),
                            kron(x, one),
                            tensordot(x, one),
                            einsum("ij,jk->ik", {x, one}),
                            addmm(x, one, one, 1, 0),
                            nll_loss(x, zero, {}, Reduction::None),
                            max_pool2d(image, 1),
                            avg_pool2d(image, 1),
                            adaptive_avg_pool2d(image, {1, 1}),
                            upsample_nearest2d(image, {1, 1}),
                            upsample_bilinear2d(image, {1, 1}, false),
                            scaled_dot_product_attention(one, one, x)};
  for (const Tensor& result : results) EXPECT_FALSE(result.is_alias_of(x)) << &result - results;
}

}  // namespace
}  // namespace tenon::test
