#pragma once

// The two ways to compute a convolution as matrix products, and what they share. Neither holds more
// of the matrix of windows than a product packs at once.

#include <tenon/base/host_memory.h>

#include <optional>

#include "convolution.h"
#include "even_cut.h"

namespace tenon::cpu {

/// The weights, read in place, times a column for each pixel. It suits a row-major output.
void convolve_by_channel(const ConvolutionKernel& kernel, const ConvolutionArgs& args);
/// A row for each pixel, times the weights. It suits channels-last, and the input must be so.
void convolve_by_pixel(const GemmKernel& gemm, const ConvolutionArgs& args);

/// The weights as a matrix per group, with a row per output. They are copied only if they do not
/// lie so.
class WeightRows {
 public:
  WeightRows(const ConvolutionArgs& args, ImageOrder order);

  Matrix of_group(std::int64_t group) const {
    return {first_.data + group * group_stride_, first_.row_stride, first_.col_stride,
            first_.dtype};
  }

 private:
  std::optional<HostBuffer> copy_;
  Matrix first_;
  std::int64_t group_stride_;
};

}  // namespace tenon::cpu
