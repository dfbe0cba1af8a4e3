#include <dlpack/dlpack.h>
#include <tenon/interop/dlpack.h>

#include "child.h"

namespace tenon::test {
namespace {

CHILD_TEST(DLPackExport, PreventsGrowthUntilEveryExportIsDeleted) {
  for (const std::int64_t count : {4, 100000}) {
    Tensor out = ones({count});
    const Tensor larger = zeros({2 * count});
    DLManagedTensorVersioned* versioned = toDLPackVersioned(out);
    DLManagedTensor* of_view = toDLPack(out[1]);
    EXPECT_ERROR(add_out(out, larger, larger), "DLPack export");
    EXPECT_ERROR(out.resize_({2 * count}), "DLPack export");
    EXPECT_ERROR(out.detach().resize_({2 * count}), "DLPack export");
    EXPECT_SAME(out, ones({count}));
    // A shape that fits moves nothing.
    EXPECT_EQ(out.resize_({2, count / 2}).const_data_ptr(), versioned->dl_tensor.data);

    versioned->deleter(versioned);
    EXPECT_ERROR(out.resize_({2 * count}), "DLPack export");
    EXPECT_EQ(*static_cast<float*>(of_view->dl_tensor.data), 1);
    of_view->deleter(of_view);
    EXPECT_SAME(add_out(out, larger, larger), larger);
  }
}

}  // namespace
}  // namespace tenon::test
