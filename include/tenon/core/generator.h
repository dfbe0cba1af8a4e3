#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "storage.h"

namespace tenon {

namespace detail {
class DefaultGenerator;
}

/// A shared handle to a source of random numbers. Its state is a seed, and an offset that counts
/// the calls made since seeding; each call reads a stream of its own. Threads may share one.
class Generator {
 public:
  explicit Generator(std::uint64_t seed = 0);
  Generator(const Generator& other) : state_(other.state_) { state_->handles.retain(); }
  Generator& operator=(Generator other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Generator();

  std::uint64_t current_seed() const { return state_->seed; }
  /// Also sets the offset to 0.
  void set_current_seed(std::uint64_t seed) const;
  /// Seeds from the system's randomness, and returns the seed.
  std::uint64_t seed() const;
  std::uint64_t get_offset() const { return state_->offset; }
  void set_offset(std::uint64_t offset) const { state_->offset = offset; }
  /// Returns the offset, and adds 1 to it.
  std::uint64_t take_offset() const {
    return state_->offset.fetch_add(1, std::memory_order_relaxed);
  }
  /// A generator of its own, in the same state.
  Generator clone() const;

 private:
  friend class detail::DefaultGenerator;

  struct State {
    detail::RefCount handles;
    std::atomic<std::uint64_t> seed;
    std::atomic<std::uint64_t> offset;
  };

  explicit Generator(State& state) : state_(&state) {}

  State* state_;
};

/// What random ops use when they are given no generator. Until the program seeds it, it has a seed
/// from the system, and each forked child gets another. Once seeded, a child inherits its state.
const Generator& default_generator();
/// Seeds the default generator.
void manual_seed(std::uint64_t seed);

// ATen's ways to make one.
struct CPUGeneratorImpl;
template <class Impl>
Generator make_generator(std::uint64_t seed = 0) {
  return Generator(seed);
}
namespace detail {
inline Generator createCPUGenerator(std::uint64_t seed = 0) { return Generator(seed); }
}  // namespace detail

}  // namespace tenon
