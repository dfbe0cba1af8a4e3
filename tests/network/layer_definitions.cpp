// The definitions of linear layers, attention, norms and losses.

#include <algorithm>

#include "definitions.h"

namespace tenon::test::reference {

namespace {

constexpr Real kMinusInfinity = -std::numeric_limits<Real>::infinity();

Sizes without_last(const Sizes& sizes, int count) { return {sizes.begin(), sizes.end() - count}; }

Sizes followed_by(Sizes sizes, const Sizes& more) {
  sizes.insert(sizes.end(), more.begin(), more.end());
  return sizes;
}

Values with_heads_repeated(const Values& values, std::int64_t heads) {
  Values spread = values;
  const Sizes matrix(values.sizes.end() - 2, values.sizes.end());
  const Sizes batch = without_last(values.sizes, 2);
  spread.sizes = followed_by(followed_by(batch, {1}), matrix);
  spread = broadcast(spread, followed_by(followed_by(batch, {heads / batch.back()}), matrix));
  spread.sizes = values.sizes;
  spread.sizes.end()[-3] = heads;
  return spread;
}

/// Appends the mean of the rows of `values`, weighted by the softmax of `scores`.
void append_mixture(Expected& expected, const std::vector<Terms>& scores, const Real* values,
                    std::int64_t width) {
  Real highest = kMinusInfinity;
  for (const Terms& score : scores) highest = std::max(highest, score.total);
  std::vector<Real> shares;
  Real total = 0;
  for (const Terms& score : scores)
    total +=
        shares.emplace_back(score.total == kMinusInfinity ? 0 : std::exp(score.total - highest));
  for (std::int64_t col = 0; col < width; ++col) {
    Terms mixed;
    // An error in a score is a relative error in its share, and so in the total.
    Real from_shares = 0;
    Real from_total = 0;
    for (std::size_t j = 0; j < scores.size(); ++j) {
      if (shares[j] == 0) continue;
      const Real share = shares[j] / total;
      mixed.add(share * values[j * width + col]);
      from_shares += share * std::abs(values[j * width + col]) * scores[j].magnitude;
      from_total += share * scores[j].magnitude;
    }
    append(expected, mixed.total,
           kDotEpsilons * mixed.magnitude + 4 * (from_shares + from_total * std::abs(mixed.total)));
  }
}

/// Each term may be off by 8 epsilons of its magnitude. A mean divides by `weight`.
Expected reduced(ScalarType dtype, const Sizes& sizes, const std::vector<Terms>& terms, Real weight,
                 std::int64_t reduction) {
  Expected expected{{dtype, reduction == Reduction::None ? sizes : Sizes{}, {}}, {}};
  Terms all;
  for (const Terms& term : terms) {
    if (reduction == Reduction::None) append(expected, term.total, 8 * term.magnitude);
    all.total += term.total;
    all.magnitude += term.magnitude;
  }
  if (reduction == Reduction::Sum) append(expected, all.total, (8 + kSumEpsilons) * all.magnitude);
  if (reduction == Reduction::Mean)
    append(expected, all.total / weight, (8 + 2 * kSumEpsilons) * all.magnitude / weight);
  return expected;
}

}  // namespace

Expected linear(const Values& input, const Values& weight, const MaybeValues& bias) {
  const Sizes rows = without_last(input.sizes, 1);
  const Sizes cols = without_last(weight.sizes, 1);
  const std::int64_t depth = input.sizes.back();
  const std::int64_t width = count_of(cols);
  Expected expected{{promoted(input, weight, bias), followed_by(rows, cols), {}}, {}};
  const Values addend = broadcast(bias.value_or(Values{kFloat, {}, {0}}), expected.values.sizes);
  for (std::int64_t i = 0; i < std::ssize(addend.data); ++i) {
    const Real* x = input.data.data() + i / width * depth;
    const Real* w = weight.data.data() + i % width * depth;
    Terms terms;
    terms.add(addend.data[i]);
    for (std::int64_t k = 0; k < depth; ++k) terms.add(x[k] * w[k]);
    append(expected, terms.total, kDotEpsilons * terms.magnitude);
  }
  return expected;
}

Expected attention(const Values& query, const Values& key, const Values& value,
                   const MaybeValues& mask, const Attention& options) {
  if (options.grouped) {
    const std::int64_t heads = query.sizes.end()[-3];
    return attention(query, with_heads_repeated(key, heads), with_heads_repeated(value, heads),
                     mask, {options.is_causal, options.scale});
  }
  const std::int64_t queries = query.sizes.end()[-2];
  const std::int64_t keys = key.sizes.end()[-2];
  const std::int64_t depth = query.sizes.back();
  const std::int64_t width = value.sizes.back();
  const Sizes batch =
      broadcast_sizes(broadcast_sizes(without_last(query.sizes, 2), without_last(key.sizes, 2)),
                      without_last(value.sizes, 2));
  const Values q = broadcast(query, followed_by(batch, {queries, depth}));
  const Values k = broadcast(key, followed_by(batch, {keys, depth}));
  const Values v = broadcast(value, followed_by(batch, {keys, width}));
  const Values added =
      broadcast(mask.value_or(Values{kFloat, {}, {0}}), followed_by(batch, {queries, keys}));
  const Real scale = options.scale ? *options.scale : 1 / std::sqrt(static_cast<Real>(depth));
  Expected expected{{promoted(query, key, value), followed_by(batch, {queries, width}), {}}, {}};
  for (std::int64_t row = 0; row < count_of(batch) * queries; ++row) {
    const std::int64_t first_key = row / queries * keys;
    std::vector<Terms> scores(keys);
    for (std::int64_t j = 0; j < keys; ++j) {
      Terms score;
      const Real entry = added.data[row * keys + j];
      const bool is_hidden = (options.is_causal && j > row % queries) ||
                             entry == (added.dtype == kBool ? 0 : kMinusInfinity);
      if (added.dtype != kBool && !is_hidden) score.add(entry);
      for (std::int64_t e = 0; e < depth && !is_hidden; ++e)
        score.add(scale * q.data[row * depth + e] * k.data[(first_key + j) * depth + e]);
      scores[j] = is_hidden ? Terms{kMinusInfinity, 0} : score;
    }
    append_mixture(expected, scores, v.data.data() + first_key * width, width);
  }
  return expected;
}

Moments moments(const Values& input, Sets sets, bool centred) {
  Moments result{std::vector<Real>(sets.count), std::vector<Real>(sets.count)};
  const std::vector<Real>& x = input.data;
  const Real members = static_cast<Real>(x.size()) / sets.count;
  for (std::size_t i = 0; centred && i < x.size(); ++i) result.mean[sets.of(i)] += x[i];
  for (Real& mean : result.mean) mean /= members;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Real deviation = x[i] - result.mean[sets.of(i)];
    result.variance[sets.of(i)] += deviation * deviation / members;
  }
  return result;
}

