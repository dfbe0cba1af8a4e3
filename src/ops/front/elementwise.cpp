#include <tenon/ops/front/elementwise.h>

#include <cmath>
#include <cstring>

#include "../../plan/layout.h"
#include "../../plan/promotion.h"
#include "launch.h"

namespace tenon {

namespace {

/// Whether rounding to float32 would turn this scalar into infinity, zero or a subnormal.
bool outside_float_range(const Scalar* value) {
  if (value == nullptr || value->isIntegral(true)) return false;
  const auto is_outside = [](const Scalar& part) {
    const double magnitude = std::abs(part.converted<double>());
    return magnitude > std::numeric_limits<float>::max()
               ? std::isfinite(magnitude)
               : magnitude < std::numeric_limits<float>::min() && magnitude != 0;
  };
  return is_outside(*value) || (value->isComplex() && is_outside(value->imag()));
}

/// Floats take any scalar. An integer dtype throws if it does not fit, unless the op is bitwise.
void write_scalar(const ElementwiseOp& op, const Scalar& value, ScalarType dtype, void* element) {
  const auto write_converted = [&]<class T>() {
    const auto converted = value.converted<T>();
    std::memcpy(element, &converted, sizeof converted);
  };
  if (dtype == kFloat) {
    write_converted.operator()<float>();
  } else if (op.rule() == DtypeRule::Bitwise) {
    visit_dtype(dtype, write_converted);
  } else {
    value.write(op.name(), dtype, element);
  }
}

/// A call's parameters, as its kernel takes them.
class ParameterBytes {
 public:
  /// Returns null if there are none.
  const void* write(const ElementwiseOp& op, ArrayRef<Scalar> parameters, ScalarType dtype) {
    if (parameters.empty()) return nullptr;
    if (parameters.size() > kMaxParameters)
      fail("{}: at most {} parameters are supported", op.name(), kMaxParameters);
    std::byte* element = bytes_;
    for (const Scalar& parameter : parameters) {
      detail::check_factor(op.name(), "the parameter", parameter, dtype);
      write_scalar(op, parameter, dtype, element);
      element += elementSize(dtype);
    }
    return bytes_;
  }

 private:
  alignas(8) std::byte bytes_[kMaxParameters * kMaxElementBytes];
};

void promote(plan::Promotion& promotion, const char* op, const Input& input) {
  if (const Tensor* tensor = input.tensor()) {
    detail::check_defined(op, *tensor);
    promotion.add_tensor(tensor->dtype(), tensor->dim() > 0);
  } else {
    promotion.add_scalar(*input.scalar());
  }
}

/// The call that most are: contiguous tensors of one shape, dtype and device, a result of that
/// dtype, and scalars that it takes as they are. It needs no promotion and no plan.
template <std::size_t kInputs>
class PlainCall {
 public:
  [[gnu::always_inline]] PlainCall(const ElementwiseOp& op, const Input (&inputs)[kInputs],
                                   ArrayRef<Scalar> parameters)
      : op_(op), inputs_(inputs), parameters_(parameters) {
    const Tensor* lead =
        inputs[0].tensor() != nullptr ? inputs[0].tensor() : inputs[kInputs - 1].tensor();
    if (lead == nullptr) return;
    lead_ = &lead->impl();
    result_ = op.result_dtype(lead_->dtype);
    applies_ =
        lead->defined() && lead_->contiguous && op.compute_dtype(lead_->dtype) == lead_->dtype;
    for (const Scalar& parameter : parameters)
      applies_ = applies_ && !outside_float_range(&parameter);
#pragma GCC unroll 4
    for (const Input& input : inputs) {
      applies_ = applies_ && (input.tensor() != nullptr
                                  ? input.tensor() == lead || matches(*input.tensor(), lead_->dtype)
                                  : takes(input.scalar()));
    }
  }

  bool applies() const { return applies_; }
  [[gnu::always_inline]] bool applies_to(const Tensor& out) const {
    bool safe = applies_ && matches(out, result_) && out.storage().writable();
#pragma GCC unroll 4
    for (const Input& input : inputs_) {
      safe = safe && (input.tensor() == nullptr || !detail::would_clobber(out, *input.tensor()));
    }
    return safe;
  }

  Tensor new_output() const { return detail::new_tensor(lead_->sizes(), result_, lead_->device); }

  [[gnu::always_inline]] void run(const Tensor& out) const {
    const ScalarType dtype = lead_->dtype;
    const ScalarType math = toOpMathType(dtype);
    const Kernel<ElementwiseArgs>& kernel = op_.kernel(lead_->device, dtype);
    Operand operands[kInputs + 1];
    operands[0] = detail::operand_of(out);
    LoopDim whole{lead_->numel, {item_bytes(result_)}};
    alignas(8) std::byte scalars[kInputs][kMaxElementBytes];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kInputs; ++i) {
      if (const Tensor* tensor = inputs_[i].tensor()) {
        operands[i + 1] = detail::operand_of(*tensor);
        whole.strides[i + 1] = item_bytes(dtype);
      } else {
        operands[i + 1] = {scalars[i], math, kCPU, true};
        write_scalar(op_, *inputs_[i].scalar(), math, scalars[i]);
      }
    }
    ParameterBytes bytes;
    const void* parameters = bytes.write(op_, parameters_, math);
    if (whole.size > 0) kernel.run(kernel, {dtype, operands, whole, parameters});
  }

