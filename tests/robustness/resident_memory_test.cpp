#include <unistd.h>

#include <fstream>

#include "../support/checks.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TENON_TEST_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TENON_TEST_SANITIZED
#endif
#endif

namespace tenon::test {
namespace {

std::int64_t resident_bytes() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// Results live for random spans, so that freed blocks lie between live ones.
void churn(int ops, std::mt19937_64& random) {
  std::vector<Tensor> kept(32);
  for (int done = 0; done < ops; done += 5) {
    // Mostly small, and now and then up to 1 MiB.
    const std::uint64_t most = random() % 64 == 0 ? 1U << (random() % 17) : 64;
    const Tensor x = ones({static_cast<std::int64_t>(1 + random() % most), 4});
    const Tensor y = (x + 1).t();
    Tensor& slot = kept[random() % kept.size()];
    switch (random() % 5) {
      case 0: slot = y.softmax(0).sum(0); break;
      case 1: slot = y.mm(x).exp(); break;
      case 2: slot = cat({y, y}).to(kHalf); break;
      case 3: slot = y.contiguous().argmax(1); break;
      default: slot = y.index({y > 0});
    }
  }
}

TEST(ResidentMemory, StaysFlatOverAMillionOps) {
#ifdef TENON_TEST_SANITIZED
  GTEST_SKIP() << "a sanitizer holds on to freed memory";
#endif
  constexpr std::int64_t kCacheLimit = 8 << 20;
  // Less than the smallest heap block leaked by every tenth op.
  constexpr std::int64_t kSlack = 3 << 20;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): reproducible
  set_cache_limit(kCacheLimit);
  churn(100000, random);
  empty_cache();
  const std::int64_t settled = resident_bytes();
  ASSERT_GT(settled, 0);
  for (int round = 0; round < 10; ++round) {
    churn(100000, random);
    EXPECT_LT(resident_bytes(), settled + kCacheLimit + kSlack) << "in round " << round;
  }
  empty_cache();
  EXPECT_LT(resident_bytes(), settled + kSlack);
  set_cache_limit(512U << 20U);
}

}  // namespace
}  // namespace tenon::test
