#pragma once

// Reachability among a pickle's objects, in linear time and without recursion. A vector of flags is
// indexed as `Pickle::objects` is.

#include "pickle.h"

namespace tenon::io {

/// Sets the flag of `root` and of every object that it refers to, directly or not. Does not follow
/// objects whose flag is already set.
void mark_descendants(const Pickle& pickle, PickleRef root, std::vector<bool>& flags);

/// Sets the flag of every object that refers to a flagged one, directly or not.
void mark_ancestors(const Pickle& pickle, std::vector<bool>& flags);

}  // namespace tenon::io
