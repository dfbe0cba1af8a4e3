#pragma once

#include <initializer_list>
#include <vector>

#include "../core/tensor.h"
#include "from_blob.h"

namespace tenon {

/// A number, or nested braces of numbers. It refers to the braces: pass it, do not keep it.
class TensorLiteral {
 public:
  TensorLiteral() = default;
  template <Element T>
  TensorLiteral(T value) : value_(value), dtype_(dtype_of<T>) {}
  TensorLiteral(std::initializer_list<TensorLiteral> items)
      : items_(std::data(items)), count_(items.size()) {}

  /// Nothing, for braces.
  const std::optional<Scalar>& value() const { return value_; }
  /// The dtype of a number's C++ type.
  ScalarType dtype() const { return dtype_; }
  ArrayRef<TensorLiteral> items() const { return ArrayRef<TensorLiteral>(items_, count_); }

 private:
  std::optional<Scalar> value_;
  ScalarType dtype_ = kBool;
  const TensorLiteral* items_ = nullptr;
  std::size_t count_ = 0;
};

namespace detail {
/// `options` with the default dtype of `tensor(values, options)`.
constexpr TensorOptions add_literal_dtype(TensorOptions options, ScalarType values_dtype) {
  return dtype(isComplexType(values_dtype) ? kComplexFloat : kFloat).merge_in(options);
}
}  // namespace detail

// As in `at::tensor`, a call without `options` takes its dtype from the C++ type of the values. A
// call with `options` that name no dtype gives float32, or complex64 for complex values.

/// `tensor({{1, 2}, {3, 4}})`, which is int32. A bare number has sizes [1]. Throws if the braces
/// are ragged or a value does not fit.
Tensor tensor(const TensorLiteral& values);
Tensor tensor(const TensorLiteral& values, TensorOptions options);

/// A 1-d copy of `values`, converted as `to` does.
template <Element T>
Tensor tensor(ArrayRef<T> values, TensorOptions options = dtype_of<T>) {
  options = detail::add_literal_dtype(options, dtype_of<T>);
  const auto count = static_cast<std::int64_t>(values.size());
  if constexpr (ComplexNumber<T>) {
    // As parts, since that is all that C++ aligns them for.
    const auto* parts = reinterpret_cast<const typename T::value_type*>(values.data());
    return from_blob(parts, {2 * count}).clone().view(dtype_of<T>).to(options);
  }
  return from_blob(values.data(), {count}).to(options, /*non_blocking=*/false, /*copy=*/true);
}
template <Element T>
  requires(!std::is_same_v<T, bool>)
Tensor tensor(const std::vector<T>& values, TensorOptions options = dtype_of<T>) {
  return tensor(ArrayRef<T>(values), options);
}

}  // namespace tenon
