// Compiled for the machine that runs it.

#include "limit.h"

#include <sys/mman.h>
#include <tenon/dispatch/op.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#ifdef __AVX__
#include <immintrin.h>
#endif

namespace bench {

namespace {

#ifdef __AVX512F__
constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif
using Vector [[gnu::vector_size(kVectorBytes)]] = long long;

template <bool kStreamed>
void put(Vector* place, Vector value) {
#ifdef __AVX512F__
  if constexpr (kStreamed) return _mm512_stream_si512(place, value);
#elif defined(__AVX__)
  if constexpr (kStreamed) return _mm256_stream_si256(place, value);
#endif
  *place = value;
}

std::shared_ptr<Vector> touched_memory(std::int64_t vectors) {
  constexpr std::size_t kHugePage = 2U << 20U;
  const std::size_t bytes = (vectors * sizeof(Vector) / kHugePage + 1) * kHugePage;
  void* memory = std::aligned_alloc(kHugePage, bytes);
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::memset(memory, 1, bytes);
  return {static_cast<Vector*>(memory), std::free};
}

/// Calls `body(first, last)` with each thread's share. Too little work stays on one thread.
template <class Body>
void share(std::int64_t count, bool worthwhile, const Body& body) {
  static const int threads = thread_count();
  if (threads == 1 || !worthwhile) return body(0, count);
#pragma omp parallel for num_threads(threads)
  for (int t = 0; t < threads; ++t) body(count * t / threads, count * (t + 1) / threads);
}

/// A step moves as many vectors of each array as its elements have bytes.
template <int kFirst, int kSecond, int kWritten, bool kStreamed>
void move_steps(const Vector* a, const Vector* b, Vector* out, std::int64_t first,
                std::int64_t last) {
  constexpr int kWidest = std::max({kFirst, kSecond, kWritten});
  Vector kept[kWidest] = {};
#pragma GCC unroll 2
  for (std::int64_t step = first; step < last; ++step) {
    Vector values[kWidest];
    for (int v = 0; v < kWidest; ++v) {
      values[v] = (v < kFirst ? a[step * kFirst + v] : Vector{} + last) ^
                  (v < kSecond ? b[step * kSecond + v] : Vector{});
    }
    for (int v = 0; v < kWritten; ++v) put<kStreamed>(out + step * kWritten + v, values[v]);
    for (int v = kWritten; v < kWidest; ++v) kept[v] ^= values[v];
  }
  for (int v = 1; v < kWidest; ++v) kept[0] ^= kept[v];
  long long folded = 0;
  for (int lane = 0; lane < kVectorBytes / 8; ++lane) folded ^= kept[0][lane];
  benchmark::DoNotOptimize(folded);
}

using MoveSteps = void (*)(const Vector*, const Vector*, Vector*, std::int64_t, std::int64_t);

/// Turns each of the three widths into a template argument.
template <int... kKnown>
MoveSteps loop_for(const int* widths, bool streamed) {
  if constexpr (sizeof...(kKnown) < 3) {
    switch (*widths) {
      case 0: return loop_for<kKnown..., 0>(widths + 1, streamed);
      case 1: return loop_for<kKnown..., 1>(widths + 1, streamed);
      case 2: return loop_for<kKnown..., 2>(widths + 1, streamed);
      case 4: return loop_for<kKnown..., 4>(widths + 1, streamed);
      default: return loop_for<kKnown..., 8>(widths + 1, streamed);
    }
  } else if constexpr ((kKnown + ...) == 0) {
    return nullptr;
  } else {
    return streamed ? move_steps<kKnown..., true> : move_steps<kKnown..., false>;
  }
}

using WidestFloats [[gnu::vector_size(kVectorBytes)]] = float;
using Avx2Floats [[gnu::vector_size(32)]] = float;

template <class Floats>
void multiply_add_loop(std::int64_t first, std::int64_t last) {
  float factor = 0.5;
  benchmark::DoNotOptimize(factor);
  Floats sums[12];
  for (int i = 0; i < 12; ++i) sums[i] = Floats{} + static_cast<float>(i);
  for (std::int64_t step = first; step < last; ++step) {
    for (Floats& sum : sums) sum = sum * factor + factor;
  }
  for (int i = 1; i < 12; ++i) sums[0] += sums[i];
  float folded = 0;
  for (std::size_t lane = 0; lane < sizeof(Floats) / 4; ++lane) folded += sums[0][lane];
  benchmark::DoNotOptimize(folded);
}

}  // namespace

void add_limit(const std::string& name, Traffic traffic, std::int64_t count) {
  const std::int64_t steps = count / kVectorBytes;
  const std::int64_t bytes = count * (traffic.first + traffic.second + traffic.written);
  for (const bool streamed : {false, true}) {
    if (streamed && (traffic.written == 0 || traffic.in_place || bytes < (4 << 20))) continue;
    add_case((streamed ? "streamed-limit:" : "limit:") + name, [=] {
      const auto a = touched_memory(steps * traffic.first);
      const auto b = touched_memory(steps * traffic.second);
      const auto out = traffic.in_place ? a : touched_memory(steps * traffic.written);
      const int widths[] = {traffic.first, traffic.second, traffic.written};
      return Prepared{timed([=, loop = loop_for(widths, streamed)] {
                        share(steps, bytes > (256 << 10),
                              [&](std::int64_t first, std::int64_t last) {
                                loop(a.get(), b.get(), out.get(), first, last);
                              });
                        return 0;
                      }),
                      0, ""};
    });
  }
}

void add_fma_limit(const std::string& name, double multiply_adds, int element_bytes) {
  const bool is_narrow = tenon::cpu_tier() == std::string_view("avx2");
  const auto steps = static_cast<std::int64_t>(multiply_adds * element_bytes /
                                               (is_narrow ? 32 : kVectorBytes) / 12);
  add_case("limit:" + name, [=] {
    return Prepared{
        timed([=] {
          share(steps, steps > 2000,
                is_narrow ? multiply_add_loop<Avx2Floats> : multiply_add_loop<WidestFloats>);
          return 0;
        }),
        0, ""};
  });
}

}  // namespace bench
