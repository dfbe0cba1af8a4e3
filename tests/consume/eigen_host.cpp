// A program that uses its own Eigen, beside the one inside Tenon.

#include <tenon/interop/eigen.h>
#include <tenon/tenon.h>

#include <iostream>

int main() {  // NOLINT(bugprone-exception-escape)
  const Eigen::MatrixXf ours = Eigen::MatrixXf::Zero(512, 512).array().exp();
  const tenon::Tensor doubled = tenon::from_eigen(ours).log().exp() * 2;
  const Eigen::MatrixXf product = tenon::as_eigen<const float>(doubled) * ours.col(0);
  std::cout << EIGEN_WORLD_VERSION << '.' << EIGEN_MAJOR_VERSION << ' ' << product(7) << '\n';
}
