#include "../driver/sort.h"

#include <tenon/dispatch/builtin_ops.h>

#include "../simd/key_order.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Orders a line of `T` through signed keys of the same size.
template <class T>
class LineOrder {
 public:
  template <bool kNanWins>
  static void run(const SortBlock& block) {
    switch (block.first.size) {
      case 2: return for_each_line(block, sort_few<2, kNanWins>);
      case 3: return for_each_line(block, sort_few<3, kNanWins>);
      case 4: return for_each_line(block, sort_few<4, kNanWins>);
      case 5: return for_each_line(block, sort_few<5, kNanWins>);
      case 6: return for_each_line(block, sort_few<6, kNanWins>);
      default: break;
    }
    for_each_line(block, run_line<kNanWins>);
  }

 private:
  using Key = std::make_signed_t<Word<sizeof(T)>>;
  using Keys = Vec<Key>;
  using Order = KeyOrder<Key>;

  TENON_INLINE static void for_each_line(const SortBlock& block, void (*visit)(const SortLine&)) {
    SortLine line{block.first.values,     block.first.positions, block.first.input,
                  block.first.size,       block.first.first,     block.first.count,
                  block.first.descending, block.first.scratch};
    for (std::int64_t left = block.lines; left > 0; --left) {
      visit(line);
      line.values += block.strides[0];
      line.positions += block.strides[1] / 8;
      line.input += block.strides[2];
    }
  }

