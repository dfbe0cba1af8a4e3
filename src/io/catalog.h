#pragma once

// What every format's reader gives: where each tensor's data lies. One loader does the rest.

#include <tenon/base/dim_vector.h>
#include <tenon/io/file.h>

#include <functional>
#include <memory>

#include "file_handle.h"

namespace tenon::io {

/// The most bytes of a JSON header, an index or a pickle. It is safetensors' own limit.
inline constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;
/// How deep their containers may nest.
inline constexpr std::size_t kMaxNesting = 64;

using TensorsByName = std::map<std::string, Tensor>;

inline constexpr const char* kUnnamed = "tensor";

/// Reads the next so many bytes of a stream, or throws.
using ReadNext = std::function<void(void* destination, std::size_t bytes)>;

/// Bytes `first` to before `last` of a block.
struct Span {
  std::uint64_t first;
  std::uint64_t last;
};

/// The CRC-32 that a file records for a range of its bytes.
struct Checksum {
  /// Offsets in the file.
  Span span;
  std::uint32_t crc;
};

/// A run of stored elements, which several tensors may share.
struct Block {
  /// In the file, unless there is a `stream`.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  bool foreign_byte_order = false;
  /// For data that has to be decoded, or is already in memory.
  std::function<void(Span span, void* destination)> stream = nullptr;
  /// Covers the block. It is verified unless the block is mapped.
  std::optional<Checksum> checksum = std::nullopt;
  bool allows_mapping = true;
};

/// Returns a block that holds `bytes` in memory.
std::shared_ptr<const Block> make_memory_block(std::string bytes, bool foreign_byte_order = false);

struct Entry {
  /// What it reaches of its block: nothing, if it has no elements.
  Span span() const;

  TensorInfo info;
  /// Empty for row-major order. None is negative.
  std::vector<std::int64_t> strides;
  /// Where in the block it starts, in elements.
  std::int64_t offset = 0;
  std::shared_ptr<const Block> block;
  /// PyTorch saves these views as flags.
  bool is_conjugated = false;
  bool is_negated = false;
  /// A meta tensor has no block.
  bool is_meta = false;
  /// The dtype of the loaded tensor, if the elements are stored in another one, `info.dtype`.
  std::optional<ScalarType> converted_dtype;
  /// If not empty, why choosing it is an error, in words that follow its name.
  std::string refusal;
};

/// Readers throw errors that give only the cause. The caller adds the file's name.
struct Catalog {
  /// Throws if the name is taken, or the entry reaches outside its block.
  void add(const std::string& name, Entry entry);

  std::map<std::string, Entry> entries;
  Metadata metadata;
  /// The type of each value that is not an entry, by name.
  std::map<std::string, std::string> skipped = {};
};

/// Returns an entry that is listed as `description`, and is an error to load.
Entry make_refused_entry(const std::string& description);

/// Returns the strides of a dense array in Fortran order. Throws if its size overflows.
std::vector<std::int64_t> compute_column_major_strides(const TensorInfo& info);

/// Text from a file or a caller, made safe for a one-line message.
std::string in_quotes(std::string_view text);

/// Throws if `what` is past `kMaxHeaderBytes`.
void check_header_bytes(const char* what, std::uint64_t bytes);

}  // namespace tenon::io
