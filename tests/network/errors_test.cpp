// Arguments that the network ops must refuse, and extreme ones that must not crash them.

#include "../support/checks.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
/// More elements than any address space holds.
constexpr std::int64_t kVast = std::int64_t{1} << 50;
/// The most that a kernel size, stride, padding or dilation may be.
constexpr std::int64_t kFar = std::numeric_limits<std::int32_t>::max();

struct Refusal {
  const char* text;
  std::function<void()> call;
};
#define REFUSES(...)                                      \
  Refusal {                                               \
    #__VA_ARGS__, [&] { static_cast<void>(__VA_ARGS__); } \
  }

void expect_refusals(const std::vector<Refusal>& refusals) {
  for (const Refusal& refusal : refusals)
    EXPECT_TRUE(fails_with(refusal.call, ": ")) << refusal.text;
}

TEST(NetworkErrors, Layers) {
  const Tensor x = ones({2, 3});
  const Tensor three = ones({3});
  const Tensor two = ones({2});
  Tensor integers = empty({2, 2}, kLong);
  Tensor repeated = empty({1}).expand({2, 2});
  Tensor self = x.clone();
  expect_refusals({
      REFUSES(linear(x, ones({3, 2}))),
      REFUSES(linear(ones({}), x)),
      REFUSES(linear(x, ones({}))),
      REFUSES(linear(x, ones({2, 2, 3}))),
      REFUSES(linear(x, x, three)),
      REFUSES(linear(x, x.to(kChar))),
      REFUSES(batch_norm(x, {}, {}, three, three, true, 0.1, 1e-5, false)),
      REFUSES(linear(x, x, ones({3, 2}))),
      REFUSES(linear_out(integers, x, x)),
      REFUSES(linear_out(repeated, x, x)),

      REFUSES(embedding(x, literal({2}))),
      REFUSES(embedding(x, literal({-1}))),
      REFUSES(embedding(x, literal({kLeast}))),
      REFUSES(embedding(x, two)),
      REFUSES(embedding(x, literal({true}))),
      REFUSES(embedding(three, literal({0}))),
      REFUSES(one_hot(literal({3}), 3)),
      REFUSES(one_hot(literal({-1}), 3)),
      REFUSES(one_hot(literal({-1}))),

      REFUSES(one_hot(two, 3)),
      REFUSES(one_hot(literal({0}), -2)),

      REFUSES(one_hot(empty({0}, kLong))),
      REFUSES(one_hot(literal({0}).to(kMeta))),
      REFUSES(layer_norm(x, {})),
      REFUSES(layer_norm(x, {2})),
      REFUSES(layer_norm(x, {1, 2, 3})),
      REFUSES(layer_norm(x, {-1})),
      REFUSES(layer_norm(x, {3}, two)),
      REFUSES(layer_norm(x, {3}, three, x)),
      REFUSES(layer_norm(x.to(kComplexFloat), {3})),
      REFUSES(rms_norm(x, {2})),
      REFUSES(rms_norm(x, {3}, two)),
      REFUSES(group_norm(x, 0)),
      REFUSES(group_norm(x, -1)),
      REFUSES(group_norm(x, 2)),
      REFUSES(group_norm(x, kLeast)),
      REFUSES(group_norm(three, 1)),
      REFUSES(group_norm(x, 1, two)),
      REFUSES(group_norm(x, 1, three, two)),
      REFUSES(batch_norm(x, {}, {}, {}, {}, false, 0.1, 1e-5, false)),
      REFUSES(batch_norm(x, {}, {}, two, three, false, 0.1, 1e-5, false)),
      REFUSES(batch_norm(x, {}, {}, three, two, false, 0.1, 1e-5, false)),
      REFUSES(batch_norm(x, two, {}, three, three, false, 0.1, 1e-5, false)),
      REFUSES(batch_norm(three, {}, {}, three, three, false, 0.1, 1e-5, false)),
      REFUSES(dropout(x, -0.1, true)),
      REFUSES(dropout(x, 1.1, false)),
      REFUSES(dropout(x, kNaN, true)),
      REFUSES(dropout(Tensor(), 0.5, false)),
      REFUSES(dropout(integers, 0.5, true)),
      REFUSES(dropout_(repeated, 0.5, true)),
      REFUSES(dropout_(self, 2, true)),
  });
  EXPECT_SAME(self, x);
  EXPECT_ERROR(one_hot(literal({0}), kMost), "2^63 bytes");
  EXPECT_ERROR(one_hot(literal({kMost})), "2^63 bytes");
  EXPECT_ERROR(linear(three.expand({kVast, 3}), three.expand({kVast, 3})), "2^63 bytes");
}

