#include "thread_pool.h"

#include <sched.h>
#include <sys/resource.h>
#include <tenon/base/error.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "fork.h"
#include "process_cpus.h"

namespace tenon {

namespace {

constinit thread_local bool is_running_blocks = false;

/// The values of `ThreadPool::Thread::state`.
constexpr std::uint32_t kWorkerSleeping = 0;
constexpr std::uint32_t kWorkerAwake = 1;
constexpr std::uint32_t kWorkerStopping = 2;

constexpr std::uint32_t kCallerIsWaiting = 1U << 31U;

/// The usual default, which `ulimit -s` and `pthread_setattr_default_np` do not change here.
constexpr std::size_t kWorkerStackBytes = std::size_t{8} << 20U;

/// Workers may take a quarter of `RLIMIT_AS`. Each needs its stack, and glibc reserves an arena for
/// each thread that calls `malloc`.
rlim_t get_max_worker_count() {
  constexpr rlim_t kArenaBytes = rlim_t{64} << 20U;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return address_space.rlim_cur / 4 / (kWorkerStackBytes + kArenaBytes);
}

/// Starts a thread that blocks every signal but those that its own instructions can raise, so that
/// the host's handlers and `sigwait` keep receiving them. Returns false on failure.
bool start_worker_thread(pthread_t& handle, void* (*function)(void*), void* argument) {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&blocked, signal);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
  sigset_t caller_mask;
  pthread_sigmask(SIG_SETMASK, &blocked, &caller_mask);
  const bool has_started = pthread_create(&handle, &attributes, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &caller_mask, nullptr);
  pthread_attr_destroy(&attributes);
  return has_started;
}

/// A new thread inherits the policy of whichever thread starts the pool, which may be idle or
/// real-time. Without the privilege to change that, the worker keeps it.
void copy_main_thread_scheduling(pthread_t handle) {
  sched_param parameters{};
  if (sched_getparam(getpid(), &parameters) == 0)
    pthread_setschedparam(handle, sched_getscheduler(getpid()), &parameters);
}

}  // namespace

bool in_parallel_region() { return is_running_blocks; }

namespace detail {

/// One `parallel_for` call, divided into blocks of equal length.
struct alignas(64) ThreadPool::Job {
  std::int64_t begin;
  std::int64_t block_length;
  /// This many blocks at the start are longer by 1.
  std::int64_t long_block_count;
  RangeFunction call;
  const void* body;
  /// The caller's rounding mode, flush-to-zero flags and trap mask.
  femode_t floating_point_mode;
  int partition_count;
  std::atomic<bool> has_failed{false};
  std::atomic<bool> has_surplus_workers{false};
  std::exception_ptr error;

  std::int64_t get_block_start(std::int64_t block) const {
    return begin + block_length * block + std::min(block, long_block_count);
  }

