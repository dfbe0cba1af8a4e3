#pragma once

#include <tenon/extend.h>

#include <cmath>

#include "values.h"

namespace tenon::test {

/// A function of one float, and its value in extended precision.
struct Function {
  const ElementwiseOp* op;
  Tensor (*call)(const Tensor& self);
  Tensor& (*out)(Tensor& out, const Tensor& self);
  Real (*exact)(Real x);
};

inline std::vector<Function> elementary_functions() {
#define FUNCTION(name, ...)                                                 \
  Function {                                                                \
    &ops::name, tenon::name, name##_out, [](Real x) { return __VA_ARGS__; } \
  }
  return {
      FUNCTION(acos, std::acos(x)),      FUNCTION(acosh, std::acosh(x)),
      FUNCTION(asin, std::asin(x)),      FUNCTION(asinh, std::asinh(x)),
      FUNCTION(atan, std::atan(x)),      FUNCTION(atanh, std::atanh(x)),
      FUNCTION(cos, std::cos(x)),        FUNCTION(cosh, std::cosh(x)),
      FUNCTION(erf, std::erf(x)),        FUNCTION(erfc, std::erfc(x)),
      FUNCTION(exp, std::exp(x)),        FUNCTION(exp2, std::exp2(x)),
      FUNCTION(expm1, std::expm1(x)),    FUNCTION(log, std::log(x)),
      FUNCTION(log10, std::log10(x)),    FUNCTION(log1p, std::log1p(x)),
      FUNCTION(log2, std::log2(x)),      FUNCTION(reciprocal, 1 / x),
      FUNCTION(rsqrt, 1 / std::sqrt(x)), FUNCTION(sigmoid, 1 / (1 + std::exp(-x))),
      FUNCTION(sin, std::sin(x)),        FUNCTION(sinh, std::sinh(x)),
      FUNCTION(sqrt, std::sqrt(x)),      FUNCTION(tan, std::tan(x)),
      FUNCTION(tanh, std::tanh(x)),
  };
#undef FUNCTION
}

}  // namespace tenon::test
