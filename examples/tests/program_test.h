#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "../files.h"

namespace examples {

/// Runs the example programs in a folder that lasts for one test.
class ProgramTest : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string output;
    std::string errors;
  };

  ProgramTest() { std::filesystem::create_directory(folder_); }
  ~ProgramTest() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& folder() const { return folder_; }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  /// `command` is for the shell, and starts with an example's name.
  Outcome run(const std::string& command) const {
    const std::string line =
        "cd '" + folder_ + "' && '" EXAMPLE_PROGRAMS "'/" + command + " >output 2>errors";
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    return {WEXITSTATUS(status), read_file(path("output")), read_file(path("errors"))};
  }

  void expect_refusal(const std::string& command, const std::string& reason) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_EQ(outcome.output, "") << command;
    EXPECT_EQ(std::count(outcome.errors.begin(), outcome.errors.end(), '\n'), 1) << outcome.errors;
    EXPECT_TRUE(outcome.errors.contains(reason)) << outcome.errors;
  }

 private:
  std::string folder_ = testing::TempDir() + "tenon_example_" + std::to_string(getpid());
};

}  // namespace examples
