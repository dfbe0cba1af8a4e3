#pragma once

#include <pthread.h>

namespace tenon::detail {

/// Defers `pthread_cancel` for a scope. Cancellation unwinds the stack, which neither the pool nor
/// libzip's callbacks can allow.
class CancellationGuard {
 public:
  CancellationGuard() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_state_); }
  CancellationGuard(const CancellationGuard&) = delete;
  CancellationGuard& operator=(const CancellationGuard&) = delete;
  ~CancellationGuard() { pthread_setcancelstate(saved_state_, nullptr); }

 private:
  int saved_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace tenon::detail
