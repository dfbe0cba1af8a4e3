#include "../../src/base/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace tenon::test {
namespace {

/// A temporary directory that stands for the root of the file system.
class CgroupQuota : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_directory_); }

  void write_file(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_directory_ / path).parent_path());
    std::ofstream(root_directory_ / path) << text << '\n';
  }
  std::optional<int> read_quota() const { return detail::read_cgroup_cpu_quota(root_directory_); }

 private:
  std::filesystem::path root_directory_ =
      std::filesystem::temp_directory_path() / ("tenon-cgroup-" + std::to_string(getpid()));
};

TEST_F(CgroupQuota, IsAbsentWithoutFiles) { EXPECT_EQ(read_quota(), std::nullopt); }

TEST_F(CgroupQuota, V2RoundsUpAndIgnoresInvalidValues) {
  write_file("proc/self/cgroup", "0::/");
  write_file("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 none rw");
  const std::pair<const char*, std::optional<int>> cases[] = {{"200000 100000", 2},
                                                              {"250000 100000", 3},
                                                              {"1000 100000", 1},
                                                              {"max 100000", {}},
                                                              {"100000 0", {}},
                                                              {"100000", {}},
                                                              {"", {}},
                                                              {"9223372036854775807 1", {}}};
  for (const auto& [text, expected] : cases) {
    write_file("sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(read_quota(), expected) << text;
  }
}

TEST_F(CgroupQuota, V2TakesTheSmallestAncestor) {
  write_file("proc/self/cgroup", "0::/pod/container:1/task");
  write_file("proc/self/mountinfo", R"(30 25 0:26 / /my\040cgroups rw - cgroup2 cgroup2 rw)");
  write_file("my cgroups/pod/cpu.max", "300000 100000");
  write_file("my cgroups/pod/container:1/cpu.max", "800000 100000");
  write_file("my cgroups/pod/container:1/task/cpu.max", "max 100000");
  write_file("my cgroups/pod/sibling/cpu.max", "100000 100000");
  EXPECT_EQ(read_quota(), 3);
}

TEST_F(CgroupQuota, V1UsesTheCpuControllersMount) {
  write_file("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/");
  write_file("proc/self/mountinfo",
             "31 25 0:27 /docker/abc /cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "32 25 0:28 /docker/ab /cgroup/prefix ro - cgroup cgroup rw,cpu,cpuacct\n"
             "33 25 0:28 /docker/abc /cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
             "34 25 0:29 / /cgroup/unified rw - cgroup2 cgroup2 rw");
  for (const std::string mount : {"cpuset", "prefix", "cpu,cpuacct"}) {
    write_file("cgroup/" + mount + "/cpu.cfs_period_us", "50000");
    write_file("cgroup/" + mount + "/cpu.cfs_quota_us", "50000");
  }
  write_file("cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(read_quota(), 4);
  write_file("cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(read_quota(), std::nullopt);
}

TEST_F(CgroupQuota, IgnoresAMountThatDoesNotContainTheProcess) {
  write_file("proc/self/cgroup", "0::/../outside");
  write_file("proc/self/mountinfo", "30 25 0:26 / /cgroup rw - cgroup2 cgroup2 rw");
  write_file("cgroup/cpu.max", "100000 100000");
  EXPECT_EQ(read_quota(), std::nullopt);
}

}  // namespace
}  // namespace tenon::test
