#include <tenon/dispatch/network_ops.h>
#include <tenon/ops/activation.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/attention.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/front/function_body.h>
#include <tenon/ops/join.h>
#include <tenon/ops/matmul.h>

#include <cmath>
#include <vector>

#include "../plan/layout.h"
#include "../plan/matmul.h"
#include "front/contract.h"
#include "front/window.h"

namespace tenon {

namespace {

constexpr const char* kAttention = "scaled_dot_product_attention";

/// The definition, for as many queries at a time as keeps their scores small. The query has the
/// whole batch, and the mask has a row per query.
Tensor attend_in_parts(TensorList inputs, const AttentionPlan& plan, double dropout_p) {
  constexpr std::int64_t kMostScores = 1 << 20;
  const Tensor& query = inputs[0];
  const Tensor& mask = inputs[3];
  const std::int64_t keys = inputs[1].size(-2);
  const std::int64_t step =
      std::max<std::int64_t>(kMostScores / keys / product(plan::batch_part(query.sizes())), 1);
  std::vector<Tensor> parts;
  for (std::int64_t first = 0; first < query.size(-2); first += step) {
    const Tensor scores =
        matmul(query.slice(-2, first, first + step), inputs[1].mT()).mul_(plan.scale);
    if (mask.defined()) {
      const Tensor part = mask.slice(-2, first, first + step);
      if (mask.dtype() != kBool) scores.add_(part);
      scores.masked_fill_(mask.dtype() == kBool ? part.logical_not() : part == -HUGE_VAL,
                          -HUGE_VAL);
    }
    if (plan.is_causal)
      scores.masked_fill_(scores.new_ones({scores.size(-2), keys}, kBool).triu_(first + 1),
                          -HUGE_VAL);
    const Tensor weights = scores.softmax(-1).masked_fill_(scores.amax(-1, true) == -HUGE_VAL, 0);
    parts.push_back(matmul(dropout(weights, dropout_p, /*train=*/true), inputs[2]));
  }
  return cat(parts, -2);
}

Tensor attention_body(TensorList inputs, const AttentionPlan& plan) {
  return attend_in_parts(inputs, plan, 0);
}

class AttentionCall {
 public:
  AttentionCall(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                bool enable_gqa)
      : query_(query), key_(key), value_(value), mask_(mask), dtype_(query.dtype()) {
    for (const Tensor* operand : {&query, &key, &value}) {
      detail::check_floating(kAttention, operand->dtype());
      detail::check_same_device(kAttention, query.device(), operand->device());
      dtype_ = promoteTypes(dtype_, operand->dtype());
      if (operand->dim() < (enable_gqa ? 3 : 2))
        fail_sizes(enable_gqa ? "need a dim of heads" : "need at least 2 dims");
    }
    if (query.size(-1) != key.size(-1) || key.size(-2) != value.size(-2))
      fail_sizes("must be [..., L, E], [..., S, E] and [..., S, V]");
    sizes_.append(plan::batch_part(query.sizes()));
    key_group_ = join_batch(key, enable_gqa);
    value_group_ = join_batch(value, enable_gqa);
    sizes_.append({query.size(-2), key.size(-2)});
    if (mask.defined()) {
      if (mask.dtype() != kBool && !mask.is_floating_point())
        fail("{}: attn_mask must be bool or floating, not {}", kAttention, mask.dtype());
      detail::check_same_device(kAttention, query.device(), mask.device());
      if (!plan::broadcasts_to(mask.sizes(), sizes_))
        fail("{}: attn_mask {} does not broadcast to the scores {}", kAttention, mask.sizes(),
             sizes_);
    }
    sizes_.back() = value.size(-1);
  }

