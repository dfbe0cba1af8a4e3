#pragma once

#include <functional>

#include "draw.h"

namespace conformance {

/// How far Tenon's values may be from libtorch's.
enum class Agreement : std::uint8_t {
  /// Equal, down to the sign of zero.
  Exact,
  /// Rule 8: the sign of a zero in libtorch depends on its position.
  ButForZeroSign,
  /// Within a few epsilons of the value.
  Relative,
  /// Within some epsilons of the terms, which are at most a few hundred in total.
  Accumulated,
};

struct Case {
  std::string name;
  Agreement agreement;
  std::function<Tensor(Draw&)> run;
  /// Rules 10 and 11: libtorch skips some checks when the result has at most one element. Tenon may
  /// then throw an error that contains this.
  const char* skipped_check = nullptr;
};

std::vector<Case> all_cases();

/// The trials from `kRealTrials` on draw complex tensors too.
inline constexpr int kRealTrials = 300;
inline constexpr int kTrials = 400;

/// Whether the case must compute with complex tensors. Any other may refuse them.
bool takes_complex(const Case& of);
/// Complex products and moduli take several roundings, and a part that cancels has a zero of either
/// sign.
Agreement complex_agreement(const Case& of);

}  // namespace conformance
