#pragma once

#include <pthread.h>
#include <sched.h>

namespace tenon::detail {

/// The CPUs that this process may use, even if the calling thread is pinned to fewer.
///
/// Linux has an affinity mask per thread and none per process. This is the union of the masks of
/// all threads and of the host's OpenMP places, so it respects `taskset` and cpusets.
class ProcessCpus {
 public:
  ProcessCpus() noexcept;

  /// How many threads can run at once: the number of CPUs, or the cgroup's quota if that is lower.
  int count_usable() const noexcept;
  /// Lets `thread` run on all of the CPUs, if the system permits it.
  void set_affinity(pthread_t thread) const noexcept;

 private:
  void add_thread_affinity(pid_t thread_id);
  void add_openmp_places();

  /// Linux supports up to 8,192 CPUs.
  cpu_set_t mask_[8192 / CPU_SETSIZE] = {};
};

}  // namespace tenon::detail
