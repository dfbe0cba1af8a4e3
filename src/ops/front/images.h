#pragma once

// What convolution, pooling and upsampling share. A 1-d op is a 2-d one on a single row.

#include <tenon/dispatch/network_ops.h>

#include "operands.h"

namespace tenon::detail {

/// A number for each spatial dim.
struct PerAxis {
  std::int64_t y;
  std::int64_t x;
};

/// A spatial op's name, and whether it has 1 or 2 such dims.
struct SpatialOp {
  /// Reads a list of one number, or of one per dim, from `least` to 2^31 - 1. A 1-d op's `y` is
  /// `absent`.
  PerAxis read(const char* what, IntArrayRef list, std::int64_t least, std::int64_t absent) const;
  /// The same for a list of sizes, which has one per dim.
  PerAxis read_sizes(IntArrayRef list, std::int64_t least) const;

  const char* name;
  std::int64_t dims;
};

/// Whether a 4-d tensor's strides rise in the order of channels-last, and are not just row-major.
bool lies_channels_last(const Tensor& tensor);
inline MemoryFormat format_of_images(const Tensor& tensor) {
  return lies_channels_last(tensor) ? MemoryFormat::ChannelsLast : MemoryFormat::Contiguous;
}

/// An input of `[N, C, spatial...]` with or without `N`, and the tensors that are shaped like it.
class ImageInput {
 public:
  ImageInput(const SpatialOp& op, const Tensor& input);

  Tensor new_result(std::int64_t channels, PerAxis size, ScalarType dtype,
                    bool channels_last) const;
  Images images_of(const Tensor& tensor) const;
  Tensor as_4d(const Tensor& tensor) const;

  const Tensor& tensor;
  std::int64_t images;
  std::int64_t channels;
  PerAxis size;

 private:
  bool has_batch_;
  bool has_rows_;
};

}  // namespace tenon::detail
