// Ranges and random tensors. The libraries' random values differ, so those cases compare what must
// hold of any draw.

#include "case_macros.h"

namespace conformance {

namespace {

/// 1 where `drawn` is from `low` to below `high`, in its dtype.
Tensor within(const Tensor& drawn, double low, double high) {
  const Tensor wide = drawn.to(at::kDouble);
  return wide.ge(low).logical_and(wide.lt(high)).to(drawn.scalar_type());
}

at::TensorOptions options(Draw& draw) {
  return draw.flip() ? at::TensorOptions() : at::TensorOptions(draw.any_dtype());
}

/// A row of weights, of which `count` or more are above zero.
Tensor weights(Draw& draw, std::int64_t count) {
  const Tensor drawn = draw.tensor(Values::Plain).abs();
  if (drawn.dim() > 0) drawn.slice(-1, 0, count).fill_(1);
  return drawn;
}

}  // namespace

void add_generated_cases(Cases& cases) {
  ON("arange", Exact,
     const Sizes n({draw.between(0, 100), draw.between(0, 100), draw.between(-3, 3)}),
     at::arange(n[0], n[1], n[2], options(draw)));
  ON("arange floats", Accumulated, const Scalar start = draw.scalar();
     const Scalar end = draw.scalar();
     const Scalar step = draw.scalar(), at::arange(start, end, step.toDouble() / 7));
  // Rule 4: libtorch rounds each step of a half range.
  ON("linspace", Accumulated,
     const Sizes n({draw.between(0, 100), draw.between(0, 100), draw.between(-1, 40)}),
     at::linspace(n[0], n[1], n[2], draw.flip() ? at::kFloat : at::kDouble));
  ON("linspace integers", Exact, const Sizes n({draw.between(0, 100), draw.between(0, 100)}),
     at::linspace(n[0], n[1], 17, options(draw)));
  ON("eye", Exact, const Sizes n = numbers(draw, 2, -1, 5), at::eye(n[0], n[1], options(draw)));
  ON("rand", Exact, const Sizes sizes = draw.sizes(), within(at::rand(sizes, options(draw)), 0, 1));
  ON("randn", Exact, const Sizes sizes = draw.sizes(),
     within(at::randn(sizes, options(draw)), -9, 9));
  SKIPS("floating-point");
  ON("rand_like", Exact, A, within(at::rand_like(a), 0, 1));
  ON("randn_like", Exact, A, within(at::randn_like(a), -9, 9));
  SKIPS("floating-point");
  ON("uniform_", Exact, A; const Sizes n = numbers(draw, 2, -3, 3),
                           within(a.uniform_(n[0], n[1] + 0.5), n[0], n[1] + 0.5));
  ON("normal_", Exact, A, within(a.normal_(100, draw.between(-1, 2)), 80, 120));
  SKIPS("floating-point");
  ON("randint", Exact, const Sizes sizes = draw.sizes();
     const Sizes n({draw.between(-1, 2), draw.between(0, 130)}),
     within(at::randint(n[0], n[1], sizes, draw.any_dtype()), n[0], n[1]));
  ON("randint_like", Exact, A, within(at::randint_like(a, 2), 0, 2));
  ON("randperm", Exact, const auto n = draw.between(-1, 100),
     std::get<0>(at::randperm(n, draw.any_dtype()).sort()));
  ON("bernoulli", Exact, A, at::bernoulli(draw.flip() ? a.sign() : a.sign().abs()));
  SKIPS("floating-point");
  ON("bernoulli_", Exact, A, a.bernoulli_(static_cast<double>(draw.between(-1, 2))));
  // Rule 11: libtorch draws entries of weight 0 once the others run out.
  ON("multinomial", Exact, const auto count = draw.between(0, 3);
     const Tensor a = weights(draw, std::max<std::int64_t>(count, 1)),
     a.gather(-1, a.multinomial(count, draw.flip())).gt(0));
}

}  // namespace conformance
