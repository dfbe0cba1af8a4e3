#include "images.h"

#include "primitives.h"

namespace tenon::cpu {

void convert_box(const Images& to, const Images& from, std::int64_t channels, std::int64_t rows,
                 std::int64_t cols) {
  if (has_flat_pixels(to, rows, cols) && has_flat_pixels(from, rows, cols))
    return convert(by_channel(to, cols), by_channel(from, cols), channels, rows * cols);
  for (std::int64_t r = 0; r < rows; ++r)
    convert(by_channel(images_from(to, 0, 0, r, 0), cols),
            by_channel(images_from(from, 0, 0, r, 0), cols), channels, cols);
}

}  // namespace tenon::cpu
