#pragma once

// `linalg::VectorLoops`. Complex vectors stay interleaved, and are processed as real vectors of
// twice the length.

#include <limits>

#include "../linalg/loops.h"
#include "../simd/fold.h"
#include "gemm_tiles.h"

namespace tenon::cpu::TENON_TIER {

template <class T>
class LinalgVectors {
 public:
  using Index = linalg::Index;
  using Real = linalg::RealOf<T>;
  using Vectors = linalg::VectorSet<T>;

  static void accumulate(T* y, const Vectors& vectors, const T* coefficients, Real sign) {
    for_each_group<8 / kParts>(vectors.count, [&]<int kCount>(Index j) TENON_LAMBDA {
      process_group<kCount, false, true>(
          {vectors.data + j * vectors.stride, vectors.length, kCount, vectors.stride}, nullptr,
          nullptr, y, coefficients + j, sign);
    });
  }

  static void compute_dots(T* dots, const Vectors& vectors, const T* x) {
    for_each_group<8 / kParts>(vectors.count, [&]<int kCount>(Index j) TENON_LAMBDA {
      process_group<kCount, true, false>(
          {vectors.data + j * vectors.stride, vectors.length, kCount, vectors.stride}, dots + j, x,
          nullptr, nullptr, 1);
    });
  }

  static void accumulate_hermitian(T* y, const Vectors& columns, const T* x) {
    for_each_group<4 / kParts>(columns.count, [&]<int kCount>(Index j) TENON_LAMBDA {
      const Index below = j + kCount;
      T* diagonal = columns.data + j * columns.stride + j;
      T sums[kCount];
      process_group<kCount, true, true>(
          {diagonal + kCount, columns.length - below, kCount, columns.stride}, sums, x + below,
          y + below, x + j, 1);
#pragma GCC unroll 4
      for (int col = 0; col < kCount; ++col) {
        const T* column = diagonal + col * columns.stride;
        sums[col] += std::real(column[col]) * x[j + col];
#pragma GCC unroll 4
        for (int row = col + 1; row < kCount; ++row) {
          sums[row] += multiply_scalars<false>(column[row], x[j + col]);
          sums[col] += multiply_scalars<true>(column[row], x[j + row]);
        }
        y[j + col] += sums[col];
      }
    });
  }

  static void add_outer_product(const Vectors& vectors, const T* coefficients, const T* x) {
    for (Index j = 0; j < vectors.count; ++j) {
      process_group<1, false, true>({const_cast<T*>(x), vectors.length, 1, 0}, nullptr, nullptr,
                                    vectors.data + j * vectors.stride, coefficients + j, 1);
    }
  }

  static void scale(T* x, Index length, T factor) {
    const V real(std::real(factor));
    const V imaginary(std::imag(factor));
    transform(x, length, [&](V values) TENON_LAMBDA {
      if constexpr (kIsComplex) return xsimd::fma(multiply_by_i(values), imaginary, values * real);
      return values * real;
    });
  }

  static void divide(T* x, Index length, Real divisor) {
    transform(x, length, [&](V values) TENON_LAMBDA { return values / V(divisor); });
  }

  static void conjugate(T* x, Index length) {
    if constexpr (kIsComplex)
      transform(x, length,
                [](V values) TENON_LAMBDA { return values ^ make_sign_mask(false, true); });
  }

  static void swap(T* x, T* y, Index length) {
    const Index count = length * kParts;
    const auto swap_range = [&](auto lanes, Index last) TENON_LAMBDA {
      const V x_end = load_vec(as_real(x) + last, lanes);
      const V y_end = load_vec(as_real(y) + last, lanes);
      for (Index i = 0; i < last; i += kWidth) {
        const V saved = load_vec(as_real(x) + i);
        store_vec(as_real(x) + i, load_vec(as_real(y) + i));
        store_vec(as_real(y) + i, saved);
      }
      store_vec(as_real(x) + last, y_end, lanes);
      store_vec(as_real(y) + last, x_end, lanes);
    };
    count < kWidth ? swap_range(Partial{count}, 0) : swap_range(Full{}, count - kWidth);
  }

  static Real find_max_magnitude(const T* x, Index length) {
    V maxima(0);
    typename V::batch_bool_type has_nan(false);
    const auto add_vector = [&](V values) TENON_LAMBDA {
      maxima = xsimd::max(maxima, xsimd::abs(values));
      has_nan = has_nan | xsimd::isnan(values);
    };
    const Index count = length * kParts;
    add_vector(count < kWidth ? load_vec(as_real(x), Partial{count}) : load_vec(as_real(x)));
    for (Index i = (count - 1) % kWidth + 1; i < count; i += kWidth)
      add_vector(load_vec(as_real(x) + i));
    return xsimd::any(has_nan) ? std::numeric_limits<Real>::infinity() : xsimd::reduce_max(maxima);
  }

