#pragma once

// Interprets the calls with which PyTorch and libtorch pickle tensors.

#include "pickled_array.h"
#include "torch_storage.h"

namespace tenon::io {

/// What one pickled tensor contributes to a catalog. A label extends the tensor's name, and the
/// entry with an empty label is the tensor itself.
struct TensorParts {
  std::vector<std::pair<std::string_view, Entry>> entries = {};
  /// Other objects of the pickle, which are decoded in their turn.
  std::vector<std::pair<std::string_view, PickleRef>> children = {};
  /// The states that hold the tensor's Python attributes.
  std::vector<PickleRef> states = {};
  /// The bytes allocated for entries that were Python numbers.
  std::uint64_t copied_bytes = 0;
};

class TensorDecoder {
 public:
  TensorDecoder(const Pickle& pickle, const FindStorage& find_storage)
      : pickle_(pickle), find_storage_(find_storage), arrays_(pickle) {}

  /// True for a tensor of any layout, a storage, or a numeric NumPy array.
  bool is_tensor(const PickleObject& object) const;
  /// Throws unless `object` is a well-formed tensor.
  TensorParts decode(const PickleObject& object) { return decode(object, 0); }

  const ArrayDecoder& get_array_decoder() const { return arrays_; }

 private:
  using Arguments = std::vector<PickleRef>;

  /// `depth` counts the calls that wrap the tensor, such as that of a parameter.
  TensorParts decode(const PickleObject& object, std::size_t depth);
  TensorParts decode_rebuild_call(std::string_view callee, PickleRef arguments, std::size_t depth);
  TensorParts decode_class_instance(const PickleObject& object, std::size_t depth);
  TensorParts decode_quantized(const Arguments& arguments) const;
  TensorParts decode_sparse(const Arguments& arguments) const;

  /// Returns the storage as a vector.
  Entry decode_storage(const PickleObject& object) const;
  /// `arguments` starts with the storage, the offset, the sizes and the strides.
  Entry decode_strided(const Arguments& arguments) const;
  /// Applies the optional dict of lazy flags at `arguments[index]`.
  void apply_flags(Entry& entry, const Arguments& arguments, std::size_t index) const;
  /// Adds a Python number as a 0-d tensor, or a list of them as a vector: float64 or int64.
  void add_numbers(TensorParts& parts, std::string_view label, PickleRef numbers) const;

  const Pickle& pickle_;
  const FindStorage& find_storage_;
  ArrayDecoder arrays_;
};

}  // namespace tenon::io