  /// Ranks so few keys in registers.
  template <int kSize, bool kNanWins>
  static void sort_few(const SortLine& line) {
    const auto* input = reinterpret_cast<const T*>(line.input);
    Key keys[kSize + kLanes<T>];
    for_each_vector<T>(kSize, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      store_vec(keys + i, key_of(load_vec(input + i, lanes)) ^ Keys(line.descending ? -1 : 0));
    });
    const auto write = [input, positions = line.positions,
                        values = reinterpret_cast<T*>(line.values)](std::int64_t place,
                                                                    int position) TENON_LAMBDA {
      positions[place] = position;
      if (values != nullptr) values[place] = input[position];
    };
    const bool keeps_all = line.count == kSize;
    int order[kSize];
#pragma GCC unroll 6
    for (int i = 0; i < kSize; ++i) {
      int rank = 0;
#pragma GCC unroll 6
      for (int j = 0; j < kSize; ++j)
        rank += (j < i ? keys[j] <= keys[i] : keys[j] < keys[i]) ? 1 : 0;
      order[rank] = i;
      if (keeps_all) write(rank, i);
    }
    if (keeps_all) return;
    if (kNanWins && keys[order[kSize - 1]] == kHighest<Key>) {
      for (int i = kSize; i-- > 0;)
        order[line.first] = input[i] != input[i] ? i : order[line.first];
    }
    for (std::int64_t i = 0, count = line.count; i < count; ++i) write(i, order[line.first + i]);
  }

  template <bool kNanWins>
  static void run_line(const SortLine& line) {
    const LineOrder order(line);
    order.make_keys();
    if (kNanWins && Floating<T> && order.finds_nan()) return order.write_values();
    if (line.count == line.size) {
      Order::sort(line.positions, order.keys_, line.size, order.array(1));
    } else if (line.count == 1) {
      order.select_one();
    } else {
      order.select_first();
    }
    order.write_values();
  }

  explicit LineOrder(const SortLine& line)
      : line_(line), input_(reinterpret_cast<const T*>(line.input)), keys_(array(0)) {}

  Key* array(std::int64_t number) const {
    return reinterpret_cast<Key*>(line_.scratch) + number * sort_capacity(line_.size);
  }

  TENON_INLINE static Keys key_of(Vec<T> values) {
    if constexpr (Floating<T>) {
      // Adding zero turns -0 into +0.
      const Keys bits = xsimd::bitwise_cast<Key>(values + Vec<T>(0));
      const Keys ordered = xsimd::select(bits < Keys(0), bits ^ Keys(kHighest<Key>), bits);
      return xsimd::select(xsimd::batch_bool_cast<Key>(xsimd::isnan(values)), Keys(kHighest<Key>),
                           ordered);
    } else {
      return xsimd::bitwise_cast<Key>(values) ^ Keys(std::is_signed_v<T> ? 0 : kLowest<Key>);
    }
  }

  void make_keys() const {
    const Keys reversal(line_.descending ? -1 : 0);
    for_each_vector<T>(line_.size,
                       [&, keys = keys_, input = input_](std::int64_t i, auto lanes) TENON_LAMBDA {
                         store_vec(keys + i, key_of(load_vec(input + i, lanes)) ^ reversal);
                       });
  }

  std::int64_t find(Key key) const {
    return find_first(keys_, line_.size, [&](Keys some) TENON_LAMBDA { return some == Keys(key); });
  }

  bool finds_nan() const { return (line_.positions[0] = find(kHighest<Key>)) < line_.size; }

  void select_one() const {
    if (line_.first == 0) {
      line_.positions[0] = find(fold_row<Minimum>(keys_, line_.size));
      return;
    }
    const auto selected = Order::select(keys_, line_.size, line_.first, array(1));
    std::int64_t ties = selected.ties;
    for_each_test(
        keys_, line_.size, [&](Keys some) TENON_LAMBDA { return some == Keys(selected.key); },
        [&](std::int64_t first, std::uint64_t bits) TENON_LAMBDA {
          if (ties >= 0 && ties < std::popcount(bits)) {
            for_each_bit(bits, [&](int bit) {
              if (ties-- == 0) line_.positions[0] = first + bit;
            });
          } else {
            ties -= std::popcount(bits);
          }
        });
  }

  /// A key that at least `count` do not exceed, and few more: the one of that rank among the minima
  /// of interleaved groups.
  Key loose_bound() const {
    const std::int64_t unit = line_.size < 128 ? 16 : 32;
    const std::int64_t groups = (2 * line_.count + unit - 1) / unit * unit;
    const bool thins = 2 * groups <= line_.size;
    if (thins) {
      fold_columns<Minimum>(array(1), line_.size / groups, groups,
                            [keys = keys_, groups](std::int64_t r)
                                TENON_LAMBDA { return keys + r * groups; });
    }
    return Order::select(thins ? array(1) : keys_, thins ? groups : line_.size, line_.count - 1,
                         array(1))
        .key;
  }

  void select_first() const {
    auto* order = reinterpret_cast<std::int64_t*>(array(6));
    // Choosing candidates would cost as much as ordering so few.
    if (line_.size < (sizeof(Key) == 8 ? 32 : kVectorBytes) || 2 * line_.count >= line_.size) {
      Order::sort(order, keys_, line_.size, array(1));
      std::memcpy(line_.positions, order, line_.count * sizeof *order);
      return;
    }
    // Moves the candidates to the front. Of those that equal the bound, `count` are enough.
    const Keys bound(loose_bound());
    auto* origins = reinterpret_cast<std::uint32_t*>(array(5));
    std::int64_t kept = 0;
    std::int64_t ties = 0;
    for_each_test(
        keys_, line_.size,
        [&](Keys some) TENON_LAMBDA { return ties < line_.count ? some <= bound : some < bound; },
        [&](std::int64_t first, std::uint64_t bits) TENON_LAMBDA {
          for_each_bit(bits, [&](int bit) TENON_LAMBDA {
            keys_[kept] = keys_[first + bit];
            origins[kept] = static_cast<std::uint32_t>(first + bit);
            ties += keys_[kept++] == bound.get(0) ? 1 : 0;
          });
        });
    Order::sort(order, keys_, kept, array(1));
    for (std::int64_t i = 0; i < line_.count; ++i) line_.positions[i] = origins[order[i]];
  }

  void write_values() const {
    auto* values = reinterpret_cast<T*>(line_.values);
    if (values == nullptr) return;
    for (std::int64_t i = 0; i < line_.count; ++i) values[i] = input_[line_.positions[i]];
  }

  const SortLine& line_;
  const T* input_;
  Key* keys_;
};

template <class T, bool kNanWins>
constexpr SortKernel kSortKernel(LineOrder<T>::template run<kNanWins>, dtype_of<T>, kNanWins);

}  // namespace

void register_sort() {
  for_each_real_dtype([]<class T>() {
    using Wide = std::conditional_t<Floating<T> || sizeof(T) >= 4, opmath_type<T>, std::int32_t>;
    ops::sort.offer_builtin(dtype_of<T>, kSortKernel<Wide, false>);
    ops::median.offer_builtin(dtype_of<T>, kSortKernel<Wide, Floating<T>>);
    ops::sort_lines.offer_builtin(dtype_of<T>, kSortLinesKernel);
  });
}

}  // namespace tenon::cpu::TENON_TIER
