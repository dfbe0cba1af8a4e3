#pragma once

#include "values.h"

namespace tenon::test {

inline std::size_t wrapped(std::int64_t dim, const Sizes& sizes) {
  return dim < 0 ? dim + sizes.size() : dim;
}

/// The offsets of an array's elements, split between two groups of dims.
struct Split {
  Split(const Sizes& sizes, const Sizes& inner_dims) {
    const Sizes strides = row_major(sizes);
    Sizes inner_strides;
    Sizes outer_strides;
    std::vector<bool> is_inner(sizes.size());
    for (const std::int64_t dim : inner_dims) {
      if (sizes.empty()) break;
      is_inner[wrapped(dim, sizes)] = true;
      inner_sizes.push_back(sizes[wrapped(dim, sizes)]);
      inner_strides.push_back(strides[wrapped(dim, sizes)]);
    }
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      kept_sizes.push_back(is_inner[d] ? 1 : sizes[d]);
      if (is_inner[d]) continue;
      outer_sizes.push_back(sizes[d]);
      outer_strides.push_back(strides[d]);
    }
    inner = offsets_of(inner_sizes, inner_strides);
    outer = offsets_of(outer_sizes, outer_strides);
  }

  Sizes inner_sizes, outer_sizes, kept_sizes;
  std::vector<std::int64_t> inner, outer;
};

inline Split split_range(const Sizes& sizes, std::int64_t first, std::int64_t last) {
  Sizes dims;
  for (std::size_t d = wrapped(first, sizes); !sizes.empty() && d <= wrapped(last, sizes); ++d) {
    dims.push_back(static_cast<std::int64_t>(d));
  }
  return {sizes, dims};
}

}  // namespace tenon::test
