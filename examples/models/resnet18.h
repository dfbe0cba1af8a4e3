#pragma once

#include <optional>
#include <vector>

#include "weights.h"

namespace models {

/// ResNet-18 for inference, with the names that timm and torchvision give its weights.
class Resnet18 {
 public:
  /// `format` is the layout of the filters and of the activations.
  explicit Resnet18(const Weights& weights,
                    at::MemoryFormat format = at::MemoryFormat::ChannelsLast)
      : format_(format), stem_(unit(weights, "conv1", "bn1", 2)), classifier_(weights, "fc") {
    for (int stage = 1; stage <= 4; ++stage) {
      for (int index = 0; index < 2; ++index) {
        const std::string name = "layer" + std::to_string(stage) + "." + std::to_string(index);
        const bool halves = stage > 1 && index == 0;
        std::optional<Unit> shortcut;
        if (halves) shortcut = unit(weights, name + ".downsample.0", name + ".downsample.1", 2);
        blocks_.push_back({unit(weights, name + ".conv1", name + ".bn1", halves ? 2 : 1),
                           unit(weights, name + ".conv2", name + ".bn2", 1), shortcut});
      }
    }
  }

  /// The logits `[N, classes]` of normalised images `[N, 3, H, W]`.
  Tensor forward(const Tensor& images) const {
    Tensor x = at::max_pool2d(stem_(images.contiguous(format_)).relu_(), 3, 2, 1);
    for (const Block& block : blocks_) {
      Tensor y = block.second(block.first(x).relu_());
      y += block.shortcut ? (*block.shortcut)(x) : x;
      x = y.relu_();
    }
    const Tensor features = at::adaptive_avg_pool2d(x, {1, 1}).flatten(1);
    return at::linear(features, classifier_.weight, classifier_.bias);
  }

 private:
  /// A convolution and its batch norm.
  struct Unit {
    Tensor filters;
    std::int64_t stride;
    Layer norm;
    Tensor mean;
    Tensor variance;

    Tensor operator()(const Tensor& x) const {
      const Tensor y = at::conv2d(x, filters, {}, stride, /*padding=*/filters.size(2) / 2);
      return at::batch_norm(y, norm.weight, norm.bias, mean, variance, /*training=*/false,
                            /*momentum=*/0, /*eps=*/1e-5, /*cudnn_enabled=*/false);
    }
  };

  struct Block {
    Unit first;
    Unit second;
    std::optional<Unit> shortcut;
  };

  Unit unit(const Weights& weights, const std::string& conv, const std::string& norm,
            std::int64_t stride) const {
    return {named(weights, conv + ".weight").contiguous(format_), stride, Layer(weights, norm),
            named(weights, norm + ".running_mean"), named(weights, norm + ".running_var")};
  }

  at::MemoryFormat format_;
  Unit stem_;
  Layer classifier_;
  std::vector<Block> blocks_;
};

}  // namespace models
