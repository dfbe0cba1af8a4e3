// The definitions of convolution, pooling and upsampling.

#include <algorithm>

#include "definitions.h"

namespace tenon::test::reference {

namespace {

/// An input and its windows, with one row if it is 1-d.
struct Planes {
  Planes(const Values& input, const std::vector<Windows>& windows)
      : rows(windows.size() == 2 ? windows[0] : Windows{{Tap{0}}}),
        cols(windows.back()),
        width(input.sizes.back()),
        area(windows.size() == 2 ? input.sizes.end()[-2] * width : width),
        leading(input.sizes.begin(), input.sizes.end() - std::ssize(windows)),
        result_sizes(leading) {
    for (const Windows& each : windows) result_sizes.push_back(std::ssize(each));
  }

  Windows rows;
  Windows cols;
  std::int64_t width;
  std::int64_t area;
  Sizes leading;
  Sizes result_sizes;
};

struct Member {
  Real value;
  std::int64_t position;
  Real share;
};
using Members = std::vector<Member>;

/// `combine` appends the output that the members of a window give.
template <class Combine>
Expected pooled(const Values& input, const std::vector<Windows>& windows, ScalarType dtype,
                Combine combine) {
  const Planes planes(input, windows);
  Expected expected{{dtype, planes.result_sizes, {}}, {}};
  Members members;
  for (std::int64_t plane = 0; plane < count_of(planes.leading); ++plane) {
    for (const std::vector<Tap>& row : planes.rows) {
      for (const std::vector<Tap>& col : planes.cols) {
        members.clear();
        for (const Tap& y : row) {
          for (const Tap& x : col) {
            const std::int64_t position = y.input * planes.width + x.input;
            members.push_back(
                {input.data[plane * planes.area + position], position, y.share * x.share});
          }
        }
        combine(expected, members);
      }
    }
  }
  return expected;
}

/// The first NaN, or else the first maximum.
Member largest(const Members& members) {
  Member best{-std::numeric_limits<Real>::infinity(), -1, 0};
  for (const Member& member : members) {
    if (std::isnan(member.value)) return member;
    if (best.position < 0 || member.value > best.value) best = member;
  }
  return best;
}

}  // namespace

Windows sliding_windows(std::int64_t size, const Slide& slide, bool ceil_mode, bool count_padding) {
  const std::int64_t end = size + slide.padding + slide.extra;
  Windows windows;
  for (std::int64_t start = -slide.padding;; start += slide.stride) {
    const std::int64_t overhang = start + slide.reach() - end;
    if (ceil_mode ? overhang >= slide.stride || start >= size : overhang > 0) return windows;
    std::vector<Tap>& taps = windows.emplace_back();
    for (std::int64_t place = 0; place < slide.kernel; ++place) {
      const std::int64_t input = start + place * slide.dilation;
      if (input >= 0 && input < size) taps.push_back({input, place});
    }
    for (Tap& tap : taps)
      tap.share /= count_padding ? std::min(slide.kernel, end - start) : std::ssize(taps);
  }
}

Windows transposed_windows(std::int64_t size, const Slide& slide) {
  Windows windows((size - 1) * slide.stride + slide.reach() - 2 * slide.padding + slide.extra);
  for (std::int64_t input = 0; input < size; ++input) {
    for (std::int64_t place = 0; place < slide.kernel; ++place) {
      const std::int64_t output = input * slide.stride + place * slide.dilation - slide.padding;
      if (output >= 0 && output < std::ssize(windows)) windows[output].push_back({input, place});
    }
  }
  return windows;
}

Windows adaptive_windows(std::int64_t size, std::int64_t outputs) {
  Windows windows(outputs);
  for (std::int64_t i = 0; i < outputs; ++i) {
    for (std::int64_t input = i * size / outputs; input * outputs < (i + 1) * size; ++input)
      windows[i].push_back({input});
    for (Tap& tap : windows[i]) tap.share /= std::ssize(windows[i]);
  }
  return windows;
}

Windows nearest_windows(std::int64_t size, std::int64_t outputs, std::optional<double> scale) {
  Windows windows(outputs);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const std::int64_t input =
        scale ? static_cast<std::int64_t>(static_cast<Real>(i) / *scale) : i * size / outputs;
    windows[i].push_back({std::min(input, size - 1)});
  }
  return windows;
}

