#pragma once

// Seeded calls of the ops that have too many parameters for the op table.

#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>

#include "definitions.h"

namespace tenon::test {

using reference::MaybeValues;
using Operands = std::vector<MaybeValues>;
/// An absent operand is undefined.
using Arguments = std::vector<Tensor>;

/// One call, and what it should give.
struct Trial {
  /// The arguments that are not tensors.
  std::string settings;
  Operands operands;
  /// How many of the first operands may not be absent.
  std::size_t required;
  std::function<Expected(const Operands&)> reference;
  std::function<Tensor(const Arguments&)> call;
  /// May be empty.
  std::function<void(Tensor& out, const Arguments&)> out = {};
  /// How many of the first operands make the result channels-last by being so.
  std::size_t layout_sources = 0;
};

/// A trial's source of choices. Use it in statements or braces, whose order C++ fixes.
class Dice {
 public:
  /// Consecutive trials take turns at this many ways to choose dtypes.
  static constexpr int kDtypePlans = 6;

  explicit Dice(int trial) : trial_(trial), random_(trial) {}

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  Sizes sizes(std::int64_t rank, std::int64_t most);
  /// A few, and now and then none.
  std::int64_t batch() { return one_in(12) ? 0 : between(1, 3); }
  /// Sizes that broadcast to `full`, and keep its last `kept`.
  Sizes narrowed(Sizes full, std::int64_t kept = 0);

  /// The first trials go through `table`, with each entry in every dtype plan. Later ones get null.
  template <class Entry, std::size_t N>
  const Entry* listed(const Entry (&table)[N]) const {
    return trial_ < static_cast<int>(N) * kDtypePlans ? &table[trial_ / kDtypePlans] : nullptr;
  }

  /// The dtype of the activations, and that of a further operand, which in some plans differs.
  ScalarType dtype() const;
  ScalarType other_dtype();

  Values values(ScalarType dtype, const Sizes& sizes, Draw draw = Draw::Moderate);
  /// Moderate, but now and then with one NaN, which must reach only the results that read it.
  Values activations(const Sizes& sizes);
  /// From 1/4 to 4.
  Values positive(ScalarType dtype, const Sizes& sizes);
  Values integers(ScalarType dtype, const Sizes& sizes, std::int64_t low, std::int64_t high);
  /// Of `other_dtype`, and now and then absent.
  MaybeValues parameter(const Sizes& sizes);

 private:
  int trial_;
  std::mt19937_64 random_;
};

struct Family {
  std::string name;
  int trials;
  std::function<Trial(Dice&)> draw;
};
using Families = std::vector<Family>;

const Families& network_families();
void add_linear_families(Families& families);
void add_norm_families(Families& families);
void add_attention_families(Families& families);
void add_convolution_families(Families& families);
void add_pool_families(Families& families);
void add_upsample_families(Families& families);
void add_loss_families(Families& families);

/// GoogleTest finds this by name.
void PrintTo(const Family& family, std::ostream* stream);
std::string describe(const Trial& trial);
/// Contiguous copies of the operands.
Arguments arguments_of(const Trial& trial, Device device = kCPU);

inline std::optional<Tensor> given(const Tensor& argument) {
  return argument.defined() ? std::optional(argument) : std::nullopt;
}

/// An operand that is known to be present.
inline const Values& present(const MaybeValues& operand) {
  if (!operand) throw std::logic_error("a required operand is absent");
  return *operand;
}

template <class... Parts>
std::string words(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts << ' '), ...);
  return text.str();
}

/// One member of each slide, as the list that an op takes.
Sizes list_of(const reference::Slides& slides, std::int64_t reference::Slide::* member);
std::string describe(const reference::Slides& slides);

}  // namespace tenon::test
