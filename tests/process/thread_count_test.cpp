#include "../../src/base/cgroup.h"
#include "child.h"

namespace tenon::test {
namespace {

int count_usable_cpus() {
  const int cpu_count = count_affinity_cpus();
  return std::min(cpu_count, detail::read_cgroup_cpu_quota().value_or(cpu_count));
}

CHILD_TEST(DefaultThreadCount, IsTheUsableCpusAndNoThreadStartsEarly) {
  exec_probe(TENON_TEST_PROBE, count_usable_cpus(), count_affinity_cpus());
}

TEST(DefaultThreadCount, IsAtMostOmpNumThreads) {
  const int cpu_count = count_usable_cpus();
  const std::pair<const char*, int> cases[] = {
      {"1", 1},          {" 1,4", 1},          {"", cpu_count},    {"0", cpu_count},
      {"-2", cpu_count}, {"99999", cpu_count}, {"many", cpu_count}};
  for (const auto& [value, expected] : cases) {
    EXPECT_TRUE(passes_in_child([&] {
      setenv("OMP_NUM_THREADS", value, 1);
      EXPECT_EQ(get_num_threads(), expected);
    })) << value;
  }
}

CHILD_TEST(DefaultThreadCount, PrefersTenonNumThreads) {
  setenv("OMP_NUM_THREADS", "1", 1);
  setenv("TENON_NUM_THREADS", "3", 1);
  EXPECT_EQ(get_num_threads(), 3);
}

void expect_pool_on_all_cpus(int thread_count, int cpu_count) {
  pin_to_current_cpu();
  EXPECT_TRUE(run_large_ops());
  EXPECT_EQ(get_num_threads(), thread_count);
  set_num_threads(3);
  run_on_each_pool_thread(
      [&](bool is_worker) { EXPECT_EQ(count_affinity_cpus(), is_worker ? cpu_count : 1); });
}

CHILD_TEST(DefaultThreadCount, IgnoresThePinningOfTheFirstCaller) {
  std::jthread(expect_pool_on_all_cpus, count_usable_cpus(), count_affinity_cpus()).join();
}

CHILD_TEST(DefaultThreadCount, IgnoresThePinningOfTheMainThread) {
  const std::jthread unpinned([](const std::stop_token& stop) {
    while (!stop.stop_requested()) usleep(1000);
  });
  expect_pool_on_all_cpus(count_usable_cpus(), count_affinity_cpus());
}

CHILD_TEST(DefaultThreadCount, RespectsTaskset) {
  pin_to_current_cpu();
  exec_probe(TENON_TEST_PROBE, 1, 1);
}

#ifdef TENON_TEST_OPENMP_PROBE
TEST(DefaultThreadCount, IgnoresOmpProcBindButRespectsTaskset) {
  for (const bool uses_taskset : {false, true}) {
    EXPECT_TRUE(passes_in_child([&] {
      if (uses_taskset) pin_to_current_cpu();
      setenv("OMP_PROC_BIND", "true", 1);
      setenv("OMP_PLACES", "threads", 1);
      exec_probe(TENON_TEST_OPENMP_PROBE, count_usable_cpus(), count_affinity_cpus());
    })) << uses_taskset;
  }
}
#endif

}  // namespace
}  // namespace tenon::test
