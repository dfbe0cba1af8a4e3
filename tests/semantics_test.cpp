// The rules of docs/numerics.md, by number.

#include <algorithm>
#include <cstring>

#include "support/checks.h"
#include "support/functions.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kMin = std::numeric_limits<std::int64_t>::min();

Tensor reversed(const Tensor& x) { return x.slice(0, std::nullopt, std::nullopt, -1); }

void expect_all_near(const Tensor& actual, double expected, double relative) {
  for (const Real value : values_of(actual).data) ASSERT_NEAR(value, expected, expected * relative);
}

TEST(Rule1, AScalarIsWeakAndKeepsItsValue) {
  EXPECT_SAME(2.5 - literal({1}, kInt), literal({1.5}));
  EXPECT_SAME(70000 - literal({60000}, kHalf), literal({10000}, kHalf));
  EXPECT_SAME(41 / literal({41.0}), literal({1.0}));
  EXPECT_SAME(literal(70000, kDouble) - literal({60000}, kHalf), literal({10000}, kHalf));
  EXPECT_SAME(literal({0x1p-100, 0.0}) * 0x1p200, literal({0x1p100, 0.0}));
  EXPECT_SAME(literal({0x1p100}) * 0x1p-200, literal({0x1p-100}));
}

TEST(Rule2, AScalarThatDoesNotFitIsAnError) {
  EXPECT_ERROR(300 - literal({5}, kByte), "300 does not fit in uint8");
  EXPECT_ERROR(literal({5}, kByte) + (-1), "-1 does not fit in uint8");
  EXPECT_ERROR(add(literal({5}, kChar), 1, 200), "200 does not fit in int8");
  for (const std::int64_t size : {0, 1, 2, 1000}) {
    EXPECT_ERROR(full({size}, -3, kByte), "-3 does not fit in uint8");
    EXPECT_ERROR(empty({size}, kHalf).fill_(70000), "70000 does not fit in float16");
    EXPECT_SAME(empty({size}, kHalf).fill_(65510), full({size}, 65504, kHalf));
  }
  EXPECT_ERROR(full({1}, kNaN, kInt), "nan does not fit");
  EXPECT_ERROR(full({1}, 0x1p63, kLong), "does not fit");
  EXPECT_ERROR(full({1}, 1e39), "does not fit");
  EXPECT_EQ(full({1}, -0x1p63, kLong).item<std::int64_t>(), kMin);
  EXPECT_EQ(full({1}, ~0ULL, kUInt64).item<std::uint64_t>(), ~0ULL);
  EXPECT_EQ(full({1}, -127.9, kChar).item<int>(), -127);
  EXPECT_ERROR(full({1}, -0.5, kByte), "does not fit");
  EXPECT_EQ(full({1}, kInf, kHalf).item<double>(), kInf);
}

TEST(Rule2, BitwiseOpsTakeAScalarsLowBits) {
  EXPECT_SAME(literal({0xf7}, kByte) & -2, literal({0xf6}, kByte));
  EXPECT_SAME(0x101 ^ literal({3}, kChar), literal({2}, kChar));
}

TEST(Rule2, IntegersCompareWithAScalarExactly) {
  EXPECT_SAME(literal({7}, kByte) < 260, literal({true}));
  for (const ScalarType dtype : {kBool, kByte, kChar, kLong, kUInt64}) {
    Values values{kDouble, {8}, {-kInf, -1, 0, 1, 2, 0x1p24 + 1, 0x1p62, kInf}};
    values = convert_values(dtype, values);
    const Tensor x = tensor_of(values);
    for (const Scalar scalar :
         std::initializer_list<Scalar>{-129, -1, 0, 1, 255, 256, kMax, kMin, ~0ULL, true, -0.5, 0.5,
                                       1.0, 255.5, 0x1p24, 0x1p63, -0x1p63, kInf, kNaN}) {
      const Real s = scalar.isFloatingPoint()   ? scalar.toDouble()
                     : scalar.type() == kUInt64 ? Real(scalar.to<std::uint64_t>())
                                                : Real(scalar.toLong());
      const auto expect = [&](const Tensor& actual, auto relation) {
        Values expected{kBool, values.sizes, {}};
        for (const Real value : values.data) expected.data.push_back(relation(value, s));
        EXPECT_TRUE(matches(actual, {expected, {}})) << dtype << " with " << scalar;
      };
      expect(x == scalar, std::equal_to());
      expect(x != scalar, std::not_equal_to());
      expect(x < scalar, std::less());
      expect(scalar >= x, std::less_equal());
      expect(scalar < x, std::greater());
      expect(x >= scalar, std::greater_equal());
    }
  }
}

