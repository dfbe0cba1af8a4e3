#pragma once

// What the library does when an allocation fails: release the cache, retry, and throw an Error.

#include <cstdint>
#include <new>
#include <vector>

#include "host_memory.h"

namespace tenon::detail {

/// Returns all memory and address space that no tensor uses to the system.
void release_unused_memory() noexcept;

[[noreturn]] void fail_vector_allocation(std::size_t count, std::size_t item_bytes);

/// An empty vector with capacity for `count` items. Use it wherever a tensor's size or an argument
/// decides `count`, since it throws an Error and not `std::bad_alloc` or `std::length_error`.
template <class T>
std::vector<T> make_reserved_vector(std::int64_t count) {
  const auto capacity = static_cast<std::size_t>(count);
  std::vector<T> items;
  for (int attempt = 0; attempt < 2 && capacity <= items.max_size(); ++attempt) {
    try {
      items.reserve(capacity);
      return items;
    } catch (const std::bad_alloc&) {
      release_unused_memory();
    }
  }
  fail_vector_allocation(capacity, sizeof(T));
}

}  // namespace tenon::detail