  static void pack_panels(Real* panels, const Vectors& shared_rows, linalg::PackOptions options) {
    constexpr Index kRowsPerPass = 8;
    constexpr Index kPanelWidth = kTileCols<Real>;
    const Vectors rows = shared_rows;
    const V signs =
        make_sign_mask(options.negates, options.negates != (kIsComplex && options.conjugates));
    const V second_signs(options.conjugates_left_operand ? -0.0F : 0.0F);
    for (Index first = 0; first < rows.count; first += kRowsPerPass) {
      const Index last = first + kRowsPerPass < rows.count ? first + kRowsPerPass : rows.count;
      for_each_vector<Real>(rows.length * kParts, [&](Index col, auto lanes) TENON_LAMBDA {
        Real* target =
            panels + col / kPanelWidth * kPanelWidth * rows.count * kParts + col % kPanelWidth;
        for (Index row = first; row < last; ++row) {
          const Real* source = as_real(rows.data + row * rows.stride) + col;
          __builtin_prefetch(source + kRowsPerPass * rows.stride * kParts, 0, 2);
          const V values = load_vec(source, lanes) ^ signs;
          store_vec(target + row * kParts * kPanelWidth, values);
          if constexpr (kIsComplex)
            store_vec(target + (2 * row + 1) * kPanelWidth, multiply_by_i(values) ^ second_signs);
        }
      });
    }
  }

 private:
  using V = Vec<Real>;
  static constexpr bool kIsComplex = ComplexNumber<T>;
  static constexpr int kParts = linalg::kPartCount<T>;
  static constexpr Index kWidth = kLanes<Real>;

  static Real* as_real(T* values) { return reinterpret_cast<Real*>(values); }
  static const Real* as_real(const T* values) { return reinterpret_cast<const Real*>(values); }

  /// Without the library call that `std::complex` makes for infinities.
  template <bool kConjugatesFirst>
  TENON_INLINE static T multiply_scalars(T a, T b) {
    if constexpr (kIsComplex) {
      const Real imaginary = kConjugatesFirst ? -a.imag() : a.imag();
      return {a.real() * b.real() - imaginary * b.imag(),
              a.real() * b.imag() + imaginary * b.real()};
    } else {
      return a * b;
    }
  }

