#include <sstream>
#include <vector>

#include "program_test.h"

namespace {

using Classifier = examples::ProgramTest;

TEST_F(Classifier, LossFallsAndNewPointsAreClassified) {
  const Outcome outcome = run("classifier");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  std::vector<double> losses;
  double accuracy = 0;
  std::istringstream lines(outcome.output);
  for (std::string line; std::getline(lines, line);) {
    const double number = std::stod(line.substr(line.rfind(' ')));
    if (line.starts_with("step")) losses.push_back(number);
    if (line.starts_with("accuracy")) accuracy = number;
  }
  ASSERT_GT(losses.size(), 2U);
  EXPECT_LT(losses.back(), losses.front() / 5);
  EXPECT_GT(accuracy, 0.9);
}

}  // namespace
