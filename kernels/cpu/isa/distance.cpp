#include <tenon/dispatch/builtin_ops.h>
#include <tenon/dispatch/loop_cursor.h>

#include <cmath>

#include "../driver/threading.h"
#include "../simd/compress.h"
#include "../simd/extremes.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

enum class Metric : std::uint8_t { Manhattan, Euclidean, Chebyshev };

/// Sums differences directly, in register tiles. Expanding the square into a matrix product would
/// cancel for nearby points, and is no faster.
template <class T, Metric kMetric>
class Distances {
 public:
  static constexpr int kRows = kVectorBytes == 64 ? 6 : 4;

  /// Rows `first` to `last` of one batch.
  static void run(const DistanceArgs& args, const LoopCursor& batch, std::int64_t first,
                  std::int64_t last) {
    const Distances all(args, batch);
    std::int64_t c = 0;
    for (; c + kVectors * kLanes<T> <= args.cols; c += kVectors * kLanes<T>)
      all.template run_columns<kVectors>(first, last, c, Full{});
    for_each_vector<T>(args.cols - c, [&](std::int64_t offset, auto lanes) TENON_LAMBDA {
      all.template run_columns<1>(first, last, c + offset, lanes);
    });
  }

 private:
  using V = Vec<T>;
  static constexpr int kVectors = kVectorBytes == 64 ? 4 : 2;
  /// Terms are summed in runs of up to this many.
  static constexpr std::int64_t kRun = 128;

  Distances(const DistanceArgs& args, const LoopCursor& batch)
      : out_(reinterpret_cast<T*>(args.output + batch.offset(0))),
        a_(reinterpret_cast<const T*>(args.a + batch.offset(1))),
        b_(reinterpret_cast<const T*>(args.b + batch.offset(2))),
        cols_(args.cols),
        depth_(args.depth) {}

  TENON_INLINE static V accumulate(V total, V difference) {
    if constexpr (kMetric == Metric::Euclidean) return xsimd::fma(difference, difference, total);
    return join(total, xsimd::abs(difference));
  }
  TENON_INLINE static V join(V a, V b) {
    return kMetric == Metric::Chebyshev ? Maximum{}(a, b) : a + b;
  }

  /// Writes the totals of terms `first` to `last`, joining their halves pairwise. A `scale`
  /// multiplies each difference.
  template <int kHeight, int kWidth>
  [[gnu::noinline]] void total_tile(V* totals, const T* const* rows, const T* b, std::int64_t first,
                                    std::int64_t last, auto lanes, auto... scale) const {
    V sums[kHeight * kWidth];
    if (last - first > kRun) {
      total_tile<kHeight, kWidth>(totals, rows, b, first, (first + last) / 2, lanes, scale...);
      total_tile<kHeight, kWidth>(sums, rows, b, (first + last) / 2, last, lanes, scale...);
      for (int i = 0; i < kHeight * kWidth; ++i) totals[i] = join(totals[i], sums[i]);
      return;
    }
    V tile[kHeight][kWidth];
#pragma GCC unroll 32
    for (int i = 0; i < kHeight * kWidth; ++i) tile[i / kWidth][i % kWidth] = V(0);
    for (std::int64_t k = first; k < last; ++k) {
      V columns[kWidth];
#pragma GCC unroll 4
      for (int v = 0; v < kWidth; ++v) columns[v] = load_vec(b + k * cols_ + v * kLanes<T>, lanes);
#pragma GCC unroll 8
      for (int r = 0; r < kHeight; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kWidth; ++v)
          tile[r][v] = accumulate(tile[r][v], ((V(rows[r][k]) - columns[v]) * ... * scale));
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < kHeight * kWidth; ++i) totals[i] = tile[i / kWidth][i % kWidth];
  }

