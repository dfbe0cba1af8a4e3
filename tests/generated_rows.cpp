// Rows for ops that make a tensor like their input from its sizes alone.

#include <tenon/extend.h>

#include <cmath>
#include <numbers>

#include "op_table.h"
#include "support/philox.h"

namespace tenon::test {

namespace {

constexpr std::uint64_t kSeed = 0x0123456789abcdef;
constexpr std::uint64_t kOffset = 0x100000003;

Generator seeded() {
  const Generator generator(kSeed);
  generator.set_offset(kOffset);
  return generator;
}

std::uint64_t word(std::uint64_t number) { return stream_word(kSeed, kOffset, number); }
/// The bits that element `i` takes.
std::uint64_t bits_for(ScalarType dtype, std::uint64_t i) {
  return dtype == kDouble ? word(i) : word(i / 2) >> (i % 2 * 32) & 0xffffffff;
}
Real fraction_for(ScalarType dtype, std::uint64_t i) {
  return dtype == kDouble ? (bits_for(dtype, i) >> 12U) * 0x1p-52L
                          : (bits_for(dtype, i) >> 8U) * 0x1p-24L;
}

Real normal_for(ScalarType dtype, std::uint64_t i) {
  const std::uint64_t half = dtype == kDouble ? 16 : 32;
  const std::uint64_t first = i / half % 2 == 0 ? i : i - half;
  const Real unit = dtype == kDouble
                        ? 1 - fraction_for(dtype, first)
                        : (static_cast<float>(bits_for(dtype, first) >> 1U) + 0.5F) * 0x1p-31L;
  const Real angle = 2 * std::numbers::pi_v<Real> * fraction_for(dtype, first + half);
  return std::sqrt(-2 * std::log(unit)) * (i == first ? std::cos(angle) : std::sin(angle));
}

/// `value(dtype, i, count)` is within `epsilons` of each element that `fill` gives a tensor.
template <class Value, class Fill>
void add_filled(std::vector<OpRow>& rows, const char* name, const OpBase* op,
                bool (*accepts)(ScalarType), Real epsilons, Value value, Fill fill) {
  rows.push_back({name,
                  op,
                  Shapes::Unary,
                  1,
                  accepts,
                  Draw::Moderate,
                  [=](const Inputs& in) {
                    Expected expected{in[0], {}};
                    const std::int64_t count = std::ssize(in[0].data);
                    for (std::int64_t i = 0; i < count; ++i)
                      expected.values.data[i] = value(in[0].dtype, i, count);
                    if (isFloatingType(in[0].dtype))
                      expected.tolerances.assign(count,
                                                 epsilons * epsilon_of(toOpMathType(in[0].dtype)));
                    return expected;
                  },
                  [=](const Tensors& in) { return fill(empty_like(in[0])); },
                  {},
                  [=](const Tensors& in) { fill(in[0]); },
                  {}});
}

bool holds_any_count(ScalarType dtype) {
  return isIntegralType(dtype, false) && elementSize(dtype) >= 4;
}

}  // namespace

void add_generated_rows(std::vector<OpRow>& rows) {
  add_filled(
      rows, "arange", &ops::arange, not_bool, 1,
      [](ScalarType dtype, std::int64_t i, std::int64_t) {
        return convert_value(dtype, kDouble, 100 - i * 0x1p-10L);
      },
      [](const Tensor& x) {
        return x.copy_(
            arange(100, 100 - x.numel() * 0x1p-10, -0x1p-10, x.options()).view(x.sizes()));
      });
  add_filled(
      rows, "linspace", &ops::linspace, not_bool, 8,
      [](ScalarType dtype, std::int64_t i, std::int64_t count) {
        const std::int64_t gaps = std::max<std::int64_t>(count - 1, 1);
        // An integer dtype truncates the ends to 1 and 4.
        return isFloatingType(dtype) ? 1.1L + std::numbers::pi_v<Real> * i / gaps
                                     : std::trunc(1 + 3.0L * i / gaps);
      },
      [](const Tensor& x) {
        return x.copy_(
            linspace(1.1, 1.1 + std::numbers::pi, x.numel(), x.options()).view(x.sizes()));
      });
  add_filled(
      rows, "uniform", &ops::uniform, isFloatingType, 2,
      [](ScalarType dtype, std::int64_t i, std::int64_t) {
        return std::min(-1 + 3 * fraction_for(dtype, i), 2 - epsilon_of(dtype));
      },
      [](const Tensor& x) { return x.uniform_(-1, 2, seeded()); });
  add_filled(
      rows, "normal", &ops::normal, isFloatingType, 32,
      [](ScalarType dtype, std::int64_t i, std::int64_t) { return 1 + 2 * normal_for(dtype, i); },
      [](const Tensor& x) { return x.normal_(1, 2, seeded()); });
  add_filled(
      rows, "randint", &ops::randint, not_bool, 0,
      [](ScalarType, std::int64_t i, std::int64_t) {
        return 5 + std::floor(word(i) * 0x1p-64L * 97);
      },
      [](const Tensor& x) { return x.random_(5, 102, seeded()); });

  rows.push_back(
      {"randperm",
       &ops::randperm,
       Shapes::Unary,
       1,
       any_dtype,
       Draw::Moderate,
       [](const Inputs& in) {
         Values values{
             holds_any_count(in[0].dtype) ? in[0].dtype : kLong, {std::ssize(in[0].data)}, {}};
         for (std::uint64_t i = 0; i < in[0].data.size(); ++i) {
           values.data.push_back(i);
           std::swap(values.data[i],
                     values.data[static_cast<unsigned __int128>(word(i)) * (i + 1) >> 64U]);
         }
         return Expected{values, {}};
       },
       [](const Tensors& in) {
         const Tensor like = empty_like(in[0]);
         return randperm(
             like.numel(), seeded(),
             like.options().dtype(holds_any_count(like.dtype()) ? like.dtype() : kLong));
       },
       {},
       {},
       {}});
}

}  // namespace tenon::test
