#pragma once

// Writes an op's public forms from one definition of it.
//
// A definition is `Tensor name(Destination out, const Tensor& self, ...)`. It checks its arguments
// and returns `out.unary(op, self)`, or its kin.

#include <tenon/ops/front/elementwise.h>
#include <tenon/ops/front/reduction.h>

#include "writes.h"

namespace tenon {

/// Where an op's result goes: a new tensor, or an existing one. For the latter, calls return an
/// undefined tensor, which costs nothing to discard.
class Destination {
 public:
  Destination() = default;
  explicit Destination(Tensor& out) : out_(&out) {}

  /// Null for a new tensor.
  Tensor* tensor() const { return out_; }
  /// The existing tensor's dtype, which `wanted`, if given, must match. Else `wanted` or `usual`.
  ScalarType dtype(const char* op, std::optional<ScalarType> wanted, ScalarType usual) const {
    if (out_ == nullptr) return wanted.value_or(usual);
    detail::check_output_dtype(op, *out_, wanted.value_or(out_->dtype()));
    return out_->dtype();
  }
  /// Whether the call is in place on `input`.
  bool is(const Tensor& input) const { return out_ != nullptr && out_->is_same(input); }

  Tensor unary(const ElementwiseOp& op, const Tensor& self,
               ArrayRef<Scalar> parameters = {}) const {
    return out_ == nullptr ? tenon::unary(op, self, parameters)
                           : discard(unary_out(op, *out_, self, parameters));
  }
  Tensor binary(const ElementwiseOp& op, Input a, Input b, ArrayRef<Scalar> parameters = {}) const {
    return out_ == nullptr ? tenon::binary(op, a, b, parameters)
                           : discard(binary_out(op, *out_, a, b, parameters));
  }
  Tensor ternary(const ElementwiseOp& op, Input a, Input b, Input c,
                 ArrayRef<Scalar> parameters = {}) const {
    return out_ == nullptr ? tenon::ternary(op, a, b, c, parameters)
                           : discard(ternary_out(op, *out_, a, b, c, parameters));
  }
  Tensor reduce(const ReduceOp& op, const Tensor& self, const ReduceOptions& reduction,
                ScalarType result) const {
    if (out_ == nullptr) return tenon::reduce(op, self, reduction, result);
    detail::check_output_dtype(op.name(), *out_, result);
    return discard(reduce_out(op, *out_, self, reduction));
  }
  /// `compute(result)` fills a tensor that shares no memory with `inputs`.
  Tensor write(const char* op, IntArrayRef sizes, ScalarType result_dtype,
               std::initializer_list<const Tensor*> inputs, const auto& compute) const {
    if (out_ != nullptr) {
      detail::check_output_dtype(op, *out_, result_dtype);
      return discard(detail::write_output(op, *out_, sizes, inputs, compute));
    }
    Tensor result = detail::new_tensor(sizes, result_dtype, (*inputs.begin())->device());
    compute(result);
    return result;
  }
  /// For a composite, whose `result` is already computed.
  Tensor take(const char* op, Tensor result) const {
    if (out_ != nullptr) detail::copy_to_output(op, *out_, result);
    return result;
  }

 private:
  static Tensor discard(const Tensor& /*out*/) { return {}; }

  Tensor* out_ = nullptr;
};

/// A definition that only calls `kOp`.
template <const ElementwiseOp& kOp>
struct Plain {
  static Tensor unary(Destination out, const Tensor& self) { return out.unary(kOp, self); }
  static Tensor binary(Destination out, Input a, Input b) { return out.binary(kOp, a, b); }
};

}  // namespace tenon

// Below, `parameters` and `arguments` are parenthesised lists of all that follows `self`.

#define TENON_MORE(...) __VA_OPT__(, ) __VA_ARGS__

