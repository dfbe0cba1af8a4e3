#pragma once

// For tensors made from their positions alone: ranges, and random numbers.

#include <tenon/dispatch/op.h>

#include "../driver/primitives.h"
#include "../driver/threading.h"
#include "../simd/vec.h"

namespace tenon::cpu::TENON_TIER {

inline constexpr std::int64_t kGeneratedChunk = 512;

/// A `Source` writes `count` elements, from position `first`, as its type `Value`. `first` is a
/// multiple of 64, and it may write up to the next.
template <class Source>
void generate(const Kernel<GenerateArgs>& /*kernel*/, const GenerateArgs& args) {
  using Value = typename Source::Value;
  const Source source(args);
  const std::int64_t item = item_bytes(args.dtype);
  share_work(ceil_div(args.count, kGeneratedChunk), kGeneratedChunk * Source::kCost,
             [&](std::int64_t chunk, std::int64_t last) {
               alignas(64) Value buffer[kGeneratedChunk];
               for (; chunk < last; ++chunk) {
                 const std::int64_t first = chunk * kGeneratedChunk;
                 const bool is_whole = first + kGeneratedChunk <= args.count;
                 const std::int64_t count = is_whole ? kGeneratedChunk : args.count - first;
                 std::byte* out = args.output + first * item;
                 const bool is_direct = is_whole && args.dtype == dtype_of<Value>;
                 source.write(is_direct ? reinterpret_cast<Value*>(out) : buffer, first, count);
                 if (is_direct) continue;
                 convert(dense_matrix(out, count, args.dtype),
                         dense_matrix(reinterpret_cast<std::byte*>(buffer), count, dtype_of<Value>),
                         1, count);
               }
             });
}

template <class Source>
inline constexpr Kernel<GenerateArgs> kGenerateKernel(generate<Source>);

}  // namespace tenon::cpu::TENON_TIER
