#include "einsum_order.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

namespace tenon::plan {

namespace {

using Steps = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// Finds the cheapest way to contract each subset of the operands, smallest first.
class OptimalOrder {
 public:
  OptimalOrder(const std::vector<LabelSet>& operands, LabelSet output, IntArrayRef sizes)
      : subsets_(std::size_t{1} << operands.size()) {
    const std::size_t all = subsets_.size() - 1;
    for (std::size_t set = 1; set <= all; ++set)
      subsets_[set].labels = subsets_[set & (set - 1)].labels | operands[std::countr_zero(set)];
    for (std::size_t set = 1; set <= all; ++set) {
      Subset& subset = subsets_[set];
      subset.kept = subset.labels & (output | subsets_[all ^ set].labels);
      if (std::has_single_bit(set)) continue;
      subset.cost = std::numeric_limits<double>::infinity();
      for (std::size_t part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
        const Subset& a = subsets_[part];
        const Subset& b = subsets_[set ^ part];
        const double cost = a.cost + b.cost + label_volume(a.kept | b.kept, sizes);
        if (cost < subset.cost || subset.part == 0)
          std::tie(subset.cost, subset.part) = std::pair(cost, part);
      }
    }
    for (std::size_t i = 0; i < operands.size(); ++i) live_.push_back(std::size_t{1} << i);
    add_steps(all);
  }

  Steps steps() && { return std::move(steps_); }

 private:
  struct Subset {
    LabelSet labels = 0;
    /// Those that the rest of the contraction needs.
    LabelSet kept = 0;
    double cost = 0;
    /// One side of its best last step.
    std::size_t part = 0;
  };

  void add_steps(std::size_t set) {
    const std::size_t part = subsets_[set].part;
    if (part == 0) return;
    add_steps(set ^ part);
    add_steps(part);
    const auto position = [&](std::size_t wanted) {
      return std::find(live_.begin(), live_.end(), wanted) - live_.begin();
    };
    const auto [first, second] = steps_.emplace_back(position(set ^ part), position(part));
    replace_pair(live_, first, second, set);
  }

  std::vector<Subset> subsets_;
  std::vector<std::size_t> live_;
  Steps steps_;
};

/// Takes the pair that shrinks the operands most, among those that share a label if any do.
std::pair<std::int64_t, std::int64_t> take_greedy_step(std::vector<LabelSet>& operands,
                                                       LabelSet output, IntArrayRef sizes) {
  LabelSet once = output;
  LabelSet twice = 0;
  LabelSet thrice = 0;
  for (const LabelSet labels : operands) {
    thrice |= twice & labels;
    twice |= once & labels;
    once |= labels;
  }
  const auto result_of = [&](LabelSet a, LabelSet b) {
    return (a & b & thrice) | ((a ^ b) & twice);
  };
  std::tuple<bool, double, double> best{};
  std::pair<std::int64_t, std::int64_t> chosen{0, 0};
  for (std::int64_t j = 1; j < std::ssize(operands); ++j) {
    for (std::int64_t i = 0; i < j; ++i) {
      const LabelSet a = operands[i];
      const LabelSet b = operands[j];
      const bool is_outer = (a & b) == 0;
      if (is_outer && chosen.second != 0 && !std::get<0>(best)) continue;
      const std::tuple score{
          is_outer,
          label_volume(result_of(a, b), sizes) - label_volume(a, sizes) - label_volume(b, sizes),
          label_volume(a | b, sizes)};
      if (chosen.second == 0 || score < best)
        std::tie(best, chosen) = std::pair(score, std::pair(i, j));
    }
  }
  replace_pair(operands, chosen.first, chosen.second,
               result_of(operands[chosen.first], operands[chosen.second]));
  return chosen;
}

}  // namespace

double label_volume(LabelSet labels, IntArrayRef sizes) {
  double volume = 1;
  for (const int base : {0, 64}) {
    for (auto bits = static_cast<std::uint64_t>(labels >> base); bits != 0; bits &= bits - 1)
      volume *= static_cast<double>(sizes[base + std::countr_zero(bits)]);
  }
  return volume;
}

Steps order_contractions(std::vector<LabelSet> operands, LabelSet output, IntArrayRef sizes) {
  Steps steps;
  while (operands.size() > kMostOptimalOperands)
    steps.push_back(take_greedy_step(operands, output, sizes));
  if (operands.size() == 2) steps.emplace_back(0, 1);
  if (operands.size() <= 2) return steps;
  for (const auto& step : OptimalOrder(operands, output, sizes).steps()) steps.push_back(step);
  return steps;
}

}  // namespace tenon::plan
