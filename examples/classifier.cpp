// Trains a two-layer network to tell three spirals apart, with gradients written by hand.

#include <tenon/tenon.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>

namespace {

using tenon::Tensor;

constexpr std::int64_t kClasses = 3;
constexpr std::int64_t kHidden = 64;
constexpr int kSteps = 500;
constexpr double kLearningRate = 1;

struct Samples {
  Tensor points;
  Tensor labels;
};

Samples draw_spirals(std::int64_t count) {
  const Tensor labels = tenon::randint(kClasses, {count}, tenon::kLong);
  const Tensor radius = tenon::rand({count});
  const Tensor angle =
      labels * (2 * std::numbers::pi / kClasses) + 4 * radius + 0.2 * tenon::randn({count});
  return {tenon::stack({radius * angle.cos(), radius * angle.sin()}, 1), labels};
}

class Dense {
 public:
  Dense(std::int64_t inputs, std::int64_t outputs)
      : weight_(tenon::randn({outputs, inputs}) / std::sqrt(static_cast<double>(inputs))),
        bias_(tenon::zeros({outputs})) {}

  Tensor operator()(const Tensor& input) const { return tenon::linear(input, weight_, bias_); }

  /// Takes one step down the gradient, and gives the gradient with respect to `input`.
  Tensor descend(const Tensor& input, const Tensor& output_grad) {
    Tensor input_grad = output_grad.mm(weight_);
    weight_.sub_(output_grad.t().mm(input), kLearningRate);
    bias_.sub_(output_grad.sum(0), kLearningRate);
    return input_grad;
  }

 private:
  Tensor weight_;
  Tensor bias_;
};

void train() {
  tenon::manual_seed(0);
  const auto [points, labels] = draw_spirals(600);
  const Tensor targets = tenon::one_hot(labels, kClasses);
  Dense first(2, kHidden);
  Dense second(kHidden, kClasses);

  std::cout << std::fixed << std::setprecision(4);
  for (int step = 0; step <= kSteps; ++step) {
    const Tensor hidden = first(points).relu();
    const Tensor logits = second(hidden);
    if (step % 50 == 0) {
      std::cout << "step " << std::setw(3) << step << "  loss "
                << tenon::cross_entropy_loss(logits, labels).item<double>() << '\n';
    }
    // The loss is the mean of -log(p), where p is the probability of the right class.
    const Tensor probabilities = logits.softmax(1);
    const Tensor probabilities_grad = -targets / (probabilities.clamp_min(1e-30) * points.size(0));
    const Tensor logits_grad = tenon::softmax_grad(probabilities_grad, probabilities, 1);
    const Tensor hidden_grad = second.descend(hidden, logits_grad);
    first.descend(points, hidden_grad * (hidden > 0));
  }

  const Samples unseen = draw_spirals(1000);
  const Tensor is_right = second(first(unseen.points).relu()).argmax(1) == unseen.labels;
  std::cout << "accuracy on new points " << is_right.to(tenon::kFloat).mean().item<double>()
            << '\n';
}

}  // namespace

int main(int argc, char** /*argv*/) try {
  if (argc > 1) tenon::fail("it takes no arguments");
  train();
} catch (const std::exception& error) {
  std::cerr << "classifier: " << error.what() << '\n';
  return 1;
}
