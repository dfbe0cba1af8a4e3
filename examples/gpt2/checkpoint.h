#pragma once

// Reads a GPT-2 folder as Hugging Face publishes it.

#include <algorithm>

#include "../files.h"
#include "../models/gpt2.h"

namespace examples {

struct Gpt2Settings {
  models::Gpt2::Config config;
  std::int64_t positions = 0;
  std::int64_t end_token = 0;
};

inline Gpt2Settings read_gpt2_settings(const std::string& folder) {
  const std::string path = folder + "/config.json";
  return read_json(path, [&](const nlohmann::json& json) {
    if (json.value("model_type", "") != "gpt2") tenon::fail("{} does not describe GPT-2", path);
    const nlohmann::json supported = {{"activation_function", "gelu_new"},
                                      {"scale_attn_weights", true},
                                      {"scale_attn_by_inverse_layer_idx", false},
                                      {"tie_word_embeddings", true}};
    for (const auto& field : supported.items()) {
      if (json.value(field.key(), field.value()) != field.value())
        tenon::fail("{}: {} must be {}", path, field.key(), field.value().dump());
    }
    const auto count = [&](const char* name) {
      const auto value = json.at(name).get<std::int64_t>();
      if (value < 1) tenon::fail("{}: {} must be positive", path, name);
      return value;
    };
    return Gpt2Settings{{count("n_layer"), count("n_head"), json.at("layer_norm_epsilon")},
                        count("n_positions"),
                        json.at("eos_token_id")};
  });
}

/// Vectors become float32, and matrices `matrix_dtype`.
inline models::Weights load_gpt2_weights(const std::string& folder, at::ScalarType matrix_dtype) {
  const std::string path = folder + "/model.safetensors";
  std::vector<std::string> names;
  for (const auto& [name, info] : tenon::list_tensors(path).tensors) {
    // The stored causal masks would take a tenth as much memory again. The head is the token table.
    if (name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias")) continue;
    if (name != "lm_head.weight") names.push_back(name);
  }
  // A tensor exists twice while it is converted, so the largest goes while memory is still free.
  std::partition(names.begin(), names.end(),
                 [](const std::string& name) { return name.ends_with("wte.weight"); });

  models::Weights weights;
  for (const std::string& name : names) {
    const at::Tensor stored = tenon::load(path, {.names = std::vector{name}});
    weights[name] = stored.to(stored.dim() == 2 ? matrix_dtype : at::kFloat);
    // Else Tenon would keep the sources of the earlier conversions for reuse.
    tenon::empty_cache();
  }
  return weights;
}

}  // namespace examples
