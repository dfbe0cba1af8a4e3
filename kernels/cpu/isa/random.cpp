#include <tenon/dispatch/builtin_ops.h>

#include "../simd/philox.h"
#include "../simd/transcendental.h"
#include "families.h"
#include "generate_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Calls `visit(offset, bits, size)` with each group of random bits for elements `first` to
/// `first + count`, of which each takes one `Bits`.
template <class Bits>
TENON_INLINE void for_each_group(RandomStream stream, std::int64_t first, std::int64_t count,
                                 auto visit) {
  constexpr std::int64_t kGroup = kRandomGroupWords * 8 / sizeof(Bits);
  for (std::int64_t i = 0; i < count; i += kGroup) {
    alignas(64) std::uint64_t words[kRandomGroupWords];
    write_random_group(words, stream, (first + i) / kGroup);
    visit(i, reinterpret_cast<const Bits*>(words), std::integral_constant<std::int64_t, kGroup>());
  }
}

/// Evenly spaced from 0 to below 1, by 24 random bits or by 52.
TENON_INLINE Vec<float> unit_interval(Vec<std::uint32_t> bits) {
  return xsimd::batch_cast<float>(xsimd::bitwise_cast<std::int32_t>(bits >> 8)) *
         Vec<float>(0x1p-24F);
}
TENON_INLINE Vec<double> unit_interval(Vec<std::uint64_t> bits) {
  return (xsimd::bitwise_cast<double>(bits >> 12) | Vec<double>(1)) - Vec<double>(1);
}

/// The largest `T` below `bound`.
template <class T>
opmath_type<T> largest_below(double bound) {
  auto value = cast<T>(bound);
  if (cast<double>(value) >= bound) {
    constexpr Word<sizeof(T)> kSign = Word<sizeof(T)>{1} << (8 * sizeof(T) - 1);
    const auto bits = bits_as<Word<sizeof(T)>>(value);
    value = bits_as<T>(static_cast<Word<sizeof(T)>>(bits == 0      ? kSign + 1
                                                    : bits < kSign ? bits - 1
                                                                   : bits + 1));
  }
  return value;
}

template <class T>
struct Uniform {
  using Value = T;
  static constexpr int kCost = 4 * sizeof(T);

  explicit Uniform(const GenerateArgs& args) : stream(args.stream), low(args.first.converted<T>()) {
    const auto high = args.second.converted<double>();
    width = static_cast<T>(high - low);
    // Rounding, here or to a narrower dtype, must not reach the excluded bound.
    highest = args.dtype == kHalf       ? largest_below<Half>(high)
              : args.dtype == kBFloat16 ? largest_below<BFloat16>(high)
                                        : largest_below<T>(high);
    if (args.first.converted<double>() == high) highest = low;
  }

  void write(T* out, std::int64_t first, std::int64_t count) const {
    using V = Vec<T>;
    const Uniform self = *this;
    for_each_group<Word<sizeof(T)>>(
        stream, first, count, [&](std::int64_t offset, const auto* bits, auto size) TENON_LAMBDA {
          for (std::int64_t i = 0; i < size; i += kLanes<T>) {
            store_vec(out + offset + i,
                      xsimd::min(unit_interval(load_vec(bits + i)) * V(self.width) + V(self.low),
                                 V(self.highest)));
          }
        });
  }

  RandomStream stream;
  T low;
  T width;
  T highest;
};

/// Box and Muller's method. A group's first half gives radii, and its second angles.
template <class T>
struct Normal {
  using Value = T;
  using V = Vec<T>;
  static constexpr int kCost = 12 * sizeof(T);

  explicit Normal(const GenerateArgs& args)
      : stream(args.stream),
        mean(args.first.converted<T>()),
        deviation(args.second.converted<T>()) {}

  /// Above 0 and at most 1. Floats take 31 bits, which lets the tails reach 6.6 deviations.
  TENON_INLINE static V positive_unit(Vec<Word<sizeof(T)>> bits) {
    if constexpr (sizeof(T) == 8) {
      return V(1) - unit_interval(bits);
    } else {
      return (xsimd::batch_cast<float>(xsimd::bitwise_cast<std::int32_t>(bits >> 1)) + V(0.5F)) *
             V(0x1p-31F);
    }
  }

