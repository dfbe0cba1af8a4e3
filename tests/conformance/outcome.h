#pragma once

#include <iosfwd>

#include "cases.h"

namespace conformance {

/// What one trial of a case gave.
struct Outcome {
  /// Empty unless it threw.
  std::string error;
  std::string arguments;
  /// The place in `kDtypes`.
  int dtype = 0;
  Sizes sizes;
  /// In row-major order.
  std::vector<long double> values;
};

Outcome run_trial(const Case& of, int trial, bool widened);

void write(std::ostream& stream, const Outcome& outcome);
Outcome read(std::istream& stream);

}  // namespace conformance
