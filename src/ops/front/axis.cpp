#include <tenon/ops/front/axis.h>
#include <tenon/ops/front/function_body.h>

#include <algorithm>

#include "../../plan/layout.h"
#include "spare.h"
#include "writes.h"

namespace tenon {

namespace {

class AxisCall {
 public:
  AxisCall(const AxisOp& op, ArrayRef<const Tensor*> inputs, Axis axis, ScalarType result)
      : op_(op), inputs_(inputs), lead_(*inputs.front()), dtype_(result) {
    if (inputs.size() > kMaxInputs)
      fail("{}: at most {} inputs are supported", op.name(), kMaxInputs);
    for (const Tensor* input : inputs) {
      detail::check_defined(op.name(), *input);
      detail::check_same_device(op.name(), lead_.device(), input->device());
      if (!input->is_same_size(lead_)) {
        fail("{}: the inputs' sizes {} and {} differ", op.name(), lead_.sizes(), input->sizes());
      }
      // No input is rounded to half on its way in.
      if (input->dtype() != result) dtype_ = toOpMathType(result);
    }
    if (op.rule() != DtypeRule::IntegerToLong) detail::check_floating(op.name(), result);
    first_ = wrap_dim(op.name(), axis.first, lead_.sizes().size());
    last_ = wrap_dim(op.name(), axis.last, lead_.sizes().size());
    if (!op.needs_body(lead_.device(), dtype_)) kernel_ = &op.kernel(lead_.device(), dtype_);
  }

  const Tensor& lead() const { return lead_; }

  /// `out` has the inputs' sizes, and any layout, dtype and overlap with them.
  void run(const Tensor& out) const {
    if (out.numel() == 0) return;
    if (kernel_ == nullptr) {
      out.copy_(run_body());
      return;
    }
    if (!out.is_contiguous() && run_in_memory_order(out)) return;
    bool direct = fits_kernel(out);
    for (const Tensor* input : inputs_) {
      direct = direct && !(fits_kernel(*input) ? detail::would_clobber(out, *input)
                                               : detail::shares_memory(out, *input));
    }
    if (direct) {
      run_kernel(out);
    } else {
      detail::Spare spare;
      const Tensor& result = new_operand(spare);
      run_kernel(result);
      out.copy_(result);
    }
  }

 private:
  static constexpr std::size_t kMaxInputs = kMaxOperands - 1;

  bool fits_kernel(const Tensor& tensor) const {
    return tensor.is_contiguous() && tensor.dtype() == dtype_;
  }
  const Tensor& new_operand(detail::Spare& spare) const {
    return spare.make(lead_.sizes(), dtype_, lead_.device());
  }

  /// Operands that are all dense in one other order of dims need no repacking.
  [[gnu::noinline]] bool run_in_memory_order(const Tensor& out) const {
    const auto is_alike = [&](const Tensor* input) {
      return input->dtype() == dtype_ && input->strides() == out.strides() &&
             !detail::would_clobber(out, *input);
    };
    if (first_ != last_ || out.dtype() != dtype_ ||
        !std::all_of(inputs_.begin(), inputs_.end(), is_alike) ||
        !plan::has_strides(out.geometry(), plan::dense_strides_like(out.sizes(), out.geometry())))
      return false;
    const std::byte* data[kMaxInputs];
    for (std::size_t i = 0; i < inputs_.size(); ++i) data[i] = inputs_[i]->impl().data();
    const std::int64_t size = out.sizes()[first_];
    const std::int64_t inner = size == 1 ? 1 : out.strides()[first_];
    kernel_->run(*kernel_, {dtype_,
                            out.impl().data(),
                            {data, inputs_.size()},
                            out.numel() / size / inner,
                            size,
                            inner});
    return true;
  }

  void run_kernel(const Tensor& out) const {
    // The kernel works in place, so `out` can hold one input that needs repacking.
    bool out_is_spare = true;
    for (const Tensor* input : inputs_) {
      out_is_spare = out_is_spare && !detail::shares_memory(out, *input);
    }
    detail::Spare spares[kMaxInputs];
    const std::byte* data[kMaxInputs];
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Tensor* input = inputs_[i];
      if (!fits_kernel(*input)) {
        input = &(std::exchange(out_is_spare, false) ? out : new_operand(spares[i])).copy_(*input);
      }
      data[i] = input->impl().data();
    }
    AxisArgs args{dtype_, out.impl().data(), {data, inputs_.size()}, 1, 1, 1};
    const IntArrayRef sizes = out.sizes();
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      (d < first_ ? args.outer : d > last_ ? args.inner : args.size) *= sizes[d];
    }
    kernel_->run(*kernel_, args);
  }

  Tensor run_body() const {
    Tensor inputs[kMaxInputs];
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs[i] = *inputs_[i];
    DimVector dims;
    for (std::size_t d = first_; d <= last_; ++d) dims.push_back(static_cast<std::int64_t>(d));
    return run_function_body(op_.body(), {inputs, inputs_.size()}, dims, dtype_);
  }

  const AxisOp& op_;
  ArrayRef<const Tensor*> inputs_;
  const Tensor& lead_;
  ScalarType dtype_;
  std::size_t first_;
  std::size_t last_;
  /// Null if the function body runs instead.
  const Kernel<AxisArgs>* kernel_ = nullptr;
};

}  // namespace

Tensor along_axis(const AxisOp& op, ArrayRef<const Tensor*> inputs, Axis axis,
                  ScalarType result_dtype) {
  const AxisCall call(op, inputs, axis, result_dtype);
  Tensor out = detail::new_tensor(call.lead().sizes(), result_dtype, call.lead().device());
  call.run(out);
  return out;
}

Tensor& along_axis_out(const AxisOp& op, Tensor& out, ArrayRef<const Tensor*> inputs, Axis axis,
                       ScalarType result_dtype) {
  const AxisCall call(op, inputs, axis, result_dtype);
  detail::check_output_dtype(op.name(), out, result_dtype);
  if (detail::check_output(op.name(), out, call.lead().sizes(), call.lead().device())) {
    out.resize_(call.lead().sizes());
  }
  call.run(out);
  return out;
}

}  // namespace tenon
