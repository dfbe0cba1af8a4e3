// Subscripts, gathers, scatters and masks.

#include <algorithm>

#include "case_macros.h"

namespace conformance {

namespace {

using at::indexing::Ellipsis, at::indexing::None, at::indexing::Slice, at::indexing::TensorIndex;

/// A tensor, a dim, an index along it, and a source for it.
struct Indexed {
  Indexed(Draw& draw, bool by_slice) : self(draw.tensor(Values::Plain)), dim(draw.dim(self)) {
    Sizes sizes = self.sizes().vec();
    const std::int64_t along = dim < 0 ? dim + self.dim() : dim;
    const bool exists = along >= 0 && along < self.dim();
    const std::int64_t count = exists ? draw.between(0, 40) : 1;
    for (std::int64_t& size : sizes)
      size += by_slice || draw.between(0, 15) > 0 ? 0 : draw.between(size > 0 ? -1 : 0, 1);
    if (exists) sizes[along] = count;
    index = draw.integers(by_slice ? Sizes{count} : sizes, 0, exists ? self.size(along) - 1 : 0);
    for (std::int64_t& size : sizes) size += draw.between(0, by_slice ? 30 : 3) == 0 ? 1 : 0;
    source = draw.tensor(sizes, Values::Plain);
  }

  Tensor self;
  std::int64_t dim;
  Tensor index;
  Tensor source;
};

std::vector<TensorIndex> subscript(Draw& draw, const Tensor& self) {
  std::vector<TensorIndex> entries;
  const Sizes shape = numbers(draw, draw.between(0, 2), 1, 3);
  const std::int64_t count = draw.between(1, self.dim() + 1);
  bool has_ellipsis = false;
  for (std::int64_t dim = 0; std::ssize(entries) < count;) {
    const std::int64_t size = dim < self.dim() ? self.size(dim) : 1;
    const Sizes n = numbers(draw, 3, -4, 4);
    switch (draw.between(0, 9)) {
      case 0: entries.emplace_back(None); continue;
      case 1:
        // Rule 11: libtorch lets a second one pass.
        if (!std::exchange(has_ellipsis, true)) entries.emplace_back(Ellipsis);
        dim = std::max(dim, self.dim() - (count - std::ssize(entries)));
        continue;
      case 2: entries.emplace_back(draw.between(-size, size)); break;
      case 3: entries.emplace_back(Slice(n[0], n[1], std::abs(n[2]) + 1)); break;
      case 4: entries.emplace_back(Slice()); break;
      case 5: {
        const std::int64_t rank = draw.between(0, std::clamp<std::int64_t>(self.dim() - dim, 0, 2));
        entries.emplace_back(draw.tensor(self.sizes().slice(std::min(dim, self.dim()), rank).vec(),
                                         Values::Plain, at::kBool));
        dim += rank - 1;
        break;
      }
      default: entries.emplace_back(draw.integers(draw.flip() ? shape : Sizes{1}, -size, size - 1));
    }
    ++dim;
  }
  return entries;
}

/// Values for a subscript: one, a row, or one for each element.
Tensor values_for(Draw& draw, const Tensor& indexed) {
  const at::IntArrayRef sizes = indexed.sizes();
  const Sizes shape = sizes.slice(draw.between(0, indexed.dim())).vec();
  return draw.tensor(shape, Values::Plain, at::kChar).to(indexed.scalar_type());
}

Tensor widened(const Tensor& x) { return x.is_floating_point() ? x : x.to(at::kLong); }

#define BY_ELEMENT const Indexed x(draw, false)
#define BY_SLICE const Indexed x(draw, true)
#define SUBSCRIPT \
  A;              \
  const std::vector<TensorIndex> entries = subscript(draw, a)

}  // namespace

void add_index_cases(Cases& cases) {
  for (const char* name : {"index", "index again", "index once more"}) {
    ON(name, Exact, SUBSCRIPT, a.index(entries));
    SKIPS("out of range");
  }
  ON("index_put_ scalar", Exact, SUBSCRIPT;
     const Tensor indexed = a.index(entries),
     indexed.numel() == 0 ? indexed : Tensor(a).index_put_(entries, draw.scalar()));
  SKIPS("out of range");
  ON("index_put_", Exact, SUBSCRIPT,
     Tensor(a).index_put_(entries, values_for(draw, a.index(entries))));
  ON("index_put accumulate", Accumulated, PLAIN;
     const std::int64_t size = a.dim() == 0 ? 1 : a.size(0);
     const Tensor index = draw.integers({draw.between(0, 30)}, -size, size - 1),
     at::index_put(a, {index}, values_for(draw, at::index(a, {index})), true));
  ON("index_select", Exact, BY_SLICE, x.self.index_select(x.dim, x.index));
  ON("index_add", Accumulated, BY_SLICE,
     x.self.index_add(x.dim, x.index, x.source, draw.between(1, 2)));
  SKIPS("out of range");
  ON("index_copy", Exact, BY_SLICE, x.self.index_copy(x.dim, x.index.to(at::kLong), x.source));
  ON("index_fill", Exact, BY_SLICE, x.self.index_fill(x.dim, x.index.to(at::kLong), draw.scalar()));
  SKIPS("out of range");
  ON("gather", Exact, BY_ELEMENT, x.self.gather(x.dim, x.index));
  ON("scatter", Exact, BY_ELEMENT, x.self.scatter(x.dim, x.index, x.source));
  ON("scatter_ scalar", Exact, BY_ELEMENT, x.self.scatter_(x.dim, x.index, draw.scalar()));
  ON("scatter_add", Accumulated, BY_ELEMENT, x.self.scatter_add(x.dim, x.index, x.source));
#define REDUCE(how, agreement)                     \
  ON("scatter_reduce " how, agreement, BY_ELEMENT, \
     x.self.scatter_reduce(x.dim, x.index, x.source, how, draw.flip()))
  REDUCE("sum", Accumulated);
  REDUCE("prod", Accumulated);
  // Rule 5: libtorch's sums of narrow integers wrap before they are divided.
  ON("scatter_reduce mean", Accumulated, BY_ELEMENT,
     widened(x.self).scatter_reduce(x.dim, x.index, widened(x.source), "mean", draw.flip()));
  REDUCE("amax", ButForZeroSign);
  REDUCE("amin", ButForZeroSign);
  ON("masked_select", Exact, A, a.masked_select(draw.mask()));
  ON("masked_scatter", Exact, AB, a.masked_scatter(draw.mask(), b));
  ON("masked_scatter_", Exact, AB, a.masked_scatter_(draw.mask(), b));
  ON("nonzero", Exact, A, a.nonzero());
  ON("where condition", Exact, A, joined(at::where(a)));
  ON("slice_scatter", Exact, A;
     const Sizes n({draw.dim(a), draw.between(-4, 4), draw.between(-4, 4), draw.between(1, 2)}),
     at::slice_scatter(a, values_for(draw, a.slice(n[0], n[1], n[2], n[3])), n[0], n[1], n[2],
                       n[3]));
  ON("select_scatter", Exact, A;
     const Sizes n({draw.dim(a), draw.between(-2, 2)}),
     at::select_scatter(a, values_for(draw, a.select(n[0], n[1])), n[0], n[1]));
}

}  // namespace conformance
