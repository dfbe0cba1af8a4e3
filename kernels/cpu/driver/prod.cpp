// `prod` of floats whose partial products leave the range of their dtype.

#include <algorithm>
#include <cmath>
#include <complex>

#include "reduce.h"

namespace tenon::cpu {

namespace {

using ComplexFactor = std::complex<double>;

double get_magnitude(double value) { return std::abs(value); }
double get_magnitude(ComplexFactor value) {
  return std::max(std::abs(value.real()), std::abs(value.imag()));
}

double scale_by_power_of_two(double value, int exponent) { return std::ldexp(value, exponent); }
ComplexFactor scale_by_power_of_two(ComplexFactor value, int exponent) {
  return {std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent)};
}

double multiply_factors(double a, double b) { return a * b; }
/// The plain formula, as in the vector kernels.
ComplexFactor multiply_factors(ComplexFactor a, ComplexFactor b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// `mantissa * 2^exponent`. A finite, non-zero mantissa stays within a factor of 2^400 of 1, so the
/// product of two neither overflows nor underflows.
template <class T>
struct UnboundedProduct {
  [[gnu::always_inline]] static UnboundedProduct normalize(T mantissa, std::int64_t exponent) {
    const double magnitude = get_magnitude(mantissa);
    if ((magnitude >= 0x1p-400 && magnitude <= 0x1p400) || magnitude == 0 ||
        !std::isfinite(magnitude)) [[likely]]
      return {mantissa, exponent};
    const int shift = std::ilogb(magnitude);
    return {scale_by_power_of_two(mantissa, -shift), exponent + shift};
  }

  [[gnu::always_inline]] void multiply_by(const UnboundedProduct& other) {
    *this = normalize(multiply_factors(mantissa, other.mantissa), exponent + other.exponent);
  }

  T round_to_element() const {
    // Beyond this limit the result is 0 or infinite.
    constexpr std::int64_t kLimit = 4096;
    return scale_by_power_of_two(mantissa, static_cast<int>(std::clamp(exponent, -kLimit, kLimit)));
  }

  T mantissa = 1;
  std::int64_t exponent = 0;
};

template <class T>
constexpr ReduceKernel kUnboundedProdKernel = [] {
  using Partial = UnboundedProduct<T>;
  ReduceKernel kernel;
  kernel.input_dtype = kernel.result_dtype = dtype_of<T>;
  kernel.partial_bytes = sizeof(Partial);
  kernel.cost = 8;
  kernel.each_row = [](void* partials, const ReduceBlock& block) {
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* row = block.row<T>(r);
      Partial partial;
      for (std::int64_t c = 0; c < block.cols; ++c)
        partial.multiply_by(Partial::normalize(row[c], 0));
      static_cast<Partial*>(partials)[r] = partial;
    }
  };
  kernel.each_column = [](void* partials, const ReduceBlock& block) {
    auto* columns = static_cast<Partial*>(partials);
    std::fill_n(columns, block.cols, Partial{});
    for (std::int64_t r = 0; r < block.rows; ++r) {
      const T* row = block.row<T>(r);
      for (std::int64_t c = 0; c < block.cols; ++c)
        columns[c].multiply_by(Partial::normalize(row[c], 0));
    }
  };
  kernel.merge = [](void* partials, const void* later, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<Partial*>(partials)[i].multiply_by(static_cast<const Partial*>(later)[i]);
  };
  kernel.finish = [](void* results, const void* partials, std::int64_t count,
                     const ReduceContext& /*context*/) {
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<T*>(results)[i] = static_cast<const Partial*>(partials)[i].round_to_element();
    return true;
  };
  return kernel;
}();

}  // namespace

void run_prod(const Kernel<ReduceArgs>& kernel, const ReduceArgs& args) {
  std::atomic<bool> range_error = false;
  ReduceKernel monitored = static_cast<const ReduceKernel&>(kernel);
  monitored.range_error = &range_error;
  run_reduce(monitored, args);
  if (!range_error.load(std::memory_order_relaxed)) return;
  run_reduce(isComplexType(monitored.input_dtype) ? kUnboundedProdKernel<ComplexFactor>
                                                  : kUnboundedProdKernel<double>,
             args);
}

}  // namespace tenon::cpu
