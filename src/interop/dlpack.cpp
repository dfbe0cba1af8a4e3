#include <dlpack/dlpack.h>
#include <tenon/interop/dlpack.h>
#include <tenon/ops/from_blob.h>

#include <memory>

#include "../core/storage_pin.h"
#include "../ops/front/checks.h"
#include "../ops/front/operands.h"

static_assert(DLPACK_MAJOR_VERSION == 1, "Tenon needs DLPack 1");

namespace tenon {

namespace {

DLDataType dlpack_type_of(ScalarType dtype) {
  const DLDataTypeCode code = dtype == kBool          ? kDLBool
                              : dtype == kBFloat16    ? kDLBfloat
                              : isComplexType(dtype)  ? kDLComplex
                              : isFloatingType(dtype) ? kDLFloat
                              : isSignedType(dtype)   ? kDLInt
                                                      : kDLUInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * elementSize(dtype)), 1};
}

ScalarType dtype_of_dlpack(DLDataType type) {
  for (std::size_t i = 0; i < kNumDtypes; ++i) {
    const DLDataType known = dlpack_type_of(static_cast<ScalarType>(i));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1)
      return static_cast<ScalarType>(i);
  }
  fail("fromDLPack: Tenon has no dtype of code {} with {} bits and {} lanes", type.code, type.bits,
       type.lanes);
}

template <class Managed>
Managed* export_dlpack(const Tensor& self) {
  detail::check_defined("toDLPack", self);
  if (!self.is_cpu()) fail("toDLPack: the tensor is on {}; move it with cpu()", self.device());
  struct Owner {
    /// A view of its own, whose sizes nobody can change.
    Tensor view;
    detail::StoragePin pin;
    Managed managed;
  };
  Tensor kept(self.impl().view(self.geometry(), self.storage_offset(), self.dtype()));
  const detail::TensorImpl& view = kept.impl();
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set next
  auto* owner = new Owner{std::move(kept), detail::StoragePin(self), {}};
  owner->managed.dl_tensor = {view.data(),
                              {kDLCPU, 0},
                              static_cast<std::int32_t>(view.rank),
                              dlpack_type_of(view.dtype),
                              view.dims,
                              view.dims + view.rank,
                              0};
  owner->managed.manager_ctx = owner;
  owner->managed.deleter = [](Managed* managed) {
    delete static_cast<Owner*>(managed->manager_ctx);
  };
  return &owner->managed;
}

/// True for the device types whose memory the CPU can address.
bool is_host_memory(DLDeviceType device) {
  // `kDLTPUHost`, which headers before DLPack 1.4 lack.
  constexpr auto kTpuHost = DLDeviceType{20};
  return device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost ||
         device == kDLCUDAManaged || device == kTpuHost;
}

template <class Managed>
Tensor import_dlpack(Managed* source, bool is_read_only) {
  const DLTensor& tensor = source->dl_tensor;
  const DLDeviceType device = tensor.device.device_type;
  if (!is_host_memory(device))
    fail("fromDLPack: the memory is on a device of type {}, not the CPU", static_cast<int>(device));
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr))
    fail("fromDLPack: the tensor has {} dims, and no shape", tensor.ndim);
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  std::byte* data =
      tensor.data == nullptr ? nullptr : static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const detail::Memory memory{data, 0,
                              [](const detail::Memory& released) noexcept {
                                auto* managed = static_cast<Managed*>(released.context);
                                if (managed->deleter != nullptr) managed->deleter(managed);
                              },
                              source};
  return detail::wrap_blob(
      {memory, is_read_only ? detail::Access::ReadOnly : detail::Access::Borrowed, std::nullopt},
      IntArrayRef(tensor.shape, rank),
      tensor.strides == nullptr ? OptionalIntArrayRef()
                                : OptionalIntArrayRef(IntArrayRef(tensor.strides, rank)),
      dtype_of_dlpack(tensor.dtype));
}

}  // namespace

DLManagedTensorVersioned* toDLPackVersioned(const Tensor& self) {
  auto* managed = export_dlpack<DLManagedTensorVersioned>(self);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = self.storage().writable() ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  return managed;
}

Tensor fromDLPackVersioned(DLManagedTensorVersioned* source) {
  if (source == nullptr) fail("fromDLPack: the pointer is null");
  if (const std::uint32_t major = source->version.major; major != DLPACK_MAJOR_VERSION) {
    // dlpack.h requires this call, and allows no other access to the struct.
    if (source->deleter != nullptr) source->deleter(source);
    fail("fromDLPack: version {} is not supported; 1 is", major);
  }
  return import_dlpack(source, (source->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);
}

DLManagedTensor* toDLPack(const Tensor& self) {
  if (!self.storage().writable())
    fail("toDLPack: the tensor is read-only; use toDLPackVersioned, or clone() it");
  return export_dlpack<DLManagedTensor>(self);
}

Tensor fromDLPack(DLManagedTensor* source) {
  if (source == nullptr) fail("fromDLPack: the pointer is null");
  return import_dlpack(source, false);
}

}  // namespace tenon
