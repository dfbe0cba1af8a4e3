#pragma once

#include "../robustness/process.h"
#include "../support/checks.h"
#include "process_state.h"

/// Defines a test whose body runs in a forked child, unless `is_skipped`.
#define TENON_CHILD_TEST_UNLESS(is_skipped, suite, name)                            \
  void run_##suite##_##name();                                                      \
  TEST(suite, name) {                                                               \
    if (is_skipped) GTEST_SKIP() << "a sanitizer changes the process's memory use"; \
    EXPECT_TRUE(::tenon::test::passes_in_child(run_##suite##_##name));              \
  }                                                                                 \
  void run_##suite##_##name()

#define CHILD_TEST(suite, name) TENON_CHILD_TEST_UNLESS(false, suite, name)
#define UNSANITIZED_CHILD_TEST(suite, name) \
  TENON_CHILD_TEST_UNLESS(::tenon::test::kIsSanitized, suite, name)

namespace tenon::test {

/// Replaces the child with `program`, which is built from probe.cpp. Its exit status is the test's.
inline void exec_probe(const char* program, int expected_thread_count, int expected_cpu_count) {
  execl(program, program, std::to_string(expected_thread_count).c_str(),
        std::to_string(expected_cpu_count).c_str(), nullptr);
  FAIL() << "cannot execute " << program;
}

}  // namespace tenon::test
