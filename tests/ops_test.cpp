// Runs every row of the op table against the reference.

#include <algorithm>

#include "op_table.h"
#include "support/checks.h"
#include "support/placement.h"

namespace tenon::test {

// GoogleTest finds this by name.
void PrintTo(const OpRow& row, std::ostream* stream) { *stream << row.name; }

namespace {

/// The sizes of each input. The last entry serves any further inputs.
using InputSizes = std::vector<Sizes>;

/// Shapes in which a row of `length` meets each vector loop.
std::vector<InputSizes> tail_shapes(Shapes shapes, std::int64_t length) {
  switch (shapes) {
    case Shapes::Unary:
    case Shapes::Binary: return {{{length}}};
    case Shapes::Reduction:
    case Shapes::Axis: return {{{2, length}}};
    case Shapes::Points: return {{{length % 8, 3}, {length, 3}}};
    case Shapes::Matmul: return {{{length % 19, 3}, {3, length}}};
    default: return {{{2, 1, length}, {length, 2, 2}}};
  }
}

std::vector<InputSizes> small_shapes(Shapes shapes) {
  if (shapes == Shapes::Matmul) {
    return {{{5}, {5}},           {{5}, {5, 3}},
            {{4, 5}, {5}},        {{7, 9}, {9, 19}},
            {{0, 3}, {3, 2}},     {{2, 0}, {0, 3}},
            {{3, 1}, {1, 4}},     {{2, 3, 4}, {4, 5}},
            {{3, 4}, {2, 4, 5}},  {{4}, {2, 4, 3}},
            {{2, 3, 4}, {4}},     {{3, 1, 4}, {4, 2}},
            {{3, 4}, {5, 4, 1}},  {{2, 1, 3, 4}, {3, 4, 2}},
            {{35, 33}, {33, 37}}, {{3, 600}, {600, 2}}};
  }
  if (shapes == Shapes::Points)
    return {{{1, 1}},          {{0, 3}, {2, 3}},   {{2, 0}},
            {{7, 9}, {19, 9}}, {{2, 40}, {9, 40}}, {{5, 300}}};
  if (shapes == Shapes::Tensordot) {
    return {{{3, 4}, {4, 3}},       {{3, 2, 4}, {4, 3, 5}}, {{3, 2, 5, 4}, {4, 3, 2, 3}},
            {{1, 2, 4}, {4, 3, 2}}, {{3, 2, 4}, {1, 1, 2}}, {{0, 2, 4}, {4, 0, 2}},
            {{1, 2, 4}, {4, 0, 2}}, {{3, 0, 4}, {4, 3}}};
  }
  std::vector<InputSizes> all = {{{}},
                                 {{1}},
                                 {{0}},
                                 {{3, 0}},
                                 {{0, 3}},
                                 {{3, 5}},
                                 {{67}},
                                 {{41, 2}},
                                 {{41, 3}},
                                 {{41, 4}},
                                 {{2, 41}},
                                 {{3, 41}},
                                 {{4, 41}},
                                 {{35, 7}},
                                 {{33, 37}},
                                 {{2, 3, 4}},
                                 {{37, 2, 2}},
                                 {{5, 1, 19}},
                                 {{41, 5}},
                                 {{41, 6}},
                                 {{35, 9, 3}},
                                 {{2, 3, 2, 3, 2}},
                                 {{3, 2, 3, 2, 2, 4}}};
  if (shapes == Shapes::Binary) {
    all.insert(all.end(), {{{3, 5}, {5}},
                           {{3, 5}, {3, 1}},
                           {{3, 1}, {1, 5}},
                           {{}, {67}},
                           {{67}, {}},
                           {{70, 3}, {3}},
                           {{70, 3}, {70, 1}},
                           {{70, 1}, {70, 9}},
                           {{40, 20}, {20}},
                           {{1}, {0}},
                           {{37, 2, 3}, {37, 1, 3}}});
  }
  return all;
}

/// Shapes that take several tiles, blocks and threads.
std::vector<InputSizes> large_shapes(Shapes shapes) {
  switch (shapes) {
    case Shapes::Matmul:
      return {{{197, 270}, {270, 23}},      {{9, 7}, {7, 801}},         {{5, 9000}, {9000, 3}},
              {{9000}, {9000, 7}},          {{300, 300}, {300}},        {{70000}, {70000}},
              {{60, 17, 19}, {60, 19, 18}}, {{2, 40, 41}, {2, 41, 42}}, {{3, 1100}, {1100, 270}}};
    case Shapes::Points: return {{{101, 21}, {171, 21}}, {{1, 70}, {2000, 70}}, {{4, 5000}}};
    case Shapes::Tensordot: return {{{17, 21, 19}, {19, 17, 23}}};
    case Shapes::Binary:
      return {{{263, 271}},
              {{200, 200}},
              {{130, 100}, {}},
              {{23003, 3}, {3}},
              {{23003, 3}, {23003, 1}},
              {{3, 23003}, {3, 1}}};
    case Shapes::Unary: return {{{263, 271}}, {{3, 23003}}};
    default: return {{{263, 271}}, {{23003, 3}}, {{3, 23003}}, {{9, 5, 2100}}, {{9001, 2, 2}}};
  }
}

class OpTable : public testing::TestWithParam<OpRow> {
 protected:
  using Layouts = std::vector<Layout>;

