#include "trial.h"

namespace tenon::test {

namespace {

using Scale = std::optional<double>;

struct Resize {
  Sizes sizes;
  Sizes outputs;
  /// Empty if only the sizes are given.
  std::vector<double> factors = {};
  Scale scale(std::size_t dim) const { return factors.empty() ? Scale() : factors[dim]; }
};

const Resize kResizes[] = {{{1, 35, 12, 13}, {24, 26}},
                           {{1, 2, 3, 320}, {4, 1280}},
                           {{2, 2, 9, 1200}, {2, 75}},
                           {{1, 600, 2, 2}, {3, 5}}};

/// PyTorch finds the nearest input in float32, which may fall just short of a whole position.
bool is_clear_in_float32(std::int64_t size, std::int64_t outputs, Scale scale) {
  const float step = scale ? static_cast<float>(1 / *scale)
                           : static_cast<float>(size) / static_cast<float>(outputs);
  const reference::Windows exact = reference::nearest_windows(size, outputs, scale);
  for (std::int64_t i = 0; i < outputs; ++i) {
    if (static_cast<std::int64_t>(static_cast<float>(i) * step) != exact[i][0].input) return false;
  }
  return true;
}

Resize draw_resize(Dice& dice, int dims) {
  if (const Resize* listed = dice.listed(kResizes); listed != nullptr && dims == 2) return *listed;
  Resize resize{{dice.batch(), dice.between(1, dice.one_in(3) ? 20 : 4)}, {}};
  const bool has_factors = dice.one_in(2);
  while (std::ssize(resize.outputs) < dims) {
    const std::int64_t size = dice.between(1, 14);
    const double factor = dice.pick({0.5, 0.75, 1.0, 1.5, 2.0, 2.75, 3.0});
    const std::int64_t outputs = has_factors
                                     ? static_cast<std::int64_t>(static_cast<double>(size) * factor)
                                     : dice.between(1, 30);
    // PyTorch may ignore a factor that leaves the size as it is, or doubles it.
    const bool is_ignored =
        has_factors && factor != std::floor(factor) && (outputs == size || outputs == 2 * size);
    if (outputs == 0 || is_ignored ||
        !is_clear_in_float32(size, outputs, has_factors ? Scale(factor) : Scale()))
      continue;
    resize.sizes.push_back(size);
    resize.outputs.push_back(outputs);
    if (has_factors) resize.factors.push_back(factor);
  }
  return resize;
}

/// Calls the overload that takes either sizes or factors.
template <class Call>
Tensor by_either(const Resize& resize, Call call) {
  using Factors = std::optional<ArrayRef<double>>;
  return resize.factors.empty() ? call(OptionalIntArrayRef(resize.outputs), Factors())
                                : call(OptionalIntArrayRef(), Factors(resize.factors));
}

std::string settings_of(const Resize& resize) {
  return words("to", IntArrayRef(resize.outputs), "by", resize.scale(0).value_or(0),
               resize.scale(resize.outputs.size() - 1).value_or(0));
}

Trial nearest_trial(Dice& dice, int dims) {
  const Resize r = draw_resize(dice, dims);
  const ScalarType dtype = dice.one_in(3) ? dice.pick({kByte, kShort, kLong}) : dice.dtype();
  const bool takes_either = dice.one_in(2);
  return {settings_of(r),
          {dice.values(dtype, r.sizes, Draw::Wild)},
          1,
          [=](const Operands& x) {
            std::vector<reference::Windows> windows(dims);
            for (int d = 0; d < dims; ++d)
              windows[d] = reference::nearest_windows(r.sizes[2 + d], r.outputs[d], r.scale(d));
            return window_picks(present(x[0]), windows);
          },
          [=](const Arguments& x) {
            if (takes_either) {
              return by_either(r, [&](auto sizes, auto factors) {
                return dims == 1 ? upsample_nearest1d(x[0], sizes, factors)
                                 : upsample_nearest2d(x[0], sizes, factors);
              });
            }
            return dims == 1 ? upsample_nearest1d(x[0], r.outputs, r.scale(0))
                             : upsample_nearest2d(x[0], r.outputs, r.scale(0), r.scale(1));
          },
          [=](Tensor& out, const Arguments& x) {
            dims == 1 ? upsample_nearest1d_out(out, x[0], r.outputs, r.scale(0))
                      : upsample_nearest2d_out(out, x[0], r.outputs, r.scale(0), r.scale(1));
          },
          1};
}

Trial linear_trial(Dice& dice, int dims) {
  const Resize r = draw_resize(dice, dims);
  const bool align = dice.one_in(2);
  const bool takes_either = dice.one_in(2);
  return {
      settings_of(r) + words("align", align),
      {dice.values(dice.dtype(), r.sizes)},
      1,
      [=](const Operands& x) {
        std::vector<reference::Windows> windows(dims);
        for (int d = 0; d < dims; ++d)
          windows[d] = reference::linear_windows(r.sizes[2 + d], r.outputs[d], align, r.scale(d));
        return interpolation(present(x[0]), windows);
      },
      [=](const Arguments& x) {
        if (takes_either) {
          return by_either(r, [&](auto sizes, auto factors) {
            return dims == 1 ? upsample_linear1d(x[0], sizes, align, factors)
                             : upsample_bilinear2d(x[0], sizes, align, factors);
          });
        }
        return dims == 1 ? upsample_linear1d(x[0], r.outputs, align, r.scale(0))
                         : upsample_bilinear2d(x[0], r.outputs, align, r.scale(0), r.scale(1));
      },
      [=](Tensor& out, const Arguments& x) {
        dims == 1 ? upsample_linear1d_out(out, x[0], r.outputs, align, r.scale(0))
                  : upsample_bilinear2d_out(out, x[0], r.outputs, align, r.scale(0), r.scale(1));
      },
      1};
}

}  // namespace

void add_upsample_families(Families& families) {
  families.insert(families.end(),
                  {{"upsample_nearest1d", 40, [](Dice& dice) { return nearest_trial(dice, 1); }},
                   {"upsample_nearest2d", 80, [](Dice& dice) { return nearest_trial(dice, 2); }},
                   {"upsample_linear1d", 50, [](Dice& dice) { return linear_trial(dice, 1); }},
                   {"upsample_bilinear2d", 100, [](Dice& dice) { return linear_trial(dice, 2); }}});
}

}  // namespace tenon::test