  template <int kWidth>
  void run_columns(std::int64_t first, std::int64_t last, std::int64_t c, auto lanes) const {
    for (; first < last; first += kRows) {
      const T* rows[kRows];
      for (int r = 0; r < kRows; ++r)
        rows[r] = a_ + (first + r < last ? first + r : first) * depth_;
      V totals[kRows * kWidth];
      total_tile<kRows, kWidth>(totals, rows, b_ + c, 0, depth_, lanes);
      for (int r = 0; r < kRows && first + r < last; ++r) {
        for (int v = 0; v < kWidth; ++v) {
          const std::int64_t col = c + v * kLanes<T>;
          store_vec(out_ + (first + r) * cols_ + col,
                    finish(totals[r * kWidth + v], rows[r], col, lanes), lanes);
        }
      }
    }
  }

  TENON_INLINE V finish(V total, const T* row, std::int64_t col, auto lanes) const {
    if constexpr (kMetric != Metric::Euclidean) return total;
    using Limits = std::numeric_limits<T>;
    const V checked = keep_lanes(total, lanes, 1);
    const auto is_lost =
        (checked < V(Limits::min() / Limits::epsilon())) | (checked > V(Limits::max()));
    if (xsimd::none(is_lost)) return xsimd::sqrt(total);
    if (xsimd::none(checked > V(Limits::max())) && !may_underflow(row)) return xsimd::sqrt(total);
    return xsimd::select(is_lost, rescaled(row, col, checked > V(1), lanes), xsimd::sqrt(total));
  }

  /// Only tiny numbers can differ by so little that its square underflows. Without any, a total of
  /// 0 is exact.
  [[gnu::noinline]] bool may_underflow(const T* row) const {
    const auto has_tiny = [](const T* values, std::int64_t count) {
      return find_first(values, count, [](V x) TENON_LAMBDA {
               return (xsimd::abs(x) < V(sizeof(T) == 4 ? 0x1p-27 : 0x1p-430)) & (x != V(0));
             }) < count;
    };
    if (b_has_tiny_ < 0) b_has_tiny_ = has_tiny(b_, depth_ * cols_) ? 1 : 0;
    return b_has_tiny_ == 1 || has_tiny(row, depth_);
  }

  /// For distances whose squares underflowed or, where `is_large`, overflowed.
  [[gnu::noinline]] V rescaled(const T* row, std::int64_t col, typename V::batch_bool_type is_large,
                               auto lanes) const {
    constexpr T kGrow = sizeof(T) == 4 ? 0x1p90 : 0x1p600;
    const V scale = xsimd::select(is_large, V(1 / kGrow), V(kGrow));
    V total;
    total_tile<1, 1>(&total, &row, b_ + col, 0, depth_, lanes, scale);
    return xsimd::sqrt(total) / scale;
  }

  T* out_;
  const T* a_;
  const T* b_;
  std::int64_t cols_;
  std::int64_t depth_;
  /// -1 until it is needed.
  mutable int b_has_tiny_ = -1;
};

template <class T>
void run_distances(const Kernel<DistanceArgs>& /*kernel*/, const DistanceArgs& args) {
  // A panel of `b` stays in the cache while this many rows pass over it.
  constexpr std::int64_t kBand = 48;
  const auto run = args.p == 2   ? Distances<T, Metric::Euclidean>::run
                   : args.p == 1 ? Distances<T, Metric::Manhattan>::run
                                 : Distances<T, Metric::Chebyshev>::run;
  const std::int64_t bands = ceil_div(args.rows, kBand);
  share_work(point_count(args.batch) * bands,
             ceil_div(args.rows, bands) * args.cols * (args.depth + 8),
             [&](std::int64_t first, std::int64_t last) {
               for (std::int64_t i = first; i < last; ++i) {
                 const std::int64_t row = i % bands * kBand;
                 run(args, LoopCursor(args.batch, i / bands), row,
                     row + kBand < args.rows ? row + kBand : args.rows);
               }
             });
}

template <class T>
constexpr Kernel<DistanceArgs> kDistanceKernel(run_distances<T>);

}  // namespace

void register_distance() {
  ops::cdist.offer_builtin(kFloat, kDistanceKernel<float>);
  ops::cdist.offer_builtin(kDouble, kDistanceKernel<double>);
}

}  // namespace tenon::cpu::TENON_TIER
