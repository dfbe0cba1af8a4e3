#include <tenon/ops/pad.h>

#include <algorithm>

#include "front/images.h"
#include "front/window.h"

namespace tenon {

namespace {

/// The padding of one dim.
struct Margins {
  std::int64_t dim;
  std::int64_t before;
  std::int64_t size;
  std::int64_t after;
};

/// The last dim comes first.
RankVector<Margins> read_margins(const Tensor& self, IntArrayRef amounts) {
  detail::check_defined("pad", self);
  if (amounts.size() % 2 != 0 || amounts.size() > 2 * self.sizes().size()) {
    fail("pad: the amounts {} must be pairs, at most one for each dim of {}", amounts,
         self.sizes());
  }
  RankVector<Margins> all;
  for (std::size_t i = 0; i < amounts.size(); i += 2) {
    const std::int64_t dim = self.dim() - 1 - std::ssize(all);
    const Margins margins{dim, amounts[i], self.size(dim), amounts[i + 1]};
    const __int128 padded = __int128{margins.before} + margins.size + margins.after;
    if (padded < 0 || std::max(margins.before, margins.after) > std::int64_t{1} << 60U) {
      fail("pad: dim {} of {} cannot be padded by {} and {}", dim, self.sizes(), margins.before,
           margins.after);
    }
    all.push_back(margins);
  }
  return all;
}

/// Copies `self` into a larger tensor, and calls `fill_margin(margin, middle, dim, is_before)` for
/// each margin. Negative amounts count as 0.
template <class FillMargin>
Tensor surround(const Tensor& self, ArrayRef<Margins> all, FillMargin fill_margin) {
  const auto width = [](std::int64_t amount) { return std::max<std::int64_t>(amount, 0); };
  DimVector sizes(self.sizes());
  for (const Margins& margins : all)
    sizes[margins.dim] += width(margins.before) + width(margins.after);
  Tensor result =
      detail::lies_channels_last(self)
          ? self.new_empty(sizes, TensorOptions().memory_format(MemoryFormat::ChannelsLast))
          : detail::new_tensor(sizes, self.dtype(), self.device());
  // Padding one dim at a time fills the corners too.
  detail::Window filled(result);
  for (const Margins& margins : all)
    filled.take(margins.dim, width(margins.before), self.sizes()[margins.dim]);
  detail::copy_elements(*filled, self);
  for (const Margins& margins : all) {
    const std::int64_t size = self.sizes()[margins.dim];
    if (margins.before > 0)
      fill_margin(*detail::Window(*filled).take(margins.dim, -margins.before, margins.before),
                  *filled, margins.dim, true);
    if (margins.after > 0)
      fill_margin(*detail::Window(*filled).take(margins.dim, size, margins.after), *filled,
                  margins.dim, false);
    filled.take(margins.dim, -width(margins.before), sizes[margins.dim]);
  }
  return result;
}

/// Applies the negative amounts, as a view.
Tensor crop(Tensor tensor, ArrayRef<Margins> all) {
  for (const Margins& margins : all) {
    for (const bool is_before : {true, false}) {
      const std::int64_t amount = is_before ? margins.before : margins.after;
      if (amount >= 0) continue;
      const std::int64_t left = tensor.size(margins.dim) + amount;
      if (left < 0) fail("pad: dim {} has too few entries to crop by {}", margins.dim, amount);
      tensor = tensor.narrow(margins.dim, is_before ? -amount : 0, left);
    }
  }
  return tensor;
}

Tensor pad_dims(const Tensor& self, IntArrayRef amounts, std::string_view mode, std::size_t count) {
  if (amounts.size() != 2 * count) fail("pad: expected {} amounts, got {}", 2 * count, amounts);
  return pad(self, amounts, mode);
}

}  // namespace

Tensor constant_pad_nd(const Tensor& self, IntArrayRef amounts, const Scalar& value) {
  const RankVector<Margins> all = read_margins(self, amounts);
  return surround(crop(self, all), all,
                  [&](const Tensor& margin, const Tensor&, std::int64_t, bool) {
                    detail::fill_for("pad", margin, value);
                  });
}

Tensor pad(const Tensor& self, IntArrayRef amounts, std::string_view mode,
           std::optional<double> value) {
  if (mode == "constant") return constant_pad_nd(self, amounts, value.value_or(0));
  const bool reflects = mode == "reflect";
  if (!reflects && mode != "replicate")
    fail(R"(pad: the mode is "{}"; expected "constant", "reflect" or "replicate")", mode);
  if (value.value_or(0) != 0) fail("pad: the mode \"{}\" takes no value", mode);
  if (self.dtype() == kBool) fail("pad: the mode \"{}\" does not take bools", mode);
  const RankVector<Margins> all = read_margins(self, amounts);
  const std::int64_t unpadded = self.dim() - std::ssize(all);
  if (all.empty() || all.size() > 3 || unpadded < 1 || unpadded > 2 ||
      product(self.sizes().slice(unpadded - 1)) == 0) {
    fail("pad: the mode \"{}\" pads 1 to 3 dims after channels and perhaps a batch, not {} of {}",
         mode, all.size(), self.sizes());
  }
  const auto vanishes = [](const Margins& margins) {
    return margins.before + margins.size + margins.after == 0;
  };
  if (std::count_if(all.begin(), all.end(), vanishes) >= (reflects ? std::ssize(all) : 1))
    fail("pad: {} leaves nothing of {}", amounts, self.sizes());
  for (const Margins& margins : all) {
    if (reflects && std::max(margins.before, margins.after) >= margins.size) {
      fail("pad: dim {} of {} is too short to reflect by {}", margins.dim, self.sizes(),
           std::max(margins.before, margins.after));
    }
  }
  const auto fill_margin = [&](const Tensor& margin, const Tensor& middle, std::int64_t dim,
                               bool is_before) {
    const std::int64_t width = margin.size(dim);
    const std::int64_t last = middle.size(dim) - 1;
    const std::int64_t first = reflects ? (is_before ? width : last - 1) : (is_before ? 0 : last);
    detail::copy_elements(margin,
                          *detail::Window(middle).take(dim, first, width, reflects ? -1 : 0));
  };
  return crop(surround(self, all, fill_margin), all).contiguous(detail::format_of_images(self));
}

Tensor reflection_pad1d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "reflect", 1);
}
Tensor reflection_pad2d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "reflect", 2);
}
Tensor reflection_pad3d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "reflect", 3);
}
Tensor replication_pad1d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "replicate", 1);
}
Tensor replication_pad2d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "replicate", 2);
}
Tensor replication_pad3d(const Tensor& self, IntArrayRef amounts) {
  return pad_dims(self, amounts, "replicate", 3);
}

}  // namespace tenon
