#pragma once

// `topk`, `kthvalue` and `median` of long slices, in scratch memory that is independent of their
// length.

#include <tenon/dispatch/loop_cursor.h>

#include <algorithm>
#include <cstring>

#include "sort.h"
#include "threading.h"

namespace tenon::cpu {

/// The first element of each operand at one point of `SortArgs::lines`. `values` may be null.
struct SortSlice {
  std::byte* values;
  std::byte* indices;
  const std::byte* input;
};

/// Calls `visit(slice)` for each slice, in parallel. `element_work` is as in `share_work`.
void for_each_sort_slice(const SortArgs& args, std::int64_t element_work, const auto& visit) {
  share_work(point_count(args.lines), args.along.size * element_work,
             [&](std::int64_t first, std::int64_t last) {
               LoopCursor cursor(args.lines, first);
               for (std::int64_t i = first; i < last; ++i, cursor.advance()) {
                 visit(SortSlice{args.values == nullptr ? nullptr : args.values + cursor.offset(0),
                                 args.positions + cursor.offset(1), args.input + cursor.offset(2)});
               }
             });
}

/// Maps elements of 1 or 2 bytes to unsigned keys whose ascending order is the requested order.
template <class Key>
struct NarrowKeys {
  static constexpr unsigned kMaxKey = std::numeric_limits<Key>::max();
  static constexpr unsigned kSignBit = kMaxKey / 2 + 1;

  explicit NarrowKeys(const SortArgs& args)
      : flips((isSignedType(args.dtype) ? kSignBit : 0) ^ (args.descending ? kMaxKey : 0)),
        max_bits(args.dtype == kBool ? 1 : kMaxKey),
        infinity_bits(args.dtype == kHalf       ? 0x7c00
                      : args.dtype == kBFloat16 ? 0x7f80
                                                : 0) {}

  /// Every NaN has the largest key in ascending order, and both zeros have the same key.
  unsigned load_key(const std::byte* element) const {
    Key stored;
    std::memcpy(&stored, element, sizeof stored);
    unsigned bits = std::min<unsigned>(stored, max_bits);
    if (sizeof(Key) == 2 && infinity_bits != 0) {
      // From sign and magnitude to two's complement.
      const unsigned magnitude = bits & ~kSignBit;
      const unsigned sign = 0U - bits / kSignBit;
      bits = magnitude > infinity_bits ? kSignBit - 1 : ((magnitude ^ sign) - sign) & kMaxKey;
    }
    return bits ^ flips;
  }

  /// The exclusive or of an integer and its key.
  unsigned flips;
  unsigned max_bits;
  /// 0 for an integer dtype.
  unsigned infinity_bits;
};

/// Computes `args` and returns true if its slices are long and either few of their first entries
/// are requested, or one entry of a dtype of 1 or 2 bytes.
bool select_in_bounded_memory(const SortKernel& kernel, const SortArgs& args);

}  // namespace tenon::cpu
