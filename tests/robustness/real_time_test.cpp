// On one thread, out forms allocate nothing, whatever the layout and dtype.

#include "../support/heap.h"
#include "../support/placement.h"
#include "op_case.h"

namespace tenon::test {
namespace {

class RealTime : public testing::Test {
 protected:
  // Without a cache, every large block is a call of `mmap`.
  void SetUp() override {
    set_cache_limit(0);
    // Registers the kernels, as a real-time caller would beforehand.
    ones({1});
  }
  void TearDown() override { set_cache_limit(512U << 20U); }

  /// Counts the first call too, so that no buffer can be made on demand and kept.
  static void expect_no_allocation(const OpRow& row, std::int64_t rows, std::int64_t cols) {
    std::ostringstream offenders;
    for (const ScalarType dtype : {kBool, kByte, kLong, kHalf, kBFloat16, kFloat, kDouble}) {
      if (!row.accepts(dtype)) continue;
      const OpCase one = make_case(row, dtype, rows, cols);
      const Values& wanted = one.expected.values;
      const Values zeros{wanted.dtype, wanted.sizes, std::vector<Real>(wanted.data.size())};
      for (const auto& [from, to] : kArrangements) {
        Tensors inputs;
        for (const Values& values : one.values) inputs.push_back(Placed(values, from).tensor());
        Tensor out = Placed(zeros, to).tensor();
        const std::int64_t before = heap::requests();
        row.out(out, inputs);
        const std::int64_t count = heap::requests() - before;
        if (count != 0) offenders << dtype << ' ' << from << " to " << to << ": " << count << "; ";
        ASSERT_TRUE(one.accepts(out));
      }
    }
    EXPECT_EQ(offenders.str(), "") << row.name << " allocates at " << rows << " by " << cols;
  }

 private:
  static constexpr std::pair<Layout, Layout> kArrangements[] = {
      {Layout::Dense, Layout::Dense},
      {Layout::ColumnMajor, Layout::Dense},
      {Layout::Padded, Layout::ColumnMajor},
      {Layout::EverySecond, Layout::Reversed},
      {Layout::Reversed, Layout::EveryThird}};

  ThreadCount threads_{1};
};

bool is_softmax(const OpRow& row) { return row.name.contains("softmax"); }

TEST_F(RealTime, TheCounterSeesHeapAndMappedBlocks) {
  for (const std::int64_t length : {1, 1 << 20}) {
    const std::int64_t before = heap::requests();
    const Tensor made = empty({length});
    EXPECT_EQ(heap::requests() - before, length == 1 ? 1 : 2);
  }
}

TEST_F(RealTime, ElementwiseOps) {
  for (const OpRow& row : op_table()) {
    // These rows allocate a mask of their own.
    if (row.name == "where" || row.name.starts_with("masked_")) continue;
    if (row.out && !row.reads_data && (row.shapes == Shapes::Unary || row.shapes == Shapes::Binary))
      expect_no_allocation(row, 5, 37);
  }
  for (const char* name : {"sub", "to_float16"}) expect_no_allocation(row_named(name), 130, 131);
}

TEST_F(RealTime, Selections) {
  const Tensor mask = sample({5, 37}) > 0;
  for (const ScalarType dtype : kAllDtypes) {
    const Tensor x = sample({37, 5}, dtype).t();
    const Tensor y = sample({37}, dtype);
    Tensor out = empty({5, 37}, dtype);
    const std::int64_t before = heap::requests();
    where_out(out, mask, x, y);
    masked_fill_out(out, x, mask, 1);
    EXPECT_EQ(heap::requests() - before, 0) << dtype;
  }
}

TEST_F(RealTime, Reductions) {
  for (const OpRow& row : op_table()) {
    // Scans are not reductions, and the others have tests below.
    if (row.name.starts_with("cum") || row.name.starts_with("sum") || is_softmax(row)) continue;
    if (row.out && row.shapes == Shapes::Reduction) expect_no_allocation(row, 5, 37);
  }
  for (const char* name : {"var_first", "argmax_last"})
    expect_no_allocation(row_named(name), 130, 131);
}

// The table's out forms allocate their lists of dims.
TEST_F(RealTime, Sums) {
  OpRow all = row_named("sum_all");
  OpRow first = row_named("sum_first");
  OpRow last = row_named("sum_last");
  all.out = [](Tensor& out, const Tensors& in) { sum_out(out, in[0], {0, 1}); };
  first.out = [](Tensor& out, const Tensors& in) { sum_out(out, in[0], 0); };
  last.out = [](Tensor& out, const Tensors& in) { sum_out(out, in[0], -1, true); };
  for (const OpRow& row : {all, first, last}) {
    expect_no_allocation(row, 5, 37);
    expect_no_allocation(row, 130, 131);
  }
}

TEST_F(RealTime, Softmax) {
  for (const OpRow& row : op_table()) {
    if (row.out && is_softmax(row)) expect_no_allocation(row, 5, 37);
  }
}

TEST_F(RealTime, LargeContiguousSoftmax) {
  for (const Sizes& sizes : std::vector<Sizes>{{300, 9000}, {900, 31}, {99, 85, 3}, {99, 170, 3}}) {
    const Tensor x = sample(sizes);
    Tensor out = empty_like(x);
    const std::int64_t before = heap::requests();
    for (const std::int64_t dim : {0, 1}) {
      softmax_out(out, x, dim);
      softmax_grad_out(out, x, x, dim);
    }
    EXPECT_EQ(heap::requests() - before, 0) << x.sizes();
  }
}

TEST_F(RealTime, SmallProducts) {
  for (const std::int64_t rows : {1, 4, 16, 32})
    expect_no_allocation(row_named("matmul"), rows, 32);
}

TEST_F(RealTime, SmallLinear) {
  OpRow plain = row_named("linear");
  plain.out = [](Tensor& out, const Tensors& in) { linear_out(out, in[0], in[1]); };
  const Tensor weight = sample({19, 32});
  const Tensor bias = sample({19});
  for (const std::int64_t rows : {1, 4, 16, 32}) {
    expect_no_allocation(plain, rows, 32);
    const Tensor x = sample({rows, 32});
    Tensor out = empty({rows, 19});
    const std::int64_t before = heap::requests();
    linear_out(out, x, weight, bias);
    EXPECT_EQ(heap::requests() - before, 0) << "with a bias, for " << rows << " rows";
  }
}

}  // namespace
}  // namespace tenon::test
