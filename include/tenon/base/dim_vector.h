#pragma once

#include <cstddef>
#include <cstdint>

#include "array_ref.h"

namespace tenon {

inline constexpr std::size_t kMaxRank = 64;

namespace detail {
[[noreturn]] void fail_rank(std::size_t rank);
}

/// One value per dim. It never allocates, and throws rather than grow past `kMaxRank`.
template <class T>
class RankVector {
 public:
  // Not defaulted: `RankVector{}` must not spend time zeroing the unused capacity.
  RankVector() {}  // NOLINT(modernize-use-equals-default)
  explicit RankVector(std::size_t size, const T& value = T()) {
    for (std::size_t i = 0; i < size; ++i) push_back(value);
  }
  RankVector(ArrayRef<T> values) { append(values); }
  RankVector(std::initializer_list<T> values) { append(values); }
  RankVector(const RankVector& other) { append(other); }
  RankVector& operator=(const RankVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  ~RankVector() = default;

  operator ArrayRef<T>() const { return ArrayRef<T>(items_, size_); }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  void clear() { size_ = 0; }
  void push_back(const T& value) { grow() = value; }
  /// Adds an uninitialised value. Filling a struct in place avoids the stall of copying one that
  /// was just written field by field.
  T& grow() {
    if (size_ == kMaxRank) detail::fail_rank(kMaxRank + 1);
    return items_[size_++];
  }
  void append(ArrayRef<T> values) {
    if (values.size() > kMaxRank - size_) detail::fail_rank(size_ + values.size());
    for (const T& value : values) items_[size_++] = value;
  }
  void insert(std::size_t index, T value) {
    for (std::size_t i = index; i < size_; ++i) {
      const T displaced = items_[i];
      items_[i] = value;
      value = displaced;
    }
    push_back(value);
  }
  /// Removes the value at `index` and returns it.
  T take(std::size_t index) {
    const T taken = items_[index];
    T carried = items_[--size_];
    for (std::size_t i = size_; i > index; --i) {
      const T displaced = items_[i - 1];
      items_[i - 1] = carried;
      carried = displaced;
    }
    return taken;
  }

  /// A stable sort. Ranks are small, and `std::stable_sort` allocates.
  template <class Less>
  void sort(Less less) {
    for (std::size_t i = 1; i < size_; ++i) {
      for (std::size_t j = i; j > 0 && less(items_[j], items_[j - 1]); --j) {
        const T moved = items_[j];
        items_[j] = items_[j - 1];
        items_[j - 1] = moved;
      }
    }
  }

 private:
  /// Not 64 bits wide, or the compiler would have to assume that writing an item changes it.
  std::uint32_t size_ = 0;
  T items_[kMaxRank];
};

using DimVector = RankVector<std::int64_t>;

}  // namespace tenon