  Tensor run(const AttentionPlan& plan, double dropout_p) const {
    Tensor out = new_result(dropout_p);
    if (out.numel() == 0 || out.is_meta()) return out;
    if (key_.size(-2) == 0) return out.zero_();
    if (dropout_p > 0 || key_.size(-1) == 0 || ops::attention.needs_body(out.device(), dtype_))
      return out.copy_(attend_in_parts(body_inputs(), plan, dropout_p));
    if (key_group_ == value_group_) {
      run_kernel(out, key_, value_, key_group_, plan);
    } else {
      run_kernel(out, ungrouped(key_, key_group_), ungrouped(value_, value_group_), 1, plan);
    }
    return out;
  }

 private:
  [[noreturn]] void fail_sizes(const char* problem) const {
    fail("{}: query {}, key {} and value {} {}", kAttention, query_.sizes(), key_.sizes(),
         value_.sizes(), problem);
  }

  /// Returns how many query heads share each of its heads.
  std::int64_t join_batch(const Tensor& operand, bool enable_gqa) {
    DimVector batch(plan::batch_part(operand.sizes()));
    std::int64_t group = 1;
    if (enable_gqa && batch.back() != query_.size(-3)) {
      if (batch.back() == 0 || query_.size(-3) % batch.back() != 0)
        fail_sizes("cannot be grouped: the query's heads must be a multiple of the others'");
      group = query_.size(-3) / std::exchange(batch.back(), 1);
    }
    if (!plan::broadcast_into(sizes_, batch))
      fail_sizes(enable_gqa
                     ? "have batch dims that do not broadcast"
                     : "have batch dims that do not broadcast; grouped heads need enable_gqa");
    return group;
  }

  static Tensor ungrouped(const Tensor& operand, std::int64_t group) {
    return group == 1 ? operand : operand.repeat_interleave(group, -3);
  }

  /// In the calls for which PyTorch's does, it lies as the query does. Then heads that were split
  /// by a view can be joined by one.
  Tensor new_result(double dropout_p) const {
    const auto has_batch = [&](const Tensor& operand) {
      return operand.dim() == query_.dim() &&
             (query_.dim() < 4 || operand.size(0) == query_.size(0));
    };
    if (query_.is_contiguous() || query_.sizes() != sizes_ || query_.stride(-1) != 1 ||
        dropout_p > 0 || !has_batch(key_) || !has_batch(value_))
      return detail::new_tensor(sizes_, dtype_, query_.device());
    return Tensor(detail::TensorImpl::allocate_dense(
        {sizes_, plan::dense_strides_like(sizes_, query_.geometry())}, dtype_, query_.device()));
  }

  std::vector<Tensor> body_inputs() const {
    const ScalarType math = toOpMathType(dtype_);
    DimVector sizes(sizes_);
    sizes.back() = query_.size(-1);
    const Tensor query = query_.to(math).expand(sizes);
    sizes.back() = key_.size(-2);
    const Tensor mask = mask_.defined() ? mask_.expand(sizes) : mask_;
    return {query, ungrouped(key_, key_group_).to(math), ungrouped(value_, value_group_).to(math),
            mask};
  }

  void run_kernel(const Tensor& out, const Tensor& key, const Tensor& value, std::int64_t group,
                  const AttentionPlan& plan) const {
    using detail::byte_stride;
    AttentionArgs args{dtype_,
                       detail::matrix_of(out),
                       detail::matrix_of(query_),
                       detail::matrix_of(key),
                       detail::matrix_of(value),
                       detail::matrix_of(mask_),
                       {},
                       {},
                       out.size(-2),
                       key.size(-2),
                       key.size(-1),
                       value.size(-1),
                       plan};
    LoopNest batch{{1, {}}};
    LoopNest mask_batch{{1, {}}};
    for (std::int64_t dim = -3; dim >= -out.dim(); --dim) {
      const std::int64_t shared = dim == -3 ? group : 1;
      const std::int64_t output = byte_stride(out, dim);
      const std::int64_t query = byte_stride(query_, dim);
      const std::int64_t mask = byte_stride(mask_, dim);
      if (shared > 1 && args.queries == 1 && !plan.is_causal) {
        // A group's lone queries become the rows of one head, so its keys are read once.
        args.queries = shared;
        args.output.row_stride = output;
        args.query.row_stride = query;
        args.mask.row_stride = mask;
      } else if (shared > 1) {
        batch[0] = {shared, {output, query}};
        mask_batch[0] = {shared, {mask}};
      }
      batch.push_back(
          {out.size(dim) / shared,
           {output * shared, query * shared, byte_stride(key, dim), byte_stride(value, dim)}});
      mask_batch.push_back({out.size(dim) / shared, {mask * shared}});
    }
    args.batch = batch;
    args.mask_batch = mask_batch;
    const Kernel<AttentionArgs>& kernel = ops::attention.kernel(out.device(), dtype_);
    kernel.run(kernel, args);
  }

