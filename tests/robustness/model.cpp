#include "model.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tenon::test {

Modelled::Modelled(Tensor own)
    : tensor(std::move(own)),
      sizes(tensor.sizes().vec()),
      cells(std::make_shared<std::vector<Real>>(values_of(tensor).data)),
      places(offsets_of(sizes, row_major(sizes))) {}

Values Modelled::values() const {
  Values result{tensor.dtype(), sizes, {}};
  for (const std::int64_t place : places) result.data.push_back((*cells)[place]);
  return result;
}

void Modelled::adopt() const {
  const std::vector<Real> data = values_of(tensor).data;
  for (std::size_t i = 0; i < places.size(); ++i) (*cells)[places[i]] = data[i];
}

bool Modelled::overlaps_itself() const {
  return std::set(places.begin(), places.end()).size() < places.size();
}

std::int64_t ChainDice::argument(std::int64_t low, std::int64_t high) {
  if (!one_in(12)) return between(low, high);
  constexpr std::int64_t kWraps = std::int64_t{1} << 32;
  return among(Sizes{low - 1, high + 1, INT64_MIN, INT64_MAX, kWraps, -kWraps, kWraps + 1});
}

std::optional<std::int64_t> index_within(std::int64_t index, std::int64_t count) {
  if (index < -count || index >= count) return {};
  return index < 0 ? index + count : index;
}

namespace {

using Wide = __int128;

/// Draws one call on a tensor of given sizes. Each method edits the selection of all elements, and
/// returns whether its arguments are valid.
class ViewDraw {
 public:
  ViewDraw(const Sizes& sizes, ChainDice& dice)
      : dice_(dice), rank_(std::ssize(sizes)), sizes_(sizes), strides_(row_major(sizes)) {}

  ViewCall draw() {
    constexpr bool (ViewDraw::* kKinds[])() = {
        &ViewDraw::slice,   &ViewDraw::slice,     &ViewDraw::narrow, &ViewDraw::select,
        &ViewDraw::permute, &ViewDraw::unsqueeze, &ViewDraw::expand, &ViewDraw::reshape,
        &ViewDraw::unfold,  &ViewDraw::diagonal};
    if (rank_ == 0 ? unsqueeze() : (this->*dice_.among(kKinds))())
      view_.selection = {sizes_, strides_, start_};
    return view_;
  }

 private:
  void record(const char* name, const Sizes& arguments, std::function<Tensor(const Tensor&)> call) {
    view_.text = name + testing::PrintToString(arguments);
    view_.call = std::move(call);
  }
  std::int64_t any_dim() { return dice_.argument(-rank_, rank_ - 1); }
  std::int64_t size_at(std::int64_t dim) const {
    return sizes_[index_within(dim, rank_).value_or(0)];
  }
  void insert(std::int64_t dim, std::int64_t size, std::int64_t stride) {
    sizes_.insert(sizes_.begin() + dim, size);
    strides_.insert(strides_.begin() + dim, stride);
  }
  void erase(std::int64_t dim) {
    sizes_.erase(sizes_.begin() + dim);
    strides_.erase(strides_.begin() + dim);
  }
  void take(std::int64_t dim, std::int64_t first, std::int64_t count, std::int64_t step) {
    start_ += first * strides_[dim];
    sizes_[dim] = count;
    strides_[dim] *= count > 1 ? step : 0;
  }

  bool slice() {
    const std::int64_t dim = any_dim();
    const std::int64_t size = size_at(dim);
    const std::int64_t step = dice_.one_in(2) ? -1 : dice_.argument(-3, 3);
    const bool whole = dice_.one_in(2);
    const std::int64_t from = whole ? (step < 0 ? -1 : 0) : dice_.argument(-size, size);
    const std::int64_t to = step < 0 ? dice_.argument(-size - 3, -size) : dice_.argument(-1, size);
    record("slice", {dim, from, to, step},
           [=](const Tensor& x) { return x.slice(dim, from, to, step); });
    const auto along = index_within(dim, rank_);
    if (!along || step == 0) return false;
    const std::int64_t lowest = step < 0 ? -1 : 0;
    const auto bound = [&](std::int64_t at) {
      return std::clamp(at < 0 ? at + size : at, lowest, size + lowest);
    };
    std::int64_t count = 0;
    for (Wide at = bound(from); step < 0 ? at > bound(to) : at < bound(to); at += step) ++count;
    take(*along, bound(from), count, step);
    return true;
  }

  bool narrow() {
    const std::int64_t dim = any_dim();
    const std::int64_t size = size_at(dim);
    const std::int64_t from = dice_.argument(-size, size / 2);
    const std::int64_t length = dice_.argument(1, size / 2 + 1);
    record("narrow", {dim, from, length},
           [=](const Tensor& x) { return x.narrow(dim, from, length); });
    const auto along = index_within(dim, rank_);
    const std::int64_t first = from < 0 ? from + size : from;
    if (!along || first < 0 || length < 0 || Wide{first} + length > size) return false;
    take(*along, first, length, 1);
    return true;
  }

