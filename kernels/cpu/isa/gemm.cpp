#include <tenon/dispatch/builtin_ops.h>

#include "families.h"
#include "gemm_kernels.h"
#include "gemm_readers.h"

namespace tenon::cpu::TENON_TIER {

namespace {

template <class Stored, class Math = opmath_type<Stored>>
constexpr GemmKernel::Reader kGemmReader = [] {
  using Loops = GemmReader<Stored, Math>;
  if constexpr (std::is_same_v<Stored, bool>) {
    return GemmKernel::Reader{Loops::pack, nullptr, nullptr};
  } else {
    return GemmKernel::Reader{Loops::pack, Loops::dots, Loops::sweep};
  }
}();

template <class Math>
constexpr GemmKernel make_gemm_kernel(ScalarType math_dtype) {
  using Tiles = GemmTiles<Math>;
  GemmKernel kernel;
  kernel.math_dtype = math_dtype;
  kernel.lanes = kLanes<Math>;
  kernel.tile_rows = kTileRows;
  kernel.tile_cols = kTileCols<Math>;
  kernel.packed_bytes = kVectorBytes == 64 ? 512 << 10 : 256 << 10;
  kernel.multiply = Tiles::multiply;
  kernel.multiply_each = Tiles::multiply_each;
  kernel.merge = Tiles::merge;
  kernel.readers[0] = kGemmReader<Math>;
  if constexpr (std::is_same_v<Math, float>) {
    kernel.readers[1] = kGemmReader<Half>;
    kernel.readers[2] = kGemmReader<BFloat16>;
  } else if constexpr (std::is_same_v<Math, std::uint16_t>) {
    kernel.readers[3] = kGemmReader<std::uint8_t, Math>;
    kernel.readers[4] = kGemmReader<std::int8_t, Math>;
  }
  return kernel;
}

/// Integers wrap, so their sign does not matter, and bytes multiply best as 16-bit lanes.
template <class T>
using GemmMath =
    std::conditional_t<Integer<T>, Word<sizeof(T) == 1 ? 2 : sizeof(T)>, opmath_type<T>>;

template <class T, class Math = GemmMath<T>>
constexpr GemmKernel kGemmKernel =
    make_gemm_kernel<Math>(sizeof(T) == sizeof(Math) ? dtype_of<T> : dtype_of<Math>);

template <const GemmKernel& kGemm>
constexpr LinearKernel kLinearKernel(kGemm);

}  // namespace

constinit const GemmKernel kFloatProducts = kGemmKernel<float>;
constinit const GemmKernel kDoubleProducts = kGemmKernel<double>;

void register_gemm() {
  for_each_dtype([]<class T>() { ops::matmul.offer_builtin(dtype_of<T>, kGemmKernel<T>); });
  for_each_float(
      []<class T>() { ops::linear.offer_builtin(dtype_of<T>, kLinearKernel<kProducts<T>>); });
}

}  // namespace tenon::cpu::TENON_TIER
