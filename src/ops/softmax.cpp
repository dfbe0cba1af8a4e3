#include <tenon/ops/arithmetic.h>
#include <tenon/ops/front/axis.h>
#include <tenon/ops/reduce.h>
#include <tenon/ops/softmax.h>

#include "front/forms.h"

namespace tenon {

namespace {

Tensor softmax_grad_body(TensorList inputs, IntArrayRef dims) {
  const Tensor& grad = inputs[0];
  const Tensor& output = inputs[1];
  return output * (grad - sum(output * grad, dims, /*keepdim=*/true));
}

Tensor log_softmax_grad_body(TensorList inputs, IntArrayRef dims) {
  const Tensor& grad = inputs[0];
  return grad - inputs[1].exp() * sum(grad, dims, /*keepdim=*/true);
}

Tensor log_softmax_body(TensorList inputs, IntArrayRef dims) {
  const Tensor shifted = inputs[0] - inputs[0].amax(dims, /*keepdim=*/true);
  return shifted - sum(shifted.exp(), dims, /*keepdim=*/true).log();
}

}  // namespace

constinit AxisOp ops::softmax("softmax");
constinit AxisOp ops::softmax_grad("softmax_grad", softmax_grad_body);
constinit AxisOp ops::log_softmax("log_softmax", log_softmax_body);
constinit AxisOp ops::log_softmax_grad("log_softmax_grad", log_softmax_grad_body);

Tensor softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return along_axis(ops::softmax, {&self}, {dim, dim}, dtype.value_or(self.dtype()));
}

Tensor& softmax_out(Tensor& out, const Tensor& self, std::int64_t dim,
                    std::optional<ScalarType> dtype) {
  return along_axis_out(ops::softmax, out, {&self}, {dim, dim}, dtype.value_or(self.dtype()));
}

Tensor _softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return softmax(self, dim, half_to_float ? toOpMathType(self.dtype()) : self.dtype());
}

TENON_METHOD(softmax, (std::int64_t dim, std::optional<ScalarType> dtype), (dim, dtype))

Tensor softmax_grad(const Tensor& grad, const Tensor& output, std::int64_t dim) {
  return _softmax_backward_data(grad, output, dim, result_type(grad, output));
}

Tensor& softmax_grad_out(Tensor& out, const Tensor& grad, const Tensor& output, std::int64_t dim) {
  return _softmax_backward_data_out(out, grad, output, dim, result_type(grad, output));
}

Tensor softmax_grad_flattened(const Tensor& grad, const Tensor& output, std::int64_t axis) {
  return along_axis(ops::softmax_grad, {&grad, &output}, {axis, -1}, result_type(grad, output));
}

Tensor& softmax_grad_flattened_out(Tensor& out, const Tensor& grad, const Tensor& output,
                                   std::int64_t axis) {
  return along_axis_out(ops::softmax_grad, out, {&grad, &output}, {axis, -1},
                        result_type(grad, output));
}

Tensor _softmax_backward_data(const Tensor& grad, const Tensor& output, std::int64_t dim,
                              ScalarType input_dtype) {
  return along_axis(ops::softmax_grad, {&grad, &output}, {dim, dim}, input_dtype);
}

Tensor& _softmax_backward_data_out(Tensor& out, const Tensor& grad, const Tensor& output,
                                   std::int64_t dim, ScalarType input_dtype) {
  return along_axis_out(ops::softmax_grad, out, {&grad, &output}, {dim, dim}, input_dtype);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  return along_axis(ops::log_softmax, {&self}, {dim, dim}, dtype.value_or(self.dtype()));
}

Tensor& log_softmax_out(Tensor& out, const Tensor& self, std::int64_t dim,
                        std::optional<ScalarType> dtype) {
  return along_axis_out(ops::log_softmax, out, {&self}, {dim, dim}, dtype.value_or(self.dtype()));
}

Tensor _log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return log_softmax(self, dim, half_to_float ? toOpMathType(self.dtype()) : self.dtype());
}

TENON_METHOD(log_softmax, (std::int64_t dim, std::optional<ScalarType> dtype), (dim, dtype))

Tensor log_softmax_grad(const Tensor& grad, const Tensor& output, std::int64_t dim) {
  return _log_softmax_backward_data(grad, output, dim, result_type(grad, output));
}

Tensor& log_softmax_grad_out(Tensor& out, const Tensor& grad, const Tensor& output,
                             std::int64_t dim) {
  return along_axis_out(ops::log_softmax_grad, out, {&grad, &output}, {dim, dim},
                        result_type(grad, output));
}

Tensor _log_softmax_backward_data(const Tensor& grad, const Tensor& output, std::int64_t dim,
                                  ScalarType input_dtype) {
  return along_axis(ops::log_softmax_grad, {&grad, &output}, {dim, dim}, input_dtype);
}

}  // namespace tenon
