// Prints the five likeliest classes of an image, by ResNet-18.

#include <iomanip>
#include <iostream>

#include "../command_line.h"
#include "../files.h"
#include "../models/resnet18.h"
#include "image.h"
#include "preprocess.h"

namespace {

using Json = nlohmann::json;
using Labels = std::map<std::string, std::string>;
using tenon::Tensor;

constexpr const char* kUsage = R"(usage: resnet18 FOLDER IMAGE [OPTIONS]
FOLDER holds timm's config.json and model.safetensors. IMAGE is a JPEG or PNG file.
  --labels FILE  name the classes from the "id2label" object of this JSON file
  --save FILE    write the network's input and its logits as .safetensors
)";

examples::Preprocessing read_preprocessing(const std::string& path) {
  return examples::read_json(path, [&](const Json& json) {
    if (json.value("architecture", "") != "resnet18")
      tenon::fail("{} does not describe timm's resnet18", path);
    const Json& config = json.at("pretrained_cfg");
    const Json& filter = config.at("interpolation");
    if (filter != "bicubic" && filter != "bilinear")
      tenon::fail("{}: the interpolation must be bicubic or bilinear", path);
    examples::Preprocessing how{config.at("input_size").at(1), config.at("crop_pct"),
                                filter == "bicubic", config.at("mean"), config.at("std")};
    if (config.value("crop_mode", "center") != "center" || how.side < 1 ||
        config.at("input_size").at(2) != how.side || how.crop_share < 0.01 || how.crop_share > 1) {
      tenon::fail("{}: the crop must be a square in the centre of the image", path);
    }
    return how;
  });
}

Labels read_labels(const std::string& path) {
  return examples::read_json(path,
                             [](const Json& json) { return json.at("id2label").get<Labels>(); });
}

void run(const std::string& folder, const std::string& image, const examples::CommandLine& line) {
  const examples::Preprocessing how = read_preprocessing(folder + "/config.json");
  const Labels labels = line.has("--labels") ? read_labels(line.text("--labels")) : Labels();
  const Tensor input = examples::preprocess(examples::read_image(image), how);
  const models::Resnet18 model(tenon::load_tensors(folder + "/model.safetensors"));

  const Tensor logits = model.forward(input)[0];
  if (line.has("--labels") && std::ssize(labels) != logits.size(0)) {
    tenon::fail("{} names {} classes, but the model has {}", line.text("--labels"), labels.size(),
                logits.size(0));
  }
  const auto [shares, classes] = logits.softmax(0).topk(std::min<std::int64_t>(5, logits.size(0)));
  for (std::int64_t i = 0; i < classes.size(0); ++i) {
    const std::string index = std::to_string(classes[i].item<std::int64_t>());
    std::cout << std::fixed << std::setprecision(1) << std::setw(5)
              << 100 * shares[i].item<double>() << "%  class " << index
              << (labels.contains(index) ? ": " + labels.at(index) : "") << '\n';
  }
  if (line.has("--save"))
    tenon::save_tensors(line.text("--save"), {{"input", input}, {"logits", logits}});
}

}  // namespace

int main(int argc, char** argv) try {
  const examples::CommandLine line(argc, argv, {"--help"}, {"--labels", "--save"});
  if (line.has("--help")) {
    std::cout << kUsage;
    return 0;
  }
  if (line.operands().size() != 2) tenon::fail("expected a folder and an image (see --help)");
  run(line.operands()[0], line.operands()[1], line);
} catch (const std::exception& error) {
  std::cerr << "resnet18: " << error.what() << '\n';
  return 1;
}
