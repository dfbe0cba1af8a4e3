#include "image.h"

#include <png.h>
#include <tenon/tenon.h>
#include <turbojpeg.h>

#include <memory>

#include "../files.h"

namespace examples {

namespace {

using tenon::Tensor;

/// A file of a few bytes can claim any size.
Tensor make_pixels(const std::string& path, std::int64_t height, std::int64_t width,
                   std::int64_t channels) {
  if (height * width > 200'000'000) tenon::fail("{} is too large: {} x {}", path, width, height);
  return tenon::empty({height, width, channels}, tenon::kByte);
}

Tensor decode_jpeg(const std::string& path, const std::string& bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    // Many cameras leave stray bytes between markers, which harm no pixel.
    const std::string_view problem = tjGetErrorStr2(decoder.get());
    if (!problem.contains("extraneous bytes") || !std::string_view(bytes).ends_with("\xFF\xD9"))
      tenon::fail("cannot decode {}: {}", path, problem);
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colorspace = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling,
                            &colorspace));
  if (colorspace == TJCS_CMYK || colorspace == TJCS_YCCK)
    tenon::fail("{} is CMYK; convert it to RGB", path);
  if (width < 1 || height < 1) tenon::fail("cannot decode {}: it has no pixels", path);
  Tensor pixels = make_pixels(path, height, width, 3);
  check(tjDecompress2(decoder.get(), data, bytes.size(), pixels.data_ptr<std::uint8_t>(), width,
                      /*pitch=*/0, height, TJPF_RGB, /*flags=*/0));
  return pixels;
}

/// libpng would correct the gamma, but the network was trained on samples as they are stored.
std::string without_gamma(std::string png) {
  const std::size_t name = png.find(std::string_view("\0\0\0\4gAMA", 8));
  return name < png.find("IDAT") ? png.erase(name, 16) : png;
}

Tensor decode_png(const std::string& path, const std::string& bytes) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, decltype(&png_image_free)> cleanup(&image, png_image_free);
  const auto check = [&](int succeeded) {
    if (succeeded == 0) tenon::fail("cannot decode {}: {}", path, image.message);
  };
  check(png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()));
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  const Tensor pixels = make_pixels(path, image.height, image.width, 4);
  check(png_image_finish_read(&image, nullptr, pixels.data_ptr<std::uint8_t>(), 0, nullptr));
  return pixels.narrow(2, 0, 3);
}

}  // namespace

Tensor read_image(const std::string& path) {
  const std::string bytes = read_file(path);
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(path, bytes);
  if (bytes.starts_with("\x89PNG")) return decode_png(path, without_gamma(bytes));
  tenon::fail("{} is not a JPEG or PNG image", path);
}

}  // namespace examples
