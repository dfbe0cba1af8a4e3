#include "cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>

namespace tenon::detail {

namespace {

constexpr std::int64_t kNoCpuQuota = std::numeric_limits<int>::max();

/// Empty if the file cannot be read.
std::string read_kernel_file(const std::string& path) {
  std::string text;
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return text;
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* file) { close(*file); });
  char buffer[4096];
  for (ssize_t count = 0; (count = read(descriptor, buffer, sizeof buffer)) > 0;)
    text.append(buffer, static_cast<std::size_t>(count));
  return text;
}

/// Removes the text up to the first `separator`, and the separator, from `text`. Returns the
/// former.
std::string_view pop_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

bool contains_cpu_controller(std::string_view comma_separated) {
  while (!comma_separated.empty()) {
    if (pop_field(comma_separated, ',') == "cpu") return true;
  }
  return false;
}

/// 0 if `text` does not start with a number.
std::int64_t parse_leading_integer(std::string_view text, int base = 10) {
  std::int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

/// mountinfo writes a space or a backslash in a path as a backslash and three octal digits.
std::string unescape_mount_path(std::string_view escaped) {
  std::string path(pop_field(escaped, '\\'));
  while (escaped.size() >= 3) {
    path += static_cast<char>(parse_leading_integer(escaped.substr(0, 3), 8));
    escaped.remove_prefix(3);
    path += pop_field(escaped, '\\');
  }
  return path;
}

/// The quota that one cgroup sets, in CPUs.
std::int64_t read_directory_quota(const std::string& directory, bool is_v2) {
  const std::string text = read_kernel_file(directory + (is_v2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
  std::string_view fields = text;
  // No quota is "max" in v2, and -1 in v1.
  const std::int64_t quota = parse_leading_integer(pop_field(fields, ' '));
  if (quota <= 0) return kNoCpuQuota;
  const std::int64_t period =
      is_v2 ? parse_leading_integer(fields)
            : parse_leading_integer(read_kernel_file(directory + "/cpu.cfs_period_us"));
  return period > 0 ? (quota - 1) / period + 1 : kNoCpuQuota;
}

/// The smallest quota from the cgroup at `path` up to the root of each mount that contains it.
std::int64_t read_hierarchy_quota(const std::string& root_directory, std::string_view mounts,
                                  std::string_view path, bool is_v2) {
  std::int64_t quota = kNoCpuQuota;
  while (!mounts.empty()) {
    // ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS
    std::string_view line = pop_field(mounts, '\n');
    if (!line.contains(is_v2 ? " - cgroup2 " : " - cgroup ")) continue;
    if (!is_v2 && !contains_cpu_controller(line.substr(line.rfind(' ') + 1))) continue;
    for (int skipped = 0; skipped < 3; ++skipped) pop_field(line, ' ');
    const std::string mount_root = unescape_mount_path(pop_field(line, ' '));
    const std::string mount_point = root_directory + unescape_mount_path(pop_field(line, ' '));
    if (!path.starts_with(mount_root)) continue;
    std::string_view relative = path.substr(mount_root == "/" ? 0 : mount_root.size());
    if (relative == "/") relative = "";
    if (!relative.empty() && (!relative.starts_with('/') || relative.starts_with("/../"))) continue;
    for (;; relative = relative.substr(0, relative.rfind('/'))) {
      quota = std::min(quota, read_directory_quota(mount_point + std::string(relative), is_v2));
      if (relative.empty()) break;
    }
  }
  return quota;
}

}  // namespace

std::optional<int> read_cgroup_cpu_quota(const std::string& root_directory) {
  const std::string memberships = read_kernel_file(root_directory + "/proc/self/cgroup");
  const std::string mounts = read_kernel_file(root_directory + "/proc/self/mountinfo");
  std::int64_t quota = kNoCpuQuota;
  for (std::string_view lines = memberships; !lines.empty();) {
    // ID:CONTROLLERS:PATH, where the ID of v2 is 0.
    std::string_view line = pop_field(lines, '\n');
    const bool is_v2 = pop_field(line, ':') == "0";
    if (contains_cpu_controller(pop_field(line, ':')) || is_v2)
      quota = std::min(quota, read_hierarchy_quota(root_directory, mounts, line, is_v2));
  }
  if (quota == kNoCpuQuota) return std::nullopt;
  return static_cast<int>(quota);
}

}  // namespace tenon::detail
