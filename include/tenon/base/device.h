#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

namespace tenon {

/// The built-in kinds of device. `register_device` hands out further values.
enum class DeviceType : std::uint8_t { CPU, Meta };

inline constexpr DeviceType kCPU = DeviceType::CPU;
/// Computes shapes and dtypes, and holds no data.
inline constexpr DeviceType kMeta = DeviceType::Meta;
inline constexpr std::size_t kMaxDeviceTypes = 8;

namespace detail {
/// A concept, so that a literal 0 is never taken for a null name.
template <class T>
concept DeviceName = std::is_convertible_v<const T&, std::string_view>;
DeviceType find_device(std::string_view name);
}  // namespace detail

class Device {
 public:
  constexpr Device(DeviceType type) : type_(type) {}
  /// The device of this name, such as "cpu".
  Device(const detail::DeviceName auto& name) : type_(detail::find_device(name)) {}

  constexpr DeviceType type() const { return type_; }
  constexpr bool is_cpu() const { return type_ == kCPU; }
  constexpr bool is_meta() const { return type_ == kMeta; }
  std::string str() const;

  friend constexpr bool operator==(Device a, Device b) { return a.type_ == b.type_; }

 private:
  DeviceType type_;
};

constexpr std::size_t index_of(Device device) { return static_cast<std::size_t>(device.type()); }

std::ostream& operator<<(std::ostream& stream, Device device);

namespace detail {
/// Gives `name` the next free device type.
Device add_device_name(std::string_view name);
}  // namespace detail

}  // namespace tenon
