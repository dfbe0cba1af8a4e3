#include "trial.h"

namespace tenon::test {

namespace {

/// Many samples, and many classes.
const Sizes kLogits[] = {{5000, 3}, {3, 5000}};

std::int64_t draw_reduction(Dice& dice) {
  return dice.pick({Reduction::None, Reduction::Mean, Reduction::Sum});
}

Trial mse_trial(Dice& dice) {
  const Sizes* listed = dice.listed(kLogits);
  const Sizes sizes = listed != nullptr ? *listed : Sizes{dice.batch(), 3, dice.between(1, 40)};
  const Sizes target = dice.one_in(2) ? sizes : dice.narrowed(sizes, 1);
  const std::int64_t reduction = draw_reduction(dice);
  return {words("reduction", reduction),
          {dice.activations(sizes), dice.values(dice.other_dtype(), target)},
          2,
          [=](const Operands& x) {
            return reference::mse_loss(present(x[0]), present(x[1]), reduction);
          },
          [=](const Arguments& x) { return mse_loss(x[0], x[1], reduction); },
          [=](Tensor& out, const Arguments& x) { mse_loss_out(out, x[0], x[1], reduction); }};
}

enum class Loss : std::uint8_t { Nll, NllNd, CrossEntropy, SoftCrossEntropy };

Values draw_labels(Dice& dice, Sizes sizes, std::int64_t ignored) {
  const auto class_dim = sizes.begin() + (sizes.size() > 1 ? 1 : 0);
  const std::int64_t classes = *class_dim;
  sizes.erase(class_dim);
  const bool fits_byte = classes < 256 && ignored >= 0 && sizes.size() < 2;
  Values labels = dice.integers(fits_byte && dice.one_in(2) ? kByte : kLong, sizes, 0, classes - 1);
  for (Real& label : labels.data) label = dice.one_in(5) ? ignored : label;
  return labels;
}

Trial class_trial(Dice& dice, Loss loss) {
  const std::int64_t classes = dice.between(1, 30);
  Sizes sizes = dice.one_in(5) ? Sizes{classes} : Sizes{dice.batch() * dice.between(1, 9), classes};
  if (loss != Loss::Nll && sizes.size() == 2) {
    for (const std::int64_t size : dice.sizes(dice.between(0, 3), 3)) sizes.push_back(size);
  }
  if (const Sizes* listed = dice.listed(kLogits)) sizes = *listed;
  const bool is_soft = loss == Loss::SoftCrossEntropy;
  reference::ClassLoss options{is_soft || loss == Loss::CrossEntropy, draw_reduction(dice)};
  if (!is_soft) options.ignore_index = dice.pick({-100, 0, 2, 200});
  if (options.takes_logits) options.smoothing = dice.pick({0.0, 0.0, 0.1, 1.0});
  Trial trial{
      words("reduction", options.reduction, "ignore", options.ignore_index, "smoothing",
            options.smoothing),
      {dice.values(dice.dtype(), sizes),
       is_soft ? dice.positive(dice.dtype(), sizes)
               : draw_labels(dice, sizes, options.ignore_index),
       dice.one_in(2) ? MaybeValues()
                      : dice.positive(dice.dtype(), {sizes[sizes.size() > 1 ? 1 : 0]})},
      2,
      [=](const Operands& x) { return class_loss(present(x[0]), present(x[1]), x[2], options); },
      [=](const Arguments& x) {
        if (options.takes_logits) {
          return cross_entropy_loss(x[0], x[1], given(x[2]), options.reduction,
                                    options.ignore_index, options.smoothing);
        }
        return (loss == Loss::Nll ? nll_loss : nll_loss_nd)(
            x[0], x[1], given(x[2]), options.reduction, options.ignore_index);
      }};
  if (loss == Loss::Nll) {
    trial.out = [=](Tensor& out, const Arguments& x) {
      nll_loss_out(out, x[0], x[1], given(x[2]), options.reduction, options.ignore_index);
    };
  }
  return trial;
}

}  // namespace

void add_loss_families(Families& families) {
  families.push_back({"mse_loss", 60, mse_trial});
  for (const auto& [name, loss] : {std::pair{"nll_loss", Loss::Nll},
                                   {"nll_loss_nd", Loss::NllNd},
                                   {"cross_entropy", Loss::CrossEntropy},
                                   {"cross_entropy_soft", Loss::SoftCrossEntropy}}) {
    families.push_back({name, 90, [kind = loss](Dice& dice) { return class_trial(dice, kind); }});
  }
}

}  // namespace tenon::test
