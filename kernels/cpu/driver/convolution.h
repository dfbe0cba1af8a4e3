#pragma once

#include "gemm.h"
#include "window.h"

namespace tenon::cpu {

/// One vector of a row of windows: its byte offsets in the staged input and in the panels.
struct VectorCopy {
  std::int64_t from;
  std::int64_t to;
};

void run_convolution(const Kernel<ConvolutionArgs>& kernel, const ConvolutionArgs& args);

struct ConvolutionKernel : Kernel<ConvolutionArgs> {
  /// Writes a row of the panels for each tap, by making `copies` in order from that many bytes into
  /// `staged`.
  using PackTaps = void (*)(std::byte* panels, const std::byte* staged, IntArrayRef taps,
                            ArrayRef<VectorCopy> copies);

  constexpr ConvolutionKernel(const GemmKernel& products, PackTaps pack, const WindowKernel& direct)
      : Kernel(run_convolution), gemm(products), pack_taps(pack), depthwise(direct) {}

  const GemmKernel& gemm;
  PackTaps pack_taps;
  const WindowKernel& depthwise;
};

}  // namespace tenon::cpu
