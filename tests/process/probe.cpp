// A program for the settings that take effect before `main`. Its arguments are the expected default
// thread count, and the expected number of CPUs in each worker's affinity mask. 0 skips a check.

#include <cstdio>

#include "process_state.h"

namespace tenon::test {
namespace {

void check(bool condition, const char* expectation) {
  if (condition) return;
  std::fprintf(stderr, "expected %s\n", expectation);
  std::_Exit(1);
}

void run_checks(int expected_thread_count, int expected_cpu_count) {
  check(kIsSanitized || get_mapped_bytes() < 128 * kMiB, "no large reservation before main");
  check(ones({3}).sum().item<int>() == 3, "a sum of 3");
  check(count_threads() == 1, "no thread before the first large op");
#ifdef _OPENMP
#pragma omp parallel num_threads(1)
  check(count_affinity_cpus() == 1, "OpenMP to pin the main thread");
#endif
  check(expected_thread_count == 0 || get_num_threads() == expected_thread_count,
        "another default thread count");
  check(run_large_ops(), "the result of the large ops");
  const Tensor large = ones({16 << 20});
  check((large + large).sum().item<int>() == 32 << 20, "a sum of 2^25");
  if (expected_cpu_count == 0) return;
  set_num_threads(2);
  run_on_each_pool_thread([&](bool is_worker) {
    check(!is_worker || count_affinity_cpus() == expected_cpu_count, "another worker affinity");
  });
}

}  // namespace
}  // namespace tenon::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) return 2;
  tenon::test::run_checks(std::stoi(argv[1]), std::stoi(argv[2]));
}
