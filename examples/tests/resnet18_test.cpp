// Decoding, preprocessing and the program, on a random network.

#include <png.h>
#include <turbojpeg.h>

#include "../models/random_weights.h"
#include "../resnet18/image.h"
#include "../resnet18/preprocess.h"
#include "program_test.h"

namespace {

using tenon::Tensor;

constexpr int kHeight = 40;
constexpr int kWidth = 60;

/// Red grows to the right, and green downwards.
Tensor ramps() {
  const auto grid = tenon::meshgrid({tenon::arange(kHeight), tenon::arange(kWidth)}, "ij");
  return tenon::stack({4 * grid[1], 4 * grid[0], tenon::full_like(grid[0], 99)}, 2)
      .to(tenon::kByte);
}

class Resnet18Example : public examples::ProgramTest {
 protected:
  Resnet18Example() {
    const Tensor pixels = ramps();
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.height = kHeight;
    image.width = kWidth;
    image.format = PNG_FORMAT_RGB;
    png_image_write_to_file(&image, path("ramps.png").c_str(), 0, pixels.data_ptr(), 0, nullptr);

    tjhandle encoder = tjInitCompress();
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    tjCompress2(encoder, pixels.data_ptr<std::uint8_t>(), kWidth, 0, kHeight, TJPF_RGB, &bytes,
                &size, TJSAMP_444, /*jpegQual=*/100, 0);
    write("ramps.jpg", std::string(bytes, bytes + size));
    tjFree(bytes);
    tjDestroy(encoder);

    write("config.json", R"({"architecture": "resnet18", "pretrained_cfg": {
        "input_size": [3, 32, 32], "interpolation": "bicubic", "crop_pct": 0.9,
        "mean": [0.5, 0.4, 0.3], "std": [0.2, 0.3, 0.4]}})");
    tenon::save_tensors(path("model.safetensors"), models::random_resnet18(4, 7));
  }
};

TEST_F(Resnet18Example, DecodesBothFormats) {
  EXPECT_TRUE(examples::read_image(path("ramps.png")).equal(ramps()));
  const Tensor error = examples::read_image(path("ramps.jpg")).to(tenon::kInt) - ramps();
  EXPECT_LE(error.abs().max().item<int>(), 4);
}

TEST(Preprocess, HalvesCropsAndNormalises) {
  for (const bool is_bicubic : {false, true}) {
    const Tensor input = examples::preprocess(ramps(), {10, 0.5, is_bicubic, {0, 1, 0}, {1, 1, 2}});
    // Of the 20 x 30 image, this keeps rows 5 to 14 and columns 10 to 19.
    const Tensor levels = tenon::arange(10.0) * 8 + 2;
    EXPECT_TRUE(input[0][0].allclose((levels + 80) / 255));
    EXPECT_TRUE(input[0][1].allclose((levels.unsqueeze(1) + 40) / 255 - 1));
    EXPECT_TRUE(input[0][2].allclose(tenon::full({1}, 99.0 / 255 / 2)));
  }
}

TEST(Preprocess, BlursStripesTooFineToKeep) {
  const Tensor stripes =
      (tenon::arange(90).remainder(2) * 255).view({1, 90, 1}).expand({90, 90, 3});
  const Tensor input =
      examples::preprocess(stripes.to(tenon::kByte), {8, 0.8, true, {0, 0, 0}, {1, 1, 1}});
  EXPECT_LT((input - 0.5).abs().max().item<double>(), 0.02);
}

TEST_F(Resnet18Example, PrintsTheFiveLikeliestClasses) {
  write("labels.json",
        R"({"id2label": {"0": "a", "1": "b", "2": "c", "3": "d", "4": "e", "5": "f", "6": "g"}})");
  const Outcome outcome = run("resnet18 . ramps.png --labels labels.json --save run.safetensors");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const Tensor order = tenon::load_tensors(path("run.safetensors")).at("logits").argsort(0, true);
  std::istringstream lines(outcome.output);
  std::int64_t rank = 0;
  for (std::string line; std::getline(lines, line); ++rank) {
    const int index = order[rank].item<int>();
    EXPECT_TRUE(line.ends_with(std::to_string(index) + ": " + static_cast<char>('a' + index)))
        << line;
  }
  EXPECT_EQ(rank, 5);
}

TEST_F(Resnet18Example, BadInputGivesOneLine) {
  expect_refusal("resnet18 .", "expected a folder and an image");
  expect_refusal("resnet18 absent ramps.png", "cannot open absent/config.json");
  expect_refusal("resnet18 . absent.png", "cannot open absent.png");
  expect_refusal("resnet18 . .", "is a folder");
  expect_refusal("resnet18 . config.json", "not a JPEG or PNG image");
  expect_refusal("resnet18 . ramps.png --labels config.json", "id2label");
  write("labels.json", R"({"id2label": {"0": "a"}})");
  expect_refusal("resnet18 . ramps.png --labels labels.json", "but the model has 7");
  for (const char* name : {"ramps.png", "ramps.jpg"}) {
    const std::string whole = examples::read_file(path(name));
    write("cut", whole.substr(0, whole.size() * 2 / 3));
    expect_refusal("resnet18 . cut", "cannot decode cut");
  }
}

}  // namespace