  void run_block(std::int64_t block) noexcept {
    if (has_failed.load(std::memory_order_relaxed)) return;
    try {
      call(body, get_block_start(block), get_block_start(block + 1));
    } catch (...) {
      if (!has_failed.exchange(true)) error = std::current_exception();
    }
  }
};

ThreadPool::ThreadPool(int thread_count)
    : threads_(thread_count),
      fork_generation_(get_fork_generation()),
      usable_cpu_count_(ProcessCpus().count_usable()) {}

ThreadPool::~ThreadPool() {
  for (int index = 1; index < started_count_; ++index) {
    threads_[index].state = kWorkerStopping;
    wake_futex(threads_[index].state);
  }
  for (int index = 1; index < started_count_; ++index)
    pthread_join(threads_[index].handle, nullptr);
}

bool ThreadPool::is_inherited() const { return fork_generation_ != get_fork_generation(); }

void ThreadPool::start_workers() {
  constexpr std::chrono::seconds kRetryInterval{1};
  if (Clock::now() < retry_time_) return;
  const auto enter = [](void* argument) -> void* {
    const auto* thread = static_cast<Thread*>(argument);
    pthread_setname_np(pthread_self(), "tenon-worker");
    thread->pool->run_worker(static_cast<int>(thread - thread->pool->threads_.data()));
    return nullptr;
  };
  const ProcessCpus cpus;
  const auto count =
      static_cast<int>(std::min<rlim_t>(threads_.size(), get_max_worker_count() + 1));
  for (; started_count_ < count; ++started_count_) {
    Thread& thread = threads_[started_count_];
    thread.pool = this;
    if (!start_worker_thread(thread.handle, enter, &thread)) break;
    cpus.set_affinity(thread.handle);
    copy_main_thread_scheduling(thread.handle);
  }
  retry_time_ = Clock::now() + kRetryInterval;
}

void ThreadPool::run(std::int64_t begin, std::int64_t end, std::int64_t grain, RangeFunction call,
                     const void* body) {
  constexpr std::int64_t kBlocksPerThread = 8;
  if (started_count_ < get_thread_count()) start_workers();
  const int thread_count = started_count_;
  const std::int64_t length = end - begin;
  std::int64_t block_count =
      std::min(length / std::max<std::int64_t>(grain, 1), thread_count * kBlocksPerThread);
  const auto useful_count = static_cast<int>(std::min<std::int64_t>(block_count, thread_count));
  const int partition_count = std::min(useful_count, usable_cpu_count_);
  if (block_count < length) block_count -= block_count % partition_count;
  Job job{
      begin, length / block_count, length % block_count, call, body, {}, partition_count, {}, {},
      {}};
  fegetmode(&job.floating_point_mode);
  std::int64_t first_block = 0;
  for (int index = 0; index < partition_count; ++index) {
    threads_[index].next_block.store(first_block, std::memory_order_relaxed);
    threads_[index].end_block = first_block = block_count * (index + 1) / partition_count;
  }

  caller_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
  job_.store(&job, std::memory_order_release);
  ++job_sequence_;
  // The first surplus worker wakes the others.
  for (int index = 1; index < std::min(useful_count, partition_count + 1); ++index)
    wake_worker(index);
  run_blocks(job, 0);
  job_ = nullptr;
  if (active_worker_count_ != 0) wait_for_workers(job);
  if (job.error) std::rethrow_exception(job.error);
}

void ThreadPool::wake_worker(int index) {
  FutexWord& state = threads_[index].state;
  std::uint32_t expected = kWorkerSleeping;
  if (state == expected && state.compare_exchange_strong(expected, kWorkerAwake)) wake_futex(state);
}

void ThreadPool::run_blocks(Job& job, int index) {
  is_running_blocks = true;
  int partition = index % job.partition_count;
  for (int step = 0; step < job.partition_count; ++step, ++partition) {
    if (partition == job.partition_count) partition = 0;
    const std::int64_t end = threads_[partition].end_block;
    std::atomic<std::int64_t>& next_block = threads_[partition].next_block;
    while (next_block.load(std::memory_order_relaxed) < end) {
      const std::int64_t block = next_block.fetch_add(1, std::memory_order_relaxed);
      if (block < end) job.run_block(block);
    }
  }
  is_running_blocks = false;
}

void ThreadPool::wait_for_workers(const Job& job) {
  if (spin_until_workers_finish(job)) return;
  if (is_inherited())
    fail("parallel_for: the body called fork, and the child lacks the other threads' results");
  for (std::uint32_t count = active_worker_count_ |= kCallerIsWaiting; count != kCallerIsWaiting;
       count = active_worker_count_) {
    wait_on_futex(active_worker_count_, count);
  }
  active_worker_count_ &= ~kCallerIsWaiting;
}

/// Returns false on a timeout. A running worker finishes its block within about the time that the
/// job has taken so far. One that does not is probably descheduled, and may need the caller's CPU.
bool ThreadPool::spin_until_workers_finish(const Job& job) const {
  constexpr std::chrono::microseconds kMinSpinTime{20};
  constexpr std::chrono::microseconds kMaxSpinTime{2000};
  const auto poll = [this] {
    constexpr int kPollCount = 4096;
    for (int i = 0; i < kPollCount; ++i) {
      if (active_worker_count_ == 0) return true;
    }
    return false;
  };
  if (poll()) return true;
  if (job.has_surplus_workers.load(std::memory_order_relaxed)) return false;
  Clock::time_point start_time;
  for (int index = 1; index < job.partition_count; ++index)
    start_time = std::max(start_time, threads_[index].join_time.load(std::memory_order_relaxed));
  const Clock::time_point now = Clock::now();
  const Clock::time_point deadline =
      now + std::min<Clock::duration>(kMinSpinTime + (now - start_time), kMaxSpinTime);
  while (Clock::now() < deadline) {
    if (poll()) return true;
  }
  return false;
}

void ThreadPool::run_worker(int index) {
  FutexWord& state = threads_[index].state;
  // If a body calls `fork` on this thread, the child ends when the thread does.
  while (state != kWorkerStopping && !is_inherited()) {
    if (state == kWorkerSleeping) {
      wait_on_futex(state, kWorkerSleeping);
      continue;
    }
    const auto& sequence = index <= usable_cpu_count_ ? job_sequence_ : long_job_sequence_;
    std::uint32_t last_sequence = sequence;
    if (index < usable_cpu_count_) {
      last_sequence = poll_for_jobs(index);
    } else if (index == usable_cpu_count_) {
      last_sequence = watch_for_long_jobs(index);
    } else {
      join_job(index);
    }
    std::uint32_t expected = kWorkerAwake;
    state.compare_exchange_strong(expected, kWorkerSleeping);
    // A job that started just before that found this worker awake, and did not wake it.
    if (sequence != last_sequence) wake_worker(index);
  }
}

void ThreadPool::join_job(int index) {
  ++active_worker_count_;
  if (Job* job = job_) {
    if (index >= usable_cpu_count_) job->has_surplus_workers.store(true, std::memory_order_relaxed);
    fesetmode(&job->floating_point_mode);
    run_blocks(*job, index);
  }
  if (--active_worker_count_ == kCallerIsWaiting) wake_futex(active_worker_count_);
}

/// Joins each job until none starts for `kWorkerSpinTimeout`. Returns the last sequence number.
std::uint32_t ThreadPool::poll_for_jobs(int index) {
  std::uint32_t last_sequence = job_sequence_ - 1;
  Clock::time_point now = Clock::now();
  for (Clock::time_point deadline = now + kWorkerSpinTimeout; now < deadline; now = Clock::now()) {
    const std::uint32_t sequence = job_sequence_;
    if (sequence == last_sequence) continue;
    last_sequence = sequence;
    threads_[index].join_time.store(now, std::memory_order_relaxed);
    if (job_.load(std::memory_order_relaxed) != nullptr) join_job(index);
    if (const int cpu = sched_getcpu(); cpu >= 0 && cpu == caller_cpu_) {
      // The other CPUs are busy, and polling would take this one from the caller. The state stays
      // awake, which saves the caller a system call per job.
      constexpr timespec kBackoffInterval{0, 500'000};
      wait_on_futex(threads_[index].state, kWorkerAwake, &kBackoffInterval);
      break;
    }
    deadline = Clock::now() + kWorkerSpinTimeout;
  }
  return last_sequence;
}

/// Sleeps in intervals until one passes with no new job. If the last job is then still running, all
/// surplus workers join it. Returns its sequence number.
std::uint32_t ThreadPool::watch_for_long_jobs(int index) {
  constexpr timespec kInterval{0, 1'000'000};
  std::uint32_t last_sequence = 0;
  do {
    last_sequence = job_sequence_;
    wait_on_futex(threads_[index].state, kWorkerAwake, &kInterval);
  } while (job_sequence_ != last_sequence);
  if (job_ != nullptr) {
    long_job_sequence_ = last_sequence;
    for (int other = index + 1; other < started_count_; ++other) wake_worker(other);
    join_job(index);
  }
  return last_sequence;
}

}  // namespace detail

}  // namespace tenon
