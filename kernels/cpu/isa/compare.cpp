#include <tenon/dispatch/builtin_ops.h>

#include <functional>
#include <limits>

#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// A Scalar always comes second, since the front mirrors the comparison.
template <class T, class Function>
constexpr RowKernel kCompareKernel =
    make_row_kernel<T, ScalarLoops<Function, bool, T, T>, 2>(kBool);

/// The compiler would end each row of bytes with a long scalar tail.
template <class Function>
struct CompareBytes {
  using Result = bool;
  template <class V>
  TENON_INLINE Vec<bool> operator()(V a, V b) const {
    return xsimd::bitwise_cast<std::uint8_t>(xsimd::select(Function{}(a, b), V(1), V(0)));
  }
};

template <class T, class Function>
  requires(sizeof(T) == 1)
constexpr RowKernel kCompareKernel<T, Function> =
    make_row_kernel<T, VectorLoops<T, 2, CompareBytes<Function>>, 2>(kBool);

template <bool kAnswer>
struct Always {
  TENON_INLINE bool operator()(auto /*value*/) const { return kAnswer; }
};

struct IsNan {
  TENON_INLINE bool operator()(auto x) const { return x != x; }
};

template <class Relation>
struct ComparedWithInfinity {
  template <class T>
  TENON_INLINE bool operator()(T x) const {
    return Relation{}(std::abs(x), std::numeric_limits<T>::infinity());
  }
  /// Either part makes a number infinite, and it takes both to make it finite.
  template <class Part>
  TENON_INLINE bool operator()(std::complex<Part> z) const {
    const int passed = int{(*this)(z.real())} + int{(*this)(z.imag())};
    return passed > (std::is_same_v<Relation, std::less<>> ? 1 : 0);
  }
};

template <class T>
struct CloseLoops {
  template <unsigned kScalarInputs>
  static void run(const RowArgs& args) {
    const auto* parameters = static_cast<const T*>(args.parameters);
    const T rtol = parameters[0];
    const T atol = parameters[1];
    const bool equal_nan = parameters[2] != 0;
    const std::int64_t cols = args.cols;
    for (std::int64_t r = 0; r < args.rows; ++r) {
      bool* out = args.row<bool>(0, r);
      const T* a = args.row<const T>(1, r);
      const T* b = args.row<const T>(2, r);
      for (std::int64_t c = 0; c < cols; ++c) {
        const T distance = std::abs(a[c] - b[c]);
        const int near = int{distance <= atol + rtol * std::abs(b[c])} &
                         int{distance < std::numeric_limits<T>::infinity()};
        out[c] = (near | int{a[c] == b[c]} |
                  (int{equal_nan} & int{a[c] != a[c]} & int{b[c] != b[c]})) != 0;
      }
    }
  }
};

template <class T>
constexpr RowKernel kCloseKernel = make_row_kernel<T, CloseLoops<T>>(kBool);

}  // namespace

void register_compare() {
  for_each_dtype([]<class T>() {
    constexpr ScalarType kDtype = dtype_of<T>;
    using Math = opmath_type<T>;
    ops::eq.offer_builtin(kDtype, kCompareKernel<Wrapping<Math>, std::equal_to<>>);
    ops::ne.offer_builtin(kDtype, kCompareKernel<Wrapping<Math>, std::not_equal_to<>>);
    if constexpr (Number<T>) {
      ops::lt.offer_builtin(kDtype, kCompareKernel<Math, std::less<>>);
      ops::le.offer_builtin(kDtype, kCompareKernel<Math, std::less_equal<>>);
      ops::gt.offer_builtin(kDtype, kCompareKernel<Math, std::greater<>>);
      ops::ge.offer_builtin(kDtype, kCompareKernel<Math, std::greater_equal<>>);
    }
    if constexpr (Floating<T>) ops::isclose.offer_builtin(kDtype, kCloseKernel<Math>);
    if constexpr (Floating<T> || ComplexNumber<T>) {
      ops::isnan.offer_builtin(kDtype, kScalarKernel<Math, 1, IsNan, bool>);
      ops::isinf.offer_builtin(kDtype,
                               kScalarKernel<Math, 1, ComparedWithInfinity<std::equal_to<>>, bool>);
      ops::isfinite.offer_builtin(kDtype,
                                  kScalarKernel<Math, 1, ComparedWithInfinity<std::less<>>, bool>);
    } else {
      ops::isnan.offer_builtin(kDtype, kScalarKernel<Wrapping<T>, 1, Always<false>, bool>);
      ops::isinf.offer_builtin(kDtype, kScalarKernel<Wrapping<T>, 1, Always<false>, bool>);
      ops::isfinite.offer_builtin(kDtype, kScalarKernel<Wrapping<T>, 1, Always<true>, bool>);
    }
  });
}

}  // namespace tenon::cpu::TENON_TIER
