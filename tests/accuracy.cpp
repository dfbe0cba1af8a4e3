// Measures each function's worst error in units in the last place, and fails above 4.
//
// Samples of both float types are compared with the C library in extended precision. With
// --exhaustive, every float32 is also compared with Tenon's float64 result.

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string>

#include "support/functions.h"
#include "support/tier.h"

namespace tenon::test {
namespace {

constexpr double kBound = 4;

/// Infinite if a NaN, an infinity or the sign of a zero is wrong.
template <class T, class Exact>
double error_in_ulps(T actual, Exact exact) {
  using Limits = std::numeric_limits<T>;
  const auto nearest = static_cast<T>(exact);
  if (std::isnan(nearest) || std::isnan(actual))
    return std::isnan(nearest) == std::isnan(actual) ? 0 : INFINITY;
  if (std::isinf(exact) || exact == 0)
    return actual == exact && std::signbit(actual) == std::signbit(exact) ? 0 : INFINITY;
  if (std::isinf(actual) && actual == nearest) return 0;
  const T binade = std::bit_cast<T>(
      std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(nearest) &
      std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(
          Limits::infinity()));
  // A result that rounded up to a power of two belongs to the binade below.
  const T scale = std::abs(exact) < binade ? binade / 2 : binade;
  return static_cast<double>(std::abs(actual - exact) /
                             std::clamp(scale, Limits::min(), Limits::max()) / Limits::epsilon());
}

struct Worst {
  double ulps = 0;
  double at = 0;
  void add(double error, double input) {
    if (error > ulps) *this = {error, input};
  }
};

template <class T>
std::vector<T> sample_inputs(int count, std::uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> inputs;
  for (const T special : {T{0}, T{1}, T{2}, T{3}, T{0.5}, Limits::infinity(), Limits::quiet_NaN(),
                          Limits::max(), Limits::min(), Limits::denorm_min()}) {
    // Seeds give the special values different periods, so that two lists pair them all.
    for (std::uint64_t repeat = 0; repeat < (seed % 2 == 0 ? 1 : 20); ++repeat)
      inputs.push_back(special);
    for (std::uint64_t repeat = 0; repeat < (seed % 2 == 0 ? 1 : 20); ++repeat)
      inputs.push_back(-special);
  }
  while (inputs.size() < 400) inputs.push_back(inputs[inputs.size() % 20]);
  std::mt19937_64 random(seed);
  while (std::ssize(inputs) < count) {
    const double unit = static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-63;
    const double choices[] = {
        unit,
        unit * 6,
        unit * 30,
        unit * Limits::max_exponent * 1.2,
        1 + std::pow(unit, 7),
        std::rint(unit * 1e4) * std::acos(0.0),
        std::ldexp(unit, static_cast<int>(random() % 40)),
        std::ldexp(unit, static_cast<int>(random() % (2 * Limits::max_exponent + 50)) -
                             Limits::max_exponent - 50)};
    inputs.push_back(static_cast<T>(choices[random() % std::size(choices)]));
  }
  return inputs;
}

/// `call` maps two tensors, and `exact` their elements.
template <class T>
Worst worst_of_samples(int count, auto call, auto exact) {
  const std::vector<T> x = sample_inputs<T>(count, 1);
  const std::vector<T> y = sample_inputs<T>(count, 2);
  const Tensor result = call(tensor(x), tensor(y));
  Worst worst;
  for (int i = 0; i < count; ++i)
    worst.add(error_in_ulps(result.const_data_ptr<T>()[i], exact(x[i], y[i])), x[i]);
  return worst;
}

Worst worst_of_every_float(const Function& function) {
  constexpr std::int64_t kChunk = 1 << 12;
  std::vector<Worst> parts(1 << 10);
  parallel_for(0, std::ssize(parts), 1, [&](std::int64_t first, std::int64_t last) {
    const Tensor inputs = empty({kChunk});
    auto* x = inputs.data_ptr<float>();
    for (std::int64_t start = first << 22; start < last << 22; start += kChunk) {
      for (std::int64_t i = 0; i < kChunk; ++i)
        x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(start + i));
      const Tensor narrow = function.call(inputs);
      const Tensor wide = function.call(inputs.to(kDouble));
      const auto* actual = narrow.const_data_ptr<float>();
      const auto* exact = wide.const_data_ptr<double>();
      for (std::int64_t i = 0; i < kChunk; ++i) {
        // Most results are the nearest float, which the samples already cover.
        if (std::bit_cast<std::uint32_t>(actual[i]) ==
            std::bit_cast<std::uint32_t>(static_cast<float>(exact[i])))
          continue;
        parts[start >> 22].add(error_in_ulps(actual[i], exact[i]), x[i]);
      }
    }
  });
  Worst worst;
  for (const Worst& part : parts) worst.add(part.ulps, part.at);
  return worst;
}

int run(bool exhaustive) {
  const int count = exhaustive ? 2000000 : 100000;
  bool within_bound = true;
  const auto report = [&](const std::string& name, auto call, auto exact, Worst known = {}) {
    Worst narrow = worst_of_samples<float>(count, call, exact);
    narrow.add(known.ulps, known.at);
    const Worst wide = worst_of_samples<double>(count, call, exact);
    std::printf("%-12s float32 %5.2f at %-16.9g float64 %5.2f at %.17g\n", name.c_str(),
                narrow.ulps, narrow.at, wide.ulps, wide.at);
    static_cast<void>(std::fflush(stdout));
    within_bound = within_bound && narrow.ulps <= kBound && wide.ulps <= kBound;
  };
  for (const Function& function : elementary_functions()) {
    report(
        function.op->name(), [&](const Tensor& x, const Tensor&) { return function.call(x); },
        [&](Real x, Real) { return function.exact(x); },
        exhaustive ? worst_of_every_float(function) : Worst{});
  }
  report(
      "atan2", [](const Tensor& x, const Tensor& y) { return atan2(x, y); },
      [](Real x, Real y) { return std::atan2(x, y); });
  report(
      "pow", [](const Tensor& x, const Tensor& y) { return pow(x, y); },
      [](Real x, Real y) { return std::pow(x, y); });
  for (const double exponent : {2.0, 3.0, -1.0, -2.0, 0.5, -0.5}) {
    report(
        "pow " + detail::text_of(Scalar(exponent)),
        [=](const Tensor& x, const Tensor&) { return pow(x, exponent); },
        [=](Real x, Real) { return std::pow(x, static_cast<Real>(exponent)); });
  }
  return within_bound ? 0 : 1;
}

}  // namespace
}  // namespace tenon::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (tenon::test::lacks_requested_tier()) return tenon::test::kSkipped;
  return tenon::test::run(argc > 1 && std::string_view(argv[1]) == "--exhaustive");
}
