#include "trial.h"

namespace tenon::test {

namespace {

using reference::Slide;
using reference::Slides;

struct Geometry {
  /// Empty for an unbatched input.
  Sizes batch;
  std::int64_t groups;
  /// Channels per group.
  std::int64_t reads;
  std::int64_t writes;
  Sizes plane;
  Slides slides;
};

/// The most that a stride, padding or dilation may be.
constexpr std::int64_t kFar = std::numeric_limits<std::int32_t>::max();

const Geometry kDense[] = {
    // Depths over 256 and over 4096.
    {{1}, 1, 31, 17, {7, 9}, {{3, 1, 1}, {3, 1, 1}}},
    {{1}, 1, 470, 3, {4, 5}, {{3, 1, 1}, {3}}},
    {{2}, 1, 4200, 2, {1, 3}, {{1}, {1}}},
    // Many pixels, wide rows, and many small images.
    {{2}, 1, 3, 13, {27, 25}, {{3, 1, 1}, {3, 1, 1}}},
    {{1}, 1, 2, 5, {3, 600}, {{2}, {5, 1, 2}}},
    {{1}, 2, 2, 3, {2, 1300}, {{1}, {3, 2, 1}}},
    {{70}, 1, 4, 9, {3, 4}, {{3, 1, 1}, {3, 1, 1}}},
    // A network's stem, its pointwise layers, and one with many outputs.
    {{1}, 1, 3, 8, {46, 50}, {{7, 2, 3}, {7, 2, 3}}},
    {{2}, 1, 20, 19, {23, 24}, {{1}, {1}}},
    {{3}, 1, 20, 35, {9, 8}, {{1, 2}, {1, 2}}},
    {{1}, 1, 5, 300, {5, 5}, {{3}, {3, 1, 1}}},
    // Windows that lie far apart, or wholly in the padding.
    {{2}, 1, 3, 4, {5, 90}, {{3, 1, 20, 20}, {3, 1, 7, 40}}},
    {{2}, 1, 3, 4, {20, 70}, {{2, 5}, {3, 7, 9}}},
    {{1}, 1, 2, 3, {4, 5}, {{2, kFar}, {3, 1, kFar, kFar}}}};

const Geometry kDepthwise[] = {{{1}, 100, 1, 1, {14, 13}, {{3, 1, 1}, {3, 1, 1}}},
                               {{2}, 3, 1, 1, {4, 600}, {{3, 1, 1}, {5, 1, 2}}},
                               {{1}, 33, 1, 2, {19, 37}, {{3, 2, 1}, {3, 2, 1}}},
                               {{1}, 4, 1, 1, {20, 21}, {{17, 1, 8}, {17, 1, 8}}},
                               {{1}, 5, 1, 1, {1, 4300}, {{1}, {4200, 9}}},
                               {{2}, 17, 1, 1, {5, 90}, {{3, 1, 20, 20}, {3, 4, 7, 40}}},
                               {{1}, 3, 1, 1, {4, 5}, {{2, kFar}, {3, 1, kFar, kFar}}}};

const Geometry kTransposed[] = {{{1}, 1, 300, 5, {4, 5}, {{4, 2, 1}, {4, 2, 1}}},
                                {{2}, 1, 3, 7, {24, 23}, {{3, 2, 1, 1, 1}, {3, 2, 1, 1, 1}}},
                                {{1}, 1, 2, 3, {2, 600}, {{2, 2}, {2, 2}}},
                                {{1}, 40, 1, 1, {6, 7}, {{4, 2, 1}, {3, 1, 1}}},
                                {{2}, 2, 3, 2, {5, 6}, {{2, 5, 3, 1, 4}, {3, 2, 9, 20, 7}}}};

enum class Kind : std::uint8_t { Dense, Depthwise, Same, Transposed };

/// Draws one spatial dim, whose result has at least one element.
void add_dim(Dice& dice, Geometry& geometry, Kind kind, std::int64_t most) {
  Slide slide{dice.between(1, 5), dice.pick({1, 1, 2, 3, 6}), dice.pick({0, 0, 1, 2, 5}),
              dice.pick({1, 1, 1, 2, 4})};
  std::int64_t size = dice.between(1, most);
  if (kind == Kind::Same) {
    slide = {slide.kernel, 1, (slide.reach() - 1) / 2, slide.dilation, (slide.reach() - 1) % 2};
  } else if (kind == Kind::Transposed) {
    size = (size + 1) / 2;
    slide.extra = dice.between(0, std::max(slide.stride, slide.dilation) - 1);
    slide.padding = std::min(slide.padding, ((size - 1) * slide.stride + slide.reach() - 1) / 2);
  } else {
    size = std::max(size, slide.reach() - 2 * slide.padding);
  }
  geometry.plane.push_back(size);
  geometry.slides.push_back(slide);
}

Geometry draw_geometry(Dice& dice, Kind kind, int dims) {
  const Geometry* listed = kind == Kind::Dense        ? dice.listed(kDense)
                           : kind == Kind::Depthwise  ? dice.listed(kDepthwise)
                           : kind == Kind::Transposed ? dice.listed(kTransposed)
                                                      : nullptr;
  if (listed != nullptr && dims == 2) return *listed;
  Geometry geometry{dice.one_in(5) ? Sizes{} : Sizes{dice.batch()},
                    dice.pick({1, 1, 2, 3}),
                    dice.between(1, 6),
                    dice.between(1, dice.one_in(4) ? 20 : 5),
                    {},
                    {}};
  if (kind == Kind::Depthwise) {
    geometry.groups = dice.between(3, dice.one_in(3) ? 100 : 20);
    geometry.reads = 1;
    geometry.writes = dice.pick({1, 1, 1, 2});
  }
  if (dims == 2) add_dim(dice, geometry, kind, 7);
  add_dim(dice, geometry, kind, dims == 2 ? 20 : 80);
  return geometry;
}

Tensor convolve(const Arguments& x, const Geometry& geometry, Kind kind) {
  const Sizes stride = list_of(geometry.slides, &Slide::stride);
  const Sizes padding = list_of(geometry.slides, &Slide::padding);
  const Sizes dilation = list_of(geometry.slides, &Slide::dilation);
  const std::optional<Tensor> bias = given(x[2]);
  const std::int64_t groups = geometry.groups;
  const bool is_1d = geometry.slides.size() == 1;
  if (kind == Kind::Transposed) {
    return (is_1d ? conv_transpose1d : conv_transpose2d)(x[0], x[1], bias, stride, padding,
                                                         list_of(geometry.slides, &Slide::extra),
                                                         groups, dilation);
  }
  const auto with = [&](const auto& border) {
    return is_1d ? conv1d(x[0], x[1], bias, stride, border, dilation, groups)
                 : conv2d(x[0], x[1], bias, stride, border, dilation, groups);
  };
  if (kind == Kind::Same) return with(std::string_view("same"));
  return padding == Sizes{0} && bias ? with(std::string_view("valid")) : with(padding);
}

Trial convolution_trial(Dice& dice, Kind kind, int dims) {
  const Geometry geometry = draw_geometry(dice, kind, dims);
  const bool transposed = kind == Kind::Transposed;
  const std::int64_t inputs = geometry.groups * geometry.reads;
  const std::int64_t outputs = geometry.groups * geometry.writes;
  Sizes input = geometry.batch;
  input.push_back(inputs);
  Sizes weight = transposed ? Sizes{inputs, geometry.writes} : Sizes{outputs, geometry.reads};
  for (int d = 0; d < dims; ++d) {
    input.push_back(geometry.plane[d]);
    weight.push_back(geometry.slides[d].kernel);
  }
  return {
      describe(geometry.slides) + words("groups", geometry.groups),
      {dice.activations(input), dice.values(dice.other_dtype(), weight), dice.parameter({outputs})},
      2,
      [=](const Operands& x) {
        std::vector<reference::Windows> windows(dims);
        for (int d = 0; d < dims; ++d) {
          windows[d] = transposed ? transposed_windows(geometry.plane[d], geometry.slides[d])
                                  : sliding_windows(geometry.plane[d], geometry.slides[d]);
        }
        return convolution(present(x[0]), present(x[1]), x[2], windows, geometry.groups,
                           transposed);
      },
      [=](const Arguments& x) { return convolve(x, geometry, kind); },
      {},
      2};
}

}  // namespace

void add_convolution_families(Families& families) {
  const auto add = [&](const char* name, int trials, Kind kind, int dims) {
    families.push_back(
        {name, trials, [=](Dice& dice) { return convolution_trial(dice, kind, dims); }});
  };
  add("conv1d", 60, Kind::Dense, 1);
  add("conv1d_depthwise", 30, Kind::Depthwise, 1);
  add("conv1d_same", 24, Kind::Same, 1);
  add("conv_transpose1d", 60, Kind::Transposed, 1);
  add("conv2d", 260, Kind::Dense, 2);
  add("conv2d_depthwise", 130, Kind::Depthwise, 2);
  add("conv2d_same", 40, Kind::Same, 2);
  add("conv_transpose2d", 120, Kind::Transposed, 2);
}

}  // namespace tenon::test
