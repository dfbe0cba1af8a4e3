#pragma once

#include <type_traits>
#include <utility>

#include "../core/tensor.h"

namespace tenon {

namespace detail {

struct Blob {
  /// Its size is worked out from the geometry.
  Memory memory;
  Access access;
  /// What the pointer's type says the elements are. Nothing, for a void pointer.
  std::optional<ScalarType> element;
  /// Whether the pointer is to some struct, for which float32 would be a wild guess.
  bool needs_dtype = false;
};

Tensor wrap_blob(Blob blob, IntArrayRef sizes, OptionalIntArrayRef strides, TensorOptions options);

template <class T>
Blob describe_blob(T* data) {
  Blob blob{{static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(data)))},
            std::is_const_v<T> ? Access::ReadOnly : Access::Borrowed,
            std::nullopt};
  using Pointee = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (Element<Pointee>) blob.element = dtype_of<Pointee>;
  blob.needs_dtype =
      !Element<Pointee> && !std::is_void_v<Pointee> && !std::is_same_v<Pointee, std::byte>;
  return blob;
}

/// False for a null function pointer or an empty `std::function`.
template <class F>
bool is_callable(const F& function) {
  if constexpr (!std::is_empty_v<F> && std::is_constructible_v<bool, F>)
    return static_cast<bool>(function);
  return true;
}

template <class F, class T>
concept DeleterOf = std::is_invocable_v<F&, void*> || std::is_invocable_v<F&, T*>;

template <class T, class Deleter>
Tensor wrap_blob(T* data, IntArrayRef sizes, OptionalIntArrayRef strides, Deleter deleter,
                 TensorOptions options) {
  struct Owner {
    std::conditional_t<std::is_invocable_v<Deleter&, T*>, T*, void*> data;
    Deleter deleter;
  };
  Blob blob = describe_blob(data);
  auto* owner = new Owner{const_cast<std::remove_const_t<T>*>(data), std::move(deleter)};
  blob.memory.context = owner;
  blob.memory.release = [](const Memory& memory) noexcept {
    auto* released = static_cast<Owner*>(memory.context);
    if (is_callable(released->deleter)) released->deleter(released->data);
    delete released;
  };
  try {
    return wrap_blob(blob, sizes, strides, options);
  } catch (...) {
    delete owner;
    throw;
  }
}

}  // namespace detail

/// A tensor over memory that the caller owns, with no copy. `data` points at the first element.
///
/// The pointer's type gives the dtype; options that contradict it are an error. Pass a void or byte
/// pointer to choose freely. A pointer to const gives a read-only tensor. The pointer must be
/// aligned to the size of an element, which for `std::complex` is twice what C++ asks.
template <class T>
Tensor from_blob(T* data, IntArrayRef sizes, TensorOptions options = {}) {
  return detail::wrap_blob(detail::describe_blob(data), sizes, std::nullopt, options);
}
template <class T>
Tensor from_blob(T* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options = {}) {
  return detail::wrap_blob(detail::describe_blob(data), sizes, strides, options);
}

/// The same, calling `deleter(data)` when the last view is gone. If this throws, the memory is
/// still the caller's.
template <class T, detail::DeleterOf<T> Deleter>
Tensor from_blob(T* data, IntArrayRef sizes, Deleter deleter, TensorOptions options = {}) {
  return detail::wrap_blob(data, sizes, std::nullopt, std::move(deleter), options);
}
template <class T, detail::DeleterOf<T> Deleter>
Tensor from_blob(T* data, IntArrayRef sizes, IntArrayRef strides, Deleter deleter,
                 TensorOptions options = {}) {
  return detail::wrap_blob(data, sizes, strides, std::move(deleter), options);
}

}  // namespace tenon
