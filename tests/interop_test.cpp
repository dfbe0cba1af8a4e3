#include <dlpack/dlpack.h>
#include <tenon/interop/eigen.h>

#include "support/checks.h"

namespace tenon::test {
namespace {

TEST(DLPack, SharesEveryDtypeAndLayout) {
  for (const ScalarType dtype : kAllDtypes) {
    const Tensor reversed = counting({2, 3}, dtype).slice(1, {}, {}, -1);
    for (const Tensor& back :
         {fromDLPackVersioned(toDLPackVersioned(reversed)), fromDLPack(toDLPack(reversed))}) {
      EXPECT_SAME(back, reversed);
      EXPECT_EQ(back.data_ptr(), reversed.data_ptr());
    }
  }
}

TEST(DLPack, AnExportKeepsItsMemoryAndShape) {
  float values[2] = {};
  bool is_freed = false;
  Tensor tensor = from_blob(values, {2}, [&](void*) { is_freed = true; });
  DLManagedTensorVersioned* exported = toDLPackVersioned(tensor);
  tensor.unsqueeze_(0);
  tensor.reset();
  EXPECT_FALSE(is_freed);
  EXPECT_EQ(exported->dl_tensor.shape[0], 2);
  exported->deleter(exported);
  EXPECT_TRUE(is_freed);
}

TEST(DLPack, AnImportHonoursItsOffsetFlagAndDeleter) {
  float values[] = {9, 0, 1, 2, 3};
  std::int64_t shape[] = {2, 2};
  int deletions = 0;
  DLManagedTensorVersioned source{
      {1, 0},
      &deletions,
      [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      DLPACK_FLAG_BITMASK_READ_ONLY,
      {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 4}};
  Tensor row = fromDLPackVersioned(&source)[1];
  EXPECT_SAME(row, literal({2.0, 3.0}));
  EXPECT_ERROR(row.zero_(), "read-only");
  EXPECT_ERROR(toDLPack(row), "read-only");
  EXPECT_ERROR(fromDLPackVersioned(toDLPackVersioned(row)).zero_(), "read-only");
  EXPECT_EQ(deletions, 0);
  row.reset();
  EXPECT_EQ(deletions, 1);

  source.dl_tensor.dtype.bits = 8;
  EXPECT_ERROR(fromDLPackVersioned(&source), "no dtype of code 2 with 8 bits");
  source.dl_tensor.device.device_type = kDLCUDA;
  EXPECT_ERROR(fromDLPackVersioned(&source), "not the CPU");
  EXPECT_EQ(deletions, 1);
}

TEST(EigenMaps, ShareMemoryBothWays) {
  const Tensor tensor = counting({3, 4}).t().slice(0, 1);
  as_eigen<float>(tensor)(0, 2) = -1;
  EXPECT_EQ(tensor[0][2].item<int>(), -1);
  EXPECT_SAME(from_eigen(as_eigen<float>(tensor)), tensor);
  const Tensor repeated = ones({1}).expand({3});
  EXPECT_ERROR(as_eigen<const float>(repeated), "not all positive");

  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(3, 4);
  from_eigen(matrix.block(1, 2, 2, 2))[0][1] = 5;
  EXPECT_EQ(matrix(1, 3), 5);
  EXPECT_SAME(from_eigen(matrix.row(1)), tensor_of({kDouble, {4}, {0, 0, 0, 5}}));
  EXPECT_ERROR(from_eigen(std::as_const(matrix)).zero_(), "read-only");
}

TEST(Containers, ShareOrCopy) {
  std::vector<int> values{1, 2, 3};
  const int* place = values.data();
  from_span(std::span(values))[0] = 7;
  const Tensor owner = from_vector(std::move(values));
  EXPECT_EQ(as_span<const int>(owner).data(), place);
  EXPECT_EQ(to_vector<double>(owner.slice(0, {}, {}, -1)), (std::vector<double>{3, 2, 7}));
  EXPECT_EQ(to_vector<bool>(owner > 2), (std::vector{true, false, true}));
  const Tensor strided = owner.slice(0, 0, {}, 2);
  EXPECT_ERROR(as_span<int>(strided), "must be contiguous");
}

}  // namespace
}  // namespace tenon::test
