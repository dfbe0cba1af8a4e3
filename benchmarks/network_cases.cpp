// The cases of the neural-network ops, each at a tiny size and at one that real networks have.

#include <numeric>

#include "../examples/models/random_weights.h"
#include "aten_cases.h"

namespace bench {

namespace {

using models::RandomTensors;
using std::int64_t;

/// How a case's main input is stored.
struct Form {
  ScalarType dtype = kFloat;
  bool is_channels_last = false;

  std::string suffix() const {
    return (is_channels_last ? "_channels_last_" : "_") + name_of(dtype);
  }
  Tensor operator()(const Tensor& values) const {
    const bool reorders = is_channels_last && values.dim() == 4;
    return values.to(dtype).contiguous(reorders ? at::MemoryFormat::ChannelsLast
                                                : at::MemoryFormat::Contiguous);
  }
};
constexpr Form kPlain;
constexpr Form kChannelsLast{kFloat, true};

struct Convolution {
  std::string name;
  /// `[N, C, L]` or `[N, C, H, W]`
  Sizes input;
  int64_t outputs;
  int64_t kernel;
  int64_t stride = 1;
  int64_t groups = 1;
  int64_t dilation = 1;
};

struct Attention {
  std::string name;
  int64_t heads;
  int64_t key_heads;
  int64_t queries;
  int64_t keys;
  bool is_causal = false;
  /// `Undefined` for no mask.
  ScalarType mask = ScalarType::Undefined;
};

int64_t count_of(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

// A case's body, on an input x, and vectors w (positive) and b with one value for each of its
// channels, which are its dim 1.
#define ON_X(...)                                                                            \
  [=](const Tensor& x, [[maybe_unused]] const Tensor& w, [[maybe_unused]] const Tensor& b) { \
    return __VA_ARGS__;                                                                      \
  }

class NetworkCases {
 public:
  explicit NetworkCases(bool is_tiny) : is_tiny_(is_tiny) {}

  void add_all() const {
    add_linear_layers();
    add_lookups();
    add_activations();
    add_norms();
    add_attentions();
    add_convolutions();
    add_pools();
    add_upsampling();
    add_losses();
  }

 private:
  /// Widths are round in real networks, while lengths are odd numbers drawn from the seed.
  int64_t width(int64_t tiny, int64_t large) const { return is_tiny_ ? tiny : large; }
  int64_t length(int64_t tiny, int64_t large) const { return product_side(width(tiny, large)); }

  Sizes rows() const { return {length(2, 256), width(16, 768)}; }
  Sizes images(int64_t channels = 64, int64_t side = 52) const {
    return {width(1, 2), width(std::min<int64_t>(channels, 4), channels), length(6, side),
            length(4, side)};
  }
  Sizes signals() const { return {width(1, 2), width(4, 128), length(16, 1500)}; }

  std::string full_name(const std::string& op, Form form) const {
    return (is_tiny_ ? "network-tiny/" : "network-large/") + op + form.suffix();
  }
  bool has_limits() const { return kTimesLimits && !is_tiny_; }

  void add_product_limit(const std::string& name, int64_t multiply_adds, Form form) const {
    // bfloat16 has dot-product instructions on some CPUs, which the limit's loop does not use.
    if (has_limits() && form.dtype != kBFloat16)
      add_fma_limit(name, static_cast<double>(multiply_adds), std::max(bytes_of(form.dtype), 4));
  }

  template <class Call>
  void add(const std::string& op, Form form, const Sizes& sizes, const Call& call) const {
    add_case(full_name(op, form), [=] {
      RandomTensors random;
      const Tensor x = form(random(sizes, -3, 3));
      const Tensor w = form(random({sizes[1]}, 0.5, 1.5));
      const Tensor b = form(random({sizes[1]}));
      return prepare([=] { return call(x, w, b); });
    });
  }

  /// For a result of the same size as the input.
  template <class Call>
  void add_map(const std::string& op, Form form, const Sizes& sizes, const Call& call) const {
    add(op, form, sizes, call);
    const int bytes = bytes_of(form.dtype);
    if (has_limits()) add_limit(full_name(op, form), {bytes, 0, bytes}, count_of(sizes));
  }

  void add_linear(const std::string& op, int64_t count, Form form, ScalarType weight_dtype) const {
    const int64_t in = width(16, 768);
    const int64_t out = length(16, 2800);
    const std::string name = full_name(op, form);
    add_case(name, [=] {
      RandomTensors random;
      const Tensor x = form(random({count, in}));
      Tensor weight = random.weights({out, in}, in).to(weight_dtype);
      if (weight_dtype != form.dtype) weight = for_float32_inputs(weight);
      const Tensor bias = form(random({out}));
      return prepare([=] { return at::linear(x, weight, bias); });
    });
    if (count > 1) return add_product_limit(name, count * in * out, form);
    if (has_limits()) add_limit(name, {bytes_of(weight_dtype), 0, 0}, in * out);
  }

  void add_linear_layers() const {
    for (const auto& [op, count] : {std::pair<std::string, int64_t>{"linear_1_row", 1},
                                    {"linear_8_rows", 8},
                                    {"linear_many_rows", length(16, 128)}}) {
      for (const ScalarType dtype : {kFloat, kDouble, kHalf, kBFloat16})
        add_linear(op, count, {dtype}, dtype);
      add_linear(op + "_half_weights", count, kPlain, kHalf);
    }
  }

  /// `call(x, classes)` gets an int64 below `x.size(dim)` for each of `count`.
  template <class Call>
  void add_indexed(const std::string& op, Form form, const Sizes& sizes, int dim, int64_t count,
                   const Call& call) const {
    add_case(full_name(op, form), [=] {
      // Negative, like log-probabilities, so that a mean of them does not cancel.
      const Tensor x = form(RandomTensors()(sizes, -6, 0));
      const Tensor classes = make({kLong, {count}, Layout::Dense, sizes[dim]}, 1);
      return prepare([=] { return call(x, classes); });
    });
  }

  void add_lookups() const {
    const Sizes table{length(20, 8000), width(16, 768)};
    for (const ScalarType dtype : {kFloat, kHalf})
      add_indexed("embedding", {dtype}, table, 0, rows()[0], CALL(at::embedding(a, b)));
    add_indexed("one_hot", {kLong}, rows(), 1, rows()[0], CALL(at::one_hot(b, a.size(1))));
  }

  void add_activations() const {
    for (const Form form : {kPlain, Form{kDouble}, Form{kHalf}, Form{kBFloat16}}) {
      add_map("gelu", form, rows(), ON_X(at::gelu(x)));
      add_map("gelu_tanh", form, rows(), ON_X(at::gelu(x, "tanh")));
      add_map("silu", form, rows(), ON_X(at::silu(x)));
    }
    add_map("relu", kPlain, rows(), ON_X(at::relu(x)));
    add_map("leaky_relu", kPlain, rows(), ON_X(at::leaky_relu(x)));
    add_map("elu", kPlain, rows(), ON_X(at::elu(x)));
    add_map("hardtanh", kPlain, rows(), ON_X(at::hardtanh(x)));
    add_map("hardswish", kPlain, rows(), ON_X(at::hardswish(x)));
    add_map("softplus", kPlain, rows(), ON_X(at::softplus(x)));
    add_map("random_dropout", kPlain, rows(), ON_X(at::dropout(x, 0.1, true)));
  }

  void add_norms() const {
    for (const Form form : {kPlain, Form{kDouble}, Form{kHalf}, Form{kBFloat16}}) {
      add_map("layer_norm", form, rows(), ON_X(at::layer_norm(x, w.sizes(), w, b)));
      add_map("rms_norm", form, rows(), ON_X(at::rms_norm(x, w.sizes(), w, 1e-6)));
    }
    const int64_t groups = width(2, 32);
    for (const Form form : {kPlain, kChannelsLast, Form{kBFloat16}}) {
      add_map("group_norm", form, images(), ON_X(at::group_norm(x, groups, w, b)));
      add_map("batch_norm", form, images(),
              ON_X(at::batch_norm(x, w, b, b, w, false, 0.1, 1e-5, false)));
      add_map("batch_norm_training", form, images(),
              ON_X(at::batch_norm(x, w, b, {}, {}, true, 0.1, 1e-5, false)));
    }
  }

  void add_attention(const Attention& shape, Form form) const {
    const int64_t features = width(8, 64);
    const std::string name = full_name("attention_" + shape.name, form);
    add_case(name, [=] {
      RandomTensors random;
      const Tensor q = form(random({1, shape.heads, shape.queries, features}, -2, 2));
      const Tensor k = form(random({1, shape.key_heads, shape.keys, features}, -2, 2));
      const Tensor v = form(random(k.sizes()));
      std::optional<Tensor> mask;
      if (shape.mask != ScalarType::Undefined) {
        const Tensor values = random({shape.queries, shape.keys});
        mask = shape.mask == kBool ? values > -0.8 : values;
      }
      return prepare([=, is_causal = shape.is_causal, is_grouped = shape.heads != shape.key_heads] {
        return at::scaled_dot_product_attention(q, k, v, mask, 0, is_causal, std::nullopt,
                                                is_grouped);
      });
    });
    const int64_t per_head = 2 * shape.keys * features;
    if (shape.queries > 1)
      return add_product_limit(
          name, shape.heads * shape.queries * per_head / (shape.is_causal ? 2 : 1), form);
    if (has_limits()) add_limit(name, {bytes_of(form.dtype), 0, 0}, shape.key_heads * per_head);
  }

  void add_attentions() const {
    const int64_t heads = width(2, 12);
    const int64_t few = width(1, 3);
    const int64_t tokens = length(4, 384);
    const int64_t context = length(8, 1024);
    for (const Form form : {kPlain, Form{kDouble}, Form{kHalf}, Form{kBFloat16}}) {
      add_attention({"causal", heads, heads, tokens, tokens, true}, form);
      add_attention({"decode", heads, heads, 1, context}, form);
    }
    add_attention({"full", heads, heads, tokens, tokens}, kPlain);
    add_attention({"bool_mask", heads, heads, tokens, tokens, false, kBool}, kPlain);
    add_attention({"added_mask", heads, heads, tokens, tokens, false, kFloat}, kPlain);
    add_attention({"grouped_causal", heads, few, tokens, tokens, true}, kPlain);
    add_attention({"grouped_decode", heads, few, 1, context}, kPlain);
    add_attention({"long_causal", 2, 2, 2 * context, 2 * context, true}, kPlain);
  }

  /// The padding keeps the size, but for the stride.
  void add_convolution(const Convolution& shape, Form form, bool transposes = false) const {
    const int64_t in = shape.input[1];
    Sizes filters = transposes ? Sizes{in, shape.outputs / shape.groups}
                               : Sizes{shape.outputs, in / shape.groups};
    filters.resize(shape.input.size(), shape.kernel);
    const std::string name = full_name(shape.name, form);
    add_case(name, [=] {
      RandomTensors random;
      const Tensor x = form(random(shape.input));
      const Tensor w = form(random.weights(filters, count_of(filters) / shape.outputs));
      const Tensor b = form(random({shape.outputs}));
      return prepare([=, stride = shape.stride, groups = shape.groups, dilation = shape.dilation,
                      padding = (shape.kernel - 1) / 2 * shape.dilation] {
        if (transposes) {
          return x.dim() == 3 ? at::conv_transpose1d(x, w, b, stride, padding, 0, groups, dilation)
                              : at::conv_transpose2d(x, w, b, stride, padding, 0, groups, dilation);
        }
        return x.dim() == 3 ? at::conv1d(x, w, b, stride, padding, dilation, groups)
                            : at::conv2d(x, w, b, stride, padding, dilation, groups);
      });
    });
    int64_t positions = shape.input[0];
    for (std::size_t dim = 2; dim < shape.input.size(); ++dim)
      positions *= transposes ? shape.input[dim] : (shape.input[dim] - 1) / shape.stride + 1;
    add_product_limit(name, positions * count_of(filters), form);
  }

  void add_convolutions() const {
    const Sizes middle = images(128, 26);
    const int64_t channels = middle[1];
    for (const Form form : {kPlain, kChannelsLast}) {
      add_convolution({"conv1x1", middle, 2 * channels, 1}, form);
      add_convolution({"conv3x3", middle, channels, 3}, form);
      add_convolution({"conv3x3_deep", images(512, 6), width(8, 512), 3}, form);
      add_convolution({"conv3x3_strided", images(), channels, 3, 2}, form);
      add_convolution({"conv7x7_stem", images(3, 210), width(4, 64), 7, 2}, form);
      add_convolution({"conv3x3_grouped", middle, channels, 3, 1, width(2, 32)}, form);
      add_convolution({"conv3x3_depthwise", middle, channels, 3, 1, channels}, form);
      add_convolution({"conv5x5_depthwise_strided", middle, channels, 5, 2, channels}, form);
      add_convolution({"conv3x3_dilated", middle, channels, 3, 1, 1, 2}, form);
      add_convolution({"conv_transpose4x4", middle, channels / 2, 4, 2}, form, true);
      add_convolution({"conv_transpose2x2", middle, channels / 2, 2, 2}, form, true);
    }
    for (const Form form : {Form{kDouble}, Form{kHalf}, Form{kBFloat16}, Form{kBFloat16, true}})
      add_convolution({"conv3x3", images(64, 26), width(4, 64), 3}, form);
    add_convolution({"conv1d", signals(), channels, 3}, kPlain);
    add_convolution({"conv1d_depthwise", signals(), channels, 7, 1, channels}, kPlain);
    add_convolution({"conv_transpose1d", signals(), channels / 2, 4, 2}, kPlain, true);
  }

  void add_pools() const {
    const Sizes cells(2, width(2, 7));
    for (const Form form : {kPlain, kChannelsLast, Form{kBFloat16, true}}) {
      add("max_pool3x3", form, images(), ON_X(at::max_pool2d(x, 3, 2, 1)));
      add("max_pool2x2", form, images(), ON_X(at::max_pool2d(x, 2)));
      add("max_pool_indices", form, images(),
          ON_X(Tensor(std::get<1>(at::max_pool2d_with_indices(x, 2)))));
      add("avg_pool2x2", form, images(), ON_X(at::avg_pool2d(x, 2)));
      add("avg_pool3x3", form, images(), ON_X(at::avg_pool2d(x, 3, 1, 1)));
      add("global_avg_pool", form, images(512, 6), ON_X(at::adaptive_avg_pool2d(x, {1, 1})));
      add("adaptive_avg_pool2d", form, images(), ON_X(at::adaptive_avg_pool2d(x, cells)));
      add("adaptive_max_pool2d", form, images(),
          ON_X(Tensor(std::get<0>(at::adaptive_max_pool2d(x, cells)))));
    }
    add("max_pool1d", kPlain, signals(), ON_X(at::max_pool1d(x, 3, 2, 1)));
    add("avg_pool1d", kPlain, signals(), ON_X(at::avg_pool1d(x, 2)));
    add("adaptive_avg_pool1d", kPlain, signals(), ON_X(at::adaptive_avg_pool1d(x, 7)));
    add("adaptive_max_pool1d", kPlain, signals(),
        ON_X(Tensor(std::get<0>(at::adaptive_max_pool1d(x, 7)))));
  }

  void add_upsampling() const {
    const Sizes input = images(64, 26);
    const Sizes twice{2 * input[2], 2 * input[3]};
    const Sizes photo = images(3, 480);
    const Sizes smaller(2, width(4, 224));
    for (const Form form : {kPlain, kChannelsLast, Form{kHalf}}) {
      add("upsample_nearest2d", form, input, ON_X(at::upsample_nearest2d(x, twice)));
      add("upsample_bilinear2d", form, input, ON_X(at::upsample_bilinear2d(x, twice, false)));
      add("shrink_bilinear2d", form, photo, ON_X(at::upsample_bilinear2d(x, smaller, true)));
    }
    const Sizes longer{2 * signals()[2]};
    add("upsample_nearest1d", kPlain, signals(), ON_X(at::upsample_nearest1d(x, longer)));
    add("upsample_linear1d", kPlain, signals(), ON_X(at::upsample_linear1d(x, longer, false)));
  }

  void add_losses() const {
    const Sizes scores{length(2, 256), length(10, 1000)};
    for (const Form form : {kPlain, Form{kDouble}})
      add_indexed("cross_entropy", form, scores, 1, scores[0], CALL(at::cross_entropy_loss(a, b)));
    // libtorch takes the mean in bfloat16, which is too far off to check ours against.
    add_indexed("cross_entropy_unreduced", {kBFloat16}, scores, 1, scores[0],
                CALL(at::cross_entropy_loss(a, b, {}, at::Reduction::None)));
    add_indexed("cross_entropy_smoothed", kPlain, scores, 1, scores[0],
                CALL(at::cross_entropy_loss(a, b, {}, at::Reduction::Mean, -100, 0.1)));
    add_indexed("nll_loss", kPlain, scores, 1, scores[0], CALL(at::nll_loss(a, b)));
    const std::string name = full_name("mse_loss", kPlain);
    add_call(name, {kFloat, scores}, {kFloat, scores}, CALL(at::mse_loss(a, b)));
    if (has_limits()) add_limit(name, {4, 4, 0}, count_of(scores));
  }

  bool is_tiny_;
};

#undef ON_X

}  // namespace

void add_network_cases() {
  NetworkCases(/*is_tiny=*/true).add_all();
  NetworkCases(/*is_tiny=*/false).add_all();
}

}  // namespace bench
