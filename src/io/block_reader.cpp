#include "block_reader.h"

#include <tenon/base/host_memory.h>
#include <tenon/base/parallel.h>

#include <algorithm>
#include <span>

#include "crc32.h"

namespace tenon::io {

namespace {

/// The unit of work of one thread.
constexpr std::uint64_t kReadChunkBytes = 4U << 20U;
/// A piece of a chunk that is still in the second-level cache when its CRC is computed.
constexpr std::uint64_t kCrcPieceBytes = 256U << 10U;

struct ReadChunk {
  const BlockRead* read;
  /// Offsets in the file.
  Span span;
  /// Null if the bytes are read only for their CRC.
  std::byte* destination;
  bool is_checksummed;
  std::uint32_t crc = 0;
};

/// Turns elements as they are stored into ones that C++ can read.
void make_native(std::byte* data, std::uint64_t bytes, ScalarType dtype, bool foreign_byte_order) {
  if (foreign_byte_order) {
    visit_dtype(toRealValueType(dtype), [&]<class T>() {
      for (std::byte* part = data; part < data + bytes; part += sizeof(T))
        std::reverse(part, part + sizeof(T));
    });
  }
  if (dtype != kBool) return;
  // A C++ bool that holds any other byte than 0 or 1 is undefined behaviour to read.
  for (std::byte* flag = data; flag < data + bytes; ++flag)
    *flag = *flag != std::byte{0} ? std::byte{1} : std::byte{0};
}

/// The checksummed chunks of a block cover the span of its checksum exactly once, in order.
std::vector<ReadChunk> plan_read_chunks(std::span<const BlockRead> reads) {
  std::vector<ReadChunk> chunks;
  std::uint64_t checksummed_end = 0;
  for (const BlockRead& read : reads) {
    const auto add_chunks = [&](Span span, std::byte* destination, bool is_checksummed) {
      for (std::uint64_t first = span.first; first < span.last; first += kReadChunkBytes) {
        chunks.push_back({&read,
                          {first, std::min(first + kReadChunkBytes, span.last)},
                          destination == nullptr ? nullptr : destination + (first - span.first),
                          is_checksummed});
      }
    };
    const Block& block = *read.block;
    const Span span{block.offset + read.span.first, block.offset + read.span.last};
    if (!block.checksum) {
      add_chunks(span, read.destination, false);
      continue;
    }
    if (&read == &reads.front() || (&read)[-1].block != &block)
      checksummed_end = block.checksum->span.first;
    const bool is_in_order = span.first >= checksummed_end;
    if (is_in_order)
      add_chunks({std::exchange(checksummed_end, span.last), span.first}, nullptr, true);
    add_chunks(span, read.destination, is_in_order);
    if (&read == &reads.back() || (&read)[1].block != &block)
      add_chunks({checksummed_end, block.checksum->span.last}, nullptr, true);
  }
  return chunks;
}

void read_chunk(const InputFile& file, ReadChunk& chunk) {
  const Block& block = *chunk.read->block;
  const std::uint64_t bytes = chunk.span.last - chunk.span.first;
  if (chunk.is_checksummed) {
    std::optional<HostBuffer> scratch;
    if (chunk.destination == nullptr) scratch.emplace(std::min(bytes, kCrcPieceBytes));
    for (std::uint64_t done = 0; done < bytes; done += kCrcPieceBytes) {
      std::byte* piece = scratch ? scratch->data() : chunk.destination + done;
      const std::size_t count = std::min(kCrcPieceBytes, bytes - done);
      file.read(chunk.span.first + done, piece, count);
      chunk.crc = update_crc32(chunk.crc, {reinterpret_cast<const char*>(piece), count});
    }
  } else if (!block.stream) {
    file.read(chunk.span.first, chunk.destination, bytes);
  }
  if (chunk.destination != nullptr)
    make_native(chunk.destination, bytes, chunk.read->dtype, block.foreign_byte_order);
}

void verify_checksums(std::span<const ReadChunk> chunks) {
  std::uint32_t crc = 0;
  for (const ReadChunk& chunk : chunks) {
    const std::optional<Checksum>& expected = chunk.read->block->checksum;
    if (!expected || !chunk.is_checksummed) continue;
    crc = combine_crc32(crc, chunk.crc, chunk.span.last - chunk.span.first);
    if (chunk.span.last == expected->span.last && std::exchange(crc, 0) != expected->crc)
      fail("the data of {} is damaged: its CRC does not match", in_quotes(chunk.read->name));
  }
}

}  // namespace

void read_blocks(const InputFile& file, std::span<const BlockRead> reads) {
  for (const BlockRead& read : reads) {
    if (read.block->stream) read.block->stream(read.span, read.destination);
  }
  std::vector<ReadChunk> chunks = plan_read_chunks(reads);
  std::uint64_t total_bytes = 0;
  for (const ReadChunk& chunk : chunks) total_bytes += chunk.span.last - chunk.span.first;
  const std::int64_t grain = total_bytes > kReadChunkBytes ? 1 : std::ssize(chunks) + 1;
  parallel_for(0, std::ssize(chunks), grain, [&](std::int64_t first, std::int64_t last) {
    for (; first < last; ++first) read_chunk(file, chunks[first]);
  });
  verify_checksums(chunks);
}

}  // namespace tenon::io
