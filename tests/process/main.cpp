// Calls ops only in child processes, so that each test starts with Tenon uninitialised.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/tier.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  testing::InitGoogleTest(&argc, argv);
  unsetenv("TENON_NUM_THREADS");
  unsetenv("OMP_NUM_THREADS");
  const pid_t child = fork();
  if (child == 0) _exit(tenon::test::lacks_requested_tier() ? tenon::test::kSkipped : 0);
  int status = -1;
  waitpid(child, &status, 0);
  if (status == 0) return RUN_ALL_TESTS();
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
