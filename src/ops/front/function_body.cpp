#include <tenon/ops/front/function_body.h>

#include <vector>

namespace tenon {

std::vector<Tensor> detail::converted(TensorList inputs, ScalarType dtype) {
  std::vector<Tensor> results;
  results.reserve(inputs.size());
  for (const Tensor& input : inputs) results.push_back(input.defined() ? input.to(dtype) : input);
  return results;
}

}  // namespace tenon