TEST(Rule2, FloatsCompareWithAScalarRoundedToTheirDtype) {
  for (const ScalarType dtype : kFloatDtypes)
    EXPECT_TRUE((literal({0.1}, dtype) == 0.1).item<bool>());
  EXPECT_TRUE((literal({0.1}, kHalf) == literal(0.1, kDouble)).item<bool>());
  EXPECT_SAME(literal({65504., kInf}, kHalf) < 70000, literal({true, false}));
  EXPECT_SAME(literal({3e38, kInf}) > 1e300, literal({false, true}));
}

TEST(Rule3, CastsRoundOnce) {
  EXPECT_EQ(literal({65519.999}, kDouble).to(kHalf).item<double>(), 65504);
  EXPECT_EQ(literal({(1 << 30) + (1 << 22) + 1}).to(kBFloat16).item<double>(), 1082130432);
  EXPECT_SAME(literal({kNaN, 1e9, -1e9, -2.7}).to(kChar), literal({0, 127, -128, -2}, kChar));
}

TEST(Rule4, ReducedFloatsAccumulateInFloat32) {
  EXPECT_SAME(literal({300.0, 300.0, 1.0 / 300, 1.0 / 300}, kHalf).prod(), literal(1, kHalf));
  EXPECT_SAME(zeros({70000}, kHalf).log_softmax(0), full({70000}, -11.15625, kHalf));
  EXPECT_SAME(tensordot(literal({.001}, kHalf), literal({60000, 60000}, kHalf), 1),
              literal(120.0625, kHalf));
  EXPECT_SAME(zeros({70000}, kHalf).softmax(0), full({70000}, 1.0 / 70000, kHalf));
  EXPECT_SAME(ones({1000}, kBFloat16).sum(), literal(1000, kBFloat16));
  EXPECT_SAME(matmul(ones({3000}, kHalf), ones({3000}, kHalf)), literal(3000, kHalf));
  EXPECT_SAME(literal({70000}, kInt) - literal({60000}, kHalf), literal({10000}, kHalf));
}

TEST(Rule5, SumsAreAccurateOnAnyAxisAndLength) {
  constexpr std::int64_t kLength = 1 << 20;
  expect_all_near(full({kLength, 2, 2}, .1).sum({0, 2}), 209715.2, 1e-6);
  for (const double term : {.1, .7, 1.0 / 3}) {
    const double total = static_cast<float>(term) * double{kLength};
    expect_all_near(full({kLength}, term).sum(), total, 1e-6);
    expect_all_near(full({kLength, 9}, term).sum(0), total, 1e-6);
    expect_all_near(full({3, kLength}, term).sum(1), total, 1e-6);
    expect_all_near(full({1}, term).expand({kLength}).sum(), total, 1e-6);
  }
  expect_all_near(full({kLength, 9}, .1, kDouble).sum(0), .1 * kLength, 1e-14);
}

TEST(Rule5, NormsAndRunningSumsKeepTheirDigits) {
  EXPECT_FLOAT_EQ(literal({3e20, 4e20}).norm().item<float>(), 5e20F);
  EXPECT_FLOAT_EQ(full({1 << 22}, 0.1).cumsum(0)[-1].item<float>(), 419430.4F);
}

