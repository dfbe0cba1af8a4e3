// Holds small random networks to their definitions, written in float64 without the fused ops.

#include <gtest/gtest.h>

#include <numbers>

#include "../models/gpt2.h"
#include "../models/random_weights.h"
#include "../models/resnet18.h"

namespace {

using models::Gpt2;
using models::Weights;
using tenon::Tensor;

constexpr std::int64_t kHeads = 3;
constexpr std::int64_t kTokens = 13;
constexpr models::Gpt2Sizes kSizes{.layers = 2, .width = 24, .vocabulary = 37, .positions = 16};
constexpr Gpt2::Config kConfig{.layers = kSizes.layers, .heads = kHeads};

void expect_close(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.scalar_type(), tenon::kFloat);
  ASSERT_EQ(actual.sizes(), expected.sizes());
  EXPECT_LT(((actual - expected).abs().max() / expected.abs().max()).item<double>(), 1e-5);
}

/// The logits after each token.
Tensor defined_gpt2(const Weights& weights, const Tensor& tokens) {
  const auto get = [&](const std::string& name) { return weights.at(name).to(tenon::kDouble); };
  const auto norm = [&](const Tensor& x, const std::string& name) {
    const Tensor centred = x - x.mean(1, true);
    return centred / (centred.square().mean(1, true) + 1e-5).sqrt() * get(name + ".weight") +
           get(name + ".bias");
  };
  const auto dense = [&](const Tensor& x, const std::string& name) {
    return x.mm(get(name + ".weight")) + get(name + ".bias");
  };
  const Tensor is_future = tenon::ones({kTokens, kTokens}, tenon::kBool).triu(1);
  Tensor x = get("wte.weight").index_select(0, tokens) + get("wpe.weight").slice(0, 0, kTokens);
  for (std::int64_t layer = 0; layer < kSizes.layers; ++layer) {
    const std::string block = "h." + std::to_string(layer);
    const auto parts = dense(norm(x, block + ".ln_1"), block + ".attn.c_attn").chunk(3 * kHeads, 1);
    std::vector<Tensor> heads;
    for (std::int64_t head = 0; head < kHeads; ++head) {
      const Tensor scores = parts[head].mm(parts[kHeads + head].t()) / std::sqrt(parts[0].size(1));
      heads.push_back(
          scores.masked_fill(is_future, -INFINITY).softmax(1).mm(parts[2 * kHeads + head]));
    }
    x = x + dense(tenon::cat(heads, 1), block + ".attn.c_proj");
    const Tensor h = dense(norm(x, block + ".ln_2"), block + ".mlp.c_fc");
    const Tensor gate = (std::sqrt(2 / std::numbers::pi) * (h + 0.044715 * h.pow(3))).tanh();
    x = x + dense(h * (1 + gate) / 2, block + ".mlp.c_proj");
  }
  return norm(x, "ln_f").mm(get("wte.weight").t());
}

/// Feeds the tokens whole, one by one, and in runs.
void expect_gpt2_as_defined(const Gpt2& model, const Weights& weights) {
  const Tensor tokens = (tenon::arange(kTokens) * 11).remainder(kSizes.vocabulary);
  const Tensor expected = defined_gpt2(weights, tokens);
  for (const std::int64_t run : {kTokens, std::int64_t{1}, std::int64_t{4}}) {
    SCOPED_TRACE(run);
    Gpt2::Cache cache = model.make_cache(kTokens);
    cache.entries.fill_(NAN);
    for (const Tensor& part : tokens.split(run)) {
      const Tensor logits = model.forward(part, cache);
      expect_close(logits, expected[cache.length - 1]);
    }
    EXPECT_EQ(cache.length, kTokens);
    EXPECT_THROW(model.forward(tokens.narrow(0, 0, 1), cache), tenon::Error);
  }
}

TEST(Gpt2Model, CachedDecodingEqualsTheDefinition) {
  const Weights weights = models::random_gpt2(kSizes);
  expect_gpt2_as_defined(Gpt2(weights, kConfig), weights);
}

TEST(Gpt2Model, ReadsALongPromptInPieces) {
  const Weights weights = models::random_gpt2(kSizes);
  Gpt2::Config config = kConfig;
  config.tokens_at_once = 3;
  expect_gpt2_as_defined(Gpt2(weights, config), weights);
}

TEST(Gpt2Model, HalfMatricesKeepFloat32Activations) {
  Weights weights = models::random_gpt2(kSizes);
  for (auto& [name, tensor] : weights) {
    if (tensor.dim() == 2) tensor = tensor.to(tenon::kHalf);
  }
  expect_gpt2_as_defined(Gpt2(weights, kConfig), weights);
}

TEST(Gpt2Model, NamesMayHaveAPrefix) {
  const Weights weights = models::random_gpt2(kSizes);
  Weights prefixed;
  for (const auto& [name, tensor] : weights) prefixed["transformer." + name] = tensor;
  expect_gpt2_as_defined(Gpt2(prefixed, kConfig), weights);
}

/// `[N, C, H, W, side, side]`
Tensor windows(const Tensor& x, std::int64_t side, std::int64_t stride, double padding) {
  const std::int64_t margin = side / 2;
  return tenon::constant_pad_nd(x, {margin, margin, margin, margin}, padding)
      .unfold(2, side, stride)
      .unfold(3, side, stride);
}

Tensor defined_resnet18(const Weights& weights, const Tensor& images) {
  const auto get = [&](const std::string& name) { return weights.at(name).to(tenon::kDouble); };
  const auto unit = [&](const Tensor& x, const std::string& conv, const std::string& norm,
                        int stride) {
    const auto of_norm = [&](const char* field) { return get(norm + field).view({-1, 1, 1}); };
    const Tensor filters = get(conv + ".weight");
    const Tensor y =
        tenon::einsum("nchwij,ocij->nohw", {windows(x, filters.size(2), stride, 0), filters});
    return (y - of_norm(".running_mean")) / (of_norm(".running_var") + 1e-5).sqrt() *
               of_norm(".weight") +
           of_norm(".bias");
  };
  Tensor x = unit(images.to(tenon::kDouble), "conv1", "bn1", 2).relu();
  x = windows(x, 3, 2, -INFINITY).amax({4, 5});
  for (const std::string block : {"layer1.0", "layer1.1", "layer2.0", "layer2.1", "layer3.0",
                                  "layer3.1", "layer4.0", "layer4.1"}) {
    const bool halves = weights.contains(block + ".downsample.0.weight");
    const Tensor y = unit(x, block + ".conv1", block + ".bn1", halves ? 2 : 1).relu();
    if (halves) x = unit(x, block + ".downsample.0", block + ".downsample.1", 2);
    x = (x + unit(y, block + ".conv2", block + ".bn2", 1)).relu();
  }
  return x.mean({2, 3}).mm(get("fc.weight").t()) + get("fc.bias");
}

TEST(Resnet18Model, EqualsTheDefinitionInBothLayouts) {
  const Weights weights = models::random_resnet18(5, 11);
  const Tensor images = models::RandomTensors()({2, 3, 67, 45});
  const Tensor expected = defined_resnet18(weights, images);
  for (const auto format : {tenon::MemoryFormat::Contiguous, tenon::MemoryFormat::ChannelsLast})
    expect_close(models::Resnet18(weights, format).forward(images), expected);
}

}  // namespace
