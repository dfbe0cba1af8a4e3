#include "child.h"

namespace tenon::test {
namespace {

std::int64_t count_page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

/// 3,000 tensors from 16 bytes to 4 MiB, about 100 MiB in total.
void allocate_mixed_tensors(std::vector<Tensor>& tensors) {
  for (std::int64_t i = 0; i < 3000; ++i) {
    const std::int64_t scale = i % 500 == 0 ? 1 << 19 : 4 << (i % 14);
    tensors.push_back(ones({scale + scale * (i % 11) / 11}));
  }
}

UNSANITIZED_CHILD_TEST(Cache, ASteadyStateStepCausesNoPageFaults) {
  set_num_threads(1);
  std::vector<Tensor> tensors;
  for (const bool frees_in_reverse : {false, true}) {
    const auto run_steps = [&] {
      const std::int64_t before = count_page_faults();
      for (int step = 0; step < 5; ++step) {
        allocate_mixed_tensors(tensors);
        if (frees_in_reverse) std::ranges::reverse(tensors);
        tensors.clear();
      }
      return count_page_faults() - before;
    };
    run_steps();
    // A step touches 25,000 pages. The kernel may migrate or sample a few.
    EXPECT_LT(run_steps(), 25);
  }
}

UNSANITIZED_CHILD_TEST(Cache, KeepsSmallAndLargeBlocksWithinOneLimit) {
  set_num_threads(1);
  set_cache_limit(16 * kMiB);
  const std::int64_t initial_bytes = get_resident_bytes();
  std::vector<Tensor> tensors;
  allocate_mixed_tensors(tensors);
  tensors.clear();
  EXPECT_LE(cached_bytes(), 16 * kMiB);
  EXPECT_GT(cached_bytes(), 8 * kMiB);
  set_cache_limit(kMiB);
  EXPECT_LE(cached_bytes(), kMiB);
  empty_cache();
  EXPECT_EQ(cached_bytes(), 0);
  // Blocks that went back to malloc may stay resident; mapped ones may not.
  EXPECT_LT(get_resident_bytes(), initial_bytes + 32 * kMiB);
}

UNSANITIZED_CHILD_TEST(Cache, EvictsTheOldestBlocksOfEitherKind) {
  set_cache_limit(4 * kMiB);
  const auto cache_small_blocks = [] {
    std::vector<Tensor> tensors(100);
    for (Tensor& tensor : tensors) tensor = empty({30000}, kByte);
  };
  cache_small_blocks();
  empty({4 * kMiB}, kByte);
  EXPECT_EQ(cached_bytes(), 4 * kMiB);
  cache_small_blocks();
  EXPECT_EQ(cached_bytes(), 100 * 30720);
}

CHILD_TEST(Cache, DoesNotGrowWhenAnotherThreadFrees) {
  for (int turn = 0; turn < 100; ++turn) {
    Tensor tensor = empty({10000}, kByte);
    std::jthread([&] { tensor.reset(); }).join();
  }
  EXPECT_LT(cached_bytes(), 20000);
}

CHILD_TEST(Cache, AlignsLargeBlocksToHugePages) {
  const Tensor large = empty({5 * kMiB}, kByte);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(large.const_data_ptr()) % (2 * kMiB), 0);
}

}  // namespace
}  // namespace tenon::test
