// Writes libtorch's outcome of each trial to a file: as drawn, then with float64 inputs.

#include <fstream>

#include "outcome.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  std::ofstream file(argv[1], std::ios::binary);
  for (const conformance::Case& each : conformance::all_cases()) {
    for (int trial = 0; trial < conformance::kTrials; ++trial) {
      for (const bool widened : {false, true}) write(file, run_trial(each, trial, widened));
    }
  }
  return file.flush() ? 0 : 1;
}
