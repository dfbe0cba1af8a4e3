#pragma once

// The matrix of a convolution's windows, made a few rows at a time as a product packs it.

#include "convolution_products.h"
#include "gemm_block.h"
#include "scratch.h"

namespace tenon::cpu {

/// The columns of one product: these pixels of each of these images, in row-major order.
struct PixelBox {
  std::int64_t pixels() const { return images.count * rows.count * cols.count; }

  OutputRange images;
  OutputRange rows;
  OutputRange cols;
};

/// The inputs of an axis, padded and rearranged so that each tap reads consecutive ones for
/// consecutive outputs. They form `lines`, each of inputs a stride apart, and taps share a line
/// where that saves room.
struct StagedAxis {
  StagedAxis(const WindowAxis& axis, OutputRange outputs);

  std::int64_t extent() const { return lines * length; }
  std::int64_t position_of(std::int64_t tap) const {
    return tap % lines * length + tap / lines * shift;
  }

  /// The part of a line that is not padding.
  struct Run {
    std::int64_t position;
    std::int64_t input;
    std::int64_t count;
  };
  Run run_of(std::int64_t line) const;

  const WindowAxis& window;
  std::int64_t start;
  std::int64_t lines;
  std::int64_t shift;
  std::int64_t length;
};

/// Row `k` is tap `k % taps` of channel `k / taps`. One channel at a time is staged, and each row
/// is then a fixed list of vector copies.
class WindowPanels final : public PanelWriter {
 public:
  /// `input` starts at the group's first channel.
  WindowPanels(const ConvolutionKernel& kernel, const ConvolutionPlan& plan, const Images& input,
               const PixelBox& box);

  void write(std::byte* panels, std::int64_t panel_stride, std::int64_t first,
             std::int64_t count) override;

 private:
  void plan_copies(std::int64_t panel_stride);
  void stage(std::int64_t channel);

  const ConvolutionKernel& kernel_;
  const Images& input_;
  const PixelBox& box_;
  StagedAxis y_;
  StagedAxis x_;
  std::int64_t item_;
  std::int64_t tap_count_;
  std::int64_t plane_bytes_;
  std::int64_t staged_bytes_;
  Scratch scratch_;
  std::int64_t* taps_;
  VectorCopy* copies_;
  std::size_t copy_count_ = 0;
  /// What the copies and the staged input are ready for.
  std::int64_t panel_stride_ = 0;
  std::int64_t channel_ = -1;
};

}  // namespace tenon::cpu
