#pragma once

// Stable sorting and selection of signed integer keys, in time linear in their number. Arrays of
// keys have room to be read and written in whole vectors.

#include "compress.h"
#include "fold.h"

namespace tenon::cpu::TENON_TIER {

template <class Key>
class KeyOrder {
 public:
  using Unsigned = Word<sizeof(Key)>;

  /// Writes the positions of `keys` in order. `scratch` has room for four times as many.
  [[gnu::noinline]] static void sort(std::int64_t* order, const Key* keys, std::int64_t count,
                                     Key* scratch) {
    if (count >= 32 && is_in_order(keys, count)) {
      for (std::int64_t i = 0; i < count; ++i) order[i] = i;
      return;
    }
    if (count > kMostRanked) {
      const Range range(keys, count);
      if (range.bits <= 32)
        return sort_by_digits<std::uint32_t>(order, keys, count, range, scratch);
      return sort_by_digits<Unsigned>(order, keys, count, range, scratch);
    }
    rank(scratch, keys, count);
    for (std::int64_t i = 0; i < count; ++i) order[scratch[i]] = i;
  }

  struct Selected {
    Key key;
    /// How many equal keys come before it.
    std::int64_t ties;
  };

  /// The key that `sort` would put at `place`. `scratch` has room for as many, and may be `keys`.
  [[gnu::noinline]] static Selected select(const Key* keys, std::int64_t count, std::int64_t place,
                                           Key* scratch) {
    while (count > kMostRanked / 3) {
      const Range range(keys, count);
      if (range.bits == 0) return {keys[0], place};
      const int shift = range.bits > 8 ? range.bits - 8 : 0;
      std::uint32_t counts[256] = {};
      for (std::int64_t i = 0; i < count; ++i) ++counts[range.offset(keys[i]) >> shift];
      Unsigned digit = 0;
      for (; place >= counts[digit]; ++digit) place -= counts[digit];
      Key* kept = scratch;
      for_each_test(
          keys, count,
          [&](Vec<Key> some) TENON_LAMBDA {
            const auto offsets = xsimd::bitwise_cast<Unsigned>(some) - range.lowest;
            return (offsets >> shift) == Vec<Unsigned>(digit);
          },
          [&](std::int64_t first, std::uint64_t bits) TENON_LAMBDA {
            kept += move_chosen<false>(kept, const_cast<Key*>(keys) + first, bits);
          });
      keys = scratch;
      count = counts[digit];
    }
    alignas(64) Key ranks[kMostRanked];
    rank(ranks, keys, count);
    const std::int64_t found = find_first(ranks, count, [&](Vec<Key> some) TENON_LAMBDA {
      return some == Vec<Key>(static_cast<Key>(place));
    });
    std::int64_t ties = 0;
    for (std::int64_t i = 0; i < found; ++i) ties += keys[i] == keys[found] ? 1 : 0;
    return {keys[found], ties};
  }

 private:
  /// Up to here, comparing all pairs in vectors beats any method that branches or counts.
  static constexpr std::int64_t kMostRanked = 3 * kVectorBytes;

  struct Range {
    TENON_INLINE Range(const Key* keys, std::int64_t count)
        : lowest(static_cast<Unsigned>(fold_row<Minimum>(keys, count))),
          bits(std::bit_width(offset(fold_row<Maximum>(keys, count)))) {}
    TENON_INLINE Unsigned offset(Key key) const { return static_cast<Unsigned>(key) - lowest; }

    Unsigned lowest;
    int bits;
  };

  /// Each key's rank is the number of smaller keys, and of equal ones before it.
  [[gnu::noinline]] static void rank(Key* ranks, const Key* keys, std::int64_t count) {
    using V = Vec<Key>;
    for (std::int64_t first = 0; first < count; first += kLanes<Key>) {
      const V these = load_vec(keys + first);
      const std::int64_t last = first + kLanes<Key> < count ? first + kLanes<Key> : count;
      const auto count_where = [&](std::int64_t j, std::int64_t end, auto test) TENON_LAMBDA {
        V even(0);
        V odd(0);
        for (; j + 2 <= end; j += 2) {
          even = count_lanes(even, test(j));
          odd = count_lanes(odd, test(j + 1));
        }
        return (j < end ? count_lanes(even, test(j)) : even) + odd;
      };
      const V not_above =
          V(static_cast<Key>(first)) -
          count_where(0, first, [&](std::int64_t j) TENON_LAMBDA { return V(keys[j]) > these; });
      const V below = count_where(first, count,
                                  [&](std::int64_t j) TENON_LAMBDA { return these > V(keys[j]); });
      const V equal_before = count_where(first, last - 1, [&](std::int64_t j) TENON_LAMBDA {
        return (these == V(keys[j])) & (lane_numbers<V>() > V(static_cast<Key>(j - first)));
      });
      store_vec(ranks + first, not_above + below + equal_before);
    }
  }

  /// Keys in no order fail in the first group, so the branch is predictable.
  static bool is_in_order(const Key* keys, std::int64_t count) {
    constexpr std::int64_t kGroup = 16;
    for (std::int64_t next = 1; next < count; next += kGroup) {
      const Key* group = keys + (next + kGroup <= count ? next : count - kGroup);
      int descents = 0;
      for (int i = 0; i < kGroup; ++i) descents |= group[i] < group[i - 1] ? 1 : 0;
      if (descents != 0) return false;
    }
    return true;
  }

  /// A radix sort from the lowest byte up, which skips bytes that all keys share.
  template <class Offset>
  [[gnu::noinline]] static void sort_by_digits(std::int64_t* order, const Key* keys,
                                               std::int64_t count, const Range range,
                                               Key* scratch) {
    struct Entry {
      Offset offset;
      Offset position;
    };
    const int digits = (range.bits + 7) / 8;
    auto* from = reinterpret_cast<Entry*>(scratch);
    Entry* to = from + count;
    Offset used = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      from[i] = {static_cast<Offset>(range.offset(keys[i])), static_cast<Offset>(i)};
      used |= from[i].offset;
    }
    for (int d = 0; d < digits; ++d) {
      if ((used >> (8 * d) & 0xff) == 0) continue;
      const auto digit_of = [d](const Entry& entry) TENON_LAMBDA {
        return reinterpret_cast<const std::uint8_t*>(&entry)[d];
      };
      std::uint32_t starts[256] = {};
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) ++starts[digit_of(from[i])];
      for (std::uint32_t bucket = 0, total = 0; bucket < 256; ++bucket)
        total += std::exchange(starts[bucket], total);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i) to[starts[digit_of(from[i])]++] = from[i];
      std::swap(from, to);
    }
    for (std::int64_t i = 0; i < count; ++i) order[i] = static_cast<std::int64_t>(from[i].position);
  }
};

}  // namespace tenon::cpu::TENON_TIER
