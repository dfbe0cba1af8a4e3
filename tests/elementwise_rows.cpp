// The op table's rows for elementwise ops other than the four of arithmetic.

#include <tenon/extend.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "op_table.h"
#include "support/functions.h"

namespace tenon::test {

namespace {

using Elements = std::vector<Real>;
/// The exact result for one element of each input, all of `dtype`.
using Definition = std::function<Real(ScalarType dtype, const Elements& x)>;
/// The absolute error allowed, in epsilons of the math dtype.
using Bound = std::function<Real(const Elements& x, Real result)>;
using ResultDtype = ScalarType (*)(ScalarType);

bool every(ScalarType /*dtype*/) { return true; }
bool numeric(ScalarType dtype) { return dtype != kBool; }
bool integral(ScalarType dtype) { return isIntegralType(dtype, true); }
bool integer(ScalarType dtype) { return isIntegralType(dtype, false); }

ScalarType kept(ScalarType dtype) { return dtype; }
ScalarType floated(ScalarType dtype) { return isFloatingType(dtype) ? dtype : kFloat; }
ScalarType bool_to_long(ScalarType dtype) { return dtype == kBool ? kLong : dtype; }
ScalarType flag(ScalarType /*dtype*/) { return kBool; }

__int128 whole(Real value) { return static_cast<__int128>(value); }
Real wrapping_product(ScalarType dtype, Real a, Real b) {
  return wrap_integer(dtype, static_cast<__int128>(static_cast<unsigned __int128>(whole(a)) *
                                                   static_cast<unsigned __int128>(whole(b))));
}
Real four_epsilons(const Elements& /*x*/, Real result) { return 4 * std::abs(result); }

struct Spec {
  std::string name;
  const OpBase* op;
  std::size_t arity;
  bool (*accepts)(ScalarType);
  ResultDtype result;
  Definition definition;
  /// Empty for an exact op.
  Bound bound = {};
  Draw draw = Draw::Wild;
};

Expected apply(const Spec& spec, const Inputs& inputs) {
  const ScalarType result = spec.result(inputs[0].dtype);
  const ScalarType dtype = result == kBool ? inputs[0].dtype : result;
  Sizes sizes;
  for (const Values& input : inputs) sizes = reference::broadcast_sizes(sizes, input.sizes);
  Inputs full;
  for (const Values& input : inputs)
    full.push_back(reference::broadcast(convert_values(dtype, input), sizes));
  const bool inexact = spec.bound && isFloatingType(result);
  const Real epsilon = epsilon_of(toOpMathType(dtype));
  Expected expected{{result, sizes, {}}, {}};
  Elements x(inputs.size());
  for (std::size_t i = 0; i < full[0].data.size(); ++i) {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = full[k].data[i];
    const Real value = spec.definition(dtype, x);
    if (inexact)
      expected.tolerances.push_back(spec.bound(x, value) * epsilon +
                                    4 * tiniest_of(toOpMathType(dtype)));
    expected.values.data.push_back(
        inexact                  ? value
        : isFloatingType(result) ? round_float(result, round_float(toOpMathType(result), value))
                                 : wrap_integer(result, whole(value)));
  }
  return expected;
}

using Functional = Tensor (*)(const Tensors&);
using Out = void (*)(Tensor&, const Tensors&);

OpRow& add(std::vector<OpRow>& rows, const Spec& spec, Functional functional, Out out = nullptr) {
  OpRow row{spec.name,
            spec.op,
            spec.arity == 1 ? Shapes::Unary : Shapes::Binary,
            spec.arity,
            spec.accepts,
            spec.draw,
            [spec](const Inputs& in) { return apply(spec, in); },
            functional,
            out,
            {},
            {}};
  if (out != nullptr) {
    row.in_place = [out](const Tensors& in) {
      Tensor self = in[0];
      out(self, in);
    };
  }
  return rows.emplace_back(row);
}

// The functional and out forms of `name`, with these arguments.
#define CALLS(name, ...)                                      \
  [](const Tensors& in) { return tenon::name(__VA_ARGS__); }, \
      [](Tensor& out, const Tensors& in) { name##_out(out, __VA_ARGS__); }
// A definition in terms of `dtype` and the elements `x`.
#define IS(...) \
  []([[maybe_unused]] ScalarType dtype, const Elements& x) -> Real { return __VA_ARGS__; }

void add_unary_rows(std::vector<OpRow>& rows) {
  for (const Function& function : elementary_functions()) {
    const Definition definition = [exact = function.exact](ScalarType, const Elements& x) {
      return exact(x[0]);
    };
    OpRow& row =
        add(rows, {function.op->name(), function.op, 1, every, floated, definition, four_epsilons},
            nullptr);
    row.functional = [call = function.call](const Tensors& in) { return call(in[0]); };
    row.out = [call = function.out](Tensor& out, const Tensors& in) { call(out, in[0]); };
  }
  add(rows, {"abs", &ops::abs, 1, numeric, kept, IS(std::abs(x[0]))}, CALLS(abs, in[0]));
  add(
      rows,
      {"angle", &ops::angle, 1, every, floated,
       IS(x[0] < 0    ? std::numbers::pi_v<Real>
          : x[0] >= 0 ? 0
                      : x[0])},
      [](const Tensors& in) { return angle(in[0]); },
      [](Tensor& out, const Tensors& in) { angle_out(out, in[0]); });
  add(rows, {"conj", &ops::conj, 1, every, kept, IS(x[0])},
      [](const Tensors& in) { return conj(in[0]).clone(); });
  add(rows, {"sgn", &ops::sgn, 1, every, kept, IS((x[0] > 0) - (x[0] < 0))},
      [](const Tensors& in) { return sgn(in[0]); });
  const auto has_complex = [](ScalarType dtype) { return dtype == kFloat || dtype == kDouble; };
  add(rows, {"complex", &ops::complex, 2, has_complex, kept, IS(x[1])},
      [](const Tensors& in) { return imag(complex(in[0], in[1])); });
  add(rows,
      {"polar", &ops::polar, 2, has_complex, kept, IS(x[0] * std::sin(x[1])), four_epsilons,
       Draw::Moderate},
      [](const Tensors& in) { return imag(polar(in[0], in[1])); });
  add(rows, {"neg", &ops::neg, 1, numeric, kept, IS(-x[0])}, CALLS(neg, in[0]));
  add(rows, {"sign", &ops::sign, 1, every, kept, IS((x[0] > 0) - (x[0] < 0))}, CALLS(sign, in[0]));
  add(rows, {"ceil", &ops::ceil, 1, numeric, kept, IS(std::ceil(x[0]))}, CALLS(ceil, in[0]));
  add(rows, {"floor", &ops::floor, 1, numeric, kept, IS(std::floor(x[0]))}, CALLS(floor, in[0]));
  add(rows, {"round", &ops::round, 1, numeric, kept, IS(std::rint(x[0]))}, CALLS(round, in[0]));
  add(rows, {"trunc", &ops::trunc, 1, numeric, kept, IS(std::trunc(x[0]))}, CALLS(trunc, in[0]));
  add(rows,
      {"square", &ops::square, 1, every, bool_to_long,
       IS(isFloatingType(dtype) ? x[0] * x[0] : wrapping_product(dtype, x[0], x[0])),
       [](const Elements&, Real) { return 0; }},
      CALLS(square, in[0]));
  add(rows,
      {"nan_to_num", &ops::nan_to_num, 1, every, kept,
       IS(std::isnan(x[0])   ? 1
          : std::isinf(x[0]) ? (x[0] > 0 ? 2 : 3)
                             : x[0])},
      CALLS(nan_to_num, in[0], 1, 2, 3));
  rows.back().writes_part = true;
}

/// A gated activation of -infinity is its limit, which the lowest finite input also gives.
Real clamp_to_finite_below(Real x) {
  return std::max<Real>(x, std::numeric_limits<double>::lowest());
}

void add_activation_rows(std::vector<OpRow>& rows) {
  const Bound by_input = [](const Elements& x, Real) { return 4 * std::abs(x[0]); };
  add(rows, {"relu", &ops::relu, 1, numeric, kept, IS(x[0] <= 0 ? 0 : x[0])}, CALLS(relu, in[0]));
  add(rows,
      {"leaky_relu", &ops::leaky_relu, 1, isFloatingType, kept, IS(x[0] > 0 ? x[0] : x[0] / 4)},
      CALLS(leaky_relu, in[0], 0.25));
  add(rows,
      {"elu", &ops::elu, 1, isFloatingType, kept,
       IS(x[0] > 0 ? x[0] / 2 : 2 * std::expm1(x[0] / 4)), four_epsilons},
      CALLS(elu, in[0], 4, 0.5, 0.25));
  add(rows,
      {"gelu", &ops::gelu, 1, isFloatingType, kept,
       IS(clamp_to_finite_below(x[0]) * std::erfc(-x[0] / std::sqrt(2.0L)) / 2), by_input},
      CALLS(gelu, in[0]));
  add(rows,
      {"gelu_tanh", &ops::gelu_tanh, 1, isFloatingType, kept,
       IS(clamp_to_finite_below(x[0]) *
          (1 +
           std::tanh(std::sqrt(2 / std::acos(-1.0L)) * (x[0] + 0.044715L * x[0] * x[0] * x[0]))) /
          2),
       by_input},
      CALLS(gelu, in[0], "tanh"));
  add(rows,
      {"silu", &ops::silu, 1, isFloatingType, kept,
       IS(clamp_to_finite_below(x[0]) / (1 + std::exp(-x[0]))), four_epsilons},
      CALLS(silu, in[0]));
  add(rows,
      {"hardsigmoid", &ops::hardsigmoid, 1, isFloatingType, kept,
       IS(std::clamp<Real>(x[0] + 3, 0, 6) / 6), four_epsilons},
      CALLS(hardsigmoid, in[0]));
  add(rows,
      {"hardswish", &ops::hardswish, 1, isFloatingType, kept,
       IS(clamp_to_finite_below(x[0]) * std::clamp<Real>(x[0] + 3, 0, 6) / 6), four_epsilons},
      CALLS(hardswish, in[0]));
  add(rows,
      {"softplus", &ops::softplus, 1, isFloatingType, kept,
       IS(2 * x[0] > 5 ? x[0] : std::log1p(std::exp(2 * x[0])) / 2), four_epsilons},
      CALLS(softplus, in[0], 2, 5));
}

Real power(ScalarType dtype, Real base, Real exponent) {
  if (isFloatingType(dtype)) return std::pow(base, exponent);
  if (exponent < 0) return std::abs(base) == 1 ? std::pow(base, exponent) : 0;
  if (exponent == 0) return 1;
  const Real root = power(dtype, base, std::floor(exponent / 2));
  return wrapping_product(dtype, wrapping_product(dtype, root, root),
                          whole(exponent) % 2 == 1 ? base : 1);
}

Real floored_remainder(Real a, Real b) {
  const Real rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

void add_arithmetic_rows(std::vector<OpRow>& rows) {
  add(rows, {"fmod", &ops::fmod, 2, numeric, kept, IS(std::fmod(x[0], x[1]))},
      CALLS(fmod, in[0], in[1]))
      .prepare = avoid_integer_zero_divisors;
  add(rows,
      {"remainder", &ops::remainder, 2, numeric, kept, IS(floored_remainder(x[0], x[1])),
       [](const Elements&, Real result) { return std::abs(result) / 1024; }},
      CALLS(remainder, in[0], in[1]))
      .prepare = avoid_integer_zero_divisors;
  add(rows, {"pow", &ops::pow, 2, numeric, kept, IS(power(dtype, x[0], x[1])), four_epsilons},
      CALLS(pow, in[0], in[1]));
  add(rows,
      {"pow_3", &ops::pow_scalar, 1, every, bool_to_long, IS(power(dtype, x[0], 3)), four_epsilons},
      CALLS(pow, in[0], 3));
  add(rows, {"atan2", &ops::atan2, 2, every, floated, IS(std::atan2(x[0], x[1])), four_epsilons},
      CALLS(atan2, in[0], in[1]));
  add(rows,
      {"lerp", &ops::lerp, 3, isFloatingType, kept, IS(x[0] + x[2] * (x[1] - x[0])),
       [](const Elements& x, Real) { return 2 * (1 + std::abs(x[2])) * std::abs(x[1] - x[0]); },
       Draw::Moderate},
      CALLS(lerp, in[0], in[1], in[2]));
  add(rows,
      {"addcmul", &ops::addcmul, 3, numeric, kept,
       IS(isFloatingType(dtype)
              ? x[0] + 3 * x[1] * x[2]
              : wrap_integer(dtype, whole(x[0]) + 3 * whole(wrapping_product(dtype, x[1], x[2])))),
       [](const Elements& x, Real) { return std::abs(3 * x[1] * x[2]); }, Draw::Moderate},
      CALLS(addcmul, in[0], in[1], in[2], 3));
  add(rows,
      {"addcdiv", &ops::addcdiv, 3, isFloatingType, kept, IS(x[0] + 3 * x[1] / x[2]),
       [](const Elements& x, Real) { return std::abs(3 * x[1] / x[2]); }, Draw::Moderate},
      CALLS(addcdiv, in[0], in[1], in[2], 3));
  add(rows,
      {"squared_error", &ops::squared_error, 2, isFloatingType, kept,
       IS((x[0] - x[1]) * (x[0] - x[1])), four_epsilons},
      CALLS(mse_loss, in[0], in[1], Reduction::None));
}

void add_compare_rows(std::vector<OpRow>& rows) {
  add(rows, {"eq", &ops::eq, 2, every, flag, IS(x[0] == x[1])}, CALLS(eq, in[0], in[1]));
  add(rows, {"ne", &ops::ne, 2, every, flag, IS(x[0] != x[1])}, CALLS(ne, in[0], in[1]));
  add(rows, {"lt", &ops::lt, 2, every, flag, IS(x[0] < x[1])}, CALLS(lt, in[0], in[1]));
  add(rows, {"le", &ops::le, 2, every, flag, IS(x[0] <= x[1])}, CALLS(le, in[0], in[1]));
  add(rows, {"gt", &ops::gt, 2, every, flag, IS(x[0] > x[1])}, CALLS(gt, in[0], in[1]));
  add(rows, {"ge", &ops::ge, 2, every, flag, IS(x[0] >= x[1])}, CALLS(ge, in[0], in[1]));
  add(rows, {"lt_scalar", &ops::lt, 1, every, flag, IS(x[0] < 0.5)}, CALLS(lt, in[0], 0.5));
  add(rows, {"isnan", &ops::isnan, 1, every, flag, IS(std::isnan(x[0]))},
      [](const Tensors& in) { return isnan(in[0]); });
  add(rows, {"isinf", &ops::isinf, 1, every, flag, IS(std::isinf(x[0]))},
      [](const Tensors& in) { return isinf(in[0]); });
  add(rows, {"isfinite", &ops::isfinite, 1, every, flag, IS(std::isfinite(x[0]))},
      [](const Tensors& in) { return isfinite(in[0]); });
  add(rows,
      {"isclose", &ops::isclose, 2, every, flag,
       IS(x[0] == x[1] || (std::isnan(x[0]) && std::isnan(x[1])) ||
          (std::isfinite(x[0] - x[1]) && std::abs(x[0] - x[1]) <= 0.37L + 0.29L * std::abs(x[1])))},
      [](const Tensors& in) { return isclose(in[0], in[1], 0.29, 0.37, true); });
}

Real shifted(ScalarType dtype, Real value, Real count, bool left) {
  const int places = count < 0 || count >= 8 * item_bytes(dtype) ? 64 : static_cast<int>(count);
  return left ? wrap_integer(dtype, whole(value) << places)
              : static_cast<Real>(whole(value) >> places);
}

void add_logical_rows(std::vector<OpRow>& rows) {
  add(rows, {"logical_not", &ops::logical_not, 1, every, flag, IS(x[0] == 0)},
      CALLS(logical_not, in[0]));
  add(rows, {"logical_and", &ops::logical_and, 2, every, flag, IS(x[0] != 0 && x[1] != 0)},
      CALLS(logical_and, in[0], in[1]));
  add(rows, {"logical_or", &ops::logical_or, 2, every, flag, IS(x[0] != 0 || x[1] != 0)},
      CALLS(logical_or, in[0], in[1]));
  add(rows, {"logical_xor", &ops::logical_xor, 2, every, flag, IS((x[0] != 0) != (x[1] != 0))},
      CALLS(logical_xor, in[0], in[1]));
  add(rows,
      {"bitwise_not", &ops::bitwise_not, 1, integral, kept,
       IS(dtype == kBool ? 1 - x[0] : wrap_integer(dtype, ~whole(x[0])))},
      CALLS(bitwise_not, in[0]));
  add(rows, {"bitwise_and", &ops::bitwise_and, 2, integral, kept, IS(whole(x[0]) & whole(x[1]))},
      CALLS(bitwise_and, in[0], in[1]));
  add(rows, {"bitwise_or", &ops::bitwise_or, 2, integral, kept, IS(whole(x[0]) | whole(x[1]))},
      CALLS(bitwise_or, in[0], in[1]));
  add(rows, {"bitwise_xor", &ops::bitwise_xor, 2, integral, kept, IS(whole(x[0]) ^ whole(x[1]))},
      CALLS(bitwise_xor, in[0], in[1]));
  add(rows,
      {"left_shift", &ops::bitwise_left_shift, 2, integer, kept,
       IS(shifted(dtype, x[0], x[1], true))},
      CALLS(bitwise_left_shift, in[0], in[1]));
  add(rows,
      {"right_shift", &ops::bitwise_right_shift, 2, integer, kept,
       IS(shifted(dtype, x[0], x[1], false))},
      CALLS(bitwise_right_shift, in[0], in[1]));
}

Real larger(Real a, Real b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a > b || (a == b && !std::signbit(a)) ? a : b;
}
Real smaller(Real a, Real b) { return -larger(-a, -b); }

void add_select_rows(std::vector<OpRow>& rows) {
  add(rows, {"maximum", &ops::maximum, 2, every, kept, IS(larger(x[0], x[1]))},
      CALLS(maximum, in[0], in[1]));
  add(rows, {"minimum", &ops::minimum, 2, every, kept, IS(smaller(x[0], x[1]))},
      CALLS(minimum, in[0], in[1]));
  add(rows, {"clamp", &ops::clamp, 3, numeric, kept, IS(smaller(larger(x[0], x[1]), x[2]))},
      CALLS(clamp, in[0], in[1], in[2]));
  add(rows, {"hardtanh", &ops::clamp, 1, numeric, kept, IS(smaller(larger(x[0], 0), 3))},
      CALLS(hardtanh, in[0], 0, 3));
  add(rows, {"where", &ops::where, 3, every, kept, IS(x[2] > 0 ? x[0] : x[1])},
      CALLS(where, in[2] > 0, in[0], in[1]));
  add(rows, {"masked_fill", &ops::where, 2, every, kept, IS(x[1] > 0 ? 1 : x[0])},
      CALLS(masked_fill, in[0], in[1] > 0, 1));
}

}  // namespace

void add_elementwise_rows(std::vector<OpRow>& rows) {
  add_unary_rows(rows);
  add_activation_rows(rows);
  add_arithmetic_rows(rows);
  add_compare_rows(rows);
  add_logical_rows(rows);
  add_select_rows(rows);
}

}  // namespace tenon::test
