#pragma once

#include <cstdint>

namespace tenon {

/// The most threads an op may use, the caller included. The default is `TENON_NUM_THREADS`, or
/// else the smallest of the process's CPU count, its cgroup's CPU quota and `OMP_NUM_THREADS`.
int get_num_threads();
void set_num_threads(int count);

/// Whether the caller is inside a `parallel_for` that was shared among threads.
bool in_parallel_region();

namespace detail {

using RangeFunction = void (*)(const void* body, std::int64_t begin, std::int64_t end);
void run_in_parallel(std::int64_t begin, std::int64_t end, std::int64_t grain, RangeFunction call,
                     const void* body);

/// Whether work that is offered now follows so closely on the last that the helper threads are, or
/// will stay, awake. Each call counts as an offer.
bool threads_are_warm();

}  // namespace detail

/// Calls `body(first, last)` on disjoint ranges that cover [begin, end), each at least `grain`
/// long unless the whole is shorter. A nested call runs on the calling thread. If bodies throw, one
/// of the exceptions is rethrown once all threads have stopped. Bodies run in the caller's
/// floating-point mode.
template <class Body>
void parallel_for(std::int64_t begin, std::int64_t end, std::int64_t grain, const Body& body) {
  if (begin >= end) return;
  if ((end - begin) / 2 < grain || end - begin == 1) {
    body(begin, end);
    return;
  }
  const auto call = [](const void* erased, std::int64_t first, std::int64_t last) {
    (*static_cast<const Body*>(erased))(first, last);
  };
  detail::run_in_parallel(begin, end, grain, call, &body);
}

}  // namespace tenon
