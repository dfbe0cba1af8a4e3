#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "../base/device.h"

namespace tenon {

namespace detail {

/// A count of owners, starting at one.
class RefCount {
 public:
  void retain() { count_.fetch_add(1, std::memory_order_relaxed); }
  /// True for the last owner. A sole owner has nobody to race with, and skips the locked update.
  bool release() {
    return count_.load(std::memory_order_acquire) == 1 ||
           count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
  std::size_t count() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> count_{1};
};

/// A range of a device's memory, and how to give it back.
struct Memory {
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  /// Null when there is nothing to give back.
  void (*release)(const Memory& memory) noexcept = nullptr;
  void* context = nullptr;

  static Memory allocate(Device device, std::size_t bytes);
};

/// What a storage allows. Borrowed memory cannot grow.
enum class Access : std::uint8_t { Owned, Borrowed, ReadOnly };

struct TensorImpl;
class Spare;
class StoragePin;

}  // namespace detail

/// The memory that a tensor and its views share.
class Storage {
 public:
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() = default;

  const void* data() const { return memory_.data; }
  std::size_t nbytes() const { return memory_.bytes; }
  bool resizable() const { return access_ == detail::Access::Owned; }
  bool writable() const { return access_ != detail::Access::ReadOnly; }
  bool is_alias_of(const Storage& other) const { return this == &other; }
  std::size_t use_count() const { return owners_.count(); }

 private:
  friend struct detail::TensorImpl;
  friend class detail::Spare;
  friend class detail::StoragePin;

  constexpr Storage(const detail::Memory& memory, detail::Access access)
      : memory_(memory), access_(access) {}

  detail::RefCount owners_;
  detail::Memory memory_;
  detail::Access access_;
  /// Identifies the heap block that starts with this object to the allocator.
  std::uint16_t block_tag_ = 0;
  /// The number of StoragePins, each of which forbids moving the memory.
  std::atomic<std::uint32_t> pin_count_{0};
};

}  // namespace tenon
