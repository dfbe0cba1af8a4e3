#include <tenon/base/device.h>
#include <tenon/base/error.h>

#include <ostream>

#include "fork.h"

namespace tenon {

namespace {

constexpr std::size_t kMaxDeviceNameLength = 255;
constexpr std::size_t kBuiltinDeviceCount = 2;

/// Static storage, so that the names are valid during exit and `dlclose` leaks none. A name is
/// written before `device_count` includes it and never changes, so readers take no lock.
constinit char added_device_names[kMaxDeviceTypes - kBuiltinDeviceCount][kMaxDeviceNameLength + 1];
constinit std::atomic<std::size_t> device_count{kBuiltinDeviceCount};
constinit detail::ForkSafeMutex device_registration_mutex;

std::string_view get_device_name(std::size_t index) {
  if (index >= kBuiltinDeviceCount) return added_device_names[index - kBuiltinDeviceCount];
  return index == index_of(kCPU) ? "cpu" : "meta";
}

}  // namespace

DeviceType detail::find_device(std::string_view name) {
  std::string listing;
  for (std::size_t i = 0; i < device_count; ++i) {
    if (get_device_name(i) == name) return static_cast<DeviceType>(i);
    listing.append(i == 0 ? "" : ", ").append(get_device_name(i));
  }
  fail("Device: no device is named \"{}\"; there are {}", name, listing);
}

std::string Device::str() const {
  return std::string(index_of(*this) < device_count ? get_device_name(index_of(*this))
                                                    : "unregistered");
}

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << device.str(); }

Device detail::add_device_name(std::string_view name) {
  if (name.size() > kMaxDeviceNameLength || name.contains('\0'))
    fail("register_device: a name has at most {} bytes, and no NUL", kMaxDeviceNameLength);
  const ForkSafeLock lock(device_registration_mutex);
  const std::size_t index = device_count;
  for (std::size_t i = 0; i < index; ++i) {
    if (get_device_name(i) == name) fail("register_device: the name \"{}\" is taken", name);
  }
  if (index == kMaxDeviceTypes) {
    fail("register_device: there is room for only {} devices", kMaxDeviceTypes);
  }
  char* stored = added_device_names[index - kBuiltinDeviceCount];
  stored[name.copy(stored, name.size())] = '\0';
  device_count = index + 1;
  return static_cast<DeviceType>(index);
}

}  // namespace tenon
