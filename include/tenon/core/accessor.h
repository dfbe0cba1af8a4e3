#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/array_ref.h"

namespace tenon {

/// Indexes a CPU tensor's elements as `a[i][j]`, with no bounds checks. It is valid while the
/// tensor it came from lives and keeps its shape.
template <class T, std::size_t N>
class TensorAccessor {
  static_assert(N > 0, "use item() or data_ptr() for a 0-d tensor");

 public:
  TensorAccessor(T* data, const std::int64_t* sizes, const std::int64_t* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  T* data() const { return data_; }
  IntArrayRef sizes() const { return IntArrayRef(sizes_, N); }
  IntArrayRef strides() const { return IntArrayRef(strides_, N); }
  std::int64_t size(std::int64_t dim) const { return sizes_[dim]; }
  std::int64_t stride(std::int64_t dim) const { return strides_[dim]; }

  decltype(auto) operator[](std::int64_t index) const {
    T* element = data_ + index * strides_[0];
    if constexpr (N == 1) {
      return *element;
    } else {
      return TensorAccessor<T, N - 1>(element, sizes_ + 1, strides_ + 1);
    }
  }

 private:
  T* data_;
  const std::int64_t* sizes_;
  const std::int64_t* strides_;
};

}  // namespace tenon
