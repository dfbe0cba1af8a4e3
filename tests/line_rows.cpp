// Rows for ops that map each line along some dims to a number, or to a new line.

#include <tenon/extend.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "op_table.h"
#include "support/split.h"

namespace tenon::test {

namespace {

using Line = std::vector<Real>;

struct Bounded {
  Real value;
  /// In units of float32's epsilon, which shrink with the dtype's. Negative for an exact value.
  Real error = -1;
};
using LineFunction = std::function<std::vector<Bounded>(const Line& line, ScalarType dtype)>;

/// A sum may be off by 1e-6 of its terms.
constexpr Real kSumEpsilons = 1e-6 / 0x1p-23;

/// Applies `function` to each line along `dim`, or to all elements. Its results replace the line.
Expected map_lines(const Values& x, std::optional<std::int64_t> dim, ScalarType result,
                   std::optional<std::int64_t> length, const LineFunction& function) {
  const Split in = dim ? Split(x.sizes, {*dim}) : split_range(x.sizes, 0, -1);
  Sizes sizes = length ? in.kept_sizes : x.sizes;
  if (length && dim && !sizes.empty()) sizes[wrapped(*dim, sizes)] = *length;
  const Split out = dim ? Split(sizes, {*dim}) : split_range(sizes, 0, -1);
  Expected expected{{result, sizes, Line(count_of(sizes))}, Line(count_of(sizes))};
  bool exact = true;
  for (std::size_t i = 0; i < in.outer.size(); ++i) {
    Line line;
    for (const std::int64_t inner : in.inner) line.push_back(x.data[in.outer[i] + inner]);
    const std::vector<Bounded> results = function(line, x.dtype);
    for (std::size_t j = 0; j < out.inner.size(); ++j) {
      expected.values.data[out.outer[i] + out.inner[j]] = results[j].value;
      expected.tolerances[out.outer[i] + out.inner[j]] =
          results[j].error * epsilon_of(toOpMathType(result));
      exact = exact && results[j].error < 0;
    }
  }
  if (exact) expected.tolerances.clear();
  return expected;
}

ScalarType same_dtype(ScalarType dtype) { return dtype; }
ScalarType total_dtype(ScalarType dtype) { return isFloatingType(dtype) ? dtype : kLong; }
ScalarType float_dtype(ScalarType dtype) { return isFloatingType(dtype) ? dtype : kFloat; }
ScalarType position_dtype(ScalarType /*dtype*/) { return kLong; }
ScalarType truth_dtype(ScalarType dtype) { return dtype == kByte ? kByte : kBool; }

struct LineOp {
  std::string name;
  const OpBase* op;
  bool (*accepts)(ScalarType);
  ScalarType (*result)(ScalarType);
  Draw draw;
  bool needs_elements = false;
  /// The length of a result's line, from the input's. Null if they are equal.
  std::int64_t (*length)(std::int64_t) = [](std::int64_t) { return std::int64_t{1}; };
  std::function<void(Inputs&)> prepare = {};
};

/// Adds rows along the first and the last dim. `call(x, dim)` keeps the dim.
template <class Call, class Out>
void add_along_dims(std::vector<OpRow>& rows, const LineOp& op, const LineFunction& function,
                    Call call, Out out) {
  for (const std::int64_t dim : {0, -1}) {
    OpRow row{op.name + (dim == 0 ? "_first" : "_last"),
              op.op,
              Shapes::Reduction,
              1,
              op.accepts,
              op.draw,
              [=](const Inputs& in) {
                const Sizes& sizes = in[0].sizes;
                std::optional<std::int64_t> length;
                if (op.length != nullptr)
                  length = op.length(sizes.empty() ? 1 : sizes[wrapped(dim, sizes)]);
                return map_lines(in[0], dim, op.result(in[0].dtype), length, function);
              },
              [=](const Tensors& in) { return call(in[0], dim); },
              {},
              {},
              op.prepare,
              op.needs_elements};
    if constexpr (!std::is_null_pointer_v<Out>)
      row.out = [=](Tensor& result, const Tensors& in) { out(result, in[0], dim); };
    rows.push_back(row);
  }
}

/// Adds a row over all dims. `call(x)` keeps them.
template <class Call>
void add_over_all(std::vector<OpRow>& rows, const LineOp& op, const LineFunction& function,
                  Call call) {
  rows.push_back({op.name + "_all",
                  op.op,
                  Shapes::Reduction,
                  1,
                  op.accepts,
                  op.draw,
                  [=](const Inputs& in) {
                    return map_lines(in[0], std::nullopt, op.result(in[0].dtype), 1, function);
                  },
                  [=](const Tensors& in) { return call(in[0]); },
                  {},
                  {},
                  op.prepare,
                  op.needs_elements});
}

// The functional and out forms of `name`, on `x` and the arguments, which may name `dim`.
#define FORMS(name, ...)                                                         \
  [](const Tensor& x, std::int64_t dim) { return tenon::name(x, __VA_ARGS__); }, \
      [](Tensor& out, const Tensor& x, std::int64_t dim) { name##_out(out, x, __VA_ARGS__); }
// One result of an op that has two.
#define RESULT(which, name, ...)                                                                  \
  [](const Tensor& x, std::int64_t dim) { return std::get<which>(tenon::name(x, __VA_ARGS__)); }, \
      nullptr

LineFunction to_number(const std::function<Bounded(const Line&, ScalarType)>& function) {
  return [=](const Line& line, ScalarType dtype) { return std::vector{function(line, dtype)}; };
}

Real total_of(const Line& line, const std::function<Real(Real)>& term) {
  Real total = 0;
  for (const Real x : line) total += term(x);
  return total;
}
Real magnitude(Real x) { return std::abs(x); }

/// Running sums or products.
std::vector<Bounded> scan(const Line& line, ScalarType dtype, bool multiplies) {
  std::vector<Bounded> results;
  Real total = multiplies ? 1 : 0;
  Real size = 0;
  auto integer = static_cast<unsigned __int128>(total);
  for (const Real x : line) {
    if (!isFloatingType(dtype)) {
      const auto term = static_cast<unsigned __int128>(static_cast<__int128>(x));
      integer = multiplies ? integer * term : integer + term;
      results.push_back({wrap_integer(kLong, static_cast<__int128>(integer))});
      continue;
    }
    total = multiplies ? total * x : total + x;
    size = multiplies ? std::abs(total) : size + std::abs(x);
    // Each step rounds in float64.
    results.push_back(
        {total, size * std::ssize(results) * (dtype == kDouble ? 0.5 : 0x1p-30) + size / 2});
  }
  return results;
}

/// Odd integers, and floats near 1, so that long products stay in range and tell.
void tame_factors(Inputs& inputs) {
  const ScalarType dtype = inputs[0].dtype;
  for (Real& x : inputs[0].data) {
    if (dtype == kBool) continue;
    x = isFloatingType(dtype)  ? round_float(dtype, std::copysign(1 + (std::abs(x) - 2) / 64, x))
        : std::fmod(x, 2) == 0 ? x + 1
                               : x;
  }
}

void add_totals(std::vector<OpRow>& rows) {
  LineOp product{"prod", &ops::prod, any_dtype, total_dtype, Draw::Moderate};
  product.prepare = tame_factors;
  add_along_dims(rows, product, to_number([](const Line& line, ScalarType dtype) -> Bounded {
                   const Real value = line.empty() ? 1 : scan(line, dtype, true).back().value;
                   return {value,
                           isFloatingType(dtype) ? std::abs(value) * std::ssize(line) / 2 : -1};
                 }),
                 FORMS(prod, dim, true));
  add_along_dims(
      rows, {"cumsum", &ops::cumsum, any_dtype, total_dtype, Draw::Moderate, false, nullptr},
      [](const Line& line, ScalarType dtype) { return scan(line, dtype, false); },
      FORMS(cumsum, dim));
  add_along_dims(
      rows,
      {"cumprod", &ops::cumprod, any_dtype, total_dtype, Draw::Moderate, false, nullptr,
       tame_factors},
      [](const Line& line, ScalarType dtype) { return scan(line, dtype, true); },
      FORMS(cumprod, dim));

  // Makes all elements but a few alike, so that long lines give both answers.
  const auto mostly = [](Real usual) {
    return [usual](Inputs& inputs) {
      Line& data = inputs[0].data;
      for (std::size_t i = 0; i < data.size(); ++i)
        data[i] = (i * 2654435761U + data.size()) % 97 == 0 ? data[i] : usual;
    };
  };
  LineOp some{"any", &ops::any, any_dtype, truth_dtype, Draw::Wild};
  some.prepare = mostly(0);
  add_along_dims(
      rows, some, to_number([](const Line& line, ScalarType) {
        return Bounded{std::count(line.begin(), line.end(), 0) < std::ssize(line) ? 1.0L : 0};
      }),
      FORMS(any, dim, true));
  LineOp every{"all", &ops::all, any_dtype, truth_dtype, Draw::Wild};
  every.prepare = mostly(1);
  add_along_dims(rows, every, to_number([](const Line& line, ScalarType) {
                   return Bounded{std::count(line.begin(), line.end(), 0) == 0 ? 1.0L : 0};
                 }),
                 FORMS(all, dim, true));
}

Real variance_of(const Line& line, Real correction) {
  const Real mean = total_of(line, [](Real x) { return x; }) / std::ssize(line);
  // The mean's own rounding matters when the values differ only in their last bits.
  const Real rest = total_of(line, [&](Real x) { return x - mean; }) / std::ssize(line);
  return total_of(line, [&](Real x) { return (x - mean - rest) * (x - mean - rest); }) /
         std::max<Real>(std::ssize(line) - correction, 0);
}

Real log_sum_exp(const Line& line) {
  const Real peak = line.empty() ? 0 : *std::max_element(line.begin(), line.end());
  return peak + std::log(total_of(line, [&](Real x) { return std::exp(x - peak); }));
}

void add_statistics(std::vector<OpRow>& rows) {
  const auto floats = [](const char* name, const OpBase* op) {
    return LineOp{name, op, isFloatingType, same_dtype, Draw::Moderate};
  };
  const auto relative = [](const std::function<Real(const Line&)>& function) {
    return to_number([=](const Line& line, ScalarType) {
      const Real value = function(line);
      return Bounded{value, std::isfinite(value) ? value * kSumEpsilons : 0};
    });
  };
  const LineFunction mean_of = to_number([](const Line& line, ScalarType) {
    const Real count = std::ssize(line);
    return Bounded{total_of(line, [](Real x) { return x; }) / count,
                   total_of(line, magnitude) / count * kSumEpsilons};
  });
  add_along_dims(rows, floats("mean", &ops::mean), mean_of, FORMS(mean, dim, true));
  const LineFunction variance = relative([](const Line& line) { return variance_of(line, 1); });
  add_along_dims(rows, floats("var", &ops::var), variance, FORMS(var, dim, true, true));
  add_over_all(rows, floats("var", &ops::var), variance,
               [](const Tensor& x) { return x.var({}, 1, true); });
  add_along_dims(rows, floats("std", &ops::stddev),
                 relative([](const Line& line) { return std::sqrt(variance_of(line, 0)); }),
                 FORMS(std, dim, 0, true));
  const auto norm_of = [&](Real p) {
    return relative([p](const Line& line) {
      return std::pow(total_of(line,
                               [p](Real x) {
                                 return p == 1 ? std::abs(x) : p == 2 ? x * x : std::abs(x * x * x);
                               }),
                      1 / p);
    });
  };
  add_along_dims(rows, floats("norm1", &ops::norm1), norm_of(1), FORMS(norm, 1, dim, true));
  add_along_dims(rows, floats("norm2", &ops::norm2), norm_of(2), FORMS(norm, 2, dim, true));
  add_over_all(rows, floats("norm3", nullptr), norm_of(3),
               [](const Tensor& x) { return x.norm(3, {}, true); });
  add_along_dims(
      rows, {"logsumexp", &ops::logsumexp, any_dtype, float_dtype, Draw::Moderate},
      to_number([](const Line& line, ScalarType dtype) {
        const Real value = log_sum_exp(line);
        return Bounded{
            value, kSumEpsilons + (isFloatingType(dtype) || line.empty() ? 0 : std::abs(value))};
      }),
      FORMS(logsumexp, dim, true));
  add_along_dims(
      rows,
      {"log_softmax", &ops::log_softmax, isFloatingType, same_dtype, Draw::Moderate, false,
       nullptr},
      [](const Line& line, ScalarType) {
        const Real total = log_sum_exp(line);
        std::vector<Bounded> results;
        for (const Real x : line)
          results.push_back({x - total, kSumEpsilons + 2 * std::abs(x - total)});
        return results;
      },
      FORMS(log_softmax, dim));
  add_along_dims(
      rows,
      {"log_softmax_grad", &ops::log_softmax_grad, isFloatingType, same_dtype, Draw::Moderate,
       false, nullptr},
      [](const Line& line, ScalarType) {
        const Real total = total_of(line, [](Real x) { return x; });
        const Real size = total_of(line, magnitude);
        std::vector<Bounded> results;
        for (const Real x : line)
          results.push_back(
              {x - std::exp(-x) * total, (std::abs(x) + std::exp(-x) * size) * kSumEpsilons});
        return results;
      },
      [](const Tensor& x, std::int64_t dim) {
        return log_softmax_grad(x, x.dtype() == kBool ? x : -x, dim);
      },
      nullptr);
}

/// NaN is the largest value.
bool precedes(Real a, Real b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

std::vector<std::size_t> stable_order(const Line& line, bool descending) {
  std::vector<std::size_t> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    if (!precedes(line[a], line[b]) && !precedes(line[b], line[a])) return a < b;
    return descending ? precedes(line[b], line[a]) : precedes(line[a], line[b]);
  });
  return order;
}

using Chooser = std::function<std::vector<std::size_t>(const Line&)>;

LineFunction positions_by(const Chooser& choose) {
  return [=](const Line& line, ScalarType) {
    std::vector<Bounded> results;
    for (const std::size_t i : choose(line)) results.push_back({static_cast<Real>(i)});
    return results;
  };
}
LineFunction values_by(const Chooser& choose) {
  return [=](const Line& line, ScalarType) {
    std::vector<Bounded> results;
    for (const std::size_t i : choose(line)) results.push_back({line[i]});
    return results;
  };
}

/// The first NaN if there is one, else what `choose` gives.
Chooser nan_or(const std::function<std::size_t(const Line&)>& choose) {
  return [=](const Line& line) {
    const auto nan = std::find_if(line.begin(), line.end(), [](Real x) { return std::isnan(x); });
    return std::vector<std::size_t>{nan != line.end() ? nan - line.begin() : choose(line)};
  };
}

/// Wild inputs have so many NaNs and extremes that long lines would all give the same answer.
void thin_out_wild_values(Inputs& inputs) {
  Line& data = inputs[0].data;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (!std::isfinite(data[i]) && i % 31 != 7) data[i] = 0;
  }
}

void add_orders(std::vector<OpRow>& rows) {
  const auto choosing = [](const char* name, const OpBase* op, ScalarType (*result)(ScalarType),
                           bool (*accepts)(ScalarType) = any_dtype) {
    LineOp row{name, op, accepts, result, Draw::Wild, true};
    row.prepare = thin_out_wild_values;
    return row;
  };
  const Chooser largest = nan_or(
      [](const Line& line) { return std::max_element(line.begin(), line.end()) - line.begin(); });
  const Chooser smallest = nan_or(
      [](const Line& line) { return std::min_element(line.begin(), line.end()) - line.begin(); });
  // Among zeros, +0 is the larger.
  const auto extreme = [](const Chooser& choose, bool negative_zero) {
    return to_number([=](const Line& line, ScalarType) {
      Real value = line[choose(line)[0]];
      for (const Real x : line)
        value = value == 0 && x == 0 && std::signbit(x) == negative_zero ? x : value;
      return Bounded{value};
    });
  };
  add_along_dims(rows, choosing("amax", &ops::amax, same_dtype), extreme(largest, false),
                 FORMS(amax, dim, true));
  add_along_dims(rows, choosing("amin", &ops::amin, same_dtype), extreme(smallest, true),
                 FORMS(amin, dim, true));
  add_along_dims(rows, choosing("argmax", &ops::argmax, position_dtype, not_bool),
                 positions_by(largest), FORMS(argmax, dim, true));
  add_along_dims(rows, choosing("argmin", &ops::argmin, position_dtype, not_bool),
                 positions_by(smallest), FORMS(argmin, dim, true));
  add_over_all(rows, choosing("argmin", &ops::argmin, position_dtype, not_bool),
               positions_by(smallest),
               [](const Tensor& x) { return x.argmin(std::nullopt, true); });
  add_along_dims(rows, choosing("max", nullptr, same_dtype), values_by(largest),
                 RESULT(0, max, dim, true));

  const Chooser middle =
      nan_or([](const Line& line) { return stable_order(line, false)[(line.size() - 1) / 2]; });
  add_along_dims(rows, choosing("median", &ops::median, position_dtype, not_bool),
                 positions_by(middle), RESULT(1, median, dim, true));
  add_along_dims(rows, {"sort", &ops::sort, any_dtype, same_dtype, Draw::Wild, false, nullptr},
                 values_by([](const Line& line) { return stable_order(line, false); }),
                 RESULT(0, sort, dim));
  const Chooser descending = [](const Line& line) { return stable_order(line, true); };
  add_along_dims(
      rows, {"argsort", &ops::sort, any_dtype, position_dtype, Draw::Wild, false, nullptr},
      positions_by(descending),
      [](const Tensor& x, std::int64_t dim) { return x.argsort(dim, true); }, nullptr);
  LineOp top = choosing("topk", &ops::sort, position_dtype, not_bool);
  top.length = [](std::int64_t size) { return (size + 6) / 7; };
  add_along_dims(rows, top, positions_by(descending),
                 RESULT(1, topk, x.dim() == 0 ? 1 : (x.size(dim) + 6) / 7, dim));
}

/// Rows for ops on a whole tensor and its own rows.
void add_comparisons_of_rows(std::vector<OpRow>& rows) {
  for (const bool right : {false, true}) {
    add_along_dims(
        rows,
        {right ? "searchsorted_right" : "searchsorted", &ops::searchsorted, not_bool,
         position_dtype, Draw::Wild, false, nullptr},
        [right](const Line& line, ScalarType) {
          Line sorted = line;
          std::sort(sorted.begin(), sorted.end(), precedes);
          std::vector<Bounded> results;
          for (const Real x : line) {
            const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), x, precedes);
            results.push_back({static_cast<Real>((right ? last : first) - sorted.begin())});
          }
          return results;
        },
        [right](const Tensor& x, std::int64_t dim) {
          const Tensor lines = x.dim() == 0 ? x.unsqueeze(0) : x.transpose(dim, -1);
          return searchsorted(std::get<0>(lines.sort()), lines, false, right)
              .transpose(dim, -1)
              .reshape(x.sizes());
        },
        nullptr);
  }
  OpRow distinct{"unique_dim",
                 &ops::sort_lines,
                 Shapes::Reduction,
                 1,
                 any_dtype,
                 Draw::Wild,
                 [](const Inputs& in) {
                   const Split split(in[0].sizes, {-1});
                   const auto comes_first = [](const Line& a, const Line& b) {
                     return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                                         precedes);
                   };
                   std::multiset<Line, decltype(comes_first)> sorted;
                   for (const std::int64_t outer : split.outer)
                     sorted.emplace(&in[0].data[outer], &in[0].data[outer] + split.inner.size());
                   std::vector<Line> lines(sorted.begin(), sorted.end());
                   lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
                   Values values{in[0].dtype, {std::ssize(lines), std::ssize(split.inner)}, {}};
                   for (const Line& line : lines)
                     values.data.insert(values.data.end(), line.begin(), line.end());
                   return Expected{values, {}};
                 },
                 [](const Tensors& in) {
                   return std::get<0>(
                       unique_dim(in[0].reshape({-1, in[0].dim() == 0 ? 1 : in[0].size(-1)}), 0));
                 },
                 {},
                 {},
                 {},
                 true,
                 true};
  rows.push_back(distinct);
}

}  // namespace

void add_line_rows(std::vector<OpRow>& rows) {
  add_totals(rows);
  add_statistics(rows);
  add_orders(rows);
  add_comparisons_of_rows(rows);
}

}  // namespace tenon::test
