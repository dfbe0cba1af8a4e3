#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

namespace tenon::test {

/// Whether `body` ends a forked child, or returns in one, with no failed expectation. A child that
/// hangs is ended after a minute.
inline testing::AssertionResult passes_in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    const int failures = result.total_part_count();
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(result.total_part_count() > failures ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child's wait status is " << status;
}

}  // namespace tenon::test
