#include "../driver/index.h"

#include <tenon/dispatch/builtin_ops.h>

#include "../driver/primitives.h"
#include "../simd/fold.h"
#include "families.h"
#include "vector_loops.h"

namespace tenon::cpu::TENON_TIER {

namespace {

// Each action moves or combines an element, or a dense row, of `Dense` and one of `Indexed`.

template <class T, bool kToIndexed>
struct Copy {
  using Dense = T;
  using Indexed = T;
  static constexpr bool kScatters = kToIndexed;

  TENON_INLINE static void element(T* dense, T* indexed) {
    *(kScatters ? indexed : dense) = load_element(kScatters ? dense : indexed);
  }
  TENON_INLINE static void row(T* dense, T* indexed, std::int64_t count) {
    store_row(kScatters ? indexed : dense, count,
              [from = kScatters ? dense : indexed](std::int64_t c, auto lanes)
                  TENON_LAMBDA { return load_vec(from + c, lanes); });
  }
};

template <class T, class Op>
struct Combine {
  using Dense = T;
  using Indexed = T;
  static constexpr bool kScatters = true;

  TENON_INLINE static void element(T* dense, T* indexed) {
    const Lane<T> old = load_element(indexed);
    const Lane<T> term = load_element(dense);
    if constexpr (std::is_same_v<T, bool>) {
      // A comparison would become a branch.
      *reinterpret_cast<std::uint8_t*>(indexed) =
          std::is_same_v<Op, Maximum> ? old | term : old & term;
    } else {
      *indexed = static_cast<T>(apply_to_numbers<Op, Lane<T>>(old, term));
    }
  }
  TENON_INLINE static void row(T* dense, T* indexed, std::int64_t count) {
    store_row(indexed, count, [&](std::int64_t c, auto lanes) TENON_LAMBDA {
      return Op{}(load_vec(indexed + c, lanes), load_vec(dense + c, lanes));
    });
  }
};

struct AddToDouble {
  using Dense = float;
  using Indexed = double;
  static constexpr bool kScatters = true;

