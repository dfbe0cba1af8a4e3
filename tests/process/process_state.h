#pragma once

// Reads and restricts the state of the calling process.

#include <sched.h>
#include <sys/resource.h>
#include <tenon/tenon.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

namespace tenon::test {

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

inline constexpr std::int64_t kMiB = 1 << 20;

/// The number after `field` in /proc/self/status.
inline std::int64_t read_status_field(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field + ":")) return std::stoll(line.substr(field.size() + 1));
  }
  fail("/proc/self/status has no field {}", field);
}

inline std::int64_t get_mapped_bytes() { return read_status_field("VmSize") << 10; }
inline std::int64_t get_resident_bytes() { return read_status_field("VmRSS") << 10; }
inline std::int64_t count_threads() { return read_status_field("Threads"); }

/// A joined thread may be counted for a moment longer. The child's alarm is the timeout.
inline void wait_until_thread_count_is(std::int64_t expected) {
  while (count_threads() != expected) std::this_thread::yield();
}

inline void set_soft_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = value;
  if (setrlimit(resource, &limit) != 0) fail("setrlimit({}, {}) failed", resource, value);
}

/// Allows `free_bytes` more address space than is mapped now.
inline void limit_address_space(std::int64_t free_bytes) {
  set_soft_limit(RLIMIT_AS, get_mapped_bytes() + free_bytes);
}

inline int count_affinity_cpus() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

inline void pin_to_current_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) fail("sched_setaffinity failed");
}

/// Calls `body(is_worker)` once on each of the pool's threads, the caller included.
inline void run_on_each_pool_thread(const std::function<void(bool)>& body) {
  const int thread_count = get_num_threads();
  const pid_t caller = gettid();
  std::atomic<int> arrived_count{0};
  parallel_for(0, thread_count, 1, [&](std::int64_t, std::int64_t) {
    for (++arrived_count; arrived_count < thread_count;) std::this_thread::yield();
    body(gettid() != caller);
  });
}

/// Runs ops that use the pool, the cache and the default generator.
inline bool run_large_ops() { return (rand({1 << 20}) < 1).sum().item<int>() == 1 << 20; }

}  // namespace tenon::test
