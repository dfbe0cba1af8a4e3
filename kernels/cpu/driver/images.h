#pragma once

// Views and copies of `Images`.

#include <tenon/dispatch/network_ops.h>

namespace tenon::cpu {

enum class ImageOrder : std::uint8_t { ChannelsFirst, ChannelsLast };

inline Images dense_images(std::byte* data, ScalarType dtype, ImageOrder order,
                           std::int64_t channels, std::int64_t rows, std::int64_t cols) {
  const std::int64_t item = item_bytes(dtype);
  const std::int64_t pixel = order == ImageOrder::ChannelsLast ? channels * item : item;
  return {data,
          channels * rows * cols * item,
          order == ImageOrder::ChannelsLast ? item : rows * cols * item,
          cols * pixel,
          pixel,
          dtype};
}

/// Copies `[channels, rows, cols]` between any two layouts and dtypes, starting at each one's first
/// element.
void convert_box(const Images& to, const Images& from, std::int64_t channels, std::int64_t rows,
                 std::int64_t cols);

/// The part that starts at this element.
inline Images images_from(Images images, std::int64_t image, std::int64_t channel, std::int64_t row,
                          std::int64_t col) {
  images.data = images.plane(image, channel).from(row, col).data;
  return images;
}

/// Whether the pixels of a box follow on evenly, from row to row.
inline bool has_flat_pixels(const Images& images, std::int64_t rows, std::int64_t cols) {
  return rows == 1 || cols == 1 || images.row_stride == cols * images.col_stride;
}

/// Such a box as a matrix, with a row for each channel.
inline Matrix by_channel(const Images& images, std::int64_t cols) {
  return {images.data, images.channel_stride, cols == 1 ? images.row_stride : images.col_stride,
          images.dtype};
}

}  // namespace tenon::cpu
