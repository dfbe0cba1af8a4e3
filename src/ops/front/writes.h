#pragma once

// Makes writes to existing tensors safe: overlap, read-only memory and resizing.

#include "checks.h"
#include "operands.h"

namespace tenon::detail {

/// Whether writing to `a` could change `b`. Addresses decide, since two storages may borrow the
/// same memory.
inline bool shares_memory(const Tensor& a, const Tensor& b) {
  if (!a.is_alias_of(b) && a.storage().resizable() && b.storage().resizable()) return false;
  return a.device() == b.device() && a.impl().data() != nullptr && b.impl().data() != nullptr &&
         plan::may_overlap(region_of(a), region_of(b));
}

/// Whether a one-to-one op that writes `out` could overwrite part of `input` before reading it.
inline bool would_clobber(const Tensor& out, const Tensor& input) {
  return !out.is_same(input) && shares_memory(out, input) &&
         !plan::same_elements(region_of(out), region_of(input));
}

/// `copy_` without its checks: `source` broadcasts to `out`, and is safe from it.
void copy_elements(const Tensor& out, const Tensor& source);

enum class SelfOverlap : std::uint8_t { Refuse, Allow };

/// Every write to an existing tensor passes through here.
inline void check_writable(const char* op, const Tensor& out,
                           SelfOverlap self_overlap = SelfOverlap::Refuse) {
  if (!out.defined()) fail("{}: the destination is undefined", op);
  if (!out.storage().writable()) fail("{}: the destination's memory is read-only", op);
  if (!out.is_contiguous() && self_overlap == SelfOverlap::Refuse &&
      plan::overlaps_itself(out.geometry())) {
    fail("{}: the destination (sizes {}, strides {}) overlaps itself; clone() it first", op,
         out.sizes(), out.strides());
  }
}

/// Checks that `out` can take a result of `sizes` on `device`. True if it must be resized first.
inline bool check_output(const char* op, const Tensor& out, IntArrayRef sizes, Device device) {
  const bool resizes = out.sizes() != sizes;
  check_writable(op, out, resizes ? SelfOverlap::Allow : SelfOverlap::Refuse);
  check_same_device(op, out.device(), device);
  const Storage& storage = out.storage();
  if (resizes && out.nbytes() < storage.nbytes() &&
      (storage.use_count() > 1 || !storage.resizable())) {
    fail(
        "{}: the result is {}, but the destination is a {} view, and resizing it could overwrite "
        "its neighbours",
        op, sizes, out.sizes());
  }
  if (resizes && !storage.resizable() &&
      std::cmp_greater(checked_numel(sizes, out.dtype()), storage.nbytes() / out.itemsize())) {
    fail("{}: the result {} does not fit in the {} bytes that the destination borrows", op, sizes,
         storage.nbytes());
  }
  return resizes;
}

inline void check_output_dtype(const char* op, const Tensor& out, ScalarType dtype) {
  check_defined(op, out);
  if (out.dtype() != dtype) fail("{}: the result is {}, but out is {}", op, dtype, out.dtype());
}

/// The out form of an op that may read any input element after writing any output element:
/// `compute(destination)` gets a tensor of `sizes` that shares no memory with `inputs`.
template <class Compute>
Tensor& write_output(const char* op, Tensor& out, IntArrayRef sizes,
                     std::initializer_list<const Tensor*> inputs, Compute compute) {
  const bool resizes = check_output(op, out, sizes, (*inputs.begin())->device());
  bool aliased = false;
  for (const Tensor* input : inputs) aliased = aliased || input->is_same(out);
  if (resizes && !aliased) out.resize_(sizes);
  for (const Tensor* input : inputs) aliased = aliased || shares_memory(out, *input);
  if (!aliased) {
    compute(out);
    return out;
  }
  const Tensor result = new_tensor(sizes, out.dtype(), out.device());
  compute(result);
  out.resize_(result.sizes()).copy_(result);
  return out;
}

/// The out form of a composite, whose `result` is already computed.
inline Tensor& copy_to_output(const char* op, Tensor& out, const Tensor& result) {
  check_output_dtype(op, out, result.dtype());
  check_output(op, out, result.sizes(), result.device());
  out.resize_(result.sizes()).copy_(result);
  return out;
}

/// The same for an op with two results. If it throws, both keep their sizes and elements.
inline std::tuple<Tensor&, Tensor&> copy_to_outputs(const char* op, Tensor& values, Tensor& indices,
                                                    const std::tuple<Tensor, Tensor>& results) {
  const auto& [first, second] = results;
  check_output_dtype(op, values, first.dtype());
  check_output_dtype(op, indices, second.dtype());
  const bool resizes_values = check_output(op, values, first.sizes(), first.device());
  const bool resizes_indices = check_output(op, indices, second.sizes(), second.device());
  if (values.is_same(indices) || shares_memory(values, indices) ||
      ((resizes_values || resizes_indices) && values.is_alias_of(indices)))
    fail("{}: the two destinations overlap", op);
  // Resizing can fail and keeps the elements, so both are resized before either is written.
  const DimVector old_sizes(values.sizes());
  const DimVector old_strides(values.strides());
  values.resize_(first.sizes());
  try {
    indices.resize_(second.sizes());
  } catch (...) {
    values.impl().set_geometry({old_sizes, old_strides});
    throw;
  }
  return {values.copy_(first), indices.copy_(second)};
}

}  // namespace tenon::detail
