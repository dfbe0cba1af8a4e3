#pragma once

#include <cstddef>

namespace tenon {

/// Blocks of 1 KiB and more that tensors free are cached for reuse, since page faults cost more
/// than most ops do. This releases them all, as does any allocation before it fails.
void empty_cache();
std::size_t cached_bytes();
/// The most that the cache may hold: 512 MiB by default. 0 turns it off.
void set_cache_limit(std::size_t bytes);

inline constexpr std::size_t kHostAlignment = 64;

/// Allocates `bytes` of CPU memory aligned to `kHostAlignment`, or throws an Error.
void* allocate_host(std::size_t bytes);
/// `bytes` is the size that was given to `allocate_host`.
void free_host(void* data, std::size_t bytes) noexcept;

/// CPU memory for the length of a scope.
class HostBuffer {
 public:
  explicit HostBuffer(std::size_t bytes)
      : data_(static_cast<std::byte*>(allocate_host(bytes))), bytes_(bytes) {}
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() { free_host(data_, bytes_); }

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  std::size_t bytes_;
};

namespace detail {
/// Blocks of this size and more are mapped directly; smaller ones come from the heap.
inline constexpr std::size_t kMappedBlockBytes = std::size_t{64} << 10U;
[[noreturn]] void fail_allocation(std::size_t bytes);
}  // namespace detail

}  // namespace tenon
