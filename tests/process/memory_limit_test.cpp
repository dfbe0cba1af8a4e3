#include <sys/prctl.h>

#include "child.h"

namespace tenon::test {
namespace {

TEST(MemoryLimit, OpsRunUnderUlimit) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer reserves terabytes of address space";
  for (const char* thread_count : {"", "64"}) {
    EXPECT_TRUE(passes_in_child([&] {
      setenv("TENON_NUM_THREADS", thread_count, 1);
      set_soft_limit(RLIMIT_AS, 300000 << 10);
      exec_probe(TENON_TEST_PROBE, 0, 0);
    })) << thread_count;
  }
}

/// Caches 96 MiB in blocks of `block_bytes`, and leaves no address space free.
void fill_cache_and_address_space(std::int64_t block_bytes) {
  std::vector<Tensor> tensors(96 * kMiB / block_bytes);
  for (Tensor& tensor : tensors) tensor = empty({block_bytes}, kByte);
  tensors.clear();
  ASSERT_GE(cached_bytes(), 96 * kMiB);
  limit_address_space(0);
}

TEST(MemoryLimit, TheCacheIsReleasedBeforeAnAllocationFails) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer reserves terabytes of address space";
  const std::function<Tensor()> allocations[] = {
      [] { return empty({100}, kByte); }, [] { return empty({32 << 10}, kByte); },
      [] { return empty({100 << 10}, kByte); }, [] { return empty({0}).resize_({1000}); },
      [] { return empty({0}).chunk(100000).back(); }};
  for (const std::int64_t cached_block_bytes : {std::int64_t{40} << 10, 8 * kMiB}) {
    for (const auto& allocate : allocations) {
      EXPECT_TRUE(passes_in_child([&] {
        std::vector<Tensor> tensors;
        tensors.reserve(kMiB);
        fill_cache_and_address_space(cached_block_bytes);
        while (cached_bytes() >= 96 * kMiB && tensors.size() < kMiB) tensors.push_back(allocate());
        EXPECT_LT(cached_bytes(), kMiB);
      })) << cached_block_bytes
          << ", allocation " << &allocate - allocations;
    }
  }
}

UNSANITIZED_CHILD_TEST(MemoryLimit, TheCacheIsReleasedForFilesAndVectors) {
  const std::string stem = testing::TempDir() + "memory_limit_" + std::to_string(getpid());
  const Tensor values = arange(1 << 20, kFloat);
  std::vector<std::function<void()>> calls{[&] { EXPECT_EQ(to_vector<float>(values)[7], 7); },
                                           [&] { save(stem + ".npy", values); }};
#ifdef TENON_TEST_LIBZIP
  calls.emplace_back([&] { save_tensors(stem + ".npz", {{"x", values}}, {.compress = true}); });
  calls.emplace_back([&] { EXPECT_TRUE(equal(load(stem + ".npz"), values)); });
#endif
  for (const auto& call : calls) {
    EXPECT_TRUE(passes_in_child([&] {
      fill_cache_and_address_space(8 * kMiB);
      call();
    })) << "call "
        << &call - calls.data();
  }
  for (const char* extension : {".npy", ".npz"}) std::filesystem::remove(stem + extension);
}

UNSANITIZED_CHILD_TEST(MemoryLimit, HugeListsThrowAnError) {
  const Tensor one = ones({1});
  limit_address_space(64 * kMiB);
  // The first count fits the list but not the views, which exhausts the heap.
  for (const std::int64_t count :
       {4 * kMiB, std::int64_t{INT32_MAX}, (std::int64_t{1} << 61) - 1}) {
    EXPECT_ERROR(one.expand({count}).unbind(), "out of memory");
    EXPECT_ERROR(one.expand({count}).split(1), "out of memory");
    EXPECT_ERROR(one.expand({count}).chunk(count), "out of memory");
  }
  EXPECT_ERROR(empty({0}).chunk(INT32_MAX), "out of memory");
  EXPECT_ERROR(empty({0}).chunk(INT64_MAX), "out of memory");
  EXPECT_ERROR(upsample_nearest2d(ones({1, 1, 1, 1}, kByte), {1, 32 * kMiB}), "out of memory");
}

std::int64_t count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

UNSANITIZED_CHILD_TEST(MemoryLimit, FreeingEverySecondTensorDoesNotExhaustTheMapCount) {
  constexpr std::int64_t kBytes = 64 << 10;
  // Where huge pages are always on, the writes below would make 1 GiB resident.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const std::int64_t initial_bytes = get_mapped_bytes();
  std::vector<Tensor> tensors(140000);
  for (Tensor& tensor : tensors) tensor = empty({kBytes}, kByte);
  for (std::size_t i = 0; i < 20000; ++i) tensors[i][0].fill_(1);
  const std::int64_t resident_bytes = get_resident_bytes();
  const std::int64_t peak_bytes = get_mapped_bytes();
  for (std::size_t i = 0; i < tensors.size(); i += 2) tensors[i].reset();
  empty_cache();
  EXPECT_LT(count_mappings(), 20000);
  EXPECT_LT(get_resident_bytes(), resident_bytes - 20 * kMiB);
  std::jthread([] {}).join();

  // The freed ranges are reused.
  for (std::size_t i = 0; i < tensors.size(); i += 2) tensors[i] = empty({kBytes}, kByte);
  EXPECT_LT(get_mapped_bytes(), peak_bytes + 128 * kMiB);
  EXPECT_EQ(tensors[1][0].item<int>(), 1);
  tensors.clear();
  empty_cache();
  EXPECT_LT(get_mapped_bytes(), initial_bytes + 128 * kMiB);
  EXPECT_TRUE(run_large_ops());
}

}  // namespace
}  // namespace tenon::test
