// `topk`, `kthvalue` and `median` of long slices: their results, and their scratch memory.

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "../robustness/process.h"
#include "../support/checks.h"
#include "../support/placement.h"

namespace tenon::test {
namespace {

/// The indices of `values` in stable order, with NaN as the largest value.
std::vector<Real> sort_indices(const std::vector<Real>& values, bool descending) {
  std::vector<std::int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  // Every test value is exact in float64, which compares much faster than `Real`.
  const std::vector<double> keys(values.begin(), values.end());
  std::ranges::stable_sort(order, [&](std::int64_t i, std::int64_t j) {
    const double a = keys[descending ? j : i];
    const double b = keys[descending ? i : j];
    return a < b || (std::isnan(b) && !std::isnan(a));
  });
  return {order.begin(), order.end()};
}

/// `actual` has two equal rows, each selected from `input`.
void expect_selection(const std::tuple<Tensor, Tensor>& actual, const Values& input,
                      const std::vector<Real>& order, std::int64_t first, std::int64_t count) {
  Values indices{kLong, {count}, {order.begin() + first, order.begin() + first + count}};
  Values values{input.dtype, {count}, {}};
  for (const Real index : indices.data)
    values.data.push_back(input.data[static_cast<std::size_t>(index)]);
  for (const std::int64_t row : {0, 1}) {
    EXPECT_TRUE(matches(std::get<0>(actual)[row], {values, {}})) << first << ' ' << count;
    EXPECT_TRUE(matches(std::get<1>(actual)[row], {indices, {}})) << first << ' ' << count;
  }
}

TEST(Selection, OfLongSlicesMatchesAStableSort) {
  // The last chunk has 2 entries, which is fewer than most `k`.
  constexpr std::int64_t kSize = (1 << 21) + 2;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): reproducible
  for (const ScalarType dtype : {kByte, kChar, kShort, kHalf, kBFloat16, kDouble}) {
    for (const Draw draw : {Draw::Moderate, Draw::Wild}) {
      SCOPED_TRACE(testing::Message() << dtype << ' ' << static_cast<int>(draw));
      const Values input = random_values(dtype, {kSize}, draw, random);
      const std::vector<Real> ascending = sort_indices(input.data, false);
      const std::vector<Real> descending = sort_indices(input.data, true);
      Placed placed(input, draw == Draw::Wild ? Layout::Reversed : Layout::Dense);
      const Tensor x = placed.tensor().expand({2, kSize});
      for (const std::int64_t k : {1, 5, 700}) {
        expect_selection(x.topk(k), input, descending, 0, k);
        expect_selection(x.topk(k, 1, /*largest=*/false), input, ascending, 0, k);
      }
      for (const std::int64_t k : Sizes{1, 2, kSize / 3, kSize / 2, kSize})
        expect_selection(x.kthvalue(k, 1, true), input, ascending, k - 1, 1);
      const std::int64_t number_count =
          std::ranges::count_if(input.data, [](Real value) { return !std::isnan(value); });
      expect_selection(x.median(1, true), input, ascending,
                       number_count < kSize ? number_count : (kSize - 1) / 2, 1);
    }
  }
}

/// Lets the process map only `byte_count` more bytes.
void limit_address_space(std::size_t byte_count) {
  std::size_t page_count = 0;
  std::ifstream("/proc/self/statm") >> page_count;
  const rlim_t bytes = page_count * sysconf(_SC_PAGESIZE) + byte_count;
  const rlimit limit{bytes, bytes};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

TEST(Selection, NeedsNoScratchInProportionToALongSlice) {
  EXPECT_TRUE(passes_in_child([] {
    set_num_threads(1);
    constexpr std::int64_t kSize = 1 << 26;
    const Tensor bytes = ones({kSize}, kByte);
    bytes[kSize - 3] = 9;
    const Tensor floats = bytes.narrow(0, kSize / 2, kSize / 2).to(kFloat);
    const Tensor halves = floats.to(kHalf);
    limit_address_space(16 << 20);
    const auto [values, indices] = bytes.topk(5);
    EXPECT_SAME(values, literal({9, 1, 1, 1, 1}, kByte));
    EXPECT_SAME(indices, tensor(Sizes{kSize - 3, 0, 1, 2, 3}));
    EXPECT_SAME(std::get<0>(floats.topk(2)), literal({9., 1.}));
    EXPECT_SAME(std::get<1>(bytes.kthvalue(kSize)), literal(kSize - 3));
    EXPECT_SAME(bytes.median(), literal(1, kByte));
    EXPECT_SAME(halves.median(), literal(1, kHalf));
    EXPECT_SAME(std::get<1>(bytes[0].expand({1LL << 31}).topk(2)), literal({0, 1}));
  }));
}

}  // namespace
}  // namespace tenon::test
