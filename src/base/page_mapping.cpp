#include "page_mapping.h"

#include <sys/mman.h>

#include <functional>

#include "fork.h"

namespace tenon::detail {

namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;

/// The kernel merges adjacent mappings, and allows 65,530 separate ones by default. Up to this many
/// blocks in use may each be separate. With more, no new gaps are made between them.
constexpr std::size_t kMaxSeparateBlocks = 16384;

constinit std::atomic<std::size_t> used_block_count{0};

/// Blocks that are mapped but have no resident pages.
class ReservedRanges {
 public:
  bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

  bool push(FreeBlock block) {
    const ForkSafeLock lock(mutex_);
    recover(lock);
    if (!blocks_.push(block)) return false;
    ++count_;
    return true;
  }

  void* pop(SizeClass size_class) {
    const ForkSafeLock lock(mutex_);
    recover(lock);
    void* data = blocks_.pop_newest(size_class);
    if (data != nullptr) --count_;
    return data;
  }

  /// In address order, since any other would split the mappings before it removed them.
  void unmap_all() {
    const ForkSafeLock lock(mutex_);
    recover(lock);
    const std::size_t count = count_;
    auto* sorted =
        static_cast<FreeBlock*>(count > 0 ? std::malloc(count * sizeof(FreeBlock)) : nullptr);
    if (sorted != nullptr) {
      for (std::size_t i = 0; i < count; ++i) sorted[i] = blocks_.pop_oldest();
      std::qsort(sorted, count, sizeof(FreeBlock), compare_addresses);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const FreeBlock block = sorted != nullptr ? sorted[i] : blocks_.pop_oldest();
      munmap(block.data, get_class_bytes(block.size_class));
    }
    std::free(sorted);
    blocks_.free_spare_nodes();
    count_ = 0;
  }

 private:
  static int compare_addresses(const void* a, const void* b) {
    return std::less()(static_cast<const FreeBlock*>(a)->data,
                       static_cast<const FreeBlock*>(b)->data)
               ? -1
               : 1;
  }

  void recover(const ForkSafeLock& lock) {
    if (!lock.was_interrupted()) return;
    blocks_.abandon();
    count_ = 0;
  }

  ForkSafeMutex mutex_;
  std::atomic<std::size_t> count_{0};
  BlockList blocks_;
};

constinit ReservedRanges reserved_ranges;

/// `alignment` is 0 for page alignment.
void* map_aligned_pages(std::size_t bytes, std::size_t alignment) {
  void* mapped =
      mmap(nullptr, bytes + alignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (alignment == 0) return mapped;
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(mapped) % alignment;
  std::byte* data = static_cast<std::byte*>(mapped) + padding;
  if (padding != 0) munmap(mapped, padding);
  munmap(data + bytes, alignment - padding);
  return data;
}

}  // namespace

void* map_block(SizeClass size_class) noexcept {
  void* data = reserved_ranges.empty() ? nullptr : reserved_ranges.pop(size_class);
  if (data == nullptr) {
    // The size is not rounded up to a huge page, which one access would make resident whole.
    const std::size_t bytes = get_class_bytes(size_class);
    const bool is_huge = bytes >= kHugePageBytes;
    // Alignment leaves a gap before the next block.
    data = map_aligned_pages(bytes,
                             is_huge && used_block_count < kMaxSeparateBlocks ? kHugePageBytes : 0);
    if (data == nullptr) return nullptr;
    if (is_huge) madvise(data, bytes, MADV_HUGEPAGE);
  }
  ++used_block_count;
  return data;
}

void unmap_block(FreeBlock block) noexcept {
  const std::size_t bytes = get_class_bytes(block.size_class);
  if (--used_block_count <= kMaxSeparateBlocks) {
    if (!reserved_ranges.empty()) reserved_ranges.unmap_all();
    // It fails if the host has exhausted `vm.max_map_count`.
    if (munmap(block.data, bytes) == 0) return;
  }
  madvise(block.data, bytes, MADV_DONTNEED);
  if (!reserved_ranges.push(block)) munmap(block.data, bytes);
}

void unmap_reserved_ranges() noexcept {
  if (used_block_count <= 2 * kMaxSeparateBlocks) reserved_ranges.unmap_all();
}

}  // namespace tenon::detail
