#pragma once

#include <cstddef>
#include <string_view>

#include "../base/device.h"

namespace tenon {

/// A device's memory. Tenon offsets the pointers and hands them to the device's kernels, and never
/// reads through them itself.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  /// `bytes` is never 0. Throws, or returns null, if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* data, std::size_t bytes) noexcept = 0;
};

/// Adds a device, which needs at least a kernel for `ops::copy`. `name` has at most 255
/// bytes. The allocator must outlive the device's tensors.
Device register_device(std::string_view name, Allocator& allocator);

namespace detail {
/// The allocator of a device added by `register_device`.
Allocator& allocator_of(Device device);
}  // namespace detail

}  // namespace tenon
