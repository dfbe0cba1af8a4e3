#include "heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace tenon::test::heap {

namespace {

constinit std::atomic<std::int64_t> request_count{0};
constinit std::atomic<std::int64_t> block_count{0};
constinit std::atomic<std::int64_t> mapped_count{0};
constinit std::atomic<std::size_t> largest{0};
constinit std::atomic<std::int64_t> refused_begin{0};
constinit std::atomic<std::int64_t> refused_end{0};

bool grant() {
  const std::int64_t number = request_count++;
  if (number < refused_begin || number >= refused_end) return true;
  errno = ENOMEM;
  return false;
}

void* try_take(std::size_t bytes, std::align_val_t alignment = {}) {
  std::size_t seen = largest;
  while (seen < bytes && !largest.compare_exchange_weak(seen, bytes)) {
  }
  void* block = nullptr;
  const std::size_t multiple =
      std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  if (!grant() || posix_memalign(&block, multiple, bytes) != 0) return nullptr;
  ++block_count;
  return block;
}

void* take(std::size_t bytes, std::align_val_t alignment = {}) {
  if (void* block = try_take(bytes, alignment)) return block;
  throw std::bad_alloc();
}

// Inlined, it would look to the compiler like `free` of a block from `new`.
[[gnu::noinline]] void give_back(void* block) {
  if (block != nullptr) --block_count;
  std::free(block);
}

}  // namespace

std::int64_t requests() { return request_count; }
std::int64_t live_blocks() { return block_count; }
std::int64_t mapped_bytes() { return mapped_count; }
std::size_t take_largest() { return largest.exchange(0); }

Shortage::Shortage(std::int64_t granted, std::int64_t refused) : first_(requests() + granted) {
  refused_begin = first_;
  refused_end = first_ + refused;
}
Shortage::~Shortage() { refused_end = 0; }

// The linker's `--wrap` gives these their names.
extern "C" {

void* __real_malloc(std::size_t bytes);
void* __real_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void* at, std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) { return grant() ? __real_malloc(bytes) : nullptr; }

void* __wrap_mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t offset) {
  void* mapped = grant() ? __real_mmap(at, bytes, protection, flags, file, offset) : MAP_FAILED;
  if (mapped != MAP_FAILED) mapped_count += static_cast<std::int64_t>(bytes);
  return mapped;
}

int __wrap_munmap(void* at, std::size_t bytes) {
  mapped_count -= static_cast<std::int64_t>(bytes);
  return __real_munmap(at, bytes);
}
}

}  // namespace tenon::test::heap

namespace heap = tenon::test::heap;

// The array forms either call these or, under a sanitizer, pair up among themselves.
void* operator new(std::size_t bytes) { return heap::take(bytes); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return heap::take(bytes, alignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return heap::try_take(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return heap::try_take(bytes, alignment);
}
void operator delete(void* block) noexcept { heap::give_back(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { heap::give_back(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  heap::give_back(block);
}
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  heap::give_back(block);
}
