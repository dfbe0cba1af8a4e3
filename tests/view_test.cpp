#include <algorithm>

#include "support/checks.h"
#include "support/placement.h"

namespace tenon::test {
namespace {

void expect_view(const Tensor& view, const Tensor& base, IntArrayRef sizes, IntArrayRef strides,
                 std::int64_t offset = 0) {
  EXPECT_TRUE(view.is_alias_of(base));
  EXPECT_EQ(view.sizes(), sizes);
  EXPECT_EQ(view.strides(), strides);
  EXPECT_EQ(view.storage_offset(), offset);
}

TEST(View, Geometries) {
  const Tensor x = counting({2, 3, 4});
  expect_view(x.view({6, -1}), x, {6, 4}, {4, 1});
  expect_view(x.flatten(1), x, {2, 12}, {12, 1});
  expect_view(x.permute({-1, 0, 1}), x, {4, 2, 3}, {1, 12, 4});
  expect_view(x.transpose(0, -1), x, {4, 3, 2}, {1, 4, 12});
  expect_view(x[1].t(), x, {4, 3}, {1, 4}, 12);
  expect_view(x.select(-1, -1), x, {2, 3}, {12, 4}, 3);
  expect_view(x.narrow(2, -3, 2), x, {2, 3, 2}, {12, 4, 1}, 1);
  expect_view(x.slice(2, 1, 100, 2), x, {2, 3, 2}, {12, 4, 2}, 1);
  expect_view(x.slice(1, 2, 0, -1), x, {2, 2, 4}, {12, -4, 1}, 8);
  expect_view(x.unsqueeze(1), x, {2, 1, 3, 4}, {12, 12, 4, 1});
  expect_view(x.unsqueeze(-1).unsqueeze(0).squeeze(), x, {2, 3, 4}, {12, 4, 1});
  expect_view(x.unsqueeze(-1).unsqueeze(0).squeeze({0, 1}), x, {2, 3, 4, 1}, {12, 4, 1, 1});
  expect_view(x.narrow(1, 0, 1).expand({5, -1, 7, 4}), x, {5, 2, 7, 4}, {0, 12, 0, 1});
  expect_view(x.as_strided({2, 2}, {-5, 1}, 22), x, {2, 2}, {-5, 1}, 22);
}

TEST(View, InPlaceForms) {
  const Tensor x = counting({2, 3});
  expect_view(x.t_().unsqueeze_(0).transpose_(0, 2), x, {2, 3, 1}, {3, 1, 3});
  expect_view(x.squeeze_(), x, {2, 3}, {3, 1});
}

TEST(View, AnotherDtype) {
  const Tensor x = ones({3, 4});
  EXPECT_SAME(x.t().view(kInt), full({4, 3}, 0x3f800000, kInt));
  expect_view(x[1].view(kByte), x, {16}, {1}, 16);
  expect_view(x.slice(1, 2).view(kDouble), x, {3, 1}, {2, 1}, 1);
  EXPECT_ERROR(x.t().view(kByte), "dense last dim");
  EXPECT_ERROR(x.slice(1, 1, 3).view(kDouble), "does not divide");
}

TEST(View, ZeroDim) {
  const Tensor x = literal(3);
  expect_view(x.flatten(), x, {1}, {1});
  expect_view(x.t().squeeze(-1).transpose(0, -1).permute({}), x, {}, {});
  expect_view(x.unsqueeze(-1).view({}), x, {}, {});
  EXPECT_ERROR(x[0], "0-d");
  EXPECT_ERROR(x.slice(), "0-d");
  EXPECT_ERROR(x.size(0), "0-d");
}

TEST(View, Errors) {
  const Tensor x = counting({2, 3});
  EXPECT_ERROR(x.t().view({6}), "use reshape()");
  EXPECT_ERROR(x.reshape({4, -1}), "reshape: [4, -1] cannot hold the 6 elements of [2, 3]");
  EXPECT_ERROR(x.view({-1, -1}), "only one");
  EXPECT_ERROR(empty({0}).view({0, -1}), "could be any size");
  EXPECT_ERROR(x.permute({0, -2}), "dim 0 is given twice");
  EXPECT_ERROR(x.permute({0}), "each dim");
  EXPECT_ERROR(x.transpose(0, 2), "transpose: dim 2 is out of range; expected -2 to 1");
  EXPECT_ERROR(x.unsqueeze(0).t(), "at most 2 dims");
  EXPECT_ERROR(x.slice(0, 0, 1, 0), "step");
  EXPECT_ERROR(x.narrow(1, 2, 2), "do not fit");
  EXPECT_ERROR(x.expand({4, 3}), "only dims of size 1");
  EXPECT_ERROR(x.expand({-1, 2, 3}), "cannot become");
  EXPECT_ERROR(x.flatten(1, 0), "comes after");
  EXPECT_ERROR(x.as_strided({7}, {1}), "leave the storage's 6 elements");
  EXPECT_ERROR(x.as_strided({2}, {-1}), "leave the storage");
  EXPECT_ERROR(x.as_strided({2}, {1, 1}), "differ in length");
  EXPECT_ERROR(Tensor().unsqueeze(0), "undefined");
}

TEST(View, SliceIsPythons) {
  const Tensor x = counting({5}, kLong);
  for (std::int64_t start = -7; start <= 7; ++start) {
    for (std::int64_t end = -7; end <= 7; ++end) {
      for (const std::int64_t step : {-6, -2, -1, 1, 2, 6}) {
        const std::int64_t first = start < 0 ? start + 5 : start;
        const std::int64_t last = end < 0 ? end + 5 : end;
        std::vector<std::int64_t> expected;
        for (std::int64_t i = step > 0 ? std::max<std::int64_t>(first, 0)
                                       : std::min<std::int64_t>(first, 4);
             i >= 0 && i < 5 && (step > 0 ? i < last : i > last); i += step) {
          expected.push_back(i);
        }
        ASSERT_TRUE(same(x.slice(0, start, end, step), tensor(expected)))
            << start << ':' << end << ':' << step;
      }
    }
  }
}

/// Whether some strides give these offsets for `sizes`.
bool is_affine(const std::vector<std::int64_t>& offsets, const Sizes& sizes) {
  Sizes strides = row_major(sizes);
  for (std::size_t d = 0; d < sizes.size(); ++d)
    strides[d] = sizes[d] > 1 ? offsets[strides[d]] : 0;
  return offsets_of(sizes, strides) == offsets;
}

TEST(View, ReshapeCopiesOnlyWhenNoStridesCanExpressIt) {
  const std::vector<Sizes> shapes{{24},      {2, 12},      {12, 2},
                                  {3, 8},    {6, 4},       {2, 3, 4},
                                  {4, 3, 2}, {2, 1, 2, 6}, {1, 3, 2, 2, 2, 1}};
  for (const Sizes& from : shapes) {
    const Values values = values_of(counting(from));
    for (const Layout layout : kAllLayouts) {
      Placed placed(values, layout);
      const Tensor& source = placed.tensor();
      for (const Sizes& to : shapes) {
        const Tensor result = source.reshape(to);
        ASSERT_TRUE(same(result, counting(to)));
        ASSERT_EQ(result.is_alias_of(source),
                  is_affine(offsets_of(from, source.strides().vec()), to))
            << source.sizes() << ' ' << layout << " to " << IntArrayRef(to);
      }
    }
  }
}

}  // namespace
}  // namespace tenon::test
