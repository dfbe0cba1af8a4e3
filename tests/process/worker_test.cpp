#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <ctime>

#include "child.h"

namespace tenon::test {
namespace {

void set_flush_to_zero(bool is_enabled) {
  femode_t mode;
  fegetmode(&mode);
#ifdef __x86_64__
  constexpr unsigned kFlushBits = 0x8040;  // FTZ and DAZ
  unsigned& control = mode.__mxcsr;
#else
  constexpr unsigned kFlushBits = 1U << 24U;  // FPCR.FZ
  unsigned& control = mode;
#endif
  control = is_enabled ? control | kFlushBits : control & ~kFlushBits;
  fesetmode(&mode);
}

/// The bits of 2^-140, or 0 if it is flushed.
int compute_subnormal_bits(std::int64_t count) {
  const Tensor x = full({count}, 0x1p-70);
  const Tensor bits = (x * x).view(kInt);
  EXPECT_EQ(bits.min().item<int>(), bits.max().item<int>());
  return bits.max().item<int>();
}

CHILD_TEST(Workers, UseTheCallersFlushToZeroMode) {
  set_num_threads(3);
  // The pool starts with the mode on.
  for (const bool flushes : {true, false, true}) {
    set_flush_to_zero(flushes);
    const int expected = flushes ? 0 : 1 << 9;
    run_on_each_pool_thread([&](bool) { EXPECT_EQ(compute_subnormal_bits(1), expected); });
    EXPECT_EQ(compute_subnormal_bits(1 << 22), expected);
  }
}

CHILD_TEST(Workers, UseTheCallersRoundingMode) {
  set_num_threads(3);
  const Tensor one = ones({1});
  const Tensor small = full({1}, 0x1p-40);
  for (const int mode : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD}) {
    std::fesetround(mode);
    run_on_each_pool_thread([&](bool) {
      EXPECT_EQ(std::fegetround(), mode);
      EXPECT_EQ((one + small).item<float>() > 1, mode == FE_UPWARD);
      EXPECT_EQ((one - small).item<float>() < 1, mode == FE_DOWNWARD);
    });
  }
}

CHILD_TEST(Workers, BlockAsynchronousSignalsOnly) {
  sigset_t signals;
  sigemptyset(&signals);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  set_num_threads(3);
  run_on_each_pool_thread([](bool is_worker) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGCHLD, SIGUSR1, SIGRTMIN})
      EXPECT_EQ(sigismember(&blocked, signal) == 1, is_worker) << signal;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) EXPECT_EQ(sigismember(&blocked, signal), 0);
  });
  // A worker that received the signal would end the process.
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  kill(getpid(), SIGTERM);
  EXPECT_EQ(sigwaitinfo(&signals, nullptr), SIGTERM);
}

CHILD_TEST(Workers, IgnoreTheDefaultStackSize) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_setstacksize(&defaults, 128 << 10);
  ASSERT_EQ(pthread_setattr_default_np(&defaults), 0);
  set_num_threads(2);
  run_on_each_pool_thread([](bool is_worker) {
    if (!is_worker) return;
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    std::size_t stack_bytes = 0;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    pthread_attr_destroy(&attributes);
    EXPECT_GE(stack_bytes, 8 * kMiB);
    EXPECT_TRUE(run_large_ops());
  });
}

CHILD_TEST(Workers, StartOnlyWhenTheProcessLimitAllows) {
  constexpr uid_t kNobody = 65534;
  // Root is exempt from the limit. In a user namespace it is not, and the call may fail.
  if (geteuid() == 0) std::ignore = setuid(kNobody);
  rlimit original{};
  getrlimit(RLIMIT_NPROC, &original);
  set_soft_limit(RLIMIT_NPROC, 0);
  ASSERT_THROW(std::jthread([] {}), std::system_error);
  set_num_threads(4);
  EXPECT_TRUE(run_large_ops());
  EXPECT_EQ(count_threads(), 1);

  set_soft_limit(RLIMIT_NPROC, original.rlim_cur);
  while (count_threads() < 4) ASSERT_TRUE(run_large_ops());
}

UNSANITIZED_CHILD_TEST(Workers, StartAsFarAsTheirStacksFit) {
  const Tensor x = empty({1 << 20});
  set_soft_limit(RLIMIT_DATA, (read_status_field("VmData") << 10) + 20 * kMiB);
  set_num_threads(16);
  EXPECT_EQ(x.fill_(1).sum().item<int>(), 1 << 20);
  EXPECT_EQ(count_threads(), 3);
}

double get_cpu_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

CHILD_TEST(Workers, BeyondTheCpuCountLeaveShortJobsToTheCaller) {
  pin_to_current_cpu();
  set_num_threads(4);
  const pid_t caller = gettid();
  const Tensor x = ones({16, 1024});
  constexpr int kJobCount = 5000;
  std::atomic<int> worker_block_count{0};
  for (int job = 0; job < kJobCount; ++job) {
    parallel_for(0, 16, 1, [&](std::int64_t first, std::int64_t last) {
      x.slice(0, first, last).mul_(1);
      if (gettid() != caller) ++worker_block_count;
    });
  }
  EXPECT_LT(worker_block_count, 16 * kJobCount / 10);
  // Workers that polled would each get as much of the CPU as the caller.
  EXPECT_LT(get_cpu_seconds(CLOCK_PROCESS_CPUTIME_ID),
            1.5 * get_cpu_seconds(CLOCK_THREAD_CPUTIME_ID));
}

CHILD_TEST(Workers, ThatAreBlockedLetTheCallerSleep) {
  set_num_threads(2);
  const auto is_caller_sleeping = [] {
    std::string status;
    std::getline(std::ifstream("/proc/self/stat"), status);
    return status.contains(") S ");
  };
  std::atomic<bool> has_slept{false};
  run_on_each_pool_thread([&](bool is_worker) {
    while (is_worker && !has_slept) has_slept = is_caller_sleeping();
  });
  EXPECT_TRUE(has_slept);
}

CHILD_TEST(Workers, TakeTheSchedulingPolicyOfTheMainThread) {
  set_num_threads(2);
  const int expected = sched_getscheduler(0);
  std::thread([] {
    const sched_param parameters{};
    ASSERT_EQ(pthread_setschedparam(pthread_self(), SCHED_BATCH, &parameters), 0);
    EXPECT_TRUE(run_large_ops());
  }).join();
  run_on_each_pool_thread([&](bool) { EXPECT_EQ(sched_getscheduler(0), expected); });
}

UNSANITIZED_CHILD_TEST(Workers, DeferTheCancellationOfTheirCaller) {
  set_num_threads(2);
  static std::atomic<int> finished_count{0};
  const auto cancel_self = [](void*) -> void* {
    pthread_cancel(pthread_self());
    run_on_each_pool_thread([](bool) {
      pthread_testcancel();
      ++finished_count;
    });
    pthread_testcancel();
    return nullptr;
  };
  EXPECT_TRUE(run_large_ops());
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, nullptr, cancel_self, nullptr), 0);
  void* result = nullptr;
  pthread_join(thread, &result);
  EXPECT_EQ(result, PTHREAD_CANCELED);
  EXPECT_EQ(finished_count, 2);
}

}  // namespace
}  // namespace tenon::test
