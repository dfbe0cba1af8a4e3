#include "block_cache.h"

#include <pthread.h>
#include <tenon/base/host_memory.h>

#include <algorithm>
#include <limits>
#include <new>

#include "fork.h"
#include "page_mapping.h"

namespace tenon {

namespace detail {

namespace {

constexpr unsigned kHeapShardBits = 4;
constexpr CacheShardIndex kShardCount = 1 + (1U << kHeapShardBits);
/// A shard takes this much more budget than it needs, so that it seldom writes shared counters.
constexpr std::size_t kBudgetSlackBytes = std::size_t{256} << 10U;
constexpr std::uint64_t kNoTimestamp = std::numeric_limits<std::uint64_t>::max();

constinit std::atomic<std::size_t> cache_limit_bytes{std::size_t{512} << 20U};
/// The sum of the shards' budgets.
constinit std::atomic<std::size_t> total_budget_bytes{0};
/// Orders blocks of different shards by age. It advances whenever a shard asks for budget.
constinit std::atomic<std::uint64_t> cache_clock{0};

class alignas(64) CacheShard {
 public:
  void* pop(SizeClass size_class) {
    const Lock lock(*this);
    void* data = blocks_.pop_newest(size_class);
    if (data == nullptr) return nullptr;
    bytes_ -= get_class_bytes(size_class);
    if (budget_bytes_ - bytes_ > 2 * kBudgetSlackBytes) shrink_budget(bytes_ + kBudgetSlackBytes);
    return data;
  }

  enum class PushResult : std::uint8_t { Cached, OverLimit, OutOfMemory };

  PushResult push(FreeBlock block) {
    const Lock lock(*this);
    const std::size_t new_bytes = bytes_ + get_class_bytes(block.size_class);
    if (new_bytes > budget_bytes_ && !grow_budget(new_bytes)) return PushResult::OverLimit;
    if (!blocks_.push(block, cache_clock.load(std::memory_order_relaxed)))
      return PushResult::OutOfMemory;
    bytes_ = new_bytes;
    return PushResult::Cached;
  }

  /// Removes the oldest block, if there is one, and gives up all unused budget.
  FreeBlock evict() {
    const Lock lock(*this);
    const FreeBlock block = blocks_.pop_oldest();
    if (block.data != nullptr) bytes_ -= get_class_bytes(block.size_class);
    blocks_.free_spare_nodes();
    shrink_budget(bytes_);
    return block;
  }

  /// Gives up all unused budget. Returns the oldest block's timestamp, or `kNoTimestamp`.
  std::uint64_t trim_budget() {
    const Lock lock(*this);
    shrink_budget(bytes_);
    return blocks_.empty() ? kNoTimestamp : blocks_.get_oldest_timestamp();
  }

  std::size_t get_bytes() {
    const Lock lock(*this);
    return bytes_;
  }

 private:
  struct Lock : ForkSafeLock {
    explicit Lock(CacheShard& shard) : ForkSafeLock(shard.mutex_) {
      if (was_interrupted()) shard.abandon();
    }
  };

  [[gnu::cold, gnu::noinline]] void abandon() {
    blocks_.abandon();
    bytes_ = 0;
    shrink_budget(0);
  }

  // These two keep `total_budget_bytes` at or above the sum at every step, so that it cannot
  // underflow in a forked child.
  [[gnu::noinline]] bool grow_budget(std::size_t minimum_bytes) {
    ++cache_clock;
    const std::size_t needed = minimum_bytes - budget_bytes_;
    std::size_t total = total_budget_bytes;
    std::size_t granted = 0;
    do {
      const std::size_t limit = cache_limit_bytes;
      if (total + needed > limit) return false;
      granted = std::min(needed + kBudgetSlackBytes, limit - total);
    } while (!total_budget_bytes.compare_exchange_weak(total, total + granted));
    budget_bytes_ += granted;
    return true;
  }

  void shrink_budget(std::size_t bytes) {
    if (bytes != budget_bytes_) total_budget_bytes -= std::exchange(budget_bytes_, bytes) - bytes;
  }

  ForkSafeMutex mutex_;
  std::size_t bytes_ = 0;
  /// The part of the limit that this shard may fill without reading a shared counter.
  std::size_t budget_bytes_ = 0;
  BlockList blocks_;
};

constinit CacheShard cache_shards[kShardCount];

void release_block(CacheShardIndex shard, FreeBlock block) {
  if (shard == kMappedShard) {
    unmap_block(block);
  } else {
    ::operator delete(block.data);
  }
}

/// Returns false if `shard` is empty.
bool evict_oldest_block(CacheShardIndex shard) {
  const FreeBlock block = cache_shards[shard].evict();
  if (block.data == nullptr) return false;
  release_block(shard, block);
  return true;
}

/// Evicts blocks until `bytes` more fit under the limit. Returns false if they never can.
bool evict_until_fits(std::size_t bytes) {
  const auto fits = [bytes] { return total_budget_bytes + bytes <= cache_limit_bytes; };
  if (bytes > cache_limit_bytes) return false;
  while (true) {
    std::uint64_t timestamps[kShardCount];
    for (CacheShardIndex i = 0; i < kShardCount; ++i) timestamps[i] = cache_shards[i].trim_budget();
    if (fits()) return true;
    const std::uint64_t* oldest = std::ranges::min_element(timestamps);
    if (*oldest == kNoTimestamp) return false;
    evict_oldest_block(static_cast<CacheShardIndex>(oldest - timestamps));
    if (fits()) return true;
  }
}

/// Runs at `dlclose` and at exit, after static destructors. Later ops work without a cache.
[[gnu::destructor(101)]] void release_cache_at_unload() {
  const bool was_used = cache_clock != 0;
  cache_limit_bytes = 0;
  if (was_used) empty_cache();
}

}  // namespace

CacheShardIndex get_heap_shard() noexcept {
  // Fibonacci hashing. A new thread usually reuses an exited one's handle, and so its blocks.
  const auto hash = static_cast<std::uint64_t>(pthread_self()) * 0x9E3779B97F4A7C15U;
  return static_cast<CacheShardIndex>(1 + (hash >> (64 - kHeapShardBits)));
}

void* take_cached_block(CacheShardIndex shard, SizeClass size_class) noexcept {
  return cache_shards[shard].pop(size_class);
}

void cache_block(CacheShardIndex shard, FreeBlock block) noexcept {
  using enum CacheShard::PushResult;
  while (true) {
    const CacheShard::PushResult result = cache_shards[shard].push(block);
    if (result == Cached) return;
    if (result == OutOfMemory || !evict_until_fits(get_class_bytes(block.size_class))) break;
  }
  release_block(shard, block);
}

}  // namespace detail

void empty_cache() {
  for (detail::CacheShardIndex shard = 0; shard < detail::kShardCount; ++shard) {
    while (detail::evict_oldest_block(shard)) {
    }
  }
}

std::size_t cached_bytes() {
  std::size_t total = 0;
  for (detail::CacheShard& shard : detail::cache_shards) total += shard.get_bytes();
  return total;
}

void set_cache_limit(std::size_t bytes) {
  detail::cache_limit_bytes = bytes;
  detail::evict_until_fits(0);
}

}  // namespace tenon
