#include <tenon/dispatch/builtin_ops.h>

#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// The value arrives as an element's bits, so one loop serves all dtypes of a size.
template <class T>
constexpr RowKernel kFillKernel = [] {
  RowKernel kernel(dtype_of<T>);
  kernel.scalar_dtypes[1] = dtype_of<T>;
  kernel.streams = true;
  kernel.loops[1] = VectorLoops<std::conditional_t<sizeof(T) == 1, std::uint8_t, Moved<T>>, 1,
                                Unchanged>::template run<1>;
  return kernel;
}();

}  // namespace

void register_fill() {
  for_each_dtype([]<class T>() { ops::fill.offer_builtin(dtype_of<T>, kFillKernel<T>); });
}

}  // namespace tenon::cpu::TENON_TIER
