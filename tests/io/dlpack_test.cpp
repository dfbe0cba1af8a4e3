#include <dlpack/dlpack.h>

#include "fixtures.h"

namespace tenon::test {
namespace {

TEST(DLPackImport, DeletesATensorOfAnotherMajorVersion) {
  // The deleter frees the struct, so a sanitizer reports any access after it.
  int deletion_count = 0;
  auto* source = new DLManagedTensorVersioned{{2, 0},
                                              &deletion_count,
                                              [](DLManagedTensorVersioned* self) {
                                                ++*static_cast<int*>(self->manager_ctx);
                                                delete self;
                                              },
                                              0,
                                              {nullptr, {kDLCPU, 0}, -1, {}, nullptr, nullptr, 0}};
  DLManagedTensorVersioned without_deleter = *source;
  without_deleter.deleter = nullptr;
  EXPECT_ERROR(fromDLPackVersioned(source), "version 2");
  EXPECT_ERROR(fromDLPackVersioned(&without_deleter), "version 2");
  EXPECT_EQ(deletion_count, 1);
}

TEST(DLPackImport, AcceptsEveryDeviceTypeWithHostMemory) {
  // `kDLTPU` and `kDLTPUHost`, which headers before DLPack 1.4 lack.
  constexpr auto kTpu = DLDeviceType{19};
  constexpr auto kTpuHost = DLDeviceType{20};
  for (const DLDeviceType device : {kDLCUDAHost, kDLROCMHost, kDLCUDAManaged, kTpuHost}) {
    DLManagedTensorVersioned* source = toDLPackVersioned(make_weight());
    source->version.minor = 99;
    source->dl_tensor.device.device_type = kTpu;
    EXPECT_ERROR(fromDLPackVersioned(source), "not the CPU");
    source->dl_tensor.device.device_type = device;
    EXPECT_SAME(fromDLPackVersioned(source), make_weight());
  }
}

}  // namespace
}  // namespace tenon::test
