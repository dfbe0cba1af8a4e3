#pragma once

// Turns an image into a network's input as timm does, with Pillow's antialiased resizing.

#include <tenon/tenon.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace examples {

struct Preprocessing {
  /// Of the square that is cut from the centre.
  std::int64_t side = 0;
  /// The share of the image's shorter side that the square covers.
  double crop_share = 1;
  /// Else bilinear.
  bool is_bicubic = true;
  std::vector<float> mean;
  std::vector<float> deviation;
};

/// The `[side, length]` matrix that resizes a line of pixels to `resized` and keeps the middle.
inline tenon::Tensor resampling_matrix(std::int64_t length, std::int64_t resized,
                                       const Preprocessing& how) {
  const double step = static_cast<double>(length) / static_cast<double>(resized);
  const double first = std::nearbyint(static_cast<double>(resized - how.side) / 2);
  const tenon::Tensor outputs = (tenon::arange(how.side, tenon::kDouble) + first + 0.5) * step;
  const tenon::Tensor inputs = tenon::arange(length, tenon::kDouble) + 0.5;
  // Widening the filter when shrinking is what prevents aliasing.
  const tenon::Tensor x = (inputs - outputs.unsqueeze(1)).abs() / std::max(step, 1.0);
  const tenon::Tensor weights = how.is_bicubic
                                    ? tenon::where(x < 1, (1.5 * x - 2.5) * x * x + 1,
                                                   0.5 * (1 - x) * (2 - x).relu().square())
                                    : (1 - x).relu();
  return (weights / weights.sum(1, /*keepdim=*/true)).to(tenon::kFloat);
}

/// From uint8 `[height, width, 3]` to float32 `[1, 3, side, side]`.
inline tenon::Tensor preprocess(const tenon::Tensor& image, const Preprocessing& how) {
  const std::int64_t shorter = std::min(image.size(0), image.size(1));
  const auto target = static_cast<std::int64_t>(static_cast<double>(how.side) / how.crop_share);
  tenon::Tensor planes = image.permute({2, 0, 1});
  // Each pass resizes the rows, rounds to whole levels as Pillow does, and transposes.
  for (int pass = 0; pass < 2; ++pass) {
    const std::int64_t length = planes.size(2);
    const tenon::Tensor matrix = resampling_matrix(length, length * target / shorter, how);
    planes = (planes.to(tenon::kFloat).matmul(matrix.t()) + 0.5).floor().clamp(0, 255).mT();
  }
  const tenon::Tensor mean = tenon::tensor(how.mean).view({1, 3, 1, 1});
  return (planes / 255 - mean) / tenon::tensor(how.deviation).view({1, 3, 1, 1});
}

}  // namespace examples