TEST(NetworkErrors, ARefusedBatchNormKeepsItsRunningStatistics) {
  const Tensor mean = zeros({3});
  const Tensor x = ones({2, 3});
  expect_refusals(
      {REFUSES(batch_norm(x, ones({2}), {}, mean, ones({3}), true, 0.1, 1e-5, false)),
       REFUSES(batch_norm(x, {}, {}, mean, ones({2}), true, 0.1, 1e-5, false)),
       REFUSES(batch_norm(x, {}, {}, mean, ones({1}).expand({3}), true, 0.1, 1e-5, false))});
  EXPECT_SAME(mean, zeros({3}));
}

TEST(NetworkErrors, Attention) {
  const auto attend = [](const Sizes& q, const Sizes& k, const Sizes& v, bool grouped = false) {
    return scaled_dot_product_attention(ones(q), ones(k), ones(v), {}, 0, false, {}, grouped);
  };
  const Tensor x = ones({2, 3, 4});
  expect_refusals({
      REFUSES(attend({4}, {3, 4}, {3, 4})),
      REFUSES(attend({2, 4}, {4}, {3, 4})),
      REFUSES(attend({2, 4}, {3, 4}, {3})),
      REFUSES(attend({2, 4}, {3, 5}, {3, 4})),
      REFUSES(attend({2, 4}, {3, 4}, {2, 4})),
      REFUSES(attend({4, 2, 4}, {2, 3, 4}, {2, 3, 4})),
      REFUSES(attend({4, 2, 4}, {3, 3, 4}, {3, 3, 4}, true)),
      REFUSES(attend({4, 2, 4}, {2, 3, 4}, {3, 3, 4}, true)),
      REFUSES(attend({4, 2, 4}, {0, 3, 4}, {0, 3, 4}, true)),
      REFUSES(attend({2, 4}, {3, 4}, {3, 4}, true)),
      REFUSES(scaled_dot_product_attention(x, x, x, ones({3, 4}))),
      REFUSES(scaled_dot_product_attention(x, x, x, ones({3, 3, 3}))),
      REFUSES(scaled_dot_product_attention(x, x, x, ones({3, 3}, kLong))),
      REFUSES(scaled_dot_product_attention(x, x, x, {}, 1.5)),
  });
}

