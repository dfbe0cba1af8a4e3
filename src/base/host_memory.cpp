#include <tenon/base/error.h>
#include <tenon/base/host_memory.h>
#include <tenon/base/out_of_memory.h>

#include "heap_block.h"
#include "page_mapping.h"

namespace tenon {

namespace {

/// An Error whose construction allocates nothing.
class HeapExhaustedError : public Error {
 public:
  HeapExhaustedError() : Error("") {}
  const char* what() const noexcept override { return "out of memory: the heap is exhausted"; }
};

template <class... Args>
[[noreturn]] void fail_without_heap(const char* format, const Args&... args) {
  try {
    fail(format, args...);
  } catch (const std::bad_alloc&) {
    throw HeapExhaustedError();
  }
}

/// Returns null on failure.
void* try_allocate_host(std::size_t bytes) {
  if (bytes < detail::kMappedBlockBytes)
    return ::operator new(bytes, std::align_val_t{kHostAlignment}, std::nothrow);
  if (bytes > detail::kMaxClassBytes) return nullptr;
  const detail::SizeClass size_class = detail::get_size_class(bytes);
  void* data = detail::take_cached_block(detail::kMappedShard, size_class);
  return data != nullptr ? data : detail::map_block(size_class);
}

}  // namespace

void detail::release_unused_memory() noexcept {
  empty_cache();
  unmap_reserved_ranges();
}

void detail::fail_allocation(std::size_t bytes) {
  fail_without_heap("out of memory: cannot allocate {} bytes", bytes);
}

void detail::fail_vector_allocation(std::size_t count, std::size_t item_bytes) {
  fail_without_heap("out of memory: cannot allocate {} items of {} bytes", count, item_bytes);
}

void* detail::retry_heap_allocation(std::size_t bytes) {
  release_unused_memory();
  void* data = ::operator new(bytes, std::nothrow);
  if (data == nullptr) fail_allocation(bytes);
  return data;
}

void* detail::allocate_heap_block(std::size_t bytes, HeapBlockTag& tag) {
  // AddressSanitizer can check only exact blocks that return to the heap.
  if (__has_feature(address_sanitizer)) {
    tag = 0;
    return allocate_uncached(bytes);
  }
  const CacheShardIndex shard = get_heap_shard();
  const SizeClass size_class = get_size_class(bytes);
  tag = static_cast<HeapBlockTag>(size_class << 8U | shard);
  void* data = take_cached_block(shard, size_class);
  return data != nullptr ? data : allocate_uncached(get_class_bytes(size_class));
}

void detail::cache_heap_block(void* data, HeapBlockTag tag) noexcept {
  cache_block(static_cast<CacheShardIndex>(tag), {data, static_cast<SizeClass>(tag >> 8U)});
}

void* allocate_host(std::size_t bytes) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (void* data = try_allocate_host(bytes)) return data;
    detail::release_unused_memory();
  }
  detail::fail_allocation(bytes);
}

void free_host(void* data, std::size_t bytes) noexcept {
  if (bytes < detail::kMappedBlockBytes) {
    ::operator delete(data, std::align_val_t{kHostAlignment});
  } else {
    detail::cache_block(detail::kMappedShard, {data, detail::get_size_class(bytes)});
  }
}

}  // namespace tenon