TEST(Rule5, ProductsKeepTermsTooSmallToChangeTheirSum) {
  for (const std::int64_t depth : {256, 9000}) {
    const Tensor a = full({70, depth}, 5.9e-8).index_fill_(1, literal({0}), 1);
    const Tensor exact = full({}, 1 + 5.9e-8 * static_cast<double>(depth - 1), kDouble);
    for (const Tensor& product :
         {a.mm(ones({depth, 70})), a.mv(ones({depth})), a[0].matmul(ones({depth, 300}))})
      EXPECT_TRUE(allclose(product.to(kDouble), exact, 1e-5, 0)) << depth;
  }
}

TEST(Rule5, ProductsAreAccurateAtAnyDepth) {
  EXPECT_NEAR(einsum("i,i", {full({1 << 22}, 0.1), ones({1 << 22})}).item<double>(), 419430.4, 4.2);
  expect_all_near(matmul(full({1 << 22}, .1), ones({1 << 22})), 419430.4, 1e-5);
  expect_all_near(tensordot(full({2048, 2048}, .1), ones({2048, 2048})), 419430.4, 1e-5);
  for (const std::int64_t depth : {255, 4096, 1 << 18}) {
    for (const double term : {.1, .7, 1.0 / 3}) {
      const double total = static_cast<float>(term) * static_cast<double>(depth);
      const Tensor a = full({8, depth}, term);
      expect_all_near(matmul(a, ones({depth, 8})), total, 1e-5);
      expect_all_near(matmul(a, ones({depth, 8}, kHalf)), total, 1e-5);
      expect_all_near(matmul(a, ones({depth})), total, 1e-5);
      expect_all_near(matmul(a[0], ones({depth, 17})), total, 1e-5);
    }
  }
}

TEST(Rule6, OverlapIsSafe) {
  Tensor square = literal({{1, 2}, {3, 4}});
  EXPECT_SAME(mm_out(square, square, square), literal({{7, 10}, {15, 22}}));
  Tensor x = literal({{1, 2}, {3, 4}, {5, 6}});
  x -= x.slice(1, 0, 1);
  EXPECT_SAME(x, literal({{0, 1}, {0, 1}, {0, 1}}));
  x = literal({{1., 2.}, {3., 4.}});
  EXPECT_SAME(matmul_out(x, x, x), literal({{7., 10.}, {15., 22.}}));
  EXPECT_SAME(x.copy_(x.t()), literal({{7., 15.}, {10., 22.}}));
  Tensor row = x[1];
  EXPECT_SAME(sum_out(row, x, 1), literal({22., 32.}));
  EXPECT_SAME(sum_out(x, x, 0), literal({29., 47.}));
}

TEST(Rule6, AddressesDecideNotStorages) {
  std::vector<float> memory{1, 2, 3, 4, 5};
  from_blob(memory.data() + 1, {4}).add_(from_blob(memory.data(), {4}));
  EXPECT_EQ(memory, (std::vector<float>{1, 3, 5, 7, 9}));
  const Tensor owner = counting({100});
  owner.slice(0, 1).copy_(from_blob(owner.data_ptr<float>(), {99}));
  EXPECT_SAME(owner.slice(0, 1), counting({99}));
}

TEST(Rule6, RandomOverlapsEqualACopyFirst) {
  std::mt19937_64 random(6);  // NOLINT(bugprone-random-generator-seed): reproducible
  const auto stride = [&] { return static_cast<std::int64_t>(random() % 25) - 12; };
  for (int trial = 0; trial < 4000; ++trial) {
    const Tensor memory = counting({200});
    const Sizes sizes{static_cast<std::int64_t>(random() % 4 + 1),
                      static_cast<std::int64_t>(random() % 4 + 1)};
    const Sizes strides{stride(), stride()};
    Tensor out = memory.as_strided(sizes, strides, 100);
    const Tensor in = memory.as_strided(sizes, trial % 2 == 0 ? strides : Sizes{stride(), stride()},
                                        100 + stride());
    std::vector<std::int64_t> offsets = offsets_of(sizes, strides);
    std::sort(offsets.begin(), offsets.end());
    if (std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end()) {
      ASSERT_TRUE(fails_with([&] { out.sub_(in); }, "overlaps itself")) << IntArrayRef(strides);
    } else if (trial % 3 == 0) {
      const Tensor expected = softmax_grad(in.clone(), out.clone(), 0);
      ASSERT_TRUE(same(softmax_grad_out(out, in, out, 0), expected));
    } else {
      const Tensor expected = out - in;
      ASSERT_TRUE(same(out.sub_(in), expected));
    }
  }
}