TEST(NetworkErrors, Windows) {
  const Tensor x = ones({1, 4, 5, 5});
  const Tensor w = ones({4, 4, 3, 3});
  const std::vector<double> twice{2, 2};
  const auto by = [&](const std::vector<double>& factors) {
    return upsample_nearest2d(x, std::nullopt, ArrayRef<double>(factors));
  };
  Tensor values = empty({0});
  Tensor floats = empty({0});
  expect_refusals({
      REFUSES(conv2d(x[0][0], w)),
      REFUSES(conv2d(x, w[0])),
      REFUSES(conv1d(x, w)),
      REFUSES(conv2d(x, ones({4, 3, 3, 3}))),
      REFUSES(conv2d(x, ones({4, 4, 6, 3}))),
      REFUSES(conv2d(x, ones({4, 4, 0, 3}))),
      REFUSES(conv2d(x, w, ones({3}))),
      REFUSES(conv2d(x, w, ones({4, 1}))),
      REFUSES(conv2d(x, w, {}, {1, 1, 1})),
      REFUSES(conv2d(x, ones({3, 2, 3, 3}), {}, 1, "valid", 1, 2)),
      REFUSES(conv2d(x, w, {}, 1, "valid", 3)),
      REFUSES(conv2d(x, w, {}, 2, "same")),
      REFUSES(conv2d(x, w, {}, 1, "full")),
      REFUSES(conv2d(x.to(kComplexFloat), w)),
      REFUSES(conv2d(x.to(kInt), w.to(kInt))),
      REFUSES(conv_transpose2d(x, ones({3, 4, 3, 3}))),
      REFUSES(conv_transpose2d(x, w, ones({3}))),
      REFUSES(conv_transpose2d(x, w, {}, 2, 0, 2)),
      REFUSES(conv_transpose2d(x, w, {}, 1, 4)),
      REFUSES(max_pool2d(x, {})),
      REFUSES(max_pool2d(x, 6)),
      REFUSES(max_pool2d(x, 3, 1, 2)),
      REFUSES(max_pool2d(x, {1, 1, 1})),
      REFUSES(max_pool2d(x[0][0], 2)),
      REFUSES(max_pool1d(x, 2)),
      REFUSES(max_pool2d(ones({1, 4, 0, 5}), 2, 1, 1)),
      REFUSES(max_pool2d_with_indices_out(values, floats, x, 2)),
      REFUSES(avg_pool2d(x, 2, 2, 0, false, true, 0)),
      REFUSES(avg_pool2d(x, 6)),
      REFUSES(adaptive_avg_pool2d(x, {1, 1, 1})),
      REFUSES(adaptive_avg_pool2d(ones({1, 0, 5}), {2, 2})),
      REFUSES(adaptive_max_pool2d(ones({1, 5, 0}), {1, 1})),
      REFUSES(upsample_nearest2d(x, {2, 2, 2})),
      REFUSES(upsample_nearest2d(x[0], {2, 2})),
      REFUSES(upsample_bilinear2d(ones({1, 4, 0, 5}), {2, 2}, false)),
      REFUSES(upsample_nearest2d(x, OptionalIntArrayRef(), std::optional<ArrayRef<double>>())),
      REFUSES(upsample_nearest2d(x, OptionalIntArrayRef({2, 2}), ArrayRef<double>(twice))),
      REFUSES(by({2})),
      REFUSES(by({2, 0})),
      REFUSES(by({2, -1})),
      REFUSES(by({2, kNaN})),
      REFUSES(by({2, kInf})),
      REFUSES(by({1e18, 1e18})),
  });
}

TEST(NetworkErrors, Losses) {
  const Tensor x = ones({2, 3});
  const Tensor labels = literal({0, 2});
  expect_refusals({
      REFUSES(mse_loss(x, ones({2}))),
      REFUSES(mse_loss(x, x, 3)),
      REFUSES(mse_loss(x, x, -1)),
      REFUSES(nll_loss(x, literal({0, 3}))),
      REFUSES(nll_loss(x, literal({0, -1}))),
      REFUSES(nll_loss(x, literal({0, kLeast}))),
      REFUSES(nll_loss(x, literal({0}))),
      REFUSES(nll_loss(x, labels.to(kInt))),
      REFUSES(nll_loss(x, labels, ones({2}))),
      REFUSES(nll_loss(x, labels, {}, 256)),
      REFUSES(nll_loss(ones({2, 3, 1}), labels.unsqueeze(1))),
      REFUSES(nll_loss(x.to(kLong), labels)),
      REFUSES(nll_loss_nd(ones({2, 3, 4}), labels)),
      REFUSES(nll_loss_nd(ones({}), literal(0))),
      REFUSES(cross_entropy_loss(x, literal({0, 3}))),
      REFUSES(cross_entropy_loss(x, ones({2}))),
      REFUSES(cross_entropy_loss(x, x.to(kLong))),
      REFUSES(cross_entropy_loss(x, x, ones({2}))),
      REFUSES(cross_entropy_loss(x, x, {}, Reduction::Mean, 0)),
      REFUSES(cross_entropy_loss(x, labels, {}, Reduction::Mean, -100, 1.5)),
  });
}

/// A call on a `[N, 2, 5, 5]` input, and the least valid value of each of its numbers.
struct Parametric {
  const char* text;
  Sizes least;
  std::function<Tensor(const Tensor& x, const Sizes& n)> call;
};
#define TAKES(least, ...)                                                                  \
  Parametric {                                                                             \
    #__VA_ARGS__, Sizes least, [](const Tensor& x, const Sizes& n) { return __VA_ARGS__; } \
  }

Tensor filters(const Tensor& x, std::int64_t channels = 2) {
  return ones({2, channels, 3, 3}, x.options());
}