 private:
  [[gnu::always_inline]] bool matches(const Tensor& tensor, ScalarType dtype) const {
    return tensor.dtype() == dtype && tensor.device() == lead_->device && tensor.is_contiguous() &&
           tensor.sizes() == lead_->sizes();
  }
  [[gnu::always_inline]] bool takes(const Scalar* value) const {
    return canCast(value->type(), lead_->dtype) && !outside_float_range(value);
  }

  const ElementwiseOp& op_;
  const Input (&inputs_)[kInputs];
  ArrayRef<Scalar> parameters_;
  const detail::TensorImpl* lead_ = nullptr;
  ScalarType result_ = kBool;
  bool applies_ = false;
};

/// Any call of an elementwise op, from its checks to its kernel.
template <std::size_t kInputs>
class GeneralCall {
 public:
  GeneralCall(const ElementwiseOp& op, const Input (&inputs)[kInputs], ArrayRef<Scalar> parameters)
      : op_(op), inputs_(inputs), parameters_(parameters) {
    const Tensor* lead = nullptr;
    plan::Promotion promotion;
    for (std::size_t i = 0; i < kInputs; ++i) {
      const Tensor* tensor = inputs[i].tensor();
      if (i > 0 || op.rule() != DtypeRule::Selection) promote(promotion, op.name(), inputs[i]);
      if (tensor == nullptr) continue;
      launch_.set_tensor(i, *tensor);
      all_contiguous_ = all_contiguous_ && tensor->is_contiguous();
      if (!tensor->is_cpu()) device_ = tensor->device();
      if (lead == nullptr) {
        lead = tensor;
        sizes_.append(tensor->sizes());
      } else if (!plan::broadcast_into(sizes_, tensor->sizes())) {
        fail("{}: sizes {} and {} do not broadcast", op.name(), lead->sizes(), tensor->sizes());
      }
    }
    if (lead == nullptr) fail("{}: at least one input must be a tensor", op.name());
    if (!device_.is_cpu()) gather_on_device();
    compute_ = op.compute_dtype(promotion.result());
    result_ = op.result_dtype(compute_);
  }

  Tensor into_new_tensor() {
    choose_kernel(result_);
    Tensor out =
        all_contiguous_ ? detail::new_tensor(sizes_, result_, device_) : new_tensor_like_inputs();
    run(out);
    return out;
  }

  void into(const Tensor& out) {
    const bool resizes = detail::check_output(op_.name(), out, sizes_, device_);
    if (!canCast(result_, out.dtype())) {
      fail("{}: the result is {}, which cannot be written to a tensor of {}", op_.name(), result_,
           out.dtype());
    }
    choose_kernel(out.dtype());
    if (resizes) resize(out);
    for (std::size_t i = 0; i < kInputs; ++i) {
      const Tensor* input = launch_.tensor(i);
      if (input != nullptr && detail::would_clobber(out, *input)) replace(i, input->clone());
    }
    run(out);
  }

 private:
  /// A 0-d CPU tensor follows the others to their device.
  void gather_on_device() {
    for (std::size_t i = 0; i < kInputs; ++i) {
      const Tensor* tensor = inputs_[i].tensor();
      if (tensor == nullptr || tensor->device() == device_) continue;
      if (tensor->is_cpu() && tensor->dim() == 0) {
        replace(i, tensor->to(device_));
      } else {
        detail::check_same_device(op_.name(), tensor->device(), device_);
      }
    }
  }

  /// Picks the dtype to compute in, and converts the scalars to it. No operand is rounded to half
  /// on its way in, and no scalar loses its magnitude.
  void choose_kernel(ScalarType out_dtype) {
    if (toOpMathType(toRealValueType(compute_)) == kFloat && op_.rule() != DtypeRule::Selection) {
      bool mixed = out_dtype != result_;
      bool needs_double = false;
      for (const Scalar& parameter : parameters_)
        needs_double = needs_double || outside_float_range(&parameter);
      for (const Input& input : inputs_) {
        mixed = mixed || (input.tensor() != nullptr && input.dtype() != compute_);
        needs_double = needs_double || outside_float_range(input.scalar());
      }
      if (mixed) compute_ = toOpMathType(compute_);
      if (needs_double) compute_ = promoteTypes(compute_, kDouble);
    }
    kernel_ = &op_.kernel(device_, compute_);
    const ScalarType math = toOpMathType(compute_);
    for (std::size_t i = 0; i < kInputs; ++i) {
      if (const Scalar* scalar = inputs_[i].scalar()) {
        write_scalar(op_, *scalar, math, launch_.set_immediate(i, math));
      }
    }
    kernel_parameters_ = parameter_bytes_.write(op_, parameters_, math);
  }

