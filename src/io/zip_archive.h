#pragma once

// Zip archives, through libzip, over Tenon's own files.

#include "atomic_file.h"
#include "catalog.h"

struct zip;

namespace tenon::io {

class ZipReader {
 public:
  struct Member {
    std::uint64_t index;
    std::uint64_t bytes;
    bool is_compressed;
    std::uint32_t crc;
  };

  /// `file` must outlive it. Throws if the sizes that the archive declares cannot be true.
  explicit ZipReader(const InputFile& file);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  ~ZipReader();

  /// Without folders.
  const std::map<std::string, Member>& members() const { return members_; }

  /// The member's bytes in order. Reading the last of them checks its CRC, if `checks_crc`.
  ReadNext open(const Member& member, bool checks_crc = true);
  /// Reads a span of it, and passes over the rest, so that its CRC is checked.
  void read(const Member& member, Span span, void* destination);
  /// Where in the file an uncompressed member starts.
  std::uint64_t offset_of(const Member& member);

 private:
  struct Source;

  std::unique_ptr<Source> source_;
  std::unique_ptr<::zip, void (*)(::zip*)> archive_;
  std::map<std::string, Member> members_;
};

struct ZipContents {
  std::string name;
  std::uint64_t bytes;
  /// The next run of bytes, valid until the next call. Empty at the end.
  std::function<std::string_view()> next;
};

void write_zip(AtomicFile& file, const std::vector<ZipContents>& members, bool compress);

}  // namespace tenon::io
