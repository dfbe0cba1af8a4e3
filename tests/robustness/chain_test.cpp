// Chains random views and ops over a pool of tensors that share memory. A valid call must give the
// reference's answer, an invalid one must throw an Error, and neither may change anything else.
// TENON_FUZZ_CHAINS sets the number of chains, and TENON_FUZZ_SEED the seed of the first.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "../op_table.h"
#include "../support/placement.h"
#include "model.h"

namespace tenon::test {
namespace {

constexpr std::int64_t kMostElements = 3000;

/// Whether the tolerances of a row that draws moderate values hold for these.
bool is_moderate(const Values& values) {
  return !isFloatingType(values.dtype) ||
         std::all_of(values.data.begin(), values.data.end(),
                     [](Real x) { return std::abs(x) >= 0x1p-12 && std::abs(x) <= 4; });
}

bool broadcastable(const Sizes& a, const Sizes& b) {
  for (auto x = a.rbegin(), y = b.rbegin(); x != a.rend() && y != b.rend(); ++x, ++y) {
    if (*x != *y && *x != 1 && *y != 1) return false;
  }
  return true;
}

class Chain {
 public:
  explicit Chain(std::uint64_t seed) : dice_(seed) {}

  void step() {
    while (pool_.empty() || dice_.one_in(10)) {
      const ScalarType dtype =
          dice_.one_in(3) ? dice_.among(kFloatDtypes) : dice_.among(kAllDtypes);
      keep(fresh(dtype, random_sizes()));
    }
    const Modelled x = dice_.among(pool_);
    log_ << "\non " << describe(x) << ": ";
    switch (dice_.between(0, 9)) {
      case 0: sum_over_any_dims(x); break;
      case 1: select_any_indices(x); break;
      case 2:
      case 3:
      case 4: take_view(x); break;
      default: apply(dice_.among(op_table()), x);
    }
    for (const Modelled& kept : pool_)
      ASSERT_TRUE(matches(kept.tensor, {kept.values(), {}})) << describe(kept) << " has changed";
  }

  std::string history() const { return log_.str(); }

 private:
  static std::string describe(const Modelled& x) {
    return (std::ostringstream() << x.tensor.dtype() << x.tensor.sizes() << x.tensor.strides()
                                 << '+' << x.tensor.storage_offset())
        .str();
  }

  void keep(Modelled made) {
    if (std::ssize(made.places) > kMostElements || made.sizes.size() > 9) return;
    // Reductions and views would otherwise leave little else.
    if (made.places.size() < 2 && !dice_.one_in(4)) return;
    if (pool_.size() == 8) pool_.erase(pool_.begin() + dice_.between(0, 7));
    pool_.push_back(std::move(made));
  }

  Sizes random_sizes() {
    Sizes sizes(dice_.one_in(2) ? 2 : dice_.between(0, 4));
    for (std::int64_t& size : sizes) size = dice_.between(1, sizes.size() < 3 ? 40 : 7);
    return sizes;
  }

  Modelled place(const Values& values) {
    const Tensor placed = Placed(values, dice_.among(kAllLayouts)).tensor();
    // The model knows true only as 1.
    if (values.dtype == kBool) placed.copy_(tensor_of(values));
    return Modelled(placed);
  }
  Modelled fresh(ScalarType dtype, const Sizes& sizes) {
    return place(random_values(dtype, sizes, Draw::Moderate, dice_.engine));
  }

  /// Often one that overlaps another operand.
  Modelled any_with(ScalarType dtype, const Sizes& sizes) {
    std::vector<Modelled> fitting;
    std::copy_if(pool_.begin(), pool_.end(), std::back_inserter(fitting),
                 [&](const Modelled& x) { return x.tensor.dtype() == dtype && x.sizes == sizes; });
    return fitting.empty() || dice_.one_in(4) ? fresh(dtype, sizes) : dice_.among(fitting);
  }