  const Tensor& query_;
  const Tensor& key_;
  const Tensor& value_;
  const Tensor& mask_;
  ScalarType dtype_;
  std::int64_t key_group_;
  std::int64_t value_group_;
  DimVector sizes_;
};

/// Whether a hidden value that is not finite may have been multiplied by its weight of 0. The last
/// query's sum has a term for every key that any query's has, so only its row of `out` is checked.
bool may_have_nan_from_hidden_values(const Tensor& out, const Tensor& value) {
  const std::size_t query_dim = out.sizes().size() - 2;
  return out.numel() > 0 &&
         detail::has_non_finite_sum(*detail::Window(out).take(query_dim, out.size(-2) - 1, 1)) &&
         detail::has_non_finite_sum(value);
}

/// Adds to `out` each element of `value` that is not finite, for the queries that see its key.
void add_visible_non_finite_values(const Tensor& out, const Tensor& value, const Tensor& mask,
                                   bool is_causal, bool enable_gqa) {
  DimVector query_sizes(out.sizes());
  DimVector key_sizes(value.sizes());
  query_sizes.back() = key_sizes.back() = 1;
  const Tensor query = out.new_zeros(query_sizes, kFloat);
  const Tensor key = out.new_zeros(key_sizes, kFloat);
  const Tensor is_visible = !mask.defined() || mask.dtype() == kBool ? mask : mask != -HUGE_VAL;
  const Tensor is_nan = value.isnan();
  // NaN counts as both infinities, whose sum is NaN.
  for (const double infinity : {HUGE_VAL, -HUGE_VAL}) {
    // With equal scores, attention averages these flags over the visible keys.
    const Tensor flags = (value == infinity).logical_or_(is_nan).to(kFloat);
    const Tensor means =
        AttentionCall(query, key, flags, is_visible, enable_gqa).run({1, is_causal}, 0);
    out.add_(means.masked_fill_(means > 0, infinity));
  }
}

}  // namespace

constinit FusedOp<AttentionArgs, const AttentionPlan&> ops::attention("attention", attention_body);

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& attn_mask, double dropout_p,
                                    bool is_causal, std::optional<double> scale, bool enable_gqa) {
  const Tensor& mask = detail::given(attn_mask);
  const AttentionCall call(query, key, value, mask, enable_gqa);
  if (!(dropout_p >= 0 && dropout_p <= 1))
    fail("{}: dropout_p {} is not a probability", kAttention, dropout_p);
  const double width = std::max(static_cast<double>(query.size(-1)), 1.0);
  const AttentionPlan plan{scale.value_or(1 / std::sqrt(width)), is_causal};
  Tensor out = call.run(plan, dropout_p);
  if ((is_causal || mask.defined()) && may_have_nan_from_hidden_values(out, value)) {
    const Tensor finite_value = value.nan_to_num(0, 0, 0);
    out = AttentionCall(query, key, finite_value, mask, enable_gqa).run(plan, dropout_p);
    add_visible_non_finite_values(out, value, mask, is_causal, enable_gqa);
  }
  return out;
}

}  // namespace tenon
