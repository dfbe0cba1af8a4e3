#pragma once

// What kernels receive. Every stride here is in bytes and may be zero or negative. Fronts never
// call a kernel for an empty output, and have already made overlapping operands safe.

#include <cstddef>
#include <cstdint>

#include "../base/array_ref.h"
#include "../base/device.h"
#include "../base/dtype.h"
#include "../base/scalar.h"

namespace tenon {

/// The most operands of one loop. Operand 0 is the output.
inline constexpr std::size_t kMaxOperands = 4;

inline constexpr std::size_t kMaxParameters = 3;

struct Operand {
  std::byte* data;
  ScalarType dtype;
  /// The CPU for an immediate and for one side of a copy between devices; else the kernel's device.
  DeviceType device;
  /// A Scalar argument: one value in host memory, valid for the length of the call.
  bool immediate;
};

/// One level of a loop nest. Nests list their innermost level first.
struct LoopDim {
  std::int64_t size;
  std::int64_t strides[kMaxOperands];
};

/// `output = op(inputs...)` at each point of `dims`, which has at least one level.
///
/// The kernel is chosen by `dtype`, the dtype to compute in. Operands of other dtypes are converted
/// on the way in and out, as `cast` does. Immediates have `toOpMathType(dtype)`, except in `fill`,
/// where they have `dtype`. An input may be the very same memory as the output.
struct ElementwiseArgs {
  ScalarType dtype;
  ArrayRef<Operand> operands;
  ArrayRef<LoopDim> dims;
  /// An array of the op's parameters, such as `alpha`, typed as immediates are. Null if the call
  /// has none.
  const void* parameters;
};

/// Each output at a point of `kept` combines the inputs at all points of `reduced`.
///
/// The kernel is chosen by `dtype`, to which the input is converted first. Both nests have at least
/// one level, and a reduced level may be empty. Stride 0 is the output's, stride 1 the input's.
struct ReduceArgs {
  ScalarType dtype;
  Operand output;
  Operand input;
  ArrayRef<LoopDim> kept;
  ArrayRef<LoopDim> reduced;
  /// The correction of `var` and `std`.
  double parameter = 0;
};

/// An op along the middle axis of contiguous `[outer, size, inner]` arrays, all of `dtype`. An
/// input may be the very same memory as the output.
struct AxisArgs {
  ScalarType dtype;
  std::byte* output;
  ArrayRef<const std::byte*> inputs;
  std::int64_t outer;
  std::int64_t size;
  std::int64_t inner;
};

/// At each point of `dims`, an element of `dense` pairs with the one of `indexed` that lies `step`
/// bytes further for each unit of the int64 `index` there. Every index is known to be in range,
/// but one that stands for several dims may be negative.
///
/// The strides are those of `dense`, `indexed` and `index`. Only points that differ in levels where
/// `indexed` has no stride can name the same element, and they are to be visited in order.
struct IndexArgs {
  ScalarType dtype;
  std::byte* dense;
  std::byte* indexed;
  const std::byte* index;
  std::int64_t step;
  ArrayRef<LoopDim> dims;
  /// Unless 0, there is just one such level, and its indices run from 0 to below this, which is at
  /// most a few times its size. So a kernel can afford to work on a copy of all they might reach.
  std::int64_t extent = 0;
  /// Whether a sum or product must be as accurate as a reduction's. It needs an `extent`.
  bool rounds_once = false;
};

/// The elements of `spread` at which `mask` is true pair, in order, with those of `packed`. All are
/// contiguous, and `spread` and `mask` have `sizes`.
struct MaskArgs {
  ScalarType dtype;
  std::byte* packed;
  std::byte* spread;
  const std::byte* mask;
  IntArrayRef sizes;
};

/// At each point of `lines`, writes entries `first` to `first + count` of the stable order of the
/// line `along`. NaN is the largest value, and zeros are equal. Either `first` is 0 or `count`
/// is 1.
///
/// The strides are those of `values`, the int64 `positions`, and `input`. `values` may be null.
struct SortArgs {
  ScalarType dtype;
  std::byte* values;
  std::byte* positions;
  const std::byte* input;
  LoopDim along;
  ArrayRef<LoopDim> lines;
  std::int64_t first;
  std::int64_t count;
  bool descending;
};

/// The most entries of a line that is sorted.
inline constexpr std::int64_t kLongestSort = 0xffffffff;

/// Where each of `values` `[batches, count]` belongs in `sorted` `[batches, length]`: before equal
/// entries or, if `right`, after them. All are contiguous, and none is empty.
struct SearchArgs {
  ScalarType dtype;
  std::int64_t* positions;
  const std::byte* sorted;
  const std::byte* values;
  std::int64_t batches;
  std::int64_t length;
  std::int64_t count;
  bool right;
};

/// At each point of `batch`, `output` `[rows, cols]` is the p-norm of the difference between each
/// row of `a` `[rows, depth]` and each column of `b` `[depth, cols]`. The batch's strides are
/// theirs, in that order. Each matrix is contiguous, and `p` is 1, 2 or infinity.
struct DistanceArgs {
  ScalarType dtype;
  std::byte* output;
  const std::byte* a;
  const std::byte* b;
  ArrayRef<LoopDim> batch;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t depth;
  double p;
};

/// Copies the diagonals `lowest` to `highest` of contiguous `[batches, rows, cols]` arrays, and
/// zeroes the rest. `input` may be `output`.
struct BandArgs {
  ScalarType dtype;
  std::byte* output;
  const std::byte* input;
  std::int64_t batches;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t lowest;
  std::int64_t highest;
};

/// One endless sequence of random bits.
struct RandomStream {
  std::uint64_t seed;
  std::uint64_t number;
};

/// Fills `count` contiguous elements from the op's two parameters.
struct GenerateArgs {
  ScalarType dtype;
  std::byte* output;
  std::int64_t count;
  Scalar first;
  Scalar second;
  RandomStream stream;
};

/// A strided 2-d array, whose extent the context gives.
struct Matrix {
  std::byte* data;
  std::int64_t row_stride;
  std::int64_t col_stride;
  ScalarType dtype;

  /// The part that starts at this element.
  Matrix from(std::int64_t row, std::int64_t col) const {
    return {data + row * row_stride + col * col_stride, row_stride, col_stride, dtype};
  }
  Matrix transposed() const { return {data, col_stride, row_stride, dtype}; }
};

/// `c[m, n] = a[m, k] b[k, n]` at each point of `batch`, whose strides are those of c, a and b.
/// The kernel is chosen by `dtype`; operands of other dtypes are converted.
struct MatmulArgs {
  ScalarType dtype;
  Matrix c;
  Matrix a;
  Matrix b;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  ArrayRef<LoopDim> batch;
};

}  // namespace tenon