  /// Checks every form on one draw of inputs, with each operand's layout taken in turn from each
  /// of `arrangements`.
  void check(ScalarType dtype, const InputSizes& sizes, const std::vector<Layouts>& arrangements) {
    const OpRow& row = GetParam();
    if (!row.accepts(dtype) || (row.needs_elements && count_of(sizes[0]) == 0)) return;
    const Inputs inputs = draw(dtype, sizes);
    const Expected expected = row.reference(inputs);
    const Values stale =
        random_values(expected.values.dtype, expected.values.sizes, Draw::Wild, random_);
    for (const Layouts& layouts : arrangements) {
      testing::Message context;
      std::vector<Placed> placed;
      Tensors tensors;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        tensors.push_back(placed.emplace_back(inputs[i], layouts[i]).tensor());
        context << dtype << ' ' << tensors[i].sizes() << ' ' << layouts[i] << "; ";
      }
      ASSERT_TRUE(matches(row.functional(tensors), expected)) << context;
      if (row.out) {
        Placed out(stale, layouts.back());
        row.out(out.tensor(), tensors);
        ASSERT_TRUE(matches(out.tensor(), expected)) << context << "out " << layouts.back();
        ASSERT_TRUE(out.guards_intact()) << context << "out " << layouts.back();
      }
      if (row.in_place && expected.values.dtype == dtype &&
          expected.values.sizes == inputs[0].sizes) {
        // An op may leave some elements alone, and a true bool here may be any byte.
        if (dtype == kBool && row.writes_part) tensors[0].copy_(tensors[0].clone());
        row.in_place(tensors);
        ASSERT_TRUE(matches(tensors[0], expected)) << context << "in place";
        ASSERT_TRUE(placed[0].guards_intact()) << context << "in place";
      }
    }
  }

  Inputs draw(ScalarType dtype, const InputSizes& sizes) {
    const OpRow& row = GetParam();
    Inputs inputs;
    for (std::size_t i = 0; i < row.arity; ++i) {
      inputs.push_back(
          random_values(dtype, sizes[std::min(i, sizes.size() - 1)], row.draw, random_));
    }
    if (row.prepare) row.prepare(inputs);
    return inputs;
  }

  std::int64_t random_size(std::uint64_t most) {
    return static_cast<std::int64_t>(1 + random_() % (random_() % 4 == 0 ? 8 : most));
  }
  Layout random_layout() { return kAllLayouts[random_() % std::size(kAllLayouts)]; }

  /// A layout for each input. The last is also the output's.
  static Layouts all(Layout layout) { return {layout, layout, layout}; }
  Layouts mixed() { return {random_layout(), random_layout(), random_layout()}; }

