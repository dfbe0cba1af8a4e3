#include "atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <format>

#include "file_access.h"

namespace tenon::io {

namespace {

/// Follows links even to a file that does not exist yet. A loop is left for `stat` to report.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code not_a_link;
  for (int hop = 0; hop < kMaxLinks; ++hop) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// The path through which `linkat` can name an `O_TMPFILE` file without privileges.
std::string get_proc_path(const FileDescriptor& file) {
  return std::format("/proc/thread-self/fd/{}", file.get());
}

/// Defers the signals of the calling thread for a scope.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

void AtomicFile::create_temporary(const auto& create) {
  static constinit std::atomic<unsigned> serial{0};
  while (temporary_.empty()) {
    std::string path = directory_ / std::format(".tenon-{}-{}.tmp", getpid(), serial++);
    if (create(path.c_str())) {
      temporary_ = std::move(path);
    } else if (errno != EEXIST) {
      fail_with_errno();
    }
  }
}

AtomicFile::AtomicFile(const std::string& path)
    : target_(follow_links(path)),
      directory_(target_.has_parent_path() ? target_.parent_path() : ".") {
  struct stat existing{};
  const bool replaces = stat(target_.c_str(), &existing) == 0;
  if (replaces ? faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0 : errno != ENOENT)
    fail_with_errno();
  if (replaces && !S_ISREG(existing.st_mode)) fail("it is not a regular file");

  // A replacement is private until `commit` gives it the target's access rights.
  const mode_t mode = replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  file_.reset(open(directory_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file_.get() >= 0 && access(get_proc_path(file_).c_str(), F_OK) == 0) return;
  // Not mkstemp, whose files ignore the umask.
  create_temporary([&](const char* temporary) {
    file_.reset(open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    return file_.get() >= 0;
  });
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write_at(std::uint64_t offset, const void* source, std::size_t bytes) {
  end_ = std::max(end_, offset + bytes);
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(file_.get(), static_cast<const char*>(source) + done, bytes - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_with_errno();
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void AtomicFile::replace_target() {
  // `linkat` cannot overwrite, so a replacement has a temporary name between two system calls.
  const DeferredSignals deferred;
  if (temporary_.empty()) {
    const auto link = [source = get_proc_path(file_)](const char* path) {
      return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    };
    if (link(target_.c_str())) return;
    create_temporary(link);
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno();
  temporary_.clear();
}

void AtomicFile::commit() {
  copy_file_access(target_.c_str(), file_.get());
  if (fsync(file_.get()) != 0) fail_with_errno();
  replace_target();
  FileDescriptor directory;
  directory.reset(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Opening needs read permission. EINVAL means that the file system cannot sync a directory.
  const int status = directory.get() >= 0 ? fsync(directory.get()) : syncfs(file_.get());
  if (status != 0 && errno != EINVAL) fail_with_errno();
}

}  // namespace tenon::io
