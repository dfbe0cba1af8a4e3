#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "support/checks.h"

namespace tenon::test {
namespace {

bool large_op_is_right() { return (ones({300000}) + 1).sum().item<int>() == 600000; }

TEST(ParallelFor, CoversTheRangeOnceInBlocksOfAtLeastTheGrain) {
  for (const int threads : {1, 2, 5}) {
    const ThreadCount count(threads);
    for (const std::int64_t length : {0, 1, 2, 7, 1000}) {
      for (const std::int64_t grain : {0, 1, 3, 400}) {
        std::vector<std::atomic<int>> visits(length);
        parallel_for(-5, length - 5, grain, [&](std::int64_t first, std::int64_t last) {
          EXPECT_GE(last - first, std::min(std::max<std::int64_t>(grain, 1), length));
          for (std::int64_t i = first; i < last; ++i) ++visits[i + 5];
        });
        for (const auto& visit : visits) ASSERT_EQ(visit, 1);
      }
    }
  }
}

TEST(ParallelFor, UsesEveryThread) {
  const ThreadCount count(3);
  std::atomic<int> arrived{0};
  // Ends only if all three blocks run at once.
  parallel_for(0, 3, 1, [&](std::int64_t, std::int64_t) {
    EXPECT_TRUE(in_parallel_region());
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  EXPECT_FALSE(in_parallel_region());
}

TEST(ParallelFor, NestsAndRethrows) {
  const ThreadCount count(2);
  parallel_for(0, 4, 1, [](std::int64_t, std::int64_t) { EXPECT_TRUE(large_op_is_right()); });
  const auto throw_late = [](std::int64_t, std::int64_t last) {
    if (last == 100) fail("from a block");
  };
  EXPECT_ERROR(parallel_for(0, 100, 1, throw_late), "from a block");
  EXPECT_TRUE(large_op_is_right());
  EXPECT_ERROR(set_num_threads(0), "expected 1 to");
}

TEST(ParallelFor, ManyHostThreads) {
  const ThreadCount count(2);
  std::vector<std::jthread> hosts;
  hosts.reserve(4);
  for (int i = 0; i < 4; ++i) {
    hosts.emplace_back([] {
      for (int repeat = 0; repeat < 50; ++repeat) EXPECT_TRUE(large_op_is_right());
    });
  }
}

TEST(ParallelFor, WorksAfterFork) {
  const ThreadCount count(2);
  ASSERT_TRUE(large_op_is_right());
  const pid_t child = fork();
  if (child == 0) _exit(large_op_is_right() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Memory, TheCacheReusesBlocksWithinItsLimit) {
  empty_cache();
  const void* first = empty({1 << 20}).const_data_ptr();
  EXPECT_EQ(cached_bytes(), 4U << 20U);
  EXPECT_EQ(empty({(1 << 20) - 5}).const_data_ptr(), first);
  set_cache_limit(5U << 20U);
  empty({1 << 19});
  EXPECT_EQ(cached_bytes(), 2U << 20U);
  empty_cache();
  EXPECT_EQ(cached_bytes(), 0U);
  set_cache_limit(512U << 20U);
}

TEST(Memory, OutputsLargerThanAnyCacheAreRight) {
  constexpr std::int64_t kRows = 4099;
  constexpr std::int64_t kCols = 4101;
  const auto expect_holds = [](const Tensor& result, auto value_at) {
    const auto elements = result.accessor<const std::int32_t, 2>();
    std::int64_t wrong = 0;
    for (std::int64_t r = 0; r < result.size(0); ++r) {
      for (std::int64_t c = 0; c < result.size(1); ++c)
        wrong += elements[r][c] != value_at(r, c) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
  };
  const Tensor x = counting({kRows, 1}, kInt) * kCols + counting({kCols}, kInt);
  const auto index = [](std::int64_t r, std::int64_t c) { return r * kCols + c; };
  expect_holds(x.clone(), index);
  expect_holds(x.to(kLong).to(kInt), index);
  expect_holds(x.t().contiguous().t(), index);
  expect_holds(x + x.t().contiguous().t(),
               [&](std::int64_t r, std::int64_t c) { return 2 * index(r, c); });
  x.slice(1, 1).fill_(-1);
  expect_holds(x, [](std::int64_t r, std::int64_t c) { return c == 0 ? r * kCols : -1; });
}

}  // namespace
}  // namespace tenon::test
