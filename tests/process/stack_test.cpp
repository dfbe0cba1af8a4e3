#include <pthread.h>
#include <sys/mman.h>

#include <iostream>

#include "../robustness/op_case.h"
#include "../support/placement.h"
#include "child.h"

namespace tenon::test {
namespace {

constexpr std::size_t kStackLimitBytes = 256 << 10;

/// Runs `body` on a new thread. Returns how much of its stack it wrote, which includes the thread's
/// descriptor and thread-local storage, as a stack size that a host requests does.
std::size_t measure_stack_bytes(std::function<void()> body) {
  constexpr std::size_t kBytes = 4 * kStackLimitBytes;
  auto* stack = static_cast<std::uint64_t*>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, kBytes);
  const auto enter = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  EXPECT_EQ(pthread_create(&thread, &attributes, enter, &body), 0);
  pthread_join(thread, nullptr);
  std::size_t unused_words = 0;
  while (stack[unused_words] == 0) ++unused_words;
  munmap(stack, kBytes);
  return kBytes - unused_words * sizeof *stack;
}

/// Runs the functional and out forms of `one`, on dense and on strided operands.
void run_all_forms(const OpCase& one) {
  const Tensor result = one.run();
  for (const Layout layout : {Layout::ColumnMajor, Layout::EverySecond}) {
    Tensors inputs;
    for (const Values& values : one.values) inputs.push_back(Placed(values, layout).tensor());
    one.row->functional(inputs);
    if (!one.row->out) continue;
    Tensor out = Placed(one.expected.values, layout).tensor();
    one.row->out(out, inputs);
  }
}

UNSANITIZED_CHILD_TEST(Stack, EveryOpFitsIn256KiB) {
  // The caller then runs every block itself, below the pool's own frames.
  pin_to_current_cpu();
  set_num_threads(2);
  std::vector<OpCase> cases = large_cases();
  for (const OpRow& row : op_table()) {
    for (const ScalarType dtype : {kBool, kLong, kHalf, kFloat, kDouble}) {
      if (!row.accepts(dtype)) continue;
      cases.push_back(make_case(row, dtype, 3, 5));
      if (dtype != kDouble) cases.push_back(make_case(row, dtype, 37, 67));
    }
  }
  std::pair<std::size_t, std::string> worst;
  for (const OpCase& one : cases) {
    const std::size_t bytes = measure_stack_bytes([&] { run_all_forms(one); });
    EXPECT_LE(bytes, kStackLimitBytes) << one.row->name << " of " << one.inputs[0].dtype();
    worst = std::max(worst, {bytes, one.row->name});
  }
  std::cout << "largest stack: " << worst.first << " bytes, in " << worst.second << '\n';
}

UNSANITIZED_CHILD_TEST(Stack, DeepPairwiseTreesFitIn256KiB) {
  pin_to_current_cpu();
  // A dim with stride 0 makes the tree deep at little cost.
  for (const int thread_count : {1, 2}) {
    set_num_threads(thread_count);
    for (const ScalarType dtype : {kHalf, kDouble}) {
      const Tensor x = ones({2, 2100}, dtype).expand({4096, 2, 2100});
      const auto reduce = [&] {
        EXPECT_SAME(x.sum({0, 1}), full({2100}, 8192, dtype));
        EXPECT_SAME(x.var({0, 1}), zeros({2100}, dtype));
      };
      EXPECT_LE(measure_stack_bytes(reduce), kStackLimitBytes) << dtype << ' ' << thread_count;
    }
  }
}

UNSANITIZED_CHILD_TEST(Stack, LinearAlgebraFitsIn256KiB) {
  pin_to_current_cpu();
  set_num_threads(2);
  for (const ScalarType dtype : {kFloat, kComplexDouble}) {
    for (const Sizes& sizes : {Sizes{20, 16, 16}, Sizes{300, 300}, Sizes{5000, 70}}) {
      const Tensor a = randn(sizes, dtype);
      const Tensor gram = a.mH().matmul(a) + eye(a.size(-1));
      const auto factor = [&] {
        linalg_inv(gram);
        linalg_cholesky(gram);
        linalg_eigh(gram);
        linalg_svd(a, false);
        linalg_lstsq(a, a);
      };
      EXPECT_LE(measure_stack_bytes(factor), kStackLimitBytes) << dtype << ' ' << a.sizes();
    }
  }
}

UNSANITIZED_CHILD_TEST(Stack, AHostThreadCanHave128KiB) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_t thread{};
  ASSERT_EQ(
      pthread_create(&thread, &attributes, [](void*) -> void* { return nullptr; }, nullptr), 0);
  pthread_join(thread, nullptr);
}

}  // namespace
}  // namespace tenon::test