  /// An xor with it negates the chosen lanes.
  TENON_INLINE static V make_sign_mask(bool negates_even, bool negates_odd) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
      return V(((I % 2 == 0 ? negates_even : negates_odd) ? Real(-0.0) : Real(0))...);
    }(std::make_index_sequence<V::size>());
  }

  TENON_INLINE static V swap_parts(V values) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
      const auto native = bits_as<Native<Real>>(values.data);
      return V(
          bits_as<typename V::register_type>(__builtin_shufflevector(native, native, (I ^ 1U)...)));
    }(std::make_index_sequence<V::size>());
  }

  TENON_INLINE static V multiply_by_i(V values) {
    return swap_parts(values) ^ make_sign_mask(true, false);
  }

  TENON_INLINE static void transform(T* x, Index length, auto function) {
    store_row(as_real(x), length * kParts, [&](Index i, auto lanes) TENON_LAMBDA {
      return function(load_vec(as_real(x) + i, lanes));
    });
  }

  /// Calls `visit<kCount>(first)` for groups that cover [0, count). Only the last is smaller than
  /// `kMaxCount`.
  template <int kMaxCount>
  TENON_INLINE static void for_each_group(Index count, auto visit) {
    Index first = 0;
    for (; first + kMaxCount <= count; first += kMaxCount)
      visit.template operator()<kMaxCount>(first);
    [&]<int... kLess>(std::integer_sequence<int, kLess...>) TENON_LAMBDA {
      ((count - first == kLess + 1 ? visit.template operator()<kLess + 1>(first) : void()), ...);
    }(std::make_integer_sequence<int, kMaxCount - 1>());
  }

  /// One pass over `kCount` vectors that does the work of `compute_dots`, `accumulate` or both. The
  /// loop ends with the vectors, whose ends the workspace aligns, so it starts with a whole
  /// register that overlaps the next.
  template <int kCount, bool kComputesDots, bool kAccumulates>
  [[gnu::noinline]] static void process_group(const Vectors& vectors, T* dots, const T* x, T* y,
                                              const T* coefficients, Real sign) {
    const Real* first = as_real(vectors.data);
    const Index stride = vectors.stride * kParts;
    const Index count = vectors.length * kParts;
    V factors[kCount * kParts];
    V sums[kCount * kParts];
#pragma GCC unroll 8
    for (int k = 0; k < kCount * kParts; ++k) {
      sums[k] = V(0);
      factors[k] = kAccumulates ? V(as_real(coefficients)[k]) * V(sign) : V(0);
    }
    const auto load_x = [&](Index i, auto lanes) TENON_LAMBDA {
      return kComputesDots ? load_vec(as_real(x) + i, lanes) : V(0);
    };
    // Returns the new values of y.
    const auto step = [&](Index i, auto lanes, V x_values,
                          [[maybe_unused]] V* totals) TENON_LAMBDA {
      V y_values = kAccumulates ? load_vec(as_real(y) + i, lanes) : V(0);
      V imaginary_terms(0);
      const V rotated_x =
          kIsComplex ? swap_parts(x_values) ^ make_sign_mask(false, true) : x_values;
#pragma GCC unroll 8
      for (int j = 0; j < kCount; ++j) {
        const V values = load_vec(first + j * stride + i, lanes);
        if constexpr (kComputesDots) {
          totals[j * kParts] = xsimd::fma(values, x_values, totals[j * kParts]);
          if constexpr (kIsComplex)
            totals[2 * j + 1] = xsimd::fma(values, rotated_x, totals[2 * j + 1]);
        }
        if constexpr (kAccumulates) {
          y_values = xsimd::fma(values, factors[j * kParts], y_values);
          if constexpr (kIsComplex)
            imaginary_terms = xsimd::fma(values, factors[2 * j + 1], imaginary_terms);
        }
      }
      return kIsComplex && kAccumulates ? y_values + multiply_by_i(imaginary_terms) : y_values;
    };
    if (count < kWidth) {
      if (count > 0) {
        const HotPartial lanes{{count}};
        const V y_values = step(0, lanes, load_x(0, lanes), sums);
        if constexpr (kAccumulates) store_vec(as_real(y), y_values, Partial{count});
      }
    } else {
      const Index head = (count - 1) % kWidth + 1;
      const V head_values = step(0, Full{}, keep_lanes(load_x(0, Full{}), Partial{head}, 0), sums);
      Index i = head;
      if constexpr (kCount == 1 && !kAccumulates) {
        // One vector needs independent sums to hide the latency of a multiply-add.
        V others[3][kParts];
        for (int k = 0; k < 3 * kParts; ++k) others[k / kParts][k % kParts] = V(0);
        for (; i + 4 * kWidth <= count; i += 4 * kWidth) {
          step(i, Full{}, load_x(i, Full{}), sums);
          for (int k = 0; k < 3; ++k)
            step(i + (k + 1) * kWidth, Full{}, load_x(i + (k + 1) * kWidth, Full{}), others[k]);
        }
        for (int k = 0; k < kParts; ++k)
          sums[k] = (sums[k] + others[0][k]) + (others[1][k] + others[2][k]);
      }
#pragma GCC unroll 1
      for (; i < count; i += kWidth) {
        const V y_values = step(i, Full{}, load_x(i, Full{}), sums);
        if constexpr (kAccumulates) store_vec(as_real(y) + i, y_values);
      }
      if constexpr (kAccumulates) store_vec(as_real(y), head_values);
    }
    if constexpr (kComputesDots) store_sums<kCount * kParts>(as_real(dots), sums);
  }

  /// Writes the sum of the lanes of each of `sums`.
  template <int kCount>
  TENON_INLINE static void store_sums(Real* target, const V* sums) {
#pragma GCC unroll 8
    for (int k = 0; k < kCount; k += kWidth >= 4 ? 4 : 1) {
      if constexpr (kWidth >= 4) {
        const V totals = sum_lanes_of_each(sums[k], sums[(k + 1) % kCount], sums[(k + 2) % kCount],
                                           sums[(k + 3) % kCount]);
        std::memcpy(target + k, &totals, (kCount - k < 4 ? kCount - k : 4) * sizeof(Real));
      } else {
        target[k] = xsimd::reduce_add(sums[k]);
      }
    }
  }
};

}  // namespace tenon::cpu::TENON_TIER
