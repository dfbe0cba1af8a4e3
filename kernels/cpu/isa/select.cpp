#include <tenon/dispatch/builtin_ops.h>

#include "../simd/extremes.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

struct Clamp {
  TENON_INLINE auto operator()(auto x, auto low, auto high) const {
    return Minimum{}(Maximum{}(x, low), high);
  }
};

struct QuickClamp {
  template <class V>
  TENON_INLINE V operator()(V x, V low, V high) const {
    // A tie keeps `x`. Adding +0 mends the one wrong case, of -0 against a lower bound of +0.
    const V mend = xsimd::select(low == V(0), low, V(-0.0F));
    return Quick<Minimum>{}(high, Quick<Maximum>{}(low, x) + mend);
  }
};

template <class Extreme>
struct QuickBound {
  template <class V>
  TENON_INLINE V operator()(V x, V bound) const {
    if constexpr (std::is_same_v<Extreme, Minimum>) return Quick<Minimum>{}(bound, x);
    return QuickClamp{}(x, bound, V(kHighest<typename V::value_type>));
  }
};

/// Runs `Fast` in place of `Careful` if the bounds are Scalars, and neither NaN nor -0.
template <class T, std::size_t kArity, class Careful, class Fast>
struct BoundingLoops {
  template <unsigned kScalarInputs>
  static void run(const RowArgs& args) {
    if constexpr (kScalarInputs == (1U << kArity) - 2) {
      bool is_plain = true;
      for (std::size_t k = 2; k <= kArity; ++k) {
        const Lane<T> bound = *args.row<const Lane<T>>(k, 0);
        is_plain = is_plain && args.row_strides[k] == 0 &&
                   (bound < 0 || bound > 0 || bits_as<Word<sizeof bound>>(bound) == 0);
      }
      if (is_plain) return VectorLoops<T, kArity, Fast>::template run<kScalarInputs>(args);
    }
    VectorLoops<T, kArity, Careful>::template run<kScalarInputs>(args);
  }
};

template <class T, std::size_t kArity, class Careful, class Fast>
constexpr RowKernel kBoundingKernel = [] {
  if constexpr (Floating<T>) {
    RowKernel kernel = make_usual_kernel<T, kArity, BoundingLoops<T, kArity, Careful, Fast>>();
    kernel.streams = true;
    return kernel;
  } else {
    return kVectorKernel<T, kArity, Careful>;
  }
}();

struct ChooseBool {
  template <class V>
  TENON_INLINE V operator()(V condition, V chosen, V other) const {
    return other ^ (condition & (chosen ^ other));
  }
};

struct Choose {
  template <class T>
  TENON_INLINE T operator()(std::uint8_t condition, T chosen, T other) const {
    return condition != 0 ? chosen : other;
  }
};

/// It moves elements without reading them, so one set of loops serves all dtypes of a size.
template <class T>
constexpr RowKernel kWhereKernel = [] {
  using Element = Moved<T>;
  RowKernel kernel =
      make_row_kernel<T, ScalarLoops<Choose, Element, std::uint8_t, Element, Element>, 2, 4, 6>();
  kernel.dtypes[1] = kBool;
  kernel.scalar_dtypes[2] = kernel.scalar_dtypes[3] = dtype_of<T>;
  return kernel;
}();

template <>
constexpr RowKernel kWhereKernel<bool> =
    make_row_kernel<bool, VectorLoops<bool, 3, ChooseBool>, 2, 4, 6>();

}  // namespace

void register_select() {
  for_each_dtype([]<class T>() {
    using Loaded = Widened<T>;
    if constexpr (Number<T>) {
      ops::maximum.offer_builtin(dtype_of<T>,
                                 kBoundingKernel<Loaded, 2, Maximum, QuickBound<Maximum>>);
      ops::minimum.offer_builtin(dtype_of<T>,
                                 kBoundingKernel<Loaded, 2, Minimum, QuickBound<Minimum>>);
    }
    if constexpr (Number<T> && !std::is_same_v<T, bool>)
      ops::clamp.offer_builtin(dtype_of<T>, kBoundingKernel<Loaded, 3, Clamp, QuickClamp>);
    ops::where.offer_builtin(dtype_of<T>, kWhereKernel<T>);
  });
}

}  // namespace tenon::cpu::TENON_TIER
