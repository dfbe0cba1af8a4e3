#include <tenon/dispatch/network_ops.h>

#include <cmath>

#include "../driver/scratch.h"
#include "../driver/threading.h"
#include "../simd/float_sum.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Normalises each row by its own statistics. Unless `kCenters`, the mean is taken as 0.
template <class T, bool kCenters>
class RowNorm {
 public:
  static void run(const Kernel<NormArgs>& /*kernel*/, const NormArgs& shared) {
    const std::int64_t count = shared.plan.channels * shared.plan.inner;
    share_work(shared.plan.outer * shared.plan.groups, (count + 64) * 3 * sizeof(Math),
               [&](std::int64_t first, std::int64_t last) {
                 const NormArgs args = shared;
                 for (std::int64_t r = first; r < last; ++r) {
                   const T* x = reinterpret_cast<const T*>(args.input) + r * count;
                   write(args, r, x, measure(x, count, args.plan.eps));
                 }
               });
  }

 private:
  using Math = Lane<T>;
  using V = Vec<T>;
  static constexpr bool kIsFloat = std::is_same_v<Math, float>;

  /// The result is `(x * unit - mean) * gain + rest`. `unit` is a power of two that keeps squares
  /// in range, and `rest` makes up for the rounding of `mean`.
  struct Moments {
    Math unit;
    Math mean;
    Math gain;
    Math rest;
    double variance;
  };

  TENON_INLINE static Moments measure(const T* x, std::int64_t count, double eps) {
    const Moments plain = measure_in(1, x, count, eps);
    if (!__builtin_isfinite(plain.variance)) [[unlikely]]
      return remeasure(kIsFloat ? 0x1p-72 : 0x1p-560, x, count, eps);
    if ((kIsFloat ? 0x1p-100 : 0x1p-900) > plain.variance && 1 > plain.mean * plain.mean)
        [[unlikely]]
      return remeasure(kIsFloat ? 0x1p90 : 0x1p600, x, count, eps);
    return plain;
  }

  [[gnu::noinline]] static Moments remeasure(double unit, const T* x, std::int64_t count,
                                             double eps) {
    return measure_in(static_cast<Math>(unit), x, count, eps * unit * unit);
  }

  TENON_INLINE static Moments measure_in(Math unit, const T* x, std::int64_t count, double eps) {
    const double share = 1 / static_cast<double>(count);
    Math mean = 0;
    double lost = 0;
    if constexpr (kCenters) {
      // Differences from one element are exact where the mean dwarfs the spread.
      const Math origin = static_cast<Math>(x[0]) * unit;
      const double offset = share * sum_row<T>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
                              return load_vec(x + i, lanes) * V(unit) - V(origin);
                            });
      mean = static_cast<Math>(origin + offset);
      lost = offset - (static_cast<double>(mean) - origin);
    }
    const double squares = sum_row<T>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      const V deviation = load_vec(x + i, lanes) * V(unit) - V(mean);
      return deviation * deviation;
    });
    const double spread = squares * share - lost * lost;
    const double variance = (spread < 0 && squares < INFINITY ? 0 : spread) + eps;
    const double gain = 1 / __builtin_sqrt(variance);
    return {unit, mean, static_cast<Math>(gain),
            kCenters ? static_cast<Math>(-lost * gain) : Math{-0.0}, variance};
  }

  TENON_INLINE static void write(const NormArgs& args, std::int64_t row, const T* x,
                                 const Moments& moments) {
    const NormPlan& plan = args.plan;
    T* y = reinterpret_cast<T*>(args.output) + row * plan.channels * plan.inner;
    const auto* weight = reinterpret_cast<const Math*>(args.weight);
    const auto* bias = reinterpret_cast<const Math*>(args.bias);
    const std::int64_t first = plan.groups == 1 ? 0 : row % plan.groups * plan.channels;
    const auto normal = [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      return xsimd::fma(xsimd::fms(load_vec(x + i, lanes), V(moments.unit), V(moments.mean)),
                        V(moments.gain), V(moments.rest));
    };
    if (plan.inner == 1) {
      return store_row(y, plan.channels, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
        return xsimd::fma(normal(i, lanes),
                          weight != nullptr ? load_vec(weight + first + i, lanes) : V(1),
                          bias != nullptr ? load_vec(bias + first + i, lanes) : V(-0.0));
      });
    }
    for (std::int64_t c = 0; c < plan.channels; ++c) {
      const V factor(weight != nullptr ? weight[first + c] : 1);
      const V term(bias != nullptr ? bias[first + c] : 0);
      store_row(y + c * plan.inner, plan.inner, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
        return xsimd::fma(normal(c * plan.inner + i, lanes), factor, term);
      });
    }
  }
};

