#pragma once

#include <concepts>

#include "../core/tensor.h"

namespace tenon {

/// `softmax(query @ key.mT() * scale + attn_mask, -1) @ value`, in memory that is linear in the
/// lengths. `query` is `[..., L, E]`, `key` `[..., S, E]` and `value` `[..., S, V]`. Their batch
/// dims broadcast, and their dtypes promote. `scale` is `1 / sqrt(E)` by default.
///
/// `attn_mask` broadcasts to `[..., L, S]`. If it is bool, it is true where a query may see a key.
/// With `is_causal`, query `i` sees keys 0 to `i`, whatever `S` is, and of those what the mask
/// allows. In a floating mask, -infinity hides a key. A hidden key and its value do not reach the
/// result, even if they are NaN or infinite, and a query that sees no key gives zeros. With
/// `enable_gqa`, each head (dim -3) of `key` and `value` serves a run of query heads.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask = {},
                                    double dropout_p = 0, bool is_causal = false,
                                    std::optional<double> scale = std::nullopt,
                                    bool enable_gqa = false);

/// A flag in the place of `dropout_p` would drop everything.
Tensor scaled_dot_product_attention(const Tensor&, const Tensor&, const Tensor&,
                                    const std::optional<Tensor>&,
                                    std::same_as<bool> auto is_causal) = delete;

}  // namespace tenon