std::vector<Parametric> parametric_calls() {
  return {
      TAKES(({1, 0, 1, 1}), conv2d(x, filters(x), {}, n[0], n[1], n[2], n[3])),
      TAKES(({1, 0, 1}), conv2d(x, filters(x, 1), {}, n[0], n[1], n[2], 2)),
      TAKES(({1, 0, 1}), conv1d(x.flatten(2), filters(x).flatten(2), {}, n[0], n[1], n[2])),
      TAKES(({1, 1}), conv2d(x, filters(x), {}, n[0], "same", n[1])),
      TAKES(({1, 0, 0, 1, 1}), conv_transpose2d(x, filters(x), {}, n[0], n[1], n[2], n[3], n[4])),
      TAKES(({1, 1, 0, 1}), max_pool2d(x, n[0], n[1], n[2], n[3])),
      TAKES(({1, 1, 0, 1}),
            std::get<1>(max_pool1d_with_indices(x.flatten(2), n[0], n[1], n[2], n[3], true))),
      TAKES(({1, 1, 0}), avg_pool2d(x, n[0], n[1], n[2], true)),
      TAKES(({1, 1, 0}), avg_pool1d(x.flatten(2), n[0], n[1], n[2], false, false)),
      TAKES(({0, 0}), adaptive_avg_pool2d(x, n)),
      TAKES(({0, 0}), std::get<0>(adaptive_max_pool2d(x, n))),
      TAKES(({1, 1}), upsample_nearest2d(x, n)),
      TAKES(({1, 1}), upsample_bilinear2d(x, n, true)),
  };
}

/// None if it throws an Error.
std::optional<Sizes> sizes_from(const Parametric& op, const Tensor& x, const Sizes& numbers) {
  try {
    return op.call(x, numbers).sizes().vec();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void expect_error_or_agreement(const Parametric& op, const Sizes& numbers) {
  SCOPED_TRACE(testing::Message() << op.text << " with n = " << IntArrayRef(numbers));
  const bool is_valid =
      std::equal(numbers.begin(), numbers.end(), op.least.begin(), std::greater_equal<>());
  for (const std::int64_t images : {1, 0}) {
    const Tensor x = ones({images, 2, 5, 5});
    const std::optional<Sizes> shadow = sizes_from(op, x.to(kMeta), numbers);
    ASSERT_TRUE(is_valid || !shadow);
    const std::int64_t count = shadow ? count_of(*shadow) : 0;
    // Between these, a result could fill the memory that there is.
    if (count < 1000000) {
      ASSERT_EQ(sizes_from(op, x, numbers), shadow);
    } else if (count >= kVast) {
      ASSERT_FALSE(sizes_from(op, x, numbers));
    }
  }
}

TEST(NetworkErrors, AnyTwoExtremeNumbersGiveAnErrorOrAResult) {
  constexpr std::int64_t kExtremes[] = {kLeast, -1, 0, 1, kFar / 2, kFar, kFar + 1, kVast, kMost};
  for (const Parametric& op : parametric_calls()) {
    for (std::size_t i = 0; i < op.least.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        for (const std::int64_t first : kExtremes) {
          for (const std::int64_t second : kExtremes) {
            Sizes numbers = op.least;
            numbers[i] = first;
            numbers[j] = second;
            ASSERT_NO_FATAL_FAILURE(expect_error_or_agreement(op, numbers));
          }
        }
      }
    }
  }
}

TEST(NetworkErrors, AVastWindowReadsOnlyTheInput) {
  const Tensor x = counting({1, 1, 3});
  EXPECT_SAME(max_pool1d(x, kFar, kFar, kFar / 2), literal({{{2.}}}));
  EXPECT_SAME(avg_pool1d(x, kFar, kFar, kFar / 2, false, false), literal({{{1.}}}));
  EXPECT_TRUE(equal(conv1d(x + 7, ones({1, 1, 1}), {}, kFar, kFar), literal({{{0., 7., 0.}}})));
}

TEST(NetworkErrors, AnExtremeScaleReadsOnlyTheInput) {
  const Tensor x = full({1, 1, 3}, 5.0);
  for (const double scale : {1e-300, 1e300, kInf, 0.0, -1.0, kNaN}) {
    EXPECT_TRUE(allclose(upsample_nearest1d(x, 7, std::optional(scale)), literal(5.0))) << scale;
    EXPECT_TRUE(allclose(upsample_linear1d(x, 7, false, std::optional(scale)), literal(5.0)))
        << scale;
  }
}

}  // namespace
}  // namespace tenon::test
