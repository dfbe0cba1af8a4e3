// Ops called from several threads at once. The suites named Threads* are meant for ThreadSanitizer.

#include "threads.h"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <ctime>
#include <thread>

#include "op_case.h"
#include "process.h"

namespace tenon::test {
namespace {

const std::vector<OpCase>& shared_large_cases() {
  static const std::vector<OpCase> cases = large_cases();
  return cases;
}

Tensor bytes_of(const Tensor& x) { return x.contiguous().flatten().view(kByte); }

TEST(Threads, ManyRunEveryOpOnTheSameInputs) {
  const ThreadCount count(3);
  const std::vector<OpCase> cases = small_cases();
  on_threads(8, [&](int) { EXPECT_TRUE(all_right(cases)); });
}

TEST(Threads, ManyCompeteForThePoolAndGetTheSameBits) {
  const ThreadCount count(3);
  for (const OpCase& one : shared_large_cases()) {
    const Tensor alone = one.run();
    ASSERT_TRUE(one.accepts(alone));
    on_threads(4, [&](int) {
      for (int repeat = 0; repeat < 3; ++repeat)
        EXPECT_TRUE(equal(bytes_of(one.run()), bytes_of(alone))) << one.row->name;
    });
  }
}

TEST(Threads, SettingsChangeWhileOpsRun) {
  const ThreadCount count(2);
  on_threads(3, [&](int thread) {
    for (int turn = 0; turn < 60; ++turn) {
      if (thread == 0) {
        set_num_threads(1 + turn % 4);
        set_cache_limit(turn % 2 == 0 ? 0 : 512U << 20U);
        empty_cache();
      }
      EXPECT_EQ((ones({300000}, kInt) + turn).sum().item<int>(), 300000 * (turn + 1));
    }
  });
}

TEST(Threads, SharingAGeneratorDrawsEachBlockOnce) {
  constexpr int kThreads = 4;
  constexpr int kDraws = 200;
  const auto draw = [] { return values_of(rand({3}, kDouble)).data; };
  std::vector<std::vector<Real>> in_turn(kThreads * kDraws);
  std::vector<std::vector<Real>> at_once(kThreads * kDraws);
  manual_seed(7);
  std::generate(in_turn.begin(), in_turn.end(), draw);
  manual_seed(7);
  on_threads(kThreads,
             [&](int thread) { std::generate_n(at_once.begin() + thread * kDraws, kDraws, draw); });
  std::sort(in_turn.begin(), in_turn.end());
  std::sort(at_once.begin(), at_once.end());
  EXPECT_TRUE(in_turn == at_once);
}

TEST(Threads, TensorsAreFreedByAnotherThanTheirMaker) {
  constexpr int kThreads = 4;
  std::vector<Tensor> slots(kThreads);
  std::barrier step(kThreads);
  on_threads(kThreads, [&](int thread) {
    const int neighbour = (thread + 1) % kThreads;
    for (int turn = 0; turn < 100; ++turn) {
      // From a heap block to a mapped one.
      const std::int64_t length = std::int64_t{2} << (turn % 17);
      slots[thread] = full({length}, thread + 1, kInt).slice(0, 1);
      step.arrive_and_wait();
      const Tensor received = std::exchange(slots[neighbour], Tensor());
      step.arrive_and_wait();
      EXPECT_EQ(received.sum().item<std::int64_t>(), (length - 1) * (neighbour + 1));
    }
  });
}

TEST(Threads, TheLastViewFreesTheMemoryOnce) {
  constexpr int kThreads = 4;
  constexpr int kTensors = 500;
  std::atomic<int> freed{0};
  std::vector<Tensors> views(kThreads);
  for (int i = 0; i < kTensors; ++i) {
    const auto release = [&](void* data) {
      delete static_cast<int*>(data);
      ++freed;
    };
    const Tensor whole = from_blob(new int(i), {1}, release, kInt);
    for (Tensors& own : views) own.push_back(i % 2 == 0 ? whole : whole[0]);
  }
  EXPECT_EQ(freed, 0);
  on_threads(kThreads, [&](int thread) {
    for (int i = 0; i < kTensors; ++i)
      EXPECT_EQ(std::exchange(views[thread][i], Tensor()).unsqueeze(0).item<int>(), i);
  });
  EXPECT_EQ(freed, kTensors);
}

TEST(Threads, WriteInterleavedPartsOfOneTensor) {
  constexpr int kThreads = 3;
  for (const ScalarType dtype : {kByte, kHalf, kFloat}) {
    const Tensor columns = zeros({1001, kThreads}, dtype);
    const Tensor rows = zeros({kThreads, 67}, dtype);
    on_threads(kThreads, [&](int thread) {
      for (int turn = 0; turn < 200; ++turn) {
        columns.select(1, thread).add_(1);
        rows[thread].add_(1);
      }
    });
    EXPECT_SAME(columns, full_like(columns, 200));
    EXPECT_SAME(rows, full_like(rows, 200));
  }
}

TEST(Threads, EveryOpWorksInsideParallelFor) {
  const ThreadCount count(3);
  for (const std::vector<OpCase>& cases : {small_cases(), shared_large_cases()}) {
    parallel_for(0, std::ssize(cases), 1, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) EXPECT_TRUE(cases[i].is_right());
    });
  }
}

