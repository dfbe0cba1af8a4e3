// Refuses each allocation of a call in turn: only that one, and then all from that one on.

#include "../support/files.h"
#include "../support/heap.h"
#include "op_case.h"
#include "process.h"

namespace tenon::test {
namespace {

using Call = std::function<Tensor()>;
using Check = std::function<testing::AssertionResult(const Tensor&)>;

constexpr std::int64_t kAll = std::int64_t{1} << 40;

class AllocationFailure : public FileTest {
 protected:
  // A block from the cache could not be refused.
  AllocationFailure() { set_cache_limit(0); }
  ~AllocationFailure() override { set_cache_limit(512U << 20U); }

  /// Each attempt must throw or give a result that passes `check`, and must leak nothing. The last
  /// one has enough memory.
  static void exhaust(const std::string& name, const Call& call, const Check& check) {
    SCOPED_TRACE(name);
    // Whatever is made once and kept is no leak.
    call();
    for (const std::int64_t refused : {std::int64_t{1}, kAll}) {
      bool was_short = true;
      for (std::int64_t granted = 0; was_short; ++granted) {
        const std::int64_t blocks = heap::live_blocks();
        const std::int64_t mapped = heap::mapped_bytes();
        {
          std::optional<Tensor> result;
          {
            const heap::Shortage shortage(granted, refused);
            result = attempt(call);
            was_short = shortage.has_refused();
          }
          ASSERT_TRUE(result || was_short);
          if (result) {
            ASSERT_TRUE(check(*result)) << "after " << granted << " allocations";
          }
        }
        ASSERT_EQ(heap::live_blocks(), blocks) << "after " << granted << " allocations";
        ASSERT_EQ(heap::mapped_bytes(), mapped) << "after " << granted << " allocations";
      }
    }
  }

  /// For a call whose answer other tests check.
  static void exhaust(const std::string& name, const Call& call) {
    const Tensor wanted = call().clone();
    exhaust(name, call, [&](const Tensor& result) { return same(result, wanted); });
  }

  static void exhaust(const OpCase& one) {
    const Check check = [&](const Tensor& result) { return one.accepts(result); };
    exhaust(one.row->name, [&] { return one.run(); }, check);
    for (std::size_t i = 0; i < one.inputs.size(); ++i)
      EXPECT_TRUE(matches(one.inputs[i], {one.values[i], {}})) << one.row->name;
  }

  static std::ptrdiff_t open_files() {
    return std::distance(fs::directory_iterator("/dev/fd"), {});
  }

