#include <cmath>

#include "support/checks.h"

namespace tenon::test {
namespace {

/// All 65,536 bit patterns.
Tensor every_value(ScalarType dtype) {
  Tensor all = empty({65536}, dtype);
  auto* bits = static_cast<std::uint16_t*>(all.data_ptr());
  for (unsigned i = 0; i < 65536; ++i) bits[i] = static_cast<std::uint16_t>(i);
  return all;
}

/// Converts through the kernels, and again through the scalar `cast`.
void expect_converts(const Values& source, ScalarType target) {
  SCOPED_TRACE(testing::Message() << source.dtype << " to " << target);
  const Expected expected{convert_values(target, source), {}};
  const Tensor input = tensor_of(source);
  EXPECT_TRUE(matches(input.to(target), expected));
  const Tensor one_by_one = empty_like(input, target);
  const auto* from = static_cast<const std::byte*>(input.const_data_ptr());
  visit_dtype(target, [&]<class T>() {
    for (std::int64_t i = 0; i < input.numel(); ++i) {
      one_by_one.data_ptr<T>()[i] =
          Scalar::read(source.dtype, from + i * input.element_size()).template converted<T>();
    }
  });
  EXPECT_TRUE(matches(one_by_one, expected));
}

TEST(Conversion, EveryReducedFloatWidensExactly) {
  for (const ScalarType dtype : {kHalf, kBFloat16}) {
    const Values all = values_of(every_value(dtype));
    EXPECT_TRUE(matches(every_value(dtype).to(kFloat), {convert_values(kFloat, all), {}}));
    for (const ScalarType target : kAllDtypes) expect_converts(all, target);
  }
}

TEST(Conversion, EveryRoundingBoundaryNarrowsOnce) {
  for (const ScalarType dtype : {kHalf, kBFloat16}) {
    const std::vector<Real> all = values_of(every_value(dtype)).data;
    for (const ScalarType source : {kFloat, kDouble, kInt, kLong, kUInt64}) {
      Values probes{kDouble, {}, {}};
      for (std::size_t i = 1; i + 1 < all.size(); ++i) {
        if (!std::isfinite(all[i])) continue;
        const Real step = std::isfinite(all[i + 1]) ? all[i + 1] - all[i] : all[i] - all[i - 1];
        const Real tie = all[i] + step / 2;
        const Real nudge = isFloatingType(source) ? std::abs(tie) * epsilon_of(source) : 1;
        probes.data.insert(probes.data.end(), {all[i], tie - nudge, tie, tie + nudge});
      }
      probes.sizes = {std::ssize(probes.data)};
      for (Real& probe : probes.data) probe = convert_value(source, kHalf, probe);
      probes.dtype = source;
      expect_converts(probes, dtype);
    }
  }
}

TEST(Conversion, FloatsSaturateAtEveryIntegerLimit) {
  for (const ScalarType source : {kFloat, kDouble}) {
    Values probes{source, {}, {}};
    for (const int power : {0, 7, 8, 15, 16, 31, 32, 63, 64}) {
      for (const Real factor : {1 - epsilon_of(source) / 2, 1.0L, 1 + epsilon_of(source)}) {
        probes.data.insert(probes.data.end(),
                           {std::ldexp(factor, power), -std::ldexp(factor, power)});
      }
    }
    probes.sizes = {std::ssize(probes.data)};
    for (const ScalarType target : kAllDtypes) expect_converts(probes, target);
  }
}

TEST(Conversion, ReducedFloatLimits) {
  EXPECT_EQ(std::numeric_limits<Half>::max(), 65504);
  EXPECT_EQ(std::numeric_limits<Half>::lowest(), -65504);
  EXPECT_EQ(std::numeric_limits<Half>::min(), 0x1p-14);
  EXPECT_EQ(std::numeric_limits<Half>::epsilon(), 0x1p-10);
  EXPECT_EQ(std::numeric_limits<BFloat16>::max(), 0x1.fep127);
  EXPECT_EQ(std::numeric_limits<BFloat16>::infinity(), kInf);
  EXPECT_TRUE(std::isnan(static_cast<float>(std::numeric_limits<BFloat16>::quiet_NaN())));
}

TEST(Promotion, FollowsTheTable) {
  // Rows and columns are in the order of kAllDtypes, whose letters these are. '-' is an error.
  const std::string letters = "?BSILbsilhgfd";
  const char* const table[] = {"?BSILbsilhgfd", "BBSILssilhgfd", "SSSILiiilhgfd", "IIIILllllhgfd",
                               "LLLLL----hgfd", "bsil-bsilhgfd", "ssil-ssilhgfd", "iiil-iiilhgfd",
                               "llll-llllhgfd", "hhhhhhhhhhffd", "gggggggggfgfd", "ffffffffffffd",
                               "ddddddddddddd"};
  for (std::size_t i = 0; i < letters.size(); ++i) {
    for (std::size_t j = 0; j < letters.size(); ++j) {
      const Tensor a = sample({70}, kAllDtypes[i], 1);
      const Tensor b = sample({3, 70}, kAllDtypes[j], 2);
      SCOPED_TRACE(testing::Message() << a.dtype() << " with " << b.dtype());
      if (table[i][j] == '-') {
        EXPECT_ERROR(a * b, "uint64");
        continue;
      }
      const ScalarType result = kAllDtypes[letters.find(table[i][j])];
      EXPECT_TRUE(matches(a * b, reference::arithmetic(reference::Arithmetic::Mul, values_of(a),
                                                       values_of(b), result)));
      EXPECT_TRUE(matches(matmul(b, a), reference::matmul(values_of(b), values_of(a), result)));
    }
  }
}

TEST(Promotion, ZeroDimTensorsAndScalarsDecideOnlyTheCategory) {
  EXPECT_EQ(result_type(ones({2}, kHalf), ones({}, kDouble)), kHalf);
  EXPECT_EQ(result_type(ones({2}, kByte), ones({}, kLong)), kByte);
  EXPECT_EQ(result_type(ones({2}, kLong), ones({}, kHalf)), kHalf);
  EXPECT_EQ(result_type(ones({2}, kBool), ones({}, kChar)), kChar);
  EXPECT_EQ(result_type(ones({}, kHalf), ones({}, kDouble)), kDouble);
  EXPECT_EQ(result_type(ones({}, kHalf), 2.5), kHalf);
  EXPECT_EQ(result_type(2, ones({2}, kBool)), kLong);
  EXPECT_EQ(result_type(ones({2}, kInt), 2.5), kFloat);
  EXPECT_EQ(result_type(ones({2}, kBool), true), kBool);
}

TEST(Promotion, AWiderOutKeepsTheResultsSign) {
  for (const ScalarType dtype : {kChar, kShort, kInt, kLong}) {
    Tensor out = empty({1}, kDouble);
    EXPECT_SAME(mul_out(out, literal({-3}, dtype), 2), literal({-6}, kDouble));
  }
}

TEST(Promotion, OutConvertsTheResultButNeverToALowerCategory) {
  Tensor wide = empty({1}, kInt);
  EXPECT_SAME(add_out(wide, literal({100}, kChar), literal({100}, kChar)), literal({-56}, kInt));
  Tensor narrow = literal({1}, kHalf);
  EXPECT_SAME(narrow.add_(literal({0x1p-11 + 0x1p-40}, kDouble)), literal({1 + 0x1p-10}, kHalf));
  EXPECT_ERROR(wide.add_(0.5), "cannot be written to a tensor of int32");
  EXPECT_ERROR(wide.div_(2), "cannot be written");
  EXPECT_ERROR(add(wide, wide, 0.5), "must be an integer");
  EXPECT_ERROR(add(wide, wide, true), "alpha");
}

}  // namespace
}  // namespace tenon::test
