#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/complex.h>
#include <tenon/ops/create.h>
#include <tenon/ops/random.h>
#include <tenon/ops/search.h>

#include <cmath>

#include "front/forms.h"
#include "front/generate.h"

namespace tenon {

constinit GenerateOp ops::uniform("uniform");
constinit GenerateOp ops::normal("normal");
constinit GenerateOp ops::randint("randint");
constinit GenerateOp ops::randperm("randperm");

namespace {

using OptionalGenerator = const std::optional<Generator>&;

const Generator* or_default(OptionalGenerator generator) {
  return generator ? &*generator : &default_generator();
}

/// Calls `fill` on `tensor`, and hands it on with no further reference.
Tensor filled_by(Tensor tensor, auto fill) {
  fill(tensor);
  return tensor;
}

/// An `out` that cannot be resized must fail before the generator advances.
Tensor& draw_output(const char* op, Tensor& out, IntArrayRef sizes, auto make) {
  detail::check_output(op, out, sizes, out.device());
  return detail::make_output(op, out, make);
}

void check_drawable(const char* distribution, const Tensor& self) {
  detail::check_writable(distribution, self);
  if (!self.is_floating_point()) {
    fail("{}: random fractions need a floating-point dtype, not {}; see randint()", distribution,
         self.dtype());
  }
}

/// Checks that `dtype` holds each whole number from `low` to `high`, both included.
void check_holds_range(const char* op, ScalarType dtype, std::int64_t low, std::int64_t high) {
  if (isComplexType(dtype)) fail("{}: expected a real dtype, got {}", op, dtype);
  const bool holds = visit_dtype(dtype, [&]<class T>() {
    if constexpr (Floating<T>) {
      constexpr std::int64_t kExact = std::int64_t{1} << std::numeric_limits<T>::digits;
      return low >= -kExact && high <= kExact;
    }
    return dtype == kBool ? low >= 0 && high <= 1 : Scalar(low).fits<T>() && Scalar(high).fits<T>();
  });
  if (!holds) fail("{}: {} cannot hold every number from {} to {}", op, dtype, low, high);
}

/// The lowest and highest elements; NaN if there is one.
std::pair<double, double> bounds_of(const Tensor& tensor) {
  const auto extreme = [&](const ReduceOp& op) {
    return reduce_to_scalar(op, tensor, tensor.dtype(), kDouble).toDouble();
  };
  return {extreme(ops::amin), extreme(ops::amax)};
}

/// A float32 draw has 24 bits, too few to compare with a chance smaller than this.
constexpr double kLeastFloatChance = 0x1p-14;

Tensor draws_for(const Tensor& self, bool needs_double, OptionalGenerator generator) {
  if (self.is_complex()) fail("bernoulli: {} is not supported", self.dtype());
  return rand(self.sizes(), generator, self.options().dtype(needs_double ? kDouble : kFloat));
}

Tensor define_multinomial(Destination out, const Tensor& self, std::int64_t count, bool replacement,
                          OptionalGenerator generator) {
  detail::check_floating("multinomial", self.dtype());
  if (self.dim() < 1 || self.dim() > 2 || self.size(-1) == 0)
    fail("multinomial: expected a vector or a matrix of weights, got {}", self.sizes());
  if (count < 1 || (!replacement && count > self.size(-1)))
    fail("multinomial: cannot draw {} of {} positions", count, self.size(-1));
  DimVector sizes(self.sizes());
  sizes.back() = count;
  // A bad destination must fail before the generator advances.
  if (const Tensor* given = out.tensor()) {
    detail::check_output_dtype("multinomial", *given, kLong);
    detail::check_output("multinomial", *given, sizes, self.device());
  }
  if (self.numel() == 0 || self.is_meta())
    return out.take("multinomial", self.new_empty(sizes, kLong));
  const auto [lowest, highest] = bounds_of(self);
  if (!(lowest >= 0) || std::isinf(highest))
    fail("multinomial: weights must be finite and not negative, but one is {}",
         lowest >= 0 ? highest : lowest);
  const std::int64_t needed = replacement ? 1 : count;
  if (lowest == 0 && self.count_nonzero(-1).min().item<std::int64_t>() < needed) {
    const auto [found, row] = self.count_nonzero(-1).min(0);
    fail("multinomial: row {} has {} weights above zero, but needs {}", row.item(), found.item(),
         needed);
  }
  const TensorOptions doubles = self.options().dtype(kDouble);
  if (replacement || count == 1) {
    // Keeps float64 weights from overflowing when they are summed.
    const Tensor totals =
        (self.dtype() == kDouble ? self / self.amax(-1, true) : self).cumsum(-1, kDouble);
    const Tensor draws = rand(sizes, generator, doubles).mul_(totals.narrow(-1, -1, 1));
    return out.take("multinomial", searchsorted(totals, draws, false, /*right=*/true));
  }
  // Each position waits an exponential time over its weight, and the first to finish are drawn.
  Tensor times = empty(self.sizes(), doubles).uniform_(0x1p-60, 1, generator).log_().neg_();
  // Square roots keep the order, and keep any float64 quotient in range.
  self.dtype() == kDouble ? times.sqrt_().div_(self.abs().sqrt_()) : times.div_(self.abs());
  return out.take("multinomial", std::get<1>(times.topk(count, -1, /*largest=*/false)));
}

}  // namespace

Tensor& Tensor::uniform_(double from, double to, OptionalGenerator generator) const {
  if (is_complex()) {
    view_as_real(*this).uniform_(from, to, generator);
    return self();
  }
  check_drawable("rand, uniform_", *this);
  const double largest = detail::finite_limit(dtype(), true).toDouble();
  if (!(from <= to && from >= -largest && to <= largest && to - from <= largest))
    fail("uniform_: {} to {} is not a range of {}", from, to, dtype());
  detail::generate(ops::uniform, *this, from, to, or_default(generator));
  return self();
}

Tensor& Tensor::normal_(double mean, double std, OptionalGenerator generator) const {
  if (is_complex()) {
    // The parts share the variance. A bad deviation reaches its check as it was given.
    view_as_real(*this).normal_(mean, std > 0 ? std / std::sqrt(2.0) : std, generator);
    return self();
  }
  check_drawable("randn, normal_", *this);
  if (!(std >= 0)) fail("normal_: the standard deviation cannot be {}", std);
  detail::generate(ops::normal, *this, mean, std, or_default(generator));
  return self();
}

Tensor& Tensor::random_(std::int64_t from, std::int64_t to, OptionalGenerator generator) const {
  detail::check_writable("randint", *this);
  if (from >= to) fail("randint: there is no number from {} to below {}", from, to);
  check_holds_range("randint", dtype(), from, to - 1);
  detail::generate(ops::randint, *this, from, to, or_default(generator));
  return self();
}

Tensor& Tensor::random_(std::int64_t to, OptionalGenerator generator) const {
  return random_(0, to, generator);
}

Tensor& Tensor::bernoulli_(double p, OptionalGenerator generator) const {
  detail::check_writable("bernoulli", *this);
  if (!(p >= 0 && p <= 1)) fail("bernoulli: {} is not a probability", p);
  return lt_out(self(), draws_for(*this, std::min(p, 1 - p) < kLeastFloatChance, generator), p);
}

Tensor& Tensor::bernoulli_(const Tensor& p, OptionalGenerator generator) const {
  detail::check_writable("bernoulli", *this);
  detail::check_floating("bernoulli", p.dtype());
  if (!plan::broadcasts_to(p.sizes(), sizes()))
    fail("bernoulli: the probabilities {} do not broadcast to {}", p.sizes(), sizes());
  if (numel() == 0 || is_meta()) return self();
  const auto [lowest, highest] = bounds_of(p);
  if (!(lowest >= 0 && highest <= 1))
    fail("bernoulli: {} is not a probability", lowest >= 0 ? highest : lowest);
  const bool needs_double = p.dtype() == kDouble || lowest < kLeastFloatChance;
  return lt_out(self(), draws_for(*this, needs_double, generator), p);
}

Tensor rand(IntArrayRef sizes, TensorOptions options) { return rand(sizes, std::nullopt, options); }
Tensor rand(IntArrayRef sizes, OptionalGenerator generator, TensorOptions options) {
  return filled_by(empty(sizes, options),
                   [&](const Tensor& out) { out.uniform_(0, 1, generator); });
}
Tensor& rand_out(Tensor& out, IntArrayRef sizes, OptionalGenerator generator) {
  if (out.sizes() == sizes) return out.uniform_(0, 1, generator);
  return draw_output("rand", out, sizes,
                     [&](TensorOptions options) { return rand(sizes, generator, options); });
}
Tensor rand_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  return empty_like(self, options, format).uniform_();
}

