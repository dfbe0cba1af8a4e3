#include <algorithm>

#include "trial.h"

namespace tenon::test {

namespace {

using reference::Slide;
using reference::Slides;
using reference::Windows;

struct Pooling {
  Sizes sizes;
  Slides slides;
};

/// Many channels, wide rows, a window of the whole plane, and the largest stride.
const Pooling kPoolings[] = {
    {{1, 37, 24, 23}, {{3, 2, 1}, {3, 2, 1}}},
    {{1, 2, 4, 1300}, {{2, 2}, {2, 2}}},
    {{1, 3, 3, 600}, {{3, 1, 1}, {5, 1, 2}}},
    {{1, 600, 3, 4}, {{2, 1}, {3, 1, 1}}},
    {{1, 3, 70, 71}, {{70, 70}, {71, 71}}},
    {{1, 2, 4, 5}, {{2, std::numeric_limits<std::int32_t>::max()}, {2, 1}}}};

enum class Result : std::uint8_t { Mean, Maximum, MaximumOfPair, Position };

Pooling draw_pooling(Dice& dice, int dims, Result result) {
  if (const Pooling* listed = dice.listed(kPoolings); listed != nullptr && dims == 2)
    return *listed;
  Pooling pooling{dice.one_in(5) ? Sizes{} : Sizes{dice.batch()}, {}};
  pooling.sizes.push_back(dice.between(1, dice.one_in(3) ? 40 : 5));
  for (int d = 0; d < dims; ++d) {
    Slide slide{dice.between(1, 5)};
    slide.stride = dice.one_in(3) ? slide.kernel : dice.pick({1, 2, 3, 7});
    slide.padding = dice.between(0, slide.kernel / 2);
    slide.dilation = result == Result::Mean ? 1 : dice.pick({1, 1, 2, 5});
    // A window that steps over the whole input has no position to give.
    const std::int64_t least = std::max(slide.reach() - 2 * slide.padding,
                                        result == Result::Position ? slide.dilation : 1);
    pooling.sizes.push_back(std::max(least, dice.between(1, d + 1 < dims ? 8 : 40)));
    pooling.slides.push_back(slide);
  }
  return pooling;
}

/// Maxima meet ties and infinities too. Which of two NaNs gives the position is left open.
Values draw_input(Dice& dice, const Sizes& sizes, Result result) {
  if (result == Result::Mean || dice.one_in(2)) return dice.activations(sizes);
  Values input = dice.values(dice.dtype(), sizes, Draw::Wild);
  if (result == Result::Position) {
    std::replace_if(
        input.data.begin(), input.data.end(), [](Real value) { return !(value > 0); },
        -std::numeric_limits<Real>::infinity());
  }
  return input;
}

Expected expected_of(const Values& input, const std::vector<Windows>& windows, Result result,
                     std::optional<std::int64_t> divisor = {}) {
  if (result == Result::Mean) return window_means(input, windows, divisor);
  return result == Result::Position ? window_positions(input, windows)
                                    : window_maxima(input, windows);
}

Tensor chosen(const std::tuple<Tensor, Tensor>& pair, Result result) {
  return result == Result::Position ? std::get<1>(pair) : std::get<0>(pair);
}

/// The outputs of a form that writes maxima and positions, of which `out` is the one under test.
std::pair<Tensor, Tensor> outputs_with(const Tensor& out, const Tensor& input, Result result) {
  if (result == Result::Position) return {empty({0}, input.options()), out};
  return {out, empty({0}, input.options().dtype(kLong))};
}

Trial sliding_trial(Dice& dice, int dims, Result result) {
  const Pooling pooling = draw_pooling(dice, dims, result);
  const bool ceil_mode = dice.one_in(2);
  const bool count_padding = dice.one_in(2);
  std::optional<std::int64_t> divisor;
  if (dims == 2 && result == Result::Mean && dice.one_in(4)) divisor = dice.pick({1, 7, -3});
  const Sizes kernel = list_of(pooling.slides, &Slide::kernel);
  const Sizes padding = list_of(pooling.slides, &Slide::padding);
  const Sizes dilation = list_of(pooling.slides, &Slide::dilation);
  Sizes stride = list_of(pooling.slides, &Slide::stride);
  if (stride == kernel) stride.clear();
  Trial trial{
      describe(pooling.slides) +
          words("ceil", ceil_mode, "count padding", count_padding, "divisor", divisor.value_or(0)),
      {draw_input(dice, pooling.sizes, result)},
      1,
      [=](const Operands& x) {
        std::vector<Windows> windows(dims);
        for (int d = 0; d < dims; ++d) {
          windows[d] = sliding_windows(pooling.sizes.end()[d - dims], pooling.slides[d], ceil_mode,
                                       count_padding);
        }
        return expected_of(present(x[0]), windows, result, divisor);
      },
      [=](const Arguments& x) {
        if (result == Result::Mean) {
          return dims == 1
                     ? avg_pool1d(x[0], kernel, stride, padding, ceil_mode, count_padding)
                     : avg_pool2d(x[0], kernel, stride, padding, ceil_mode, count_padding, divisor);
        }
        if (result == Result::Maximum) {
          return (dims == 1 ? max_pool1d : max_pool2d)(x[0], kernel, stride, padding, dilation,
                                                       ceil_mode);
        }
        return chosen((dims == 1 ? max_pool1d_with_indices : max_pool2d_with_indices)(
                          x[0], kernel, stride, padding, dilation, ceil_mode),
                      result);
      },
      {},
      1};
  if (result == Result::Mean) {
    trial.out = [=](Tensor& out, const Arguments& x) {
      dims == 1
          ? avg_pool1d_out(out, x[0], kernel, stride, padding, ceil_mode, count_padding)
          : avg_pool2d_out(out, x[0], kernel, stride, padding, ceil_mode, count_padding, divisor);
    };
  } else if (dims == 2 && result != Result::Maximum) {
    trial.out = [=](Tensor& out, const Arguments& x) {
      auto [values, indices] = outputs_with(out, x[0], result);
      max_pool2d_with_indices_out(values, indices, x[0], kernel, stride, padding, dilation,
                                  ceil_mode);
    };
  }
  return trial;
}

Trial adaptive_trial(Dice& dice, int dims, Result result) {
  const Sizes sizes = draw_pooling(dice, dims, result).sizes;
  const Sizes outputs = dice.sizes(dims, dice.pick({1, 4, 12}));
  Trial trial{words("to", IntArrayRef(outputs)),
              {draw_input(dice, sizes, result)},
              1,
              [=](const Operands& x) {
                std::vector<Windows> windows(dims);
                for (int d = 0; d < dims; ++d)
                  windows[d] = reference::adaptive_windows(sizes.end()[d - dims], outputs[d]);
                return expected_of(present(x[0]), windows, result);
              },
              [=](const Arguments& x) {
                if (result == Result::Mean)
                  return (dims == 1 ? adaptive_avg_pool1d : adaptive_avg_pool2d)(x[0], outputs);
                return chosen(
                    (dims == 1 ? adaptive_max_pool1d : adaptive_max_pool2d)(x[0], outputs), result);
              },
              {},
              1};
  if (result == Result::Mean) {
    trial.out = [=](Tensor& out, const Arguments& x) {
      (dims == 1 ? adaptive_avg_pool1d_out : adaptive_avg_pool2d_out)(out, x[0], outputs);
    };
  } else if (dims == 2) {
    trial.out = [=](Tensor& out, const Arguments& x) {
      auto [values, indices] = outputs_with(out, x[0], result);
      adaptive_max_pool2d_out(values, indices, x[0], outputs);
    };
  }
  return trial;
}

}  // namespace

void add_pool_families(Families& families) {
  for (const int dims : {1, 2}) {
    const auto add = [&](const std::string& name, const char* suffix, auto draw, Result result) {
      families.push_back({name + std::to_string(dims) + 'd' + suffix, dims == 1 ? 40 : 100,
                          [=](Dice& dice) { return draw(dice, dims, result); }});
    };
    add("avg_pool", "", sliding_trial, Result::Mean);
    add("max_pool", "", sliding_trial, Result::Maximum);
    add("max_pool", "_values", sliding_trial, Result::MaximumOfPair);
    add("max_pool", "_indices", sliding_trial, Result::Position);
    add("adaptive_avg_pool", "", adaptive_trial, Result::Mean);
    add("adaptive_max_pool", "_values", adaptive_trial, Result::MaximumOfPair);
    add("adaptive_max_pool", "_indices", adaptive_trial, Result::Position);
  }
}

}  // namespace tenon::test
