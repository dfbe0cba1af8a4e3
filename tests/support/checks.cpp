#include "checks.h"

#include <cmath>
#include <numeric>

namespace tenon::test {

testing::AssertionResult matches(const Tensor& actual, const Expected& expected) {
  const Values& wanted = expected.values;
  if (actual.dtype() != wanted.dtype || actual.sizes() != wanted.sizes) {
    return testing::AssertionFailure()
           << "got " << actual.dtype() << ' ' << actual.sizes() << ", expected " << wanted.dtype
           << ' ' << IntArrayRef(wanted.sizes);
  }
  const std::vector<Real> got = values_of(actual).data;
  const Real half_epsilon = epsilon_of(wanted.dtype) / 2;
  const Real tiniest = tiniest_of(wanted.dtype);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Real want = wanted.data[i];
    bool right = std::isnan(want) ? std::isnan(got[i])
                                  : got[i] == want && std::signbit(got[i]) == std::signbit(want);
    if (!right && !expected.tolerances.empty()) {
      const Real allowed = expected.tolerances[i] +
                           (std::abs(want) + expected.tolerances[i]) * half_epsilon + tiniest;
      right = std::abs(got[i] - want) <= allowed || got[i] == round_float(wanted.dtype, want);
    }
    if (!right) {
      return testing::AssertionFailure() << "element " << i << " is " << std::setprecision(20)
                                         << got[i] << ", expected " << want;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult same(const Tensor& actual, const Tensor& expected) {
  if (actual.is_complex() && expected.is_complex())
    return same(view_as_real(actual), view_as_real(expected));
  return matches(actual, {values_of(expected), {}});
}

testing::AssertionResult fails_with(const std::function<void()>& call, const std::string& text) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (message.contains(text) && !message.contains('\n')) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Tensor tensor_of(const Values& values) {
  Tensor result = empty(values.sizes, values.dtype);
  auto* element = static_cast<std::byte*>(result.data_ptr());
  for (const Real value : values.data) {
    encode(values.dtype, value, element);
    element += result.element_size();
  }
  return result;
}

Tensor literal(const TensorLiteral& values, TensorOptions options) {
  const ScalarType own = tensor(values).dtype();
  const Tensor result = tensor(values, dtype(own == kBool          ? kBool
                                             : isFloatingType(own) ? kFloat
                                                                   : kLong)
                                           .merge_in(options));
  return values.value() ? result.view({}) : result;
}

Tensor counting(const Sizes& sizes, ScalarType dtype) {
  Values values{kLong, sizes, std::vector<Real>(count_of(sizes))};
  std::iota(values.data.begin(), values.data.end(), 0);
  return tensor_of(convert_values(dtype, values));
}

Tensor sample(const Sizes& sizes, ScalarType dtype, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return tensor_of(random_values(dtype, sizes, Draw::Moderate, random));
}

}  // namespace tenon::test
