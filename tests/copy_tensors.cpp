// copy_tensors FROM [TO [--compress]]: loads a file, and perhaps saves it in the format that TO
// names. With no TO, it prints the seconds that loading took.

#include <tenon/tenon.h>

#include <chrono>
#include <iostream>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc < 2) return 2;
  const auto start = std::chrono::steady_clock::now();
  const tenon::TensorMap tensors = tenon::load_tensors(argv[1]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (argc == 2) std::cout << elapsed.count() << '\n';
  if (argc > 2) tenon::save_tensors(argv[2], tensors, {.compress = argc > 3});
}
