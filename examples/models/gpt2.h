#pragma once

#include <optional>
#include <vector>

#include "weights.h"

namespace models {

/// GPT-2, for one sequence. Activations are float32. With Tenon, the matrices may be half.
class Gpt2 {
 public:
  struct Config {
    std::int64_t layers = 12;
    std::int64_t heads = 12;
    double epsilon = 1e-5;
    /// Bounds the memory of a long prompt's activations.
    std::int64_t tokens_at_once = 128;
  };

  /// The keys and values of the tokens seen so far. Lowering `length` forgets the latest.
  struct Cache {
    /// `[layer, key or value, 1, head, position, feature]`
    Tensor entries;
    std::int64_t length = 0;
  };

  Gpt2(const Weights& weights, const Config& config)
      : Gpt2(weights, config, weights.contains("transformer.wte.weight") ? "transformer." : "") {}

  Cache make_cache(std::int64_t capacity) const {
    const std::int64_t features = token_table_.size(1) / config_.heads;
    return {at::empty({config_.layers, 2, 1, config_.heads, capacity, features}, at::kFloat)};
  }

  /// Adds the int64 vector `tokens` to the sequence, and gives the logits of the token after them.
  Tensor forward(const Tensor& tokens, Cache& cache) const {
    Tensor x;
    for (const Tensor& piece : tokens.split(config_.tokens_at_once)) x = run_blocks(piece, cache);
    return at::linear(normalize(x.narrow(0, -1, 1), final_norm_), token_table_)[0];
  }

 private:
  struct Block {
    Layer ln_1, attn, attn_proj, ln_2, mlp, mlp_proj;
  };

  Gpt2(const Weights& weights, const Config& config, const std::string& prefix)
      : config_(config),
        token_table_(named(weights, prefix + "wte.weight")),
        position_table_(named(weights, prefix + "wpe.weight")),
        final_norm_(weights, prefix + "ln_f") {
    for (std::int64_t i = 0; i < config.layers; ++i) {
      const auto layer = [&](const char* name) {
        return Layer(weights, prefix + "h." + std::to_string(i) + "." + name);
      };
      blocks_.push_back({layer("ln_1"), layer("attn.c_attn"), layer("attn.c_proj"), layer("ln_2"),
                         layer("mlp.c_fc"), layer("mlp.c_proj")});
    }
  }

  Tensor run_blocks(const Tensor& tokens, Cache& cache) const {
    const std::int64_t count = tokens.size(0);
    Tensor x = at::embedding(token_table_, tokens).to(at::kFloat) +
               position_table_.narrow(0, cache.length, count);
    for (std::int64_t i = 0; i < config_.layers; ++i) {
      const Block& block = blocks_[i];
      const Tensor qkv = project(normalize(x, block.ln_1), block.attn);
      x += project(attend(qkv, cache.entries[i], cache.length), block.attn_proj);
      const Tensor hidden = at::gelu(project(normalize(x, block.ln_2), block.mlp), "tanh");
      x += project(hidden, block.mlp_proj);
    }
    cache.length += count;
    return x;
  }

  /// The checkpoint stores these weights as `[inputs, outputs]`.
  static Tensor project(const Tensor& x, const Layer& layer) {
    return at::addmm(layer.bias, x, layer.weight);
  }

  Tensor normalize(const Tensor& x, const Layer& layer) const {
    return at::layer_norm(x, {x.size(1)}, layer.weight, layer.bias, config_.epsilon);
  }

  Tensor attend(const Tensor& qkv, const Tensor& cached, std::int64_t past) const {
    const std::int64_t count = qkv.size(0);
    const Tensor heads = qkv.view({1, count, 3, config_.heads, -1}).permute({2, 0, 3, 1, 4});
    cached.narrow(3, past, count).copy_(heads.narrow(0, 1, 2));
    const Tensor seen = cached.narrow(3, 0, past + count);

    // `is_causal` lines up the first query with the first key, which only suits an empty cache.
    std::optional<Tensor> mask;
    if (past > 0 && count > 1) mask = at::ones({count, past + count}, at::kBool).tril(past);
    const Tensor mixed = at::scaled_dot_product_attention(heads[0], seen[0], seen[1], mask,
                                                          /*dropout_p=*/0, /*is_causal=*/past == 0);
    return mixed.transpose(1, 2).reshape({count, -1});
  }

  Config config_;
  Tensor token_table_;
  Tensor position_table_;
  Layer final_norm_;
  std::vector<Block> blocks_;
};

}  // namespace models
