#pragma once

#include "../core/tensor.h"

namespace tenon {

/// What a loss does with its terms: keeps each, or takes their weighted mean, or their sum.
namespace Reduction {
enum Reduction : std::uint8_t { None, Mean, Sum };
}

/// The squares of `self - target`, which broadcast and promote.
Tensor mse_loss(const Tensor& self, const Tensor& target, std::int64_t reduction = Reduction::Mean);
Tensor& mse_loss_out(Tensor& out, const Tensor& self, const Tensor& target,
                     std::int64_t reduction = Reduction::Mean);

/// `-self[i][target[i]] * weight[target[i]]`, for log-probabilities `[N, C]` or `[C]`. `target` is
/// int64 or uint8, and terms where it is `ignore_index` do not count. The mean divides by the sum
/// of the weights.
Tensor nll_loss(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight = {},
                std::int64_t reduction = Reduction::Mean, std::int64_t ignore_index = -100);
Tensor& nll_loss_out(Tensor& out, const Tensor& self, const Tensor& target,
                     const std::optional<Tensor>& weight = {},
                     std::int64_t reduction = Reduction::Mean, std::int64_t ignore_index = -100);
/// The same for `[N, C, ...]` too.
Tensor nll_loss_nd(const Tensor& self, const Tensor& target,
                   const std::optional<Tensor>& weight = {},
                   std::int64_t reduction = Reduction::Mean, std::int64_t ignore_index = -100);

/// `nll_loss_nd` of the `log_softmax` over the classes. `target` may instead hold probabilities,
/// with the sizes of `self`. `label_smoothing` is the share of it that is spread over all classes.
/// Here and in `nll_loss`, a class whose probability or weight is 0 contributes 0 for any score.
Tensor cross_entropy_loss(const Tensor& self, const Tensor& target,
                          const std::optional<Tensor>& weight = {},
                          std::int64_t reduction = Reduction::Mean,
                          std::int64_t ignore_index = -100, double label_smoothing = 0);

}  // namespace tenon
