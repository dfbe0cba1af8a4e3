#include "trial.h"

namespace tenon::test {

namespace {

enum class Masking : std::uint8_t { None, Causal, Bool, Float };

struct Head {
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t key_width;
  std::int64_t value_width;
};

/// Decoding, a few queries and whole prompts, each with several tiles of keys.
constexpr Head kHeads[] = {{1, 700, 64, 64}, {2, 513, 17, 33}, {7, 300, 40, 5},  {200, 200, 8, 8},
                           {33, 690, 5, 19}, {190, 70, 16, 3}, {65, 257, 3, 70}, {20, 30, 300, 130},
                           {1, 1, 64, 64},   {3, 0, 4, 5},     {0, 3, 4, 5},     {3, 4, 5, 0}};

/// Hides single keys, or a run at either end of a row, which may be all of it.
Values draw_mask(Dice& dice, Masking masking, const Sizes& sizes) {
  const ScalarType dtype = masking == Masking::Bool ? kBool : dice.pick({dice.dtype(), kFloat});
  Values mask = dice.values(dtype, sizes);
  const std::int64_t keys = sizes.back();
  std::int64_t first = 0;
  std::int64_t last = 0;
  for (std::int64_t i = 0; i < count_of(sizes); ++i) {
    if (i % keys == 0) {
      first = dice.one_in(2) ? 0 : dice.one_in(4) ? keys : dice.between(0, keys);
      last = dice.one_in(2) ? keys : dice.between(first, keys);
    }
    const bool is_seen = i % keys >= first && i % keys < last && !dice.one_in(5);
    if (dtype == kBool) {
      mask.data[i] = is_seen ? 1 : 0;
    } else if (!is_seen) {
      mask.data[i] = -std::numeric_limits<Real>::infinity();
    }
  }
  return mask;
}

Trial attention_trial(Dice& dice, Masking masking) {
  const Head* listed = dice.listed(kHeads);
  const Head head = listed != nullptr
                        ? *listed
                        : Head{dice.between(1, dice.one_in(2) ? 3 : 24), dice.between(1, 40),
                               dice.between(1, 20), dice.between(1, 20)};
  reference::Attention options{masking == Masking::Causal};
  if (dice.one_in(3)) options.scale = dice.pick({0.05, 0.05, 1.0, -0.3, 0.0});
  std::vector<Sizes> sizes(3, Sizes{head.queries <= 2 ? 3 : 1});
  if (listed == nullptr) {
    const std::int64_t heads = dice.pick({1, 2, 4, 6});
    const Sizes batch = dice.pick<Sizes>({{}, {heads}, {dice.batch(), heads}, {2, 1, heads}});
    sizes.assign(3, batch);
    options.grouped = !batch.empty() && dice.one_in(3);
    if (options.grouped) {
      sizes[1].back() = sizes[2].back() =
          heads % 2 == 0 ? dice.pick<std::int64_t>({heads / 2, 2, 1}) : 1;
    } else if (dice.one_in(2)) {
      for (Sizes& each : sizes) each = dice.narrowed(batch);
    }
  }
  Sizes scores = options.grouped ? sizes[0] : reference::broadcast_sizes(sizes[0], sizes[1]);
  scores.insert(scores.end(), {head.queries, head.keys});
  sizes[0].insert(sizes[0].end(), {head.queries, head.key_width});
  sizes[1].insert(sizes[1].end(), {head.keys, head.key_width});
  sizes[2].insert(sizes[2].end(), {head.keys, head.value_width});
  Operands operands{dice.values(dice.dtype(), sizes[0]), dice.values(dice.other_dtype(), sizes[1]),
                    dice.values(dice.other_dtype(), sizes[2]), std::nullopt};
  if (masking == Masking::Bool || masking == Masking::Float) {
    Sizes mask = dice.narrowed(scores, 2);
    if (dice.one_in(4)) mask.end()[dice.pick({-2, -2, -1})] = 1;
    operands[3] = draw_mask(dice, masking, mask);
  }
  return {words("scale", options.scale.value_or(NAN), "grouped", options.grouped), operands, 3,
          [=](const Operands& x) {
            return attention(present(x[0]), present(x[1]), present(x[2]), x[3], options);
          },
          [=](const Arguments& x) {
            return scaled_dot_product_attention(x[0], x[1], x[2], given(x[3]), 0, options.is_causal,
                                                options.scale, options.grouped);
          }};
}

}  // namespace

void add_attention_families(Families& families) {
  for (const auto& [name, masking] : {std::pair{"attention", Masking::None},
                                      {"attention_causal", Masking::Causal},
                                      {"attention_bool_mask", Masking::Bool},
                                      {"attention_float_mask", Masking::Float}}) {
    families.push_back(
        {name, 130, [kind = masking](Dice& dice) { return attention_trial(dice, kind); }});
  }
}

}  // namespace tenon::test
