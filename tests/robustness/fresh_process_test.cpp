// A program of its own, which calls ops only in forked children. So each test makes the calls that
// register the kernels and start the pool.

#include <atomic>
#include <cstdlib>

#include "op_case.h"
#include "process.h"
#include "threads.h"

namespace tenon::test {
namespace {

TEST(ThreadsInAFreshProcess, RaceToMakeTheFirstCalls) {
  const std::vector<OpCase> cases = small_cases();
  constexpr int kThreads = 6;
  const std::size_t rounds = (cases.size() + kThreads - 1) / kThreads;
  // Every op is the first call of some thread.
  for (std::size_t round = 0; round < rounds; ++round) {
    ASSERT_TRUE(passes_in_child([&] {
      on_threads(kThreads, [&](int thread) {
        EXPECT_TRUE(cases[(round + thread * rounds) % cases.size()].is_right());
        EXPECT_EQ((ones({300000}) + 1).sum().item<int>(), 600000);
      });
    }));
  }
}

TEST(ThreadsInAFreshProcess, OneMayStillComputeDuringExit) {
  for (int turn = 0; turn < 10; ++turn) {
    ASSERT_TRUE(passes_in_child([] {
      static std::atomic<int> calls{0};
      // Registered before any op, this runs after the destructors of the library's statics.
      std::atexit([] {
        for (const int before = calls; calls < before + 3;) std::this_thread::yield();
      });
      set_num_threads(2);
      std::thread([] {
        for (;; ++calls) {
          if ((rand({300000}) < 1).sum().item<int>() != 300000) std::_Exit(1);
        }
      }).detach();
      while (calls == 0) std::this_thread::yield();
      std::exit(0);
    }));
  }
}

}  // namespace
}  // namespace tenon::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
