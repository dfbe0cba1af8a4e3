// Ops on more than 2^32 elements. It takes 9 GB, so ctest does not run it.

#include "../support/checks.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kRows = 65539;
constexpr std::int64_t kCols = 65541;
constexpr std::int64_t kCount = kRows * kCols;
/// A position that 32 bits would take for 12345.
constexpr std::int64_t kFar = (std::int64_t{1} << 32) + 12345;
static_assert(kFar < kCount);

/// Below 251, with a period that does not divide 2^32.
std::uint8_t pattern(std::int64_t position) { return static_cast<std::uint8_t>(position % 251); }

Tensor patterned() {
  Tensor x = empty({kCount}, kByte);
  auto* elements = x.data_ptr<std::uint8_t>();
  for (std::int64_t i = 0; i < kCount; ++i) elements[i] = pattern(i);
  return x;
}

/// How many elements of a dense tensor of bytes differ from `wanted(position)`.
template <class Wanted>
std::int64_t count_wrong(const Tensor& x, Wanted wanted) {
  const auto* elements = x.const_data_ptr<std::uint8_t>();
  std::int64_t wrong = 0;
  for (std::int64_t i = 0, count = x.numel(); i < count; ++i)
    wrong += elements[i] != static_cast<std::uint8_t>(wanted(i)) ? 1 : 0;
  return wrong;
}

TEST(Huge, Fill) {
  const Tensor x = full({kCount}, 7, kByte);
  x.slice(0, 1, {}, 4).fill_(9);
  EXPECT_EQ(count_wrong(x, [](std::int64_t i) { return i % 4 == 1 ? 9 : 7; }), 0);
  x.view({kRows, kCols}).t().zero_();
  EXPECT_EQ(count_wrong(x, [](std::int64_t) { return 0; }), 0);
}

TEST(Huge, Sub) {
  const Tensor x = patterned();
  Tensor y = x - 3;
  EXPECT_EQ(count_wrong(y, [](std::int64_t i) { return pattern(i) - 3; }), 0);
  sub_out(y, x, x.slice(0, {}, {}, -1));
  EXPECT_EQ(count_wrong(y, [](std::int64_t i) { return pattern(i) - pattern(kCount - 1 - i); }), 0);
  x.view({kRows, kCols}).sub_(x.slice(0, 0, kCols).clone());
  EXPECT_EQ(count_wrong(x, [](std::int64_t i) { return pattern(i) - pattern(i % kCols); }), 0);
}

TEST(Huge, Copy) {
  const Tensor x = patterned();
  const Tensor y = x.clone();
  EXPECT_EQ(count_wrong(y, pattern), 0);
  y.view({kCols, kRows}).copy_(x.view({kRows, kCols}).t());
  EXPECT_EQ(count_wrong(y, [](std::int64_t i) { return pattern(i % kRows * kCols + i / kRows); }),
            0);
  y.view(kBool).copy_(x);
  EXPECT_EQ(count_wrong(y, [](std::int64_t i) { return pattern(i) != 0; }), 0);
}

TEST(Huge, Sum) {
  const Tensor x = patterned();
  Values by_row{kLong, {kRows}, {}};
  Sizes by_column(kCols);
  std::int64_t total = 0;
  for (std::int64_t r = 0; r < kRows; ++r) {
    const std::int64_t before = total;
    for (std::int64_t c = 0; c < kCols; ++c) {
      by_column[c] += pattern(r * kCols + c);
      total += pattern(r * kCols + c);
    }
    by_row.data.push_back(total - before);
  }
  EXPECT_EQ(x.sum().item<std::int64_t>(), total);
  EXPECT_TRUE(matches(x.view({kRows, kCols}).sum(1), {by_row, {}}));
  EXPECT_TRUE(matches(x.view({kRows, kCols}).sum(0),
                      {{kLong, {kCols}, {by_column.begin(), by_column.end()}}, {}}));
  EXPECT_EQ(ones({1}, kBool).expand({kCount}).sum().item<std::int64_t>(), kCount);
  EXPECT_NEAR(ones({1}).expand({kCount}).sum().item<double>(), kCount, kCount * 1e-6);
}

TEST(Huge, Argmax) {
  const Tensor x = patterned();
  x.data_ptr<std::uint8_t>()[kFar] = x.data_ptr<std::uint8_t>()[kCount - 1] = 255;
  EXPECT_EQ(x.argmax().item<std::int64_t>(), kFar);
  EXPECT_EQ(x.slice(0, {}, kCount - 1).argmax(0).item<std::int64_t>(), kFar);
  const Tensor matrix = x.view({kRows, kCols});
  EXPECT_EQ(matrix.argmax(0)[kFar % kCols].item<std::int64_t>(), kFar / kCols);
  EXPECT_EQ(matrix.argmax(1)[kFar / kCols].item<std::int64_t>(), kFar % kCols);
}

TEST(Huge, Indexing) {
  const Tensor x = patterned();
  const Tensor matrix = x.view({kRows, kCols});
  const Sizes places{kFar, 5, kCount - 1, kFar / 2};
  const Tensor picks = tensor_of({kLong, {4}, {places.begin(), places.end()}});
  Expected picked{{kByte, {4}, {}}, {}};
  for (const std::int64_t place : places) picked.values.data.push_back(pattern(place));
  EXPECT_EQ(x[kFar].item<int>(), pattern(kFar));
  EXPECT_TRUE(matches(x.index({picks}), picked));
  EXPECT_TRUE(matches(x.index({picks - kCount}), picked));
  EXPECT_TRUE(matches(x.index_select(0, picks), picked));
  EXPECT_TRUE(matches(x.gather(0, picks), picked));
  // Each index fits in 32 bits, and the offset does not.
  EXPECT_TRUE(
      matches(matrix.index({div(picks, kCols, "floor").to(kInt), remainder(picks, kCols).to(kInt)}),
              picked));
  EXPECT_ERROR(x.index_select(0, picks + 1), "out of range");
  EXPECT_EQ(count_wrong(matrix.index_select(0, arange(kRows - 1, -1, -1)),
                        [](std::int64_t i) {
                          return pattern((kRows - 1 - i / kCols) * kCols + i % kCols);
                        }),
            0);

  x.index_put_({picks}, full({}, 255, kByte));
  const Tensor mask = x == 255;
  EXPECT_SAME(mask.nonzero().flatten(), std::get<0>(picks.sort()));
  EXPECT_SAME(x.masked_select(mask), full({4}, 255, kByte));
}

}  // namespace
}  // namespace tenon::test
