#include "reference.h"

#include <algorithm>
#include <cmath>

#include "split.h"

namespace tenon::test::reference {

namespace {

/// Unsigned, so that it wraps.
using Wide = unsigned __int128;

ScalarType math_of(ScalarType dtype) {
  return dtype == kHalf || dtype == kBFloat16 ? kFloat : dtype;
}
Wide wide(Real value) { return static_cast<Wide>(static_cast<__int128>(value)); }

/// Python's `a // b`.
template <class T>
T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const Real remainder = std::fmod(static_cast<Real>(a), static_cast<Real>(b));
  Real quotient = std::rint((a - remainder) / b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) quotient -= 1;
  return quotient == 0 ? std::copysign(T{0}, a / b) : static_cast<T>(quotient);
}

template <class T>
Real apply_float(Arithmetic op, T a, T b) {
  switch (op) {
    case Arithmetic::Add: return a + b;
    case Arithmetic::Sub: return a - b;
    case Arithmetic::Mul: return a * b;
    case Arithmetic::Div: return a / b;
    case Arithmetic::DivTrunc: return std::trunc(a / b);
    default: return floor_divide(a, b);
  }
}

__int128 apply_integer(Arithmetic op, __int128 a, __int128 b) {
  switch (op) {
    case Arithmetic::Add: return a + b;
    case Arithmetic::Sub: return a - b;
    case Arithmetic::Mul: return static_cast<__int128>(static_cast<Wide>(a) * static_cast<Wide>(b));
    case Arithmetic::DivTrunc: return a / b;
    default: return (a - (a % b + b) % b) / b;
  }
}

/// Sums of products, exact for integers, with an error bound for floats.
class Accumulator {
 public:
  explicit Accumulator(ScalarType dtype) : dtype_(dtype), floating_(isFloatingType(dtype)) {}

  void add(Real a, Real b) {
    if (floating_) {
      sum_ += a * b;
      magnitude_ += std::abs(a * b);
    } else {
      integer_ += wide(a) * wide(b);
    }
  }

  /// `float32_error` is relative to the terms' total size, and scales with the dtype's precision.
  void append_to(Expected& expected, Real float32_error) const {
    if (!floating_) {
      expected.values.data.push_back(wrap_integer(dtype_, static_cast<__int128>(integer_)));
      return;
    }
    expected.values.data.push_back(sum_);
    expected.tolerances.push_back(magnitude_ * float32_error * epsilon_of(math_of(dtype_)) /
                                  epsilon_of(kFloat));
  }

 private:
  ScalarType dtype_;
  bool floating_;
  Real sum_ = 0;
  Real magnitude_ = 0;
  Wide integer_ = 0;
};

constexpr Real kSumError = 1e-6;
constexpr Real kDotError = 1e-5;

}  // namespace

Values scalar(ScalarType dtype, Real value) {
  return {isFloatingType(dtype) ? kDouble : dtype, {}, {value}};
}

Sizes broadcast_sizes(Sizes a, Sizes b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (std::size_t d = 0; d < a.size(); ++d) a[d] = a[d] == 1 ? b[d] : a[d];
  return a;
}

Values broadcast(const Values& values, const Sizes& sizes) {
  Sizes own = values.sizes;
  own.insert(own.begin(), sizes.size() - own.size(), 1);
  Sizes strides = row_major(own);
  for (std::size_t d = 0; d < own.size(); ++d) strides[d] *= own[d] == 1 ? 0 : 1;
  Values result{values.dtype, sizes, {}};
  for (const std::int64_t offset : offsets_of(sizes, strides))
    result.data.push_back(values.data[offset]);
  return result;
}

Expected arithmetic(Arithmetic op, const Values& a, const Values& b, ScalarType result, int alpha) {
  const Sizes sizes = broadcast_sizes(a.sizes, b.sizes);
  const ScalarType math = math_of(result);
  const std::vector<Real> left = broadcast(convert_values(math, a), sizes).data;
  const std::vector<Real> right = broadcast(convert_values(math, b), sizes).data;
  Expected expected{{result, sizes, {}}, {}};
  for (std::size_t i = 0; i < left.size(); ++i) {
    Real value = 0;
    if (!isFloatingType(result)) {
      value = wrap_integer(result, apply_integer(op, static_cast<__int128>(left[i]),
                                                 static_cast<__int128>(right[i]) * alpha));
    } else if (alpha != 1) {
      // The multiplication may or may not be fused.
      value = apply_float(op, left[i], right[i] * alpha);
      expected.tolerances.push_back(std::abs(right[i] * alpha) * epsilon_of(math));
    } else if (math == kFloat) {
      value = round_float(
          result, apply_float(op, static_cast<float>(left[i]), static_cast<float>(right[i])));
    } else {
      value = apply_float(op, static_cast<double>(left[i]), static_cast<double>(right[i]));
    }
    expected.values.data.push_back(value);
  }
  return expected;
}

