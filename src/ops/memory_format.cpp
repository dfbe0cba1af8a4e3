#include "memory_format.h"

#include "../plan/layout.h"

namespace tenon {

namespace {
std::size_t channels_last_rank(MemoryFormat format) {
  return format == MemoryFormat::ChannelsLast ? 4 : 5;
}
}  // namespace

DimVector detail::strides_in_format(const char* op, IntArrayRef sizes, MemoryFormat format) {
  if (format == MemoryFormat::Contiguous) return plan::row_major_strides(sizes);
  if (format == MemoryFormat::Preserve) fail("{}: there is no layout to preserve here", op);
  if (sizes.size() != channels_last_rank(format)) {
    fail("{}: this channels-last format needs {} dims, got {}", op, channels_last_rank(format),
         sizes);
  }
  return plan::channels_last_strides(sizes);
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous || format == MemoryFormat::Preserve)
    return is_contiguous();
  return sizes().size() == channels_last_rank(format) &&
         plan::has_strides(geometry(), plan::channels_last_strides(sizes()));
}

}  // namespace tenon
