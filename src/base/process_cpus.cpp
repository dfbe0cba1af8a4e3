#include "process_cpus.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "cgroup.h"

namespace tenon::detail {

// Null unless the host links an OpenMP runtime. The names differ from <omp.h>'s, whose exception
// specifications vary by compiler.
[[gnu::weak]] int get_openmp_place_count() asm("omp_get_num_places");
[[gnu::weak]] int get_openmp_place_size(int place) asm("omp_get_place_num_procs");
[[gnu::weak]] void get_openmp_place_cpus(int place, int* cpus) asm("omp_get_place_proc_ids");

ProcessCpus::ProcessCpus() noexcept {
  add_thread_affinity(0);
  add_thread_affinity(getpid());
  if (DIR* threads = opendir("/proc/self/task")) {
    while (const dirent* entry = readdir(threads)) {
      pid_t thread_id = 0;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), thread_id);
      if (thread_id != 0) add_thread_affinity(thread_id);
    }
    closedir(threads);
  }
  add_openmp_places();
}

void ProcessCpus::add_thread_affinity(pid_t thread_id) {
  decltype(mask_) affinity = {};
  if (sched_getaffinity(thread_id, sizeof affinity, affinity) == 0)
    CPU_OR_S(sizeof mask_, mask_, mask_, affinity);
}

/// OpenMP pins the main thread before `main`. Only its places record the initial mask.
void ProcessCpus::add_openmp_places() {
  // A query may initialise the runtime, so there is none unless binding was requested.
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  const char* const variables[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                   "KMP_AFFINITY"};
  if (get_openmp_place_count == nullptr || get_openmp_place_size == nullptr ||
      get_openmp_place_cpus == nullptr || std::ranges::none_of(variables, is_set)) {
    return;
  }
  for (int place = 0; place < get_openmp_place_count(); ++place) {
    const int size = get_openmp_place_size(place);
    const std::unique_ptr<int[]> cpus(new (std::nothrow) int[size]);
    if (cpus == nullptr) return;
    get_openmp_place_cpus(place, cpus.get());
    for (int i = 0; i < size; ++i) CPU_SET_S(cpus[i], sizeof mask_, mask_);
  }
}

int ProcessCpus::count_usable() const noexcept {
  int count = CPU_COUNT_S(sizeof mask_, mask_);
  // A sandbox may refuse `sched_getaffinity`.
  if (count == 0) count = std::max(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), 1);
  try {
    return count == 1 ? 1 : std::min(count, read_cgroup_cpu_quota().value_or(count));
  } catch (const std::bad_alloc&) {
    return count;
  }
}

void ProcessCpus::set_affinity(pthread_t thread) const noexcept {
  pthread_setaffinity_np(thread, sizeof mask_, mask_);
}

}  // namespace tenon::detail
