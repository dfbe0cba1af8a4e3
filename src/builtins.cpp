// The one file that knows both the ops and the kernels. Nothing registers before it is asked for,
// so a plain static archive links, and ops work before `main`.

#include <tenon/base/error.h>
#include <tenon/base/parallel.h>
#include <tenon/dispatch/builtin_ops.h>
#include <tenon/dispatch/linalg_ops.h>
#include <tenon/dispatch/matmul_backend.h>

#include <cstdlib>

#include "../kernels/cpu/blas/openblas.h"
#include "../kernels/cpu/driver/copy.h"
#include "../kernels/cpu/isa/entry.h"
#include "../kernels/cpu/simd/tier.h"
#include "base/fork.h"

#define TENON_QUOTE_EXPANDED(word) #word
#define TENON_QUOTE(word) TENON_QUOTE_EXPANDED(word)

namespace tenon {

namespace {

struct Tier {
  const char* name;
  void (*register_kernels)();
};

#ifdef TENON_X86_TIERS
/// The best tier that both the CPU and `TENON_ISA` allow.
Tier choose_tier() {
  const char* variable = std::getenv("TENON_ISA");
  const std::string_view limit = variable != nullptr && *variable != '\0' ? variable : "avx512";
  if (limit != "baseline" && limit != "avx2" && limit != "avx512") {
    fail("TENON_ISA is \"{}\"; expected baseline, avx2 or avx512", limit);
  }
  __builtin_cpu_init();
  const bool has_v3 = __builtin_cpu_supports("x86-64-v3");
  const bool has_v4 = __builtin_cpu_supports("x86-64-v4");
  if (has_v4 && limit == "avx512") return {"avx512", tenon_register_avx512};
  if (has_v3 && limit != "baseline") return {"avx2", tenon_register_avx2};
  return {"baseline", tenon_register_baseline};
}
#else
/// There is only the tier that the compiler's flags allow.
Tier choose_tier() { return {TENON_QUOTE(TENON_TIER), TENON_TIER_ENTRY(TENON_TIER)}; }
#endif

const char* register_builtins() {
  const Tier tier = choose_tier();
  // Reports a bad TENON_NUM_THREADS now, not at the first large op.
  get_num_threads();
  tier.register_kernels();
  for (std::size_t i = 0; i < kNumDtypes; ++i)
    ops::copy.offer_builtin(static_cast<ScalarType>(i), cpu::kCopyKernel);
  return tier.name;
}

}  // namespace

const char* cpu_tier() {
  static constinit std::atomic<const char*> tier_name{nullptr};
  static constinit detail::ForkSafeMutex mutex;
  if (const char* name = tier_name) return name;
  // If a fork interrupts the registration, the child repeats it.
  const detail::ForkSafeLock lock(mutex);
  if (tier_name == nullptr) tier_name = register_builtins();
  return tier_name;
}

void detail::ensure_builtins() { cpu_tier(); }

void detail::register_linalg_builtins() {
  [[maybe_unused]] const std::string_view tier = cpu_tier();
#ifdef TENON_X86_TIERS
  if (tier == "avx512") return tenon_register_linalg_avx512();
  if (tier == "avx2") return tenon_register_linalg_avx2();
  tenon_register_linalg_baseline();
#else
  TENON_LINALG_ENTRY(TENON_TIER)();
#endif
}

void detail::load_openblas_backend() {
#ifdef TENON_WITH_OPENBLAS
  cpu::external_gemm = &cpu::load_openblas();
#else
  fail("set_matmul_backend: Tenon was built without OpenBLAS; set TENON_WITH_OPENBLAS");
#endif
}

}  // namespace tenon
