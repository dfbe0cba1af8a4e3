#include <tenon/dispatch/window_axis.h>

#include <algorithm>

namespace tenon {

WindowSpan WindowAxis::span(std::int64_t index) const {
  if (kind == Kind::Linear) {
    const double place = std::clamp(static_cast<double>(index) * scale + shift, 0.0,
                                    static_cast<double>(inputs - 1));
    const auto first = static_cast<std::int64_t>(place);
    const double fraction = place - static_cast<double>(first);
    return {first, fraction > 0 ? 2 : 1, 0, 1, fraction};
  }
  if (kind == Kind::Adaptive) {
    __extension__ using Wide = __int128;
    const auto first = static_cast<std::int64_t>(Wide{index} * inputs / outputs);
    const auto end = static_cast<std::int64_t>((Wide{index + 1} * inputs + outputs - 1) / outputs);
    return {first, end - first, 0, end - first, 0};
  }
  const std::int64_t start = index * stride - padding;
  const auto taps_before = [&](std::int64_t input) {
    return std::min(steps_to_reach(input, start, dilation), kernel);
  };
  const std::int64_t skipped = taps_before(0);
  const std::int64_t count = taps_before(inputs) - skipped;
  return {start + skipped * dilation, count, skipped,
          kind == Kind::Sliding ? taps_before(inputs + padding) : count, 0};
}

std::int64_t WindowAxis::most_taps() const {
  if (kind == Kind::Adaptive)
    return inputs % outputs == 0 ? inputs / outputs : inputs / outputs + 2;
  return kind == Kind::Linear ? 2 : kernel;
}

}  // namespace tenon