  void accept(const Tensor& result, const Expected& expected) {
    ASSERT_TRUE(matches(result, expected));
    const auto shares = [&](const Modelled& x) { return x.tensor.is_alias_of(result); };
    if (!result.is_complex() && std::none_of(pool_.begin(), pool_.end(), shares))
      keep(Modelled(result));
  }

  void take_view(const Modelled& x) {
    const ViewCall view = random_view(x.sizes, dice_);
    log_ << view.text;
    if (!view.selection) {
      ASSERT_THROW(view.call(x.tensor), Error);
      return;
    }
    Modelled made = x;
    made.tensor = view.call(x.tensor);
    made.sizes = view.selection->sizes;
    made.places = offsets_of(made.sizes, view.selection->strides);
    for (std::int64_t& at : made.places) at = x.places[view.selection->start + at];
    ASSERT_TRUE(matches(made.tensor, {made.values(), {}}));
    keep(view.may_copy && !made.tensor.is_alias_of(x.tensor) ? Modelled(made.tensor) : made);
  }

  void sum_over_any_dims(const Modelled& x) {
    const std::int64_t rank = std::max<std::int64_t>(std::ssize(x.sizes), 1);
    Sizes dims(dice_.between(1, std::min<std::int64_t>(rank, 3)));
    std::set<std::int64_t> valid;
    for (std::int64_t& dim : dims) {
      dim = dice_.argument(-rank, rank - 1);
      if (const auto found = index_within(dim, rank)) valid.insert(*found);
    }
    const bool keepdim = dice_.one_in(2);
    log_ << "sum" << IntArrayRef(dims);
    if (valid.size() < dims.size()) {
      ASSERT_THROW(x.tensor.sum(dims, keepdim), Error);
    } else if (is_moderate(x.values())) {
      accept(x.tensor.sum(dims, keepdim), reference::sum(x.values(), dims, keepdim));
    }
  }

  void select_any_indices(const Modelled& x) {
    if (x.places.empty() || x.sizes.empty()) return;
    const std::int64_t count = x.sizes[0];
    const std::int64_t width = count_of(x.sizes) / count;
    const Values source = x.values();
    Values indices{kLong, {dice_.between(1, 5)}, {}};
    Expected expected{{source.dtype, x.sizes, {}}, {}};
    expected.values.sizes[0] = indices.sizes[0];
    for (std::int64_t i = 0; i < indices.sizes[0]; ++i) {
      const std::int64_t index = dice_.argument(-count, count - 1);
      log_ << "index " << index << ' ';
      indices.data.push_back(index);
      if (const auto row = index_within(index, count))
        std::copy_n(&source.data[*row * width], width, std::back_inserter(expected.values.data));
    }
    const Tensor picks = place(indices).tensor;
    if (std::ssize(expected.values.data) == indices.sizes[0] * width) {
      accept(x.tensor.index({picks}), expected);
      return;
    }
    ASSERT_THROW(x.tensor.index({picks}), Error);
    ASSERT_THROW(x.tensor.index_put_({picks}, zeros({}, source.dtype)), Error);
  }

  /// Sizes for the operands after the first. Empty if the row's reference takes no such first.
  std::optional<Sizes> partner_sizes(const OpRow& row, const Sizes& first) {
    if (row.needs_elements && count_of(first) == 0) return {};
    switch (row.shapes) {
      case Shapes::Binary: {
        if (dice_.one_in(2)) return first;
        Sizes sizes(first.begin() + dice_.between(0, std::ssize(first)), first.end());
        for (std::int64_t& size : sizes) size = dice_.one_in(3) ? dice_.between(1, 2) : size;
        return sizes;
      }
      case Shapes::Points:
        if (first.size() != 2 || count_of(first) == 0) return {};
        return Sizes{dice_.between(1, 9), first[1]};
      case Shapes::Matmul:
        if (first.empty()) return {};
        return Sizes{first.back() + (dice_.one_in(8) ? 1 : 0), dice_.between(0, 20)};
      case Shapes::Tensordot:
        if (first.size() < 2) return {};
        return Sizes{first.back(), first[0], dice_.between(1, 3)};
      default: return first;
    }
  }