  bool select() {
    const std::int64_t dim = any_dim();
    const std::int64_t index = dice_.argument(-size_at(dim), size_at(dim) - 1);
    record("select", {dim, index}, [=](const Tensor& x) { return x.select(dim, index); });
    const auto along = index_within(dim, rank_);
    const auto entry = index_within(index, size_at(dim));
    if (!along || !entry) return false;
    take(*along, *entry, 1, 1);
    erase(*along);
    return true;
  }

  bool permute() {
    Sizes dims(rank_);
    std::iota(dims.begin(), dims.end(), 0);
    std::shuffle(dims.begin(), dims.end(), dice_.engine);
    if (dice_.one_in(4)) dims[0] = any_dim();
    record("permute", dims, [=](const Tensor& x) { return x.permute(dims); });
    const Sizes sizes = std::exchange(sizes_, {});
    const Sizes strides = std::exchange(strides_, {});
    std::set<std::int64_t> seen;
    for (const std::int64_t dim : dims) {
      const auto from = index_within(dim, rank_);
      if (!from || !seen.insert(*from).second) return false;
      insert(std::ssize(sizes_), sizes[*from], strides[*from]);
    }
    return true;
  }

  bool unsqueeze() {
    const std::int64_t dim = dice_.argument(-rank_ - 1, rank_);
    record("unsqueeze", {dim}, [=](const Tensor& x) { return x.unsqueeze(dim); });
    const auto place = index_within(dim, rank_ + 1);
    if (place) insert(*place, 1, 0);
    return place.has_value();
  }

  bool expand() {
    Sizes wanted = sizes_;
    for (std::int64_t& size : wanted) {
      if (size == 1 || dice_.one_in(8)) size = dice_.between(-2, 5);
    }
    const std::int64_t copies = dice_.between(1, 3);
    Sizes all = wanted;
    all.insert(all.begin(), copies);
    record("expand", all, [=](const Tensor& x) { return x.expand(all); });
    for (std::int64_t d = 0; d < rank_; ++d) {
      if (wanted[d] == -1 || wanted[d] == sizes_[d]) continue;
      if (wanted[d] < 0 || sizes_[d] != 1) return false;
      take(d, 0, wanted[d], 0);
    }
    insert(0, copies, 0);
    return true;
  }

  bool reshape() {
    const std::int64_t count = count_of(sizes_);
    Sizes factors{count};
    for (int attempt = 0; attempt < 3; ++attempt) {
      const std::int64_t factor = dice_.between(1, 7);
      if (factors[0] % factor != 0) continue;
      factors[0] /= factor;
      factors.push_back(factor);
    }
    Sizes wanted = factors;
    wanted[0] = dice_.one_in(3) ? -1 : dice_.argument(factors[0], factors[0]);
    record("reshape", wanted, [=](const Tensor& x) { return x.reshape(wanted); });
    view_.may_copy = true;
    sizes_ = factors;
    strides_ = row_major(factors);
    return wanted[0] == -1 || wanted[0] == factors[0];
  }

  bool unfold() {
    const std::int64_t dim = any_dim();
    const std::int64_t size = size_at(dim);
    const std::int64_t window = dice_.argument(1, std::min<std::int64_t>(size, 4));
    const std::int64_t step = dice_.argument(1, 4);
    record("unfold", {dim, window, step},
           [=](const Tensor& x) { return x.unfold(dim, window, step); });
    const auto along = index_within(dim, rank_);
    if (!along || window < 0 || window > size || step < 1) return false;
    insert(rank_, window, strides_[*along]);
    take(*along, 0, (size - window) / step + 1, step);
    return true;
  }

  bool diagonal() {
    const std::int64_t offset = dice_.argument(-2, 2);
    const std::int64_t first = any_dim();
    const std::int64_t second = any_dim();
    record("diagonal", {offset, first, second},
           [=](const Tensor& x) { return x.diagonal(offset, first, second); });
    const auto rows = index_within(first, rank_);
    const auto cols = index_within(second, rank_);
    if (!rows || !cols || *rows == *cols) return false;
    std::int64_t length = 0;
    for (std::int64_t row = 0; row < sizes_[*rows]; ++row) {
      const Wide col = Wide{row} + offset;
      if (col >= 0 && col < sizes_[*cols] && length++ == 0)
        start_ = row * strides_[*rows] + (row + offset) * strides_[*cols];
    }
    insert(rank_, length, strides_[*rows] + strides_[*cols]);
    erase(std::max(*rows, *cols));
    erase(std::min(*rows, *cols));
    return true;
  }

  ChainDice& dice_;
  std::int64_t rank_;
  Sizes sizes_;
  Sizes strides_;
  std::int64_t start_ = 0;
  ViewCall view_;
};

}  // namespace

ViewCall random_view(const Sizes& sizes, ChainDice& dice) { return ViewDraw(sizes, dice).draw(); }

}  // namespace tenon::test