template <class T>
void normalize_channels(const Kernel<NormArgs>& /*kernel*/, const NormArgs& args) {
  using Math = Lane<T>;
  using V = Vec<T>;
  const std::int64_t channels = args.plan.channels;
  const std::int64_t inner = args.plan.inner;
  const auto given = [](const std::byte* array, Math usual, std::int64_t c,
                        auto lanes) TENON_LAMBDA {
    return array != nullptr ? load_vec(reinterpret_cast<const Math*>(array) + c, lanes) : V(usual);
  };
  // The result is `(x * unit - mean) * gain + bias`. A unit of 1/2 keeps the difference from a
  // huge mean finite.
  Scratch scratch(4 * channels * sizeof(Math));
  auto* units = reinterpret_cast<Math*>(scratch.data());
  Math* means = units + channels;
  Math* gains = means + channels;
  Math* biases = gains + channels;
  for_each_vector<T>(channels, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
    const V mean = given(args.mean, 0, c, lanes);
    const V unit = xsimd::select(xsimd::abs(mean) > V(0x1p100), V(0.5), V(1));
    const V variance = given(args.variance, 1, c, lanes) + V(static_cast<Math>(args.plan.eps));
    store_vec(units + c, unit, lanes);
    store_vec(means + c, mean * unit, lanes);
    store_vec(gains + c, given(args.weight, 1, c, lanes) / (xsimd::sqrt(variance) * unit), lanes);
    store_vec(biases + c, given(args.bias, 0, c, lanes), lanes);
  });
  const std::int64_t length = inner == 1 ? channels : inner;
  share_work(
      args.plan.outer * (inner == 1 ? 1 : channels), (length + 16) * 2 * sizeof(T),
      [=, output = reinterpret_cast<T*>(args.output),
       input = reinterpret_cast<const T*>(args.input)](std::int64_t first, std::int64_t last) {
        for (std::int64_t r = first, c = first % channels; r < last;
             ++r, c = c + 1 < channels ? c + 1 : 0) {
          const T* x = input + r * length;
          if (inner == 1) {
            store_row(output + r * length, length, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
              return xsimd::fma(xsimd::fms(load_vec(x + i, lanes), load_vec(units + i, lanes),
                                           load_vec(means + i, lanes)),
                                load_vec(gains + i, lanes), load_vec(biases + i, lanes));
            });
          } else {
            store_row(output + r * length, length,
                      [x, unit = V(units[c]), mean = V(means[c]), gain = V(gains[c]),
                       bias = V(biases[c])](std::int64_t i, auto lanes) TENON_LAMBDA {
                        return xsimd::fma(xsimd::fms(load_vec(x + i, lanes), unit, mean), gain,
                                          bias);
                      });
          }
        }
      });
}

template <Kernel<NormArgs>::Run kRun>
constexpr Kernel<NormArgs> kNormKernel(kRun);

}  // namespace

void register_normalize() {
  for_each_float([]<class T>() {
    ops::standardize.offer_builtin(dtype_of<T>, kNormKernel<RowNorm<T, true>::run>);
    ops::rms_norm.offer_builtin(dtype_of<T>, kNormKernel<RowNorm<T, false>::run>);
    ops::batch_norm.offer_builtin(dtype_of<T>, kNormKernel<normalize_channels<T>>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
