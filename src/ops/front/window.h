#pragma once

#include "writes.h"

namespace tenon::detail {

/// A view on the stack, for the copies and fills inside an op. It allocates nothing, checks no
/// bounds, and holds no reference: its tensor must not be kept, or outlive the one it looks into.
class Window {
 public:
  explicit Window(const Tensor& base) : Window(base, base.geometry()) {}

  /// `shift` moves the first element, in elements.
  Window(const Tensor& base, const Geometry& geometry, std::int64_t shift = 0)
      : impl_(base.impl().storage, base.dtype(), base.device()), tensor_(&impl_) {
    impl_.dims = dims_;
    impl_.rank = static_cast<std::uint32_t>(geometry.rank());
    impl_.offset = base.storage_offset() + shift;
    for (std::size_t d = 0; d < geometry.rank(); ++d) {
      dims_[d] = geometry.sizes[d];
      dims_[geometry.rank() + d] = geometry.strides[d];
    }
    impl_.recount();
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  // NOLINTNEXTLINE(modernize-use-equals-default): the tensor must not release `impl_`
  ~Window() {}

  /// Moves to `count` entries along `dim`, `step` apart from `first`. They may lie outside the
  /// window, but not outside its base.
  Window& take(std::size_t dim, std::int64_t first, std::int64_t count, std::int64_t step = 1) {
    if (dim >= impl_.rank) fail_dim("window", static_cast<std::int64_t>(dim), impl_.rank);
    std::int64_t& stride = dims_[impl_.rank + dim];
    impl_.offset += first * stride;
    dims_[dim] = count;
    stride *= step;
    impl_.recount();
    return *this;
  }

  const Tensor& operator*() const { return tensor_; }
  const Tensor* operator->() const { return &tensor_; }

 private:
  std::int64_t dims_[2 * kMaxRank];
  TensorImpl impl_;
  union {
    Tensor tensor_;
  };
};

}  // namespace tenon::detail
