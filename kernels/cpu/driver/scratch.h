#pragma once

#include <tenon/base/host_memory.h>

#include <optional>

#include "primitives.h"

namespace tenon::cpu {

/// Working memory that is on the stack when it is small enough.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes) {
    if (bytes > kStackBytes) heap_.emplace(static_cast<std::size_t>(bytes));
  }

  std::byte* data() { return heap_ ? heap_->data() : stack_; }

 private:
  static constexpr std::int64_t kStackBytes = 2 * kBufferBytes;

  std::optional<HostBuffer> heap_;
  alignas(kHostAlignment) std::byte stack_[kStackBytes];
};

}  // namespace tenon::cpu