TEST(Rule6, OnlyFillsAcceptADestinationThatOverlapsItself) {
  const Tensor base = ones({3});
  const Tensor repeated = base.expand({2, 3});
  EXPECT_ERROR(repeated.add_(1), "overlaps itself");
  EXPECT_ERROR(repeated.copy_(zeros({2, 3})), "overlaps itself");
  repeated.fill_(4);
  EXPECT_SAME(base, full({3}, 4.0));
  base.as_strided({2, 2}, {1, 1}).zero_();
  EXPECT_SAME(base, zeros({3}));
}

TEST(Rule7, AnyLayoutWorks) {
  const Tensor grad = sample({3, 3});
  const Tensor y = sample({3, 3}, kFloat, 2).softmax(1);
  Tensor out = empty({3, 3}).t();
  EXPECT_SAME(softmax_grad_out(out, grad, y, 1), softmax_grad(grad, y, 1));
  const Tensor x = literal({1, 2, 3});
  EXPECT_TRUE(reversed(x).is_alias_of(x));
  EXPECT_SAME(reversed(x), literal({3, 2, 1}));
}

TEST(Rule8, AResultDependsOnTheValuesAlone) {
  EXPECT_SAME(sub(full({67}, 60000, kHalf), full({67}, 40000, kHalf), 2),
              full({67}, -20000, kHalf));
  EXPECT_SAME(maximum(zeros({67}), -zeros({67})), zeros({67}));
  EXPECT_SAME(minimum(zeros({67}), -zeros({67})), full({67}, -0.0));
  const Tensor a = sample({131});
  const Tensor b = sample({131}, kFloat, 2);
  const Tensor whole = sub(a, b, 0.3);
  EXPECT_SAME(reversed(sub(reversed(a), reversed(b), 0.3)), whole);
  for (std::int64_t i = 0; i < 131; ++i) {
    EXPECT_SAME(sub(a[i], b[i], 0.3), whole[i]);
    EXPECT_SAME(sub(a, b[i].item(), 0.3)[i], whole[i]);
    EXPECT_SAME(rsub(b, a[i].item(), 0.3)[i], whole[i]);
  }
}

TEST(Rule8, NoFunctionDependsOnANeighbour) {
  for (const ScalarType dtype : {kFloat, kDouble}) {
    const Tensor x = sample({400}, dtype) * exp2(sample({400}, dtype, 2));
    for (const double neighbour : {0.0, 50.0, 1e4, 1e30, kNaN}) {
      const Tensor pairs = full({400, 2}, neighbour, dtype);
      pairs.select(1, 0) = x;
      for (const Function& function : elementary_functions()) {
        EXPECT_SAME(function.call(pairs).select(1, 0), function.call(x)) << function.op->name();
      }
      EXPECT_SAME(pow(pairs, pairs).select(1, 0), pow(x, x));
    }
  }
}

TEST(Rule9, TheSameBitsOnAnyThreadCount) {
  const Tensor twos = full({80000}, 2, kHalf);
  twos.slice(0, 40000).fill_(-2);
  const Tensor x = sample({700, 901}, kDouble);
  const Tensor halves = x.slice(1, 0, 300).to(kHalf);
  const auto compute = [&] {
    EXPECT_SAME(twos.sum(), literal(0, kHalf));
    return std::vector{x.sum(),
                       x.sum(0),
                       x.sum(1),
                       x.t().slice(0, 0, 901, 2).sum(),
                       x.view({-1, 2}).sum(0),
                       x.softmax(0),
                       x.softmax(1),
                       softmax_grad(x, x, 0),
                       matmul(halves.t(), x.slice(1, 0, 50))};
  };
  const ThreadCount one(1);
  const std::vector<Tensor> expected = compute();
  for (const int count : {2, 5}) {
    const ThreadCount several(count);
    const std::vector<Tensor> actual = compute();
    for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_SAME(actual[i], expected[i]) << i;
  }
}

