#pragma once

// Combines the elements of rows or columns with an `Op` on vectors that may be applied in any
// order, and that has a `kIdentity<T>`.

#include "extremes.h"
#include "functions.h"

namespace tenon::cpu::TENON_TIER {

template <class V>
TENON_INLINE typename V::value_type first_lane(V values) {
  if constexpr (ComplexNumber<typename V::value_type>) {
    return {first_lane(values.re), first_lane(values.im)};
  } else {
    return bits_as<Native<typename V::value_type>>(values.data)[0];
  }
}

/// Brings the second `kBytes` of a register to its front.
template <int kBytes, class V>
TENON_INLINE V later_lanes(V values) {
  if constexpr (ComplexNumber<typename V::value_type>) {
    return {later_lanes<kBytes>(values.re), later_lanes<kBytes>(values.im)};
  } else {
    auto words = bits_as<Native<std::uint64_t>>(values.data);
    if constexpr (kBytes < 8) {
      words >>= 8 * kBytes;
    } else {
      words = [&]<std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
        return __builtin_shufflevector(words, words, (I ^ (kBytes / 8))...);
      }(std::make_index_sequence<kVectorBytes / 8>());
    }
    return V(bits_as<typename V::register_type>(words));
  }
}

/// `Op` on two numbers. Integers that it adds or multiplies are unsigned.
template <class Op, class T>
TENON_INLINE T apply_to_numbers(T a, T b) {
  if constexpr (std::is_same_v<Op, Plus>) {
    return static_cast<T>(a + b);
  } else if constexpr (ComplexNumber<T>) {
    return first_lane(Op{}(Vec<T>(a), Vec<T>(b)));
  } else if constexpr (std::is_same_v<Op, Times>) {
    return static_cast<T>(std::conditional_t<Floating<T>, T, std::uint64_t>{a} * b);
  } else if constexpr (Floating<T>) {
    return first_lane(Op{}(Vec<T>(a), Vec<T>(b)));
  } else {
    return (std::is_same_v<Op, Maximum> ? a > b : a < b) ? a : b;
  }
}

/// Combines the lanes in the first `2 * kHalf` bytes.
template <class Op, class V, int kHalf = kVectorBytes / 2>
TENON_INLINE typename V::value_type fold_lanes(V values) {
  if constexpr (kHalf < kVectorBytes / V::size) {
    return first_lane(values);
  } else {
    return fold_lanes<Op, V, kHalf / 2>(Op{}(values, later_lanes<kHalf>(values)));
  }
}

/// `a` and `b` are runs of `2 * kHalf` lanes. Adds the two halves of each run, for those of `a` and
/// then of `b`.
template <std::size_t kHalf, class V>
TENON_INLINE V add_halves(V a, V b) {
  using Lanes = Native<typename V::value_type>;
  const auto halves =
      [&]<std::size_t kWhich, std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
        return __builtin_shufflevector(bits_as<Lanes>(a.data), bits_as<Lanes>(b.data),
                                       (I + (I / kHalf + kWhich) * kHalf)...);
      };
  constexpr auto kAll = std::make_index_sequence<V::size>();
  return bits_as<typename V::register_type>(halves.template operator()<0>(kAll) +
                                            halves.template operator()<1>(kAll));
}

/// `fold_lanes<Plus>` of each of four vectors of four or more lanes, with the same roundings, in
/// the first four lanes.
template <class V>
TENON_INLINE V sum_lanes_of_each(V a, V b, V c, V d) {
  V sums = add_halves<V::size / 4>(add_halves<V::size / 2>(a, b), add_halves<V::size / 2>(c, d));
  if constexpr (V::size == 16) sums = add_halves<2>(sums, sums);
  if constexpr (V::size >= 8) sums = add_halves<1>(sums, sums);
  return sums;
}

template <class Op, bool kPrefetches = false, class T>
TENON_INLINE Lane<T> fold_row(const T* row, std::int64_t count) {
  constexpr Lane<T> kIdentity = Op::template kIdentity<T>;
  const Op op;
  Vec<T> all(kIdentity);
  std::int64_t i = 0;
  if (count >= 4 * kLanes<T>) {
    Vec<T> parts[4] = {all, all, all, all};
    for (; i + 4 * kLanes<T> <= count; i += 4 * kLanes<T>) {
#pragma GCC unroll 4
      for (int u = 0; u < 4; ++u) {
        if (kPrefetches && u * kStoredBytes<T> % 64 == 0) prefetch_ahead(row + i + u * kLanes<T>);
        parts[u] = op(parts[u], load_vec(row + i + u * kLanes<T>));
      }
    }
    all = op(op(parts[0], parts[1]), op(parts[2], parts[3]));
  }
  for_each_vector<T>(count - i, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
    all = op(all, keep_lanes(load_vec(row + i + c, lanes), lanes, kIdentity));
  });
  return fold_lanes<Op>(all);
}

/// `row_at(r)` points to each of at least one row. `results` has room for `cols` rounded up to
/// whole vectors.
template <class Op, class Result>
TENON_INLINE void fold_columns(Result* results, std::int64_t rows, std::int64_t cols, auto row_at) {
  const Op op;
  for_each_vector<Result>(cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
    store_vec(results + c, load_vec(row_at(0) + c, lanes));
  });
  std::int64_t r = 1;
  for (; r + 4 <= rows; r += 4) {
    for_each_vector<Result>(cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      const auto at = [&](int u) TENON_LAMBDA { return load_vec(row_at(r + u) + c, lanes); };
      store_vec(results + c, op(load_vec(results + c), op(op(at(0), at(1)), op(at(2), at(3)))));
    });
  }
  for (; r < rows; ++r) {
    for_each_vector<Result>(cols, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      store_vec(results + c, op(load_vec(results + c), load_vec(row_at(r) + c, lanes)));
    });
  }
}

}  // namespace tenon::cpu::TENON_TIER