Expected normalize(const Values& input, const Moments& statistics, Sets sets, double eps,
                   const MaybeValues& weight, const MaybeValues& bias, Sets channels) {
  Expected expected{{input.dtype, input.sizes, {}}, {}};
  for (std::size_t i = 0; i < input.data.size(); ++i) {
    const Real score = (input.data[i] - statistics.mean[sets.of(i)]) /
                       std::sqrt(statistics.variance[sets.of(i)] + eps);
    const Real scale = weight ? weight->data[channels.of(i)] : 1;
    const Real shift = bias ? bias->data[channels.of(i)] : 0;
    // Rule 5: the mean may be off by epsilons of the deviation, but not of itself.
    append(expected, score * scale + shift,
           kSumEpsilons * ((std::abs(score) + 1) * std::abs(scale) + std::abs(shift)));
  }
  return expected;
}

Expected mse_loss(const Values& input, const Values& target, std::int64_t reduction) {
  const Sizes sizes = broadcast_sizes(input.sizes, target.sizes);
  const std::vector<Real> a = broadcast(input, sizes).data;
  const std::vector<Real> b = broadcast(target, sizes).data;
  std::vector<Terms> terms(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) terms[i].add((a[i] - b[i]) * (a[i] - b[i]));
  return reduced(promoted(input, target), sizes, terms, count_of(sizes), reduction);
}

Expected class_loss(const Values& input, const Values& target, const MaybeValues& weight,
                    const ClassLoss& options) {
  const int class_dim = input.sizes.size() > 1 ? 1 : 0;
  const std::int64_t classes = input.sizes[class_dim];
  const std::int64_t step = row_major(input.sizes)[class_dim];
  Sizes sizes = input.sizes;
  sizes.erase(sizes.begin() + class_dim);
  const bool is_soft = isFloatingType(target.dtype);
  std::vector<Terms> terms(count_of(sizes));
  Real total_weight = 0;
  for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
    if (!is_soft && target.data[i] == options.ignore_index) continue;
    const auto at = [&](std::int64_t c) { return (i / step * classes + c) * step + i % step; };
    Real partition = 0;
    for (std::int64_t c = 0; c < classes; ++c) partition += std::exp(input.data[at(c)]);
    const Real offset = options.takes_logits ? std::log(partition) : 0;
    for (std::int64_t c = 0; c < classes; ++c) {
      const Real chance = is_soft ? target.data[at(c)] : target.data[i] == c ? 1 : 0;
      const Real importance = weight ? weight->data[c] : 1;
      const Real factor = importance * (chance * (1 - static_cast<Real>(options.smoothing)) +
                                        static_cast<Real>(options.smoothing) / classes);
      terms[i].add(-factor * input.data[at(c)]);
      terms[i].add(factor * offset);
      // A relative error in the partition is an absolute one in its logarithm.
      if (options.takes_logits) terms[i].magnitude += std::abs(factor);
      total_weight += importance * chance;
    }
  }
  return reduced(input.dtype, sizes, terms, is_soft ? count_of(sizes) : total_weight,
                 options.reduction);
}

}  // namespace tenon::test::reference
