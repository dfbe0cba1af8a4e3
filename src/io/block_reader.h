#pragma once

#include <span>

#include "catalog.h"

namespace tenon::io {

/// A request to copy a span of a block to memory.
struct BlockRead {
  const Block* block;
  Span span;
  std::byte* destination;
  /// The dtype whose representation the bytes are converted to: native byte order, and 0 or 1 for a
  /// bool. The length of `span` is a multiple of its size.
  ScalarType dtype;
  /// Names the data in errors.
  std::string_view name;
};

/// Runs `reads` on the thread pool, and verifies the checksum of each block that has one. The reads
/// of one block must be adjacent in `reads`.
void read_blocks(const InputFile& file, std::span<const BlockRead> reads);

}  // namespace tenon::io