TEST(Rule10, NoInputCrashesTheProcess) {
  EXPECT_SAME(div(literal({kMin}), -1, "trunc"), literal({kMin}));
  EXPECT_SAME(div(literal({kMin}), literal({-1}), "floor"), literal({kMin}));
  EXPECT_SAME(literal({1, 2, 3, 4}).slice(0, std::nullopt, std::nullopt, kMax), literal({1}));
  EXPECT_SAME(literal({1, 2, 3, 4}).slice(0, kMax, kMin, kMin), literal({4}));
  EXPECT_SAME(literal({kMax}) + 1, literal({kMin}));
  EXPECT_ERROR(div(literal({1}), 0, "floor"), "division by zero");
  EXPECT_ERROR(div(literal({1}, kByte), literal(256), "trunc"), "division by zero");
  EXPECT_ERROR(literal({1, 2})[2], "index 2 is out of range");
  EXPECT_ERROR(empty({kMax, 2}), "more than 2^63 bytes");
  EXPECT_ERROR(empty({0, kMax, kMax}), "more than 2^63 bytes");
  EXPECT_ERROR(empty({-1}), "negative");
  EXPECT_ERROR(empty({1LL << 60}), "out of memory");
  EXPECT_ERROR(ones({1}).expand({kMax, kMax}), "more than 2^63 bytes");
  EXPECT_ERROR(ones({4}).view({1LL << 62, 4, 4}), "cannot hold");
  EXPECT_ERROR(ones({4}).as_strided({3, 3}, {kMax, kMin}), "beyond any memory");
  EXPECT_ERROR(ones({4}).narrow(0, 1, kMax), "do not fit");
  EXPECT_ERROR(tenon::empty(Sizes(65, 1)), "at most 64 dims");
  EXPECT_ERROR(tenon::empty(Sizes(64, 1)).unsqueeze(0), "at most 64 dims");
  EXPECT_EQ((ones(Sizes(64, 1)) + 1).sum().item<int>(), 2);
}

TEST(Rule10, ReadOnlyMemoryIsNeverWritten) {
  static constexpr float kConstants[] = {1, 2};
  Tensor x = from_blob(kConstants, {2});
  EXPECT_ERROR(x.add_(1), "read-only");
  EXPECT_ERROR(x[0].zero_(), "read-only");
  EXPECT_ERROR(x.copy_(x), "read-only");
  EXPECT_ERROR(softmax_out(x, x, 0), "read-only");
  EXPECT_ERROR(x.data_ptr<float>(), "read-only");
  EXPECT_SAME(x.clone().add_(x), literal({2., 4.}));
}

TEST(Rule11, MisuseDoesNotPassSilently) {
  std::vector<double> doubles{1.5, 2.5};
  EXPECT_SAME(from_blob(doubles.data(), {2}), literal({1.5, 2.5}, kDouble));
  EXPECT_ERROR(from_blob(doubles.data(), {2}, kFloat), "the pointer is to float64");
  const Tensor x = zeros({2, 2});
  x[0] = 1;
  x.select(1, 1) = literal({5, 6});
  EXPECT_SAME(x, literal({{1., 5.}, {0., 6.}}));
}

TEST(Semantics, AFailedCallChangesNothing) {
  Tensor x = literal({6, 7, 8}, kInt);
  EXPECT_ERROR(x.div_(literal({2, 2, 0}, kInt), "trunc"), "division by zero");
  EXPECT_ERROR(x.add_(ones({2, 3}, kInt)), "does not fit in place");
  EXPECT_ERROR(x.add_(ones({4}, kInt)), "sizes [3] and [4] do not broadcast");
  EXPECT_ERROR(add_out(x, ones({5}, kInt), kMax), "does not fit");
  EXPECT_ERROR(add_out(x, ones({5}), 1), "cannot be written");
  EXPECT_ERROR(full_out(x, {5}, kMax), "does not fit");
  EXPECT_ERROR(sum_out(x, ones({5, 5}), 2), "dim 2 is out of range");
  EXPECT_ERROR(matmul_out(x, ones({5, 5}), ones({5, 5})), "out is int32");
  EXPECT_SAME(x, literal({6, 7, 8}, kInt));
}

