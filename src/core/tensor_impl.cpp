#include <tenon/base/dim_vector.h>
#include <tenon/base/error.h>
#include <tenon/base/host_memory.h>
#include <tenon/core/tensor_impl.h>

#include <algorithm>
#include <new>
#include <utility>

#include "../base/heap_block.h"

namespace tenon::detail {

namespace {

constexpr std::size_t dims_bytes(std::size_t rank) { return 2 * rank * sizeof(std::int64_t); }

/// Builds an impl at `place`, with its dims right behind it.
TensorImpl* construct_impl(void* place, Storage* storage, std::size_t rank, ScalarType dtype,
                           Device device) {
  auto* impl = new (place) TensorImpl(storage, dtype, device);
  impl->dims = reinterpret_cast<std::int64_t*>(impl + 1);
  impl->rank = static_cast<std::uint32_t>(rank);
  return impl;
}

}  // namespace

constinit Storage TensorImpl::no_storage({}, Access::Borrowed);
constinit TensorImpl TensorImpl::undefined(&no_storage, ScalarType::Undefined, kCPU);

std::int64_t checked_numel(IntArrayRef sizes, ScalarType dtype) {
  if (dtype == ScalarType::Undefined) fail_undefined_dtype();
  if (sizes.size() > kMaxRank) fail_rank(sizes.size());
  std::int64_t count = 1;
  // Empty dims count as 1 here, since the strides of an empty tensor must not overflow either.
  std::int64_t bytes = item_bytes(dtype);
  for (const std::int64_t size : sizes) {
    if (size < 0) fail("a size cannot be negative: {}", sizes);
    if (__builtin_mul_overflow(bytes, size == 0 ? 1 : size, &bytes)) {
      fail("a {} tensor of sizes {} would have more than 2^63 bytes", dtype, sizes);
    }
    count *= size;
  }
  return count;
}

Reach checked_reach(const Geometry& geometry, ScalarType dtype) {
  if (geometry.sizes.size() != geometry.strides.size()) {
    fail("sizes {} and strides {} differ in length", geometry.sizes, geometry.strides);
  }
  // Leaves room to add an offset, or another stride, without overflow.
  const std::int64_t limit = std::int64_t{1} << (61 - std::countr_zero(elementSize(dtype)));
  Reach reach{0, 0};
  for (std::size_t d = 0; d < geometry.rank(); ++d) {
    const std::int64_t stride = geometry.strides[d];
    std::int64_t& side = stride < 0 ? reach.low : reach.high;
    std::int64_t span = 0;
    if (__builtin_mul_overflow(std::max<std::int64_t>(geometry.sizes[d], 1) - 1, stride, &span) ||
        __builtin_add_overflow(side, span, &side) || std::max(side, stride) > limit ||
        std::min(side, stride) < -limit) {
      fail("sizes {} with strides {} reach beyond any memory", geometry.sizes, geometry.strides);
    }
  }
  return reach;
}

[[gnu::always_inline]] inline TensorImpl* TensorImpl::with_storage(std::size_t rank,
                                                                   std::int64_t bytes,
                                                                   ScalarType dtype,
                                                                   Device device) {
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t header = sizeof(Storage) + sizeof(TensorImpl) + dims_bytes(rank);
  const auto construct_with_elements = [](void* block, std::size_t offset, std::size_t count) {
    std::byte* end = static_cast<std::byte*>(block) + offset;
    std::byte* data = end + -reinterpret_cast<std::uintptr_t>(end) % kHostAlignment;
    return new (block) Storage({data, count}, Access::Owned);
  };
  // Out of line, so that the smallest tensors do not pay for it.
  const auto allocate_large = [=] [[gnu::noinline]] (std::size_t offset, std::size_t count,
                                                     Device target) {
    if (target.is_cpu() && count < kMappedBlockBytes) {
      HeapBlockTag tag = 0;
      void* block = allocate_heap_block(offset + count + kHostAlignment, tag);
      Storage* storage = construct_with_elements(block, offset, count);
      storage->block_tag_ = tag;
      return storage;
    }
    void* block = allocate_uncached(offset);
    try {
      return new (block) Storage(Memory::allocate(target, count), Access::Owned);
    } catch (...) {
      ::operator delete(block);
      throw;
    }
  };
  const std::size_t block_bytes = header + size + kHostAlignment;
  Storage* storage = block_bytes < kMinClassBytes && device.is_cpu()
                         ? construct_with_elements(allocate_uncached(block_bytes), header, size)
                         : allocate_large(header, size, device);
  TensorImpl* impl = construct_impl(storage + 1, storage, rank, dtype, device);
  impl->shares_block = true;
  return impl;
}

inline void TensorImpl::describe(const Geometry& geometry, std::int64_t count) {
  const std::size_t new_rank = geometry.rank();
  bool row_major = true;
  std::int64_t expected_stride = 1;
  for (std::size_t d = new_rank; d-- > 0;) {
    const std::int64_t size = geometry.sizes[d];
    const std::int64_t stride = geometry.strides[d];
    dims[d] = size;
    dims[new_rank + d] = stride;
    row_major = row_major && (size == 1 || stride == expected_stride);
    expected_stride *= size;
  }
  rank = static_cast<std::uint32_t>(new_rank);
  numel = count;
  contiguous = row_major || count == 0;
}

TensorImpl* TensorImpl::allocate(IntArrayRef sizes, ScalarType dtype, Device device) {
  const std::int64_t count = checked_numel(sizes, dtype);
  const std::size_t rank = sizes.size();
  TensorImpl* impl = with_storage(rank, count * item_bytes(dtype), dtype, device);
  std::int64_t stride = 1;
  for (std::size_t d = rank; d-- > 0;) {
    impl->dims[d] = sizes[d];
    impl->dims[rank + d] = stride;
    stride *= std::max<std::int64_t>(sizes[d], 1);
  }
  impl->numel = count;
  return impl;
}

TensorImpl* TensorImpl::allocate_dense(const Geometry& geometry, ScalarType dtype, Device device) {
  const std::int64_t count = checked_numel(geometry.sizes, dtype);
  TensorImpl* impl = with_storage(geometry.rank(), count * item_bytes(dtype), dtype, device);
  impl->describe(geometry, count);
  return impl;
}

TensorImpl* TensorImpl::allocate_strided(const Geometry& geometry, ScalarType dtype,
                                         Device device) {
  const std::int64_t count = checked_numel(geometry.sizes, dtype);
  const std::int64_t slots = checked_reach(geometry, dtype).high + 1;
  TensorImpl* impl =
      with_storage(geometry.rank(), count == 0 ? 0 : slots * item_bytes(dtype), dtype, device);
  impl->describe(geometry, count);
  return impl;
}

TensorImpl* TensorImpl::adopt(const Memory& memory, Access access, const Geometry& geometry,
                              std::int64_t offset, ScalarType dtype, Device device) {
  const std::int64_t count = checked_numel(geometry.sizes, dtype);
  TensorImpl* impl = with_storage(geometry.rank(), 0, dtype, device);
  impl->storage->memory_ = memory;
  impl->storage->access_ = access;
  impl->offset = offset;
  impl->describe(geometry, count);
  return impl;
}

TensorImpl* TensorImpl::view(const Geometry& geometry, std::int64_t view_offset,
                             ScalarType view_dtype) const {
  const std::int64_t count = checked_numel(geometry.sizes, view_dtype);
  void* block = allocate_uncached(sizeof(TensorImpl) + dims_bytes(geometry.rank()));
  storage->owners_.retain();
  TensorImpl* impl = construct_impl(block, storage, geometry.rank(), view_dtype, device);
  impl->offset = view_offset;
  impl->describe(geometry, count);
  return impl;
}

void TensorImpl::destroy() noexcept {
  Storage* shared = storage;
  if (owns_dims) ::operator delete(dims);
  if (!shares_block) ::operator delete(this);
  if (!shared->owners_.release()) return;
  if (shared->memory_.release != nullptr) shared->memory_.release(shared->memory_);
  free_heap_block(shared, shared->block_tag_);
}

void TensorImpl::set_geometry(const Geometry& geometry) {
  const std::int64_t count = checked_numel(geometry.sizes, dtype);
  // `geometry` may point into `dims`.
  const DimVector new_sizes(geometry.sizes);
  const DimVector new_strides(geometry.strides);
  if (geometry.rank() > rank) {
    void* grown = allocate_uncached(dims_bytes(geometry.rank()));
    if (owns_dims) ::operator delete(dims);
    dims = static_cast<std::int64_t*>(grown);
    owns_dims = true;
  }
  describe({new_sizes, new_strides}, count);
}

void TensorImpl::replace_memory(const Memory& memory) {
  const Memory old = std::exchange(storage->memory_, memory);
  if (old.release != nullptr) old.release(old);
}

}  // namespace tenon::detail
