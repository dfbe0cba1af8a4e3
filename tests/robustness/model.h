#pragma once

// Tensors paired with a model of their memory, which knows which elements are shared.

#include <functional>
#include <optional>
#include <string>

#include "../support/checks.h"

namespace tenon::test {

struct Modelled {
  /// For a tensor that shares no memory with another.
  explicit Modelled(Tensor own);

  Values values() const;
  /// Takes the tensor's elements as right, for every tensor that shares them.
  void adopt() const;
  bool overlaps_itself() const;

  Tensor tensor;
  Sizes sizes;
  std::shared_ptr<std::vector<Real>> cells;
  /// The cell of each element, in row-major order.
  Sizes places;
};

class ChainDice {
 public:
  explicit ChainDice(std::uint64_t seed) : engine(seed) {}

  /// Both ends are included. Gives `low` if there is nothing between them.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return high < low ? low : low + static_cast<std::int64_t>(engine() % (high - low + 1));
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  template <class Range>
  const auto& among(const Range& range) {
    return range[between(0, std::ssize(range) - 1)];
  }
  /// Mostly `between`, and sometimes just outside or extreme.
  std::int64_t argument(std::int64_t low, std::int64_t high);

  std::mt19937_64 engine;
};

/// Counts a negative index from the end. Empty if it is out of range.
std::optional<std::int64_t> index_within(std::int64_t index, std::int64_t count);

/// A view, with strides and a start that count its source's elements in row-major order.
struct Selection {
  Sizes sizes;
  Sizes strides;
  std::int64_t start = 0;
};

struct ViewCall {
  std::string text;
  std::function<Tensor(const Tensor&)> call;
  /// Empty if the call must throw.
  std::optional<Selection> selection;
  bool may_copy = false;
};

/// Any kind of view, with arguments that may be invalid.
ViewCall random_view(const Sizes& sizes, ChainDice& dice);

}  // namespace tenon::test
