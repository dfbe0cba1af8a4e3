#include "support/checks.h"

namespace tenon::test {
namespace {

TEST(Sort, AFlagIsNeverTakenForADim) {
  const Tensor x = literal({{2, 1}, {0, 3}});
  EXPECT_SAME(std::get<0>(x.sort(true, 0)), literal({{0, 1}, {2, 3}}));
  EXPECT_SAME(std::get<0>(x.sort(0, true)), literal({{2, 3}, {0, 1}}));
  EXPECT_SAME(std::get<0>(sort(x, true, 0, true)), literal({{2, 3}, {0, 1}}));
  EXPECT_SAME(x.argsort(true, 0), literal({{1, 0}, {0, 1}}));
}

TEST(Sort, WorksInPlace) {
  Tensor x = literal({3.0, kNaN, -1.0});
  Tensor order = empty({0}, kLong);
  sort_out(x, order, x);
  EXPECT_SAME(x, literal({-1.0, 3.0, kNaN}));
  EXPECT_SAME(order, literal({2, 0, 1}));
}

TEST(Sort, LongLinesOfBytesAgreeWithWiderIntegers) {
  const Tensor numbers = counting({2, 140000}, kLong).square().remainder(251);
  for (const Tensor& dense : {numbers > 99, numbers.to(kByte), (numbers - 125).to(kChar)}) {
    for (const Tensor& x : {dense, dense.slice(1, 0, 140000, 2), dense[1]}) {
      for (const bool descending : {false, true}) {
        const auto [values, order] = x.to(kInt).sort(-1, descending);
        EXPECT_SAME(x.argsort(-1, descending), order);
        Tensor sorted = x.clone();
        Tensor positions = empty({0}, kLong);
        sort_out(sorted, positions, sorted, -1, descending);
        EXPECT_SAME(sorted, values.to(x.dtype()));
        EXPECT_SAME(positions, order);
      }
    }
  }
}

TEST(Sort, RefusesALineThatIsTooLongBeforeAllocating) {
  EXPECT_ERROR(zeros({1}).expand({std::int64_t{1} << 32U}).sort(), "more than 2^32 - 1 entries");
}

// Each pattern defeats some shortcut: all ties, order, or minima that share a group.
TEST(Sort, SelectionAgreesWithTheFullSortOnPatterns) {
  const Tensor steps = arange(5000);
  for (const Tensor& x : {steps * 0, steps, -steps, steps % 32, (steps % 64 == 0) * steps,
                          steps * 0x123456789abcdef}) {
    for (const ScalarType dtype : {kFloat, kLong}) {
      const Tensor line = x.to(dtype);
      const Tensor order = line.argsort();
      for (const std::int64_t k : {1, 2, 16, 17, 1250, 4999, 5000}) {
        EXPECT_SAME(std::get<1>(line.topk(k, 0, false)), order.narrow(0, 0, k));
        EXPECT_SAME(std::get<1>(line.kthvalue(k)), order[k - 1]);
      }
    }
  }
}

TEST(Unique, GivesPlacesAndCounts) {
  const auto [values, places, counts] =
      _unique2(literal({{3.0, kNaN, 1.0}, {3.0, kNaN, 3.0}}), true, true, true);
  EXPECT_SAME(values, literal({1.0, 3.0, kNaN, kNaN}));
  EXPECT_SAME(places, literal({{1, 2, 0}, {1, 3, 1}}));
  EXPECT_SAME(counts, literal({1, 3, 1, 1}));
  EXPECT_SAME(unique(literal({true, true})), literal({true}));
}

TEST(Unique, BytesAgreeWithWiderIntegers) {
  for (const ScalarType dtype : {kBool, kByte}) {
    const Tensor x = counting({70, 130}, kLong).square().remainder(256).to(dtype).t();
    const auto [values, places, counts] = _unique2(x, true, true, true);
    const auto wide = _unique2(x.to(kInt), true, true, true);
    EXPECT_SAME(values, std::get<0>(wide).to(dtype));
    EXPECT_SAME(places, std::get<1>(wide));
    EXPECT_SAME(counts, std::get<2>(wide));
  }
}

TEST(Search, ComparesAScalarExactlyAndPutsNanLast) {
  EXPECT_SAME(searchsorted(literal({1, 200}, kByte), 260), literal(2));
  EXPECT_SAME(searchsorted(literal({1, 200}, kByte), -1), literal(0));
  EXPECT_SAME(searchsorted(literal({1, 200}, kUInt64), -1), literal(0));
  EXPECT_SAME(searchsorted(literal({1.0, kInf}, kHalf), 70000, false, true), literal(1));
  EXPECT_SAME(searchsorted(literal({0.1, 0.2}), 0.1, false, true), literal(1));
  EXPECT_SAME(searchsorted(literal({1.0, kNaN, kNaN}), literal({2.0, kNaN})), literal({1, 1}));
}

TEST(Bincount, RefusesNegativeNumbers) {
  EXPECT_ERROR(literal({1, -2}, kChar).bincount(), "-2 cannot be counted");
}

TEST(Distance, NearbyPointsDoNotCancel) {
  const Tensor points = 1000 + arange(40.0).unsqueeze(1).expand({40, 4}) / 64;
  EXPECT_SAME(cdist(points, points), (arange(40.0).unsqueeze(1) - arange(40.0)).abs() / 32);
}

}  // namespace
}  // namespace tenon::test
