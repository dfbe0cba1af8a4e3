// Network ops. The floating operands of a call share one dtype, since libtorch refuses most
// mixtures.

#include <algorithm>
#include <cmath>

#include "case_macros.h"

namespace conformance {

namespace {

using MaybeTensor = std::optional<Tensor>;

/// Draws the arguments of one call. A small share of them are wrong.
class Layer {
 public:
  /// With `for_layout`, all are right, and the memory format of every image is beyond doubt.
  explicit Layer(Draw& draw, bool for_layout = false)
      : draw_(draw),
        for_layout_(for_layout),
        dtype_(kDtypes[dtype_number(at::kHalf) + draw.between(0, 3)]) {}

  bool rarely() { return !for_layout_ && draw_.between(0, 39) == 0; }
  /// Now and then one below `low`.
  std::int64_t number(std::int64_t low, std::int64_t high) {
    return rarely() ? low - 1 : draw_.between(low, high);
  }
  std::int64_t size(std::int64_t most) { return draw_.between(for_layout_ ? 2 : 1, most); }
  /// `wanted`, and now and then another.
  std::int64_t about(std::int64_t wanted) { return rarely() ? wanted + 1 : wanted; }
  /// One number, or one per dim.
  Sizes list(int dims, std::int64_t low, std::int64_t high) {
    Sizes drawn(draw_.flip() ? dims : 1);
    for (std::int64_t& each : drawn) each = number(low, high);
    draw_.note(drawn);
    return drawn;
  }

  Tensor tensor(const Sizes& sizes, Values values = Values::Plain) {
    Tensor drawn = draw_.tensor(sizes, values, dtype_);
    if (!for_layout_ || drawn.dim() != 4) return drawn;
    return drawn.clone(draw_.flip() ? at::MemoryFormat::ChannelsLast
                                    : at::MemoryFormat::Contiguous);
  }
  MaybeTensor maybe(const Sizes& sizes) { return draw_.flip() ? tensor(sizes) : MaybeTensor(); }
  Tensor images(std::int64_t channels, int dims, Values values = Values::Plain) {
    Sizes sizes{rarely() ? 0 : draw_.between(1, 2), channels};
    for (int d = 0; d < dims; ++d) sizes.push_back(draw_.between(for_layout_ ? 7 : 1, 11));
    if (!for_layout_ && draw_.between(0, 4) == 0) sizes.erase(sizes.begin());
    return tensor(sizes, values);
  }

  Draw& draw() { return draw_; }
  ScalarType dtype() const { return dtype_; }

