#include "file_access.h"

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <optional>
#include <ranges>
#include <system_error>

#include "file_handle.h"

namespace tenon::io {

namespace {

constexpr const char* kAclAttribute = "system.posix_acl_access";
constexpr auto kAclNoId = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);

/// Permission bits by tag and id, which is the order that the kernel requires.
using Acl = std::map<std::pair<std::uint16_t, std::uint32_t>, std::uint16_t>;

/// Returns the result of `getxattr` or `listxattr`, or nothing with `errno` set.
std::optional<std::string> read_attribute_data(const auto& read) {
  std::string data(XATTR_SIZE_MAX, '\0');
  const ssize_t length = read(data.data(), data.size());
  if (length < 0) return std::nullopt;
  data.resize(length);
  return data;
}

std::optional<std::string> read_attribute(const char* path, const char* name) {
  return read_attribute_data(
      [&](char* data, std::size_t size) { return getxattr(path, name, data, size); });
}

/// Copies the attributes that the process may read and set, such as an SELinux label or an NFSv4
/// ACL. Those that certify the old contents are left out.
void copy_attributes(const char* source_path, int destination) {
  const std::string names = read_attribute_data([&](char* data, std::size_t size) {
                              return listxattr(source_path, data, size);
                            }).value_or("");
  for (const auto part : std::views::split(names, '\0')) {
    const std::string name(part.begin(), part.end());
    if (name.empty() || name == kAclAttribute || name == "security.capability" ||
        name == "security.ima" || name == "security.evm")
      continue;
    if (const auto value = read_attribute(source_path, name.c_str()))
      fsetxattr(destination, name.c_str(), value->data(), value->size(), 0);
  }
}

Acl make_acl_from_mode(mode_t mode) {
  return {{{ACL_USER_OBJ, kAclNoId}, (mode >> 6U) & 7U},
          {{ACL_GROUP_OBJ, kAclNoId}, (mode >> 3U) & 7U},
          {{ACL_OTHER, kAclNoId}, mode & 7U}};
}

Acl parse_acl(std::string_view data) {
  Acl acl;
  posix_acl_xattr_entry entry{};
  for (std::size_t offset = sizeof(posix_acl_xattr_header); offset + sizeof entry <= data.size();
       offset += sizeof entry) {
    std::memcpy(&entry, &data[offset], sizeof entry);
    acl[{entry.e_tag, entry.e_id}] = entry.e_perm;
  }
  return acl;
}

/// Also sets the mode, and drops any entries inherited from the directory's default ACL.
bool write_acl(int file, const Acl& acl) {
  const posix_acl_xattr_header header{POSIX_ACL_XATTR_VERSION};
  std::string data(reinterpret_cast<const char*>(&header), sizeof header);
  for (const auto& [key, permissions] : acl) {
    const posix_acl_xattr_entry entry{key.first, permissions, key.second};
    data.append(reinterpret_cast<const char*>(&entry), sizeof entry);
  }
  return fsetxattr(file, kAclAttribute, data.data(), data.size(), 0) == 0;
}

/// Edits the `acl` of the file `source` for a file with another owner or group, so that the old
/// ones keep their rights and the new group gains none.
void add_previous_owners(Acl& acl, const struct stat& source, bool keeps_owner, bool keeps_group) {
  const auto is_masked = [](const auto& entry) {
    return (entry.first.first & (ACL_USER | ACL_GROUP_OBJ | ACL_GROUP)) != 0;
  };
  // The mask may have to widen, so it is first applied to the entries that it limits.
  std::uint16_t& mask = acl.try_emplace({ACL_MASK, kAclNoId}, 7).first->second;
  for (auto& [key, permissions] : acl | std::views::filter(is_masked)) permissions &= mask;
  if (!keeps_owner) acl[{ACL_USER, source.st_uid}] = acl[{ACL_USER_OBJ, kAclNoId}];
  if (!keeps_group) {
    std::uint16_t& group = acl[{ACL_GROUP_OBJ, kAclNoId}];
    acl[{ACL_GROUP, source.st_gid}] |= group;
    for (const auto& [key, permissions] : acl) {
      if (key.first == ACL_GROUP || key.first == ACL_OTHER) group &= permissions;
    }
  }
  // The kernel ignores an ACL whose mask is 0, which would give named entries the rights of others.
  mask = acl[{ACL_OTHER, kAclNoId}];
  for (const auto& [key, permissions] : acl | std::views::filter(is_masked)) mask |= permissions;
}

}  // namespace

void copy_file_access(const char* source_path, int destination) {
  struct stat source{};
  if (stat(source_path, &source) != 0) {
    if (errno == ENOENT) return;
    fail_with_errno();
  }
  const std::optional<std::string> stored_acl = read_attribute(source_path, kAclAttribute);
  if (!stored_acl && errno != ENODATA && errno != ENOTSUP) fail_with_errno();

  const bool keeps_group = fchown(destination, static_cast<uid_t>(-1), source.st_gid) == 0;
  // Without ACL support, members of a changed group get only what both classes had.
  const mode_t common = source.st_mode & (source.st_mode >> 3U) & S_IRWXO;
  const mode_t mode =
      keeps_group ? source.st_mode & ACCESSPERMS : (source.st_mode & S_IRWXU) | common * 011;
  // A file system with fixed permissions, such as FAT, refuses these calls.
  if (!stored_acl) {
    fremovexattr(destination, kAclAttribute);
    fchmod(destination, mode);
  }
  copy_attributes(source_path, destination);
  const bool keeps_owner = fchown(destination, source.st_uid, static_cast<gid_t>(-1)) == 0;
  if (!stored_acl && keeps_owner && keeps_group) return;

  Acl acl = stored_acl ? parse_acl(*stored_acl) : make_acl_from_mode(source.st_mode);
  if (!keeps_owner || !keeps_group) add_previous_owners(acl, source, keeps_owner, keeps_group);
  if (!write_acl(destination, acl) && stored_acl)
    fail("its ACL cannot be copied: {}", std::generic_category().message(errno));
}

}  // namespace tenon::io
