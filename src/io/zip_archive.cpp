#include "zip_archive.h"

#ifdef TENON_WITH_LIBZIP

#include <tenon/base/host_memory.h>
#include <zip.h>

#include <cstring>
#include <deque>
#include <exception>

namespace tenon::io {

/// A libzip source whose commands `Handler::handle` answers. What that throws cannot pass through
/// C, so it waits in `failure`.
template <class Handler>
struct ZipSource {
  zip_source_t* create() {
    zip_source_t* source = zip_source_function_create(dispatch, this, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    return source;
  }

  static zip_int64_t dispatch(void* state, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) {
    auto& self = *static_cast<ZipSource*>(state);
    if (command == ZIP_SOURCE_ERROR) return zip_error_to_data(&self.error, data, length);
    try {
      return static_cast<Handler&>(self).handle(command, data, length);
    } catch (...) {
      self.failure = std::current_exception();
      self.error.zip_err = ZIP_ER_INTERNAL;
      return -1;
    }
  }

  void rethrow() const {
    if (failure) std::rethrow_exception(failure);
  }

  static zip_int64_t describe(void* data, std::uint64_t bytes) {
    auto* stat = static_cast<zip_stat_t*>(data);
    zip_stat_init(stat);
    stat->valid = ZIP_STAT_SIZE;
    stat->size = bytes;
    return sizeof *stat;
  }

  /// Answers a seek in a file of `size`.
  zip_int64_t seek(std::uint64_t size, void* data, zip_uint64_t length) {
    const zip_int64_t target = zip_source_seek_compute_offset(position, size, data, length, &error);
    if (target < 0) return -1;
    position = target;
    return 0;
  }

  std::uint64_t position = 0;
  zip_error_t error{};
  std::exception_ptr failure;

 private:
  friend Handler;
  ZipSource() = default;
};

namespace {

/// Throws `std::bad_alloc` unless the heap can supply more than zlib needs. The caller then
/// releases the cache and retries.
void check_heap_headroom() {
  void* volatile probe = ::operator new(std::size_t{1} << 20U);
  ::operator delete(probe);
}

/// libzip reports some failed allocations under other codes than `ZIP_ER_MEMORY`.
void check_zip_memory(const zip_error_t* error) {
  if (error->zip_err == ZIP_ER_MEMORY) throw std::bad_alloc();
  if (error->zip_err != ZIP_ER_OK) check_heap_headroom();
}

const char* describe_zip_error(zip_error_t* error) {
  check_zip_memory(error);
  return zip_error_strerror(error);
}

template <class Handler>
zip_t* open_archive(ZipSource<Handler>& handler, int flags) {
  check_heap_headroom();
  zip_source_t* source = handler.create();
  zip_error_t error{};
  if (zip_t* archive = zip_open_from_source(source, flags, &error)) return archive;
  zip_source_free(source);
  const std::string cause =
      error.zip_err == ZIP_ER_NOZIP ? "it is cut short" : describe_zip_error(&error);
  zip_error_fini(&error);
  handler.rethrow();
  fail("the zip archive is damaged: {}", cause);
}

struct ArchiveSink : ZipSource<ArchiveSink> {
  explicit ArchiveSink(AtomicFile& target) : file(target) {}

  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return describe(data, 0);
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_SEEK_WRITE: return seek(size, data, length);
      case ZIP_SOURCE_WRITE:
        file.write_at(position, data, length);
        size = std::max(size, position += length);
        return static_cast<zip_int64_t>(length);
      default: return 0;
    }
  }

  AtomicFile& file;
  std::uint64_t size = 0;
};

struct MemberSource : ZipSource<MemberSource> {
  explicit MemberSource(const ZipContents& member) : contents(member) {}

  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command == ZIP_SOURCE_STAT) return describe(data, contents.bytes);
    if (command != ZIP_SOURCE_READ) return 0;
    if (unread.empty()) unread = contents.next();
    const std::size_t count = unread.copy(static_cast<char*>(data), length);
    unread.remove_prefix(count);
    return static_cast<zip_int64_t>(count);
  }

  const ZipContents& contents;
  std::string_view unread;
};

}  // namespace

struct ZipReader::Source : ZipSource<Source> {
  explicit Source(const InputFile& input) : file(input) {}

  zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT: return describe(data, file.size());
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_SEEK: return seek(file.size(), data, length);
      case ZIP_SOURCE_READ:
        length = std::min(length, file.size() - position);
        file.read(last_read = position, data, length);
        position += length;
        return static_cast<zip_int64_t>(length);
      default: return 0;
    }
  }

  const InputFile& file;
  std::uint64_t last_read = 0;
};

