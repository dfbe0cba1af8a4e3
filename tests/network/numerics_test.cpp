// The rules of docs/numerics.md, on inputs that random trials do not reach.

#include "../support/checks.h"
#include "definitions.h"

namespace tenon::test {
namespace {

using reference::Sets;

Expected near(const Tensor& like, Real value, Real relative) {
  const auto count = static_cast<std::size_t>(like.numel());
  return {{like.dtype(), like.sizes().vec(), std::vector<Real>(count, value)},
          std::vector<Real>(count, std::abs(value) * relative)};
}

struct Example {
  const char* name;
  std::function<Tensor()> call;
  /// Of every element.
  Real value;
};

void expect_all(const std::vector<Example>& examples, ScalarType dtype, Real relative) {
  for (const Example& example : examples) {
    const Tensor result = example.call();
    EXPECT_EQ(result.dtype(), dtype) << example.name;
    EXPECT_GT(result.numel(), 0) << example.name;
    EXPECT_TRUE(matches(result, near(result, example.value, relative))) << example.name;
  }
}

#define EXAMPLE(value, ...)                          \
  Example {                                          \
    #__VA_ARGS__, [&] { return __VA_ARGS__; }, value \
  }

TEST(NetworkNumerics, NormsNeitherCancelNorOverflow) {
  struct Spread {
    ScalarType dtype;
    double mean;
    double scale;
    double eps;
  };
  for (const auto& [dtype, mean, scale, eps] : {Spread{kFloat, 1e6, 1, 1e-5},
                                                {kFloat, 0, 1e30, 1e-5},
                                                {kFloat, 2e38, 1e37, 1e-5},
                                                {kFloat, 0, 1e-30, 0},
                                                {kBFloat16, 0, 1e30, 1e-5},
                                                {kHalf, 30000, 5000, 1e-5},
                                                {kDouble, 1e3, 1, 1e-5},
                                                {kDouble, 0, 1e300, 1e-5},
                                                {kDouble, 0, 1e-300, 0}}) {
    for (const std::int64_t length : {3, 67, 5000}) {
      SCOPED_TRACE(testing::Message()
                   << dtype << ' ' << mean << " +- " << scale << " x " << length);
      const Tensor x = (sample({2, 4, length}, kDouble) * scale + mean).to(dtype);
      const Values exact = values_of(x);
      const auto over = [&, epsilon = eps](Sets sets, bool centred = true) {
        return reference::normalize(exact, moments(exact, sets, centred), sets, epsilon);
      };
      EXPECT_TRUE(matches(layer_norm(x, length, {}, {}, eps), over({length, 8})));
      EXPECT_TRUE(matches(rms_norm(x, length, {}, eps), over({length, 8}, false)));
      EXPECT_TRUE(matches(group_norm(x, 2, {}, {}, eps), over({2 * length, 4})));
      EXPECT_TRUE(matches(batch_norm(x, {}, {}, {}, {}, true, 0.1, eps, false), over({length, 4})));
    }
  }
}

TEST(NetworkNumerics, BatchNormSubtractsALargeRunningMeanFirst) {
  for (const Sizes& sizes : {Sizes{70, 3}, {2, 3, 70}}) {
    const Tensor x = sample(sizes) + 1e6;
    EXPECT_TRUE(
        matches(batch_norm(x, {}, {}, full({3}, 1e6), full({3}, 3.0), false, 0.1, 1e-5, false),
                reference::normalize(values_of(x), {{1e6}, {3}}, {1, 1}, 1e-5)));
  }
}

TEST(NetworkNumerics, BatchNormSubtractsAHugeMeanWithoutOverflow) {
  for (const auto& [dtype, huge] : {std::pair{kFloat, 0x1p127}, {kDouble, 0x1p1023}}) {
    for (const Sizes& sizes : {Sizes{70, 3}, {2, 3, 70}}) {
      EXPECT_SAME(batch_norm(full(sizes, huge, dtype), {}, {}, full({3}, -huge, dtype),
                             full({3}, 0x1p60, dtype), false, 0.1, 0, false),
                  full(sizes, huge * 0x1p-29, dtype));
    }
  }
}

TEST(NetworkNumerics, BatchNormUpdatesRunningStatisticsOfAnyLayout) {
  const Tensor running = ones({2, 2});
  const Tensor x = literal({{1., 10.}, {5., 20.}});
  batch_norm(x, {}, {}, running.select(1, 0), running.select(1, 1), true, 0.5, 1e-5, false);
  EXPECT_SAME(running, literal({{2., 4.5}, {8., 25.5}}));
}

TEST(NetworkNumerics, BatchNormReadsItsInputBeforeItWritesStatisticsInIt) {
  const Tensor x = counting({1, 2, 4});
  const Tensor variance = zeros({2});
  batch_norm(x, {}, {}, x[0].select(1, 0), variance, true, 1, 1e-5, false);
  EXPECT_TRUE(allclose(variance, full({2}, 5.0 / 3)));
}

TEST(NetworkNumerics, MeansOfHugeValuesDoNotOverflow) {
  const Tensor huge = full({1, 1, 1 << 20}, 1e37);
  EXPECT_TRUE(allclose(adaptive_avg_pool1d(huge, 2), full({1, 1, 2}, 1e37), 1e-6));
  for (const std::int64_t queries : {4, 5}) {
    const Tensor mixed =
        scaled_dot_product_attention(zeros({queries, 4}), zeros({96, 4}), full({96, 1}, 1e37));
    EXPECT_TRUE(allclose(mixed, full({queries, 1}, 1e37))) << queries;
  }
}

TEST(NetworkNumerics, AHiddenNanKeyIsNeverRead) {
  const Tensor keys = literal({{1.0}, {kNaN}});
  for (const double dropout_p : {0.0, 1e-12}) {
    EXPECT_SAME(scaled_dot_product_attention(ones({1, 1}), keys, ones({2, 1}),
                                             literal({true, false}), dropout_p),
                ones({1, 1}));
  }
}

TEST(NetworkNumerics, ResultsLieAsPyTorchsDo) {
  const Tensor heads = sample({2, 5, 3, 8}).transpose(1, 2);
  EXPECT_EQ(scaled_dot_product_attention(heads, heads, heads).strides(), heads.strides());
  EXPECT_TRUE(scaled_dot_product_attention(heads, heads, heads, {}, 0.1).is_contiguous());
  EXPECT_TRUE(scaled_dot_product_attention(heads, heads.narrow(0, 0, 1), heads).is_contiguous());
  const Tensor images = sample({2, 3, 4, 5}).contiguous(MemoryFormat::ChannelsLast);
  for (const Tensor& result : {pad(images, {1, 1}), pad(images, {1, 1, 1, -1}, "reflect"),
                               rms_norm(images, {5}), conv2d(images, ones({2, 3, 1, 1}), {}, 1, 0),
                               conv2d(images, ones({2, 3, 1, 1}), {}, {1, 1}, {0, 0})})
    EXPECT_TRUE(result.is_contiguous(MemoryFormat::ChannelsLast)) << result.sizes();
}

TEST(NetworkNumerics, HardActivationsFollowTheirDefinitions) {
  const Tensor x = literal({-kInf, -4.0, -1.5, 0.0, 1.5, 3.0, 7.0, kNaN});
  EXPECT_SAME(relu6(x), literal({0.0, 0.0, 0.0, 0.0, 1.5, 3.0, 6.0, kNaN}));
  EXPECT_SAME(hardsigmoid(x), literal({0.0, 0.0, 0.25, 0.5, 0.75, 1.0, 1.0, kNaN}));
  EXPECT_SAME(hardswish(x), literal({-0.0, -0.0, -0.375, 0.0, 1.125, 3.0, 7.0, kNaN}));
}

TEST(NetworkNumerics, LongSumsDoNotDrift) {
  constexpr std::int64_t kSide = 1024;
  constexpr std::int64_t kCount = kSide * kSide;
  constexpr Real kTenth = 0.1F;
  const Tensor line = full({1, 2, kCount}, 0.1);
  const Tensor image = line.view({1, 2, kSide, kSide});
  const Tensor pixels = image.contiguous(MemoryFormat::ChannelsLast);
  const Tensor rows = line.view({kCount, 2});
  const Tensor labels = zeros({kCount}, kLong);
  expect_all({EXAMPLE(kTenth, adaptive_avg_pool1d(line, 1)),
              EXAMPLE(kTenth, adaptive_avg_pool2d(image, {1, 1})),
              EXAMPLE(kTenth, adaptive_avg_pool2d(pixels, {1, 1})),
              EXAMPLE(kTenth, adaptive_avg_pool2d(image, {2, 3})),
              EXAMPLE(kTenth, adaptive_avg_pool2d(pixels, {3, 2})),
              EXAMPLE(kTenth, avg_pool1d(line, kCount / 2)),
              EXAMPLE(kTenth, avg_pool2d(image, {kSide, 1})),
              EXAMPLE(kTenth, avg_pool2d(pixels, kSide - 1, 1)),
              EXAMPLE(kTenth * kTenth, mse_loss(line, zeros({1}))),
              EXAMPLE(-kTenth, nll_loss(rows, labels, full({2}, 0.3))),
              EXAMPLE(std::log(2.0L), cross_entropy_loss(rows, labels))},
             kFloat, 1e-6);
  const Tensor weights = ones({2, 1, kCount});
  expect_all({EXAMPLE(kTenth * kCount + 1, linear(line, weights[0], ones({1}))),
              EXAMPLE(kTenth * kCount * 2, conv1d(line, weights.view({1, 2, kCount}))),
              EXAMPLE(kTenth * kCount, conv1d(line, weights, {}, 1, "valid", 1, 2)),
              EXAMPLE(kTenth * kCount,
                      conv2d(pixels, weights.view({2, 1, kSide, kSide}), {}, 1, "valid", 1, 2)),
              EXAMPLE(kTenth * kCount, conv_transpose1d(rows, weights[0].view({kCount, 1, 1}))),
              EXAMPLE(kTenth, scaled_dot_product_attention(ones({1, 2}), rows, rows)),
              EXAMPLE(kTenth, scaled_dot_product_attention(ones({19, 2}), rows, rows))},
             kFloat, 1e-5);
}

TEST(NetworkNumerics, FullSizeLayersGiveTheSameBitsOnAnyThreadCount) {
  const WithBackend own(MatmulBackend::Tenon);
  const Tensor image = sample({2, 32, 56, 56});
  const Tensor filters = sample({48, 32, 3, 3});
  const Tensor tokens = image.view({1, 4, 784, 64});
  const Tensor weight = image.view({256, 784}).to(kHalf);
  const Tensor labels = zeros({2, 56, 56}, kLong);
  const std::function<Tensor(const Tensor&)> layers[] = {
      [&](const Tensor& x) { return conv2d(x, filters, {}, 1, 1); },
      [&](const Tensor& x) { return conv2d(x, filters[0].unsqueeze(1), {}, 1, 1, 1, 32); },
      [&](const Tensor& x) {
        return conv_transpose2d(x, filters.transpose(0, 1).slice(1, 0, 4), {}, 2);
      },
      [&](const Tensor& x) { return linear(x.reshape({256, 784}), weight); },
      [&](const Tensor& x) { return linear(x.reshape({256, 784})[0], weight); },
      [&](const Tensor& x) {
        return scaled_dot_product_attention(x.reshape_as(tokens), tokens, tokens, {}, 0, true);
      },
      [&](const Tensor& x) {
        return scaled_dot_product_attention(x.reshape_as(tokens).slice(2, 0, 1), tokens, tokens);
      },
      [](const Tensor& x) { return layer_norm(x, {56, 56}); },
      [](const Tensor& x) { return group_norm(x, 1); },
      [](const Tensor& x) { return batch_norm(x, {}, {}, {}, {}, true, 0.1, 1e-5, false); },
      [](const Tensor& x) { return avg_pool2d(x, 3, 2, 1); },
      [](const Tensor& x) { return adaptive_avg_pool2d(x, {1, 1}); },
      [](const Tensor& x) { return std::get<1>(max_pool2d_with_indices(x, 3, 2, 1)); },
      [](const Tensor& x) { return upsample_bilinear2d(x, {70, 70}, false); },
      [&](const Tensor& x) { return cross_entropy_loss(x, labels); }};
  for (const Tensor& x : {image, image.contiguous(MemoryFormat::ChannelsLast)}) {
    for (std::size_t i = 0; i < std::size(layers); ++i) {
      const auto on = [&](int count) {
        const ThreadCount threads(count);
        return layers[i](x);
      };
      const Tensor alone = on(1);
      EXPECT_TRUE(equal(on(2), alone) && equal(on(3), alone))
          << "layer " << i << ' ' << x.strides();
    }
  }
}

TEST(NetworkNumerics, AttentionRescalesAsItsMaximumRises) {
  // Each tile of keys outscores the last, in all by far more than exp can hold.
  const Tensor keys = linspace(-3000, 3000, 20000).unsqueeze(1);
  const Tensor values = sample({20000, 3});
  for (const std::int64_t queries : {2, 21}) {
    const Tensor query = linspace(-1, 1, queries).unsqueeze(1);
    EXPECT_TRUE(matches(
        scaled_dot_product_attention(query, keys, values),
        reference::attention(values_of(query), values_of(keys), values_of(values), {}, {})));
  }
}

TEST(NetworkNumerics, AFiniteMaskHidesNoWholeRow) {
  const double lowest = std::numeric_limits<float>::lowest();
  const Tensor mask = literal({{lowest, lowest}, {lowest, 0.}, {-kInf, -kInf}, {0., kNaN}});
  EXPECT_SAME(
      scaled_dot_product_attention(zeros({4, 1}), ones({2, 1}), literal({{2.}, {4.}}), mask),
      literal({{3.}, {4.}, {0.}, {kNaN}}));
}

TEST(NetworkNumerics, HalfRoundsOnce) {
  const auto half = [](const TensorLiteral& values) { return literal(values, kHalf); };
  const Tensor large = half({{{60000, 60000}}});
  const Tensor taps = ones({1, 1, 2}, kHalf);
  const Tensor less = half({-60000});
  const Tensor labels = zeros({4}, kLong);
  expect_all(
      {EXAMPLE(60000, linear(large, taps[0], less)),
       // The product alone would round to 2048.
       EXAMPLE(2050, linear(half({2048, 1}), taps[0], half({1}))),
       EXAMPLE(2050, addmm(half({1}), half({{2048, 1}}), taps[0].t())),
       EXAMPLE(2050, conv1d(half({{2048, 1}}), taps, half({1}))),
       EXAMPLE(60000, conv1d(large, taps, less)),
       EXAMPLE(60000, conv1d(large.mT(), taps.mT(), less)),
       EXAMPLE(60000, conv_transpose1d(large, taps, less, 1, 1)),
       EXAMPLE(60000, avg_pool1d(large, 2)), EXAMPLE(60000, adaptive_avg_pool1d(large, 1)),
       EXAMPLE(0, upsample_linear1d(half({{{60000, -60000}}}), 1, false)),
       EXAMPLE(60000, scaled_dot_product_attention(large.mT(), large.mT(), large.mT())),
       EXAMPLE(1, rms_norm(large, 2)), EXAMPLE(45000, mse_loss(half({300, 0}), half({0, 0}))),
       EXAMPLE(60000, nll_loss(less.expand({4, 1}), labels, half({60000}))),
       EXAMPLE(30000,
               cross_entropy_loss(half({{-60000, 60000}, {99, 0}, {99, 0}, {99, 0}}), labels)),
       EXAMPLE(std::log(70000.0L), cross_entropy_loss(zeros({4, 70000}, kHalf), labels))},
      kHalf, 1e-6);
}

TEST(NetworkNumerics, AClassOfNoChanceCostsNothingUnlessItIsTheTarget) {
  const Tensor logits = literal({{0., -kInf}, {0., -kInf}, {kNaN, 0.}});
  const Tensor labels = literal({0, 1, -100});
  EXPECT_TRUE(
      equal(cross_entropy_loss(logits, labels, {}, Reduction::None), literal({0., kInf, 0.})));
  EXPECT_TRUE(equal(nll_loss(logits, labels, {}, Reduction::None), literal({0., kInf, 0.})));
}

TEST(NetworkNumerics, ActivationsAreAccurateInTheirTails) {
  for (const ScalarType dtype : {kFloat, kDouble}) {
    const double end = dtype == kFloat ? 87 : 700;
    const Tensor x = linspace(-end, end, 20001, dtype);
    const auto expected = [&](Real (*exact)(Real)) {
      Expected result{{dtype, {x.numel()}, {}}, {}};
      for (const Real value : values_of(x).data)
        reference::append(result, exact(value), 4 * std::abs(exact(value)));
      return result;
    };
    EXPECT_TRUE(matches(silu(x), expected([](Real v) { return v / (1 + std::exp(-v)); })));
    EXPECT_TRUE(
        matches(softplus(x, 1, 1000), expected([](Real v) { return std::log1p(std::exp(v)); })));
    EXPECT_TRUE(matches(softplus(x, -1),
                        expected([](Real v) { return -v > 20 ? v : -std::log1p(std::exp(-v)); })));
  }
}

}  // namespace
}  // namespace tenon::test
