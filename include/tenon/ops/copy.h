#pragma once

// `dst.copy_(src)` broadcasts `src`, converts it as `cast` does, and may cross devices.

#include "../core/tensor.h"

namespace tenon {

/// A copy with memory of its own. By default its dims lie in memory in the same order.
Tensor clone(const Tensor& self, std::optional<MemoryFormat> format = std::nullopt);

}  // namespace tenon
