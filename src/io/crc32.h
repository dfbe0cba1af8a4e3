#pragma once

// The CRC-32 of zip archives. zlib's is several times slower than a read from the page cache.

#include <cstdint>
#include <span>
#include <string_view>

namespace tenon::io {

/// Returns the CRC of a message whose CRC is `crc`, with `bytes` appended. An empty message has 0.
using Crc32Function = std::uint32_t (*)(std::uint32_t crc, std::string_view bytes);

/// The implementations that this CPU supports, the fastest last.
std::span<const Crc32Function> get_crc32_functions();

inline std::uint32_t update_crc32(std::uint32_t crc, std::string_view bytes) {
  return get_crc32_functions().back()(crc, bytes);
}

/// Returns the CRC of the concatenation of two messages.
std::uint32_t combine_crc32(std::uint32_t first_crc, std::uint32_t second_crc,
                            std::uint64_t second_byte_count);

}  // namespace tenon::io
