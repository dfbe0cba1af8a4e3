#pragma once

// Random tensors. For a seed, the values do not depend on the thread count or the layout. They are
// not PyTorch's values for that seed.
//
// The methods `uniform_(from, to)`, `normal_(mean, std)`, `random_(from, to)` and `bernoulli_(p)`
// fill a tensor. No range includes its upper bound.

#include "../core/tensor.h"

namespace tenon {

/// Uniform floats from 0 to 1.
Tensor rand(IntArrayRef sizes, TensorOptions options = {});
Tensor rand(IntArrayRef sizes, const std::optional<Generator>& generator,
            TensorOptions options = {});
Tensor& rand_out(Tensor& out, IntArrayRef sizes, const std::optional<Generator>& generator = {});
Tensor rand_like(const Tensor& self, TensorOptions options = {},
                 std::optional<MemoryFormat> format = std::nullopt);

/// Normal floats, with mean 0 and standard deviation 1.
Tensor randn(IntArrayRef sizes, TensorOptions options = {});
Tensor randn(IntArrayRef sizes, const std::optional<Generator>& generator,
             TensorOptions options = {});
Tensor& randn_out(Tensor& out, IntArrayRef sizes, const std::optional<Generator>& generator = {});
Tensor randn_like(const Tensor& self, TensorOptions options = {},
                  std::optional<MemoryFormat> format = std::nullopt);
Tensor normal(double mean, double std, IntArrayRef sizes,
              const std::optional<Generator>& generator = {}, TensorOptions options = {});

/// Whole numbers from `low`, or 0, to `high`: int64 by default. The dtype must hold them all.
Tensor randint(std::int64_t high, IntArrayRef sizes, TensorOptions options = {});
Tensor randint(std::int64_t high, IntArrayRef sizes, const std::optional<Generator>& generator,
               TensorOptions options = {});
Tensor randint(std::int64_t low, std::int64_t high, IntArrayRef sizes, TensorOptions options = {});
Tensor randint(std::int64_t low, std::int64_t high, IntArrayRef sizes,
               const std::optional<Generator>& generator, TensorOptions options = {});
Tensor& randint_out(Tensor& out, std::int64_t high, IntArrayRef sizes,
                    const std::optional<Generator>& generator = {});
Tensor& randint_out(Tensor& out, std::int64_t low, std::int64_t high, IntArrayRef sizes,
                    const std::optional<Generator>& generator = {});
Tensor randint_like(const Tensor& self, std::int64_t high, TensorOptions options = {},
                    std::optional<MemoryFormat> format = std::nullopt);
Tensor randint_like(const Tensor& self, std::int64_t low, std::int64_t high,
                    TensorOptions options = {}, std::optional<MemoryFormat> format = std::nullopt);

/// The numbers from 0 to `n`, shuffled: int64 by default.
Tensor randperm(std::int64_t n, TensorOptions options = {});
Tensor randperm(std::int64_t n, const std::optional<Generator>& generator,
                TensorOptions options = {});
Tensor& randperm_out(Tensor& out, std::int64_t n, const std::optional<Generator>& generator = {});

/// A tensor like `self` that is 1 with the probability that `self` holds, or with `p`, and else 0.
Tensor bernoulli(const Tensor& self, const std::optional<Generator>& generator = {});
Tensor& bernoulli_out(Tensor& out, const Tensor& self,
                      const std::optional<Generator>& generator = {});
Tensor bernoulli(const Tensor& self, double p, const std::optional<Generator>& generator = {});

/// int64 positions, drawn in proportion to the weights of a vector or of each row of a matrix. One
/// whose weight is 0 is never drawn.
Tensor multinomial(const Tensor& self, std::int64_t num_samples, bool replacement = false,
                   const std::optional<Generator>& generator = {});
Tensor& multinomial_out(Tensor& out, const Tensor& self, std::int64_t num_samples,
                        bool replacement = false, const std::optional<Generator>& generator = {});

}  // namespace tenon
