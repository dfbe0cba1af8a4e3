#include <tenon/ops/front/reduction.h>

#include "writes.h"

namespace tenon {

namespace {

class ReductionCall {
 public:
  ReductionCall(const ReduceOp& op, const Tensor& self, const ReduceOptions& reduction)
      : self_(self), reduction_(reduction), dims_(DimSet::all()) {
    detail::check_defined(op.name(), self);
    kernel_ = &op.kernel(self.device(), reduction.compute_dtype);
    const IntArrayRef sizes = self.sizes();
    if (!reduction.dims->empty()) {
      dims_ = DimSet(op.name(), *reduction.dims, sizes.size());
    }
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      if (!dims_.contains(d)) {
        result_sizes_.push_back(sizes[d]);
      } else if (reduction.keepdim) {
        result_sizes_.push_back(1);
      }
    }
  }

  IntArrayRef result_sizes() const { return result_sizes_; }

  void run(const Tensor& out) const {
    if (out.numel() > 0) run(detail::operand_of(out), out.geometry());
  }

  void run(Operand output, const Geometry& geometry) const {
    const ScalarType dtype = reduction_.compute_dtype;
    Operand input = detail::operand_of(self_);
    if (self_.is_contiguous() && product(geometry.sizes) == 1) {
      const LoopDim one{1, {}};
      const LoopDim whole{self_.numel(), {0, self_.element_size()}};
      kernel_->run(*kernel_, {dtype, output, input, one, whole, reduction_.parameter});
      return;
    }
    const plan::ReductionPlan loops({geometry, item_bytes(output.dtype)},
                                    detail::loop_operand_of(self_), dims_, reduction_.in_order);
    output.data = detail::advanced(output.data, loops.start.bytes[0]);
    input.data = detail::advanced(input.data, loops.start.bytes[1]);
    kernel_->run(*kernel_, {dtype, output, input, loops.kept, loops.reduced, reduction_.parameter});
  }

 private:
  const Tensor& self_;
  const ReduceOptions& reduction_;
  DimSet dims_;
  const Kernel<ReduceArgs>* kernel_;
  DimVector result_sizes_;
};

}  // namespace

Tensor reduce(const ReduceOp& op, const Tensor& self, const ReduceOptions& reduction,
              ScalarType result_dtype) {
  const ReductionCall call(op, self, reduction);
  Tensor out = detail::new_tensor(call.result_sizes(), result_dtype, self.device());
  call.run(out);
  return out;
}

Tensor& reduce_out(const ReduceOp& op, Tensor& out, const Tensor& self,
                   const ReduceOptions& reduction) {
  const ReductionCall call(op, self, reduction);
  return detail::write_output(op.name(), out, call.result_sizes(), {&self},
                              [&](const Tensor& destination) { call.run(destination); });
}

Scalar reduce_to_scalar(const ReduceOp& op, const Tensor& self, ScalarType compute_dtype,
                        ScalarType result_dtype) {
  const ReduceOptions everything{std::nullopt, false, compute_dtype};
  if (!self.is_cpu()) return reduce(op, self, everything, result_dtype).item();
  alignas(8) std::byte result[kMaxElementBytes] = {};
  ReductionCall(op, self, everything).run({result, result_dtype, kCPU, false}, {});
  return Scalar::read(result_dtype, result);
}

}  // namespace tenon
