#pragma once

#include <tenon/dispatch/op.h>

#include "writes.h"

namespace tenon::detail {

/// The inputs of one call to an elementwise kernel: tensors and immediates.
template <std::size_t kInputs>
class Launch {
 public:
  void set_tensor(std::size_t input, const Tensor& tensor) { tensors_[input] = &tensor; }

  /// Returns where to write the value, as one element of `dtype`.
  void* set_immediate(std::size_t input, ScalarType dtype) {
    tensors_[input] = nullptr;
    operands_[input + 1] = {immediates_[input], dtype, kCPU, true};
    return immediates_[input];
  }

  /// Null for an immediate.
  const Tensor* tensor(std::size_t input) const { return tensors_[input]; }

  /// The inputs must broadcast to `out`, and be safe from it.
  [[gnu::always_inline]] void run(const Kernel<ElementwiseArgs>& kernel, ScalarType dtype,
                                  const Tensor& out, const void* parameters = nullptr) {
    if (out.numel() == 0) return;
    operands_[0] = operand_of(out);
    // Most calls are one flat run over every operand, and need no plan.
    bool flat = out.is_contiguous();
    LoopDim whole{out.numel(), {out.element_size()}};
    for (std::size_t i = 0; i < kInputs; ++i) {
      const Tensor* input = tensors_[i];
      if (input == nullptr) continue;
      operands_[i + 1] = operand_of(*input);
      if (input->numel() == out.numel()) {
        whole.strides[i + 1] = input->element_size();
        flat = flat && input->is_contiguous();
      } else {
        flat = flat && input->numel() == 1;
      }
    }
    if (flat) {
      kernel.run(kernel, {dtype, operands_, whole, parameters});
    } else {
      run_planned(kernel, dtype, out, parameters);
    }
  }

 private:
  [[gnu::noinline]] void run_planned(const Kernel<ElementwiseArgs>& kernel, ScalarType dtype,
                                     const Tensor& out, const void* parameters) {
    plan::LoopOperand layouts[kInputs + 1];
    layouts[0] = loop_operand_of(out);
    for (std::size_t i = 0; i < kInputs; ++i) {
      layouts[i + 1] = tensors_[i] != nullptr ? loop_operand_of(*tensors_[i]) : plan::LoopOperand{};
    }
    const plan::LoopPlan loop(out.sizes(), layouts);
    for (std::size_t k = 0; k <= kInputs; ++k) {
      operands_[k].data = advanced(operands_[k].data, loop.start.bytes[k]);
    }
    kernel.run(kernel, {dtype, operands_, loop.dims, parameters});
  }

  const Tensor* tensors_[kInputs];
  Operand operands_[kInputs + 1];
  alignas(8) std::byte immediates_[kInputs][kMaxElementBytes];
};

}  // namespace tenon::detail
