#pragma once

// Python's subscripts. `t.index({0, Slice(None, None, -1), mask})` is `t[0, ::-1, mask]`, and
// `t.index_put_({...}, value)` assigns to it.
//
// Integers, slices, None and Ellipsis give a view, to which one may assign if they are in braces.
// Bools, tensors and vectors of entries may give a copy, so assigning to their result does not
// compile. An empty subscript is an error.

#include "../core/tensor.h"

namespace tenon {

namespace indexing {

inline constexpr std::nullopt_t None = std::nullopt;
struct EllipsisIndexType {};
inline constexpr EllipsisIndexType Ellipsis;

/// `start:stop:step`. The step may be negative.
struct Slice {
  Slice(std::optional<std::int64_t> first = std::nullopt,
        std::optional<std::int64_t> end = std::nullopt,
        std::optional<std::int64_t> stride = std::nullopt)
      : start(first), stop(end), step(stride.value_or(1)) {}

  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step;
};

/// One entry of a subscript.
class TensorIndex {
 public:
  enum class Kind : std::uint8_t { NewDim, OtherDims, Integer, Boolean, Range, Array };

  TensorIndex(std::nullopt_t /*none*/) : kind_(Kind::NewDim) {}
  TensorIndex(EllipsisIndexType /*ellipsis*/) : kind_(Kind::OtherDims) {}
  /// Only "...".
  template <std::size_t N>
  TensorIndex(const char (&text)[N]) : kind_(Kind::OtherDims) {
    if (std::string_view(text) != "...") fail(R"(index: expected "...", got "{}")", text);
  }
  template <std::integral T>
  TensorIndex(T value)
      : kind_(std::is_same_v<T, bool> ? Kind::Boolean : Kind::Integer),
        integer_(Scalar(value).to<std::int64_t>("index")) {}
  TensorIndex(const Slice& slice) : kind_(Kind::Range), slice_(slice) {}
  /// A mask, or integers, which may count from the end. An undefined tensor is `:`.
  TensorIndex(Tensor tensor)
      : kind_(tensor.defined() ? Kind::Array : Kind::Range), tensor_(std::move(tensor)) {}

  Kind kind() const { return kind_; }
  std::int64_t integer() const { return integer_; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  Kind kind_;
  std::int64_t integer_ = 0;
  Slice slice_;
  Tensor tensor_;
};

/// An entry whose type shows that it copies nothing.
class ViewIndex : public TensorIndex {
 public:
  template <class T>
    requires(detail::WholeNumber<T> || std::is_same_v<T, Slice> || std::is_array_v<T> ||
             std::is_same_v<T, std::nullopt_t> || std::is_same_v<T, EllipsisIndexType>)
  ViewIndex(const T& entry) : TensorIndex(entry) {}
};

}  // namespace indexing

// The same with a tensor, or nothing for `:`, per dim. With `accumulate`, `values` are added.

Tensor index(const Tensor& self, ArrayRef<std::optional<Tensor>> indices);
Tensor index_put(const Tensor& self, ArrayRef<std::optional<Tensor>> indices, const Tensor& values,
                 bool accumulate = false);
Tensor& index_put_(Tensor& self, ArrayRef<std::optional<Tensor>> indices, const Tensor& values,
                   bool accumulate = false);

}  // namespace tenon