 private:
  Draw& draw_;
  bool for_layout_;
  ScalarType dtype_;
};

Tensor out_for(const Tensor& like) { return at::empty({0}, like.scalar_type()); }

Tensor linear_case(Layer& layer) {
  Draw& draw = layer.draw();
  const std::int64_t rank = draw.between(0, 3);
  Sizes sizes = numbers(draw, rank, layer.rarely() ? 0 : 1, 4);
  const std::int64_t depth = layer.number(1, 9);
  const std::int64_t outputs = layer.number(1, 9);
  sizes.push_back(layer.about(depth));
  const Tensor x = layer.tensor(sizes);
  if (draw.between(0, 7) == 0) return at::linear(x, layer.tensor({depth}));
  const Tensor weight = layer.tensor({outputs, depth});
  const MaybeTensor bias = layer.maybe({outputs > 1 ? layer.about(outputs) : outputs});
  Tensor out = out_for(x);
  return x.dim() == 2 && draw.flip() ? at::linear_out(out, x, weight, bias)
                                     : at::linear(x, weight, bias);
}

Tensor embedding_case(Layer& layer) {
  Draw& draw = layer.draw();
  const Tensor weight = draw.tensor(numbers(draw, layer.about(2), 1, 6), Values::Special);
  const Tensor indices =
      draw.integers(numbers(draw, draw.between(0, 3), 0, 4), 0, weight.size(0) - 1);
  const std::int64_t padding = draw.between(-1, 0);
  Tensor out = out_for(weight);
  return draw.flip() ? at::embedding(weight, indices, padding)
                     : at::embedding_out(out, weight, indices, padding);
}

Tensor trailing_norm_case(Layer& layer, bool centred) {
  Draw& draw = layer.draw();
  const std::int64_t rank = draw.between(1, 4);
  const Sizes sizes = numbers(draw, rank, layer.rarely() ? 0 : 1, 5);
  const Tensor x = layer.tensor(sizes);
  Sizes shape(sizes.end() - layer.number(1, x.dim()), sizes.end());
  if (!shape.empty()) shape[0] = layer.about(shape[0]);
  const MaybeTensor weight = layer.maybe(layer.rarely() ? Sizes{7} : shape);
  if (centred) return at::layer_norm(x, shape, weight, layer.maybe(shape), 0.01);
  return at::rms_norm(x, shape, weight, draw.flip() ? std::optional(0.5) : std::nullopt);
}

Tensor group_norm_case(Layer& layer, int dims) {
  const std::int64_t groups = layer.size(3);
  const Tensor x = layer.images(groups * layer.size(3), dims);
  const Sizes channels{x.size(x.dim() > 1 ? 1 : 0)};
  const MaybeTensor weight = layer.maybe({layer.about(channels[0])});
  return at::group_norm(x, groups, weight, layer.maybe(channels), 0.01);
}

/// Gives the result, or a running statistic.
Tensor batch_norm_case(Layer& layer, int dims, int part) {
  const Tensor x = layer.images(layer.size(4), dims);
  const Sizes channels{x.size(x.dim() > 1 ? 1 : 0)};
  const MaybeTensor weight = layer.maybe({layer.about(channels[0])});
  const MaybeTensor bias = layer.maybe(channels);
  const Tensor mean = layer.tensor(channels).contiguous();
  const Tensor variance = layer.tensor(channels).abs().clamp_min(1).contiguous();
  const bool training = part > 0 || layer.draw().flip();
  // For one value per channel libtorch makes `running_var` NaN, where Tenon throws.
  const bool has_running = (part > 0 || !(training ? layer.draw().flip() : layer.rarely())) &&
                           !(training && x.numel() == channels[0]);
  const Tensor y =
      at::batch_norm(x, weight, bias, has_running ? mean : MaybeTensor(),
                     has_running ? variance : MaybeTensor(), training, 0.25, 0.01, false);
  return part == 0 ? y : part == 1 ? mean : variance;
}

Tensor attention_case(Layer& layer) {
  Draw& draw = layer.draw();
  const Sizes n = numbers(draw, 4, 1, 6);
  const std::int64_t heads = draw.between(1, 2);
  const bool grouped = draw.between(0, 2) == 0;
  const std::int64_t skipped = draw.between(0, grouped ? 1 : 2);
  const auto operand = [&](const Sizes& sizes) {
    return layer.tensor(Sizes(sizes.begin() + skipped, sizes.end()));
  };
  const Tensor query =
      operand({2, grouped || layer.rarely() ? layer.about(2 * heads) : heads, n[0], n[2]});
  const Sizes batch{draw.between(0, 5) == 0 ? 1 : 2, heads};
  const Tensor key = operand({batch[0], batch[1], n[1], layer.about(n[2])});
  const Tensor value = operand({batch[0], batch[1], n[1], draw.flip() ? n[2] : n[3]});
  const std::int64_t masking = draw.between(0, 3);
  MaybeTensor mask;
  if (masking > 1) {
    const Sizes sizes{draw.flip() ? n[0] : 1, n[1]};
    const Tensor seen = draw.tensor(sizes, Values::Plain, at::kBool);
    mask = masking == 2 ? seen : layer.tensor(sizes).masked_fill(seen, -INFINITY);
  }
  return at::scaled_dot_product_attention(query, key, value, mask, 0, masking == 1,
                                          draw.flip() ? std::optional(0.125) : std::nullopt,
                                          grouped);
}

enum class Convolution : std::uint8_t { Padded, Named, Transposed };

Tensor convolution_case(Layer& layer, int dims, Convolution kind) {
  Draw& draw = layer.draw();
  const std::int64_t groups = draw.between(1, 3);
  const Sizes per_group{layer.size(3), layer.size(3)};
  const Tensor x = layer.images(layer.about(groups * per_group[0]), dims);
  Sizes sizes{groups * per_group[1], per_group[0]};
  if (kind == Convolution::Transposed) sizes = {groups * per_group[0], per_group[1]};
  for (int d = 0; d < dims; ++d) sizes.push_back(layer.size(3));
  const Tensor weight = layer.tensor(sizes);
  const MaybeTensor bias = layer.maybe({layer.about(groups * per_group[1])});
  const Sizes stride = layer.list(dims, 1, kind == Convolution::Named && draw.flip() ? 1 : 3);
  Sizes padding = layer.list(dims, 0, 2);
  Sizes dilation = layer.list(dims, 1, 2);
  // Rule 11: libtorch checks the dilation, the output padding and the size of a transposed result
  // only if there are images, and only in dtypes that it does not hand to oneDNN.
  const bool is_checked = x.numel() > 0 && layer.dtype() == at::kDouble;
  if (!is_checked) std::replace(dilation.begin(), dilation.end(), 0, 1);
  if (kind == Convolution::Transposed) {
    Sizes extra = layer.list(dims, 0, 1);
    if (!is_checked && std::min(stride.front(), stride.back()) == 1) extra = {0};
    if (!is_checked && std::min(x.size(-dims), x.size(-1)) < 5) padding = {0};
    return dims == 1
               ? at::conv_transpose1d(x, weight, bias, stride, padding, extra, groups, dilation)
               : at::conv_transpose2d(x, weight, bias, stride, padding, extra, groups, dilation);
  }
  const auto with = [&](const auto& border) {
    return dims == 1 ? at::conv1d(x, weight, bias, stride, border, dilation, groups)
                     : at::conv2d(x, weight, bias, stride, border, dilation, groups);
  };
  if (kind == Convolution::Padded) return with(at::IntArrayRef(padding));
  return with(std::string_view(layer.rarely() ? "full" : draw.flip() ? "same" : "valid"));
}

struct Window {
  Window(Layer& layer, int dims)
      : kernel(layer.list(dims, 1, 4)),
        stride(layer.draw().flip() ? layer.list(dims, 1, 3) : Sizes{}),
        padding(layer.list(dims, 0, 1)),
        ceil_mode(layer.draw().flip()) {}
  Sizes kernel;
  Sizes stride;
  Sizes padding;
  bool ceil_mode;
};

Tensor max_pool_case(Layer& layer, int dims, bool with_indices) {
  Draw& draw = layer.draw();
  const Tensor x = layer.images(layer.size(3), dims, Values::Special);
  const auto [kernel, stride, padding, ceil_mode] = Window(layer, dims);
  // For a window that steps over the whole input, libtorch gives a position outside it.
  const bool is_thin = std::min(x.size(-dims), x.size(-1)) == 1;
  const Sizes dilation = layer.list(dims, 1, with_indices && is_thin ? 1 : 2);
  if (!with_indices) {
    return dims == 1 ? at::max_pool1d(x, kernel, stride, padding, dilation, ceil_mode)
                     : at::max_pool2d(x, kernel, stride, padding, dilation, ceil_mode);
  }
  if (dims == 1)
    return one_of(draw,
                  at::max_pool1d_with_indices(x, kernel, stride, padding, dilation, ceil_mode));
  return one_of(draw, at::max_pool2d_with_indices(x, kernel, stride, padding, dilation, ceil_mode));
}

Tensor avg_pool_case(Layer& layer, int dims) {
  Draw& draw = layer.draw();
  const Tensor x = layer.images(layer.size(3), dims);
  const auto [kernel, stride, padding, ceil_mode] = Window(layer, dims);
  const bool counts_padding = draw.flip();
  if (dims == 1) return at::avg_pool1d(x, kernel, stride, padding, ceil_mode, counts_padding);
  return at::avg_pool2d(x, kernel, stride, padding, ceil_mode, counts_padding,
                        draw.flip() ? std::optional(layer.number(1, 5)) : std::nullopt);
}

Sizes output_size(Layer& layer, int dims, std::int64_t most) {
  Sizes sizes(layer.about(dims));
  for (std::int64_t& size : sizes) size = layer.rarely() ? 0 : layer.size(most);
  layer.draw().note(sizes);
  return sizes;
}

Tensor adaptive_case(Layer& layer, int dims, bool is_max) {
  const Tensor x = layer.images(layer.size(3), dims, is_max ? Values::Special : Values::Plain);
  const Sizes sizes = output_size(layer, dims, 7);
  if (!is_max)
    return dims == 1 ? at::adaptive_avg_pool1d(x, sizes) : at::adaptive_avg_pool2d(x, sizes);
  return one_of(layer.draw(),
                dims == 1 ? at::adaptive_max_pool1d(x, sizes) : at::adaptive_max_pool2d(x, sizes));
}

Tensor upsample_case(Layer& layer, int dims, bool is_nearest) {
  Draw& draw = layer.draw();
  const Tensor x = layer.images(layer.size(5), dims, is_nearest ? Values::Special : Values::Plain);
  const bool align = draw.flip();
  if (draw.flip()) {
    const Sizes sizes = output_size(layer, dims, 50);
    if (is_nearest)
      return dims == 1 ? at::upsample_nearest1d(x, sizes) : at::upsample_nearest2d(x, sizes);
    return dims == 1 ? at::upsample_linear1d(x, sizes, align)
                     : at::upsample_bilinear2d(x, sizes, align);
  }
  const Sizes tenths = numbers(draw, layer.about(dims), 3, 35);
  draw.note(tenths);
  std::vector<double> factors;
  for (std::int64_t d = 0; d < std::ssize(tenths); ++d) {
    const double factor = static_cast<double>(tenths[d]) / 10;
    const auto size = static_cast<double>(x.size(d % dims - dims));
    // Whether libtorch heeds a factor that keeps or doubles the size depends on the other sizes.
    const double whole = std::floor(size * factor) / size;
    factors.push_back(is_nearest && dims == 2 && (whole == 1 || whole == 2) ? whole : factor);
  }
  const at::OptionalIntArrayRef none;
  const std::optional<at::ArrayRef<double>> by(factors);
  if (is_nearest)
    return dims == 1 ? at::upsample_nearest1d(x, none, by) : at::upsample_nearest2d(x, none, by);
  return dims == 1 ? at::upsample_linear1d(x, none, align, by)
                   : at::upsample_bilinear2d(x, none, align, by);
}

enum class Loss : std::uint8_t { Nll, NllNd, CrossEntropy, Probabilities };

Tensor class_loss_case(Layer& layer, Loss loss) {
  Draw& draw = layer.draw();
  Sizes sizes =
      numbers(draw, loss == Loss::Nll ? layer.about(draw.between(1, 2)) : draw.between(1, 5), 1, 3);
  if (sizes.size() > 1 && layer.rarely()) sizes[0] = 0;
  const Tensor x = layer.tensor(sizes);
  const std::int64_t class_dim = x.dim() > 1 ? 1 : 0;
  const std::int64_t classes = sizes[class_dim];
  sizes.erase(sizes.begin() + class_dim);
  if (!sizes.empty()) sizes.back() = layer.about(sizes.back());
  const Tensor target = loss == Loss::Probabilities ? layer.tensor(x.sizes().vec()).abs() / 8
                                                    : draw.integers(sizes, 0, classes - 1);
  const MaybeTensor weight =
      draw.flip() ? layer.tensor({layer.about(classes)}).abs().clamp_min(0.5) : MaybeTensor();
  const Sizes choices{draw.between(0, 2), draw.between(0, 3) == 0 ? draw.between(-1, 1) : -100};
  draw.note(choices);
  if (loss == Loss::Nll) return at::nll_loss(x, target, weight, choices[0], choices[1]);
  if (loss == Loss::NllNd) return at::nll_loss_nd(x, target, weight, choices[0], choices[1]);
  return at::cross_entropy_loss(x, target, weight, choices[0], choices[1],
                                layer.rarely() ? 1.5
                                : draw.flip()  ? 0.25
                                               : 0);
}

/// The out forms that the other cases leave out.
Tensor out_form_case(Layer& layer) {
  const Tensor x = layer.tensor({2, 3, layer.size(6), layer.size(6)});
  const Tensor line = x.flatten(2);
  Tensor out = out_for(x);
  Tensor indices = at::empty({0}, at::kLong);
  Draw& draw = layer.draw();
  switch (draw.between(0, 11)) {
    case 0: return one_of(draw, at::max_pool2d_with_indices_out(out, indices, x, 2));
    case 1: return one_of(draw, at::adaptive_max_pool2d_out(out, indices, x, {2, 3}));
    case 2: return at::avg_pool1d_out(out, line, 2);
    case 3: return at::avg_pool2d_out(out, x, 2);
    case 4: return at::adaptive_avg_pool1d_out(out, line, 3);
    case 5: return at::adaptive_avg_pool2d_out(out, x, {2, 3});
    case 6: return at::upsample_nearest1d_out(out, line, 8);
    case 7: return at::upsample_nearest2d_out(out, x, {4, 8});
    case 8: return at::upsample_linear1d_out(out, line, 8, false);
    case 9: return at::upsample_bilinear2d_out(out, x, {4, 8}, false);
    case 10: return at::mse_loss_out(out, x, x.flip(0), draw.between(0, 1));
    default: return at::nll_loss_out(out, line.select(2, 0), draw.integers({2}, 0, 2));
  }
}

Tensor format_of(const Tensor& result) {
  return at::full({1}, result.is_contiguous(at::MemoryFormat::ChannelsLast), at::kBool);
}

#define LAYER(name, agreement, ...) ON(name, agreement, Layer layer(draw), __VA_ARGS__)
// A case for the values, and one for whether the result is channels-last.
#define IMAGE_LAYER(name, agreement, ...) \
  LAYER(name, agreement, __VA_ARGS__);    \
  ON(name " format", Exact, Layer layer(draw, true), format_of(__VA_ARGS__))

/// libtorch's gated activations give NaN for -infinity, where Tenon gives their limit. It works in
/// place, to keep the strides.
Tensor replace_negative_infinity(const Tensor& a) {
  return a.is_floating_point() ? a.masked_fill_(a == -INFINITY, -100) : a;
}

void add_layers(Cases& cases) {
  ON("silu", Relative, A, at::silu(replace_negative_infinity(a)));
  ON("relu6", ButForZeroSign, A, at::relu6(a));
  ON("hardsigmoid", Relative, A, at::hardsigmoid(a));
  ON("hardswish", Relative, A, at::hardswish(replace_negative_infinity(a)));
  ON("silu_", Relative, Tensor a = replace_negative_infinity(draw.tensor()), at::silu_(a));
  ON("softplus", Relative, A, draw.flip() ? at::softplus(a) : at::softplus(a, 2, 3));
  // Other chances depend on the generator.
  ON("dropout", Exact, const Tensor a = Layer(draw).tensor({3, 4}, Values::Special),
     at::dropout(a, 1, draw.flip()));
  ON("dropout chance", Exact, A;
     const auto p = static_cast<double>(draw.between(-1, 3)) / 2, at::dropout(a, p, p == 0));
  LAYER("linear", Accumulated, linear_case(layer));
  LAYER("embedding", Exact, embedding_case(layer));
  ON("one_hot", Exact,
     const Tensor a = draw.integers(numbers(draw, draw.between(0, 3), 0, 4), 0, 5),
     at::one_hot(a, draw.flip() ? -1 : draw.between(5, 7)));
  LAYER("layer_norm", Accumulated, trailing_norm_case(layer, true));
  LAYER("rms_norm", Accumulated, trailing_norm_case(layer, false));
  IMAGE_LAYER("group_norm", Accumulated, group_norm_case(layer, 2));
  LAYER("group_norm rank", Accumulated, group_norm_case(layer, draw.flip() ? 0 : 3));
  IMAGE_LAYER("batch_norm", Accumulated, batch_norm_case(layer, 2, 0));
  LAYER("batch_norm rank", Accumulated, batch_norm_case(layer, draw.flip() ? 0 : 3, 0));
  LAYER("batch_norm running", Accumulated, batch_norm_case(layer, 1, draw.flip() ? 1 : 2));
  LAYER("scaled_dot_product_attention", Accumulated, attention_case(layer));
}

void add_windows(Cases& cases) {
  LAYER("conv1d", Accumulated, convolution_case(layer, 1, Convolution::Padded));
  IMAGE_LAYER("conv2d", Accumulated, convolution_case(layer, 2, Convolution::Padded));
  LAYER("conv1d named", Accumulated, convolution_case(layer, 1, Convolution::Named));
  IMAGE_LAYER("conv2d named", Accumulated, convolution_case(layer, 2, Convolution::Named));
  LAYER("conv_transpose1d", Accumulated, convolution_case(layer, 1, Convolution::Transposed));
  IMAGE_LAYER("conv_transpose2d", Accumulated, convolution_case(layer, 2, Convolution::Transposed));
  LAYER("max_pool1d", ButForZeroSign, max_pool_case(layer, 1, false));
  IMAGE_LAYER("max_pool2d", ButForZeroSign, max_pool_case(layer, 2, false));
  LAYER("max_pool1d_with_indices", ButForZeroSign, max_pool_case(layer, 1, true));
  IMAGE_LAYER("max_pool2d_with_indices", ButForZeroSign, max_pool_case(layer, 2, true));
  LAYER("avg_pool1d", Accumulated, avg_pool_case(layer, 1));
  IMAGE_LAYER("avg_pool2d", Accumulated, avg_pool_case(layer, 2));
  LAYER("adaptive_avg_pool1d", Accumulated, adaptive_case(layer, 1, false));
  IMAGE_LAYER("adaptive_avg_pool2d", Accumulated, adaptive_case(layer, 2, false));
  LAYER("adaptive_max_pool1d", ButForZeroSign, adaptive_case(layer, 1, true));
  IMAGE_LAYER("adaptive_max_pool2d", ButForZeroSign, adaptive_case(layer, 2, true));
  LAYER("upsample_nearest1d", Exact, upsample_case(layer, 1, true));
  IMAGE_LAYER("upsample_nearest2d", Exact, upsample_case(layer, 2, true));
  LAYER("upsample_linear1d", Accumulated, upsample_case(layer, 1, false));
  IMAGE_LAYER("upsample_bilinear2d", Accumulated, upsample_case(layer, 2, false));
  LAYER("network out forms", Accumulated, out_form_case(layer));
}

void add_losses(Cases& cases) {
  ON("mse_loss", Accumulated, PLAIN;
     const Tensor b = draw.tensor(Values::Plain), at::mse_loss(a, b, draw.between(0, 2)));
  LAYER("nll_loss", Accumulated, class_loss_case(layer, Loss::Nll));
  LAYER("nll_loss_nd", Accumulated, class_loss_case(layer, Loss::NllNd));
  LAYER("cross_entropy_loss", Accumulated, class_loss_case(layer, Loss::CrossEntropy));
  LAYER("cross_entropy_loss probabilities", Accumulated,
        class_loss_case(layer, Loss::Probabilities));
}

}  // namespace

void add_network_cases(Cases& cases) {
  add_layers(cases);
  add_windows(cases);
  add_losses(cases);
}

}  // namespace conformance
