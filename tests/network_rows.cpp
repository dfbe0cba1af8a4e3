// The op table's rows for the fused network ops. The trials in network/ vary their parameters.

#include <tenon/extend.h>

#include "network/definitions.h"
#include "op_table.h"

namespace tenon::test {

namespace {

using reference::Sets;
using reference::Windows;

OpRow& add(std::vector<OpRow>& rows, const OpBase& op, std::size_t arity,
           Expected (*definition)(const Inputs&), Tensor (*call)(const Tensors&)) {
  return rows.emplace_back(OpRow{op.name(),
                                 &op,
                                 Shapes::Points,
                                 arity,
                                 isFloatingType,
                                 Draw::Moderate,
                                 definition,
                                 call,
                                 {},
                                 {},
                                 {}});
}

Expected normalized_rows(const Values& input, bool centred) {
  const Sets rows{input.sizes[1], input.sizes[0]};
  return reference::normalize(input, moments(input, rows, centred), rows, 0.25);
}

std::int64_t width_of(const Tensor& input) { return input.defined() ? input.size(1) : 1; }

void add_layer_rows(std::vector<OpRow>& rows) {
  add(
      rows, ops::linear, 2,
      [](const Inputs& in) { return reference::tensordot(in[0], in[1], {1}, {1}, in[0].dtype); },
      [](const Tensors& in) { return linear(in[0], in[1]); })
      .accepts = any_dtype;
  add(
      rows, ops::attention, 2,
      [](const Inputs& in) {
        return reference::attention(in[0], in[1], in[1], {}, {false, 0.125});
      },
      [](const Tensors& in) {
        return scaled_dot_product_attention(in[0], in[1], in[1], {}, 0, false, 0.125);
      });
  add(
      rows, ops::standardize, 1, [](const Inputs& in) { return normalized_rows(in[0], true); },
      [](const Tensors& in) { return layer_norm(in[0], width_of(in[0]), {}, {}, 0.25); });
  add(
      rows, ops::rms_norm, 1, [](const Inputs& in) { return normalized_rows(in[0], false); },
      [](const Tensors& in) { return rms_norm(in[0], width_of(in[0]), {}, 0.25); });
  add(
      rows, ops::batch_norm, 1,
      [](const Inputs& in) { return reference::normalize(in[0], {{2}, {2}}, {1, 1}, 0.25); },
      [](const Tensors& in) {
        const Tensor twos = full({width_of(in[0])}, 2.0, in[0].defined() ? in[0].device() : kCPU);
        return batch_norm(in[0], {}, {}, twos, twos, false, 0, 0.25, false);
      });
}

/// A kernel of 3 with a stride of 2 and a padding of 1.
std::vector<Windows> halving(const Values& input) {
  return {reference::sliding_windows(input.sizes.back(), {3, 2, 1})};
}

/// Makes the second input two such kernels for the rows of the first.
void make_filters(Inputs& in) {
  const std::vector<Real> drawn = std::exchange(in[1].data, {});
  in[1].sizes = {2, in[0].sizes[0], 3};
  for (std::int64_t i = 0; i < count_of(in[1].sizes); ++i)
    in[1].data.push_back(drawn[i % drawn.size()]);
}

void add_window_rows(std::vector<OpRow>& rows) {
  const std::size_t first = rows.size();
  add(
      rows, ops::convolution, 2,
      [](const Inputs& in) { return convolution(in[0], in[1], {}, halving(in[0]), 1, false); },
      [](const Tensors& in) { return conv1d(in[0], in[1], {}, 2, 1); })
      .prepare = make_filters;
  add(
      rows, ops::max_pool, 1, [](const Inputs& in) { return window_maxima(in[0], halving(in[0])); },
      [](const Tensors& in) { return max_pool1d(in[0], 3, 2, 1); })
      .draw = Draw::Wild;
  add(
      rows, ops::max_pool_positions, 1,
      [](const Inputs& in) { return window_positions(in[0], halving(in[0])); },
      [](const Tensors& in) { return std::get<1>(max_pool1d_with_indices(in[0], 3, 2, 1)); })
      .name = "max_pool_positions";
  add(
      rows, ops::avg_pool, 1, [](const Inputs& in) { return window_means(in[0], halving(in[0])); },
      [](const Tensors& in) { return avg_pool1d(in[0], 3, 2, 1); })
      .out = [](Tensor& out, const Tensors& in) { avg_pool1d_out(out, in[0], 3, 2, 1); };
  add(
      rows, ops::interpolate, 1,
      [](const Inputs& in) {
        return reference::interpolation(in[0],
                                        {reference::linear_windows(in[0].sizes[2], 19, false, {})});
      },
      [](const Tensors& in) { return upsample_linear1d(in[0], 19, false); })
      .prepare = [](Inputs& in) { in[0].sizes.insert(in[0].sizes.begin(), 1); };
  for (std::size_t i = first; i < rows.size(); ++i) rows[i].needs_elements = true;
}

}  // namespace

void add_network_rows(std::vector<OpRow>& rows) {
  add_layer_rows(rows);
  add_window_rows(rows);
}

}  // namespace tenon::test
