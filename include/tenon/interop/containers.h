#pragma once

// Tensors as standard containers, and the reverse.

#include <span>
#include <vector>

#include "../base/out_of_memory.h"
#include "../ops/from_blob.h"

namespace tenon {

/// The elements of a contiguous CPU tensor, which must outlive the span. `T` is as in `data_ptr`.
template <class T>
std::span<T> as_span(const Tensor& self) {
  if (!self.is_cpu() || !self.is_contiguous())
    fail(
        "as_span: the tensor must be contiguous and on the CPU; take its cpu().contiguous() first");
  return {self.data_ptr<T>(), static_cast<std::size_t>(self.numel())};
}
/// The span might outlive the temporary.
template <class T>
std::span<T> as_span(const Tensor&& self) = delete;

/// A vector over the span's memory, which must outlive it. It is read-only if `T` is const.
template <class T, std::size_t kExtent>
Tensor from_span(std::span<T, kExtent> values) {
  return from_blob(values.data(), {static_cast<std::int64_t>(values.size())});
}

/// A vector that takes over the memory of `values`. To copy them, use `tensor`.
template <Element T, class Allocator>
  requires(!std::is_same_v<T, bool>)
Tensor from_vector(std::vector<T, Allocator>&& values) {
  // Moving a vector leaves its elements where they are.
  T* data = values.data();
  const auto count = static_cast<std::int64_t>(values.size());
  return from_blob(data, {count}, [owned = std::move(values)](void*) {});
}

/// A copy of the elements in row-major order, converted as `to` does.
template <Element T>
std::vector<T> to_vector(const Tensor& self) {
  const Tensor dense = self.to(kCPU, dtype_of<T>, false, std::is_same_v<T, bool>).contiguous();
  const std::span<const T> elements = as_span<const T>(dense);
  std::vector<T> values = detail::make_reserved_vector<T>(dense.numel());
  values.assign(elements.begin(), elements.end());
  return values;
}

}  // namespace tenon
