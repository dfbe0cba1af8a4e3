#include "support/checks.h"

namespace tenon::test {
namespace {

using namespace indexing;

template <class... Entries>
concept AssignsToSubscript = requires(Tensor x, Entries... entries) { x.index({entries...}) = 1; };
template <class... Entries>
concept AddsToSubscript = requires(Tensor x, Entries... entries) { x.index({entries...}) += 1; };

// Rule 11: assigning to a subscript works, or does not compile.
static_assert(AssignsToSubscript<int, Slice, EllipsisIndexType, std::nullopt_t> &&
              AddsToSubscript<int>);
static_assert(!AssignsToSubscript<Tensor> && !AssignsToSubscript<int, Tensor> &&
              !AssignsToSubscript<bool>);
static_assert(!AddsToSubscript<Tensor>);

TEST(Index, BasicEntriesGiveAViewThatCanBeAssigned) {
  const Tensor x = counting({2, 3}, kLong);
  EXPECT_SAME(x.index({None, "...", Slice(None, None, -2)}), literal({{{2, 0}, {5, 3}}}));
  x.index({-1, Slice(1)}) = 9;
  x.index({Ellipsis, 0}) += 10;
  EXPECT_SAME(x, literal({{10, 1, 2}, {13, 9, 9}}));
  EXPECT_SAME(x[literal(1)], x[1]);
  EXPECT_SAME(x.index({0, Slice(None, None, std::numeric_limits<std::int64_t>::max())}),
              literal({10}));
}

TEST(Index, TensorsIndexAReversedView) {
  const Tensor x = counting({3, 4}, kLong).index({Slice(None, None, -1), Slice(None, None, -1)});
  EXPECT_SAME(x.index({literal({0, -1}), literal({1, 3})}), literal({10, 0}));
  x.index_put_({x > 9}, -1);
  EXPECT_SAME(x[0], literal({-1, -1, 9, 8}));
}

TEST(Index, ErrorsNameTheCauseAndChangeNothing) {
  const Tensor x = zeros({2, 3});
  EXPECT_ERROR(x.index({0, 0, 0}), "too many indices for a tensor of [2, 3]");
  EXPECT_ERROR(x.index({Ellipsis, Ellipsis}), "only one ellipsis");
  EXPECT_ERROR(x.index({ones({3}, kBool)}), "the mask [3] does not match [2, 3] from dim 0");
  EXPECT_ERROR(x.index({ones({1})}), "not float32");
  EXPECT_ERROR(x.index_put_({Slice(), literal({0, 3})}, 1),
               "index 3 is out of range for dim 1 of [2, 3]");
  EXPECT_ERROR(x.index_put_({literal({0, -3})}, 1), "index -3 is out of range");
  EXPECT_ERROR(x.index_put_({literal({0})}, ones({2})), "do not broadcast");
  EXPECT_ERROR(x.scatter_(1, literal({{0, 1}, {2, 3}}), 1), "index 3 is out of range");
  EXPECT_ERROR(x.scatter_reduce_(1, literal({{0, -1}}), x + 1, "prod", false),
               "index -1 is out of range");
  EXPECT_ERROR(x.gather(1, literal({0, 1})), "needs as many dims");
  EXPECT_ERROR(x.index_add_(0, literal({0, 2}), x + 1), "index 2 is out of range");
  EXPECT_ERROR(x.masked_scatter_(x == 0, ones({5})), "6 true elements, but the source has only 5");
  EXPECT_ERROR(x.expand({2, 2, 3}).index_put_({literal({0})}, 1), "overlaps itself");
  EXPECT_ERROR(x.to(kByte).index_put_({literal({0})}, 300), "300");
  EXPECT_SAME(x, zeros({2, 3}));
}

TEST(Index, OperandsMayOverlapTheDestination) {
  const Tensor order = literal({1, 2, 3, 0});
  const auto check = [&](auto write, const Tensor& expected) {
    Tensor x = order.clone();
    write(x);
    EXPECT_SAME(x, expected);
  };
  check([](Tensor& x) { x.index_put_({x}, x); }, literal({0, 1, 2, 3}));
  check([](Tensor& x) { x.scatter_add_(0, x, x); }, literal({1, 3, 5, 3}));
  check([](Tensor& x) { x.scatter_reduce_(0, x, x, "amax", false); }, literal({0, 1, 2, 3}));
  check([](Tensor& x) { gather_out(x, x, 0, x); }, literal({2, 3, 0, 1}));
  check([](Tensor& x) { x.masked_scatter_(x != 1, x); }, literal({1, 1, 2, 3}));
  const Tensor flags = literal({{true, false}, {false, false}});
  EXPECT_SAME(flags.index_put_({flags.t().flip(0).select(1, 0)}, true),
              literal({{true, false}, {true, true}}));
}

TEST(Index, TheLastWriteWinsOnAnyThreadCountAndLayout) {
  const ThreadCount threads(3);
  const Tensor values = counting({400, 500}).t();
  const Tensor index =
      zeros({400, 500}, kLong).t().index_put_({-1, -1}, 1).index_put_({Slice(1), 0}, 2);
  EXPECT_SAME(zeros({3}).index_put_({index}, values),
              stack({values[-1][-2], values[-1][-1], values[-1][0]}));
}

// Rules 4 and 5, for a destination that is mostly picked and for one that is barely.
TEST(Index, AccumulatingManyTermsDoesNotDrift) {
  constexpr std::int64_t kTerms = 30000;
  const Tensor index = ones({kTerms}, kLong);
  for (const ScalarType dtype : {kHalf, kFloat}) {
    const Tensor terms = full({kTerms, 2}, 0.1, dtype);
    for (const std::int64_t rows : {3, 2000000}) {
      const auto start = [&] { return ones({rows, 2}, dtype).slice(1, {}, {}, -1); };
      const Tensor expected = start().index_put_({1}, (terms.sum(0, false, kDouble) + 1).to(dtype));
      EXPECT_TRUE(equal(start().index_add_(0, index, terms), expected)) << dtype << rows;
      EXPECT_TRUE(equal(start().index_put_({index}, terms[0][0], true), expected)) << dtype << rows;
      EXPECT_TRUE(
          equal(start().scatter_add_(0, index.unsqueeze(1).repeat({1, 2}), terms), expected))
          << dtype << rows;
      EXPECT_TRUE(
          equal(start().scatter_add_(0, literal({{1}}).expand({kTerms, 2}), terms), expected))
          << dtype << rows;
    }
  }
  EXPECT_FLOAT_EQ(index.bincount(full({kTerms}, 0.1))[1].item<float>(), 3000);
  EXPECT_SAME(zeros({1}, kHalf)
                  .scatter_reduce(0, zeros({2}, kLong), full({2}, 60000, kHalf), "mean", false),
              full({1}, 60000, kHalf));
}

// Shapes that take each way of staging: grouped rows, and tiles along either level.
TEST(Index, SumsOfAnyShapeAndLayoutRoundOnce) {
  for (const ScalarType dtype : {kHalf, kBFloat16, kFloat}) {
    for (const Sizes& sizes : std::vector<Sizes>{{70, 2100}, {1100, 37}, {128, 128}, {9, 40, 33}}) {
      for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
        // Whole numbers, whose sums float32 holds and half does not.
        const Tensor terms = counting(sizes, kLong).mul(7919).remainder(251).to(dtype);
        const Tensor lines = arange(sizes[dim]).square().remainder(sizes[dim] / 4);
        const Tensor elements = counting(sizes, kLong).square().remainder(7);
        const Tensor exact = terms.to(kLong);
        for (const bool transposed : {false, true}) {
          const auto start = [&] {
            return transposed ? terms.mT().contiguous().mT() : terms.clone();
          };
          const Tensor by_line = exact.index_add(dim, lines, exact).to(dtype);
          const Tensor by_element = exact.scatter_add(dim, elements.remainder(sizes[dim]), exact);
          EXPECT_SAME(start().index_add_(dim, lines, terms), by_line);
          Tensor out = start().zero_();
          EXPECT_SAME(scatter_add_out(out, terms, dim, elements.remainder(sizes[dim]), terms),
                      by_element.to(dtype));
        }
      }
    }
  }
}

TEST(Index, LinesAPowerOfTwoApartAreScatteredAndGathered) {
  const Tensor source = counting({128, 256});
  const Tensor rows = (arange(128).unsqueeze(1) * 5 + arange(256)).remainder(128);
  const Tensor places = (rows * 256 + arange(256)).flatten();
  EXPECT_SAME(source.gather(0, rows).flatten(), source.flatten().index_select(0, places));
  EXPECT_SAME(zeros({128, 256}).scatter_(0, rows, source).flatten(),
              zeros({128 * 256}).index_copy_(0, places, source.flatten()));
}

TEST(Index, AnIndexWithHighBitsIsOutOfRange) {
  for (const std::int64_t place : {0, 50, 98}) {
    const Tensor index = ones({99}, kLong).index_put_({place}, (std::int64_t{1} << 32) + 1);
    EXPECT_ERROR(zeros({3}).index_select(0, index), "index 4294967297 is out of range");
  }
}

TEST(Index, AFailedOutFormLeavesOutAlone) {
  Tensor out = ones({2, 3});
  EXPECT_ERROR(index_add_out(out, zeros({2, 3}), 0, literal({0, 2}), ones({2, 3})), "out of range");
  EXPECT_ERROR(index_copy_out(out, zeros({2, 3}), 0, literal({0}), ones({2, 3})), "the source is");
  EXPECT_SAME(out, ones({2, 3}));
}

TEST(Index, MeansNeitherWrapNorOverflow) {
  for (const Tensor& value : {literal(200, kByte), literal(5, kUInt64), full({}, 1e308, kDouble)}) {
    EXPECT_SAME(
        value.new_zeros({1}).scatter_reduce(0, literal({0, 0}), value.expand({2}), "mean", false),
        value.view({1}));
  }
}

TEST(Index, ADimOfOneMayHaveAnyStride) {
  const Tensor x = zeros({70000}).expand({1, 70000});
  EXPECT_SAME(x.scatter_add_(0, zeros({17, 70000}, kLong), ones({17, 70000})),
              full({1, 70000}, 17.0));
}

TEST(Index, ALoneValueMayHaveAnyDtypeThatFits) {
  const Tensor x = zeros({3});
  x.index_put_({literal({true, false, false})}, tensor({1.0}));
  x.index_put_({literal({1})}, full({}, 2, kDouble));
  EXPECT_SAME(x.index_copy(0, literal({2}), literal(3.0)), literal({1.0, 2.0, 3.0}));
  EXPECT_SAME(x.view({1, 3}).index({Tensor(), literal({1})}), literal({{2.0}}));
}

TEST(Index, AValueThatDoesNotFitNamesTheOp) {
  const Tensor x = zeros({3}, kByte);
  const Tensor first = literal({0});
  EXPECT_ERROR(x.index_fill(0, first, 300), "index_fill: ");
  EXPECT_ERROR(x.scatter(0, first, 300), "scatter: ");
  EXPECT_ERROR(x.index_put_({first}, 300), "index_put_: ");
  EXPECT_ERROR(x.index_put_({0}, 300), "index_put_: ");
  EXPECT_ERROR(constant_pad_nd(x, {1, 1}, 300), "pad: ");
  EXPECT_ERROR(full_like(x, 300), "full: ");
}

TEST(Index, ThreadsThatShareRowsKeepTheirOrder) {
  const Tensor rows = sample({3000, 70});
  const Tensor targets = arange(3000).mul(7).remainder(500);
  const auto scattered_on = [&](int count) {
    const ThreadCount threads(count);
    return stack({zeros({500, 70}).index_add_(0, targets, rows),
                  zeros({500, 70}).index_copy_(0, targets, rows)});
  };
  EXPECT_SAME(scattered_on(3), scattered_on(1));
  const ThreadCount threads(2);
  const Tensor reversed = zeros({2, 512, 512}).slice(0, {}, {}, -1);
  EXPECT_SAME(reversed.index_put_({ones({512}, kLong), arange(512)}, 1).sum({1, 2}),
              literal({0.0, 262144.0}));
  EXPECT_SAME(scattered_on(3)[1].index_select(0, targets.slice(0, -500)), rows.slice(0, -500));
}

}  // namespace
}  // namespace tenon::test
