#pragma once

// A forked child has only the thread that called `fork`, and inherits the locks that other threads
// held. Tenon takes no lock before a fork, since that can deadlock with the host's own
// `pthread_atfork` handlers. The child detects inherited state by its fork generation instead.
//
// So library code must not use `std::mutex`, `std::call_once`, or a function-local static that is
// not initialised and destroyed as a constant.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ext/atomicity.h>

namespace tenon::detail {

using GenerationWord = std::atomic<std::uint32_t>;

#ifdef __x86_64__
inline constexpr std::size_t kMaxPageBytes = std::size_t{4} << 10U;
#else
inline constexpr std::size_t kMaxPageBytes = std::size_t{64} << 10U;
#endif

/// Contains one aligned page, which is zeroed in a forked child.
extern constinit GenerationWord fork_generation_pages[2 * kMaxPageBytes / sizeof(GenerationWord)];

inline GenerationWord& get_fork_generation_word() {
  const std::size_t padding =
      -reinterpret_cast<std::uintptr_t>(fork_generation_pages) % kMaxPageBytes;
  return fork_generation_pages[padding / sizeof(GenerationWord)];
}

std::uint32_t start_fork_generation() noexcept;

/// A non-zero number that is constant in this process and differs in each of its ancestors.
inline std::uint32_t get_fork_generation() noexcept {
  const std::uint32_t generation = get_fork_generation_word().load(std::memory_order_acquire);
  return generation != 0 ? generation : start_fork_generation();
}

/// A mutex that a forked child can acquire even if a thread of the parent held it. It is
/// for short or rare critical sections: waiters poll, so that unlocking is a plain store.
class ForkSafeMutex {
 public:
  /// Returns true if a fork interrupted the previous critical section.
  bool lock() noexcept {
    // An atomic update waits for all pending stores, which costs 4% of an op on 10,000 elements.
    if (__gnu_cxx::__is_single_threaded() && state_.load(std::memory_order_relaxed) == 0) {
      state_.store(get_fork_generation(), std::memory_order_relaxed);
      return false;
    }
    std::uint32_t unlocked = 0;
    return !state_.compare_exchange_strong(unlocked, get_fork_generation(),
                                           std::memory_order_acquire) &&
           lock_contended();
  }

  void unlock() noexcept { state_.store(0, std::memory_order_release); }

 private:
  bool lock_contended() noexcept;

  /// 0 if unlocked, else the owner's fork generation.
  GenerationWord state_{0};
};

/// Holds a ForkSafeMutex for a scope.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(ForkSafeMutex& mutex) : mutex_(mutex), was_interrupted_(mutex.lock()) {}
  ForkSafeLock(const ForkSafeLock&) = delete;
  ForkSafeLock& operator=(const ForkSafeLock&) = delete;
  ~ForkSafeLock() { mutex_.unlock(); }

  /// True if a fork interrupted the previous critical section, so that the protected data may be
  /// partly updated.
  bool was_interrupted() const { return was_interrupted_; }

 private:
  ForkSafeMutex& mutex_;
  bool was_interrupted_;
};

}  // namespace tenon::detail