  void run(const Tensor& out) { launch_.run(*kernel_, compute_, out, kernel_parameters_); }

  DimVector strides_like_inputs() const {
    Geometry layouts[kInputs];
    for (std::size_t i = 0; i < kInputs; ++i) {
      if (const Tensor* tensor = launch_.tensor(i)) layouts[i] = tensor->geometry();
    }
    return plan::dense_strides_like(sizes_, layouts);
  }

  Tensor new_tensor_like_inputs() const {
    return Tensor(
        detail::TensorImpl::allocate_dense({sizes_, strides_like_inputs()}, result_, device_));
  }

  void resize(const Tensor& out) const {
    for (const Input& input : inputs_) {
      if (input.tensor() != nullptr && input.tensor()->is_same(out)) {
        fail("{}: the result is {}, which does not fit in place in {}", op_.name(), sizes_,
             out.sizes());
      }
    }
    out.resize_(sizes_);
    if (!all_contiguous_) out.impl().set_geometry({sizes_, strides_like_inputs()});
  }

  void replace(std::size_t input, Tensor replacement) {
    replacements_[input] = std::move(replacement);
    launch_.set_tensor(input, replacements_[input]);
  }

  const ElementwiseOp& op_;
  const Input (&inputs_)[kInputs];
  ArrayRef<Scalar> parameters_;
  bool all_contiguous_ = true;
  Device device_ = kCPU;
  ScalarType result_;
  ScalarType compute_;
  const Kernel<ElementwiseArgs>* kernel_;
  detail::Launch<kInputs> launch_;
  ParameterBytes parameter_bytes_;
  const void* kernel_parameters_;
  Tensor replacements_[kInputs];
  DimVector sizes_;
};

template <std::size_t kInputs>
[[gnu::noinline]] Tensor call_generally(const ElementwiseOp& op, const Input (&inputs)[kInputs],
                                        ArrayRef<Scalar> parameters) {
  return GeneralCall<kInputs>(op, inputs, parameters).into_new_tensor();
}

template <std::size_t kInputs>
[[gnu::noinline]] void call_generally(const ElementwiseOp& op, const Tensor& out,
                                      const Input (&inputs)[kInputs], ArrayRef<Scalar> parameters) {
  GeneralCall<kInputs>(op, inputs, parameters).into(out);
}

template <std::size_t kInputs>
[[gnu::always_inline]] inline Tensor call_elementwise(const ElementwiseOp& op,
                                                      const Input (&inputs)[kInputs],
                                                      ArrayRef<Scalar> parameters) {
  const PlainCall<kInputs> plain(op, inputs, parameters);
  if (!plain.applies()) return call_generally(op, inputs, parameters);
  Tensor out = plain.new_output();
  plain.run(out);
  return out;
}

template <std::size_t kInputs>
[[gnu::always_inline]] inline void call_elementwise(const ElementwiseOp& op, const Tensor& out,
                                                    const Input (&inputs)[kInputs],
                                                    ArrayRef<Scalar> parameters) {
  const PlainCall<kInputs> plain(op, inputs, parameters);
  if (plain.applies_to(out)) {
    plain.run(out);
  } else {
    call_generally(op, out, inputs, parameters);
  }
}

}  // namespace

ScalarType promoted_dtype(ArrayRef<Input> inputs) {
  plan::Promotion promotion;
  for (const Input& input : inputs) promote(promotion, "result_type", input);
  return promotion.result();
}

Tensor unary(const ElementwiseOp& op, const Tensor& self, ArrayRef<Scalar> parameters) {
  return call_elementwise<1>(op, {self}, parameters);
}

Tensor& unary_out(const ElementwiseOp& op, Tensor& out, const Tensor& self,
                  ArrayRef<Scalar> parameters) {
  call_elementwise<1>(op, out, {self}, parameters);
  return out;
}

Tensor binary(const ElementwiseOp& op, Input a, Input b, ArrayRef<Scalar> parameters) {
  return call_elementwise<2>(op, {a, b}, parameters);
}

Tensor& binary_out(const ElementwiseOp& op, Tensor& out, Input a, Input b,
                   ArrayRef<Scalar> parameters) {
  call_elementwise<2>(op, out, {a, b}, parameters);
  return out;
}

Tensor ternary(const ElementwiseOp& op, Input a, Input b, Input c, ArrayRef<Scalar> parameters) {
  return call_elementwise<3>(op, {a, b, c}, parameters);
}

Tensor& ternary_out(const ElementwiseOp& op, Tensor& out, Input a, Input b, Input c,
                    ArrayRef<Scalar> parameters) {
  call_elementwise<3>(op, out, {a, b, c}, parameters);
  return out;
}

}  // namespace tenon