  TENON_INLINE static void element(const float* dense, double* indexed) { *indexed += *dense; }
  TENON_INLINE static void row(const float* dense, double* indexed, std::int64_t count) {
    for (std::int64_t c = 0; c < count; ++c) indexed[c] += dense[c];
  }
};

template <class Action>
void run_index_block(const IndexBlock& block) {
  using Dense = typename Action::Dense;
  using Indexed = typename Action::Indexed;
  const std::int64_t step = block.step;
  const std::int64_t cols = block.cols.size;
  const auto for_each_row = [&block, rows = block.rows.size](auto visit) TENON_LAMBDA {
    const auto [dense_stride, indexed_stride, index_stride, unused] = block.rows.strides;
    std::byte* const dense = block.dense;
    std::byte* const indexed = block.indexed;
    const std::byte* const index = block.index;
    for (std::int64_t r = 0; r < rows; ++r) {
      visit(reinterpret_cast<Dense*>(dense + r * dense_stride), indexed + r * indexed_stride,
            reinterpret_cast<const std::int64_t*>(index + r * index_stride));
    }
  };
  const auto at = [](std::byte* address)
                      TENON_LAMBDA { return reinterpret_cast<Indexed*>(address); };
  const std::int64_t dense_step = block.cols.strides[0] / std::int64_t{sizeof(Dense)};
  const std::int64_t indexed_stride = block.cols.strides[1];
  const std::int64_t index_step = block.cols.strides[2] / 8;
  // A masked store stalls a later load that overlaps it, as those of very short rows would.
  const bool suits_vectors = cols > 4 || std::is_same_v<Action, Copy<Dense, false>>;
  if (index_step == 0 && dense_step == 1 && indexed_stride == sizeof(Indexed) && suits_vectors) {
    for_each_row([=](Dense* dense, std::byte* indexed, const std::int64_t* index)
                     TENON_LAMBDA { Action::row(dense, at(indexed + *index * step), cols); });
  } else if (std::is_same_v<Action, Copy<Moved<Dense>, Action::kScatters>> &&
             !std::is_same_v<Dense, bool> && index_step == 0 && cols >= 32 &&
             (dense_step != 0 || indexed_stride != sizeof(Indexed))) {
    const auto move = primitives.move[std::countr_zero(sizeof(Dense))];
    for_each_row([=](Dense* dense, std::byte* indexed, const std::int64_t* index) TENON_LAMBDA {
      const Matrix row{reinterpret_cast<std::byte*>(dense), 0,
                       dense_step * std::int64_t{sizeof(Dense)}, dtype_of<Dense>};
      const Matrix picked{indexed + *index * step, 0, indexed_stride, dtype_of<Dense>};
      move(Action::kScatters ? picked : row, Action::kScatters ? row : picked, 1, cols);
    });
  } else if (Action::kScatters && index_step == 0 && dense_step == 0 &&
             indexed_stride == sizeof(Indexed)) {
    for_each_row([=](Dense* dense, std::byte* indexed, const std::int64_t* index) TENON_LAMBDA {
      Dense value = load_element(dense);
      Indexed* row = at(indexed + *index * step);
      for (std::int64_t c = 0; c < cols; ++c) Action::element(&value, row + c);
    });
  } else if (index_step == 1 && indexed_stride == 0 && step == sizeof(Indexed)) {
    for_each_row([=](Dense* dense, std::byte* indexed, const std::int64_t* index) TENON_LAMBDA {
#pragma GCC unroll 4
      for (std::int64_t c = 0; c < cols; ++c)
        Action::element(dense + c * dense_step, at(indexed) + index[c]);
    });
  } else {
    for_each_row([=](Dense* dense, std::byte* indexed, const std::int64_t* index) TENON_LAMBDA {
#pragma GCC unroll 4
      for (std::int64_t c = 0; c < cols; ++c) {
        Action::element(dense + c * dense_step,
                        at(indexed + c * indexed_stride + index[c * index_step] * step));
      }
    });
  }
}

template <class Action>
constexpr IndexLoop index_loop(ScalarType dense, ScalarType indexed) {
  return {run_index_block<Action>, dense, indexed};
}

template <class T, bool kScatters>
constexpr IndexKernel kMoveKernel = [] {
  const IndexLoop loop = index_loop<Copy<Moved<T>, kScatters>>(dtype_of<T>, dtype_of<T>);
  return IndexKernel(kScatters, loop, loop, {});
}();

constexpr IndexLoop kAddToDouble = index_loop<AddToDouble>(kFloat, kDouble);
constexpr IndexKernel kAddToDoubleKernel(true, kAddToDouble, kAddToDouble, {});

template <class T, class Op>
constexpr IndexKernel kCombineKernel = [] {
  constexpr bool kAdds = std::is_same_v<Op, Plus>;
  constexpr bool kRounds = kAdds || std::is_same_v<Op, Times>;
  using Stored = std::conditional_t<kRounds, Wrapping<T>, T>;
  constexpr ScalarType kMath = toOpMathType(dtype_of<T>);
  IndexLoop wide;
  if constexpr (kRounds && Floating<T>)
    wide = kAdds ? kAddToDouble : index_loop<Combine<double, Op>>(kDouble, kDouble);
  return IndexKernel(true, index_loop<Combine<Stored, Op>>(dtype_of<T>, dtype_of<T>),
                     index_loop<Combine<opmath_type<Stored>, Op>>(kMath, kMath), wide);
}();

}  // namespace

void register_index() {
  for_each_dtype([]<class T>() {
    constexpr ScalarType kDtype = dtype_of<T>;
    constexpr bool kIsBool = std::is_same_v<T, bool>;
    ops::gather.offer_builtin(kDtype, kMoveKernel<T, false>);
    ops::scatter.offer_builtin(kDtype, kMoveKernel<T, true>);
    if constexpr (Number<T>) {
      ops::scatter_add.offer_builtin(kDtype,
                                     kCombineKernel<T, std::conditional_t<kIsBool, Maximum, Plus>>);
      ops::scatter_prod.offer_builtin(
          kDtype, kCombineKernel<T, std::conditional_t<kIsBool, Minimum, Times>>);
      ops::scatter_amax.offer_builtin(kDtype, kCombineKernel<T, Maximum>);
      ops::scatter_amin.offer_builtin(kDtype, kCombineKernel<T, Minimum>);
    }
  });
  ops::scatter_add_wide.offer_builtin(kFloat, kAddToDoubleKernel);
}

}  // namespace tenon::cpu::TENON_TIER
