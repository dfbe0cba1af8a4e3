#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/create.h>
#include <tenon/ops/front/reduction.h>
#include <tenon/ops/select.h>

#include <cmath>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::eq("eq", DtypeRule::Predicate);
constinit ElementwiseOp ops::ne("ne", DtypeRule::Predicate);
constinit ElementwiseOp ops::lt("lt", DtypeRule::Predicate);
constinit ElementwiseOp ops::le("le", DtypeRule::Predicate);
constinit ElementwiseOp ops::gt("gt", DtypeRule::Predicate);
constinit ElementwiseOp ops::ge("ge", DtypeRule::Predicate);
constinit ElementwiseOp ops::isnan("isnan", DtypeRule::Predicate);
constinit ElementwiseOp ops::isinf("isinf", DtypeRule::Predicate);
constinit ElementwiseOp ops::isfinite("isfinite", DtypeRule::Predicate);
constinit ElementwiseOp ops::isclose("isclose", DtypeRule::Predicate);

namespace {

/// A comparison, as the outcomes for which it holds.
struct Relation {
  bool less;
  bool equal;
  bool greater;

  Relation mirrored() const { return {greater, equal, less}; }
  const ElementwiseOp& op() const {
    if (less == greater) return equal ? ops::eq : ops::ne;
    return less ? (equal ? ops::le : ops::lt) : (equal ? ops::ge : ops::gt);
  }
};

/// Compares integers of type `T` with any number exactly, as a comparison with some `T`.
template <class T>
Tensor compare_integers(Destination out, const Tensor& self, Relation relation,
                        const Scalar& value) {
  using Limits = std::numeric_limits<T>;
  const auto always = [&](bool outcome) {
    return out.binary(outcome ? ops::ge : ops::lt, self, Scalar(Limits::lowest()));
  };
  const auto number = value.converted<double>();
  if (std::isnan(number)) return always(relation.less && relation.greater);
  const Scalar floor = value.isFloatingPoint() ? Scalar(std::floor(number)) : value;
  const bool in_range = std::is_same_v<T, bool> ? number >= 0 && number < 2 : floor.fits<T>();
  if (!in_range) return always(number < 0 ? relation.greater : relation.less);
  if (value.isFloatingPoint() && number != std::floor(number)) {
    // The value lies just above its floor.
    if (relation.less == relation.greater) return always(relation.less);
    relation.equal = relation.less;
  }
  return out.binary(relation.op(), self, Scalar(floor.converted<T>()));
}

Tensor compare_with_scalar(Destination out, const Tensor& self, Relation relation,
                           const Scalar& value) {
  if (self.is_complex() || value.isComplex()) return out.binary(relation.op(), self, value);
  return visit_dtype(self.dtype(), [&]<class T>() {
    if constexpr (Floating<T>) {
      return out.binary(relation.op(), self,
                        value.fits<T>() ? Scalar(value.converted<T>()) : value);
    } else {
      return compare_integers<T>(out, self, relation, value);
    }
  });
}

template <Relation kRelation>
Tensor define_comparison(Destination out, Input a, Input b) {
  if (b.scalar() != nullptr) return compare_with_scalar(out, *a.tensor(), kRelation, *b.scalar());
  if (a.scalar() != nullptr)
    return compare_with_scalar(out, *b.tensor(), kRelation.mirrored(), *a.scalar());
  // As with a Scalar, a wider 0-d tensor is rounded to the other side's dtype.
  if (a.dtype() != b.dtype()) {
    const ScalarType dtype = promoted_dtype({a, b});
    const auto rounded = [&](const Tensor& side) {
      return side.dim() == 0 && !out.is(side) ? side.to(dtype) : side;
    };
    if (isReducedFloatingType(dtype))
      return out.binary(kRelation.op(), rounded(*a.tensor()), rounded(*b.tensor()));
  }
  return out.binary(kRelation.op(), a, b);
}

constexpr Relation kEqual{false, true, false};
constexpr Relation kNotEqual{true, false, true};
constexpr Relation kLess{true, false, false};
constexpr Relation kAtMost{true, true, false};
constexpr Relation kGreater{false, false, true};
constexpr Relation kAtLeast{false, true, true};

/// Integers are all finite, so strided ones need not be gathered.
Tensor classify(const ElementwiseOp& op, const Tensor& self) {
  if (!self.defined() || self.is_contiguous() || !isIntegralType(self.dtype(), true))
    return unary(op, self);
  return full_like(self, &op == &ops::isfinite, kBool);
}

bool all_true(const Tensor& flags) { return detail::count_true(flags) == flags.numel(); }

}  // namespace

#define TENON_COMPARISON(name, symbol, relation)                \
  TENON_BINARY_FORMS(name, define_comparison<relation>, (), ()) \
  TENON_OPERATORS(symbol, define_comparison<relation>)

TENON_COMPARISON(eq, ==, kEqual)
TENON_COMPARISON(ne, !=, kNotEqual)
TENON_COMPARISON(lt, <, kLess)
TENON_COMPARISON(le, <=, kAtMost)
TENON_COMPARISON(gt, >, kGreater)
TENON_COMPARISON(ge, >=, kAtLeast)

Tensor isnan(const Tensor& self) { return classify(ops::isnan, self); }
Tensor isinf(const Tensor& self) { return classify(ops::isinf, self); }
Tensor isfinite(const Tensor& self) { return classify(ops::isfinite, self); }

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  if (self.dtype() != other.dtype())
    fail("isclose: the dtypes {} and {} differ", self.dtype(), other.dtype());
  if (rtol < 0 || atol < 0 || std::isnan(rtol + atol))
    fail("isclose: rtol {} and atol {} cannot be negative", rtol, atol);
  if (self.is_floating_point()) return binary(ops::isclose, self, other, {rtol, atol, equal_nan});
  if (self.is_complex()) {
    const Tensor distance = (self - other).abs();
    // Halved, since a modulus can overflow where its parts do not.
    Tensor close = (distance <= (other * 0.5).abs().mul_(2 * rtol).add_(atol))
                       .logical_and_(distance.isfinite())
                       .logical_or_(self == other);
    return equal_nan ? close.logical_or_(self.isnan().logical_and(other.isnan())) : close;
  }
  if (rtol == 0 && atol < 1) return self == other;
  if (self.element_size() < 8) return isclose(self.to(kDouble), other.to(kDouble), rtol, atol);
  // float64 does not hold every 64-bit integer. The wrapped difference is exact as uint64, and so
  // is the floor of the tolerance, which saturates.
  const Tensor distance = maximum(self, other).sub_(minimum(self, other)).view(kUInt64);
  return distance <= other.to(kDouble).abs_().mul_(rtol).add_(atol).to(kUInt64);
}

bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return all_true(isclose(self, other, rtol, atol, equal_nan));
}

bool equal(const Tensor& self, const Tensor& other) {
  return self.is_same_size(other) && all_true(self == other);
}

TENON_METHOD(isnan, (), ())
TENON_METHOD(isinf, (), ())
TENON_METHOD(isfinite, (), ())
TENON_METHOD(isclose, (const Tensor& other, double rtol, double atol, bool equal_nan),
             (other, rtol, atol, equal_nan))
bool Tensor::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return tenon::allclose(*this, other, rtol, atol, equal_nan);
}
bool Tensor::equal(const Tensor& other) const { return tenon::equal(*this, other); }

}  // namespace tenon
