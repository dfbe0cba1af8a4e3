#include "../driver/convolution.h"

#include "families.h"
#include "gemm_kernels.h"
#include "gemm_tiles.h"
#include "window_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class T>
void pack_taps(std::byte* panels, const std::byte* staged, IntArrayRef taps,
               ArrayRef<VectorCopy> copies) {
  for (const std::int64_t tap : taps) {
#pragma GCC unroll 4
    for (const VectorCopy copy : copies)
      write_bytes<kVectorBytes>(panels + copy.to,
                                read_bytes<kVectorBytes>(staged + tap + copy.from));
    panels += kTileCols<T> * sizeof(T);
  }
}

template <class T>
struct Depthwise {
  template <int kVectors>
  TENON_INLINE static void run(Vec<T> (&sums)[kVectors], const PixelWindow<T>& window, auto lanes) {
    const WindowRow& row = window.row;
    const std::int64_t width = window.plan.x.kernel;
    const auto weights_at = [&](std::int64_t ty, std::int64_t tx) TENON_LAMBDA {
      return reinterpret_cast<const T*>(row.weights + (ty * width + tx) * row.weight_stride) +
             window.channel;
    };
    for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
      sums[v] = load_vec(weights_at(window.plan.y.kernel, 0) + c, lanes);
    });
    window.for_each_tap([&](std::int64_t ty, std::int64_t tx, const T* pixel) TENON_LAMBDA {
      const T* weights = weights_at(row.y.skipped + ty, window.x.skipped + tx);
      for_each_part<T, kVectors>([&](int v, std::int64_t c) TENON_LAMBDA {
        sums[v] = xsimd::fma(load_vec(weights + c, lanes), load_vec(pixel + c, lanes), sums[v]);
      });
    });
  }
};

template <class T>
constexpr ConvolutionKernel kConvolutionKernel(kProducts<T>, pack_taps<T>,
                                               kWindowKernel<T, Depthwise>);

}  // namespace

void register_convolution() {
  for_each_float([]<class T>() {
    ops::convolution.offer_builtin(dtype_of<T>, kConvolutionKernel<opmath_type<T>>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