/// `name` and `name_out`.
#define TENON_FUNCTIONS(name, definition, parameters, arguments)              \
  Tensor name(const Tensor& self TENON_MORE parameters) {                     \
    return definition({}, self TENON_MORE arguments);                         \
  }                                                                           \
  Tensor& name##_out(Tensor& out, const Tensor& self TENON_MORE parameters) { \
    definition(Destination(out), self TENON_MORE arguments);                  \
    return out;                                                               \
  }

/// The function `name_`.
#define TENON_IN_PLACE_FUNCTION(name, parameters, arguments) \
  Tensor& name##_(Tensor& self TENON_MORE parameters) {      \
    return name##_out(self, self TENON_MORE arguments);      \
  }

#define TENON_METHOD(name, parameters, arguments) \
  Tensor Tensor::name parameters const { return tenon::name(*this TENON_MORE arguments); }

/// The same for an op that gives values and indices.
#define TENON_PAIR_METHOD(name, parameters, arguments)       \
  std::tuple<Tensor, Tensor> Tensor::name parameters const { \
    return tenon::name(*this TENON_MORE arguments);          \
  }

/// The method, and `name_out`, of such an op.
#define TENON_PAIR_FORMS(name, parameters, arguments)                                        \
  TENON_PAIR_METHOD(name, parameters, arguments)                                             \
  std::tuple<Tensor&, Tensor&> name##_out(Tensor& values, Tensor& indices,                   \
                                          const Tensor& self TENON_MORE parameters) {        \
    return detail::copy_to_outputs(#name, values, indices, name(self TENON_MORE arguments)); \
  }

/// `name`, `name_out` and the method `name`.
#define TENON_PURE_FORMS(name, definition, parameters, arguments) \
  TENON_FUNCTIONS(name, definition, parameters, arguments)        \
  TENON_METHOD(name, parameters, arguments)

/// The functions `name`, `name_out` and `name_`.
#define TENON_ALL_FUNCTIONS(name, definition, parameters, arguments) \
  TENON_FUNCTIONS(name, definition, parameters, arguments)           \
  TENON_IN_PLACE_FUNCTION(name, parameters, arguments)

/// `name` and `name_out`, and the methods `name` and `name_`.
#define TENON_FORMS(name, definition, parameters, arguments) \
  TENON_PURE_FORMS(name, definition, parameters, arguments)  \
  Tensor& Tensor::name##_ parameters const {                 \
    return name##_out(self(), *this TENON_MORE arguments);   \
  }

/// The same, and the function `name_`.
#define TENON_ALL_FORMS(name, definition, parameters, arguments) \
  TENON_FORMS(name, definition, parameters, arguments)           \
  TENON_IN_PLACE_FUNCTION(name, parameters, arguments)

#define TENON_UNARY_FORMS(name) TENON_ALL_FORMS(name, Plain<ops::name>::unary, (), ())

/// The forms for a tensor `other` and for a Scalar one.
#define TENON_BINARY_FORMS(name, definition, parameters, arguments)          \
  TENON_FORMS(name, definition, (const Tensor& other TENON_MORE parameters), \
              (other TENON_MORE arguments))                                  \
  TENON_FORMS(name, definition, (const Scalar& other TENON_MORE parameters), \
              (other TENON_MORE arguments))

/// `name` and `name_out` with the Scalar first.
#define TENON_SCALAR_FIRST(name, definition)                                                   \
  Tensor name(const Scalar& self, const Tensor& other) { return definition({}, self, other); } \
  Tensor& name##_out(Tensor& out, const Scalar& self, const Tensor& other) {                   \
    definition(Destination(out), self, other);                                                 \
    return out;                                                                                \
  }

#define TENON_OPERATORS(symbol, definition)                                                 \
  Tensor operator symbol(const Tensor& a, const Tensor& b) { return definition({}, a, b); } \
  Tensor operator symbol(const Tensor& a, const Scalar& b) { return definition({}, a, b); } \
  Tensor operator symbol(const Scalar& a, const Tensor& b) { return definition({}, a, b); }
