#include <tenon/base/dim_vector.h>
#include <tenon/dispatch/builtin_ops.h>

#include "../driver/threading.h"
#include "../simd/compress.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

TENON_INLINE void for_each_mask_word(const MaskArgs& args, std::int64_t first, std::int64_t last,
                                     auto visit) {
  for_each_test(
      reinterpret_cast<const std::uint8_t*>(args.mask) + first, last - first,
      [](Vec<std::uint8_t> flags) TENON_LAMBDA { return flags != Vec<std::uint8_t>(0); },
      [&](std::int64_t offset, std::uint64_t bits) TENON_LAMBDA { visit(first + offset, bits); });
}

/// Handles elements `first` to `last`, before which `done` are true.
using MaskLoop = void (*)(const MaskArgs& args, std::int64_t first, std::int64_t last,
                          std::int64_t done);

void share_mask(const MaskArgs& args, MaskLoop loop) {
  constexpr std::int64_t kMostParts = 64;
  constexpr std::int64_t kWork = 8;
  const std::int64_t count = product(args.sizes);
  if (count * kWork < 4 * kThreadGrainBytes || get_num_threads() == 1)
    return loop(args, 0, count, 0);
  const std::int64_t extent = round_up(ceil_div(count, kMostParts), 64);
  const auto start = [&](std::int64_t part) {
    return part * extent < count ? part * extent : count;
  };
  std::int64_t done[kMostParts + 1] = {};
  share_work(kMostParts, extent, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t part = first; part < last; ++part) {
      std::int64_t found = 0;
      for_each_mask_word(args, start(part), start(part + 1),
                         [&](std::int64_t, std::uint64_t bits) { found += std::popcount(bits); });
      done[part + 1] = found;
    }
  });
  for (std::int64_t part = 0; part < kMostParts; ++part) done[part + 1] += done[part];
  share_work(kMostParts, extent * kWork, [&](std::int64_t first, std::int64_t last) {
    loop(args, start(first), start(last), done[first]);
  });
}

template <class T, bool kExpands>
void move_masked(const MaskArgs& args, std::int64_t first, std::int64_t last, std::int64_t done) {
  T* packed = reinterpret_cast<T*>(args.packed) + done;
  T* spread = reinterpret_cast<T*>(args.spread);
  for_each_mask_word(args, first, last, [&](std::int64_t i, std::uint64_t bits) TENON_LAMBDA {
    packed += move_chosen<kExpands>(packed, spread + i, bits);
  });
}

/// `kRank` is 0 for any rank above 2.
template <std::size_t kRank>
void write_coordinates(const MaskArgs& args, std::int64_t first, std::int64_t last,
                       std::int64_t done) {
  const std::size_t rank = kRank != 0 ? kRank : args.sizes.size();
  auto* out = reinterpret_cast<std::int64_t*>(args.packed) + done * rank;
  const std::int64_t cols = args.sizes[rank - 1];
  std::int64_t row[kRank != 0 ? kRank : kMaxRank] = {};
  std::int64_t row_start = 0;
  for_each_mask_word(args, first, last, [&](std::int64_t i, std::uint64_t bits) TENON_LAMBDA {
    for_each_bit(bits, [&](int bit) TENON_LAMBDA {
      if (kRank != 1 && i + bit - row_start >= cols) {
        std::int64_t rows = (i + bit) / cols;
        row_start = rows * cols;
        for (std::size_t d = rank - 2; d > 0; rows /= args.sizes[d--])
          row[d] = rows % args.sizes[d];
        row[0] = rows;
      }
      for (std::size_t d = 0; d + 1 < rank; ++d) out[d] = row[d];
      out[rank - 1] = i + bit - row_start;
      out += rank;
    });
  });
}

template <class T, bool kExpands>
constexpr Kernel<MaskArgs> kMaskKernel([](const Kernel<MaskArgs>&, const MaskArgs& args) {
  share_mask(args, move_masked<T, kExpands>);
});

constexpr Kernel<MaskArgs> kNonzeroKernel([](const Kernel<MaskArgs>&, const MaskArgs& args) {
  const std::size_t rank = args.sizes.size();
  share_mask(args, rank == 1   ? write_coordinates<1>
                   : rank == 2 ? write_coordinates<2>
                               : write_coordinates<0>);
});

}  // namespace

void register_masked() {
  for_each_dtype([]<class T>() {
    ops::masked_select.offer_builtin(dtype_of<T>, kMaskKernel<Moved<T>, false>);
    ops::masked_scatter.offer_builtin(dtype_of<T>, kMaskKernel<Moved<T>, true>);
    ops::nonzero.offer_builtin(dtype_of<T>, kNonzeroKernel);
  });
}

}  // namespace tenon::cpu::TENON_TIER
