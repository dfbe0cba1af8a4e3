#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <type_traits>
#include <vector>

namespace tenon {

using std::nullopt;
using std::optional;

namespace detail {
[[noreturn]] void fail_array_index(std::size_t index, std::size_t size);
}

/// A read-only view of consecutive values. It owns nothing: pass it, do not keep it.
template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& one) : data_(&one), size_(1) {}
  constexpr ArrayRef(const T* data, std::size_t size) : data_(data), size_(size) {}
  /// A template, so that the 0 in `{0, 2}` is never taken for a null pointer.
  template <class Pointer>
    requires std::is_convertible_v<Pointer, const T*>
  constexpr ArrayRef(Pointer first, Pointer last) : ArrayRef(first, last - first) {}
  constexpr ArrayRef(const std::initializer_list<T>& list) : ArrayRef(list.begin(), list.size()) {}
  template <class Allocator>
  ArrayRef(const std::vector<T, Allocator>& values) : ArrayRef(values.data(), values.size()) {}
  template <std::size_t N>
  constexpr ArrayRef(const std::array<T, N>& values) : ArrayRef(values.data(), N) {}
  template <std::size_t N>
  constexpr ArrayRef(const T (&values)[N]) : data_(values), size_(N) {}

  constexpr const T* data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr auto rbegin() const { return std::reverse_iterator(end()); }
  constexpr auto rend() const { return std::reverse_iterator(begin()); }
  constexpr const T& operator[](std::size_t index) const { return data_[index]; }

  const T& at(std::size_t index) const {
    if (index >= size_) detail::fail_array_index(index, size_);
    return data_[index];
  }
  const T& front() const { return at(0); }
  const T& back() const { return at(size_ - 1); }

  ArrayRef slice(std::size_t start, std::size_t count) const {
    if (start > size_ || count > size_ - start) detail::fail_array_index(start + count, size_);
    return ArrayRef(data_ + start, count);
  }
  ArrayRef slice(std::size_t start) const { return slice(start, size_ - start); }

  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

  constexpr bool equals(ArrayRef other) const {
    if (size_ != other.size_) return false;
    for (std::size_t i = 0; i < size_; ++i) {
      if (data_[i] != other.data_[i]) return false;
    }
    return true;
  }
  friend constexpr bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

using IntArrayRef = ArrayRef<std::int64_t>;

/// Prints `[2, 3]`.
std::ostream& operator<<(std::ostream& stream, IntArrayRef values);

/// A list of dims that may be left out. It accepts what IntArrayRef accepts, and `std::nullopt`.
class OptionalIntArrayRef {
 public:
  OptionalIntArrayRef() = default;
  OptionalIntArrayRef(std::nullopt_t) {}
  OptionalIntArrayRef(const std::int64_t& one) : list_(one), present_(true) {}
  OptionalIntArrayRef(const std::initializer_list<std::int64_t>& list)
      : list_(list), present_(true) {}
  template <class List>
    requires(!std::is_arithmetic_v<List> && std::is_convertible_v<const List&, IntArrayRef>)
  OptionalIntArrayRef(const List& list) : list_(static_cast<IntArrayRef>(list)), present_(true) {}
  template <class List>
  OptionalIntArrayRef(const std::optional<List>& list)
      : OptionalIntArrayRef(list ? OptionalIntArrayRef(*list) : OptionalIntArrayRef()) {}

  bool has_value() const { return present_; }
  explicit operator bool() const { return present_; }
  /// Empty if left out.
  IntArrayRef value() const { return list_; }
  IntArrayRef operator*() const { return list_; }
  const IntArrayRef* operator->() const { return &list_; }

 private:
  IntArrayRef list_;
  bool present_ = false;
};

}  // namespace tenon
