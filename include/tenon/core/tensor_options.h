#pragma once

#include <cstdint>
#include <optional>

#include "../base/device.h"
#include "../base/dtype.h"

namespace tenon {

enum class MemoryFormat : std::uint8_t {
  Contiguous,
  /// The order of dims in memory follows another tensor's.
  Preserve,
  /// NCHW sizes, stored as NHWC.
  ChannelsLast,
  /// NCDHW sizes, stored as NDHWC.
  ChannelsLast3d,
};

/// The dtype and device of a new tensor. What is left unset comes from the op: float32 on the CPU
/// for `zeros`, the other tensor's for `zeros_like`.
class TensorOptions {
 public:
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType type) : bits_(field(kDtype, type)) {}
  constexpr TensorOptions(DeviceType place) : bits_(field(kDevice, place)) {}
  constexpr TensorOptions(Device place) : TensorOptions(place.type()) {}
  TensorOptions(const detail::DeviceName auto& name) : TensorOptions(Device(name)) {}
  constexpr TensorOptions(MemoryFormat format) : bits_(field(kFormat, format)) {}

  [[nodiscard]] constexpr TensorOptions dtype(std::optional<ScalarType> type) const {
    return with(kDtype, type ? field(kDtype, *type) : 0);
  }
  template <class T>
  [[nodiscard]] constexpr TensorOptions dtype() const {
    return dtype(dtype_of<T>);
  }
  [[nodiscard]] constexpr TensorOptions device(std::optional<Device> place) const {
    return with(kDevice, place ? field(kDevice, place->type()) : 0);
  }
  [[nodiscard]] constexpr TensorOptions memory_format(std::optional<MemoryFormat> format) const {
    return with(kFormat, format ? field(kFormat, *format) : 0);
  }
  /// These options, with what `other` sets taking precedence.
  [[nodiscard]] constexpr TensorOptions merge_in(TensorOptions other) const {
    TensorOptions merged = other;
    for (const Field which : {kDtype, kDevice, kFormat}) {
      if (!other.has(which)) merged.bits_ |= bits_ & mask(which);
    }
    return merged;
  }

  constexpr ScalarType dtype() const { return get(kDtype, kFloat); }
  constexpr Device device() const { return get(kDevice, kCPU); }
  constexpr MemoryFormat memory_format_or(MemoryFormat otherwise) const {
    return get(kFormat, otherwise);
  }
  constexpr bool has_dtype() const { return has(kDtype); }
  constexpr bool has_device() const { return has(kDevice); }
  constexpr bool has_memory_format() const { return has(kFormat); }

 private:
  // One word, which stays in a register: a struct of optionals is built byte by byte and read back
  // whole, which stalls a small op. Each field is a byte that holds its value plus one, or 0.
  enum Field : std::uint8_t { kDtype = 0, kDevice = 8, kFormat = 16 };

  static constexpr std::uint32_t mask(Field which) { return 0xffU << which; }
  template <class Enum>
  static constexpr std::uint32_t field(Field which, Enum value) {
    return (static_cast<std::uint32_t>(value) + 1) << which;
  }
  constexpr bool has(Field which) const { return (bits_ & mask(which)) != 0; }
  template <class Enum>
  constexpr Enum get(Field which, Enum otherwise) const {
    return has(which) ? static_cast<Enum>(((bits_ & mask(which)) >> which) - 1) : otherwise;
  }
  constexpr TensorOptions with(Field which, std::uint32_t value) const {
    TensorOptions changed;
    changed.bits_ = (bits_ & ~mask(which)) | value;
    return changed;
  }

  std::uint32_t bits_ = 0;
};

constexpr TensorOptions dtype(ScalarType type) { return type; }
template <class T>
constexpr TensorOptions dtype() {
  return dtype_of<T>;
}
constexpr TensorOptions device(Device place) { return place; }

}  // namespace tenon
