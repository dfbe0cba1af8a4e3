#include <pthread.h>
#include <sys/random.h>
#include <tenon/core/generator.h>
#include <unistd.h>

#include <chrono>
#include <new>

#include "../base/fork.h"

namespace tenon {

namespace {

/// Safe in a `pthread_atfork` handler, and never throws, unlike `std::random_device`.
std::uint64_t draw_system_seed() noexcept {
  std::uint64_t seed = 0;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed) return seed;
  // Early in boot, or in a sandbox that refuses the call.
  return static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count()) ^
         static_cast<std::uint64_t>(getpid()) << 40U;
}

}  // namespace

/// The default generator. It has static storage and is never destroyed, so that it works during
/// exit and `dlclose` leaks nothing.
class detail::DefaultGenerator {
 public:
  const Generator& get() {
    if (generation_.load(std::memory_order_acquire) != get_fork_generation()) initialize();
    return *handle_;
  }

  /// Call it before `generator` gets a seed that the program chose or asked for.
  void record_seeding(const Generator& generator) {
    if (generator.state_ == &state_) is_seeded_ = true;
  }

 private:
  /// Runs once in each process. Until the program seeds the generator, each gets its own seed.
  void initialize() {
    const ForkSafeLock lock(mutex_);
    if (generation_ == get_fork_generation()) return;
    if (generation_ == 0) {
      handle_ = new (handle_storage_) Generator(state_);
      // For a child that uses a handle from before the fork, and never calls `default_generator`.
      pthread_atfork(nullptr, nullptr, [] { default_generator(); });
    }
    if (!is_seeded_) {
      state_.seed = draw_system_seed();
      state_.offset = 0;
    }
    generation_ = get_fork_generation();
  }

  Generator::State state_{};
  alignas(Generator) std::byte handle_storage_[sizeof(Generator)] = {};
  const Generator* handle_ = nullptr;
  ForkSafeMutex mutex_;
  std::atomic<std::uint32_t> generation_{0};
  std::atomic<bool> is_seeded_{false};
};

namespace {
constinit detail::DefaultGenerator default_generator_state;
}

Generator::Generator(std::uint64_t seed) : state_(new State{{}, seed, 0}) {}

Generator::~Generator() {
  if (state_->handles.release()) delete state_;
}

void Generator::set_current_seed(std::uint64_t seed) const {
  default_generator_state.record_seeding(*this);
  state_->seed = seed;
  state_->offset = 0;
}

std::uint64_t Generator::seed() const {
  const std::uint64_t drawn = draw_system_seed();
  set_current_seed(drawn);
  return drawn;
}

Generator Generator::clone() const {
  const Generator copy(current_seed());
  copy.set_offset(get_offset());
  return copy;
}

const Generator& default_generator() { return default_generator_state.get(); }

void manual_seed(std::uint64_t seed) { default_generator().set_current_seed(seed); }

}  // namespace tenon
