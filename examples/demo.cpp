// One step of attention, forward and backward, on arrays that NumPy saved.

#include <tenon/tenon.h>

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

namespace {

using tenon::Tensor;

constexpr const char* kUsage =
    "usage: demo [QUERIES.npy KEYS.npy VALUES.npy] [--output GRADIENT.npy]\n"
    "The arrays are [..., d], [n, d] and [n, e]. The result is the gradient, with respect to the\n"
    "queries, of the mean of (1 - attention)^2 under a mask that hides the last of several keys.\n";

struct Step {
  Tensor loss;
  Tensor gradient;
};

Step attention_step(const Tensor& queries, const Tensor& keys, const Tensor& values) {
  const double scale = std::sqrt(static_cast<double>(keys.size(1)));
  const Tensor mask = tenon::zeros({keys.size(0)}, queries.options());
  if (mask.numel() > 1) mask[-1].fill_(-INFINITY);

  const Tensor scores = tenon::tensordot(queries, keys, {-1}, {1}) / scale + mask;
  const Tensor weights = scores.softmax(-1);
  const Tensor shortfall = 1 - tenon::matmul(weights, values);
  const auto count = static_cast<double>(shortfall.numel());

  const Tensor output_grad = tenon::zeros_like(shortfall).sub_(shortfall, 2 / count);
  const Tensor weights_grad = tenon::matmul(output_grad, values.t());
  const Tensor scores_grad = tenon::softmax_grad(weights_grad, weights, -1);
  return {(shortfall * shortfall).sum() / count, tenon::tensordot(scores_grad, keys, 1) / scale};
}

void run(const std::vector<std::string>& paths, const std::string& output) {
  std::cout << "Kernels: " << tenon::cpu_tier() << ", on " << tenon::get_num_threads()
            << " threads\n";
  std::vector<Tensor> inputs;
  tenon::ScalarType dtype = tenon::kFloat;
  for (const std::string& path : paths) {
    const Tensor& input = inputs.emplace_back(tenon::load(path));
    std::cout << "Loaded " << path << ": " << input.dtype() << ' ' << input.sizes() << '\n';
    dtype = tenon::promoteTypes(dtype, input.dtype());
  }
  const Tensor queries = inputs[0].to(dtype);
  const Tensor keys = inputs[1].to(dtype);
  const Tensor values = inputs[2].to(dtype);
  if (keys.dim() != 2 || values.dim() != 2) {
    tenon::fail("demo: the keys and values must have 2 dims, not {} and {}", keys.sizes(),
                values.sizes());
  }

  const Step step = attention_step(queries, keys, values);
  const Step next = attention_step(queries.sub(step.gradient, 0.5), keys, values);
  std::cout << "Loss: " << step.loss.item<double>() << ", and after one gradient step "
            << next.loss.item<double>() << '\n';
  std::cout << "Gradient:\n" << step.gradient << '\n';
  tenon::save(output, step.gradient);
  std::cout << "Saved " << output << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> paths;
  std::string output = DEMO_OUTPUT;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "--output" && i + 1 < argc) {
      output = argv[++i];
    } else if (argument.starts_with('-')) {
      std::cerr << kUsage;
      return argument == "--help" ? 0 : 2;
    } else {
      paths.push_back(argument);
    }
  }
  if (paths.empty())
    paths = {DEMO_DATA "/queries.npy", DEMO_DATA "/keys.npy", DEMO_DATA "/values.npy"};
  if (paths.size() != 3) {
    std::cerr << kUsage;
    return 2;
  }
  run(paths, output);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
