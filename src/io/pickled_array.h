#pragma once

// NumPy arrays inside a pickle.

#include "catalog.h"
#include "pickle.h"

namespace tenon::io {

class ArrayDecoder {
 public:
  explicit ArrayDecoder(const Pickle& pickle) : pickle_(pickle) {}

  /// True for a NumPy array, unless its elements are strings or Python objects.
  bool is_numeric_array(const PickleObject& object) const;
  /// Returns the list of elements of an array of Python objects, and `Pickle::kNone` for any other
  /// `object`.
  PickleRef find_object_elements(const PickleObject& object) const;

  /// `object` must be a numeric array.
  Entry decode(const PickleObject& object);

 private:
  /// The values from which NumPy would build an array.
  struct Fields {
    PickleRef data;
    PickleRef dtype;
    PickleRef shape;
    bool is_fortran_order;
    PickleRef axis_order = Pickle::kNone;
  };

  /// Empty unless `object` is an array. Throws if it is a malformed one.
  std::optional<Fields> find_fields(const PickleObject& object) const;
  /// Returns a code such as "f4", without the byte order, or an empty string if the dtype has none.
  std::string_view get_type_code(PickleRef dtype) const;
  std::shared_ptr<const Block> get_block(PickleRef data, bool foreign_byte_order);

  const Pickle& pickle_;
  /// By the object that has the bytes, and the byte order, so that each is decoded once.
  std::map<std::pair<PickleRef, bool>, std::shared_ptr<const Block>> blocks_;
};

}  // namespace tenon::io
