#pragma once

// The heap blocks that hold tensors' metadata and small tensors' elements.

#include <new>

#include "block_cache.h"

namespace tenon::detail {

/// A block's shard and size class, or 0 if it bypasses the cache. A block returns to the shard that
/// it came from, so a thread that frees another's tensors does not accumulate them.
using HeapBlockTag = std::uint16_t;

void* retry_heap_allocation(std::size_t bytes);

/// `operator new`, but it releases the cache before it fails, and fails with an Error.
inline void* allocate_uncached(std::size_t bytes) {
  try {
    return ::operator new(bytes);
  } catch (const std::bad_alloc&) {
    return retry_heap_allocation(bytes);
  }
}

/// Allocates from `kMinClassBytes` to 128 KiB through the cache, and sets `tag`. When many such
/// blocks are freed together, `malloc` would return their pages to the system. For smaller blocks
/// it has a per-thread cache that is faster than this one.
void* allocate_heap_block(std::size_t bytes, HeapBlockTag& tag);

void cache_heap_block(void* data, HeapBlockTag tag) noexcept;

inline void free_heap_block(void* data, HeapBlockTag tag) noexcept {
  if (tag != 0) {
    cache_heap_block(data, tag);
  } else {
    ::operator delete(data);
  }
}

}  // namespace tenon::detail
