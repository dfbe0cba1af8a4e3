#include "fork.h"

#include <pthread.h>
#include <sys/mman.h>

#include "futex.h"

namespace tenon::detail {

constinit GenerationWord fork_generation_pages[2 * kMaxPageBytes / sizeof(GenerationWord)] = {};

namespace {

/// A child inherits these two.
constinit std::atomic<std::uint32_t> last_fork_generation{0};
constinit std::atomic<bool> is_fork_detection_installed{false};

}  // namespace

std::uint32_t start_fork_generation() noexcept {
  GenerationWord& word = get_fork_generation_word();
  // Threads that race here each install it, which is harmless.
  if (!is_fork_detection_installed) {
    // The advice also covers a fork that is already running its handlers. The handler covers
    // emulators and sandboxes that ignore the advice.
    madvise(&word, kMaxPageBytes, MADV_WIPEONFORK);
    pthread_atfork(nullptr, nullptr, [] { get_fork_generation_word() = 0; });
    is_fork_detection_installed = true;
  }
  std::uint32_t current = 0;
  const std::uint32_t next = ++last_fork_generation;
  return word.compare_exchange_strong(current, next) ? next : current;
}

bool ForkSafeMutex::lock_contended() noexcept {
  constexpr int kSpinCount = 4096;
  constexpr timespec kPollInterval{0, 20'000};
  const std::uint32_t generation = get_fork_generation();
  while (true) {
    for (int spin = 0; spin < kSpinCount; ++spin) {
      std::uint32_t state = state_.load(std::memory_order_relaxed);
      if (state != generation &&
          state_.compare_exchange_weak(state, generation, std::memory_order_acquire)) {
        return state != 0;
      }
    }
    // Unlike `nanosleep`, this is not a cancellation point.
    wait_on_futex(state_, generation, &kPollInterval);
  }
}

}  // namespace tenon::detail
