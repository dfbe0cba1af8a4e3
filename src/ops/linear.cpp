#include <tenon/dispatch/network_ops.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/front/function_body.h>
#include <tenon/ops/linear.h>
#include <tenon/ops/matmul.h>

#include "front/contract.h"
#include "front/forms.h"
#include "front/window.h"

namespace tenon {

namespace {

Tensor linear_body(TensorList inputs, IntArrayRef /*attributes*/) {
  const Tensor product = matmul(inputs[0], inputs[1]);
  return inputs[2].defined() ? product + inputs[2] : product;
}

/// Null where there is none, and for a product of no terms.
const Kernel<LinearArgs>* linear_kernel(Device device, ScalarType dtype, std::int64_t depth) {
  return depth == 0 || ops::linear.needs_body(device, dtype) ? nullptr
                                                             : &ops::linear.kernel(device, dtype);
}

class LinearCall {
 public:
  LinearCall(const Tensor& input, const Tensor& weight, const Tensor& bias)
      : input_(input), weight_(weight), bias_(bias), dtype_(input.dtype()), sizes_(input.sizes()) {
    detail::check_defined("linear", input);
    detail::check_defined("linear", weight);
    detail::check_same_device("linear", input.device(), weight.device());
    if (input.dim() == 0 || weight.dim() == 0 || weight.dim() > 2 ||
        input.sizes().back() != weight.sizes().back())
      fail("linear: an input of [..., n] needs a weight of [outputs, n], but they are {} and {}",
           input.sizes(), weight.sizes());
    sizes_.take(sizes_.size() - 1);
    if (weight.dim() == 2) sizes_.push_back(weight.sizes()[0]);
    if (weight.dtype() != dtype_) {
      // Quantised weights would run without their scales.
      if (isIntegralType(weight.dtype(), true) && !isIntegralType(dtype_, true))
        fail("linear: the input is {}, but the weight is {}; convert with to()", dtype_,
             weight.dtype());
      dtype_ = promoteTypes(dtype_, weight.dtype());
    }
    if (!bias.defined()) return;
    detail::check_same_device("linear", input.device(), bias.device());
    if (!plan::broadcasts_to(bias.sizes(), sizes_))
      fail("linear: the bias {} cannot be added to a result of {}", bias.sizes(), sizes_);
    if (bias.dtype() != dtype_) dtype_ = promoteTypes(dtype_, bias.dtype());
  }

  ScalarType dtype() const { return dtype_; }
  IntArrayRef sizes() const { return sizes_; }

  void run(const Tensor& out) const {
    if (out.numel() == 0) return;
    const std::int64_t k = weight_.sizes().back();
    const std::int64_t n = weight_.dim() == 2 ? weight_.sizes()[0] : 1;
    const Kernel<LinearArgs>* kernel = linear_kernel(out.device(), dtype_, k);
    const auto has_rows = [](const Tensor& tensor) {
      return tensor.dim() <= 2 || tensor.is_contiguous();
    };
    if (kernel == nullptr || weight_.dim() != 2 || bias_.dim() > 1 || !has_rows(input_) ||
        !has_rows(out))
      return run_on_views(out, n, k);
    kernel->run(*kernel, {dtype_, rows_of(out), rows_of(input_),
                          detail::matrix_of(weight_).transposed(), detail::matrix_of(bias_),
                          input_.dim() == 2 ? input_.sizes()[0] : out.numel() / n, n, k});
  }

 private:
  static Matrix rows_of(const Tensor& tensor) {
    if (tensor.dim() <= 2) return detail::matrix_of(tensor);
    return {tensor.impl().data(), tensor.sizes().back() * tensor.element_size(),
            tensor.element_size(), tensor.dtype()};
  }

  [[gnu::noinline]] void run_on_views(const Tensor& out, std::int64_t n, std::int64_t k) const {
    if (input_.dim() == 2 && weight_.dim() == 2) {
      return detail::multiply_add_into(
          out, input_, *detail::Window(weight_, {{k, n}, {weight_.stride(1), weight_.stride(0)}}),
          bias_);
    }
    const std::int64_t m = out.numel() / n;
    const bool is_row = bias_.dim() == 0 || (bias_.dim() == 1 && weight_.dim() == 2);
    const Tensor rows = out.reshape({m, n});
    detail::multiply_add_into(rows, input_.reshape({m, k}), weight_.reshape({n, k}).t(),
                              is_row ? bias_ : bias_.expand(sizes_).reshape({m, n}));
    if (!rows.is_alias_of(out)) out.copy_(rows.view(sizes_));
  }

  const Tensor& input_;
  const Tensor& weight_;
  const Tensor& bias_;
  ScalarType dtype_;
  DimVector sizes_;
};

Tensor define_linear(Destination out, const Tensor& input, const Tensor& weight,
                     const std::optional<Tensor>& bias) {
  const Tensor& addend = detail::given(bias);
  const LinearCall call(input, weight, addend);
  return out.write("linear", call.sizes(), call.dtype(),
                   {&input, &weight, addend.defined() ? &addend : &input},
                   [&](const Tensor& result) { call.run(result); });
}

}  // namespace

constinit FusedOp<LinearArgs> ops::linear("linear", linear_body);

void detail::multiply_add_into(const Tensor& out, const Tensor& a, const Tensor& b,
                               const Tensor& addend) {
  if (out.numel() == 0) return;
  if (const Kernel<LinearArgs>* kernel = linear_kernel(out.device(), out.dtype(), a.size(1))) {
    kernel->run(*kernel, {out.dtype(), matrix_of(out), matrix_of(a), matrix_of(b),
                          matrix_of(addend), a.size(0), b.size(1), a.size(1)});
  } else if (!out.is_floating_point() && promoteTypes(a.dtype(), b.dtype()) == out.dtype()) {
    multiply_into(out, a, b);
    if (addend.defined()) out.add_(addend);
  } else {
    out.copy_(run_function_body(ops::linear.body(), {a, b, addend}, {}, out.dtype()));
  }
}

TENON_FUNCTIONS(linear, define_linear, (const Tensor& weight, const std::optional<Tensor>& bias),
                (weight, bias))
}  // namespace tenon
