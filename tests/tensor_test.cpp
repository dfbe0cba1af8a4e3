#include <complex>
#include <sstream>

#include "support/checks.h"

namespace tenon::test {
namespace {

TEST(Tensor, HandlesShareAndViewsOutliveTheirBase) {
  Tensor base = counting({2, 3});
  Tensor other = base;
  EXPECT_EQ(base.use_count(), 2U);
  const Tensor row = base[1];
  other.add_(1);
  base.reset();
  other = Tensor();
  EXPECT_FALSE(base.defined());
  EXPECT_EQ(row.storage().use_count(), 1U);
  EXPECT_SAME(row, literal({4., 5., 6.}));
}

TEST(Tensor, ElementAccess) {
  const Tensor x = counting({2, 3}).t();
  auto elements = x.accessor<float, 2>();
  elements[2][0] = 9;
  EXPECT_EQ(elements[0][1], 3);
  EXPECT_EQ(x.data_ptr<float>()[2], 9);
  EXPECT_EQ(x[2][0].item<int>(), 9);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(x.data_ptr()) % 64, 0U);
  EXPECT_ERROR(x.data_ptr<double>(), "asked for float64 elements, but the tensor is float32");
  EXPECT_ERROR((x.accessor<float, 1>()), "asked for 1 dims");
  EXPECT_ERROR(x.item(), "expected one element");
  EXPECT_ERROR(literal(300).item<std::uint8_t>(), "does not fit");
  EXPECT_ERROR(ones({}, kMeta).item(), "no data");
}

TEST(Create, Dtypes) {
  EXPECT_EQ(zeros({2}).dtype(), kFloat);
  EXPECT_EQ(ones({2}, dtype(kHalf).device("cpu")).dtype(), kHalf);
  EXPECT_EQ(full({2}, 1).dtype(), kLong);
  EXPECT_EQ(full({2}, 1.0).dtype(), kFloat);
  EXPECT_EQ(full({2}, true).dtype(), kBool);
  const Tensor shorts = ones({2}, kShort);
  EXPECT_SAME(zeros_like(shorts), literal({0, 0}, kShort));
  EXPECT_SAME(ones_like(shorts, kBool), literal({true, true}));
  EXPECT_SAME(shorts.new_full({1}, 2.5), literal({2}, kShort));
  EXPECT_ERROR(Device("gpu"), "there are cpu, meta");
}

TEST(Create, ResultsKeepTheirInputsLayout) {
  const Tensor x = counting({2, 3, 4}).permute({2, 0, 1});
  const IntArrayRef permuted = x.strides();
  for (const Tensor& result : {zeros_like(x), ones_like(x, kHalf), x.clone(), x.to(kInt), x + 1,
                               x * ones({3}), x - x.contiguous()}) {
    EXPECT_EQ(result.strides(), permuted);
  }
  EXPECT_TRUE((x.contiguous() - x).is_contiguous());
  EXPECT_TRUE(zeros_like(x, {}, MemoryFormat::Contiguous).is_contiguous());
  EXPECT_EQ(zeros_like(x.slice(0, 0, 4, 2)).strides().vec(), (Sizes{1, 6, 2}));
  EXPECT_EQ(ones({3}).expand({2, 3}).clone().strides().vec(), (Sizes{3, 1}));
}

TEST(Create, MemoryFormats) {
  const Tensor x = counting({2, 3, 4, 5});
  const Tensor nhwc = x.contiguous(MemoryFormat::ChannelsLast);
  EXPECT_EQ(nhwc.strides().vec(), (Sizes{60, 1, 15, 3}));
  EXPECT_SAME(nhwc, x);
  EXPECT_TRUE((nhwc * 2).is_contiguous(MemoryFormat::ChannelsLast));
  EXPECT_FALSE(x.is_contiguous(MemoryFormat::ChannelsLast));
  EXPECT_TRUE(x.contiguous().is_same(x));
  EXPECT_TRUE(x.to(kFloat).is_same(x));
  EXPECT_ERROR(x.contiguous(MemoryFormat::ChannelsLast3d), "needs 5 dims");
}

TEST(Create, Literals) {
  EXPECT_TRUE(matches(tensor({{1, 2}, {3, 4}}), {{kInt, {2, 2}, {1, 2, 3, 4}}, {}}));
  EXPECT_TRUE(matches(tensor({{{1}}, {{2.5F}}}), {{kFloat, {2, 1, 1}, {1, 2.5}}, {}}));
  EXPECT_TRUE(matches(tensor({0.1}), {{kDouble, {1}, {0.1}}, {}}));
  EXPECT_TRUE(matches(tensor(true), {{kBool, {1}, {1}}, {}}));
  EXPECT_TRUE(matches(tensor({}), {{kFloat, {0}, {}}, {}}));
  EXPECT_TRUE(matches(tensor(std::vector{0.1}), {{kDouble, {1}, {0.1}}, {}}));
  EXPECT_ERROR(tensor({{1, 2}, {3}}), "ragged");
  EXPECT_ERROR(tensor({{1, 2}, 3}), "ragged");
  EXPECT_ERROR(tensor({300}, kByte), "does not fit");
}

TEST(Create, OptionsConvertAsInAten) {
  const Tensor x = counting({1, 2, 3, 4});
  EXPECT_TRUE(zeros_like(x.transpose(2, 3), MemoryFormat::Contiguous).is_contiguous());
  EXPECT_TRUE(x.to(MemoryFormat::ChannelsLast).is_contiguous(MemoryFormat::ChannelsLast));
  EXPECT_TRUE(x.to("meta").is_meta());
  float one = 1;
  EXPECT_SAME(from_blob(&one, {4}, {0}), ones({4}));
  EXPECT_SAME(from_blob(&one, {1}, std::function<void(void*)>()), ones({1}));
}

TEST(FromBlob, CallsTheDeleterOnceAfterTheLastView) {
  int calls = 0;
  int values[] = {1, 2, 3};
  const auto deleter = [&](void* pointer) { calls += pointer == &values[2] ? 1 : 100; };
  Tensor view = from_blob(&values[2], {3}, {-1}, deleter).slice(0, 1);
  EXPECT_SAME(view, literal({2, 1}, kInt));
  EXPECT_EQ(calls, 0);
  view.reset();
  EXPECT_EQ(calls, 1);
  EXPECT_ERROR(from_blob(values, {-3}, deleter), "negative");
  EXPECT_EQ(calls, 1);
}

TEST(FromBlob, ChecksThePointer) {
  alignas(4) std::uint8_t bytes[8] = {0, 0, 0x80, 0x3f};
  EXPECT_EQ(from_blob(bytes, {1}, kFloat).item<float>(), 1);
  double grid[2][2] = {{1, 2}, {3, 4}};
  EXPECT_SAME(from_blob(grid, {2, 2}), tensor({{1., 2.}, {3., 4.}}));
  std::array<int, 2> pair{5, 6};
  EXPECT_ERROR(from_blob(&pair, {2}), "give a dtype");
  EXPECT_SAME(from_blob(&pair, {2}, kInt), tensor({5, 6}));
  EXPECT_ERROR(from_blob(bytes + 1, {1}, kFloat), "aligned");
  EXPECT_ERROR(from_blob(static_cast<float*>(nullptr), {1}), "null");
  EXPECT_ERROR(from_blob(bytes, {8}).resize_({9}), "borrows");
}

TEST(Resize, OutFormsResizeTheirOutput) {
  const Tensor x = counting({2, 3});
  Tensor out = empty({0});
  EXPECT_SAME(add_out(out, x, 1), x + 1);
  EXPECT_SAME(sum_out(out, x, 0), x.sum(0));
  EXPECT_SAME(softmax_out(out, x, 0), x.softmax(0));
  EXPECT_SAME(matmul_out(out, x.t(), x), matmul(x.t(), x));
  EXPECT_SAME(tensordot_out(out, x, x, {}, {}), tensordot(x, x, 0));
  EXPECT_SAME(sum_out(out, x), x.sum());
  EXPECT_SAME(fill_out(out, x, 2), fill(x, 2));
  EXPECT_SAME(zero_out(out, x[0]), zeros({3}));
  EXPECT_SAME(ones_out(out, {300, 300}), ones({300, 300}));
}

TEST(Resize, NeverSpillsFromAViewIntoItsNeighbours) {
  const Tensor whole = zeros({4, 4});
  Tensor row = whole[0];
  EXPECT_ERROR(add_out(row, ones({2, 3}), 1), "overwrite its neighbours");
  EXPECT_ERROR(ones_out(row, {5}), "overwrite its neighbours");
  EXPECT_SAME(whole, zeros({4, 4}));
}

TEST(Resize, GrowingKeepsTheContentsForEveryView) {
  const Tensor x = counting({4});
  const Tensor tail = x.slice(0, 2);
  x.resize_({100, 1000});
  EXPECT_SAME(x[0].slice(0, 0, 4), counting({4}));
  x.fill_(7);
  EXPECT_SAME(tail, literal({7., 7.}));
}

TEST(Print, LooksLikeNumPy) {
  EXPECT_EQ(to_string(literal({{1, -20}, {3, 4}})),
            "tensor([[  1, -20],\n        [  3,   4]], dtype=int64)");
  EXPECT_EQ(to_string(literal({0.1, 2.25, kNaN, -kInf})),
            "tensor([0.1 , 2.25,  nan, -inf], dtype=float32)");
  EXPECT_EQ(to_string(literal({1e-5, 1.5})), "tensor([1.0e-05, 1.5e+00], dtype=float32)");
  EXPECT_EQ(to_string(literal({0.1, 3.0}, kHalf)), "tensor([0.1, 3. ], dtype=float16)");
  EXPECT_EQ(to_string(literal(1.0 / 3, kDouble)), "tensor(0.33333333, dtype=float64)");
  EXPECT_EQ(to_string(literal({{{true}}, {{false}}})),
            "tensor([[[ true]],\n\n        [[false]]], dtype=bool)");
  EXPECT_EQ(to_string(empty({0, 3})), "tensor([], sizes=[0, 3], dtype=float32)");
  EXPECT_EQ(to_string(empty({2}, kMeta)), "tensor(..., sizes=[2], dtype=float32, device=meta)");
  EXPECT_EQ((std::ostringstream() << Tensor()).str(), "tensor(undefined)");
}

TEST(Print, SummarisesAndWraps) {
  EXPECT_EQ(to_string(counting({2000}, kInt)),
            "tensor([   0,    1,    2, ..., 1997, 1998, 1999], sizes=[2000], dtype=int32)");
  const std::string huge = to_string(ones({1}).expand({1 << 30, 1 << 30}));
  EXPECT_EQ(std::count(huge.begin(), huge.end(), '\n'), 6);
  EXPECT_EQ(to_string(full({10}, 1000000, kInt)),
            "tensor([1000000, 1000000, 1000000, 1000000, 1000000, 1000000, 1000000, 1000000,\n"
            "        1000000, 1000000], dtype=int32)");
}

TEST(Fail, NumbersReadAsTheyWereTyped) {
  EXPECT_ERROR(fail("<{} {} {}>", 100000.0, -0.0005, 0.0), "<100000 -0.0005 0>");
  EXPECT_ERROR(fail("<{} {} {}>", 1e16, 1e-5, -0.00012345678901234567),
               "<1e+16 1e-05 -0.00012345678901234567>");
  EXPECT_ERROR(fail("{}", std::complex<double>(100000, -2)), "(100000-2j)");
  EXPECT_ERROR(fail("{}", std::complex<double>(0, 0.5)), "(0+0.5j)");
}

TEST(Fail, OnlyEmptyBracesAreReplacedAndTheMessageIsOneLine) {
  EXPECT_ERROR(fail("{} is not in {1, 2}", 3), "3 is not in {1, 2}");
  EXPECT_ERROR(fail("{} and {}", 1), "1 and {}");
  EXPECT_ERROR(fail("{} and {}", "{}", "a\nb"), "{} and a\\nb");
}

}  // namespace
}  // namespace tenon::test
