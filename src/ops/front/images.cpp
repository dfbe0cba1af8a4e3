#include "images.h"

#include "../../plan/layout.h"
#include "checks.h"

namespace tenon::detail {

PerAxis SpatialOp::read(const char* what, IntArrayRef list, std::int64_t least,
                        std::int64_t absent) const {
  constexpr std::int64_t kMost = std::numeric_limits<std::int32_t>::max();
  if (list.size() != 1 && std::ssize(list) != dims)
    fail("{}: {} is {}; expected one number{}", name, what, list, dims == 2 ? " or two" : "");
  for (const std::int64_t value : list) {
    if (value < least || value > kMost)
      fail("{}: {} is {}; expected from {} to {}", name, what, list, least, kMost);
  }
  return {dims == 2 ? list.front() : absent, list.back()};
}

PerAxis SpatialOp::read_sizes(IntArrayRef list, std::int64_t least) const {
  if (std::ssize(list) != dims)
    fail("{}: output_size is {}; expected {}", name, list,
         dims == 2 ? "two numbers" : "one number");
  return read("output_size", list, least, 1);
}

bool lies_channels_last(const Tensor& tensor) {
  if (tensor.dim() != 4 || tensor.numel() == 0 || tensor.strides()[1] == 0) return false;
  std::int64_t reach = 0;
  for (const std::size_t d : {1, 3, 2}) {
    if (tensor.strides()[d] < reach) return false;
    reach = tensor.strides()[d] * tensor.sizes()[d];
  }
  return tensor.strides()[0] >= reach && reach != tensor.strides()[1];
}

ImageInput::ImageInput(const SpatialOp& op, const Tensor& input)
    : tensor(input), has_batch_(input.dim() == op.dims + 2), has_rows_(op.dims == 2) {
  check_defined(op.name, input);
  if (!has_batch_ && input.dim() != op.dims + 1)
    fail("{}: expected an input of {}, got {}", op.name,
         has_rows_ ? "[N, C, H, W] or [C, H, W]" : "[N, C, L] or [C, L]", input.sizes());
  images = has_batch_ ? input.size(0) : 1;
  channels = input.size(has_batch_ ? 1 : 0);
  size = {has_rows_ ? input.size(-2) : 1, input.size(-1)};
}

Tensor ImageInput::new_result(std::int64_t result_channels, PerAxis result_size, ScalarType dtype,
                              bool channels_last) const {
  DimVector sizes;
  if (has_batch_) sizes.push_back(images);
  sizes.push_back(result_channels);
  if (has_rows_) sizes.push_back(result_size.y);
  sizes.push_back(result_size.x);
  if (!channels_last || sizes.size() != 4) return new_tensor(sizes, dtype, tensor.device());
  checked_numel(sizes, dtype);
  return Tensor(TensorImpl::allocate_dense({sizes, plan::channels_last_strides(sizes)}, dtype,
                                           tensor.device()));
}

Images ImageInput::images_of(const Tensor& like) const {
  const auto stride = [&](bool exists, std::int64_t dim) {
    return exists ? byte_stride(like, dim) : 0;
  };
  return {like.impl().data(),    stride(has_batch_, 0), stride(true, has_batch_ ? 1 : 0),
          stride(has_rows_, -2), stride(true, -1),      like.dtype()};
}

Tensor ImageInput::as_4d(const Tensor& like) const {
  const Tensor batch = has_batch_ ? like : like.unsqueeze(0);
  return has_rows_ ? batch : batch.unsqueeze(2);
}

}  // namespace tenon::detail
