#include <gtest/gtest.h>

#include "tier.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  testing::InitGoogleTest(&argc, argv);
  return tenon::test::lacks_requested_tier() ? tenon::test::kSkipped : RUN_ALL_TESTS();
}
