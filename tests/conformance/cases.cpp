// Elementwise, shape and product ops, written once against ATen's API.

#include "case_macros.h"

namespace conformance {

namespace {

#define UNARY(op, agreement)        \
  ON(#op, agreement, A, at::op(a)); \
  ON(#op "_", agreement, A, a.op##_())
#define TENSORS(op, agreement)            \
  ON(#op, agreement, AB, at::op(a, b));   \
  ON(#op "_", agreement, AB, a.op##_(b)); \
  ON(#op "_out", agreement, AB;           \
     Tensor out = at::empty({0}, draw.tensor().scalar_type()), at::op##_out(out, a, b))
#define BINARY(op, agreement) \
  TENSORS(op, agreement);     \
  ON(#op " scalar", agreement, AS, at::op(a, s))

void add_unary(Cases& cases) {
  UNARY(abs, Exact);
  UNARY(neg, Exact);
  UNARY(sign, Exact);
  UNARY(ceil, Exact);
  UNARY(floor, Exact);
  UNARY(round, Exact);
  UNARY(trunc, Exact);
  UNARY(square, Exact);
  UNARY(logical_not, Exact);
  UNARY(bitwise_not, Exact);
  UNARY(nan_to_num, Exact);
  UNARY(acos, Relative);
  UNARY(acosh, Relative);
  UNARY(asin, Relative);
  UNARY(asinh, Relative);
  UNARY(atan, Relative);
  UNARY(atanh, Relative);
  UNARY(cos, Relative);
  UNARY(cosh, Relative);
  UNARY(erf, Relative);
  UNARY(erfc, Relative);
  UNARY(exp, Relative);
  UNARY(exp2, Relative);
  UNARY(expm1, Relative);
  UNARY(log, Relative);
  UNARY(log10, Relative);
  UNARY(log1p, Relative);
  UNARY(log2, Relative);
  UNARY(reciprocal, Relative);
  UNARY(rsqrt, Relative);
  UNARY(sigmoid, Relative);
  UNARY(sin, Relative);
  UNARY(sinh, Relative);
  UNARY(sqrt, Relative);
  UNARY(tan, Relative);
  UNARY(tanh, Relative);
  UNARY(relu, ButForZeroSign);
  ON("angle", Relative, A, at::angle(a));
  ON("conj", Exact, A, at::conj(a));
  ON("sgn", Relative, A, at::sgn(a));
  ON("real", Exact, A, at::real(a));
  ON("adjoint", Exact, A, a.adjoint());
  ON("imag", Exact, const Tensor a = draw.tensor(draw.sizes(), Values::Plain, draw.lapack_dtype()),
     at::imag(at::complex(at::real(a) * 2, at::real(a)) + a));
  ON("polar", Relative,
     const Tensor a = draw.tensor(draw.sizes(), Values::Plain, draw.lapack_dtype()),
     at::view_as_real(at::polar(a.abs(), at::real(a))));
  ON("hardtanh", ButForZeroSign, A, at::hardtanh(a, 0, 2.5));
  ON("leaky_relu", Relative, A, at::leaky_relu(a));
  ON("elu", Relative, A, at::elu(a, 2, 0.5, 3));
  ON("gelu", Accumulated, PLAIN, at::gelu(a, draw.flip() ? "none" : "tanh"));
  ON("isnan", Exact, A, at::isnan(a));
  ON("isinf", Exact, A, at::isinf(a));
  ON("isfinite", Exact, A, at::isfinite(a));
}

void add_binary(Cases& cases) {
  BINARY(add, Exact);
  BINARY(sub, Exact);
  BINARY(mul, Exact);
  BINARY(fmod, Exact);
  BINARY(eq, Exact);
  BINARY(ne, Exact);
  BINARY(lt, Exact);
  BINARY(le, Exact);
  BINARY(gt, Exact);
  BINARY(ge, Exact);
  BINARY(bitwise_and, Exact);
  BINARY(bitwise_or, Exact);
  BINARY(bitwise_xor, Exact);
  BINARY(bitwise_left_shift, Exact);
  BINARY(bitwise_right_shift, Exact);
  TENSORS(logical_and, Exact);
  TENSORS(logical_or, Exact);
  TENSORS(logical_xor, Exact);
  BINARY(div, Relative);
  BINARY(floor_divide, Exact);
  BINARY(remainder, ButForZeroSign);
  TENSORS(pow, Relative);
  // Finite, since libtorch takes x^0.5 for a square root, against C's special values.
  ON("pow scalar", Relative, PLAIN, at::pow(a, draw.scalar()));
  TENSORS(atan2, Relative);
  ON("add alpha", Accumulated, PLAIN;
     const Tensor b = draw.tensor(Values::Plain), at::add(a, b, draw.scalar()));
  ON("rsub", Exact, AS, at::rsub(a, s));
  ON("div trunc", Exact, AB, at::div(a, b, "trunc"));
  ON("scalar pow", Relative, AS, at::pow(s, a));
  ON("scalar remainder", ButForZeroSign, AS, at::remainder(s, a));
  ON("scalar shift", Exact, AS, at::bitwise_left_shift(s, a));
  ON("maximum", ButForZeroSign, AB, at::maximum(a, b));
  ON("minimum", ButForZeroSign, AB, at::minimum(a, b));
  ON("isclose", Exact, AB, at::isclose(a, b, 0.2501, 0.501, draw.flip()));
  ON("equal", Exact, AB, at::full({}, at::equal(a, draw.flip() ? a.clone() : b)));
  ON("allclose", Exact, A, at::full({}, at::allclose(a, a.clone(), 1e-5, 1e-8, draw.flip())));
}

void add_ternary(Cases& cases) {
  ON("where", Exact, AB, at::where(draw.mask(), a, b));
  ON("where scalar", Exact, AS, at::where(draw.mask(), s, a));
  ON("masked_fill", Exact, AS, at::masked_fill(a, draw.mask(), s));
  ON("masked_fill_", Exact, AS, a.masked_fill_(draw.mask(), s));
  ON("clamp", ButForZeroSign, ABC, at::clamp(a, b, c));
  ON("clamp scalars", ButForZeroSign, AS, at::clamp(a, s, draw.scalar()));
  ON("clamp_min", ButForZeroSign, AS, at::clamp_min(a, s));
  ON("clamp_max", ButForZeroSign, AB, at::clamp_max(a, b));
  ON("lerp", Accumulated, PLAIN3, at::lerp(a, b, c));
  ON("lerp scalar", Accumulated, PLAIN;
     const Tensor b = draw.tensor(Values::Plain), at::lerp(a, b, draw.scalar()));
  ON("addcmul", Accumulated, PLAIN3, at::addcmul(a, b, c, 3));
  ON("addcdiv", Accumulated, PLAIN3, at::addcdiv(a, b, c, 3));
}

void add_creation_and_views(Cases& cases) {
  ON("full_like", Exact, AS, at::full_like(a, s));
  ON("zeros_like", Exact, A, at::zeros_like(a, draw.any_dtype()));
  ON("full", Exact, const Sizes sizes = draw.sizes(), at::full(sizes, draw.scalar()));
  ON("clone", Exact, A, a.clone());
  ON("contiguous", Exact, A, a.contiguous());
  ON("copy_", Exact, A; const Tensor b = draw.tensor(draw.flip() ? a.sizes().vec() : draw.sizes(),
                                                     Values::Plain, at::kChar),
                        a.copy_(b));
  ON("reshape", Exact, A, a.reshape({draw.between(-1, 3), draw.between(-1, 3)}));
  ON("view", Exact, A, a.view({draw.between(1, 3), -1}));
  ON("flatten", Exact, A; const auto first = draw.dim(a), a.flatten(first, draw.dim(a)));
  ON("permute", Exact, A, a.permute(draw.dims(a)));
  ON("transpose", Exact, A; const auto first = draw.dim(a), a.transpose(first, draw.dim(a)));
  ON("t", Exact, A, a.t());
  ON("slice", Exact, A;
     const Sizes n({draw.dim(a), draw.between(-6, 6), draw.between(-6, 6), draw.between(0, 3)}),
     a.slice(n[0], n[1], n[2], n[3]));
  ON("narrow", Exact, A; const Sizes n({draw.dim(a), draw.between(-4, 4), draw.between(-1, 3)}),
                         a.narrow(n[0], n[1], n[2]));
  ON("select", Exact, A; const auto dim = draw.dim(a), a.select(dim, draw.between(-4, 4)));
  // Rule 10: libtorch expands a 0-d tensor to negative sizes.
  ON("expand", Exact, A, a.unsqueeze(-1).expand({draw.between(-1, 3), draw.between(-1, 3), -1}));
  ON("squeeze", Exact, A, a.squeeze(draw.dims(a)));
  ON("unsqueeze", Exact, A, a.unsqueeze(draw.dim(a)));
}

void add_shapes(Cases& cases) {
  ON("cat", Exact, ABC, at::cat({a, b, c}, draw.dim(a)));
  ON("stack", Exact, AB, at::stack({a, b}, draw.dim(a)));
  ON("split", Exact, A; const auto dim = draw.dim(a), joined(a.split(draw.between(0, 4), dim)));
  ON("split_with_sizes", Exact, A;
     const auto dim = draw.dim(a), joined(a.split_with_sizes(numbers(draw, 2, 0, 2), dim)));
  ON("chunk", Exact, A; const auto dim = draw.dim(a), joined(a.chunk(draw.between(0, 4), dim)));
  ON("unbind", Exact, A, joined(a.unbind(draw.dim(a))));
  ON("meshgrid", Exact, A; const Tensor b = draw.tensor({3}, Values::Plain),
                           joined(at::meshgrid({a, b}, draw.flip() ? "ij" : "xy")));
  ON("repeat", Exact, A, a.repeat(numbers(draw, draw.between(1, 4), 0, 3)));
  ON("tile", Exact, A, a.tile(numbers(draw, draw.between(0, 4), 1, 3)));
  ON("repeat_interleave", Exact, A; const auto dim = draw.dim(a);
     const auto count = draw.between(0, 3),
     draw.flip() ? a.repeat_interleave(count) : a.repeat_interleave(count, dim));
  ON("repeat_interleave counts", Exact, A; const auto dim = draw.dim(a);
     const Tensor counts = draw.integers({a.dim() == 0 || draw.flip() ? 1 : a.size(dim)}, 0, 3),
     a.repeat_interleave(counts, dim));
  ON("broadcast_to", Exact, AB, a.broadcast_to(b.sizes()));
  ON("reflection_pad1d", Exact, A, at::reflection_pad1d(a, numbers(draw, 2, 0, 2)));
  ON("replication_pad2d", Exact, A, at::replication_pad2d(a, numbers(draw, 4, 0, 2)));
  ON("flip", Exact, A, a.flip(draw.dims(a)));
  ON("roll", Exact, A;
     const Sizes dims = draw.dims(a),
     a.roll(numbers(draw, std::max<std::int64_t>(std::ssize(dims), 1), -9, 9), dims));
  ON("movedim", Exact, A; const Sizes from = draw.dims(a), a.movedim(from, draw.dims(a)));
  ON("diagonal", Exact, A;
     const Sizes n({draw.between(-4, 4), draw.dim(a), draw.dim(a)}), a.diagonal(n[0], n[1], n[2]));
  ON("diag", Exact, A, a.diag(draw.between(-4, 4)));
  ON("unfold", Exact, A; const Sizes n({draw.dim(a), draw.between(0, 3), draw.between(0, 3)}),
                         a.unfold(n[0], n[1], n[2]));
  ON("tril", Exact, A, a.tril(draw.between(-5, 5)));
  ON("triu_", Exact, A, a.triu_(draw.between(-5, 5)));
  ON("constant_pad_nd", Exact, AS,
     at::constant_pad_nd(a, numbers(draw, 2 * draw.between(0, 2), -2, 3), s));
  ON("pad", Exact, A; const Sizes amounts = numbers(draw, 2 * draw.between(1, 2), -1, 2),
                      at::pad(a, amounts, draw.flip() ? "reflect" : "replicate"));
}

/// Of one dtype and not bool, which only Tenon multiplies.
Tensor factor(Draw& draw, const Sizes& sizes, ScalarType dtype) {
  return draw.tensor(sizes, Values::Plain, dtype == at::kBool ? at::kFloat : dtype);
}

/// Rule 11: libtorch lets integers pass if there are none.
Tensor softmax_input(Draw& draw) {
  const Tensor drawn = draw.tensor(Values::Plain);
  return drawn.numel() == 0 ? drawn.to(at::kFloat) : drawn;
}

void add_reductions_and_products(Cases& cases) {
  ON("sum", Accumulated, A; const Sizes dims = draw.dims(a), a.sum(dims, draw.flip()));
  ON("count_nonzero", Exact, A, at::count_nonzero(a, at::IntArrayRef(draw.dims(a))));
  ON("softmax", Relative, const Tensor a = softmax_input(draw), a.softmax(draw.dim(a)));
  ON("softmax_grad", Accumulated, const Tensor a = softmax_input(draw);
     const Tensor y = draw.tensor(a.sizes().vec(), Values::Plain, at::kFloat).to(a.scalar_type()),
     at::_softmax_backward_data(a, y, draw.dim(a), a.scalar_type()));
  ON("log_softmax", Accumulated, const Tensor a = softmax_input(draw), a.log_softmax(draw.dim(a)));
  ON("log_softmax_grad", Accumulated, const Tensor a = softmax_input(draw);
     const Tensor y =
         draw.tensor(a.sizes().vec(), Values::Plain, at::kFloat).abs().neg().to(a.scalar_type()),
     at::_log_softmax_backward_data(a, y, draw.dim(a), a.scalar_type()));
  ON("tensordot", Accumulated, const auto dtype = draw.any_dtype();
     const Tensor a = factor(draw, numbers(draw, 3, 2, 3), dtype);
     const Tensor b = factor(draw, numbers(draw, 2, 2, 3), dtype);
     const auto dim = draw.dim(a), at::tensordot(a, b, {dim}, {draw.dim(b)}));
  ON("matmul", Accumulated, const auto dtype = draw.any_dtype();
     const Tensor a = factor(draw, draw.sizes(), dtype); Sizes sizes = draw.sizes();
     if (a.dim() > 0 && !sizes.empty()) sizes[sizes.size() > 1 ? sizes.size() - 2 : 0] = a.size(-1),
     at::matmul(a, factor(draw, sizes, dtype)));
}

/// Operands of one dtype, with a letter per dim. Now and then a size does not match.
std::vector<Tensor> factors(Draw& draw, std::initializer_list<std::string_view> shapes) {
  const auto dtype = draw.any_dtype();
  const Sizes sizes = numbers(draw, 4, draw.between(0, 9) == 0 ? 0 : 1, 5);
  std::vector<Tensor> drawn;
  for (const std::string_view letters : shapes) {
    Sizes shape;
    for (const char letter : letters)
      shape.push_back(draw.between(0, 40) == 0 ? draw.between(1, 2) : sizes[letter - 'a']);
    drawn.push_back(factor(draw, shape, dtype));
  }
  return drawn;
}

#define FACTORS(...) const std::vector<Tensor> x = factors(draw, {__VA_ARGS__})

void add_named_products(Cases& cases) {
  ON("mm", Accumulated, FACTORS("ab", "bc"), x[0].mm(x[1]));
  ON("bmm", Accumulated, FACTORS("dab", "dbc"), x[0].bmm(x[1]));
  ON("mv", Accumulated, FACTORS("ab", "b"), x[0].mv(x[1]));
  ON("dot", Accumulated, FACTORS("a", "a"), draw.flip() ? x[0].dot(x[1]) : x[0].vdot(x[1]));
  ON("inner", Accumulated, FACTORS("ab", "cdb"), x[0].inner(x[1]));
  ON("outer", Exact, AB, a.flatten().outer(draw.flip() ? b : b.flatten()));
  // Rule 7: libtorch refuses some layouts.
  ON("kron", Exact, A;
     const Tensor b = draw.tensor(numbers(draw, draw.between(1, 2), 1, 3), Values::Plain),
     a.clone(at::MemoryFormat::Contiguous).kron(b.clone(at::MemoryFormat::Contiguous)));
  ON("trace", Accumulated,
     const Tensor a = draw.tensor(numbers(draw, draw.between(1, 2), 0, 5), Values::Plain,
                                  draw.flip() ? at::kFloat : at::kChar),
     a.trace());
  ON("addmm", Accumulated, FACTORS("c", "ab", "bc");
     const auto beta = draw.between(0, 2), x[0].addmm(x[1], x[2], beta, draw.between(0, 2)));
  ON("addmm_", Accumulated, FACTORS("ac", "ab", "bc"), x[0].addmm_(x[1], x[2]));
  ON("baddbmm", Accumulated, FACTORS("ac", "dab", "dbc");
     const auto beta = draw.between(0, 2), x[0].baddbmm(x[1], x[2], beta, 2));
  // libtorch widens integers to int64 only if a size of 1 makes it sum one operand first.
  ON("einsum pair", Accumulated, FACTORS("dab", "bdc"),
     at::einsum(draw.flip() ? "dab,bdc->cad" : "...b, bDc", x).to(x[0].scalar_type()));
  ON("einsum diagonal", Accumulated, FACTORS("aba"),
     at::einsum(draw.flip() ? "a...a" : "aba->ba", x));
  ON("einsum ellipsis", Accumulated, PLAIN;
     const Tensor b = draw.tensor(Values::Plain),
     at::einsum(draw.flip() ? "...i,...i" : "i...,...->i",
                {a.to(at::kFloat).clamp(-1, 1), b.to(at::kFloat).clamp(-1, 1)}));
  ON("einsum chain", Accumulated, FACTORS("ab", "bc", "c"),
     at::einsum("ab,bc,c", {x[0].to(at::kDouble), x[1].to(at::kDouble), x[2].to(at::kDouble)}));
}

/// Whether the case's op, in any form, is one of `names`, which have a space on each side.
bool is_among(const Case& of, std::string_view names) {
  std::string name = of.name.substr(0, of.name.find(' '));
  if (name.ends_with("_out")) name.resize(name.size() - 4);
  if (name.ends_with('_')) name.pop_back();
  return names.contains(' ' + name + ' ');
}

}  // namespace

bool takes_complex(const Case& of) {
  return of.name.starts_with("linalg_") || of.name == "div" || of.name == "abs" ||
         is_among(of,
                  " add sub rsub mul neg square reciprocal exp angle conj sgn real imag adjoint eq "
                  "ne isnan "
                  "isinf isfinite isclose where sum prod mean cat stack flip roll tril triu gather "
                  "index_select masked_select "
                  "matmul tensordot einsum mm bmm mv dot inner outer kron addmm baddbmm ");
}

Agreement complex_agreement(const Case& of) {
  if (is_among(of, " abs square mul outer kron ")) return Relative;
  return of.agreement == Exact ? ButForZeroSign : of.agreement;
}

std::vector<Case> all_cases() {
  Cases cases;
  add_unary(cases);
  add_binary(cases);
  add_ternary(cases);
  add_creation_and_views(cases);
  add_shapes(cases);
  add_reductions_and_products(cases);
  add_named_products(cases);
  add_linalg_cases(cases);
  add_line_cases(cases);
  add_index_cases(cases);
  add_generated_cases(cases);
  add_network_cases(cases);
  return cases;
}

}  // namespace conformance
