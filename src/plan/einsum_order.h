#pragma once

#include <tenon/base/array_ref.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace tenon::plan {

/// An einsum's letters, then the dims of its ellipsis.
inline constexpr int kLetterLabels = 52;
inline constexpr int kMostLabels = kLetterLabels + 64;

/// Bit `i` stands for label `i`.
using LabelSet = unsigned __int128;

constexpr LabelSet label_bit(std::int64_t label) { return LabelSet{1} << label; }

/// How many elements a tensor with these labels has.
double label_volume(LabelSet labels, IntArrayRef sizes);

/// An order in which to contract `operands`, two at a time, into `output`. Each step names two
/// positions in the list of operands, which it removes, and appends its result.
///
/// For up to `kMostOptimalOperands` no order takes fewer multiply-adds. Until so few are left, each
/// step is the one that shrinks the operands most.
std::vector<std::pair<std::int64_t, std::int64_t>> order_contractions(
    std::vector<LabelSet> operands, LabelSet output, IntArrayRef sizes);

/// Takes one such step.
template <class T>
void replace_pair(std::vector<T>& items, std::int64_t first, std::int64_t second, T result) {
  items.erase(items.begin() + std::max(first, second));
  items.erase(items.begin() + std::min(first, second));
  items.push_back(std::move(result));
}

inline constexpr std::size_t kMostOptimalOperands = 8;

}  // namespace tenon::plan
