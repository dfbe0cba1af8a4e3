#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "reference.h"

namespace tenon::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

testing::AssertionResult matches(const Tensor& actual, const Expected& expected);

/// The same dtype, sizes and values. Zeros differ by sign, and all NaNs are alike.
testing::AssertionResult same(const Tensor& actual, const Tensor& expected);

/// Whether `call` throws a one-line Error that contains `text`.
testing::AssertionResult fails_with(const std::function<void()>& call, const std::string& text);

/// `tensor` with Python's defaults, which PyTorch's examples assume: int64 and float32, and 0-d for
/// a bare number.
Tensor literal(const TensorLiteral& values, TensorOptions options = {});
/// 0, 1, 2, ... in row-major order.
Tensor counting(const Sizes& sizes, ScalarType dtype = kFloat);
/// Seeded, moderate values.
Tensor sample(const Sizes& sizes, ScalarType dtype = kFloat, std::uint64_t seed = 1);
/// A contiguous tensor with memory of its own.
Tensor tensor_of(const Values& values);

/// Sets the thread count for a scope.
class ThreadCount {
 public:
  explicit ThreadCount(int count) : before_(get_num_threads()) { set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_num_threads(before_); }

 private:
  int before_;
};

/// Sets the back end for a scope.
struct WithBackend {
  explicit WithBackend(MatmulBackend backend) { set_matmul_backend(backend); }
  WithBackend(const WithBackend&) = delete;
  WithBackend& operator=(const WithBackend&) = delete;
  ~WithBackend() { set_matmul_backend(MatmulBackend::Automatic); }
};

}  // namespace tenon::test

#define EXPECT_SAME(...) EXPECT_TRUE(::tenon::test::same(__VA_ARGS__))
#define EXPECT_ERROR(expression, text) \
  EXPECT_TRUE(::tenon::test::fails_with([&] { static_cast<void>(expression); }, text))
