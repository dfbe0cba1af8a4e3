#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../base/array_ref.h"
#include "../base/error.h"
#include "../base/geometry.h"
#include "../base/scalar.h"
#include "accessor.h"
#include "generator.h"
#include "tensor_impl.h"
#include "tensor_options.h"

namespace tenon {

namespace indexing {
class TensorIndex;
class ViewIndex;
}  // namespace indexing

/// A shared handle to a strided array. Copying the handle copies no elements, and `const` applies
/// to the handle, not to them. Each op's method is documented with its free function in `ops/`.
class Tensor {
 public:
  /// An undefined tensor, which every op rejects.
  constexpr Tensor() = default;
  /// Takes over one reference to `impl`.
  explicit Tensor(detail::TensorImpl* impl) : impl_(impl) {}
  Tensor(const Tensor& other) : impl_(other.impl_) {
    if (defined()) impl_->handles.retain();
  }
  Tensor(Tensor&& other) noexcept
      : impl_(std::exchange(other.impl_, &detail::TensorImpl::undefined)) {}
  constexpr ~Tensor() {
    if (defined() && impl_->handles.release()) impl_->destroy();
  }

  /// Assigning to a named tensor rebinds the handle.
  Tensor& operator=(Tensor other) & noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  /// Assigning to a temporary, as in `t[0] = other`, writes its elements.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): copy_ handles any overlap
  Tensor& operator=(const Tensor& source) && { return copy_(source); }
  Tensor& operator=(const Scalar& value) && { return fill_(value); }
  void operator=(const Tensor&) const&& = delete;  // index() may give a copy: use index_put_()
  void operator=(const Scalar&) const&& = delete;  // index() may give a copy: use index_put_()

  constexpr bool defined() const { return impl_ != &detail::TensorImpl::undefined; }
  void reset() { *this = Tensor(); }
  bool is_same(const Tensor& other) const { return impl_ == other.impl_; }
  bool is_alias_of(const Tensor& other) const { return storage().is_alias_of(other.storage()); }
  std::size_t use_count() const { return defined() ? impl_->handles.count() : 0; }
  detail::TensorImpl& impl() const { return *impl_; }

  // Shape

  std::int64_t dim() const { return impl_->rank; }
  std::int64_t ndimension() const { return dim(); }
  std::int64_t numel() const { return impl_->numel; }
  IntArrayRef sizes() const { return impl_->sizes(); }
  IntArrayRef strides() const { return impl_->strides(); }
  Geometry geometry() const { return {sizes(), strides()}; }
  std::int64_t size(std::int64_t dim) const {
    return sizes()[existing_dim("size", dim, impl_->rank)];
  }
  std::int64_t stride(std::int64_t dim) const {
    return strides()[existing_dim("stride", dim, impl_->rank)];
  }
  std::int64_t storage_offset() const { return impl_->offset; }
  bool is_contiguous() const { return impl_->contiguous; }
  bool is_contiguous(MemoryFormat format) const;
  bool is_same_size(const Tensor& other) const { return sizes() == other.sizes(); }

  // Dtype and device

  ScalarType scalar_type() const { return impl_->dtype; }
  ScalarType dtype() const { return impl_->dtype; }
  Device device() const { return impl_->device; }
  TensorOptions options() const { return TensorOptions(dtype()).device(device()); }
  std::int64_t element_size() const { return item_bytes(dtype()); }
  std::size_t itemsize() const { return elementSize(dtype()); }
  std::size_t nbytes() const { return static_cast<std::size_t>(numel()) * itemsize(); }
  bool is_floating_point() const { return isFloatingType(dtype()); }
  bool is_complex() const { return isComplexType(dtype()); }
  bool is_signed() const { return isSignedType(dtype()); }
  bool is_cpu() const { return device().is_cpu(); }
  bool is_meta() const { return device().is_meta(); }

  // Elements

  const Storage& storage() const { return *impl_->storage; }

  /// The first element. Throws unless `T` is void or the tensor's dtype, and, for a tensor over
  /// read-only memory, const.
  template <class T = void>
  T* data_ptr() const {
    if constexpr (!std::is_void_v<T>) {
      if (dtype_of<T> != dtype()) fail_element_type("data_ptr", dtype_of<T>);
    }
    if (!std::is_const_v<T> && !storage().writable()) fail_mutable_pointer();
    return reinterpret_cast<T*>(impl_->data());
  }
  template <class T = void>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T = void>
  const T* const_data_ptr() const {
    return data_ptr<const T>();
  }

  template <class T, std::size_t N>
  TensorAccessor<T, N> accessor() const& {
    check_accessor(N);
    if (dtype_of<T> != dtype()) fail_element_type("accessor", dtype_of<T>);
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  /// The accessor would outlive the temporary.
  template <class T, std::size_t N>
  TensorAccessor<T, N> accessor() const&& = delete;

  /// The value of a one-element tensor. `item<T>` throws if it does not fit a `T`.
  Scalar item() const;
  template <Element T>
  T item() const {
    return item().to<T>("item");
  }

  // ops/copy.h

  Tensor& copy_(const Tensor& source, bool non_blocking = false) const;
  Tensor clone(std::optional<MemoryFormat> format = std::nullopt) const;
  /// This tensor if it has the format already, else a copy that has.
  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  /// This tensor if nothing has to change and `copy` is false, else a converted copy.
  Tensor to(TensorOptions options = {}, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> format = std::nullopt) const;
  Tensor to(Device device, ScalarType dtype, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> format = std::nullopt) const;
  Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false,
            std::optional<MemoryFormat> format = std::nullopt) const;
  Tensor toType(ScalarType dtype) const { return to(dtype); }
  Tensor type_as(const Tensor& other) const { return to(other); }
  Tensor cpu() const { return to(kCPU); }

  // ops/create.h

  /// Gives this tensor a new, dense shape. Its storage keeps its bytes, and grows if it must.
  /// Growing is an error if the memory is borrowed, or exported through DLPack.
  const Tensor& resize_(IntArrayRef sizes, std::optional<MemoryFormat> format = std::nullopt) const;
  Tensor new_empty(IntArrayRef sizes, TensorOptions options = {}) const;
  Tensor new_zeros(IntArrayRef sizes, TensorOptions options = {}) const;
  Tensor new_ones(IntArrayRef sizes, TensorOptions options = {}) const;
  Tensor new_full(IntArrayRef sizes, const Scalar& value, TensorOptions options = {}) const;

  // ops/fill.h

  Tensor& fill_(const Scalar& value) const;
  Tensor& fill_(const Tensor& value) const;
  Tensor& zero_() const;

#include "methods/elementwise.inc"
#include "methods/index.inc"
#include "methods/products.inc"
#include "methods/random.inc"
#include "methods/reduce.inc"
#include "methods/shape.inc"

 private:
  /// What in-place methods return: they are const, and in ATen's API yield a mutable handle.
  Tensor& self() const { return const_cast<Tensor&>(*this); }

  /// Takes the sizes and strides of a view of this tensor that starts where it does.
  Tensor& become(const Tensor& view) const {
    impl_->set_geometry(view.geometry());
    return self();
  }
  Tensor view_as_dtype(ScalarType dtype) const;
  void check_accessor(std::size_t rank) const;
  [[noreturn]] void fail_element_type(const char* op, ScalarType requested) const;
  [[noreturn]] static void fail_mutable_pointer();

  detail::TensorImpl* impl_ = &detail::TensorImpl::undefined;
};

using TensorList = ArrayRef<Tensor>;

}  // namespace tenon