TEST(Semantics, TheSignOfZeroSurvives) {
  EXPECT_SAME(1 - literal({1.0}), literal({0.0}));
  EXPECT_SAME(-0.0 - literal({0.0, -0.0}), literal({-0.0, 0.0}));
  for (const ScalarType dtype : kFloatDtypes) {
    EXPECT_TRUE(
        matches(full({40}, -0.0, dtype), {{dtype, {40}, std::vector<Real>(40, -0.0L)}, {}}));
  }
}

TEST(Semantics, SumsKeepInfinities) {
  for (const ScalarType dtype : kFloatDtypes) {
    const Tensor x = ones({900, 700}, dtype);
    x[400] = -kInf;
    EXPECT_SAME(x.sum(0), full({700}, -kInf, dtype));
    EXPECT_SAME(x.sum(), full({}, -kInf, dtype));
    x[500] = kInf;
    EXPECT_SAME(x.t().contiguous().sum(1), full({700}, kNaN, dtype));
  }
}

TEST(Semantics, Bools) {
  const Tensor mask = literal({true, false});
  EXPECT_ERROR(mask - mask, "logical_xor");
  EXPECT_ERROR(1 - mask, "logical_not");
  EXPECT_SAME(matmul(ones({2, 256}, kBool), ones({256}, kBool)), literal({true, true}));
  EXPECT_SAME(matmul(mask, literal({false, true})), literal(false));
  EXPECT_SAME(literal({2, -2}).sum(kBool), literal(true));
}

TEST(Semantics, FloorDivisionIsPythons) {
  EXPECT_SAME(div(literal({1, -1, kInf}, kDouble), 0.1, "floor"), literal({9, -10, kNaN}, kDouble));
  EXPECT_SAME(div(literal({-7, 7}), 2, "floor"), literal({-4, 3}));
  EXPECT_ERROR(div(ones({1}), 2, "round"), "expected \"trunc\"");
}

TEST(Semantics, SumConvertsItsInputToTheGivenDtype) {
  EXPECT_SAME(literal({1.5, 1.5}).sum(kInt), literal(2, kInt));
  EXPECT_SAME(literal({200, 100}, kByte).sum(kByte), literal(44, kByte));
  EXPECT_SAME(literal({0x1p24, 1.0}).sum(kDouble), literal(0x1p24 + 1, kDouble));
  EXPECT_SAME(literal({70000., -60000.}).sum(kHalf), literal(10000, kHalf));
  EXPECT_SAME(full({100000}, 255, kByte).sum(), literal(25500000));
  EXPECT_SAME(full({100000, 2}, -32768, kShort).sum(0), literal({-3276800000, -3276800000}));
  EXPECT_SAME(full({100000}, 65535, kUInt16).sum(), literal(6553500000));
  EXPECT_SAME(full({100000}, -128, kChar).sum(), literal(-12800000));
  EXPECT_SAME(ones({200000}, kBool).sum(), literal(200000));
}

TEST(Rule8, AScalarBoundActsAsATensorOfItDoes) {
  const std::vector<double> edges{-kInf, -1, -0.0, 0.0, 1, kInf, kNaN};
  for (const ScalarType dtype : {kHalf, kFloat, kDouble}) {
    const Tensor x = tensor(edges).to(dtype).repeat({10});
    for (const double low : edges) {
      const Tensor lows = full_like(x, low);
      EXPECT_SAME(x.clamp_min(low), maximum(x, lows)) << low;
      EXPECT_SAME(x.clamp_max(low), minimum(x, lows)) << low;
      for (const double high : edges)
        EXPECT_SAME(x.clamp(low, high), minimum(maximum(x, lows), full_like(x, high)))
            << low << ' ' << high;
    }
  }
}

}  // namespace
}  // namespace tenon::test
