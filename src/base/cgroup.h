#pragma once

#include <optional>
#include <string>

namespace tenon::detail {

/// The smallest CPU quota of this process's cgroup and its ancestors, v1 or v2, rounded up to whole
/// CPUs. Empty if there is none or it cannot be read. Every path is prefixed with `root_directory`.
std::optional<int> read_cgroup_cpu_quota(const std::string& root_directory = "");

}  // namespace tenon::detail
