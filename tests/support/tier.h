#pragma once

#include <tenon/dispatch/op.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace tenon::test {

/// The exit code of a program that was asked for a tier that this CPU lacks.
inline constexpr int kSkipped = 77;

/// Also prints the tier in use.
inline bool lacks_requested_tier() {
  const char* wanted = std::getenv("TENON_ISA");
  std::cout << "tier: " << cpu_tier() << '\n' << std::flush;
  return wanted != nullptr && std::string_view(wanted) != cpu_tier();
}

}  // namespace tenon::test
