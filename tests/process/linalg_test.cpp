// Linear algebra and products use only Tenon's own pool and allocator.

#include <dlfcn.h>

#include "child.h"

namespace tenon::test {
namespace {

Tensor make_invertible(std::int64_t size) { return rand({size, size}, kDouble) + eye(size) * size; }

void expect_inverse(const Tensor& a) {
  EXPECT_TRUE(allclose(linalg_inv(a).mm(a), eye(a.size(0), kDouble), 0, 1e-12));
}

CHILD_TEST(LinalgProcess, FinishesWhileAnotherThreadForks) {
  set_num_threads(2);
  const Tensor a = make_invertible(300);
  const std::jthread inverting([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) expect_inverse(a);
  });
  for (int turn = 0; turn < 20; ++turn) ASSERT_TRUE(passes_in_child([&] { expect_inverse(a); }));
}

UNSANITIZED_CHILD_TEST(LinalgProcess, RunsOrThrowsUnderAnAddressSpaceLimit) {
  const Tensor small = make_invertible(300);
  // Its result fits in the remaining space, but its workspace does not.
  const Tensor large = make_invertible(2200);
  empty_cache();
  limit_address_space(64 * kMiB);
  expect_inverse(small);
  EXPECT_ERROR(linalg_inv(large), "out of memory");
  EXPECT_ERROR(linalg_eigh(large), "out of memory");
  expect_inverse(small);
}

CHILD_TEST(LinalgProcess, GivesTheSameBitsWithMoreThreadsThanCpus) {
  const Tensor a = make_invertible(200);
  set_num_threads(1);
  const Tensor expected = linalg_inv(a);
  pin_to_current_cpu();
  set_num_threads(4);
  for (int turn = 0; turn < 20; ++turn) ASSERT_TRUE(equal(linalg_inv(a), expected));
}

CHILD_TEST(LinalgProcess, LoadsOpenBlasOnlyOnRequest) {
  const auto is_loaded = [] {
    return dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD) != nullptr;
  };
  set_num_threads(1);
  const Tensor a = make_invertible(300);
  expect_inverse(a);
  EXPECT_FALSE(is_loaded());
  EXPECT_EQ(count_threads(), 1);
#ifdef TENON_TEST_OPENBLAS
  set_matmul_backend(MatmulBackend::OpenBlas);
  EXPECT_TRUE(is_loaded());
  expect_inverse(a);
#endif
}

}  // namespace
}  // namespace tenon::test
