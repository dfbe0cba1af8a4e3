#pragma once

#include <tenon/base/dtype.h>
#include <tenon/base/geometry.h>
#include <tenon/base/parallel.h>

namespace tenon::cpu {

/// Work is measured in the bytes that could be read from the cache in the same time. Less than this
/// is not worth handing to a thread that is awake.
inline constexpr std::int64_t kThreadGrainBytes = 128 << 10;

/// The work of reading `elements`, each of which is multiplied `uses` times. Eight multiply-adds
/// take as long as reading an element.
constexpr std::int64_t product_work(std::int64_t elements, std::int64_t uses, ScalarType dtype) {
  return elements * (uses / 8 + 1) * item_bytes(dtype);
}

/// Calls `body(first, last)` over `count` items that each take `item_work`, on as many threads as
/// pays. Waking a thread costs the caller many grains, so a lone small op stays on the caller.
template <class Body>
void share_work(std::int64_t count, std::int64_t item_work, const Body& body) {
  constexpr double kGrain = kThreadGrainBytes;
  const double work = static_cast<double>(count) * static_cast<double>(item_work);
  if (count < 2 || work < 2 * kGrain || (work < 16 * kGrain && !detail::threads_are_warm())) {
    body(0, count);
  } else {
    parallel_for(0, count, ceil_div(kThreadGrainBytes, item_work), body);
  }
}

/// The number of threads, if they would gain from `count` items being cut further; else 1.
inline std::int64_t threads_to_cut_for(std::int64_t count, std::int64_t item_work) {
  const std::int64_t threads = in_parallel_region() ? 1 : get_num_threads();
  return count % threads == 0 || count >= 8 * threads || count * item_work < 2 * kThreadGrainBytes
             ? 1
             : threads;
}

}  // namespace tenon::cpu
