#include <tenon/dispatch/builtin_ops.h>

#include "../driver/threading.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Copies entries `begin` to `end` of a run of `count`, and zeroes the rest.
template <class T>
TENON_INLINE void keep_between(T* out, const T* in, std::int64_t count, std::int64_t begin,
                               std::int64_t end) {
  if (count <= 4) {
    for (std::int64_t c = 0; c < count; ++c)
      out[c] = c >= begin && c < end ? load_element(in + c) : T{};
    return;
  }
  if (in != out || std::is_same_v<T, bool>) {
    store_row(out + begin, end - begin, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      return load_vec(in + begin + c, lanes);
    });
  }
  const auto zeros = [](std::int64_t, auto) TENON_LAMBDA { return Vec<T>(0); };
  store_row(out, begin, zeros);
  store_row(out + end, count - end, zeros);
}

template <class T>
void keep_band_of_rows(const BandArgs args, std::int64_t first, std::int64_t last) {
  const auto within = [](std::int64_t value, std::int64_t most) TENON_LAMBDA {
    return value < 0 ? 0 : value < most ? value : most;
  };
  for (std::int64_t i = first, r = first % args.rows; i < last;) {
    const std::int64_t begin = within(r + args.lowest, args.cols);
    const std::int64_t end = within(r + args.highest + 1, args.cols);
    // Rows that are all above the band, all within it or all below it make one run.
    const std::int64_t alike = end == 0                   ? -args.highest - r
                               : begin == args.cols       ? args.rows
                               : end - begin == args.cols ? 1 - args.lowest - r
                                                          : 1;
    const std::int64_t rows = within(within(alike, args.rows - r), last - i);
    keep_between(reinterpret_cast<T*>(args.output) + i * args.cols,
                 reinterpret_cast<const T*>(args.input) + i * args.cols, rows * args.cols,
                 rows * begin, rows * end);
    i += rows;
    r = r + rows < args.rows ? r + rows : 0;
  }
}

template <class T>
void keep_band(const Kernel<BandArgs>& /*kernel*/, const BandArgs& args) {
  share_work(
      args.batches * args.rows, args.cols * sizeof(T) * 2,
      [&](std::int64_t first, std::int64_t last) { keep_band_of_rows<T>(args, first, last); });
}

template <class T>
constexpr Kernel<BandArgs> kBandKernel(keep_band<T>);

}  // namespace

void register_band() {
  for_each_dtype([]<class T>() { ops::band.offer_builtin(dtype_of<T>, kBandKernel<Moved<T>>); });
}

}  // namespace tenon::cpu::TENON_TIER
