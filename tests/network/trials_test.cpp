// Runs every family of trials against the reference.

#include "../support/checks.h"
#include "../support/placement.h"
#include "trial.h"

namespace tenon::test {
namespace {

/// A layout, or none for channels-last, which is dense in any rank but 4.
using Arrangement = std::optional<Layout>;

class Arranged {
 public:
  Arranged(const Values& values, Arrangement arrangement)
      : is_permuted_(!arrangement && values.sizes.size() == 4),
        placed_(is_permuted_ ? with_channels_last(values) : values,
                arrangement.value_or(Layout::Dense)) {}

  Tensor tensor() {
    return is_permuted_ ? placed_.tensor().permute({0, 3, 1, 2}) : placed_.tensor();
  }
  bool guards_intact() const { return placed_.guards_intact(); }

 private:
  static Values with_channels_last(const Values& values) {
    const auto reorder = [](const Sizes& list) {
      return Sizes{list[0], list[2], list[3], list[1]};
    };
    Values result{values.dtype, reorder(values.sizes), {}};
    for (const std::int64_t offset : offsets_of(result.sizes, reorder(row_major(values.sizes))))
      result.data.push_back(values.data[offset]);
    return result;
  }

  bool is_permuted_;
  Placed placed_;
};

std::string name_of(Arrangement arrangement) {
  return arrangement ? words(*arrangement) : "channels-last ";
}

bool is_only_channels_last(const Tensor& tensor) {
  return tensor.dim() == 4 && tensor.is_contiguous(MemoryFormat::ChannelsLast) &&
         !tensor.is_contiguous();
}

/// `arrange` gives the arrangement of each operand, and then of the output.
void check(const Trial& trial, const Expected& expected,
           const std::function<Arrangement(std::size_t)>& arrange) {
  Arguments arguments;
  std::string context = "in layouts ";
  bool wants_channels_last = false;
  bool all_dense = true;
  for (std::size_t i = 0; i < trial.operands.size(); ++i) {
    const MaybeValues& operand = trial.operands[i];
    const Arrangement arrangement = arrange(i);
    arguments.push_back(operand ? Arranged(*operand, arrangement).tensor() : Tensor());
    context += name_of(arrangement) + "| ";
    wants_channels_last |=
        i < trial.layout_sources && !arrangement && is_only_channels_last(arguments[i]);
    all_dense &= arrangement == Layout::Dense;
  }
  const Tensor result = trial.call(arguments);
  ASSERT_TRUE(matches(result, expected)) << context;
  if (wants_channels_last && result.dim() == 4) {
    ASSERT_TRUE(result.is_contiguous(MemoryFormat::ChannelsLast)) << context;
  } else if (all_dense && trial.layout_sources > 0) {
    ASSERT_TRUE(result.is_contiguous()) << context;
  }
  if (!trial.out) return;
  const Arrangement arrangement = arrange(trial.operands.size());
  Values stale = expected.values;
  stale.data.assign(stale.data.size(), 77);
  Arranged placed(stale, arrangement);
  Tensor out = placed.tensor();
  trial.out(out, arguments);
  ASSERT_TRUE(matches(placed.tensor(), expected)) << context << "out " << name_of(arrangement);
  ASSERT_TRUE(placed.guards_intact()) << context << "out " << name_of(arrangement);
}

class Network : public testing::TestWithParam<Family> {
 protected:
  /// Visits every `step`th trial, until one fails.
  static void for_trials(int step, const std::function<void(const Trial&, Dice&)>& visit) {
    for (int index = 0; index < GetParam().trials && !HasFailure(); index += step) {
      Dice dice(index);
      const Trial trial = GetParam().draw(dice);
      SCOPED_TRACE(words("trial", index, describe(trial)));
      EXPECT_NO_THROW(visit(trial, dice));
    }
  }
};

TEST_P(Network, MatchesItsDefinitionInEveryLayout) {
  std::size_t turn = 0;
  for_trials(1, [&](const Trial& trial, Dice& dice) {
    const Expected expected = trial.reference(trial.operands);
    const auto any = [&]() -> Arrangement {
      if (dice.one_in(4)) return std::nullopt;
      return kAllLayouts[dice.between(0, std::ssize(kAllLayouts) - 1)];
    };
    check(trial, expected, [](std::size_t) { return Layout::Dense; });
    const Layout first = kAllLayouts[turn++ % std::size(kAllLayouts)];
    check(trial, expected, [&](std::size_t i) { return i == 0 ? first : any(); });
    if (present(trial.operands[0]).sizes.size() == 4)
      check(trial, expected, [&](std::size_t i) { return i == 0 ? std::nullopt : any(); });
  });
}

// The steps below share no factor with the number of dtype plans.

TEST_P(Network, GivesTheSameBitsOnAnyThreadCount) {
  const WithBackend own(MatmulBackend::Tenon);
  for_trials(5, [](const Trial& trial, Dice& dice) {
    Arguments arguments = arguments_of(trial);
    if (arguments[0].dim() == 4 && dice.one_in(2))
      arguments[0] = arguments[0].contiguous(MemoryFormat::ChannelsLast);
    const auto on = [&](int count) {
      const ThreadCount threads(count);
      return trial.call(arguments);
    };
    const Tensor alone = on(1);
    EXPECT_SAME(on(2), alone);
    EXPECT_SAME(on(3), alone);
  });
}

TEST_P(Network, MetaGivesTheSameShape) {
  for_trials(7, [](const Trial& trial, Dice&) {
    const Tensor real = trial.call(arguments_of(trial));
    const Tensor shadow = trial.call(arguments_of(trial, kMeta));
    EXPECT_TRUE(shadow.is_meta());
    EXPECT_EQ(shadow.dtype(), real.dtype());
    EXPECT_EQ(shadow.sizes(), real.sizes());
  });
}

TEST_P(Network, RejectsUndefinedTensorsAndMixedDevices) {
  for_trials(37, [](const Trial& trial, Dice&) {
    const Arguments whole = arguments_of(trial);
    for (std::size_t i = 0; i < whole.size(); ++i) {
      Arguments arguments = whole;
      if (i < trial.required) {
        arguments[i] = Tensor();
        EXPECT_ERROR(trial.call(arguments), "") << "without operand " << i;
      }
      if (i > 0 && whole[i].defined() && whole[i].dim() > 0) {
        arguments[i] = whole[i].to(kMeta);
        EXPECT_ERROR(trial.call(arguments), "meta") << "with operand " << i << " on meta";
      }
    }
    Tensor nothing;
    if (trial.out) {
      EXPECT_ERROR(trial.out(nothing, whole), "undefined");
    }
  });
}

TEST_P(Network, WritesNoOperandButAnOutThatOverlapsIt) {
  for_trials(5, [](const Trial& trial, Dice& dice) {
    const Arguments apart = arguments_of(trial);
    const Tensor result = trial.call(apart);
    for (std::size_t i = 0; i < trial.required; ++i)
      EXPECT_TRUE(matches(apart[i], {present(trial.operands[i]), {}})) << "operand " << i;
    if (!trial.out) return;
    const Expected expected = trial.reference(trial.operands);
    Tensor resized = empty({0}, result.options());
    trial.out(resized, apart);
    EXPECT_TRUE(matches(resized, expected)) << "out resized";
    for (std::size_t i = 0; i < apart.size(); ++i) {
      if (!apart[i].defined() || apart[i].dtype() != result.dtype()) continue;
      const Tensor memory = zeros({apart[i].numel() + result.numel() + 1}, result.options());
      Arguments arguments = apart;
      arguments[i] = memory.narrow(0, 0, apart[i].numel()).view(apart[i].sizes()).copy_(apart[i]);
      Tensor out = memory.narrow(0, dice.between(0, 1), result.numel()).view(result.sizes());
      trial.out(out, arguments);
      EXPECT_TRUE(matches(out, expected)) << "out over operand " << i;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, Network, testing::ValuesIn(network_families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tenon::test
