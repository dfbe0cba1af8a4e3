#pragma once

// What all ops that index by a tensor share.

#include <tenon/base/dim_vector.h>
#include <tenon/core/tensor.h>
#include <tenon/dispatch/builtin_ops.h>

namespace tenon::detail {

enum class Negatives : std::uint8_t { Refuse, CountFromEnd };

/// An array of elements picked from a tensor. The one at a point lies at that point's offset by
/// `strides`, plus `step` for each unit of the index there.
struct Picks {
  Picks() = default;
  /// One pick for each element of `chosen`, which takes the place of dim `along` of `self`.
  Picks(Tensor chosen, const Tensor& self, std::size_t along);
  /// The same, with the checks of `gather`.
  static Picks elements(const char* op, const Tensor& self, std::int64_t dim, const Tensor& index);
  /// Whole slices, with the checks of `index_select`.
  static Picks slices(const char* op, const Tensor& self, std::int64_t dim, const Tensor& index,
                      Negatives negatives = Negatives::Refuse);

  /// The same picks from `self`, which has the sizes of the tensor that they were made for.
  void aim_at(const Tensor& self);
  /// Whether they run along one dim, and pick a fair part of it. See `IndexArgs::extent`.
  bool covers_dim() const;

  /// In elements. It is 0 where the index repeats.
  std::int64_t index_stride(std::size_t dim) const;

  DimVector sizes;
  DimVector strides;
  /// int64, and in range. It broadcasts to `sizes` without their last `trailing` dims.
  Tensor index;
  std::size_t trailing = 0;
  std::int64_t step = 0;
  /// The size of the one dim that the index runs along, or 0 if there are several.
  std::int64_t extent = 0;

 private:
  std::size_t along_ = 0;
};

/// A view that skips the repeats of an expanded tensor.
Tensor without_repeats(const Tensor& tensor);

/// Whether every element of an integer tensor, which has some, is from 0 to below `size`.
bool all_below(const Tensor& index, std::int64_t size);

/// `index` as int64 values within dim `dim` of `self`. Throws if it cannot be.
Tensor checked_index(const char* op, const Tensor& index, const Tensor& self, std::size_t dim,
                     Negatives negatives = Negatives::Refuse);

/// Runs `op` between `dense`, which broadcasts to the picks, and the picked elements of `self`.
/// Neither may overlap the other or the index. `rounds_once` is as in `IndexArgs`.
void run_picks(const IndexOp& op, const Tensor& dense, const Tensor& self, const Picks& picks,
               bool rounds_once = false);

/// A new tensor of the picked elements.
Tensor gather_picks(const Tensor& self, const Picks& picks);

/// Combines `source` into the picked elements of `self`, which is writable. They may overlap. Sums
/// and products are as accurate as `sum` and `prod`, however many terms an element gets. `source`
/// has the dtype of `self`, or its math type.
void scatter_picks(const IndexOp& op, const Tensor& self, const Picks& picks, const Tensor& source);

}  // namespace tenon::detail