 private:
  std::mt19937_64 random_{20240229};  // NOLINT(bugprone-random-generator-seed): reproducible
};

TEST_P(OpTable, EveryTailLength) {
  for (const ScalarType dtype : kAllDtypes) {
    // An unrolled step of four 64-byte vectors, one more vector, and every tail of another.
    const std::int64_t longest = 6 * (64 / item_bytes(toOpMathType(dtype)));
    for (std::int64_t length = 0; length <= longest; ++length) {
      for (const InputSizes& sizes : tail_shapes(GetParam().shapes, length)) {
        ASSERT_NO_FATAL_FAILURE(check(dtype, sizes, {all(Layout::Dense)}));
      }
    }
  }
}

TEST_P(OpTable, EveryLayout) {
  for (const ScalarType dtype : kAllDtypes) {
    for (const InputSizes& sizes : small_shapes(GetParam().shapes)) {
      std::vector<Layouts> arrangements{mixed(), mixed()};
      for (const Layout layout : kAllLayouts)
        arrangements.push_back({layout, random_layout(), Layout::Dense});
      ASSERT_NO_FATAL_FAILURE(check(dtype, sizes, arrangements));
    }
  }
}

TEST_P(OpTable, ManyTilesOnThreeThreads) {
  const ThreadCount threads(3);
  for (const ScalarType dtype : {kBool, kChar, kHalf, kFloat, kDouble}) {
    for (const InputSizes& sizes : large_shapes(GetParam().shapes)) {
      ASSERT_NO_FATAL_FAILURE(check(
          dtype, sizes,
          {all(Layout::Dense), {Layout::ColumnMajor, Layout::Dense, Layout::Dense}, mixed()}));
    }
  }
}

// Tiles, buffers and short rows each change strategy at sizes of their own.
TEST_P(OpTable, RandomMiddleSizes) {
  for (int trial = 0; trial < 39; ++trial) {
    const std::int64_t rows = random_size(300);
    const std::int64_t cols = random_size(300);
    InputSizes sizes{{rows, cols}};
    switch (GetParam().shapes) {
      case Shapes::Matmul: sizes = {{random_size(20), rows}, {rows, cols}}; break;
      case Shapes::Points: sizes = {{random_size(20), rows}, {cols, rows}}; break;
      case Shapes::Tensordot: sizes = {{3, rows, 5}, {5, 3, random_size(20)}}; break;
      case Shapes::Binary:
        sizes.push_back(std::vector<Sizes>{{rows, cols}, {cols}, {rows, 1}, {}}[trial % 4]);
        break;
      default:
        if (trial % 2 == 0) sizes = {{random_size(40), random_size(40), random_size(40)}};
    }
    ASSERT_NO_FATAL_FAILURE(check(kAllDtypes[trial % std::size(kAllDtypes)], sizes,
                                  {{Layout::Dense, Layout::ColumnMajor, Layout::Dense},
                                   {Layout::ColumnMajor, Layout::Dense, Layout::Dense},
                                   mixed()}));
  }
}

TEST_P(OpTable, InputsThatRepeatAlongADim) {
  const OpRow& row = GetParam();
  if (row.shapes == Shapes::Matmul || row.shapes == Shapes::Points ||
      row.shapes == Shapes::Tensordot)
    return;
  const Sizes sizes{9, 35, 33};
  for (const ScalarType dtype : {kBool, kLong, kHalf, kFloat}) {
    for (std::int64_t dim = 0; dim < 3 && row.accepts(dtype); ++dim) {
      Inputs inputs = draw(dtype, {sizes});
      Tensors tensors;
      for (Values& input : inputs) {
        tensors.push_back(tensor_of(input));
        if (input.sizes == sizes) tensors.back() = tensors.back().narrow(dim, 0, 1).expand(sizes);
        input = values_of(tensors.back());
      }
      ASSERT_TRUE(matches(row.functional(tensors), row.reference(inputs))) << dtype << ' ' << dim;
    }
  }
}

TEST_P(OpTable, MetaGivesTheSameShapeOrError) {
  const OpRow& row = GetParam();
  for (const ScalarType dtype : kAllDtypes) {
    for (const InputSizes& sizes : small_shapes(row.shapes)) {
      if (row.needs_elements && count_of(sizes[0]) == 0) continue;
      Tensors on_cpu;
      Tensors on_meta;
      for (const Values& input : draw(dtype, sizes)) {
        on_cpu.push_back(tensor_of(input));
        on_meta.push_back(on_cpu.back().to(kMeta));
      }
      if (!row.accepts(dtype)) {
        ASSERT_THROW(row.functional(on_cpu), Error) << dtype;
        ASSERT_THROW(row.functional(on_meta), Error) << dtype;
        continue;
      }
      if (row.reads_data) {
        EXPECT_ERROR(row.functional(on_meta), "meta");
        continue;
      }
      const Tensor real = row.functional(on_cpu);
      const Tensor shadow = row.functional(on_meta);
      ASSERT_TRUE(shadow.is_meta() && shadow.storage().data() == nullptr);
      ASSERT_EQ(shadow.dtype(), real.dtype());
      ASSERT_EQ(shadow.sizes(), real.sizes());
    }
  }
}

TEST_P(OpTable, RejectsUndefinedTensors) {
  const OpRow& row = GetParam();
  for (std::size_t missing = 0; missing < row.arity; ++missing) {
    Tensors inputs(row.arity, ones({2, 2}));
    inputs[missing] = Tensor();
    EXPECT_ERROR(row.functional(inputs), "undefined");
  }
  Tensor nothing;
  if (row.out) {
    EXPECT_ERROR(row.out(nothing, Tensors(row.arity, ones({2, 2}))), "undefined");
  }
}

INSTANTIATE_TEST_SUITE_P(, OpTable, testing::ValuesIn(op_table()),
                         testing::PrintToStringParamName());

TEST(OpCoverage, EveryRegisteredOpHasARow) {
  ASSERT_FALSE(registered_ops().empty());
  for (const OpBase* op : registered_ops()) {
    EXPECT_TRUE(std::any_of(op_table().begin(), op_table().end(),
                            [&](const OpRow& row) { return row.op == op; }))
        << op->name() << " has no row in op_table.cpp";
  }
}

}  // namespace

}  // namespace tenon::test
