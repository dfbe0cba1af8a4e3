#include "../../src/base/fork.h"

#include <pthread.h>
#include <sys/mman.h>

#include <latch>
#include <mutex>

#include "child.h"

namespace tenon::test {
namespace {

double draw_in_child(const std::optional<Generator>& generator = {}) {
  auto* shared = static_cast<double*>(
      mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  EXPECT_TRUE(passes_in_child(
      [&] { *shared = empty({1}, kDouble).uniform_(0, 1, generator).item<double>(); }));
  const double value = *shared;
  munmap(shared, sizeof(double));
  return value;
}

CHILD_TEST(ForkedChildren, DrawDifferentNumbersIfNeverSeeded) {
  EXPECT_NE(draw_in_child(), draw_in_child());
  rand({3});
  // Seeding another generator does not count.
  Generator(1).set_current_seed(2);
  const std::uint64_t seed = default_generator().current_seed();
  EXPECT_NE(draw_in_child(), draw_in_child());
  EXPECT_NE(draw_in_child(default_generator()), draw_in_child(default_generator()));
  EXPECT_TRUE(passes_in_child([] { EXPECT_NE(draw_in_child(), draw_in_child()); }));
  EXPECT_EQ(default_generator().current_seed(), seed);
}

CHILD_TEST(ForkedChildren, RepeatASeededParent) {
  manual_seed(7);
  rand({3});
  const double first = draw_in_child();
  EXPECT_EQ(draw_in_child(), first);
  EXPECT_EQ(empty({1}, kDouble).uniform_().item<double>(), first);
  const Generator own(7);
  EXPECT_EQ(draw_in_child(own), draw_in_child(own));
}

CHILD_TEST(ForkedChildren, AcquireAMutexThatAParentThreadHeld) {
  detail::ForkSafeMutex mutex;
  std::latch is_locked(1);
  std::latch has_forked(1);
  const std::jthread owner([&] {
    const detail::ForkSafeLock lock(mutex);
    is_locked.count_down();
    has_forked.wait();
  });
  is_locked.wait();
  EXPECT_TRUE(passes_in_child([&] {
    EXPECT_TRUE(detail::ForkSafeLock(mutex).was_interrupted());
    EXPECT_FALSE(detail::ForkSafeLock(mutex).was_interrupted());
  }));
  has_forked.count_down();
  EXPECT_FALSE(detail::ForkSafeLock(mutex).was_interrupted());
}

/// Takes each of the library's locks.
void use_all_shared_state() {
  set_num_threads(2);
  EXPECT_EQ(Device("meta").str(), "meta");
  EXPECT_EQ(linear(ones({1, 500}), ones({1, 500})).item<int>(), 500);
  EXPECT_TRUE(run_large_ops());
  empty_cache();
}

TEST(Fork, DuringTheFirstCalls) {
  for (int delay_microseconds = 0; delay_microseconds < 1200; delay_microseconds += 40) {
    ASSERT_TRUE(passes_in_child([&] {
      std::atomic<bool> has_started{false};
      const std::jthread first_caller([&] {
        has_started = true;
        rand({1});
        use_all_shared_state();
      });
      while (!has_started) std::this_thread::yield();
      usleep(delay_microseconds);
      EXPECT_TRUE(passes_in_child([] {
        use_all_shared_state();
        EXPECT_TRUE(
            std::ranges::contains(registered_ops(), std::string_view("uniform"), &OpBase::name));
      }));
    })) << delay_microseconds;
  }
}

CHILD_TEST(Fork, WhileOtherThreadsChangeSettingsAndAllocate) {
  const std::jthread configuring([](const std::stop_token& stop) {
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      set_num_threads(2 + turn % 2);
      parallel_for(0, 8, 1, [](std::int64_t, std::int64_t) { cached_bytes(); });
    }
  });
  const std::jthread allocating([](const std::stop_token& stop) {
    while (!stop.stop_requested()) empty({1000}).resize_({100000});
  });
  for (int turn = 0; turn < 30; ++turn) ASSERT_TRUE(passes_in_child(use_all_shared_state));
}

CHILD_TEST(Fork, WithHostHandlersThatLockAndRunOps) {
  static std::mutex host_mutex;
  const auto finish = [] {
    host_mutex.unlock();
    EXPECT_TRUE(run_large_ops());
  };
  // Registered before Tenon's, these run between its prepare handlers and its others.
  pthread_atfork([] { host_mutex.lock(); }, finish, finish);
  set_num_threads(2);
  const std::jthread host_thread([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); usleep(100)) {
      const std::scoped_lock lock(host_mutex);
      EXPECT_TRUE(run_large_ops());
    }
  });
  for (int turn = 0; turn < 5; ++turn) ASSERT_TRUE(passes_in_child(use_all_shared_state));
}

TEST(Fork, InsideParallelFor) {
  for (const bool forks_on_worker : {false, true}) {
    EXPECT_TRUE(passes_in_child([&] {
      set_num_threads(2);
      std::atomic<pid_t> child{-1};
      try {
        run_on_each_pool_thread([&](bool is_worker) {
          if (is_worker == forks_on_worker) child = fork();
          while (child == -1) std::this_thread::yield();
          if (child != 0) return;
          alarm(60);
          if (!run_large_ops()) _exit(1);
        });
      } catch (const Error& error) {
        _exit(child == 0 && std::string_view(error.what()).contains("fork") && run_large_ops() ? 0
                                                                                               : 1);
      }
      if (child == 0) _exit(1);
      int status = -1;
      waitpid(child, &status, 0);
      EXPECT_EQ(status, 0);
    })) << forks_on_worker;
  }
}

}  // namespace
}  // namespace tenon::test
