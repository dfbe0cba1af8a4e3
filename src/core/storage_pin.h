#pragma once

#include <tenon/core/tensor.h>

namespace tenon::detail {

/// Keeps a tensor's memory at its address for another library: growing the storage is an error
/// while a pin exists. The storage must outlive the pin.
class StoragePin {
 public:
  explicit StoragePin(const Tensor& tensor) : storage_(*tensor.impl().storage) {
    ++storage_.pin_count_;
  }
  StoragePin(const StoragePin&) = delete;
  StoragePin& operator=(const StoragePin&) = delete;
  ~StoragePin() { --storage_.pin_count_; }

  static bool is_pinned(const Storage& storage) { return storage.pin_count_ != 0; }

 private:
  Storage& storage_;
};

}  // namespace tenon::detail
