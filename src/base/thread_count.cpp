#include <tenon/base/error.h>
#include <tenon/base/parallel.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "process_cpus.h"

namespace tenon {

namespace {

constexpr int kMaxThreads = 1024;

/// 0 until first use.
constinit std::atomic<int> thread_count{0};

/// The usable CPUs, or the first number in `OMP_NUM_THREADS` if that is lower. The variable belongs
/// to other libraries too, so an invalid value is ignored.
int get_default_thread_count() {
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const long openmp_count = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
  const int cpu_count = std::min(detail::ProcessCpus().count_usable(), kMaxThreads);
  return openmp_count >= 1 && openmp_count < cpu_count ? static_cast<int>(openmp_count) : cpu_count;
}

/// 0 if the variable is unset or empty.
int thread_count_from_environment() {
  const char* variable = std::getenv("TENON_NUM_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return 0;
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(variable, end, count).ptr != end || count < 1 || count > kMaxThreads) {
    fail("TENON_NUM_THREADS is \"{}\"; expected a number from 1 to {}", text, kMaxThreads);
  }
  return count;
}

[[gnu::cold, gnu::noinline]] int initialize_thread_count() {
  const int requested = thread_count_from_environment();
  int unset = 0;
  thread_count.compare_exchange_strong(unset,
                                       requested != 0 ? requested : get_default_thread_count());
  return thread_count;
}

}  // namespace

int get_num_threads() {
  if (const int count = thread_count.load(std::memory_order_relaxed); count != 0) return count;
  return initialize_thread_count();
}

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads) {
    fail("set_num_threads: expected 1 to {} threads, got {}", kMaxThreads, count);
  }
  thread_count = count;
}

}  // namespace tenon
