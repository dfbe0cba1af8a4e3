// Part of class Tensor: random numbers.

// ops/random.h

Tensor& uniform_(double from = 0, double to = 1,
                 const std::optional<Generator>& generator = {}) const;
Tensor& normal_(double mean = 0, double std = 1,
                const std::optional<Generator>& generator = {}) const;
Tensor& random_(std::int64_t from, std::int64_t to,
                const std::optional<Generator>& generator = {}) const;
Tensor& random_(std::int64_t to, const std::optional<Generator>& generator = {}) const;
Tensor& bernoulli_(double p = 0.5, const std::optional<Generator>& generator = {}) const;
Tensor& bernoulli_(const Tensor& p, const std::optional<Generator>& generator = {}) const;
Tensor bernoulli(const std::optional<Generator>& generator = {}) const;
Tensor bernoulli(double p, const std::optional<Generator>& generator = {}) const;
Tensor multinomial(std::int64_t num_samples, bool replacement = false,
                   const std::optional<Generator>& generator = {}) const;
