// A program of its own, since it adds ops and a device. It links the plain static archive.

#include <tenon/extend.h>

#include <cstdlib>
#include <cstring>

#include "support/checks.h"

namespace tenon::test {
namespace {

const float kSumBeforeMain = (ones({300000}) * 2).sum().item<float>();

TEST(Extension, OpsWorkBeforeMain) { EXPECT_EQ(kSumBeforeMain, 600000); }

constinit ElementwiseOp squared_difference("squared_difference", DtypeRule::IntegerToFloat);
constinit ElementwiseOp twice("twice");

TEST(Extension, AnOutsideOpGetsEveryFormLayoutAndPromotion) {
  EXPECT_ERROR(binary(squared_difference, ones({1}), ones({1})), "none is registered");
  cpu::register_elementwise<float, Half>(squared_difference,
                                         [](auto a, auto b) { return (a - b) * (a - b); });
  const Tensor a = counting({300, 301}, kInt).t();
  const Tensor b = sample({300});
  EXPECT_SAME(binary(squared_difference, a, b), (a - b) * (a - b));
  Tensor x = literal({1, 2}, kHalf);
  EXPECT_SAME(binary_out(squared_difference, x, x, Scalar(4)), literal({9, 4}, kHalf));
  EXPECT_EQ(binary(squared_difference, a.to(kMeta), Scalar(1)).sizes(), a.sizes());
  EXPECT_ERROR(binary(squared_difference, x.to(kDouble), x),
               "squared_difference: no kernel for float64 on cpu (cpu has float16, float32)");

  cpu::register_elementwise<int>(twice, [](int value) { return 2 * value; });
  EXPECT_SAME(unary(twice, a), a * 2);
  EXPECT_SAME(unary(twice, literal({4}, kInt).expand({500})), full({500}, 8, kInt));
}

class MockAllocator : public Allocator {
 public:
  void* allocate(std::size_t bytes) override {
    live_bytes += bytes;
    return std::malloc(bytes);
  }
  void deallocate(void* data, std::size_t bytes) noexcept override {
    live_bytes -= bytes;
    std::free(data);
  }
  std::size_t live_bytes = 0;
};

Real read(const Operand& operand, std::int64_t offset) {
  return decode(operand.dtype, operand.data + offset);
}
void write(const Operand& operand, std::int64_t offset, Real value) {
  encode(operand.dtype, round_float(operand.dtype, value), operand.data + offset);
}

/// `Function` maps the first and the last input to the output.
template <class Function>
void add_mock_kernel(ElementwiseOp& op, Device device, ScalarType dtype, Function /*function*/) {
  op.register_kernel(device, dtype, [](const ElementwiseArgs& args) {
    const std::size_t last = args.operands.size() - 1;
    LoopCursor at(args.dims);
    for (std::int64_t i = point_count(args.dims); i > 0; --i, at.advance()) {
      write(args.operands[0], at.offset(0),
            Function{}(read(args.operands[1], at.offset(1)),
                       read(args.operands[last], at.offset(last))));
    }
  });
}

void mock_sum(const ReduceArgs& args) {
  LoopCursor kept(args.kept);
  for (std::int64_t i = point_count(args.kept); i > 0; --i, kept.advance()) {
    Real total = 0;
    LoopCursor reduced(args.reduced);
    for (std::int64_t j = point_count(args.reduced); j > 0; --j, reduced.advance()) {
      total += read(args.input, kept.offset(1) + reduced.offset(1));
    }
    write(args.output, kept.offset(0), total);
  }
}

/// A device that can store half and float32, and compute only in float32.
class MockDevice : public testing::Test {
 protected:
  static Device device() {
    static const Device mock = [] {
      const Device added = register_device("mock", allocator);
      for (const ScalarType dtype : {kHalf, kFloat}) {
        add_mock_kernel(ops::copy, added, dtype, [](Real a, Real) { return a; });
        add_mock_kernel(ops::fill, added, dtype, [](Real a, Real) { return a; });
      }
      ops::copy.register_kernel(added, kByte, [](const ElementwiseArgs& args) {
        std::memcpy(args.operands[0].data, args.operands[1].data, args.dims[0].size);
      });
      add_mock_kernel(ops::sub, added, kFloat, [](Real a, Real b) { return a - b; });
      add_mock_kernel(ops::mul, added, kFloat, [](Real a, Real b) { return a * b; });
      ops::sum.register_kernel(added, kFloat, [](const ReduceArgs& args) { mock_sum(args); });
      return added;
    }();
    return mock;
  }
  void TearDown() override { EXPECT_EQ(allocator.live_bytes, 0U); }

  static inline MockAllocator allocator;
};

TEST_F(MockDevice, RunsItsOwnKernelsInItsOwnMemory) {
  const Tensor x = counting({2, 3}).to(device());
  EXPECT_EQ(allocator.live_bytes, 24U);
  const Tensor y = (1 - x.t()) * literal(2.0) - ones({2}, Device("mock"));
  EXPECT_EQ(y.device(), device());
  EXPECT_SAME(y.cpu(), literal({{1., -5.}, {-1., -7.}, {-3., -9.}}));
  EXPECT_EQ(y.sum().item<int>(), -24);
  EXPECT_EQ(to_string(x[0]), "tensor([0., 1., 2.], dtype=float32, device=mock)");
  EXPECT_SAME(x.resize_({3, 3}).slice(0, 0, 2).cpu(), counting({2, 3}));
}

TEST_F(MockDevice, NamesWhatIsMissing) {
  const Tensor x = ones({2}, device());
  EXPECT_ERROR(x / x,
               "div: no kernel for float32 on mock (cpu has float16, bfloat16, float32, float64, "
               "complex64, complex128)");
  EXPECT_ERROR(x.to(kHalf) - 1, "; mock has float32)");
  EXPECT_ERROR(x - ones({2}), "on cpu and mock");
  EXPECT_ERROR(register_device("mock", allocator), "taken");
}

TEST_F(MockDevice, RunsAFunctionBodyInFloat32) {
  // In half, the sum of y * grad would overflow.
  const Tensor grad = literal({60000, 60000, 30000}, kHalf);
  const Tensor y = literal({.75, .5, .25}, kHalf);
  const Tensor result = softmax_grad(grad.to(device()), y.to(device()), 0);
  EXPECT_EQ(result.device(), device());
  EXPECT_SAME(result.cpu(), literal({-16875, -11250, -13125}, kHalf));
  EXPECT_SAME(result.cpu(), softmax_grad(grad, y, 0));
}

}  // namespace
}  // namespace tenon::test