  [[gnu::flatten]] void write(T* out, std::int64_t first, std::int64_t count) const {
    const Normal self = *this;
    for_each_group<Word<sizeof(T)>>(
        stream, first, count, [&](std::int64_t offset, const auto* bits, auto size) TENON_LAMBDA {
          for (std::int64_t i = 0; i < size / 2; i += kLanes<T>) {
            const V radius = xsimd::sqrt(V(-2) * math::log(positive_unit(load_vec(bits + i)))) *
                             V(self.deviation);
            const auto [x, y] = math::point_on_circle(unit_interval(load_vec(bits + size / 2 + i)));
            store_vec(out + offset + i, xsimd::fma(radius, x, V(self.mean)));
            store_vec(out + offset + size / 2 + i, xsimd::fma(radius, y, V(self.mean)));
          }
        });
  }

  RandomStream stream;
  T mean;
  T deviation;
};

/// Scales a random fraction that has at least 32 more bits than the range, which makes any bias
/// smaller than 2^-32.
struct RandomIntegers {
  using Value = std::int64_t;
  static constexpr int kCost = 32;

  explicit RandomIntegers(const GenerateArgs& args)
      : stream(args.stream),
        low(args.first.converted<std::uint64_t>()),
        range(args.second.converted<std::uint64_t>() - low) {}

  void write(std::int64_t* values, std::int64_t first, std::int64_t count) const {
    using V = Vec<std::uint64_t>;
    using Long = unsigned __int128;
    auto* out = reinterpret_cast<std::uint64_t*>(values);
    const RandomIntegers self = *this;
    if (range >> 32U == 0) {
      for_each_group<std::uint64_t>(
          stream, first, count, [&](std::int64_t offset, const auto* bits, auto size) TENON_LAMBDA {
            for (std::int64_t i = 0; i < size; i += V::size) {
              const V fraction = load_vec(bits + i);
              const V carry = multiply_low_halves(fraction, V(self.range)) >> 32;
              store_vec(out + offset + i,
                        V(self.low) +
                            ((multiply_low_halves(fraction >> 32, V(self.range)) + carry) >> 32));
            }
          });
      return;
    }
    for_each_group<std::uint64_t>(
        stream, 2 * first, 2 * count,
        [&](std::int64_t offset, const auto* bits, auto size) TENON_LAMBDA {
          for (std::int64_t i = 0; i < size; i += 2) {
            const Long carry = Long{bits[i]} * self.range >> 64U;
            out[(offset + i) / 2] = self.low + static_cast<std::uint64_t>(
                                                   (Long{bits[i + 1]} * self.range + carry) >> 64U);
          }
        });
  }

  RandomStream stream;
  std::uint64_t low;
  std::uint64_t range;
};

/// Fisher and Yates's shuffle, growing the permutation by one number at a time.
template <class T>
void shuffle_numbers(const Kernel<GenerateArgs>& /*kernel*/, const GenerateArgs& args) {
  auto* out = reinterpret_cast<T*>(args.output);
  const std::int64_t count = args.count;
  for_each_group<std::uint64_t>(
      args.stream, 0, count, [&](std::int64_t first, const auto* bits, auto size) TENON_LAMBDA {
        for (std::int64_t i = first; i < first + size && i < count; ++i) {
          const auto other = static_cast<std::int64_t>(
              static_cast<unsigned __int128>(bits[i - first]) * (i + 1) >> 64U);
          out[i] = static_cast<T>(i);
          std::swap(out[i], out[other]);
        }
      });
}

template <class T>
constexpr Kernel<GenerateArgs> kShuffleKernel(shuffle_numbers<T>);

}  // namespace

void register_random() {
  for_each_real_dtype([]<class T>() {
    constexpr ScalarType kDtype = dtype_of<T>;
    ops::randint.offer_builtin(kDtype, kGenerateKernel<RandomIntegers>);
    if constexpr (Integer<T>) ops::randperm.offer_builtin(kDtype, kShuffleKernel<Word<sizeof(T)>>);
    if constexpr (Floating<T>) {
      ops::uniform.offer_builtin(kDtype, kGenerateKernel<Uniform<opmath_type<T>>>);
      ops::normal.offer_builtin(kDtype, kGenerateKernel<Normal<opmath_type<T>>>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
