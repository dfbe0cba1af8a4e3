#pragma once

#include <pthread.h>
#include <tenon/base/parallel.h>

#include <cfenv>
#include <chrono>
#include <exception>
#include <vector>

#include "futex.h"

namespace tenon::detail {

/// How long a worker polls for the next job before it sleeps.
inline constexpr std::chrono::microseconds kWorkerSpinTimeout{100};

/// Worker threads that help one calling thread at a time to run a range of blocks.
///
/// A sleeping worker takes tens of microseconds to wake, so the caller never waits for one to
/// start. Each thread begins with its own partition of the blocks, which keeps the same data in the
/// same core's cache from job to job, and then claims what is left of the other partitions.
///
/// Only as many threads as there are usable CPUs have a partition and poll for jobs. Any others are
/// surplus workers, which join only jobs that run for over a millisecond.
class ThreadPool {
 public:
  /// `thread_count` includes the caller. The pool works even if no worker can start.
  explicit ThreadPool(int thread_count);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int get_thread_count() const { return static_cast<int>(threads_.size()); }
  /// True in a forked child, which has none of the workers and must not use or destroy the pool.
  bool is_inherited() const;

  /// Has the contract of `parallel_for`. The range holds at least two grains.
  void run(std::int64_t begin, std::int64_t end, std::int64_t grain, RangeFunction call,
           const void* body);

 private:
  using Clock = std::chrono::steady_clock;
  struct Job;

  /// Thread 0 is the caller, which uses only the partition.
  struct Thread {
    /// The unclaimed blocks of this thread's partition.
    alignas(64) std::atomic<std::int64_t> next_block{0};
    std::int64_t end_block = 0;
    alignas(64) FutexWord state{0};
    /// When this worker joined its last job.
    alignas(64) std::atomic<Clock::time_point> join_time{};
    pthread_t handle{};
    ThreadPool* pool = nullptr;
  };

  void start_workers();
  void wake_worker(int index);
  void run_blocks(Job& job, int index);
  void wait_for_workers(const Job& job);
  bool spin_until_workers_finish(const Job& job) const;

  void run_worker(int index);
  void join_job(int index);
  std::uint32_t poll_for_jobs(int index);
  std::uint32_t watch_for_long_jobs(int index);

  /// Null between jobs. The job is on the caller's stack.
  alignas(64) std::atomic<Job*> job_{nullptr};
  std::atomic<std::uint32_t> job_sequence_{0};
  /// Where the caller was running when it started the last job.
  std::atomic<int> caller_cpu_{-1};
  /// The number of workers that may be using `job_`, plus `kCallerIsWaiting`.
  FutexWord active_worker_count_{0};

  alignas(64) std::vector<Thread> threads_;
  const std::uint32_t fork_generation_;
  /// The threads that exist, the caller included.
  std::atomic<int> started_count_{1};
  /// The threads from this index on are surplus workers.
  int usable_cpu_count_;
  /// The last job that the surplus workers were asked to join.
  std::atomic<std::uint32_t> long_job_sequence_{0};
  /// When to try again to start the workers that could not start.
  Clock::time_point retry_time_;
};

}  // namespace tenon::detail
