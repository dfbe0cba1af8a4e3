#include <tenon/base/error.h>
#include <tenon/base/host_memory.h>
#include <tenon/core/allocator.h>
#include <tenon/core/storage.h>

#include <atomic>

namespace tenon {

namespace {
constinit std::atomic<Allocator*> device_allocators[kMaxDeviceTypes] = {};
}

Device register_device(std::string_view name, Allocator& allocator) {
  const Device device = detail::add_device_name(name);
  device_allocators[index_of(device)] = &allocator;
  return device;
}

Allocator& detail::allocator_of(Device device) {
  Allocator* allocator =
      index_of(device) < kMaxDeviceTypes ? device_allocators[index_of(device)].load() : nullptr;
  if (allocator == nullptr) fail("device number {} is not registered", index_of(device));
  return *allocator;
}

detail::Memory detail::Memory::allocate(Device device, std::size_t bytes) {
  if (device.is_meta()) return {nullptr, bytes};
  if (device.is_cpu()) {
    return {static_cast<std::byte*>(allocate_host(bytes)), bytes,
            [](const Memory& memory) noexcept { free_host(memory.data, memory.bytes); }};
  }
  Allocator& allocator = allocator_of(device);
  if (bytes == 0) return {};
  void* data = allocator.allocate(bytes);
  if (data == nullptr) fail_allocation(bytes);
  const auto release = [](const Memory& memory) noexcept {
    static_cast<Allocator*>(memory.context)->deallocate(memory.data, memory.bytes);
  };
  return {static_cast<std::byte*>(data), bytes, release, &allocator};
}

}  // namespace tenon
