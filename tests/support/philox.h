#pragma once

// Philox4x32-10, one counter at a time.

#include <array>
#include <cstdint>

namespace tenon::test {

using PhiloxBlock = std::array<std::uint32_t, 4>;

inline PhiloxBlock philox(PhiloxBlock block, std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * block[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * block[2];
    block = {static_cast<std::uint32_t>(second >> 32U) ^ block[1] ^ key[0],
             static_cast<std::uint32_t>(second),
             static_cast<std::uint32_t>(first >> 32U) ^ block[3] ^ key[1],
             static_cast<std::uint32_t>(first)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return block;
}

/// A word of one of Tenon's streams, as docs/numerics.md lays them out.
inline std::uint64_t stream_word(std::uint64_t seed, std::uint64_t offset, std::uint64_t number) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  const std::uint64_t counter = number / 32 * 16 + number % 16;
  const PhiloxBlock block =
      philox({low(counter), low(counter >> 32U), low(offset), low(offset >> 32U)},
             {low(seed), low(seed >> 32U)});
  const std::uint64_t half = number / 16 % 2;
  return block[2 * half] | std::uint64_t{block[2 * half + 1]} << 32U;
}

}  // namespace tenon::test
