#include <tenon/dispatch/builtin_ops.h>

#include "../core/storage_pin.h"
#include "front/checks.h"
#include "front/operands.h"
#include "memory_format.h"

namespace tenon {

namespace {

/// Moves the storage of `self`, with its contents, to a block of `bytes`.
void grow_storage(const Tensor& self, std::size_t bytes) {
  const detail::Memory memory = detail::Memory::allocate(self.device(), bytes);
  try {
    // As bytes, since other views may see them as another dtype.
    if (const auto kept = static_cast<std::int64_t>(self.storage().nbytes()); kept > 0) {
      const auto& kernel = ops::copy.kernel(self.device(), kByte);
      auto* old_data = static_cast<std::byte*>(const_cast<void*>(self.storage().data()));
      const Operand operands[] = {{memory.data, kByte, self.device().type(), false},
                                  {old_data, kByte, self.device().type(), false}};
      kernel.run(kernel, {kByte, operands, LoopDim{kept, {1, 1}}, nullptr});
    }
  } catch (...) {
    if (memory.release != nullptr) memory.release(memory);
    throw;
  }
  self.impl().replace_memory(memory);
}

}  // namespace

const Tensor& Tensor::resize_(IntArrayRef sizes, std::optional<MemoryFormat> format) const {
  detail::check_defined("resize_", *this);
  if (!format && sizes == this->sizes()) return *this;
  const std::int64_t count = detail::checked_numel(sizes, dtype());
  const DimVector strides =
      detail::strides_in_format("resize_", sizes, format.value_or(MemoryFormat::Contiguous));
  // An empty view may sit anywhere, even before its storage.
  const std::int64_t offset = std::max<std::int64_t>(storage_offset(), 0);
  const std::size_t bytes =
      static_cast<std::size_t>(offset) * itemsize() + static_cast<std::size_t>(count) * itemsize();
  if (count > 0 && bytes > storage().nbytes()) {
    if (!storage().resizable()) {
      fail("resize_: {} does not fit in the {} bytes that this tensor borrows", sizes,
           storage().nbytes());
    }
    if (detail::StoragePin::is_pinned(storage())) {
      fail("resize_: {} does not fit in {} bytes, and a DLPack export prevents reallocation", sizes,
           storage().nbytes());
    }
    grow_storage(*this, bytes);
  }
  impl_->set_geometry({sizes, strides});
  impl_->offset = offset;
  return *this;
}

}  // namespace tenon