TEST(Fork, EveryFamilyWorksInTheChildAndThenInTheParent) {
  const ThreadCount count(3);
  ASSERT_TRUE(all_right(shared_large_cases()));
  EXPECT_TRUE(passes_in_child([] {
    EXPECT_TRUE(all_right(shared_large_cases()));
    EXPECT_TRUE(all_right(small_cases()));
  }));
  EXPECT_TRUE(all_right(shared_large_cases()));
}

TEST(Fork, WhileOtherThreadsHoldThePoolAndTheCache) {
  const ThreadCount count(2);
  const Tensor x = ones({300000});
  Tensor y = x + x;
  // Neither thread uses the heap, whose lock a sanitizer may leave held in the child.
  std::atomic<int> started{0};
  const std::jthread computing([&](const std::stop_token& stop) {
    add_out(y, x, x);
    for (++started; !stop.stop_requested();) add_out(y, x, x);
  });
  const std::jthread allocating([&](const std::stop_token& stop) {
    for (++started; !stop.stop_requested();) const HostBuffer buffer(1 << 17);
  });
  while (started < 2) std::this_thread::yield();
  for (int turn = 0; turn < 20; ++turn)
    ASSERT_TRUE(passes_in_child([&] { EXPECT_EQ((x + 1).sum().item<int>(), 600000); }));
}

TEST(Threads, ShareEachFactorization) {
  const Tensor a = sample({300, 280}, kDouble);
  const auto factor = [&](int thread_count) {
    const ThreadCount count(thread_count);
    const Tensor gram = a.t().mm(a) + eye(280);
    return cat({linalg_inv(gram), linalg_cholesky(gram), std::get<1>(linalg_eigh(gram)),
                std::get<0>(linalg_qr(a)), std::get<0>(linalg_svd(a, false)),
                std::get<1>(linalg_eigh(gram.view({-1, 4, 4}))).reshape({280, 280})});
  };
  EXPECT_TRUE(equal(factor(4), factor(1)));
}

TEST(Idle, NoThreadKeepsRunningAfterTheLastOp) {
  const ThreadCount count(4);
  ASSERT_TRUE(all_right(shared_large_cases()));
  // A worker that never sleeps leaves no quiet interval.
  bool quiet = false;
  for (int interval = 0; interval < 25 && !quiet; ++interval) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    quiet = std::clock() - before < CLOCKS_PER_SEC / 1000;
  }
  EXPECT_TRUE(quiet);
}

}  // namespace
}  // namespace tenon::test
