#pragma once

#include <cmath>
#include <limits>

#include "../driver/reduce.h"
#include "../simd/vec.h"

namespace tenon::cpu::TENON_TIER {

/// Builds a kernel from `Loops`, which has a type `Summary` for partial results, and:
///
///   each_row(summaries, block), each_column(summaries, block)
///   merge(earlier, later)      the summary of both
///   finish(summary, context)   the result, unless the summary is it
template <class Loops>
constexpr ReduceKernel make_reduce_kernel(ScalarType input, ScalarType result) {
  using Summary = typename Loops::Summary;
  static_assert(sizeof(Summary) <= kWidestPartial);
  ReduceKernel kernel;
  kernel.input_dtype = input;
  kernel.result_dtype = result;
  kernel.partial_bytes = sizeof(Summary);
  kernel.each_row = [](void* partials, const ReduceBlock& block) {
    Loops::each_row(static_cast<Summary*>(partials), block);
  };
  kernel.each_column = [](void* partials, const ReduceBlock& block) {
    Loops::each_column(static_cast<Summary*>(partials), block);
  };
  kernel.merge = [](void* partials, const void* later, std::int64_t count) {
    auto* summaries = static_cast<Summary*>(partials);
    for (std::int64_t i = 0; i < count; ++i)
      summaries[i] = Loops::merge(summaries[i], static_cast<const Summary*>(later)[i]);
  };
  if constexpr (requires { &Loops::finish; }) {
    kernel.finish = [](void* results, const void* partials, std::int64_t count,
                       const ReduceContext& shared) {
      const ReduceContext context = shared;
      const auto* summaries = static_cast<const Summary*>(partials);
      auto* finished = static_cast<decltype(Loops::finish(*summaries, context))*>(results);
      std::int64_t lost = 0;
      for (std::int64_t i = 0; i < count; ++i) {
        finished[i] = Loops::finish(summaries[i], context);
        if constexpr (requires { Loops::kRange; }) {
          const double size = std::abs(finished[i]);
          lost |=
              int{!(size <= std::numeric_limits<double>::max())} | int{size < Loops::kRange.least};
        }
      }
      return lost == 0;
    };
  }
  if constexpr (requires { Loops::kRange; }) kernel.range = Loops::kRange;
  if constexpr (requires { Loops::kCost; }) kernel.cost = Loops::kCost;
  return kernel;
}

}  // namespace tenon::cpu::TENON_TIER
