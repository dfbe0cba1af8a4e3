#pragma once

#include "harness.h"

namespace bench {

/// The bytes per element that a case must read from each input and write.
struct Traffic {
  int first = 0;
  int second = 0;
  int written = 0;
  /// Whether the output is the first input.
  bool in_place = false;
};

/// Adds plain loops with that traffic over `count` elements, as `limit:NAME` and, with stores that
/// bypass the caches, `streamed-limit:NAME`.
void add_limit(const std::string& name, Traffic traffic, std::int64_t count);

/// Adds `limit:NAME`, a loop that does nothing but this many multiply-adds.
void add_fma_limit(const std::string& name, double multiply_adds, int element_bytes);

}  // namespace bench