Tensor normal(double mean, double std, IntArrayRef sizes, OptionalGenerator generator,
              TensorOptions options) {
  return filled_by(empty(sizes, options),
                   [&](const Tensor& out) { out.normal_(mean, std, generator); });
}
Tensor randn(IntArrayRef sizes, TensorOptions options) {
  return randn(sizes, std::nullopt, options);
}
Tensor randn(IntArrayRef sizes, OptionalGenerator generator, TensorOptions options) {
  return normal(0, 1, sizes, generator, options);
}
Tensor& randn_out(Tensor& out, IntArrayRef sizes, OptionalGenerator generator) {
  if (out.sizes() == sizes) return out.normal_(0, 1, generator);
  return draw_output("randn", out, sizes,
                     [&](TensorOptions options) { return randn(sizes, generator, options); });
}
Tensor randn_like(const Tensor& self, TensorOptions options, std::optional<MemoryFormat> format) {
  return empty_like(self, options, format).normal_();
}

Tensor randint(std::int64_t high, IntArrayRef sizes, TensorOptions options) {
  return randint(0, high, sizes, std::nullopt, options);
}
Tensor randint(std::int64_t high, IntArrayRef sizes, OptionalGenerator generator,
               TensorOptions options) {
  return randint(0, high, sizes, generator, options);
}
Tensor randint(std::int64_t low, std::int64_t high, IntArrayRef sizes, TensorOptions options) {
  return randint(low, high, sizes, std::nullopt, options);
}
Tensor randint(std::int64_t low, std::int64_t high, IntArrayRef sizes, OptionalGenerator generator,
               TensorOptions options) {
  return filled_by(empty(sizes, dtype(kLong).merge_in(options)),
                   [&](const Tensor& out) { out.random_(low, high, generator); });
}
Tensor& randint_out(Tensor& out, std::int64_t high, IntArrayRef sizes,
                    OptionalGenerator generator) {
  return randint_out(out, 0, high, sizes, generator);
}
Tensor& randint_out(Tensor& out, std::int64_t low, std::int64_t high, IntArrayRef sizes,
                    OptionalGenerator generator) {
  if (out.sizes() == sizes) return out.random_(low, high, generator);
  return draw_output("randint", out, sizes, [&](TensorOptions options) {
    return randint(low, high, sizes, generator, options);
  });
}
Tensor randint_like(const Tensor& self, std::int64_t high, TensorOptions options,
                    std::optional<MemoryFormat> format) {
  return randint_like(self, 0, high, options, format);
}
Tensor randint_like(const Tensor& self, std::int64_t low, std::int64_t high, TensorOptions options,
                    std::optional<MemoryFormat> format) {
  return empty_like(self, options, format).random_(low, high);
}

