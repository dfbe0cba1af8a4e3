#pragma once

#include <cstddef>
#include <cstdint>

#include "array_ref.h"

namespace tenon {

/// A tensor's sizes and strides, in elements, without the tensor.
struct Geometry {
  IntArrayRef sizes;
  IntArrayRef strides;

  std::size_t rank() const { return sizes.size(); }
};

namespace detail {
[[noreturn]] void fail_dim(const char* op, std::int64_t dim, std::size_t rank);
[[noreturn]] void fail_no_dims(const char* op, std::int64_t dim);
[[noreturn]] void fail_repeated_dim(const char* op, std::size_t dim);
}  // namespace detail

/// Checks `dim` against `rank`, counting a negative one from the end. As in PyTorch, a 0-d tensor
/// accepts 0 and -1.
inline std::size_t wrap_dim(const char* op, std::int64_t dim, std::size_t rank) {
  const auto limit = static_cast<std::int64_t>(rank == 0 ? 1 : rank);
  if (dim < -limit || dim >= limit) detail::fail_dim(op, dim, rank);
  return static_cast<std::size_t>(dim < 0 ? dim + limit : dim);
}

/// Like `wrap_dim`, for ops that have no meaning on a 0-d tensor.
inline std::size_t existing_dim(const char* op, std::int64_t dim, std::size_t rank) {
  if (rank == 0) detail::fail_no_dims(op, dim);
  return wrap_dim(op, dim, rank);
}

/// A set of dims: bit `d` stands for dim `d`.
class DimSet {
 public:
  DimSet() = default;
  /// Wraps each of `dims`, and throws if one is out of range or given twice.
  DimSet(const char* op, IntArrayRef dims, std::size_t rank) {
    for (const std::int64_t dim : dims) add(op, dim, rank);
  }

  /// Adds one dim likewise, and returns it wrapped.
  std::size_t add(const char* op, std::int64_t dim, std::size_t rank) {
    const std::size_t wrapped = wrap_dim(op, dim, rank);
    if (contains(wrapped)) detail::fail_repeated_dim(op, wrapped);
    bits_ |= std::uint64_t{1} << wrapped;
    return wrapped;
  }

  static DimSet all() {
    DimSet set;
    set.bits_ = ~std::uint64_t{0};
    return set;
  }
  bool contains(std::size_t dim) const { return ((bits_ >> dim) & 1U) != 0; }

 private:
  std::uint64_t bits_ = 0;
};

/// The product of sizes that are known not to overflow, such as some of a tensor's.
inline std::int64_t product(IntArrayRef sizes) {
  std::int64_t result = 1;
  for (const std::int64_t size : sizes) result *= size;
  return result;
}

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t group) {
  return count / group + (count % group != 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t multiple) {
  return ceil_div(count, multiple) * multiple;
}

}  // namespace tenon