ZipReader::ZipReader(const InputFile& file)
    : source_(std::make_unique<Source>(file)),
      archive_(open_archive(*source_, ZIP_RDONLY), zip_discard) {
  constexpr std::uint64_t kBestDeflation = 1032;
  std::uint64_t unclaimed = file.size();
  const auto count = static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0));
  for (std::uint64_t index = 0; index < count; ++index) {
    zip_stat_t stat;
    if (zip_stat_index(archive_.get(), index, 0, &stat) != 0)
      fail("the zip archive is damaged: {}", describe_zip_error(zip_get_error(archive_.get())));
    const std::string name = stat.name;
    const bool is_compressed = stat.comp_method != ZIP_CM_STORE;
    if ((is_compressed && stat.comp_method != ZIP_CM_DEFLATE) ||
        stat.encryption_method != ZIP_EM_NONE)
      fail("the member {} is encrypted, or compressed by another method than deflate",
           in_quotes(name));
    if (stat.comp_size > unclaimed ||
        stat.size > stat.comp_size * (is_compressed ? kBestDeflation : 1))
      fail("the member {} claims more bytes than the file can hold", in_quotes(name));
    unclaimed -= stat.comp_size;
    if (!name.ends_with('/') &&
        !members_.emplace(name, Member{index, stat.size, is_compressed, stat.crc}).second)
      fail("two members are named {}", in_quotes(name));
  }
}

ZipReader::~ZipReader() = default;

ReadNext ZipReader::open(const Member& member, bool checks_crc) {
  // libzip defers an error of zlib to a later read, when memory may be available again.
  if (member.is_compressed) check_heap_headroom();
  zip_file_t* opened = zip_fopen_index(archive_.get(), member.index, 0);
  if (opened == nullptr)
    fail("the zip archive is damaged: {}", describe_zip_error(zip_get_error(archive_.get())));
  return [this, checks_crc, left = member.bytes,
          stream = std::shared_ptr<zip_file_t>(opened, zip_fclose)](void* destination,
                                                                    std::size_t bytes) mutable {
    const auto read = [&](void* into, std::size_t wanted) {
      const zip_int64_t count = zip_fread(stream.get(), into, wanted);
      source_->rethrow();
      if (count < 0)
        fail("the zip archive is damaged: {}",
             describe_zip_error(zip_file_get_error(stream.get())));
      return static_cast<std::size_t>(count);
    };
    if (bytes > left) fail("a member is cut short");
    // A piece is still in the cache when its CRC is taken.
    constexpr std::size_t kPiece = 256U << 10U;
    for (std::size_t done = 0; done < bytes;) {
      const std::size_t count =
          read(static_cast<char*>(destination) + done, std::min(kPiece, bytes - done));
      if (count == 0) fail("a member is cut short");
      done += count;
    }
    char extra = 0;
    left -= bytes;
    if (left == 0 && checks_crc && read(&extra, 1) != 0) fail("a member is longer than it claims");
  };
}

void ZipReader::read(const Member& member, Span span, void* destination) {
  const ReadNext read_next = open(member);
  const auto skip = [&](std::uint64_t count) {
    char unused[4096];
    for (; count > 0; count -= std::min(count, sizeof unused))
      read_next(unused, std::min(count, sizeof unused));
  };
  skip(span.first);
  read_next(destination, span.last - span.first);
  skip(member.bytes - span.last);
}

std::uint64_t ZipReader::offset_of(const Member& member) {
  if (member.bytes == 0) return 0;
  // libzip does not tell, so this watches where it reads the first byte.
  char first = 0;
  open(member, false)(&first, 1);
  if (member.bytes > source_->file.size() - source_->last_read) fail("the file is cut short");
  return source_->last_read;
}

void write_zip(AtomicFile& file, const std::vector<ZipContents>& members, bool compress) {
  if (members.empty()) {
    // libzip writes nothing for no members. This is a directory of none.
    constexpr char kEmptyArchive[22] = "PK\5\6";
    return file.write(kEmptyArchive, sizeof kEmptyArchive);
  }
  ArchiveSink sink(file);
  std::deque<MemberSource> sources;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(open_archive(sink, ZIP_CREATE | ZIP_TRUNCATE),
                                                   zip_discard);
  for (const ZipContents& member : members) {
    const std::string& name = member.name;
    zip_source_t* source = sources.emplace_back(member).create();
    const bool fits = name.size() <= 0xffff && !name.contains('\0');
    const zip_int64_t index =
        fits ? zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
      zip_source_free(source);
      check_zip_memory(zip_get_error(archive.get()));
      fail(
          "a zip archive cannot hold the name {}: it takes up to 65535 bytes of UTF-8, with no "
          "control characters",
          in_quotes(name));
    }
    // Level 6 is zlib's default, and so NumPy's. The date is the earliest, 1980-01-01.
    zip_set_file_compression(archive.get(), index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 6);
    zip_file_set_dostime(archive.get(), index, 0, 0x21, 0);
    check_zip_memory(zip_get_error(archive.get()));
  }
  if (zip_close(archive.get()) == 0) {
    std::ignore = archive.release();
    return;
  }
  sink.rethrow();
  for (const MemberSource& source : sources) source.rethrow();
  fail("{}", describe_zip_error(zip_get_error(archive.get())));
}

}  // namespace tenon::io

#endif
