#pragma once

#include "cases.h"

namespace conformance {

using enum Agreement;
using Cases = std::vector<Case>;

void add_linalg_cases(Cases& cases);
void add_line_cases(Cases& cases);
void add_index_cases(Cases& cases);
void add_network_cases(Cases& cases);
void add_generated_cases(Cases& cases);

// Cases on one, two or three drawn tensors `a`, `b` and `c`, or on `a` and a Scalar `s`.
#define ON(name, agreement, setup, ...)                        \
  cases.push_back({name, agreement, [](Draw& draw) -> Tensor { \
                     setup;                                    \
                     return __VA_ARGS__;                       \
                   }})
/// Sets the `skipped_check` of the case before.
#define SKIPS(text) cases.back().skipped_check = text
#define A const Tensor a = draw.tensor()
#define AB \
  A;       \
  const Tensor b = draw.tensor()
#define ABC \
  AB;       \
  const Tensor c = draw.tensor()
#define AS \
  A;       \
  const Scalar s = draw.scalar()
#define PLAIN const Tensor a = draw.tensor(Values::Plain)
#define PLAIN3                                 \
  PLAIN;                                       \
  const Tensor b = draw.tensor(Values::Plain); \
  const Tensor c = draw.tensor(Values::Plain)

/// Several views as one tensor: each one's sizes, then its elements.
inline Tensor joined(const std::vector<Tensor>& parts) {
  std::vector<Tensor> flat{at::zeros({1})};
  for (const Tensor& part : parts) {
    flat.push_back(at::tensor(part.sizes()).to(at::kFloat));
    flat.push_back(part.flatten().to(at::kFloat));
  }
  return at::cat(flat);
}

inline Sizes numbers(Draw& draw, std::int64_t count, std::int64_t low, std::int64_t high) {
  Sizes drawn(count);
  for (std::int64_t& number : drawn) number = draw.between(low, high);
  return drawn;
}

/// One of an op's results.
template <class... Results>
Tensor one_of(Draw& draw, const std::tuple<Results...>& results) {
  return std::apply(
      [&](const auto&... each) {
        return std::vector<Tensor>{each...}[draw.between(0, sizeof...(each) - 1)];
      },
      results);
}

}  // namespace conformance
