#include <tenon/tenon.h>

#include <iostream>

// With a path, the numbers pass through that file.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  // Large enough for threads.
  tenon::Tensor x = tenon::ones({512, 512});
  if (argc > 1) {
    tenon::save(argv[1], x);
    x = tenon::load(argv[1]);
  }
  const tenon::Tensor y = tenon::tensordot(3 - x, x, 1) * x.to(tenon::kHalf).softmax(0).sum(0);
  std::cout << tenon::cpu_tier() << ' ' << y[7][9].item<float>() << '\n';
}
