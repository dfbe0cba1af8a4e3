// Reductions, scans and order.

#include <cmath>

#include "case_macros.h"

namespace conformance {

namespace {

#define DIM const std::int64_t dim = draw.dim(a)
#define DIMS const Sizes dims = draw.dims(a)

/// Rule 5: libtorch's products over- and underflow in an order of its own.
Tensor factors(Draw& draw) {
  const Tensor drawn = draw.tensor();
  if (drawn.is_complex() && drawn.numel() > 32) return drawn.sgn();
  return drawn.is_floating_point()
             ? drawn.sign().add(drawn.round().remainder(2), 0.125).clamp(-2, 2)
             : drawn;
}

void add_reductions(Cases& cases) {
  // Rule 3: libtorch wraps a negative float on its way to uint8.
  ON("sum dtype", Accumulated, PLAIN; DIMS, a.abs().round().sum(dims, false, draw.any_dtype()));
  ON("mean", Accumulated, A; DIMS, a.mean(dims, draw.flip()));
  ON("mean dtype", Accumulated, A, a.mean(draw.flip() ? at::kDouble : at::kInt));
  ON("prod", Accumulated, const Tensor a = factors(draw); DIM, a.prod(dim, draw.flip()));
  ON("prod all", Accumulated, const Tensor a = factors(draw), a.prod());
  ON("any", Exact, A; DIMS, a.any(dims, draw.flip()));
  ON("all", Exact, A; DIM, draw.flip() ? a.all() : a.all(dim, draw.flip()));
  ON("amax", ButForZeroSign, A; DIMS, a.amax(dims, draw.flip()));
  ON("amin", ButForZeroSign, A; DIMS, a.amin(dims, draw.flip()));
  ON("max all", ButForZeroSign, A, a.max());
  ON("min all", ButForZeroSign, A, a.min());
  ON("max", Exact, A; DIM, one_of(draw, a.max(dim, draw.flip())));
  ON("min", Exact, A; DIM, one_of(draw, a.min(dim, draw.flip())));
  ON("argmax", Exact, A; DIM, a.argmax(dim, draw.flip()));
  ON("argmin", Exact, A, a.argmin(std::nullopt, draw.flip()));
  ON("var", Accumulated, A; DIMS;
     const Scalar correction = draw.between(0, 2), a.var(dims, correction, draw.flip()));
  ON("std", Accumulated, A; DIM;
     const bool unbiased = draw.flip(), a.std(dim, unbiased, draw.flip()));
  ON("norm", Accumulated, A; DIMS;
     const std::vector<double> orders({0, 1, 2, 3, 0.5, -1, INFINITY, -INFINITY});
     const double order = orders[draw.between(0, 7)], a.norm(order, dims, draw.flip()));
  ON("linalg_vector_norm", Accumulated, A;
     DIMS, at::linalg_vector_norm(a, 2, dims, false, draw.flip() ? at::kDouble : at::kFloat));
  ON("logsumexp", Accumulated, A; DIM, a.logsumexp(dim, draw.flip()));
  ON("cumsum", Accumulated, A; DIM, a.cumsum(dim));
  ON("cumsum_", Accumulated, A; DIM, a.cumsum_(dim));
  SKIPS("no kernel for bool");
  ON("cumprod", Accumulated, const Tensor a = factors(draw); DIM, a.cumprod(dim));
}

Tensor points(Draw& draw, std::int64_t depth, ScalarType dtype) {
  Sizes sizes = numbers(draw, draw.between(1, 2), 0, 5);
  sizes.push_back(depth);
  return draw.tensor(sizes, Values::Plain, dtype);
}

Tensor with_dims(const Tensor& tensor) { return tensor.dim() == 0 ? tensor.unsqueeze(0) : tensor; }

void add_orders(Cases& cases) {
  ON("sort", Exact, A; DIM, one_of(draw, a.sort(/*stable=*/true, dim, draw.flip())));
  ON("argsort", Exact, A; DIM, a.argsort(/*stable=*/true, dim, draw.flip()));
  // Which of equal entries libtorch picks is unspecified, so positions are compared by their
  // values.
  ON("topk", ButForZeroSign, A; DIM; const auto k = draw.between(0, 5);
     const auto top = a.topk(k, dim, draw.flip()),
     draw.flip() ? std::get<0>(top) : a.gather(dim, std::get<1>(top)));
  ON("kthvalue", ButForZeroSign, A; DIM;
     const auto kth = a.kthvalue(draw.between(0, 4), dim, true),
     draw.flip() ? std::get<0>(kth) : a.gather(dim, std::get<1>(kth)));
  SKIPS("bools are not supported");
  ON("median", Exact, A; DIM, one_of(draw, a.median(dim, draw.flip())));
  // Rule 11: the median of no integers is undefined in libtorch.
  ON("median all", ButForZeroSign, A, (a.numel() == 0 ? a.to(at::kFloat) : a).median());
  ON("unique", ButForZeroSign, PLAIN;
     const bool inverse = draw.flip(), one_of(draw, at::_unique2(a, true, inverse, draw.flip())));
  ON("unique_dim", ButForZeroSign, const Tensor a = draw.tensor(Values::Plain).sign();
     DIM, one_of(draw, at::unique_dim(a, dim, true, true, true)));
  // NaN sorts last, which libtorch's search does not expect of the sorted tensor. Rule 2: it
  // narrows a 0-d integer to the sorted dtype.
  ON("searchsorted", Exact, PLAIN; const Tensor b = with_dims(draw.tensor());
     const bool narrow = draw.flip(),
     at::searchsorted(std::get<0>(a.sort()), b, narrow, draw.flip()));
  ON("searchsorted sorter", Exact, PLAIN,
     at::searchsorted(a, a, false, false, draw.flip() ? "left" : "right", a.argsort()));
  SKIPS("no kernel for bool");
  ON("searchsorted scalar", Exact, PLAIN,
     at::searchsorted(std::get<0>(a.flatten().sort()), draw.scalar()));
  ON("bucketize", Exact, PLAIN;
     const Tensor b = with_dims(draw.tensor()),
     at::bucketize(b, std::get<0>(a.flatten().sort()), false, draw.flip()));
  ON("bincount", Accumulated, const Sizes sizes = numbers(draw, 1, 0, 40);
     const Tensor a = draw.integers(sizes, 0, 9);
     const Tensor weights = draw.flip() ? Tensor() : draw.tensor(sizes, Values::Plain),
     at::bincount(a, weights, draw.between(0, 12)));
  // Of float32 and float64: libtorch has no others.
  ON("cdist", Accumulated, const auto dtype = draw.flip() ? at::kFloat : at::kDouble;
     const auto depth = draw.between(0, 40); const Tensor a = points(draw, depth, dtype);
     const Tensor b = points(draw, depth, dtype);
     const std::vector<double> orders({0, 1, 2, 3, -1, INFINITY}),
     at::cdist(a, b, orders[draw.between(0, 5)]));
}

}  // namespace

void add_line_cases(Cases& cases) {
  add_reductions(cases);
  add_orders(cases);
}

}  // namespace conformance
