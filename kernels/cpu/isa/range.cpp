#include <tenon/dispatch/builtin_ops.h>

#include <cmath>

#include "families.h"
#include "generate_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T>
struct Arange {
  using Value = T;
  static constexpr int kCost = 8;
  /// Integers wrap on the way to a value that fits.
  using Number = std::conditional_t<Floating<T>, T, Word<sizeof(T)>>;

  explicit Arange(const GenerateArgs& args)
      : start(args.first.converted<Number>()), step(args.second.converted<Number>()) {}

  void write(T* out, std::int64_t first, std::int64_t count) const {
    using V = Vec<Number>;
    V positions = V(static_cast<Number>(first)) + lane_numbers<V>();
    for (std::int64_t i = 0; i < count; i += kLanes<T>, positions += V(kLanes<T>))
      store_vec(reinterpret_cast<Number*>(out) + i, V(start) + times(positions, V(step)));
  }

  Number start;
  Number step;
};

/// Each half counts from its own end, so that both ends are exact.
struct Linspace {
  using Value = double;
  static constexpr int kCost = 8;

  explicit Linspace(const GenerateArgs& args)
      : start(args.first.converted<double>()),
        end(args.second.converted<double>()),
        gaps(static_cast<double>(args.count > 1 ? args.count - 1 : 1)),
        step(args.count <= 2           ? 0
             : std::isinf(end - start) ? end / gaps - start / gaps
                                       : (end - start) / gaps) {}

  void write(double* out, std::int64_t first, std::int64_t count) const {
    using V = Vec<double>;
    V positions = V(static_cast<double>(first)) + lane_numbers<V>();
    for (std::int64_t i = 0; i < count; i += V::size, positions += V(V::size)) {
      store_vec(out + i, xsimd::select(positions < V(gaps / 2), V(start) + positions * V(step),
                                       V(end) - (V(gaps) - positions) * V(step)));
    }
  }

  double start;
  double end;
  double gaps;
  double step;
};

/// Truncates both ends, and then each exact value between them, with integer arithmetic only.
struct IntegerLinspace {
  using Value = std::int64_t;
  __extension__ using Wide = __int128;
  static constexpr int kCost = 32;

  static Wide truncate_scalar(const Scalar& value) {
    return value.converted<double>() < 0 ? Wide{value.converted<std::int64_t>()}
                                         : Wide{value.converted<std::uint64_t>()};
  }

  explicit IntegerLinspace(const GenerateArgs& args)
      : start(truncate_scalar(args.first)),
        gaps(args.count > 1 ? args.count - 1 : 1),
        is_signed(isSignedType(args.dtype)) {
    const Wide span = truncate_scalar(args.second) - start;
    step_remainder = static_cast<std::int64_t>((span % gaps + gaps) % gaps);
    step_floor = static_cast<std::uint64_t>((span - step_remainder) / gaps);
  }

  void write(std::int64_t* out, std::int64_t first, std::int64_t count) const {
    const IntegerLinspace local = *this;
    // The exact value is `floor + remainder / gaps`, where `floor` wraps modulo 2^64.
    const Wide numerator = Wide{first} * step_remainder;
    auto floor = static_cast<std::uint64_t>(start + numerator / gaps) + step_floor * first;
    auto remainder = static_cast<std::int64_t>(numerator % gaps);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::uint64_t rounds_up =
          floor >> 63U & std::uint64_t{local.is_signed && remainder != 0};
      out[i] = static_cast<std::int64_t>(floor + rounds_up);
      remainder += local.step_remainder;
      const bool carries = remainder >= local.gaps;
      remainder -= carries ? local.gaps : 0;
      floor += local.step_floor + std::uint64_t{carries};
    }
  }

  Wide start;
  std::int64_t gaps;
  bool is_signed;
  /// The step is `step_floor + step_remainder / gaps`, with `0 <= step_remainder < gaps`.
  std::uint64_t step_floor;
  std::int64_t step_remainder;
};

/// The same values, faster, if both ends times the count are below 2^51. Then the numerator is
/// exact, and rounding the quotient cannot cross an integer.
struct SmallIntegerLinspace {
  using Value = double;
  static constexpr int kCost = 8;

  explicit SmallIntegerLinspace(const GenerateArgs& args)
      : start(std::trunc(args.first.converted<double>())),
        end(std::trunc(args.second.converted<double>())),
        gaps(static_cast<double>(args.count > 1 ? args.count - 1 : 1)) {}

  bool is_exact() const { return (std::abs(start) + std::abs(end)) * gaps < 0x1p51; }

  void write(double* out, std::int64_t first, std::int64_t count) const {
    using V = Vec<double>;
    const V span(end - start);
    const V divisor(gaps);
    V numerators = V(start * gaps) + (V(static_cast<double>(first)) + lane_numbers<V>()) * span;
    for (std::int64_t i = 0; i < count; i += V::size, numerators += span * V(V::size))
      store_vec(out + i, numerators / divisor);
  }

  double start;
  double end;
  double gaps;
};

void run_linspace(const Kernel<GenerateArgs>& kernel, const GenerateArgs& args) {
  if (isFloatingType(args.dtype)) return generate<Linspace>(kernel, args);
  (SmallIntegerLinspace(args).is_exact() ? generate<SmallIntegerLinspace>
                                         : generate<IntegerLinspace>)(kernel, args);
}

void run_arange(const Kernel<GenerateArgs>& kernel, const GenerateArgs& args) {
  const bool is_exact = !args.first.isFloatingPoint() && !args.second.isFloatingPoint() &&
                        !isFloatingType(args.dtype);
  if (!is_exact) return generate<Arange<double>>(kernel, args);
  (item_bytes(args.dtype) <= 4 ? generate<Arange<std::int32_t>>
                               : generate<Arange<std::int64_t>>)(kernel, args);
}

constexpr Kernel<GenerateArgs> kArangeKernel(run_arange);
constexpr Kernel<GenerateArgs> kLinspaceKernel(run_linspace);

}  // namespace

void register_range() {
  for_each_real_dtype([]<class T>() {
    if constexpr (!std::is_same_v<T, bool>) {
      ops::arange.offer_builtin(dtype_of<T>, kArangeKernel);
      ops::linspace.offer_builtin(dtype_of<T>, kLinspaceKernel);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