Tensor randperm(std::int64_t n, TensorOptions options) {
  return randperm(n, std::nullopt, options);
}
Tensor randperm(std::int64_t n, OptionalGenerator generator, TensorOptions options) {
  if (n < 0) fail("randperm: n cannot be negative: {}", n);
  options = dtype(kLong).merge_in(options);
  check_holds_range("randperm", options.dtype(), 0, std::max<std::int64_t>(n - 1, 0));
  if (isFloatingType(options.dtype()))
    return randperm(n, generator, options.dtype(kLong)).to(options.dtype());
  Tensor result = empty({n}, options);
  detail::generate(ops::randperm, result, 0, 0, or_default(generator));
  return result;
}
Tensor& randperm_out(Tensor& out, std::int64_t n, OptionalGenerator generator) {
  return draw_output("randperm", out, {n},
                     [&](TensorOptions options) { return randperm(n, generator, options); });
}

Tensor bernoulli(const Tensor& self, OptionalGenerator generator) {
  return empty_like(self, {}, MemoryFormat::Contiguous).bernoulli_(self, generator);
}
Tensor& bernoulli_out(Tensor& out, const Tensor& self, OptionalGenerator generator) {
  return draw_output("bernoulli", out, self.sizes(), [&](TensorOptions options) {
    return empty(self.sizes(), options).bernoulli_(self, generator);
  });
}
Tensor bernoulli(const Tensor& self, double p, OptionalGenerator generator) {
  return empty_like(self, {}, MemoryFormat::Contiguous).bernoulli_(p, generator);
}
TENON_METHOD(bernoulli, (OptionalGenerator generator), (generator))
TENON_METHOD(bernoulli, (double p, OptionalGenerator generator), (p, generator))

TENON_PURE_FORMS(multinomial, define_multinomial,
                 (std::int64_t num_samples, bool replacement, OptionalGenerator generator),
                 (num_samples, replacement, generator))

}  // namespace tenon
