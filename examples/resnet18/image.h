#pragma once

#include <tenon/core/tensor.h>

#include <string>

namespace examples {

/// A JPEG or PNG file as uint8 `[height, width, 3]`. Transparency and EXIF rotation are ignored.
tenon::Tensor read_image(const std::string& path);

}  // namespace examples
