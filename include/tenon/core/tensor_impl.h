#pragma once

#include <cstddef>
#include <cstdint>

#include "../base/device.h"
#include "../base/dtype.h"
#include "../base/geometry.h"
#include "storage.h"

namespace tenon::detail {

/// The metadata behind a Tensor handle.
///
/// A new tensor is one heap block: its Storage, this, its sizes and strides and, when small, its
/// elements. The block lives as long as the Storage. A view's block holds only this and its dims.
struct TensorImpl {
  RefCount handles;
  Storage* storage;
  /// `rank` sizes, then `rank` strides.
  std::int64_t* dims = nullptr;
  std::int64_t offset = 0;
  std::int64_t numel = 0;
  std::uint32_t rank = 0;
  ScalarType dtype;
  Device device;
  bool contiguous = true;
  /// Whether this lives in its storage's block.
  bool shares_block = false;
  /// Whether `dims` outgrew its place in the block, and is on the heap.
  bool owns_dims = false;

  constexpr TensorImpl(Storage* shared, ScalarType type, Device place)
      : storage(shared), dtype(type), device(place) {}

  /// What a default-constructed Tensor points to, so that no accessor checks for null.
  static TensorImpl undefined;

  /// A new tensor with uninitialised elements, in row-major order. Checks the sizes.
  static TensorImpl* allocate(IntArrayRef sizes, ScalarType dtype, Device device);
  /// The same with strides that leave no gaps.
  static TensorImpl* allocate_dense(const Geometry& geometry, ScalarType dtype, Device device);
  /// The same with any strides that are not negative.
  static TensorImpl* allocate_strided(const Geometry& geometry, ScalarType dtype, Device device);
  /// A new tensor that takes over `memory`, in which `geometry` at `offset` must fit.
  static TensorImpl* adopt(const Memory& memory, Access access, const Geometry& geometry,
                           std::int64_t offset, ScalarType dtype, Device device);
  /// Every view is made here. It checks the sizes; the caller vouches that they fit the storage.
  TensorImpl* view(const Geometry& geometry, std::int64_t view_offset, ScalarType view_dtype) const;
  void destroy() noexcept;

  /// Changes this tensor's shape in place. The caller vouches that it fits the storage.
  void set_geometry(const Geometry& geometry);
  /// Moves every view of the storage to `memory`, and gives the old memory back.
  void replace_memory(const Memory& memory);

  /// Sets `numel` and `contiguous` from the dims, whose product is known not to overflow.
  void recount() {
    bool row_major = true;
    std::int64_t count = 1;
    for (std::size_t d = rank; d-- > 0;) {
      row_major = row_major && (dims[d] == 1 || dims[rank + d] == count);
      count *= dims[d];
    }
    numel = count;
    contiguous = row_major || count == 0;
  }

  IntArrayRef sizes() const { return IntArrayRef(dims, rank); }
  IntArrayRef strides() const { return IntArrayRef(dims + rank, rank); }
  /// The first element. Null if there is none, and on the meta device.
  std::byte* data() const {
    std::byte* base = storage->memory_.data;
    return base == nullptr || numel == 0 ? nullptr : base + offset * item_bytes(dtype);
  }

 private:
  static Storage no_storage;
  static TensorImpl* with_storage(std::size_t rank, std::int64_t bytes, ScalarType dtype,
                                  Device device);
  void describe(const Geometry& geometry, std::int64_t count);
};

/// The number of elements. Throws if a size is negative, or if the tensor would have too many dims
/// or more than 2^63 bytes.
std::int64_t checked_numel(IntArrayRef sizes, ScalarType dtype);

/// How far a tensor reaches from its first element, in elements: `low <= 0 <= high`.
struct Reach {
  std::int64_t low;
  std::int64_t high;
};
/// Throws if a byte offset would overflow. Empty dims reach nowhere.
Reach checked_reach(const Geometry& geometry, ScalarType dtype);

}  // namespace tenon::detail
