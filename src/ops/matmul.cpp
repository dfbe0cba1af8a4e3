#include "../plan/matmul.h"

#include <tenon/dispatch/builtin_ops.h>
#include <tenon/ops/matmul.h>

#include <algorithm>
#include <cmath>

#include "front/contract.h"
#include "front/forms.h"

namespace tenon {

constinit MatmulOp ops::matmul("matmul");

namespace {

using detail::trailing_matrix;

class MatmulCall {
 public:
  MatmulCall(const Tensor& a, const Tensor& b)
      : a_(a),
        b_(b),
        dtype_(detail::product_dtype("matmul", a, b)),
        shape_(a.sizes(), b.sizes()),
        kernel_(ops::matmul.kernel(a.device(), dtype_)) {}

  ScalarType dtype() const { return dtype_; }
  IntArrayRef result_sizes() const { return shape_.result; }

  void run(const Tensor& out) const {
    if (out.numel() == 0) return;
    if (shape_.k == 0) {
      out.zero_();
      return;
    }
    const bool has_rows = a_.dim() > 1;
    const bool has_cols = b_.dim() > 1;
    const LoopDim once{1, {}};
    const bool in_doubles = dtype_ == kLong && out.dtype() == kLong && doubles_are_exact();
    const Kernel<MatmulArgs>& kernel = in_doubles ? ops::matmul.kernel(kCPU, kDouble) : kernel_;
    MatmulArgs args{in_doubles ? kDouble : dtype_,
                    trailing_matrix(out, has_rows, has_cols),
                    trailing_matrix(a_, has_rows, true),
                    trailing_matrix(b_, true, has_cols),
                    shape_.m,
                    shape_.n,
                    shape_.k,
                    once};
    if (shape_.batch_rank == 0) {
      kernel.run(kernel, args);
      return;
    }
    plan::LoopPlan batch(out.sizes().slice(0, shape_.batch_rank),
                         {detail::batch_layout(out, shape_.batch_rank), detail::batch_layout(a_),
                          detail::batch_layout(b_)});
    args.c.data = detail::advanced(args.c.data, batch.start.bytes[0]);
    args.a.data = detail::advanced(args.a.data, batch.start.bytes[1]);
    args.b.data = detail::advanced(args.b.data, batch.start.bytes[2]);
    plan::fold_batch(batch.dims[0], args);
    args.batch = batch.dims;
    kernel.run(kernel, args);
  }

 private:
  /// CPUs multiply doubles several times faster than 64-bit integers. Whether the product is large
  /// enough to pay for a look at its operands, and no partial sum can round.
  [[gnu::noinline]] bool doubles_are_exact() const {
    if (!a_.is_cpu() || std::min({shape_.m, shape_.n, shape_.k}) < 32) return false;
    const auto largest = [](const Tensor& operand) {
      const auto extreme = [&](const ReduceOp& op) {
        return std::abs(reduce_to_scalar(op, operand, operand.dtype(), kDouble).toDouble());
      };
      return std::max(extreme(ops::amax), extreme(ops::amin));
    };
    return largest(a_) * largest(b_) * static_cast<double>(shape_.k) < 0x1p52;
  }

  const Tensor& a_;
  const Tensor& b_;
  ScalarType dtype_;
  plan::MatmulShape shape_;
  const Kernel<MatmulArgs>& kernel_;
};

Tensor define_matmul(Destination out, const Tensor& self, const Tensor& other) {
  const MatmulCall call(self, other);
  return out.write("matmul", call.result_sizes(), call.dtype(), {&self, &other},
                   [&](const Tensor& result) { call.run(result); });
}

}  // namespace

void detail::multiply_into(const Tensor& out, const Tensor& a, const Tensor& b) {
  MatmulCall(a, b).run(out);
}

TENON_PURE_FORMS(matmul, define_matmul, (const Tensor& other), (other))

}  // namespace tenon
