#pragma once

// The table of ops that the sweep crosses with dtypes, layouts, sizes and call forms.

#include <map>

#include "sweep_inputs.h"

namespace bench::sweep {

struct Operands {
  /// The input that the case's coordinates describe, and that an in-place form writes.
  Tensor a;
  Tensor b;
  Tensor c;
  /// For an out form: dense, and already of the result's size.
  Tensor out;
  Tensor out_indices;
  /// Of `a`.
  Sizes sizes;
  /// Those that the op works along, and the first of them.
  Sizes dims;
  std::int64_t dim = 0;
};

/// The call forms. Those that either library lacks are null.
struct Forms {
  Tensor (*functional)(Operands&) = nullptr;
  void (*in_place)(Operands&) = nullptr;
  void (*out)(Operands&) = nullptr;
};

enum class Along : std::uint8_t { First, Middle, Last, Ends, All };

/// What an op needs of its inputs.
struct Needs {
  /// Makes the operands other than `a`.
  void (*others)(Operands&, Inputs&) = nullptr;
  Values values = Values::Small;
  /// 0 for any.
  int rank = 0;
  /// Whether `b` is the one to broadcast, in that layout.
  bool broadcasts_b = false;
};

struct Op {
  Needs needs;
  Forms forms;
  Along along = Along::Last;
};

/// By name. The results of those that start with "random_" differ between libraries.
const std::map<std::string, Op>& ops();

}  // namespace bench::sweep
