#pragma once

// The cache of freed blocks behind `set_cache_limit`. It evicts the least recently freed block.
//
// It is divided into shards with a lock each. One holds the mapped blocks. The others hold heap
// blocks and are chosen by thread, so that threads which run small ops do not contend.

#include "block_list.h"

namespace tenon::detail {

using CacheShardIndex = std::uint8_t;

/// For blocks from `map_block`.
inline constexpr CacheShardIndex kMappedShard = 0;
/// The calling thread's shard for blocks from `operator new`.
CacheShardIndex get_heap_shard() noexcept;

/// Returns null if `shard` has no block of `size_class`.
void* take_cached_block(CacheShardIndex shard, SizeClass size_class) noexcept;
/// Caches `block`, or frees it if it exceeds the limit.
void cache_block(CacheShardIndex shard, FreeBlock block) noexcept;

}  // namespace tenon::detail
