#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/core/tensor.h>

namespace tenon::detail {

/// The dense strides of `sizes` in a format other than Preserve. Throws if the rank does not suit.
DimVector strides_in_format(const char* op, IntArrayRef sizes, MemoryFormat format);

/// `options` with `format`, which may be given in them or beside them, but not both.
inline TensorOptions with_format(const char* op, TensorOptions options,
                                 std::optional<MemoryFormat> format) {
  if (!format) return options;
  if (options.has_memory_format()) fail("{}: the memory format is given twice", op);
  return options.memory_format(format);
}

}  // namespace tenon::detail
