#include <tenon/ops/arithmetic.h>
#include <tenon/ops/complex.h>
#include <tenon/ops/matmul.h>
#include <tenon/ops/products.h>
#include <tenon/ops/tensordot.h>

#include "front/contract.h"
#include "front/forms.h"
#include "front/window.h"

namespace tenon {

namespace {

/// The ranks that a product takes.
struct ProductForm {
  void check(const Tensor& a, const Tensor& b) const {
    detail::check_defined(name, a);
    detail::check_defined(name, b);
    if (a.dim() != rank_a || b.dim() != rank_b)
      fail("{}: expected {} and {} dims, got {} and {}; matmul() takes any", name, rank_a, rank_b,
           a.sizes(), b.sizes());
    if (a.size(-1) != b.size(rank_b > 1 ? -2 : 0) || (rank_a == 3 && a.size(0) != b.size(0)))
      fail("{}: {} and {} cannot be multiplied", name, a.sizes(), b.sizes());
  }

  const char* name;
  std::int64_t rank_a;
  std::int64_t rank_b;
};

constexpr ProductForm kMm{"mm", 2, 2}, kBmm{"bmm", 3, 3}, kMv{"mv", 2, 1}, kDot{"dot", 1, 1},
    kVdot{"vdot", 1, 1}, kAddmm{"addmm", 2, 2}, kBaddbmm{"baddbmm", 3, 3};

template <const ProductForm& kForm>
Tensor define_product(Destination out, const Tensor& self, const Tensor& other) {
  kForm.check(self, other);
  return out.tensor() == nullptr ? matmul(self, other) : matmul_out(*out.tensor(), self, other);
}

template <const ProductForm& kForm>
Tensor define_added_product(Destination out, const Tensor& self, const Tensor& a, const Tensor& b,
                            const Scalar& beta_argument, const Scalar& alpha_argument) {
  kForm.check(a, b);
  detail::check_defined(kForm.name, self);
  detail::check_same_device(kForm.name, self.device(), a.device());
  DimVector sizes(a.sizes());
  sizes.back() = b.size(-1);
  if (out.is(self) ? self.sizes() != sizes : !plan::broadcasts_to(self.sizes(), sizes))
    fail("{}: {} cannot be added to a product of {}", kForm.name, self.sizes(), sizes);
  const ScalarType dtype = promoteTypes(self.dtype(), promoteTypes(a.dtype(), b.dtype()));
  const Scalar beta = detail::convert_factor(kForm.name, "beta", beta_argument, dtype);
  const Scalar alpha = detail::convert_factor(kForm.name, "alpha", alpha_argument, dtype);
  if (a.dim() == 2 && isFloatingType(dtype) && alpha.is(1) && beta.is(1)) {
    detail::check_same_device(kForm.name, a.device(), b.device());
    const auto compute = [&](const Tensor& result) {
      detail::multiply_add_into(result, a, b, self);
    };
    return out.write(kForm.name, sizes, dtype, {&self, &a, &b}, compute);
  }
  const ScalarType math = toOpMathType(dtype);
  const bool is_narrower = toOpMathType(promoteTypes(a.dtype(), b.dtype())) != math;
  Tensor sums = detail::new_tensor(sizes, math, a.device());
  if (alpha.is(0) || a.size(-1) == 0) {
    sums.zero_();
  } else {
    detail::multiply_into(sums, is_narrower ? a.to(math) : a, b);
    if (!alpha.is(1)) sums.mul_(dtype == kBool ? alpha.toBool() : alpha);
  }
  if (!beta.is(0)) sums.add_(self, beta);
  return out.take(kForm.name, dtype == math ? std::move(sums) : sums.to(dtype));
}

Tensor define_vdot(Destination out, const Tensor& self, const Tensor& other) {
  kVdot.check(self, other);
  if (self.is_complex() && self.dtype() == other.dtype() && self.device() == other.device() &&
      plan::same_elements(detail::region_of(self), detail::region_of(other))) {
    // A squared norm is real, but fused multiply-adds would leave it an imaginary rounding error.
    const Tensor parts = view_as_real(self).flatten();
    return out.take("vdot", matmul(parts, parts).to(self.dtype()));
  }
  return define_product<kVdot>(out, self.conj(), other);
}

Tensor define_inner(Destination out, const Tensor& self, const Tensor& other) {
  if (self.dim() == 0 || other.dim() == 0) return out.binary(ops::mul, self, other);
  if (self.size(-1) != other.size(-1))
    fail("inner: the last dims of {} and {} differ", self.sizes(), other.sizes());
  return out.take("inner", tensordot(self, other, {-1}, {-1}));
}

Tensor define_outer(Destination out, const Tensor& self, const Tensor& other) {
  detail::check_defined("outer", self);
  detail::check_defined("outer", other);
  if (self.dim() != 1 || other.dim() != 1)
    fail("outer: expected two vectors, got {} and {}", self.sizes(), other.sizes());
  if (out.is(self) || out.is(other)) return out.take("outer", self.unsqueeze(1) * other);
  return out.binary(ops::mul, self.unsqueeze(1), other);
}

Tensor define_kron(Destination out, const Tensor& self, const Tensor& other) {
  const ScalarType dtype = self.dim() == 0 && other.dim() == 0
                               ? result_type(self, other)
                               : promoteTypes(self.dtype(), other.dtype());
  const std::int64_t rank = std::max(self.dim(), other.dim());
  // Seen with each dim split into (block, entry), the result is a broadcast product.
  DimVector blocks;
  DimVector entries;
  DimVector split;
  DimVector sizes;
  for (std::int64_t d = -rank; d < 0; ++d) {
    const std::int64_t outer = -d <= self.dim() ? self.size(d) : 1;
    const std::int64_t within = -d <= other.dim() ? other.size(d) : 1;
    blocks.append({outer, 1});
    entries.append({1, within});
    split.append({outer, within});
    if (__builtin_mul_overflow(outer, within, &sizes.grow()))
      fail("kron: the result would be too large");
  }
  const Tensor result = detail::new_tensor(sizes, dtype, self.device());
  Tensor products = result.view(split);
  mul_out(products, self.view(blocks), other.view(entries));
  return out.take("kron", result);
}

}  // namespace

TENON_PURE_FORMS(mm, define_product<kMm>, (const Tensor& other), (other))
TENON_PURE_FORMS(bmm, define_product<kBmm>, (const Tensor& other), (other))
TENON_PURE_FORMS(mv, define_product<kMv>, (const Tensor& other), (other))
TENON_PURE_FORMS(dot, define_product<kDot>, (const Tensor& other), (other))
TENON_PURE_FORMS(vdot, define_vdot, (const Tensor& other), (other))
TENON_FORMS(addmm, define_added_product<kAddmm>,
            (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
            (a, b, beta, alpha))
TENON_FORMS(baddbmm, define_added_product<kBaddbmm>,
            (const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha),
            (a, b, beta, alpha))
TENON_PURE_FORMS(inner, define_inner, (const Tensor& other), (other))
TENON_PURE_FORMS(outer, define_outer, (const Tensor& other), (other))
TENON_PURE_FORMS(kron, define_kron, (const Tensor& other), (other))

Tensor trace(const Tensor& self) {
  detail::check_defined("trace", self);
  if (self.dim() != 2) fail("trace: expected a matrix, got {}", self.sizes());
  return detail::Window(self,
                        {{std::min(self.size(0), self.size(1))}, {self.stride(0) + self.stride(1)}})
      ->sum();
}
TENON_METHOD(trace, (), ())

}  // namespace tenon
