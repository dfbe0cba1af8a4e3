// What saving and mapping ask of the operating system. Tests that change or end the process run in
// a child.

#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <csignal>
#include <cstdarg>

#include "fixtures.h"

namespace {

/// Called before each wrapped system call with "open unnamed", "sync file", "sync directory" or
/// "rename". A result other than 0 fails the call with that `errno`.
std::function<int(std::string_view event)> system_call_hook;

bool should_fail(std::string_view event) {
  errno = system_call_hook ? system_call_hook(event) : 0;
  return errno != 0;
}

}  // namespace

extern "C" {

int __real_open(const char* path, int flags, ...);
int __real_fsync(int descriptor);
int __real_rename(const char* source, const char* target);

int __wrap_open(const char* path, int flags, ...) {
  const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  std::va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = is_unnamed || (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return is_unnamed && should_fail("open unnamed") ? -1 : __real_open(path, flags, mode);
}

int __wrap_fsync(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  const char* event = S_ISDIR(status.st_mode) ? "sync directory" : "sync file";
  return should_fail(event) ? -1 : __real_fsync(descriptor);
}

int __wrap_rename(const char* source, const char* target) {
  return should_fail("rename") ? -1 : __real_rename(source, target);
}

}  // extern "C"

namespace tenon::test {
namespace {

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr auto kNoId = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
constexpr uid_t kOwner = 12001;
constexpr uid_t kWriter = 12002;

std::string encode_acl(std::initializer_list<posix_acl_xattr_entry> entries) {
  const posix_acl_xattr_header header{POSIX_ACL_XATTR_VERSION};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(reinterpret_cast<const char*>(entries.begin()),
              entries.size() * sizeof(posix_acl_xattr_entry));
}

/// Mode 0600, and read and write access for `kWriter`.
std::string make_writer_acl() {
  return encode_acl({{ACL_USER_OBJ, 6, kNoId},
                     {ACL_USER, 6, kWriter},
                     {ACL_GROUP_OBJ, 0, kNoId},
                     {ACL_MASK, 6, kNoId},
                     {ACL_OTHER, 0, kNoId}});
}

bool set_attribute(const fs::path& path, const char* name, const std::string& value) {
  return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

/// Empty if there is none.
std::string get_attribute(const fs::path& path, const char* name) {
  std::string value(1024, '\0');
  value.resize(std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0));
  return value;
}

/// The owner, the group and the mode.
std::tuple<uid_t, gid_t, mode_t> get_access(const fs::path& path) {
  struct stat status{};
  EXPECT_EQ(stat(path.c_str(), &status), 0);
  return {status.st_uid, status.st_gid, status.st_mode & ACCESSPERMS};
}

class FileSystem : public FileTest {
 protected:
  void SetUp() override {
    FileTest::SetUp();
    save(file, zeros({1}));
  }
  void TearDown() override {
    system_call_hook = nullptr;
    FileTest::TearDown();
  }

  void save_with_signal(const fs::path& path, std::string_view trigger, int signal) const {
    system_call_hook = [=](std::string_view event) { return event == trigger ? raise(signal) : 0; };
    save(path, make_weight());
  }

  /// Saves as the user and group `kWriter`, and exits.
  [[noreturn]] void save_as_writer() const {
    if (setgroups(0, nullptr) != 0 || setgid(kWriter) != 0 || setuid(kWriter) != 0) _exit(1);
    save(file, make_weight());
    _exit(0);
  }
};

TEST_F(FileSystem, SavingKeepsTheAclAndAttributes) {
  if (!set_attribute(file, kAccessAcl, make_writer_acl()) || !set_attribute(file, "user.a", "b"))
    GTEST_SKIP() << "the file system has no ACLs or user attributes";
  const auto expected = get_access(file);
  save(file, make_weight());
  EXPECT_EQ(get_attribute(file, kAccessAcl), make_writer_acl());
  EXPECT_EQ(get_attribute(file, "user.a"), "b");
  EXPECT_EQ(get_access(file), expected);
}

TEST_F(FileSystem, OnlyANewFileInheritsTheDefaultAcl) {
  if (!set_attribute(folder, "system.posix_acl_default", make_writer_acl()))
    GTEST_SKIP() << "the file system has no ACLs";
  const auto expected = get_access(file);
  save(file, make_weight());
  EXPECT_EQ(get_attribute(file, kAccessAcl), "");
  EXPECT_EQ(get_access(file), expected);
  save(folder / "new.npy", make_weight());
  EXPECT_EQ(get_attribute(folder / "new.npy", kAccessAcl), make_writer_acl());
}

TEST_F(FileSystem, SavingKeepsTheOwnerWherePermitted) {
  if (chown(file.c_str(), kOwner, kOwner) != 0) GTEST_SKIP() << "the test needs root";
  chmod(file.c_str(), 0640);
  save(file, make_weight());
  EXPECT_EQ(get_access(file), std::tuple(kOwner, kOwner, 0640));
}

TEST_F(FileSystem, AnOwnerThatCannotBeKeptGetsAnAclEntry) {
  if (chown(file.c_str(), kOwner, kOwner) != 0 ||
      !set_attribute(file, kAccessAcl,
                     encode_acl({{ACL_USER_OBJ, 6, kNoId},
                                 {ACL_USER, 7, kWriter},
                                 {ACL_GROUP_OBJ, 4, kNoId},
                                 {ACL_MASK, 6, kNoId},
                                 {ACL_OTHER, 0, kNoId}})))
    GTEST_SKIP() << "the test needs root and ACLs";
  // Without read permission, so that the directory cannot be opened to sync it.
  chmod(folder.c_str(), 0733);
  EXPECT_EXIT(save_as_writer(), testing::ExitedWithCode(0), "");
  EXPECT_SAME(load(file), make_weight());
  EXPECT_EQ(get_attribute(file, kAccessAcl), encode_acl({{ACL_USER_OBJ, 6, kNoId},
                                                         {ACL_USER, 6, kOwner},
                                                         {ACL_USER, 6, kWriter},
                                                         {ACL_GROUP_OBJ, 0, kNoId},
                                                         {ACL_GROUP, 4, kOwner},
                                                         {ACL_MASK, 6, kNoId},
                                                         {ACL_OTHER, 0, kNoId}}));
}

TEST_F(FileSystem, AKilledSaveLeavesNoFile) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (const fs::path& path : {file, folder / "new.safetensors"})
      EXPECT_EXIT(save_with_signal(path, "sync file", signal), testing::KilledBySignal(signal), "");
  }
  EXPECT_EQ(files_in_folder(), 1);
  EXPECT_SAME(load(file), zeros({1}));
}

TEST_F(FileSystem, ASignalWaitsForTheRename) {
  EXPECT_EXIT(save_with_signal(file, "rename", SIGTERM), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(files_in_folder(), 1);
  EXPECT_SAME(load(file), make_weight());
}

TEST_F(FileSystem, SavingSyncsTheFileAndThenTheDirectory) {
  Names events;
  system_call_hook = [&](std::string_view event) {
    events.emplace_back(event);
    return 0;
  };
  save(file, make_weight());
  EXPECT_EQ(events, (Names{"open unnamed", "sync file", "rename", "sync directory"}));
  events.clear();
  save(folder / "new.npy", make_weight());
  EXPECT_EQ(events, (Names{"open unnamed", "sync file", "sync directory"}));
}

TEST_F(FileSystem, AFailedStepIsAnErrorAndLeavesNoFile) {
  for (const int open_error : {0, EOPNOTSUPP}) {
    for (const std::string_view failing : {"sync file", "rename", "sync directory"}) {
      system_call_hook = [&](std::string_view event) {
        return event == "open unnamed" ? open_error : event == failing ? EIO : 0;
      };
      EXPECT_ERROR(save(file, make_weight()), "Input/output error");
      EXPECT_EQ(files_in_folder(), 1);
    }
  }
}

TEST_F(FileSystem, SavesWithoutUnnamedFiles) {
  chmod(file.c_str(), 0640);
  const auto expected = get_access(file);
  system_call_hook = [](std::string_view event) {
    return event == "open unnamed" ? EOPNOTSUPP : 0;
  };
  save(file, make_weight());
  EXPECT_SAME(load(file), make_weight());
  EXPECT_EQ(get_access(file), expected);
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(FileSystem, MappingReleasesTheCacheWhenAddressSpaceRunsOut) {
  constexpr std::int64_t kMebibyte = 1 << 20;
  fs::resize_file(file, 64 * kMebibyte);
  const auto map_under_limit = [&] {
    empty({128 * kMebibyte}, kByte).reset();
    if (cached_bytes() < 128 * kMebibyte) _exit(1);
    rlim_t page_count = 0;
    std::ifstream("/proc/self/statm") >> page_count;
    const rlimit limit{page_count * getpagesize() + 16 * kMebibyte, RLIM_INFINITY};
    if (setrlimit(RLIMIT_AS, &limit) != 0) _exit(2);
    const Tensor mapped = load(file, {.memory_map = true});
    _exit(mapped.item<float>() == 0 && cached_bytes() == 0 ? 0 : 3);
  };
  EXPECT_EXIT(map_under_limit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tenon::test