Windows linear_windows(std::int64_t size, std::int64_t outputs, bool align_corners,
                       std::optional<double> scale) {
  Windows windows(outputs);
  for (std::int64_t i = 0; i < outputs; ++i) {
    const Real centre = (i + 0.5L) / (scale ? *scale : static_cast<Real>(outputs) / size) - 0.5L;
    const Real aligned = static_cast<Real>(i * (size - 1)) / std::max<std::int64_t>(outputs - 1, 1);
    const Real point = std::clamp<Real>(align_corners ? aligned : centre, 0, size - 1);
    const auto before = static_cast<std::int64_t>(point);
    windows[i] = {{before, 0, before + 1 - point},
                  {std::min(before + 1, size - 1), 1, point - before}};
  }
  return windows;
}

Expected convolution(const Values& input, const Values& weight, const MaybeValues& bias,
                     const std::vector<Windows>& windows, std::int64_t groups, bool transposed) {
  const Planes planes(input, windows);
  const std::int64_t images = planes.leading.size() == 2 ? planes.leading[0] : 1;
  const std::int64_t reads = planes.leading.back() / groups;
  const std::int64_t writes = transposed ? weight.sizes[1] : weight.sizes[0] / groups;
  const std::int64_t taps = row_major(weight.sizes)[1];
  const std::int64_t kernel_width = weight.sizes.back();
  Expected expected{{promoted(input, weight, bias), planes.result_sizes, {}}, {}};
  expected.values.sizes[planes.leading.size() - 1] = groups * writes;
  for (std::int64_t plane = 0; plane < images * groups * writes; ++plane) {
    const std::int64_t channel = plane % (groups * writes);
    const std::int64_t filter =
        transposed ? channel / writes * reads * writes + channel % writes : channel * reads;
    const std::int64_t filter_step = transposed ? writes * taps : taps;
    for (const std::vector<Tap>& row : planes.rows) {
      for (const std::vector<Tap>& col : planes.cols) {
        Terms terms;
        terms.add(bias ? bias->data[channel] : 0);
        for (const Tap& y : row) {
          for (const Tap& x : col) {
            const Real* from =
                &input
                     .data[plane / writes * reads * planes.area + y.input * planes.width + x.input];
            const Real* by = &weight.data[filter * taps + y.place * kernel_width + x.place];
            for (std::int64_t c = 0; c < reads; ++c)
              terms.add(from[c * planes.area] * by[c * filter_step]);
          }
        }
        append(expected, terms.total, kDotEpsilons * terms.magnitude);
      }
    }
  }
  return expected;
}

Expected window_maxima(const Values& input, const std::vector<Windows>& windows) {
  return pooled(input, windows, input.dtype, [](Expected& expected, const Members& members) {
    append(expected, largest(members).value, 0);
  });
}

Expected window_positions(const Values& input, const std::vector<Windows>& windows) {
  return pooled(input, windows, kLong, [](Expected& expected, const Members& members) {
    expected.values.data.push_back(largest(members).position);
  });
}

Expected window_means(const Values& input, const std::vector<Windows>& windows,
                      std::optional<std::int64_t> divisor) {
  return pooled(input, windows, input.dtype, [&](Expected& expected, const Members& members) {
    Terms terms;
    for (const Member& member : members)
      terms.add(divisor ? member.value / *divisor : member.value * member.share);
    append(expected, terms.total, kSumEpsilons * terms.magnitude);
  });
}

Expected window_picks(const Values& input, const std::vector<Windows>& windows) {
  return pooled(input, windows, input.dtype, [](Expected& expected, const Members& members) {
    expected.values.data.push_back(members[0].value);
  });
}

Expected interpolation(const Values& input, const std::vector<Windows>& windows) {
  const std::int64_t width = input.sizes.back();
  return pooled(input, windows, input.dtype, [&](Expected& expected, const Members& members) {
    Terms terms;
    for (const Member& member : members) terms.add(member.value * member.share);
    // The point is off by an epsilon of its coordinates, and inputs within +-4 have slopes up to 8.
    const std::int64_t coordinates = members[0].position / width + members[0].position % width;
    append(expected, terms.total, 4 * terms.magnitude + 8 * (coordinates + 2));
  });
}

}  // namespace tenon::test::reference
