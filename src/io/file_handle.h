#pragma once

#include <tenon/base/error.h>
#include <tenon/base/out_of_memory.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "../base/cancellation_guard.h"

namespace tenon::io {

/// Calls `body`, and puts `context` before the message of any Error that it throws. If the heap
/// is exhausted, it releases the cache and calls `body` once more.
decltype(auto) in_context(const std::string& context, const auto& body) {
  const detail::CancellationGuard guard;
  try {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      detail::release_unused_memory();
      return body();
    }
  } catch (const Error& error) {
    fail("{}: {}", context, error.what());
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", context);
  }
}

/// Throws an Error whose message describes `errno`.
[[noreturn]] void fail_with_errno();

/// Throws, in the name of `op`, unless the system can take `path`.
void check_path(const char* op, const std::string& path);

/// The number in `count <= 8` bytes.
inline std::uint64_t little_endian(const void* bytes, std::size_t count) {
  std::uint64_t number = 0;
  while (count-- > 0) number = number * 256 + static_cast<const unsigned char*>(bytes)[count];
  return number;
}

class FileDescriptor {
 public:
  FileDescriptor() = default;
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { reset(); }

  int get() const { return descriptor_; }
  void reset(int descriptor = -1);

 private:
  int descriptor_ = -1;
};

/// A regular file open for reading. Its errors give only the cause.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::uint64_t size() const { return size_; }
  /// Reads exactly `bytes` at `offset`.
  void read(std::uint64_t offset, void* destination, std::size_t bytes) const;
  /// The same, checking that they are there before it allocates.
  std::string text(std::uint64_t offset, std::uint64_t bytes) const;
  /// A private, writable mapping of the whole file.
  std::shared_ptr<std::byte> map() const;

 private:
  FileDescriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace tenon::io
