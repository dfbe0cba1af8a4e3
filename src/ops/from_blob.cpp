#include <tenon/ops/from_blob.h>

#include "memory_format.h"

namespace tenon {

namespace {

/// Whether a pointer to `element` plausibly holds `dtype`: raw bytes hold anything, and an integer
/// may stand for any type of its size that C++ lacks or that differs only in sign.
bool can_reinterpret(ScalarType element, ScalarType dtype) {
  if (element == dtype || element == kByte || element == kChar) return true;
  return isIntegralType(element, false) && elementSize(element) == elementSize(dtype) &&
         dtype < kFloat;
}

}  // namespace

Tensor detail::wrap_blob(Blob blob, IntArrayRef sizes, OptionalIntArrayRef strides,
                         TensorOptions options) {
  const ScalarType type = options.has_dtype() ? options.dtype() : blob.element.value_or(kFloat);
  if (blob.element && !can_reinterpret(*blob.element, type)) {
    fail("from_blob: the pointer is to {}, but the dtype is {}; convert with to(), or pass a void*",
         *blob.element, type);
  }
  if (blob.needs_dtype && !options.has_dtype())
    fail("from_blob: the pointer is not to numbers, so give a dtype");
  if (options.device().is_meta()) fail("from_blob: a meta tensor has no data");
  const MemoryFormat format = options.memory_format_or(MemoryFormat::Contiguous);
  const std::int64_t count = checked_numel(sizes, type);
  const DimVector steps =
      strides ? DimVector(*strides) : strides_in_format("from_blob", sizes, format);
  const Reach reach = checked_reach({sizes, steps}, type);
  std::int64_t offset = 0;
  if (count > 0) {
    if (blob.memory.data == nullptr) fail("from_blob: the pointer is null");
    if (reinterpret_cast<std::uintptr_t>(blob.memory.data) % elementSize(type) != 0) {
      fail("from_blob: {} needs a pointer aligned to {} bytes", type, elementSize(type));
    }
    offset = -reach.low;
    blob.memory.data -= offset * item_bytes(type);
    blob.memory.bytes = static_cast<std::size_t>(offset + reach.high + 1) * elementSize(type);
  }
  return Tensor(
      TensorImpl::adopt(blob.memory, blob.access, {sizes, steps}, offset, type, options.device()));
}

}  // namespace tenon
