// The cases of whole networks: the examples' own source, on random weights of the published sizes.

#include "../examples/models/gpt2.h"
#include "../examples/models/random_weights.h"
#include "../examples/models/resnet18.h"
#include "aten_cases.h"

namespace bench {

namespace {

using models::Gpt2;

constexpr models::Gpt2Sizes kGpt2;
constexpr std::int64_t kContext = 128;
constexpr std::int64_t kBlockWeights = kGpt2.layers * 12 * kGpt2.width * kGpt2.width;
constexpr std::int64_t kHeadWeights = kGpt2.vocabulary * kGpt2.width;
constexpr std::int64_t kCachedPerToken = kGpt2.layers * 2 * kGpt2.width;

Gpt2 make_gpt2(ScalarType matrix_dtype) {
  models::Weights weights = models::random_gpt2(kGpt2);
  for (auto& [name, tensor] : weights) {
    if (tensor.dim() == 2) tensor = for_float32_inputs(tensor.to(matrix_dtype));
  }
  return {weights, {}};
}

/// Times `count` tokens that follow `past` cached ones.
Prepared prepare_gpt2(ScalarType matrix_dtype, std::int64_t past, std::int64_t count) {
  const Gpt2 model = make_gpt2(matrix_dtype);
  const Tensor tokens = models::RandomTensors()({past + count}, 0, kGpt2.vocabulary - 1).to(kLong);
  Gpt2::Cache cache = model.make_cache(past + count);
  if (past > 0) model.forward(tokens.narrow(0, 0, past), cache);
  return prepare([=, fresh = tokens.narrow(0, past, count)]() mutable {
    cache.length = past;
    return model.forward(fresh, cache);
  });
}

void add_gpt2(const std::string& suffix, ScalarType matrix_dtype) {
  const std::string prompt = "models/gpt2_prompt128" + suffix;
  const std::string token = "models/gpt2_token" + suffix;
  add_case(prompt, [=] { return prepare_gpt2(matrix_dtype, 0, kContext); });
  add_case(token, [=] { return prepare_gpt2(matrix_dtype, kContext, 1); });
  if (!kTimesLimits) return;
  constexpr std::int64_t kAttention = kCachedPerToken * kContext * (kContext + 1) / 2;
  add_fma_limit(prompt, kContext * kBlockWeights + kAttention + kHeadWeights, 4);
  const std::int64_t bytes =
      (kBlockWeights + kHeadWeights) * bytes_of(matrix_dtype) + kCachedPerToken * kContext * 4;
  add_limit(token, {4, 0, 0}, bytes / 4);
}

/// For one 224 x 224 image, by direct convolution.
constexpr std::int64_t resnet18_multiply_adds() {
  std::int64_t total = 112 * 112 * 64 * 3 * 7 * 7 + 512 * 1000;
  for (std::int64_t in = 64, out = 64, side = 56; out <= 512; in = out, out *= 2, side /= 2)
    total += side * side * out * (9 * in + 3 * 9 * out + (in == out ? 0 : in));
  return total;
}

void add_resnet18(std::int64_t batch, const std::string& suffix, at::MemoryFormat format) {
  const std::string name = "models/resnet18_batch" + std::to_string(batch) + suffix;
  add_case(name, [=] {
    const models::Resnet18 model(models::random_resnet18(), format);
    const Tensor images = models::RandomTensors()({batch, 3, 224, 224}).contiguous(format);
    return prepare([=] { return model.forward(images); });
  });
  if (kTimesLimits) add_fma_limit(name, static_cast<double>(batch * resnet18_multiply_adds()), 4);
}

Prepared prepare_two_layers() {
  models::RandomTensors random;
  const Tensor sample = random({1, 64});
  const Tensor first = random.weights({64, 64}, 64);
  const Tensor second = random.weights({64, 64}, 64);
  const Tensor first_bias = random({64});
  const Tensor second_bias = random({64});
  return prepare([=] {
    return at::linear(at::relu(at::linear(sample, first, first_bias)), second, second_bias);
  });
}

}  // namespace

void add_model_cases() {
  add_gpt2("", kFloat);
  add_gpt2("_half_weights", kHalf);
  for (const std::int64_t batch : {1, 16}) {
    add_resnet18(batch, "", at::MemoryFormat::Contiguous);
    add_resnet18(batch, "_channels_last", at::MemoryFormat::ChannelsLast);
  }
  add_case("models/two_layers64", prepare_two_layers);
}

}  // namespace bench