Expected sum(const Values& values, const Sizes& dims, bool keepdim) {
  const Split split = dims.empty() ? split_range(values.sizes, 0, -1) : Split(values.sizes, dims);
  const ScalarType result = isFloatingType(values.dtype) ? values.dtype : kLong;
  Expected expected{{result, keepdim ? split.kept_sizes : split.outer_sizes, {}}, {}};
  for (const std::int64_t outer : split.outer) {
    Accumulator total(result);
    for (const std::int64_t inner : split.inner) total.add(values.data[outer + inner], 1);
    total.append_to(expected, kSumError);
  }
  return expected;
}

Expected softmax(const Values& x, std::int64_t first, std::int64_t last) {
  const Split split = split_range(x.sizes, first, last);
  Expected expected{x, x.data};
  for (const std::int64_t outer : split.outer) {
    Real total = 0;
    for (const std::int64_t inner : split.inner) {
      total += expected.values.data[outer + inner] = std::exp(x.data[outer + inner]);
    }
    for (const std::int64_t inner : split.inner) {
      const Real value = expected.values.data[outer + inner] /= total;
      // Subtracting the maximum from inputs within +-4 costs up to 4 epsilons.
      expected.tolerances[outer + inner] = value * 8 * epsilon_of(math_of(x.dtype));
    }
  }
  return expected;
}

Expected softmax_grad(const Values& grad, const Values& y, std::int64_t first, std::int64_t last) {
  const Split split = split_range(y.sizes, first, last);
  Expected expected{y, y.data};
  for (const std::int64_t outer : split.outer) {
    Real dot = 0;
    Real magnitude = 0;
    for (const std::int64_t inner : split.inner) {
      dot += grad.data[outer + inner] * y.data[outer + inner];
      magnitude += std::abs(grad.data[outer + inner] * y.data[outer + inner]);
    }
    for (const std::int64_t inner : split.inner) {
      const std::int64_t i = outer + inner;
      expected.values.data[i] = y.data[i] * (grad.data[i] - dot);
      expected.tolerances[i] = std::abs(y.data[i]) * (std::abs(grad.data[i]) + magnitude) * 4 *
                               epsilon_of(math_of(y.dtype));
    }
  }
  return expected;
}

Expected matmul(const Values& a, const Values& b, ScalarType result) {
  Values left = convert_values(math_of(result), a);
  Values right = convert_values(math_of(result), b);
  if (a.sizes.size() == 1) left.sizes.insert(left.sizes.begin(), 1);
  if (b.sizes.size() == 1) right.sizes.push_back(1);
  const std::int64_t m = left.sizes.end()[-2];
  const std::int64_t k = left.sizes.back();
  const std::int64_t n = right.sizes.back();
  const Sizes batch = broadcast_sizes({left.sizes.begin(), left.sizes.end() - 2},
                                      {right.sizes.begin(), right.sizes.end() - 2});
  const auto batched = [&](std::initializer_list<std::int64_t> matrix) {
    Sizes sizes = batch;
    sizes.insert(sizes.end(), matrix);
    return sizes;
  };
  left = broadcast(left, batched({m, k}));
  right = broadcast(right, batched({k, n}));
  Expected expected{{result, batch, {}}, {}};
  if (a.sizes.size() > 1) expected.values.sizes.push_back(m);
  if (b.sizes.size() > 1) expected.values.sizes.push_back(n);
  for (std::int64_t row = 0; row < count_of(batch) * m; ++row) {
    for (std::int64_t col = 0; col < n; ++col) {
      Accumulator total(result);
      for (std::int64_t i = 0; i < k; ++i)
        total.add(left.data[row * k + i], right.data[(row / m * k + i) * n + col]);
      total.append_to(expected, kDotError);
    }
  }
  return expected;
}

Expected tensordot(const Values& a, const Values& b, const Sizes& dims_a, const Sizes& dims_b,
                   ScalarType result) {
  Sizes sizes_a = a.sizes;
  Sizes sizes_b = b.sizes;
  for (std::size_t i = 0; i < dims_a.size(); ++i) {
    std::int64_t& size_a = sizes_a[wrapped(dims_a[i], sizes_a)];
    std::int64_t& size_b = sizes_b[wrapped(dims_b[i], sizes_b)];
    size_a = size_b = size_a == 1 ? size_b : size_a;
  }
  const Values left = broadcast(convert_values(math_of(result), a), sizes_a);
  const Values right = broadcast(convert_values(math_of(result), b), sizes_b);
  const Split in_a(sizes_a, dims_a);
  const Split in_b(sizes_b, dims_b);
  Expected expected{{result, in_a.outer_sizes, {}}, {}};
  expected.values.sizes.insert(expected.values.sizes.end(), in_b.outer_sizes.begin(),
                               in_b.outer_sizes.end());
  for (const std::int64_t row : in_a.outer) {
    for (const std::int64_t col : in_b.outer) {
      Accumulator total(result);
      for (std::size_t i = 0; i < in_a.inner.size(); ++i)
        total.add(left.data[row + in_a.inner[i]], right.data[col + in_b.inner[i]]);
      total.append_to(expected, kDotError);
    }
  }
  return expected;
}

}  // namespace tenon::test::reference
