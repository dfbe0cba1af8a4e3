#pragma once

// Tensors as Eigen matrices and the reverse, with no copy. It works with your own Eigen, 3.4 or
// later, and <tenon/tenon.h> does not include it.

#include <Eigen/Core>

#include "../ops/from_blob.h"

namespace tenon {

/// Read-only if `T` is const.
template <class T, class Matrix = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic,
                                                Eigen::Dynamic, Eigen::RowMajor>>
using EigenMap = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>,
                            Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// A CPU matrix, or a vector as one column, which must outlive the map. `T` is as in `data_ptr`.
/// Eigen takes a stride of 0 for "dense" in places, so the strides must be positive.
template <class T>
EigenMap<T> as_eigen(const Tensor& self) {
  if (!self.is_cpu() || self.dim() < 1 || self.dim() > 2)
    fail("as_eigen: expected a vector or a matrix on the CPU, got {} on {}", self.sizes(),
         self.device());
  const Tensor matrix = self.dim() == 1 ? self.unsqueeze(1) : self;
  const auto stride = [&](std::int64_t dim) {
    if (matrix.size(dim) < 2 || matrix.numel() == 0) return std::int64_t{1};
    if (matrix.stride(dim) <= 0)
      fail("as_eigen: the strides {} are not all positive; take contiguous() first",
           self.strides());
    return matrix.stride(dim);
  };
  return {matrix.data_ptr<T>(), matrix.size(0), matrix.size(1), {stride(0), stride(1)}};
}
/// The map might outlive the temporary.
template <class T>
EigenMap<T> as_eigen(const Tensor&& self) = delete;

namespace detail {
/// Whether a `Dense` may own its elements.
template <class Dense>
inline constexpr bool kOwnsElements = std::is_base_of_v<Eigen::PlainObjectBase<Dense>, Dense>;
template <class Matrix, int kOptions, class Stride>
inline constexpr bool kOwnsElements<Eigen::Ref<const Matrix, kOptions, Stride>> = true;
}  // namespace detail

/// A view of a matrix, array, map or block, whose memory must outlive it: give an expression to a
/// named matrix first. It has one dim if the
/// type is a vector, and is read-only if the elements are const.
template <class Dense>
  requires requires(Dense& dense) { dense.data() + dense.rowStride(); }
Tensor from_eigen(Dense&& dense) {
  using Type = std::remove_cvref_t<Dense>;
  static_assert(std::is_lvalue_reference_v<Dense> || !detail::kOwnsElements<Type>,
                "the tensor would outlive this temporary matrix");
  if (Type::IsVectorAtCompileTime)
    return from_blob(dense.data(), {dense.size()}, IntArrayRef{dense.innerStride()});
  return from_blob(dense.data(), {dense.rows(), dense.cols()},
                   IntArrayRef{dense.rowStride(), dense.colStride()});
}

}  // namespace tenon
