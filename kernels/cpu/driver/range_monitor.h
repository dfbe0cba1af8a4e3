#pragma once

#include <atomic>
#include <cfenv>

namespace tenon::cpu {

/// Sets `*range_error` if a floating-point operation on this thread overflows or underflows during
/// its lifetime. It reads the hardware's sticky exception flags, so the monitored loops cost no
/// more, and it restores those flags afterwards. With a null `range_error` it does nothing.
class RangeMonitor {
 public:
  explicit RangeMonitor(std::atomic<bool>* range_error) : range_error_(range_error) {
    if (range_error_ == nullptr) return;
    saved_flags_ = get_flags();
    if (saved_flags_ != 0) set_flags(0);
  }
  RangeMonitor(const RangeMonitor&) = delete;
  RangeMonitor& operator=(const RangeMonitor&) = delete;
  ~RangeMonitor() {
    if (range_error_ == nullptr) return;
    const unsigned flags = get_flags();
    if (flags != 0) range_error_->store(true, std::memory_order_relaxed);
    if (flags != saved_flags_) set_flags(saved_flags_);
  }

 private:
  static constexpr unsigned kRangeFlags = FE_OVERFLOW | FE_UNDERFLOW;

#ifdef __x86_64__
  // The FE_ constants are the bits of MXCSR. <cfenv> would also save and load the x87 state.
  static unsigned get_flags() { return __builtin_ia32_stmxcsr() & kRangeFlags; }
  static void set_flags(unsigned flags) {
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~kRangeFlags) | flags);
  }
#else
  static unsigned get_flags() { return static_cast<unsigned>(std::fetestexcept(kRangeFlags)); }
  static void set_flags(unsigned flags) {
    std::feclearexcept(kRangeFlags);
    std::feraiseexcept(static_cast<int>(flags));
  }
#endif

  std::atomic<bool>* range_error_;
  unsigned saved_flags_ = 0;
};

}  // namespace tenon::cpu
