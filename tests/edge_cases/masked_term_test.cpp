// A term that is masked out or has weight 0 does not reach the result, in kernels or in function
// bodies.

#include <cmath>

#include "../network/plain_device.h"
#include "../support/checks.h"

namespace tenon::test {
namespace {

constexpr double kNonFinite[] = {kNaN, kInf, -kInf};

/// Attention of matrices over the pairs for which `is_visible(query, key)`, with a scale of 1.
Expected compute_attention(const Values& query, const Values& key, const Values& value,
                           const auto& is_visible) {
  const std::int64_t depth = query.sizes[1];
  const std::int64_t width = value.sizes[1];
  Expected expected{{query.dtype, {query.sizes[0], width}, {}}, {}};
  for (std::int64_t q = 0; q < query.sizes[0]; ++q) {
    std::vector<Real> sums(width);
    std::vector<Real> magnitudes(width);
    Real weight_sum = 0;
    for (std::int64_t k = 0; k < key.sizes[0]; ++k) {
      if (!is_visible(q, k)) continue;
      Real score = 0;
      for (std::int64_t d = 0; d < depth; ++d)
        score += query.data[q * depth + d] * key.data[k * depth + d];
      const Real weight = std::exp(score);
      weight_sum += weight;
      for (std::int64_t c = 0; c < width; ++c) {
        sums[c] += weight * value.data[k * width + c];
        magnitudes[c] += weight * std::abs(value.data[k * width + c]);
      }
    }
    for (std::int64_t c = 0; c < width; ++c) {
      expected.values.data.push_back(weight_sum == 0 ? 0 : sums[c] / weight_sum);
      expected.tolerances.push_back(weight_sum == 0 || !std::isfinite(sums[c])
                                        ? 0
                                        : 84 * epsilon_of(toOpMathType(query.dtype)) *
                                              magnitudes[c] / weight_sum);
    }
  }
  return expected;
}

TEST(Attention, IgnoresAHiddenNanValue) {
  const Tensor value = literal({{10.}, {20.}, {kNaN}});
  for (const double dropout_p : {0.0, 1e-12}) {
    EXPECT_SAME(scaled_dot_product_attention(ones({1, 1}), ones({3, 1}), value,
                                             literal({true, true, false}), dropout_p),
                literal({{15.}}));
  }
}

TEST(Attention, SpreadsNonFiniteKeysAndValuesOnlyToQueriesThatSeeThem) {
  enum class MaskKind : std::uint8_t { None, Bool, Additive };
  const std::pair<MaskKind, bool> maskings[] = {{MaskKind::Bool, false},
                                                {MaskKind::Additive, false},
                                                {MaskKind::None, true},
                                                {MaskKind::Additive, true}};
  // Up to 4 queries take the thin path. Tiles have 64 queries and 96 keys.
  const std::pair<std::int64_t, std::int64_t> lengths[] = {{1, 9}, {4, 9}, {20, 9}, {130, 200}};
  for (const auto& [query_count, key_count] : lengths) {
    for (const auto& [mask_kind, is_causal] : maskings) {
      // Key 2 is hidden from every query, and query 3 sees no key.
      const auto is_allowed = [](std::int64_t q, std::int64_t k) {
        return k != 2 && q != 3 && (q + k) % 3 != 1;
      };
      Values allowed{kBool, {query_count, key_count}, {}};
      for (std::int64_t i = 0; i < query_count * key_count; ++i)
        allowed.data.push_back(is_allowed(i / key_count, i % key_count) ? 1 : 0);
      for (const ScalarType dtype : {kHalf, kFloat, kDouble}) {
        const Tensor query = sample({query_count, 3}, dtype, 1) / 4;
        const Tensor key = sample({key_count, 3}, dtype, 2) / 4;
        const Tensor value = sample({key_count, 5}, dtype, 3);
        if (mask_kind != MaskKind::None) {
          key[2] = kNaN;
          value[2] = kNaN;
        }
        value[1][0] = kInf;
        value[3][0] = value[3][1] = full({}, -kInf);
        value[key_count / 2][2] = value[key_count - 1][3] = full({}, kNaN);
        const Expected expected = compute_attention(
            values_of(query), values_of(key), values_of(value),
            [&](std::int64_t q, std::int64_t k) {
              return (mask_kind == MaskKind::None || is_allowed(q, k)) && (!is_causal || k <= q);
            });
        for (const Device device : {Device(kCPU), plain_device()}) {
          std::optional<Tensor> mask;
          if (mask_kind == MaskKind::Bool) mask = tensor_of(allowed).to(device);
          if (mask_kind == MaskKind::Additive)
            mask = where(tensor_of(allowed), 0, -kInf).to(device);
          // Four query heads share two key heads.
          const Tensor heads = scaled_dot_product_attention(
              query.to(device).expand({4, -1, -1}), key.to(device).expand({2, -1, -1}),
              value.to(device).expand({2, -1, -1}), mask, 0, is_causal, 1, /*enable_gqa=*/true);
          for (const Tensor& head : heads.unbind()) {
            EXPECT_TRUE(matches(head, expected))
                << query_count << " queries, mask " << static_cast<int>(mask_kind) << ", causal "
                << is_causal << ", " << dtype << ", " << device;
          }
        }
      }
    }
  }
}

TEST(Attention, GivesTheSameBitsForAnyHiddenValues) {
  const Tensor query = sample({2, 70, 8});
  const Tensor key = sample({2, 100, 8}, kFloat, 2);
  const Tensor value = sample({2, 100, 8}, kFloat, 3);
  const Tensor mask = arange(100) < 60;
  const Tensor expected = scaled_dot_product_attention(query, key, value, mask);
  for (const double hidden : kNonFinite) {
    // Only the second head changes.
    key[1].slice(0, 60) = hidden;
    value[1].slice(0, 60) = hidden;
    EXPECT_SAME(scaled_dot_product_attention(query, key, value, mask), expected);
  }
}

struct ConvolutionCase {
  std::int64_t groups;
  std::int64_t channels_per_group;
  std::int64_t stride;
  std::int64_t padding;
  bool is_transposed;
};

/// A 3 x 3 convolution of one square image, as a sum over the pairs of an input and a tap.
Expected compute_convolution(const ConvolutionCase& of, const Values& input, const Values& weight) {
  const std::int64_t size = input.sizes[2];
  const std::int64_t width = of.channels_per_group;
  const std::int64_t out_size = of.is_transposed ? (size - 1) * of.stride + 3 - 2 * of.padding
                                                 : (size + 2 * of.padding - 3) / of.stride + 1;
  const Sizes sizes{1, of.groups * width, out_size, out_size};
  Expected expected{{input.dtype, sizes, std::vector<Real>(count_of(sizes))}, {}};
  const auto are_linked = [&](std::int64_t in, std::int64_t out, std::int64_t tap) {
    return of.is_transposed ? out == in * of.stride + tap - of.padding
                            : in == out * of.stride + tap - of.padding;
  };
  for (std::int64_t out = 0; out < count_of(sizes); ++out) {
    const std::int64_t out_channel = out / (out_size * out_size);
    for (std::int64_t pixel = 0; pixel < size * size; ++pixel) {
      for (std::int64_t tap = 0; tap < 9; ++tap) {
        if (!are_linked(pixel / size, out / out_size % out_size, tap / 3) ||
            !are_linked(pixel % size, out % out_size, tap % 3))
          continue;
        for (std::int64_t c = 0; c < width; ++c) {
          const std::int64_t in_channel = out_channel / width * width + c;
          const std::int64_t filter =
              of.is_transposed ? in_channel * width + out_channel % width : out_channel * width + c;
          expected.values.data[out] +=
              input.data[in_channel * size * size + pixel] * weight.data[filter * 9 + tap];
        }
      }
    }
  }
  return expected;
}

TEST(Convolution, DoesNotMultiplyPaddingByANonFiniteWeight) {
  EXPECT_SAME(conv_transpose1d(ones({1, 1, 2}), literal({{{kInf, 2.}}})),
              literal({{{kInf, kInf, 2.}}}));
  // Depthwise, grouped and wide convolutions each have their own kernel.
  const ConvolutionCase cases[] = {{1, 1, 1, 1, false},  {8, 1, 1, 1, false}, {2, 3, 2, 2, false},
                                   {1, 16, 1, 1, false}, {1, 1, 1, 0, true},  {8, 1, 2, 0, true},
                                   {2, 3, 2, 1, true},   {1, 16, 1, 0, true}};
  for (const ConvolutionCase& each : cases) {
    const std::int64_t channels = each.groups * each.channels_per_group;
    for (const double non_finite : kNonFinite) {
      for (const std::int64_t tap : {0, 5, 8}) {
        // Small integers, so that every sum is exact.
        const Tensor input = counting({1, channels, 4, 4}) % 3 + 1;
        const Tensor weight = counting({channels, each.channels_per_group, 3, 3}) % 4 + 1;
        weight[-1][-1].view({9})[tap] = non_finite;
        const Expected expected = compute_convolution(each, values_of(input), values_of(weight));
        for (const Tensor& x :
             {input, input.contiguous(MemoryFormat::ChannelsLast), input.to(plain_device())}) {
          const Tensor filters = weight.to(x.device());
          EXPECT_TRUE(matches(
              each.is_transposed
                  ? conv_transpose2d(x, filters, {}, each.stride, each.padding, 0, each.groups)
                  : conv2d(x, filters, {}, each.stride, each.padding, 1, each.groups),
              expected))
              << "case " << &each - cases << ", tap " << tap << ", " << x.device();
        }
      }
    }
  }
}

TEST(ClassLosses, IgnoreAClassWhoseProbabilityOrWeightIsZero) {
  const Tensor scores = literal({{1., -kInf, 2.}});
  const Tensor weight = literal({1., 0., 1.});
  const Real log_sum = std::log(std::exp(1.0L) + std::exp(2.0L));
  const Real first = log_sum - 1;
  const Real last = log_sum - 2;
  constexpr std::int64_t kSum = Reduction::Sum;
  const std::pair<Tensor, Real> cases[] = {
      {cross_entropy_loss(scores, literal({{.25, 0., .75}})), first / 4 + 3 * last / 4},
      {cross_entropy_loss(scores, literal({{.25, .5, .25}}), weight), (first + last) / 4},
      {cross_entropy_loss(scores, literal({{1., 0., 0.}}), weight, kSum, -100, 0.75),
       first / 2 + last / 4},
      {cross_entropy_loss(scores, literal({0}), weight, kSum, -100, 0.75), first / 2 + last / 4},
      {cross_entropy_loss(scores.expand({2, 3}), literal({1, 2}), weight), last},
      {nll_loss(literal({{-1., kNaN, -2.}}).expand({2, 3}), literal({1, 2}), weight), 2},
      // A class that does count still gives infinity.
      {cross_entropy_loss(scores, literal({{.25, .5, .25}})), kInf},
      {cross_entropy_loss(scores, literal({1}), {}, kSum, -100, 1), kInf}};
  for (const auto& [actual, expected] : cases)
    EXPECT_TRUE(matches(actual, {{kFloat, {}, {expected}}, {4 * epsilon_of(kFloat)}})) << expected;
}

}  // namespace
}  // namespace tenon::test