  /// Gives the operands values in the row's domain. They keep their memory if they can, and else
  /// are replaced.
  Inputs bring_into_domain(const OpRow& row, std::vector<Modelled>& operands) {
    Inputs inputs;
    for (const Modelled& x : operands) {
      inputs.push_back(x.values());
      if (row.prepare || (row.draw == Draw::Moderate && !is_moderate(inputs.back())))
        inputs.back() = random_values(x.tensor.dtype(), x.sizes, row.draw, dice_.engine);
    }
    if (row.prepare) row.prepare(inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Modelled& x = operands[i];
      if (x.sizes != inputs[i].sizes || x.overlaps_itself()) continue;
      x.tensor.copy_(tensor_of(inputs[i]));
      EXPECT_TRUE(matches(x.tensor, {inputs[i], {}}));
      x.adopt();
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!matches(operands[i].tensor, {inputs[i], {}})) operands[i] = place(inputs[i]);
    }
    return inputs;
  }

  void apply(const OpRow& row, const Modelled& x) {
    const std::optional<Sizes> others = partner_sizes(row, x.sizes);
    if (!others) return;
    const ScalarType dtype = x.tensor.dtype();
    std::vector<Modelled> operands{x};
    while (operands.size() < row.arity) operands.push_back(any_with(dtype, *others));
    const Inputs inputs = row.accepts(dtype) ? bring_into_domain(row, operands) : Inputs();
    log_ << row.name;
    Tensors tensors;
    for (const Modelled& operand : operands) {
      tensors.push_back(operand.tensor);
      log_ << ' ' << describe(operand);
    }
    if (!row.accepts(dtype) || (row.shapes == Shapes::Binary && !broadcastable(x.sizes, *others)) ||
        (row.shapes == Shapes::Matmul && x.sizes.back() != others->front())) {
      ASSERT_THROW(row.functional(tensors), Error);
      return;
    }
    const Expected expected = row.reference(inputs);
    const Values& wanted = expected.values;
    if (row.in_place && wanted.dtype == dtype && wanted.sizes == operands[0].sizes &&
        dice_.one_in(3)) {
      log_ << " in place";
      write(row, operands[0], expected, [&] { row.in_place(tensors); });
    } else if (row.out && dice_.one_in(2)) {
      Modelled out = any_with(wanted.dtype, wanted.sizes);
      log_ << " into " << describe(out);
      write(row, out, expected, [&] { row.out(out.tensor, tensors); });
    } else {
      const Tensor result = row.functional(tensors);
      // A result that is a view of an operand has no model.
      accept(result.is_alias_of(tensors[0]) ? result.clone() : result, expected);
    }
  }

  static void write(const OpRow& row, const Modelled& target, const Expected& expected,
                    const std::function<void()>& call) {
    if (target.overlaps_itself() && row.name != "fill" && row.name != "zero") {
      ASSERT_THROW(call(), Error);
      return;
    }
    call();
    ASSERT_TRUE(matches(target.tensor, expected));
    target.adopt();
  }

  ChainDice dice_;
  std::vector<Modelled> pool_;
  std::ostringstream log_;
};

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoull(text);
}

TEST(Fuzz, ChainsOfViewsAndOps) {
  const std::uint64_t first = setting("TENON_FUZZ_SEED", 0);
  const std::uint64_t chains = setting("TENON_FUZZ_CHAINS", 300);
  for (std::uint64_t seed = first; seed < first + chains; ++seed) {
    Chain chain(seed);
    for (int step = 0; step < 50; ++step) {
      EXPECT_NO_THROW(chain.step());
      ASSERT_FALSE(HasFailure()) << "TENON_FUZZ_SEED=" << seed << chain.history();
    }
  }
}

}  // namespace
}  // namespace tenon::test
