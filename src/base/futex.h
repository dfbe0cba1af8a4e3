#pragma once

// A futex keeps no waiter state in the process, so a forked child inherits none. That is not true
// of `std::atomic::wait` or of a condition variable.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace tenon::detail {

using FutexWord = std::atomic<std::uint32_t>;

/// Blocks while `word` equals `expected`, for at most `timeout` if that is not null. It may return
/// early.
inline void wait_on_futex(FutexWord& word, std::uint32_t expected,
                          const timespec* timeout = nullptr) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, timeout);
}

/// Wakes one thread that is blocked on `word`.
inline void wake_futex(FutexWord& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace tenon::detail
