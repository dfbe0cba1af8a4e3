#include <tenon/core/tensor.h>

namespace tenon {

void Tensor::check_accessor(std::size_t rank) const {
  if (impl_->rank != rank) fail("accessor: asked for {} dims, but the tensor is {}", rank, sizes());
  if (!is_cpu()) fail("accessor: the tensor is on {}; call cpu() first", device());
}

void Tensor::fail_element_type(const char* op, ScalarType requested) const {
  fail("{}: asked for {} elements, but the tensor is {}", op, requested, dtype());
}

void Tensor::fail_mutable_pointer() {
  fail("data_ptr: the tensor's memory is read-only; ask for const elements, or clone() it");
}

}  // namespace tenon
