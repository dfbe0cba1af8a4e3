// A program of its own, since it replaces the global allocator.

#include "support/checks.h"
#include "support/heap.h"

namespace tenon::test {
namespace {

std::int64_t allocations_of(const std::function<void()>& call) {
  call();
  const std::int64_t before = heap::requests();
  call();
  return heap::requests() - before;
}

#define EXPECT_ALLOCATIONS(count, expression) \
  EXPECT_EQ(allocations_of([&] { static_cast<void>(expression); }), count)

TEST(Allocation, OneForANewSmallTensorAndNoneInPlace) {
  for (const Sizes& sizes : std::vector<Sizes>{{8, 8}, {2, 2, 2, 1, 2, 2, 1, 2}}) {
    const Tensor a = ones(sizes, kDouble);
    const Tensor odd = ones(sizes, kHalf).transpose(0, 1);
    const Tensor row = a[0].clone();
    Tensor out = empty_like(a);
    Tensor sums = empty_like(row);
    EXPECT_ALLOCATIONS(1, zeros(sizes));
    EXPECT_ALLOCATIONS(1, ones_like(odd));
    EXPECT_ALLOCATIONS(1, a - a);
    EXPECT_ALLOCATIONS(1, 1 - odd);
    EXPECT_ALLOCATIONS(1, row * odd);
    EXPECT_ALLOCATIONS(1, a.sum());
    EXPECT_ALLOCATIONS(1, odd.sum(0));
    EXPECT_ALLOCATIONS(1, a.softmax(0));
    EXPECT_ALLOCATIONS(1, a.transpose(0, 1));
    EXPECT_ALLOCATIONS(0, odd.fill_(1));
    EXPECT_ALLOCATIONS(0, out.copy_(odd));
    EXPECT_ALLOCATIONS(0, out.sub_(odd, 2));
    EXPECT_ALLOCATIONS(0, div_out(out, row, 3));
    EXPECT_ALLOCATIONS(0, sum_out(sums, odd, 0));
    EXPECT_ALLOCATIONS(0, softmax_grad_out(out, a, a, 1));
  }
}

TEST(Allocation, NoneForIntegerDivisionInPlace) {
  const Tensor a = ones({8, 8}, kInt);
  const Tensor b = ones({8, 8}, kInt);
  const Tensor one = literal(1);
  EXPECT_ALLOCATIONS(0, a.div_(b, "floor"));
  EXPECT_ALLOCATIONS(0, a.div_(one, "trunc"));
}

TEST(Allocation, MixedDtypesAndOddStridesNeedNoTemporary) {
  const Tensor base = ones({600, 1200});
  Tensor evens = base.slice(1, 0, 1200, 2);
  const Tensor odds = base.slice(1, 1, 1200, 2);
  const Tensor bytes = ones({600, 600}, kByte).t();
  Tensor sums = empty({600}, kDouble);
  empty_cache();
  EXPECT_ALLOCATIONS(0, evens.sub_(odds));
  EXPECT_ALLOCATIONS(0, mul_out(evens, bytes, odds));
  EXPECT_ALLOCATIONS(0, sum_out(sums, bytes, 0));
  EXPECT_ALLOCATIONS(0, sum_out(sums, odds, 1));
  // A large temporary would have ended up in the cache.
  EXPECT_EQ(cached_bytes(), 0U);
}

TEST(Allocation, TensordotCopiesNothingThatAViewCanExpress) {
  const Tensor a = ones({20, 30, 400});
  const Tensor b = ones({4, 20, 30});
  empty_cache();
  EXPECT_EQ(tensordot(a, b, {1, 0}, {2, 1}).sizes().vec(), (Sizes{400, 4}));
  EXPECT_EQ(tensordot(b, a.transpose(0, 1), {2, 1}, {0, 1}).sizes().vec(), (Sizes{4, 400}));
  EXPECT_LT(cached_bytes(), a.nbytes() / 2);
  tensordot(a, b, {1}, {2});
  EXPECT_GE(cached_bytes(), a.nbytes());
}

/// The largest block that `call` takes from the heap, plus its mapped ones, which end up in the
/// cache.
std::size_t bytes_taken_by(const std::function<void()>& call) {
  empty_cache();
  heap::take_largest();
  call();
  return heap::take_largest() + cached_bytes();
}

TEST(Allocation, AttentionKeepsNoMatrixOfScores) {
  constexpr std::int64_t kTokens = 16384;
  const Tensor x = sample({1, 1, kTokens, 4});
  const Tensor padding = arange(kTokens) < 100;
  // A bit for each score would take 32 MiB.
  constexpr std::size_t kLimit = 8 << 20;
  EXPECT_LT(bytes_taken_by([&] { scaled_dot_product_attention(x, x, x, {}, 0, true); }), kLimit);
  EXPECT_LT(bytes_taken_by([&] { scaled_dot_product_attention(x, x, x, padding.unsqueeze(0)); }),
            kLimit);
  EXPECT_GT(bytes_taken_by([&] { matmul(x.slice(2, 0, 256), x.mT()); }), kLimit);
}

TEST(Allocation, LinearConvertsNoWeightsAsAWhole) {
  const Tensor bias = ones({2048}, kHalf);
  for (const ScalarType dtype : {kHalf, kBFloat16}) {
    const Tensor weight = ones({2048, 2048}, dtype);
    for (const std::int64_t rows : {1, 5, 64}) {
      const Tensor x = ones({rows, 2048});
      EXPECT_LT(bytes_taken_by([&] { linear(x, weight, bias); }), weight.nbytes() / 2) << rows;
      EXPECT_LT(bytes_taken_by([&] { addmm(bias, x, weight); }), weight.nbytes() / 2) << rows;
    }
    EXPECT_GT(bytes_taken_by([&] { weight.to(kFloat); }), weight.nbytes());
  }
}

TEST(Allocation, ConvolutionUnfoldsNoWholeImage) {
  const Tensor x = ones({1, 16, 256, 256});
  const Tensor weight = ones({2, 16, 5, 5});
  // Unfolded, the image would be 25 times as large.
  EXPECT_LT(bytes_taken_by([&] { conv2d(x, weight, {}, 1, 2); }), 2 * x.nbytes());
}

TEST(Allocation, AFailureIsAnError) {
  const auto allocate = [](std::int64_t refused_count) {
    const heap::Shortage shortage(0, refused_count);
    return zeros({4});
  };
  // The first failure releases the cache. After the third, the message cannot be formatted.
  EXPECT_SAME(allocate(1), zeros({4}));
  EXPECT_ERROR(allocate(2), "out of memory: cannot allocate");
  EXPECT_ERROR(allocate(1000), "out of memory: the heap is exhausted");
}

TEST(Allocation, NoneForTheElementsOfASteadyStateStep) {
  constexpr std::int64_t kTensorCount = 2000;
  std::vector<Tensor> tensors(kTensorCount);
  const auto run_step = [&] {
    for (std::int64_t i = 0; i < kTensorCount; ++i) tensors[i] = empty({(1 << 14) + 13 * i});
    for (Tensor& tensor : tensors) tensor.reset();
  };
  // One each for the metadata, and no `mmap`.
  EXPECT_ALLOCATIONS(kTensorCount, run_step());
}

}  // namespace
}  // namespace tenon::test
