#include "reshape.h"

#include <tenon/base/error.h>

#include "layout.h"

namespace tenon::plan {

DimVector infer_sizes(const char* op, IntArrayRef requested, IntArrayRef sizes) {
  DimVector result(requested);
  std::int64_t* unknown = nullptr;
  std::int64_t known = 1;
  bool overflowed = false;
  for (std::int64_t& size : result) {
    if (size < -1) fail("{}: a size cannot be negative: {}", op, requested);
    if (size == -1 && unknown != nullptr) fail("{}: only one size can be -1: {}", op, requested);
    if (size == -1) {
      unknown = &size;
    } else {
      overflowed = __builtin_mul_overflow(known, size, &known) || overflowed;
    }
  }
  const std::int64_t count = product(sizes);
  if (unknown != nullptr && !overflowed) {
    if (known == 0 && count == 0) fail("{}: the -1 in {} could be any size", op, requested);
    *unknown = known == 0 ? 0 : count / known;
    known *= *unknown;
  }
  if (overflowed || known != count) {
    fail("{}: {} cannot hold the {} elements of {}", op, requested, count, sizes);
  }
  return result;
}

bool find_view_strides(const Geometry& source, IntArrayRef sizes, DimVector& strides) {
  if (product(source.sizes) == 0) {
    strides = sizes == source.sizes ? DimVector(source.strides) : row_major_strides(sizes);
    return true;
  }
  strides = sizes;
  // From the inside out, each new dim takes a factor of a run of evenly spaced source elements.
  std::size_t unused_dims = source.rank();
  std::int64_t run_length = 1;
  std::int64_t run_stride = 1;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    const std::int64_t size = sizes[d];
    while (run_length != size && (run_length < size || run_length % size != 0)) {
      --unused_dims;
      const std::int64_t next_size = source.sizes[unused_dims];
      if (next_size == 1) continue;
      if (run_length == 1) run_stride = source.strides[unused_dims];
      if (source.strides[unused_dims] != run_stride * run_length) return false;
      run_length *= next_size;
    }
    strides[d] = run_stride;
    run_stride *= size;
    run_length = run_length == size ? 1 : run_length / size;
  }
  return true;
}

}  // namespace tenon::plan
