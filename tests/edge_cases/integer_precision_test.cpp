// Ops that must not round a 64-bit integer through a float. `Real` holds every operand exactly.

#include <algorithm>
#include <cmath>

#include "../support/checks.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kBase = 1'700'000'000'000'000'000;
constexpr std::int64_t kMaxLong = std::numeric_limits<std::int64_t>::max();

/// In ascending order, as `dtype`, without NaN.
Values make_search_values(ScalarType dtype) {
  Values values{dtype, {}, {}};
  for (const Real center : {0.0L, 127.0L, 255.0L, 2048.0L, 0x1p24L, 1700000010.0L, 0x1p31L, 0x1p32L,
                            0x1p53L, 0x1p63L, 0x1p64L, static_cast<Real>(kInf)}) {
    for (const Real offset : {-2.0L, -1.0L, -0.5L, 0.0L, 1.0L, 3.0L, 5.5L}) {
      for (const Real value : {center + offset, -center - offset})
        values.data.push_back(isFloatingType(dtype) ? round_float(dtype, value)
                                                    : convert_value(dtype, kDouble, value));
    }
  }
  std::ranges::sort(values.data);
  values.sizes = {std::ssize(values.data)};
  return values;
}

Real count_entries_before(const Values& sorted, Real value, bool right) {
  return std::ranges::count_if(sorted.data, [&](Real entry) {
    return std::isnan(value) || (right ? entry <= value : entry < value);
  });
}

void expect_exact_search(const Values& sorted, const Values& queries) {
  for (const bool right : {false, true}) {
    Expected expected{{kLong, queries.sizes, {}}, {}};
    for (const Real value : queries.data)
      expected.values.data.push_back(count_entries_before(sorted, value, right));
    SCOPED_TRACE(testing::Message() << queries.dtype << " in " << sorted.dtype << ' ' << right);
    EXPECT_TRUE(
        matches(searchsorted(tensor_of(sorted), tensor_of(queries), false, right), expected));
    EXPECT_TRUE(matches(bucketize(tensor_of(queries), tensor_of(sorted), false, right), expected));
  }
}

TEST(Searchsorted, ComparesIntegersWithFloatsExactly) {
  const Tensor seconds = literal({0, 10, 20, 30}) + 1700000000;
  EXPECT_SAME(searchsorted(seconds, 1700000015.5), literal(2));
  for (const ScalarType integer_dtype : {kByte, kChar, kShort, kInt, kUInt32, kLong, kUInt64}) {
    const Values integers = make_search_values(integer_dtype);
    for (const ScalarType float_dtype : kFloatDtypes) {
      Values floats = make_search_values(float_dtype);
      expect_exact_search(floats, integers);
      floats.data[0] = kNaN;
      expect_exact_search(integers, floats);
    }
    const Tensor sorted = tensor_of(integers);
    for (const Real value : make_search_values(kDouble).data) {
      for (const bool right : {false, true}) {
        EXPECT_EQ(searchsorted(sorted, static_cast<double>(value), false, right).item<int>(),
                  count_entries_before(integers, value, right));
      }
    }
  }
}

TEST(Linspace, IsExactInIntegerDtypes) {
  const struct {
    Scalar start;
    Scalar end;
    ScalarType dtype;
  } cases[] = {{kBase + 1, kBase + 5, kLong},
               {0.9, 4.9, kLong},
               {-4.9, 7.9, kChar},
               {255, 0, kByte},
               {10, -10, kInt},
               {-(1LL << 44), (1LL << 44) + 3, kLong},
               {-kMaxLong - 1, kMaxLong, kLong},
               {kMaxLong, kMaxLong - 1000, kLong},
               {std::numeric_limits<std::uint64_t>::max(), 3, kUInt64}};
  for (const auto& [start, end, dtype] : cases) {
    const auto truncate = [&](const Scalar& value) {
      return dtype == kUInt64 ? __int128{value.converted<std::uint64_t>()}
                              : __int128{value.converted<std::int64_t>()};
    };
    for (const std::int64_t steps : {2, 4, 5, 50, 70001}) {
      Expected expected{{dtype, {steps}, {}}, {}};
      for (std::int64_t i = 0; i < steps; ++i) {
        const __int128 value =
            (truncate(start) * (steps - 1 - i) + truncate(end) * i) / (steps - 1);
        expected.values.data.push_back(static_cast<Real>(value));
      }
      EXPECT_TRUE(matches(linspace(start, end, steps, dtype), expected)) << start << ' ' << steps;
    }
  }
  EXPECT_SAME(linspace(0.9, 4.9, 4, kLong), literal({0, 1, 2, 4}));
  EXPECT_SAME(linspace(kBase + 1, 0, 1, kLong), literal({kBase + 1}));
}

TEST(Arange, KeepsALargeIntegerStartWithAFloatStep) {
  EXPECT_SAME(arange(kBase + 1, kBase + 6, 2.0, kLong) - kBase, literal({1, 3, 5}));
  EXPECT_SAME(arange(kBase + 1, kBase + 3, 0.5, kLong) - kBase, literal({1, 1, 2, 2}));
  EXPECT_SAME(arange(kBase + 3, kBase + 1, -0.5, kLong) - kBase, literal({3, 2, 2, 1}));
  EXPECT_SAME(arange(-kBase - 3, -kBase - 1, 0.5, kLong) + kBase, literal({-3, -2, -2, -1}));
  EXPECT_SAME(arange(kMaxLong - 1, kMaxLong, 0.5, kLong) - kMaxLong, literal({-1, -1}));
  EXPECT_ERROR(arange(kMaxLong - 1, 0x1p63 + 4096, 0.5, kLong), "arange");
  EXPECT_ERROR(arange(kBase, kBase + 1, 0.5, kInt), "arange");
}

TEST(Arange, RefusesAStepThatIsNotFinite) {
  for (const double step : {kInf, -kInf, kNaN}) {
    EXPECT_ERROR(arange(2., 3., step), "arange: cannot count");
    EXPECT_ERROR(arange(3., 2., step), "arange: cannot count");
    EXPECT_ERROR(arange(2, 3, step, kLong), "arange: cannot count");
  }
  EXPECT_SAME(arange(0, 1e-300, 1e300), literal({0.}));
  EXPECT_ERROR(arange(0, 1e-300, -1e-300), "arange: cannot count");
}

TEST(Arange, RoundsItsLengthAsPyTorchDoes) {
  // (1.3 - 1) / 0.1 is just above 3 in float64.
  EXPECT_SAME(arange(1, 1.3, 0.1), literal({1., 1.1, 1.2, 1.3}));
}

TEST(Isclose, SubtractsInt64Exactly) {
  const Tensor offsets = literal({-3, -2, 0, 2, 3});
  const Tensor expected = literal({false, true, true, true, false});
  EXPECT_SAME(isclose(offsets + kBase, full({}, kBase), 0, 2.5), expected);
  EXPECT_SAME(isclose((offsets + kBase).to(kUInt64), full({5}, kBase, kUInt64), 0, 2), expected);
  EXPECT_SAME(isclose(full({}, kMaxLong), full({}, -kMaxLong), 1, 0), literal(false));
  EXPECT_SAME(isclose(full({}, kMaxLong), full({}, -kMaxLong), 3, 0), literal(true));
}

}  // namespace
}  // namespace tenon::test
