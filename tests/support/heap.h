#pragma once

// Counts and refuses allocations. A program that links heap.cpp gets a new global allocator, and
// its own and Tenon's calls of `malloc` and `mmap` are wrapped. Those of shared libraries are not.

#include <cstddef>
#include <cstdint>

namespace tenon::test::heap {

/// The calls of `new`, `malloc` and `mmap` so far, on all threads.
std::int64_t requests();
/// What `new` and `mmap` have given and not got back.
std::int64_t live_blocks();
std::int64_t mapped_bytes();
/// The largest request to `new` since the last call.
std::size_t take_largest();

/// Within its scope, grants `granted` requests, refuses `refused` of them, and grants the rest.
class Shortage {
 public:
  Shortage(std::int64_t granted, std::int64_t refused);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  bool has_refused() const { return requests() > first_; }

 private:
  std::int64_t first_;
};

}  // namespace tenon::test::heap