  /// Empty if the call ran out of memory.
  static std::optional<Tensor> attempt(const Call& call) {
    try {
      return call();
    } catch (const Error&) {
      return {};
    } catch (const std::bad_alloc&) {
      return {};
    }
  }
};

#define EXHAUST(...) exhaust(#__VA_ARGS__, [&]() -> Tensor { return __VA_ARGS__; })

TEST_F(AllocationFailure, InEveryOp) {
  for (const OpCase& one : small_cases()) exhaust(one);
}

TEST_F(AllocationFailure, InLargeOpsOnThreeThreads) {
  const ThreadCount threads(3);
  // Starts the pool, which would otherwise look like a leak of the first op to use it.
  parallel_for(0, 3, 1, [](std::int64_t, std::int64_t) {});
  for (const OpCase& one : large_cases()) exhaust(one);
}

TEST_F(AllocationFailure, InComposites) {
  const Tensor x = sample({6, 6});
  const Tensor picks = literal({3, 0, 3});
  EXHAUST(einsum("ij,jk,kl->li", {x, x.t(), x}));
  EXHAUST(cat({x, x.t().to(kHalf)}, 1));
  EXHAUST(stack(x.unbind(1)));
  EXHAUST(x.t().reshape({4, 9}).repeat({2, 2}).roll({1}, {0}));
  EXHAUST(x.index({picks, picks}));
  EXHAUST(index_put(x, {picks}, x[0], true));
  EXHAUST(pad(x, {2, 1}, "reflect"));
  EXHAUST(multinomial(x.abs(), 3, false, Generator(1)));
  EXHAUST(tensor({{1, 2}, {3, 4}}));
}

TEST_F(AllocationFailure, InNetworkOps) {
  const Tensor images = sample({2, 4, 9, 9});
  const Tensor filters = sample({4, 4, 3, 3});
  const Tensor bias = sample({4});
  const Tensor classes = literal({3, 0, 3, 1});
  for (const Tensor& x : {images, images.contiguous(MemoryFormat::ChannelsLast).to(kHalf)}) {
    const Tensor weight = filters.to(x.dtype());
    const Tensor shift = bias.to(x.dtype());
    EXHAUST(conv2d(x, weight, shift, 2, 1));
    EXHAUST(conv2d(x, weight.slice(1, 0, 1), shift, 1, 1, 1, 4));
    EXHAUST(conv_transpose2d(x, weight, shift, 2));
    EXHAUST(adaptive_avg_pool2d(x, {2, 4}));
    EXHAUST(upsample_bilinear2d(x, {5, 13}, false));
    EXHAUST(group_norm(x, 2, shift, shift));
    EXHAUST(batch_norm(x, shift, shift, {}, {}, true, 0.1, 1e-5, false));
    EXHAUST(scaled_dot_product_attention(x, x, x, x[0][0]));
    EXHAUST(embedding(x[0][0], classes));
    EXHAUST(cross_entropy_loss(x[0].select(1, 0), classes));
  }
}

TEST_F(AllocationFailure, LeavesAnOutThatWasToGrowUsable) {
  for (const std::int64_t length : {100, 100000}) {
    const Tensor x = sample({length});
    const Tensor doubled = x + x;
    std::int64_t granted = 0;
    for (;; ++granted) {
      Tensor out = ones({2});
      try {
        const heap::Shortage shortage(granted, kAll);
        add_out(out, x, x);
        break;
      } catch (const Error&) {
        EXPECT_SAME(out, ones({2}));
      }
      EXPECT_SAME(add_out(out, x, x), doubled);
    }
    EXPECT_GT(granted, 0);
  }
}

TEST_F(AllocationFailure, InTheCopyOfAnOverlappingOperandWritesNothing) {
  const Tensor original = sample({9, 9});
  Tensor x = original.clone();
  const Tensor transposed = x.t();
  const std::function<void()> calls[] = {[&] { x.sub_(transposed); }, [&] { x.copy_(transposed); },
                                         [&] { mm_out(x, x, transposed); }};
  for (const auto& call : calls) {
    const auto refused = [&] {
      const heap::Shortage shortage(0, kAll);
      call();
    };
    EXPECT_ERROR(refused(), "out of memory");
    EXPECT_SAME(x, original);
  }
}

TEST_F(AllocationFailure, WhileThePoolStarts) {
  const Tensor x = ones({300000});
  Tensor y = empty_like(x);
  // A child has no pool yet. Starting one of four threads takes fewer allocations than this.
  for (std::int64_t granted = 0; granted < 24; ++granted) {
    const auto start_short = [&] {
      set_num_threads(4);
      {
        const heap::Shortage shortage(granted, 1);
        attempt([&] { return add_out(y, x, x); });
      }
      EXPECT_EQ(add_out(y, x, x).sum().item<int>(), 600000);
    };
    ASSERT_TRUE(passes_in_child(start_short)) << "after " << granted << " allocations";
  }
}

TEST_F(AllocationFailure, WhileLoading) {
  const std::ptrdiff_t before = open_files();
  for (const char* name : {"fortran.npy", "big_endian.npy", "shard1.safetensors",
#ifdef TENON_TEST_LIBZIP
                           "small.npz", "deflated.npz", "tensor.pt", "shards.index.json"
#endif
       }) {
    const std::string path = data_path(name);
    for (const bool mapped : {false, true}) {
      exhaust(name, [&] { return load_tensors(path, {.memory_map = mapped}).begin()->second; });
    }
  }
  EXPECT_EQ(open_files(), before);
}

TEST_F(AllocationFailure, WhileSavingLeavesNoPartialFile) {
  const TensorMap tensors{{"x", sample({5, 7}).t()}};
  const std::ptrdiff_t before = open_files();
  for (const char* name : {"x.npy", "x.safetensors",
#ifdef TENON_TEST_LIBZIP
                           "x.npz"
#endif
       }) {
    const std::string path = folder / name;
    const Call write = [&] {
      if (path.ends_with(".npy"))
        save(path, tensors.at("x"));
      else
        save_tensors(path, tensors);
      return Tensor();
    };
    exhaust(name, write, [&](const Tensor&) { return same(load(path), tensors.at("x")); });
    EXPECT_EQ(files_in_folder(), 1) << name;
    fs::remove(path);
  }
  EXPECT_EQ(open_files(), before);
}

}  // namespace
}  // namespace tenon::test
