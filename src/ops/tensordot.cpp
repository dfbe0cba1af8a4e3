#include <tenon/ops/tensordot.h>

#include "front/contract.h"
#include "front/forms.h"

namespace tenon {

namespace {

/// A call's operands, with each contracted dim whose partner has size 1 already summed.
class Tensordot {
 public:
  Tensordot(const Tensor& a, const Tensor& b, IntArrayRef dims_a, IntArrayRef dims_b)
      : a_(&a),
        b_(&b),
        dtype_(detail::product_dtype("tensordot", a, b)),
        plan_(make_plan(dims_a, dims_b)) {}

  ScalarType dtype() const { return dtype_; }
  IntArrayRef result_sizes() const { return plan_.result_sizes; }

  void run(const Tensor& out) const {
    if (out.is_contiguous()) return detail::contract_into(out, *a_, *b_, plan_);
    const Tensor dense = detail::new_tensor(out.sizes(), dtype_, out.device());
    run(dense);
    out.copy_(dense);
  }

 private:
  plan::ContractionPlan make_plan(IntArrayRef dims_a, IntArrayRef dims_b) {
    if (dims_a.size() != dims_b.size())
      fail("tensordot: dims {} of a and {} of b differ in length", dims_a, dims_b);
    if (!dims_a.empty() && (a_->dim() == 0 || b_->dim() == 0))
      fail("tensordot: a 0-d tensor has no dims to contract (a is {}, b is {})", a_->sizes(),
           b_->sizes());
    DimSet seen[2];
    DimVector wrapped[2];
    DimVector unpaired[2];
    for (std::size_t i = 0; i < dims_a.size(); ++i) {
      const auto dim_a =
          static_cast<std::int64_t>(seen[0].add("tensordot", dims_a[i], a_->sizes().size()));
      const auto dim_b =
          static_cast<std::int64_t>(seen[1].add("tensordot", dims_b[i], b_->sizes().size()));
      wrapped[0].push_back(dim_a);
      wrapped[1].push_back(dim_b);
      const std::int64_t size_a = a_->sizes()[dim_a];
      const std::int64_t size_b = b_->sizes()[dim_b];
      if (size_a == size_b) continue;
      if (size_a != 1 && size_b != 1) {
        fail("tensordot: dim {} of a {} has size {}, but dim {} of b {} has size {}", dim_a,
             a_->sizes(), size_a, dim_b, b_->sizes(), size_b);
      }
      size_b == 1 ? unpaired[0].push_back(dim_a) : unpaired[1].push_back(dim_b);
    }
    if (!unpaired[0].empty()) a_ = &(summed_[0] = a_->sum(unpaired[0], true, toOpMathType(dtype_)));
    if (!unpaired[1].empty()) b_ = &(summed_[1] = b_->sum(unpaired[1], true, toOpMathType(dtype_)));
    return plan::plan_contraction(a_->geometry(), b_->geometry(), wrapped[0], wrapped[1]);
  }

  const Tensor* a_;
  const Tensor* b_;
  ScalarType dtype_;
  Tensor summed_[2];
  plan::ContractionPlan plan_;
};

Tensor define_tensordot(Destination out, const Tensor& a, const Tensor& b, IntArrayRef dims_a,
                        IntArrayRef dims_b) {
  const Tensordot call(a, b, dims_a, dims_b);
  return out.write("tensordot", call.result_sizes(), call.dtype(), {&a, &b},
                   [&](const Tensor& result) { call.run(result); });
}

DimVector integers_of(const Tensor& list) {
  const Tensor flat = list.flatten();
  DimVector values;
  for (std::int64_t i = 0; i < flat.numel(); ++i) values.push_back(flat[i].item<std::int64_t>());
  return values;
}

}  // namespace

TENON_FUNCTIONS(tensordot, define_tensordot,
                (const Tensor& b, IntArrayRef dims_a, IntArrayRef dims_b), (b, dims_a, dims_b))

Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count) {
  if (count < 0 || count > a.dim() || count > b.dim()) {
    fail("tensordot: cannot contract {} dims of a {} and b {}", count, a.sizes(), b.sizes());
  }
  DimVector dims_a;
  DimVector dims_b;
  for (std::int64_t i = 0; i < count; ++i) {
    dims_a.push_back(a.dim() - count + i);
    dims_b.push_back(i);
  }
  return tensordot(a, b, dims_a, dims_b);
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Tensor& dims) {
  if (!isIntegralType(dims.dtype(), false)) {
    fail("tensordot: dims must hold integers, not {}", dims.dtype());
  }
  if (dims.numel() == 1) return tensordot(a, b, dims.item<std::int64_t>());
  if (dims.dim() > 2 || dims.size(0) != 2) {
    fail("tensordot: dims must be one count or two rows of dims, but its sizes are {}",
         dims.sizes());
  }
  return tensordot(a, b, integers_of(dims[0]), integers_of(dims[1]));
}

}  // namespace tenon
