#include "window_taps.h"

#include <tenon/base/out_of_memory.h>
#include <tenon/ops/arithmetic.h>
#include <tenon/ops/compare.h>
#include <tenon/ops/literal.h>
#include <tenon/ops/logical.h>

namespace tenon::detail {

SpanTensors::SpanTensors(const WindowAxis& axis, Device device) {
  const auto field = [&]<class T>(T WindowSpan::* member) {
    auto values = make_reserved_vector<T>(axis.outputs);
    for (std::int64_t i = 0; i < axis.outputs; ++i) values.push_back(axis.span(i).*member);
    return tensor(values).to(device);
  };
  first = field(&WindowSpan::first);
  count = field(&WindowSpan::count);
  skipped = field(&WindowSpan::skipped);
  size = field(&WindowSpan::size);
  fraction = field(&WindowSpan::fraction);
}

void for_each_tap(const Tensor& input, const WindowAxis& y, const WindowAxis& x, double filler,
                  const std::function<void(const WindowTap&)>& visit) {
  const auto locate = [&](const WindowAxis& axis, const SpanTensors& spans, std::int64_t tap) {
    const Tensor step = tap - spans.skipped;
    const Tensor is_outside = (step < 0) | (step >= spans.count);
    return std::pair(
        (spans.first + step * axis.dilation).masked_fill(is_outside, 0).to(input.device()),
        is_outside.to(input.device()));
  };
  const SpanTensors down(y, kCPU);
  const SpanTensors across(x, kCPU);
  for (std::int64_t ty = 0; ty < y.most_taps(); ++ty) {
    const auto [rows, is_above] = locate(y, down, ty);
    const Tensor picked = input.index_select(2, rows);
    for (std::int64_t tx = 0; tx < x.most_taps(); ++tx) {
      const auto [cols, is_beside] = locate(x, across, tx);
      const Tensor is_outside = is_above.unsqueeze(1) | is_beside;
      visit({ty, tx, picked.index_select(3, cols).masked_fill(is_outside, filler),
             rows.unsqueeze(1) * x.inputs + cols});
    }
  }
}

}  // namespace tenon::detail
