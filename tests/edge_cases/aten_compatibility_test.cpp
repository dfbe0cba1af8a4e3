// Overloads, accepted arguments and result strides. Each expected value is that of PyTorch 2.14.

#include <complex>

#include "../support/checks.h"

namespace tenon::test {
namespace {

TEST(AtenCompatibility, NulloptInIndexPutSelectsAWholeDim) {
  const Tensor index = literal({1});
  const Tensor value = literal(5.0);
  const Tensor column = literal({{1., 5.}, {1., 5.}});
  EXPECT_SAME(ones({2, 2}).index_put({nullopt, index}, value), column);
  EXPECT_SAME(index_put(ones({2, 2}), {nullopt, index}, value), column);
  EXPECT_SAME(ones({2, 2}).index_put_({nullopt, index}, value, false), column);
  EXPECT_SAME(ones({2, 2}).index_put_({indexing::Slice(), index}, value, false), column);
  EXPECT_SAME(ones({2, 2}).index_put_({nullopt, index}, value - 1, true), column);
  EXPECT_SAME(ones({2, 2}).index_put({nullopt, index}, value - 1, true), column);
  // Without `accumulate` the braces are a Python subscript, in which None adds a dim.
  EXPECT_SAME(ones({2, 2}).index_put_({indexing::None, index}, value), column.t());
}

TEST(AtenCompatibility, AnEmptySubscriptThrows) {
  const Tensor x = ones({2});
  EXPECT_ERROR(x.index({}), "index: indices is empty");
  EXPECT_ERROR(index(x, {}), "index: indices is empty");
  EXPECT_ERROR(x.index_put_({}, 0), "indices is empty");
  EXPECT_ERROR(x.index_put_({}, x, true), "indices is empty");
  EXPECT_SAME(x, ones({2}));
}

TEST(AtenCompatibility, TensorWithOptionsDefaultsToFloat32) {
  const std::vector<std::int64_t> values = {1, 2};
  EXPECT_SAME(tensor({1, 2}, kCPU), literal({1., 2.}));
  EXPECT_SAME(tensor(values, kCPU), literal({1., 2.}));
  EXPECT_EQ(tensor({0.5}, kMeta).dtype(), kFloat);
  EXPECT_EQ(tensor({1, 2}).dtype(), kInt);
  EXPECT_EQ(tensor(values).dtype(), kLong);
  EXPECT_EQ(tensor(values, kShort).dtype(), kShort);
  const std::vector<std::complex<double>> complex_values = {{1, 2}};
  EXPECT_EQ(tensor(complex_values).dtype(), kComplexDouble);
  EXPECT_EQ(tensor(complex_values, kCPU).dtype(), kComplexFloat);
}

TEST(AtenCompatibility, EmptyBracesInAnyAndAllAreDimZero) {
  const Tensor mask = literal({{true, false, false}, {true, true, false}});
  EXPECT_SAME(mask.any({}), literal({true, true, false}));
  EXPECT_SAME(any(mask, {}), literal({true, true, false}));
  EXPECT_SAME(mask.all({}), literal({true, false, false}));
  EXPECT_SAME(all(mask, {}, true), literal({{true, false, false}}));
  EXPECT_SAME(mask.any(IntArrayRef()), mask);
  EXPECT_SAME(mask.any(), literal(true));
}

TEST(AtenCompatibility, IntegerOpsAcceptWholeFloatsAsFactors) {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const Tensor large = full({1, 1}, kLarge);
  const Tensor one = ones({1, 1}, kLong);
  const Tensor expected = full({1, 1}, 2 * kLarge + 3);
  EXPECT_SAME(addmm(large, one, one, 2.0, 3.0), expected);
  EXPECT_SAME(baddbmm(large, one.unsqueeze(0), one.unsqueeze(0), 2.0, 3.0)[0], expected);
  EXPECT_SAME(addcmul(one * 3, large, one, 2.0), expected);
  EXPECT_SAME(index_add(one * 3, 0, literal({0}), large, 2.0), expected);
  for (const double factor : {2.5, kInf, kNaN, 1e30})
    EXPECT_ERROR(addmm(large, one, one, factor), "beta must be an integer");
}

TEST(AtenCompatibility, AnEmptyViewMayStartPastItsStorage) {
  EXPECT_EQ(empty({0}).as_strided({0}, {2}, 1).storage_offset(), 1);
  EXPECT_EQ(ones({3}).as_strided({2, 0}, {1, 1}, 100).sum().item<float>(), 0);
  EXPECT_ERROR(empty({0}).as_strided({0}, {2}, -1), "as_strided");
  EXPECT_ERROR(empty({0}).as_strided({0}, {2}, std::numeric_limits<std::int64_t>::max()),
               "as_strided");
  EXPECT_ERROR(empty({0}).as_strided({0}, {2}, 1).as_strided({1}, {1}), "as_strided");
}

TEST(AtenCompatibility, WhereAndMaskedFillGiveContiguousResults) {
  const Tensor mask = literal({{true, false}, {false, true}, {true, true}}).t();
  const std::vector<Tensor> coordinates = where(mask);
  EXPECT_SAME(coordinates[0], literal({0, 0, 1, 1}));
  EXPECT_SAME(coordinates[1], literal({0, 2, 1, 2}));
  for (const Tensor& each : coordinates) EXPECT_TRUE(each.is_contiguous());
  const Tensor x = counting({3, 2}).t();
  for (const Tensor& result : {x.masked_fill(mask, 9), x.masked_fill(mask.contiguous(), 9),
                               x.contiguous().masked_fill(mask, literal(9))}) {
    EXPECT_SAME(result, literal({{9., 2., 9.}, {1., 9., 9.}}));
    EXPECT_TRUE(result.is_contiguous());
  }
  EXPECT_ERROR(x.masked_fill(mask.t(), 9), "do not broadcast");
}

TEST(AtenCompatibility, NearestUpsamplingRoundsItsStepToFloat32) {
  for (std::int64_t input_size = 1; input_size < 50; ++input_size) {
    for (const std::int64_t output_size : {7, 22, 41, 94}) {
      const float step = static_cast<float>(input_size) / static_cast<float>(output_size);
      Values expected{kFloat, {1, 1, output_size}, {}};
      for (int i = 0; i < output_size; ++i)
        expected.data.push_back(std::floor(static_cast<float>(i) * step));
      EXPECT_TRUE(
          matches(upsample_nearest1d(counting({1, 1, input_size}), {output_size}), {expected, {}}));
    }
  }
}

}  // namespace
}  // namespace tenon::test
