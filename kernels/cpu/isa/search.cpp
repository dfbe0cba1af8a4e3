#include <tenon/dispatch/builtin_ops.h>

#include "../driver/threading.h"
#include "../simd/vec.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Binary searches with no branch, several at once so that their loads overlap.
template <class T, bool kRight>
struct Search {
  /// Whether `value` belongs after `entry`. A NaN entry, being last, is after every number.
  TENON_INLINE static bool passes(opmath_type<T> entry, opmath_type<T> value) {
    return kRight ? entry <= value : entry < value;
  }

  template <int kWays>
  TENON_INLINE static void find(std::int64_t* positions, const T* sorted, std::int64_t length,
                                const T* values) {
    const T* bases[kWays];
    for (const T*& base : bases) base = sorted;
    for (std::int64_t left = length; left > 1; left -= left / 2) {
#pragma GCC unroll 8
      for (int u = 0; u < kWays; ++u)
        bases[u] += -std::int64_t{passes(bases[u][left / 2 - 1], values[u])} & (left / 2);
    }
#pragma GCC unroll 8
    for (int u = 0; u < kWays; ++u) {
      positions[u] = bases[u] - sorted + (passes(*bases[u], values[u]) ? 1 : 0);
      if (values[u] != values[u]) positions[u] = kRight ? length : count_numbers(sorted, length);
    }
  }

  [[gnu::noinline]] static std::int64_t count_numbers(const T* sorted, std::int64_t length) {
    std::int64_t position = 0;
    const T highest = std::numeric_limits<T>::infinity();
    Search<T, true>::template find<1>(&position, sorted, length, &highest);
    return position;
  }

  static void run(const SearchArgs& args, std::int64_t first, std::int64_t last) {
    const auto* values = reinterpret_cast<const T*>(args.values);
    for (std::int64_t batch = first / args.count; first < last; ++batch) {
      const T* sorted = reinterpret_cast<const T*>(args.sorted) + batch * args.length;
      const std::int64_t end = (batch + 1) * args.count < last ? (batch + 1) * args.count : last;
      for (; first + 8 <= end; first += 8)
        find<8>(args.positions + first, sorted, args.length, values + first);
      for (; first < end; ++first)
        find<1>(args.positions + first, sorted, args.length, values + first);
    }
  }
};

template <class T>
constexpr Kernel<SearchArgs> kSearchKernel([](const Kernel<SearchArgs>&, const SearchArgs& args) {
  share_work(args.batches * args.count, 128, [&](std::int64_t first, std::int64_t last) {
    (args.right ? Search<T, true>::run : Search<T, false>::run)(args, first, last);
  });
});

}  // namespace

void register_search() {
  for_each_real_dtype([]<class T>() {
    if constexpr (!std::is_same_v<T, bool>)
      ops::searchsorted.offer_builtin(dtype_of<T>, kSearchKernel<T>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
