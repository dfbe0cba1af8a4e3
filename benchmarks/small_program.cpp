// The program whose compile and start-up times compare.py measures.

#ifdef WITH_LIBTORCH
#include <ATen/ATen.h>
#else
#include <tenon/tenon.h>
namespace at = tenon;
#endif

int main() {  // NOLINT(bugprone-exception-escape)
  const at::Tensor x = at::ones({2, 3});
  return (1 - x).sum().item<int>();
}
