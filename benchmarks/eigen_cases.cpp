// The cases that Eigen's Tensor module has, with rank and dtype fixed at compile time.

#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include "product_shapes.h"

namespace bench {

namespace {

template <class T, int kRank = 2>
using Array = Eigen::Tensor<T, kRank, Eigen::RowMajor>;

template <class T>
Array<T> make(std::int64_t rows, std::int64_t cols, unsigned which) {
  const std::vector<float> values = input_values(rows * cols, which);
  return Eigen::TensorMap<const Array<float>>(values.data(), rows, cols).cast<T>();
}

/// Evaluates into a new tensor, on the pool if the case has one.
template <class Expression, class... Sizes>
auto evaluate(bool threaded, const Expression& expression, Sizes... sizes) {
  static Eigen::ThreadPool pool(thread_count());
  static const Eigen::ThreadPoolDevice device(&pool, thread_count());
  Array<std::remove_const_t<typename Expression::Scalar>, sizeof...(Sizes)> result(sizes...);
  if (threaded) {
    result.device(device) = expression;
  } else {
    result = expression;
  }
  return result;
}

/// `call(threaded, a, b)` is what is timed.
template <class T, class Call>
void add(const Group& group, const std::string& op, Call call, bool second_is_transposed = false) {
  add_case(group.case_name(op), [=] {
    const auto bound = [call, threaded = thread_count() > 1 && group.count() > 32768,
                        a = make<T>(group.rows, group.cols, 0),
                        b = second_is_transposed ? make<T>(group.cols, group.rows, 1)
                                                 : make<T>(group.rows, group.cols, 1)] {
      return call(threaded, a, b);
    };
    const auto result = bound();
    return Prepared{timed(bound), checksum(result.data(), result.size()), ""};
  });
}

// An expression of a and b, with a result of the given sizes.
#define EXPRESSION(expression, ...)                                   \
  [](bool threaded, const auto& a, [[maybe_unused]] const auto& b) {  \
    return evaluate(threaded, expression __VA_OPT__(, ) __VA_ARGS__); \
  }
#define ELEMENTWISE(expression) EXPRESSION(expression, a.dimension(0), a.dimension(1))

constexpr Eigen::array<int, 2> kSwap{1, 0};
constexpr Eigen::array<int, 1> kFirstDim{0};
constexpr Eigen::array<int, 1> kLastDim{1};

template <std::size_t kRank>
Array<float, kRank> make_operand(const std::vector<std::int64_t>& sizes, unsigned which) {
  Eigen::array<Eigen::Index, kRank> dims;
  std::copy(sizes.begin(), sizes.end(), dims.begin());
  Array<float, kRank> operand(dims);
  std::ranges::copy(input_values(operand.size(), which), operand.data());
  return operand;
}

/// False if the contraction has other ranks.
template <std::size_t kRankA, std::size_t kRankB, std::size_t kPairs>
bool add_contraction(const Contraction& each) {
  if (each.a.size() != kRankA || each.b.size() != kRankB || each.dims_a.size() != kPairs)
    return false;
  const auto prepare = [each] {
    Eigen::array<Eigen::IndexPair<Eigen::Index>, kPairs> pairs;
    for (std::size_t i = 0; i < kPairs; ++i) pairs[i] = {each.dims_a[i], each.dims_b[i]};
    std::array<Eigen::Index, kRankA + kRankB - 2 * kPairs> sizes;
    std::ranges::copy(each.sizes_of(each.result), sizes.begin());
    const auto bound = [=, a = make_operand<kRankA>(each.sizes_of(each.a), 0),
                        b = make_operand<kRankB>(each.sizes_of(each.b), 1)] {
      return std::apply(
          [&](auto... all) { return evaluate(thread_count() > 1, a.contract(b, pairs), all...); },
          sizes);
    };
    const auto result = bound();
    return Prepared{timed(bound), checksum(result.data(), result.size()), ""};
  };
  for (const char* group : {"tensordot/", "einsum/"}) add_case(group + each.name, prepare);
  return true;
}

}  // namespace

std::string add_cases() {
  for (const Group& group : groups()) {
    add<float>(group, "zeros_f32", ELEMENTWISE(a.constant(0)));
    add<float>(group, "sub_f32", ELEMENTWISE(a - b));
    add<double>(group, "sub_f64", ELEMENTWISE(a - b));
    add<Eigen::half>(group, "sub_f16", ELEMENTWISE(a - b));
    add<int>(group, "sub_i32", ELEMENTWISE(a - b));
    add<float>(group, "rsub_scalar_f32", ELEMENTWISE(1.0F - a));
    add<float>(group, "sub_transposed_f32", ELEMENTWISE(a - b.shuffle(kSwap)), true);
    add<float>(group, "div_f32", ELEMENTWISE(a / b));
    add<float>(group, "to_f16_f32", ELEMENTWISE(a.template cast<Eigen::half>()));
    add<float>(group, "sum_f32", EXPRESSION(a.sum()));
    add<float>(group, "sum_rows_f32", EXPRESSION(a.sum(kLastDim), a.dimension(0)));
    add<float>(group, "sum_columns_f32", EXPRESSION(a.sum(kFirstDim), a.dimension(1)));
  }
  for (const Contraction& each : contractions()) {
    const bool added = add_contraction<2, 2, 1>(each) || add_contraction<2, 3, 1>(each) ||
                       add_contraction<2, 4, 2>(each) || add_contraction<3, 1, 1>(each) ||
                       add_contraction<3, 2, 1>(each) || add_contraction<3, 3, 1>(each) ||
                       add_contraction<3, 3, 2>(each) || add_contraction<3, 4, 2>(each) ||
                       add_contraction<4, 2, 1>(each) || add_contraction<4, 3, 2>(each) ||
                       add_contraction<4, 4, 1>(each) || add_contraction<4, 4, 2>(each) ||
                       add_contraction<4, 4, 3>(each) || add_contraction<4, 5, 2>(each);
    if (!added) throw std::logic_error(each.name + " has ranks that are not listed");
  }
  return "";
}

}  // namespace bench
