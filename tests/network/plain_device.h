#pragma once

// A device on which every fused op runs its function body.

#include <tenon/extend.h>

#include <cstdlib>

namespace tenon::test {

class HostAllocator : public Allocator {
 public:
  void* allocate(std::size_t bytes) override { return std::malloc(bytes); }
  void deallocate(void* data, std::size_t /*bytes*/) noexcept override { std::free(data); }
};

template <class... Ops>
void lend_cpu_kernels(Device device, Ops&... each) {
  for (std::size_t i = 0; i < kNumDtypes; ++i) {
    const auto dtype = static_cast<ScalarType>(i);
    const auto lend = [&](auto& op) {
      if (op.has_kernel(kCPU, dtype)) op.register_kernel(device, dtype, op.kernel(kCPU, dtype));
    };
    (lend(each), ...);
  }
}

/// Has the CPU's kernels for the simple ops, and none for those of network_ops.h.
inline Device plain_device() {
  static HostAllocator allocator;
  static const Device device = [] {
    const Device added = register_device("plain", allocator);
    lend_cpu_kernels(
        added, ops::copy, ops::fill, ops::add, ops::sub, ops::mul, ops::div, ops::div_trunc,
        ops::div_floor, ops::remainder, ops::pow, ops::pow_scalar, ops::maximum, ops::minimum,
        ops::clamp, ops::lerp, ops::addcmul, ops::addcdiv, ops::where, ops::abs, ops::neg,
        ops::ceil, ops::floor, ops::square, ops::exp, ops::log, ops::reciprocal, ops::rsqrt,
        ops::sqrt, ops::nan_to_num, ops::squared_error, ops::eq, ops::ne, ops::lt, ops::le, ops::gt,
        ops::ge, ops::isnan, ops::isinf, ops::isfinite, ops::logical_and, ops::logical_or,
        ops::logical_not, ops::bitwise_and, ops::bitwise_or, ops::bitwise_not, ops::sum, ops::amax,
        ops::amin, ops::any, ops::all, ops::argmax, ops::mean, ops::var, ops::stddev, ops::norm2,
        ops::logsumexp, ops::cumsum, ops::softmax, ops::log_softmax, ops::gather, ops::scatter,
        ops::scatter_add, ops::scatter_add_wide, ops::band, ops::arange, ops::matmul);
    return added;
  }();
  return device;
}

}  // namespace tenon::test
