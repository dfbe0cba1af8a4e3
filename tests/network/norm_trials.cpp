#include "trial.h"

namespace tenon::test {

namespace {

using reference::Moments;
using reference::Sets;

struct Block {
  std::int64_t images;
  std::int64_t channels;
  std::int64_t length;
};

constexpr Block kBlocks[] = {{1, 2, 9001}, {45, 1, 768}, {3000, 4, 1}, {2, 700, 3}, {3, 6, 1030}};

/// `[N, C, ...]`, with at least `least_images`.
Sizes draw_sizes(Dice& dice, std::int64_t least_images = 0) {
  if (const Block* block = dice.listed(kBlocks))
    return {block->images, block->channels, block->length};
  Sizes sizes{std::max(dice.batch(), least_images), dice.between(1, 20)};
  for (const std::int64_t size : dice.sizes(dice.between(0, 3), 7)) sizes.push_back(size);
  return sizes;
}

double draw_eps(Dice& dice) { return dice.pick({1e-5, 1e-5, 1e-12, 0.5}); }

/// `layer_norm` if `centred`, and else `rms_norm`.
Trial trailing_trial(Dice& dice, bool centred) {
  const Sizes sizes = draw_sizes(dice);
  const std::int64_t first =
      dice.between(sizes[0] > 0 && dice.one_in(5) ? 0 : 1, std::ssize(sizes) - 1);
  const Sizes shape(sizes.begin() + first, sizes.end());
  const bool has_eps = centred || dice.one_in(2);
  const double eps =
      has_eps ? draw_eps(dice) : static_cast<double>(epsilon_of(toOpMathType(dice.dtype())));
  return {words("over", IntArrayRef(shape), "eps", eps),
          {dice.activations(sizes), dice.parameter(shape),
           centred ? dice.parameter(shape) : std::nullopt},
          1,
          [=](const Operands& x) {
            const Sets rows{count_of(shape), count_of(sizes) / count_of(shape)};
            return reference::normalize(present(x[0]), moments(present(x[0]), rows, centred), rows,
                                        eps, x[1], x[2], {1, rows.run});
          },
          [=](const Arguments& x) {
            return centred ? layer_norm(x[0], shape, given(x[1]), given(x[2]), eps)
                           : rms_norm(x[0], shape, given(x[1]),
                                      has_eps ? std::optional(eps) : std::nullopt);
          }};
}

Sets channels_of(const Sizes& sizes) { return {row_major(sizes)[1], sizes[1]}; }

Trial group_trial(Dice& dice) {
  const Sizes sizes = draw_sizes(dice);
  std::int64_t groups = dice.between(1, sizes[1]);
  while (sizes[1] % groups != 0) --groups;
  const double eps = draw_eps(dice);
  return {
      words("groups", groups, "eps", eps),
      {dice.activations(sizes), dice.parameter({sizes[1]}), dice.parameter({sizes[1]})},
      1,
      [=](const Operands& x) {
        const Sets sets{row_major(sizes)[0] / groups, sizes[0] * groups};
        return reference::normalize(present(x[0]), moments(present(x[0]), sets), sets, eps, x[1],
                                    x[2], channels_of(sizes));
      },
      [=](const Arguments& x) { return group_norm(x[0], groups, given(x[1]), given(x[2]), eps); }};
}

Trial batch_trial(Dice& dice, bool training) {
  const Sizes sizes = draw_sizes(dice, training ? 2 : 0);
  const double eps = draw_eps(dice);
  Trial trial{words("eps", eps),
              {dice.activations(sizes), std::nullopt, std::nullopt, dice.parameter({sizes[1]}),
               dice.parameter({sizes[1]})},
              training ? 1U : 3U,
              [=](const Operands& x) {
                const Sets sets = channels_of(sizes);
                const Moments statistics = training
                                               ? moments(present(x[0]), sets)
                                               : Moments{present(x[1]).data, present(x[2]).data};
                return reference::normalize(present(x[0]), statistics, sets, eps, x[3], x[4], sets);
              },
              [=](const Arguments& x) {
                return batch_norm(x[0], given(x[3]), given(x[4]), given(x[1]), given(x[2]),
                                  training, 0.1, eps, false);
              }};
  if (!training) {
    trial.operands[1] = dice.values(dice.other_dtype(), {sizes[1]});
    trial.operands[2] = dice.positive(dice.other_dtype(), {sizes[1]});
  }
  return trial;
}

/// Gives the running mean and variance after a step of training.
Trial running_trial(Dice& dice) {
  const Sizes sizes = draw_sizes(dice, 2);
  const double momentum = dice.pick({0.1, 0.1, 0.0, 1.0});
  const ScalarType dtype = dice.dtype() == kDouble || dice.one_in(2) ? dice.dtype() : kFloat;
  return {words("momentum", momentum),
          {dice.values(dice.dtype(), sizes), dice.positive(dtype, {2, sizes[1]})},
          2,
          [=](const Operands& x) {
            const Moments batch = moments(present(x[0]), channels_of(sizes));
            const Real count = static_cast<Real>(count_of(sizes)) / sizes[1];
            Expected expected{{dtype, {2, sizes[1]}, {}}, {}};
            for (std::int64_t i = 0; i < 2 * sizes[1]; ++i) {
              const Real variance = batch.variance[i % sizes[1]];
              const bool is_mean = i < sizes[1];
              reference::Terms terms;
              terms.add((1 - static_cast<Real>(momentum)) * present(x[1]).data[i]);
              terms.add(momentum * (is_mean ? batch.mean[i] : variance * count / (count - 1)));
              // A mean's terms are as large as the deviation.
              if (is_mean) terms.magnitude += momentum * std::sqrt(variance);
              reference::append(expected, terms.total, reference::kSumEpsilons * terms.magnitude);
            }
            return expected;
          },
          [=](const Arguments& x) {
            Tensor running = x[1].clone();
            batch_norm(x[0], {}, {}, running[0], running[1], true, momentum, 1e-5, false);
            return running;
          }};
}

}  // namespace

void add_norm_families(Families& families) {
  families.insert(families.end(),
                  {{"layer_norm", 120, [](Dice& dice) { return trailing_trial(dice, true); }},
                   {"rms_norm", 90, [](Dice& dice) { return trailing_trial(dice, false); }},
                   {"group_norm", 120, group_trial},
                   {"batch_norm", 120, [](Dice& dice) { return batch_trial(dice, false); }},
                   {"batch_norm_training", 80, [](Dice& dice) { return batch_trial(dice, true); }},
                   {"batch_norm_running", 60, running_trial}});
}

}  // namespace tenon::test
