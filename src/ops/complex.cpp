#include <tenon/ops/complex.h>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::conj("conj");
constinit ElementwiseOp ops::sgn("sgn");
constinit ElementwiseOp ops::angle("angle", DtypeRule::RealFloat);
constinit ElementwiseOp ops::complex("complex", DtypeRule::Complex);
constinit ElementwiseOp ops::polar("polar", DtypeRule::Complex);

namespace {

template <const ElementwiseOp& kOp>
Tensor define_from_parts(Destination out, const Tensor& first, const Tensor& second) {
  if (first.dtype() != second.dtype())
    fail("{}: the dtypes {} and {} differ", kOp.name(), first.dtype(), second.dtype());
  return out.binary(kOp, first, second);
}

Tensor define_conj(Destination out, const Tensor& self) {
  detail::check_defined("conj", self);
  return self.is_complex() ? out.unary(ops::conj, self) : out.take("conj", self);
}

Tensor parts_of(const char* op, const Tensor& self) {
  detail::check_defined(op, self);
  if (!self.is_complex()) fail("{}: expected a complex dtype, got {}", op, self.dtype());
  return self.unsqueeze(-1).view(toRealValueType(self.dtype()));
}

}  // namespace

TENON_FUNCTIONS(complex, define_from_parts<ops::complex>, (const Tensor& imag), (imag))
TENON_FUNCTIONS(polar, define_from_parts<ops::polar>, (const Tensor& angle), (angle))
TENON_ALL_FORMS(conj_physical, define_conj, (), ())
TENON_PURE_FORMS(angle, Plain<ops::angle>::unary, (), ())

Tensor real(const Tensor& self) {
  detail::check_defined("real", self);
  return self.is_complex() ? parts_of("real", self).select(-1, 0) : self;
}
Tensor imag(const Tensor& self) { return parts_of("imag", self).select(-1, 1); }
Tensor view_as_real(const Tensor& self) { return parts_of("view_as_real", self); }

Tensor view_as_complex(const Tensor& self) {
  detail::check_defined("view_as_complex", self);
  if ((self.dtype() != kFloat && self.dtype() != kDouble) || self.dim() == 0 || self.size(-1) != 2)
    fail("view_as_complex: expected float32 or float64 with a last dim of 2, got {} {}",
         self.dtype(), self.sizes());
  return self.view(toComplexType(self.dtype())).squeeze(-1);
}

Tensor conj(const Tensor& self) { return conj_physical(self); }

Tensor adjoint(const Tensor& self) {
  detail::check_defined("adjoint", self);
  if (self.dim() == 1) fail("adjoint: expected a matrix or a batch of them, got {}", self.sizes());
  return conj(self.dim() == 0 ? self : self.mT());
}

Tensor sgn(const Tensor& self) { return unary(self.is_complex() ? ops::sgn : ops::sign, self); }

TENON_METHOD(conj, (), ())
TENON_METHOD(adjoint, (), ())
TENON_METHOD(sgn, (), ())

}  // namespace tenon
