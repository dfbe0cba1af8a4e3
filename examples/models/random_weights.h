#pragma once

// Stand-ins for checkpoints, for the tests and benchmarks.

#include <cmath>

#include "weights.h"

namespace models {

/// Uniform float32 values. Unlike `rand`, it gives the same ones with Tenon and with libtorch.
class RandomTensors {
 public:
  Tensor operator()(at::IntArrayRef sizes, double low = -1, double high = 1) {
    Tensor result = at::empty(sizes, at::kFloat);
    auto* values = result.data_ptr<float>();
    for (std::int64_t i = 0, count = result.numel(); i < count; ++i) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      const auto top_bits = static_cast<std::int32_t>(state_ >> 40U);
      values[i] = static_cast<float>(low + (high - low) * 0x1p-24 * top_bits);
    }
    return result;
  }

  /// Weights whose sums over `inputs` terms are about as large as the inputs.
  Tensor weights(at::IntArrayRef sizes, std::int64_t inputs) {
    const double bound = std::sqrt(3 / static_cast<double>(inputs));
    return (*this)(sizes, -bound, bound);
  }

 private:
  std::uint64_t state_ = 1;
};

/// The defaults are those of the smallest published model.
struct Gpt2Sizes {
  std::int64_t layers = 12;
  std::int64_t width = 768;
  std::int64_t vocabulary = 50257;
  std::int64_t positions = 1024;
};

inline Weights random_gpt2(const Gpt2Sizes& sizes) {
  const std::int64_t width = sizes.width;
  RandomTensors random;
  Weights weights;
  const auto add_norm = [&](const std::string& name) {
    weights[name + ".weight"] = random({width}, 0.5, 1.5);
    weights[name + ".bias"] = random({width}, -0.1, 0.1);
  };
  const auto add_projection = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    weights[name + ".weight"] = random.weights({in, out}, in);
    weights[name + ".bias"] = random({out}, -0.1, 0.1);
  };
  weights["wte.weight"] = random.weights({sizes.vocabulary, width}, width);
  weights["wpe.weight"] = random.weights({sizes.positions, width}, width);
  for (std::int64_t i = 0; i < sizes.layers; ++i) {
    const std::string block = "h." + std::to_string(i);
    add_norm(block + ".ln_1");
    add_projection(block + ".attn.c_attn", width, 3 * width);
    add_projection(block + ".attn.c_proj", width, width);
    add_norm(block + ".ln_2");
    add_projection(block + ".mlp.c_fc", width, 4 * width);
    add_projection(block + ".mlp.c_proj", 4 * width, width);
  }
  add_norm("ln_f");
  return weights;
}

/// `width` is the number of channels of the first stage. The defaults are the published ones.
inline Weights random_resnet18(std::int64_t width = 64, std::int64_t classes = 1000) {
  RandomTensors random;
  Weights weights;
  const auto add_unit = [&](const std::string& conv, const std::string& norm, std::int64_t in,
                            std::int64_t out, std::int64_t side) {
    weights[conv + ".weight"] = random.weights({out, in, side, side}, in * side * side);
    weights[norm + ".weight"] = random({out}, 0.5, 1.5);
    weights[norm + ".bias"] = random({out}, -0.1, 0.1);
    weights[norm + ".running_mean"] = random({out}, -0.1, 0.1);
    weights[norm + ".running_var"] = random({out}, 0.5, 1.5);
  };
  add_unit("conv1", "bn1", 3, width, 7);
  std::int64_t in = width;
  for (int stage = 1; stage <= 4; ++stage) {
    const std::int64_t out = width << (stage - 1);
    for (int index = 0; index < 2; ++index) {
      const std::string name = "layer" + std::to_string(stage) + "." + std::to_string(index);
      add_unit(name + ".conv1", name + ".bn1", in, out, 3);
      add_unit(name + ".conv2", name + ".bn2", out, out, 3);
      if (in != out) add_unit(name + ".downsample.0", name + ".downsample.1", in, out, 1);
      in = out;
    }
  }
  weights["fc.weight"] = random.weights({classes, in}, in);
  weights["fc.bias"] = random({classes}, -0.1, 0.1);
  return weights;
}

}  // namespace models
