#pragma once

#include "operands.h"

namespace tenon::detail {

/// Room for one contiguous temporary. A small one on the CPU lies on the stack, so that out forms
/// allocate nothing; its tensor must not outlive this.
class Spare {
 public:
  Spare() : storage_({bytes_, kBytes}, Access::Borrowed), impl_(&storage_, kBool, kCPU) {}
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;
  ~Spare() = default;

  /// Call it at most once. `sizes` are those of an existing tensor.
  const Tensor& make(IntArrayRef sizes, ScalarType dtype, Device device) {
    if (!device.is_cpu() || product(sizes) > std::int64_t{kBytes} / item_bytes(dtype))
      return tensor_ = new_tensor(sizes, dtype, device);
    impl_.dtype = dtype;
    impl_.dims = dims_;
    impl_.rank = static_cast<std::uint32_t>(sizes.size());
    std::int64_t stride = 1;
    for (std::size_t d = sizes.size(); d-- > 0; stride *= sizes[d]) {
      dims_[d] = sizes[d];
      dims_[sizes.size() + d] = stride;
    }
    impl_.recount();
    // This reference is never released, so the impl is never freed.
    impl_.handles.retain();
    return tensor_ = Tensor(&impl_);
  }

 private:
  static constexpr std::size_t kBytes = 8 << 10;

  alignas(64) std::byte bytes_[kBytes];
  std::int64_t dims_[2 * kMaxRank];
  Storage storage_;
  TensorImpl impl_;
  Tensor tensor_;
};

}  // namespace tenon::detail
