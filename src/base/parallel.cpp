#include <link.h>
#include <sys/auxv.h>
#include <tenon/base/parallel.h>

#include <new>
#include <utility>

#include "cancellation_guard.h"
#include "fork.h"
#include "thread_pool.h"

namespace tenon {

namespace detail {
/// The linker defines it in each executable and shared library.
[[gnu::visibility("hidden")]] extern const ElfW(Ehdr) own_elf_header asm("__ehdr_start");
}  // namespace detail

namespace {

/// The fork generation of the thread that is using `thread_pool`. Any other value means none is.
constinit std::atomic<std::uint32_t> pool_owner_generation{0};
constinit detail::ThreadPool* thread_pool = nullptr;
constinit std::atomic<bool> has_used_pool{false};
constinit std::atomic<bool> is_unloading{false};

/// Exclusive use of the process's pool for a scope. It never blocks.
class PoolLease {
 public:
  PoolLease()
      : generation_(detail::get_fork_generation()),
        is_held_(pool_owner_generation.load(std::memory_order_relaxed) != generation_ &&
                 pool_owner_generation.exchange(generation_, std::memory_order_acquire) !=
                     generation_) {
    if (is_held_ && thread_pool != nullptr && thread_pool->is_inherited()) thread_pool = nullptr;
  }
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;
  ~PoolLease() {
    if (is_held_ && generation_ == detail::get_fork_generation())
      pool_owner_generation.store(0, std::memory_order_release);
  }

  /// Returns null if another thread is using the pool, or if a new one cannot be made.
  detail::ThreadPool* get_pool(int thread_count) const {
    if (!is_held_) return nullptr;
    if (thread_pool == nullptr || thread_pool->get_thread_count() != thread_count) {
      delete std::exchange(thread_pool, nullptr);
      if (is_unloading) return nullptr;
      has_used_pool = true;
      try {
        thread_pool = new detail::ThreadPool(thread_count);
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    }
    return thread_pool;
  }

  void stop_workers() const {
    if (is_held_) delete std::exchange(thread_pool, nullptr);
  }

 private:
  std::uint32_t generation_;
  bool is_held_;
};

bool is_linked_into_executable() {
  const auto& header = detail::own_elf_header;
  return reinterpret_cast<std::uintptr_t>(&header) + header.e_phoff == getauxval(AT_PHDR);
}

/// Runs at `dlclose` and at exit, after static destructors. Later ops run on their calling thread.
/// An executable is never unloaded, so its workers keep sleeping. The pool can be in use only at
/// exit, when its workers need not stop either.
[[gnu::destructor(101)]] void stop_pool_at_unload() {
  if (is_linked_into_executable()) return;
  is_unloading = true;
  if (has_used_pool) PoolLease().stop_workers();
}

}  // namespace

bool detail::threads_are_warm() {
  static constinit thread_local std::chrono::steady_clock::time_point last_offer;
  if (get_num_threads() == 1) return false;
  const auto now = std::chrono::steady_clock::now();
  return now - std::exchange(last_offer, now) < kWorkerSpinTimeout;
}

void detail::run_in_parallel(std::int64_t begin, std::int64_t end, std::int64_t grain,
                             RangeFunction call, const void* body) {
  if (const int thread_count = get_num_threads(); thread_count > 1 && !in_parallel_region()) {
    const CancellationGuard guard;
    const PoolLease lease;
    if (ThreadPool* pool = lease.get_pool(thread_count)) {
      pool->run(begin, end, grain, call, body);
      return;
    }
  }
  call(body, begin, end);
}

}  // namespace tenon
