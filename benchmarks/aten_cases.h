#pragma once

// How a case is written once against ATen's API, and compiled for Tenon and for libtorch.

#include <random>
#include <sstream>

#include "limit.h"

#ifdef WITH_LIBTORCH
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>
#else
#include <tenon/tenon.h>
namespace at = tenon;
#endif

namespace bench {

using at::kBFloat16, at::kBool, at::kByte, at::kDouble, at::kFloat, at::kHalf, at::kInt, at::kLong;
using at::kComplexDouble, at::kComplexFloat, at::ScalarType, at::Tensor;
using Sizes = std::vector<std::int64_t>;

#ifdef WITH_LIBTORCH
inline constexpr bool kTimesLimits = false;
#else
inline constexpr bool kTimesLimits = true;
#endif

enum class Layout : std::uint8_t { Dense, Transposed, Sliced, Stepped };

/// How to make one input.
struct Spec {
  ScalarType dtype = kFloat;
  /// Empty for an input that the case does not use.
  Sizes sizes;
  Layout layout = Layout::Dense;
  /// If not 0, the values are scrambled whole numbers from 0 to below this.
  std::int64_t below = 0;
};

inline Tensor make(const Spec& spec, unsigned which) {
  if (spec.sizes.empty()) return {};
  Sizes stored = spec.sizes;
  if (spec.layout == Layout::Transposed) std::swap(stored[0], stored[1]);
  if (spec.layout == Layout::Sliced) stored[1] += 6;
  if (spec.layout == Layout::Stepped) stored[1] *= 2;
  std::int64_t count = 1;
  for (const std::int64_t size : stored) count *= size;
  std::vector<float> values = input_values(count, which);
  if (spec.below != 0) {
    std::mt19937 random(which);  // NOLINT(bugprone-random-generator-seed): the same in each program
    for (float& value : values) value = static_cast<float>(random() % spec.below);
  }
  if (spec.dtype == kBool) {
    for (float& value : values) value = value > 4 ? 1 : 0;
  }
  Tensor whole = at::from_blob(values.data(), stored).to(spec.dtype, false, /*copy=*/true);
  if (whole.is_complex()) at::imag(whole).copy_(at::real(whole).flip(0));
  if (widens_inputs() && whole.is_floating_point()) whole = whole.to(kDouble);
  if (widens_inputs() && whole.is_complex()) whole = whole.to(kComplexDouble);
  switch (spec.layout) {
    case Layout::Transposed: return whole.t();
    case Layout::Sliced: return whole.slice(1, 3, -3);
    case Layout::Stepped: return whole.slice(1, 0, stored[1], 2);
    default: return whole;
  }
}

/// `bound()` is what is timed. It runs once here, for the result that the programs compare.
template <class Bound>
Prepared prepare(Bound&& bound) {
  const Tensor& result = bound();
  const Tensor flat = (result.is_complex() ? result.abs() : result).to(kDouble).contiguous();
  std::ostringstream description;
  description << result.sizes() << (result.is_floating_point() ? " float" : " int")
              << 8 * result.element_size();
  return Prepared{timed(bound), checksum(flat.data_ptr<double>(), flat.numel()), description.str()};
}

/// `call(a, b, out)` is what is timed. `out` is a float32 tensor like `a`, if the call takes one.
template <class Call>
void add_call(const std::string& name, const Spec& first, const Spec& second, Call call) {
  add_case(name, [=] {
    const Tensor a = make(first, 0);
    const Tensor b = make(second, 1);
    auto bound = [&] {
      if constexpr (std::is_invocable_v<Call, Tensor, Tensor>) {
        return [=]() -> decltype(auto) { return call(a, b); };
      } else {
        return [=, out = at::empty_like(a)]() mutable -> decltype(auto) { return call(a, b, out); };
      }
    }();
    return prepare(bound);
  });
}

/// libtorch has no product of half and float32, so it gets the same weights in float32.
inline Tensor for_float32_inputs(const Tensor& weights) {
#ifdef WITH_LIBTORCH
  return weights.to(kFloat);
#else
  return weights;
#endif
}

inline int bytes_of(ScalarType dtype) { return static_cast<int>(at::elementSize(dtype)); }

inline std::string name_of(ScalarType dtype) {
  switch (dtype) {
    case kBool: return "bool";
    case kByte: return "u8";
    case kInt: return "i32";
    case kLong: return "i64";
    case kHalf: return "f16";
    case kBFloat16: return "bf16";
    case kFloat: return "f32";
    case kComplexFloat: return "c64";
    case kComplexDouble: return "c128";
    default: return "f64";
  }
}

// A case's body, on inputs a and b.
#define CALL(...)                                                                            \
  []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b) -> decltype(auto) { \
    return __VA_ARGS__;                                                                      \
  }

/// Cases of one size.
class CaseSet {
 public:
  /// Case names start with `set`.
  CaseSet(const Group& group, const char* set) : group_(group), set_(set) {}

  /// A case with no `traffic` has no limit.
  template <class Call>
  void add(const std::string& op, Traffic traffic, const Spec& a, const Spec& b, Call call) const {
    const std::string name = set_ + group_.case_name(op + "_" + name_of(a.dtype));
    add_call(name, a, b, call);
    if (kTimesLimits && group_.name != "tiny" && traffic.first + traffic.written > 0)
      add_limit(name, traffic, group_.count());
  }

  Spec matrix(ScalarType dtype = kFloat, Layout layout = Layout::Dense) const {
    return {dtype, {group_.rows, group_.cols}, layout};
  }
  Spec short_rows(std::int64_t cols = 3) const { return {kFloat, {group_.count() / 3, cols}}; }

  const Group& group() const { return group_; }

 private:
  const Group& group_;
  const char* set_;
};

void add_reduction_cases(const CaseSet& set);
void add_index_cases(const CaseSet& set);
void add_order_cases(const CaseSet& set);
void add_generated_cases(const CaseSet& set);
void add_product_cases();
void add_network_cases();
void add_model_cases();
void add_sweep_cases();

}  // namespace bench
