#pragma once

// The models are written against ATen's API, and compile for libtorch if WITH_LIBTORCH is defined.

#include <map>
#include <stdexcept>
#include <string>

#ifdef WITH_LIBTORCH
#include <ATen/ATen.h>
#else
#include <tenon/tenon.h>
namespace at = tenon;
#endif

namespace models {

using at::Tensor;

/// By the checkpoint's own names.
using Weights = std::map<std::string, Tensor>;

inline const Tensor& named(const Weights& weights, const std::string& name) {
  const auto found = weights.find(name);
  if (found == weights.end()) throw std::runtime_error("the checkpoint has no tensor " + name);
  return found->second;
}

struct Layer {
  Layer(const Weights& weights, const std::string& name)
      : weight(named(weights, name + ".weight")), bias(named(weights, name + ".bias")) {}

  Tensor weight;
  Tensor bias;
};

}  // namespace models
