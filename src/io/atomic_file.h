#pragma once

#include <filesystem>

#include "file_handle.h"

namespace tenon::io {

/// New contents for `path`, which appear there all at once on `commit`, or never. Until then the
/// file has no name, if the file system supports `O_TMPFILE`. Its errors give only the cause.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(const void* source, std::size_t bytes) { write_at(end_, source, bytes); }
  void write_at(std::uint64_t offset, const void* source, std::size_t bytes);
  /// Returns once both the contents and the directory entry are on disk.
  void commit();

 private:
  /// Calls `create` with new paths in `directory_` until one is unused, and stores that one in
  /// `temporary_`. `create` returns false and sets `errno` on failure.
  void create_temporary(const auto& create);
  void replace_target();

  std::uint64_t end_ = 0;
  /// The path with its symbolic links followed, so that they survive.
  std::filesystem::path target_;
  std::filesystem::path directory_;
  /// Empty unless the file currently has a temporary name.
  std::string temporary_;
  FileDescriptor file_;
};

}  // namespace tenon::io
