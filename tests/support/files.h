#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace tenon::test {

namespace fs = std::filesystem;

/// A file that make_data.py wrote.
inline fs::path data_path(const std::string& name) { return fs::path(TENON_TEST_DATA) / name; }

inline std::string contents(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

/// A test with an empty folder of its own.
class FileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  /// Returns `file`, which now has these bytes.
  const fs::path& written(const std::string& bytes) const {
    fs::remove(file);
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }
  std::ptrdiff_t files_in_folder() const {
    return std::distance(fs::directory_iterator(folder), {});
  }

  fs::path folder = fs::temp_directory_path() / ("tenon-files-" + std::to_string(getpid()));
  fs::path file = folder / "tensor.npy";
};

}  // namespace tenon::test
