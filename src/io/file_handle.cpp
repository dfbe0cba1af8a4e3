#include "file_handle.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <tenon/base/error.h>
#include <tenon/base/host_memory.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tenon::io {

void fail_with_errno() { fail("{}", std::generic_category().message(errno)); }

void check_path(const char* op, const std::string& path) {
  if (path.empty()) fail("{}: the path is empty", op);
  if (path.contains('\0')) fail("{}: the path contains a NUL character", op);
}

void FileDescriptor::reset(int descriptor) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = descriptor;
}

InputFile::InputFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe that has no writer would hang.
  file_.reset(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file_.get() < 0 || fstat(file_.get(), &status) != 0) fail_with_errno();
  if (S_ISDIR(status.st_mode))
    fail("it is a folder, not a regular file; name the weights or the index in it");
  if (!S_ISREG(status.st_mode)) fail("it is not a regular file");
  size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read(std::uint64_t offset, void* destination, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = pread(file_.get(), static_cast<char*>(destination) + done, bytes - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) fail("the file is cut short");
    if (count < 0 && errno != EINTR) fail_with_errno();
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

std::string InputFile::text(std::uint64_t offset, std::uint64_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) fail("the file is cut short");
  std::string result(bytes, '\0');
  read(offset, result.data(), bytes);
  return result;
}

std::shared_ptr<std::byte> InputFile::map() const {
  const auto map_file = [&] {
    return mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file_.get(),
                0);
  };
  void* start = map_file();
  if (start == MAP_FAILED) {
    empty_cache();
    start = map_file();
  }
  if (start == MAP_FAILED) fail_with_errno();
  return {static_cast<std::byte*>(start), [size = size_](void* mapped) { munmap(mapped, size); }};
}

}  // namespace tenon::io
