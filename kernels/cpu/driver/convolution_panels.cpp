#include "convolution_panels.h"

#include <tenon/base/geometry.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace tenon::cpu {

namespace {

/// Fetches the rows that lie `shift` bytes from those of `rows`.
void prefetch_rows(const Matrix& rows, std::int64_t shift, std::int64_t count, std::int64_t cols) {
  if (rows.col_stride > 16) return;
  for (std::int64_t r = 0; r < count; ++r) {
    for (std::int64_t byte = 0; byte < cols * rows.col_stride; byte += 64)
      __builtin_prefetch(rows.from(r, 0).data + shift + byte);
  }
}

}  // namespace

StagedAxis::StagedAxis(const WindowAxis& axis, OutputRange outputs)
    : window(axis), start(outputs.first * axis.stride - axis.padding) {
  const std::int64_t common = std::gcd(axis.stride, axis.dilation);
  lines = std::min(axis.stride / common, axis.kernel);
  shift = axis.dilation / common;
  if (shift >= outputs.count) lines = axis.kernel;
  length = outputs.count + (axis.kernel - 1) / lines * shift;
}

StagedAxis::Run StagedAxis::run_of(std::int64_t line) const {
  const std::int64_t first = start + line * window.dilation;
  const auto steps_to = [&](std::int64_t input) {
    return std::min(steps_to_reach(input, first, window.stride), length);
  };
  const std::int64_t skipped = steps_to(0);
  return {line * length + skipped, first + skipped * window.stride,
          steps_to(window.inputs) - skipped};
}

WindowPanels::WindowPanels(const ConvolutionKernel& kernel, const ConvolutionPlan& plan,
                           const Images& input, const PixelBox& box)
    : kernel_(kernel),
      input_(input),
      box_(box),
      y_(plan.y, box.rows),
      x_(plan.x, box.cols),
      item_(item_bytes(kernel.gemm.math_dtype)),
      tap_count_(plan.y.kernel * plan.x.kernel),
      plane_bytes_(y_.extent() * x_.extent() * item_),
      // The last copy reads a whole vector.
      staged_bytes_(round_up(box.images.count * plane_bytes_, 64) + 64),
      scratch_(staged_bytes_ + tap_count_ * std::int64_t{sizeof *taps_} +
               box.pixels() * std::int64_t{sizeof *copies_}),
      taps_(reinterpret_cast<std::int64_t*>(scratch_.data() + staged_bytes_)),
      copies_(reinterpret_cast<VectorCopy*>(taps_ + tap_count_)) {
  // Every channel has its padding in the same places.
  std::memset(scratch_.data(), 0, static_cast<std::size_t>(staged_bytes_));
  for (std::int64_t ty = 0; ty < plan.y.kernel; ++ty) {
    for (std::int64_t tx = 0; tx < plan.x.kernel; ++tx)
      taps_[ty * plan.x.kernel + tx] =
          (y_.position_of(ty) * x_.extent() + x_.position_of(tx)) * item_;
  }
}

void WindowPanels::write(std::byte* panels, std::int64_t panel_stride, std::int64_t first,
                         std::int64_t count) {
  if (std::exchange(panel_stride_, panel_stride) != panel_stride) plan_copies(panel_stride);
  for (std::int64_t row = 0; row < count;) {
    const std::int64_t channel = (first + row) / tap_count_;
    const std::int64_t tap = (first + row) % tap_count_;
    const std::int64_t taps = std::min(tap_count_ - tap, count - row);
    if (std::exchange(channel_, channel) != channel) stage(channel);
    kernel_.pack_taps(panels + row * kernel_.gemm.tile_cols * item_, scratch_.data(),
                      {taps_ + tap, static_cast<std::size_t>(taps)}, {copies_, copy_count_});
    row += taps;
  }
}

/// A copy that runs past its row of pixels, or of the panel, is overwritten by a later one.
void WindowPanels::plan_copies(std::int64_t panel_stride) {
  const GemmKernel& gemm = kernel_.gemm;
  copy_count_ = 0;
  std::int64_t panel = 0;
  std::int64_t lane = 0;
  for (std::int64_t image = 0; image < box_.images.count; ++image) {
    for (std::int64_t row = 0; row < box_.rows.count; ++row) {
      for (std::int64_t col = 0; col < box_.cols.count;) {
        copies_[copy_count_++] = {image * plane_bytes_ + (row * x_.extent() + col) * item_,
                                  panel + lane * item_};
        const std::int64_t kept =
            std::min({gemm.lanes, box_.cols.count - col, gemm.tile_cols - lane});
        col += kept;
        lane = (lane + kept) % gemm.tile_cols;
        if (lane == 0) panel += panel_stride;
      }
    }
  }
}

void WindowPanels::stage(std::int64_t channel) {
  for (std::int64_t y_line = 0; y_line < y_.lines; ++y_line) {
    const StagedAxis::Run down = y_.run_of(y_line);
    for (std::int64_t x_line = 0; x_line < x_.lines && down.count > 0; ++x_line) {
      const StagedAxis::Run across = x_.run_of(x_line);
      for (std::int64_t image = 0; image < box_.images.count && across.count > 0; ++image) {
        Matrix source =
            input_.plane(box_.images.first + image, channel).from(down.input, across.input);
        source.row_stride *= down.count > 1 ? y_.window.stride : 1;
        source.col_stride *= across.count > 1 ? x_.window.stride : 1;
        const Matrix plane = dense_matrix(scratch_.data() + image * plane_bytes_, x_.extent(),
                                          kernel_.gemm.math_dtype);
        // The hardware cannot guess where the next channel's rows start.
        if (x_line == 0) prefetch_rows(source, input_.channel_stride, down.count, across.count);
        convert(plane.from(down.position, across.position), source, down.count, across.count);
      }
    }
  }
}

}  // namespace tenon::cpu
