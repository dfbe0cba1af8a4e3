#pragma once

// Reads a pickle as inert data. A call is recorded, and never made.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "file_handle.h"

namespace tenon::io {

/// The index of an object in a `Pickle`. Objects may refer to one another in cycles.
using PickleRef = std::uint32_t;

struct PickleObject {
  enum class Kind : std::uint8_t {
    None,
    /// Or a bool.
    Integer,
    /// An integer of over 64 bits, whose value is not kept.
    LargeInteger,
    /// `Pickle::get_float` has its value.
    Float,
    /// `text` is UTF-8, or the raw bytes of a Python 2 `str`.
    String,
    /// `text` is the contents of a `bytes` or `bytearray`.
    Bytes,
    /// A tuple, list or set.
    Sequence,
    Dict,
    /// `text` is "module.name".
    Global,
    /// `callee` with the tuple `arguments` and the dict `keywords`.
    Call,
    /// `arguments` is its id.
    Persistent,
  };

  Kind kind = Kind::None;
  std::int64_t number = 0;
  std::string text = {};
  PickleRef callee = 0;
  PickleRef arguments = 0;
  PickleRef keywords = 0;
  /// What `__setstate__` would get.
  PickleRef state = 0;
  /// What was appended.
  std::vector<PickleRef> items = {};
  /// Keys and values in turn.
  std::vector<PickleRef> pairs = {};
};

/// Protocols 2 to 5. The constructors throw if the pickle is damaged, or has more than
/// `kMaxObjects` objects or `kMaxHeaderBytes` bytes.
struct Pickle {
  static constexpr PickleRef kNone = 0;
  /// The one object that stands for every float, so that floats do not count towards the limit.
  static constexpr PickleRef kAnyFloat = 1;
  /// A reference from this value up is a float, and indexes `floats`.
  static constexpr PickleRef kMaxObjects = 1U << 22U;

  explicit Pickle(std::string_view bytes);
  /// Reads the pickle that starts at `offset`, which other data may follow.
  Pickle(const InputFile& file, std::uint64_t offset);

  /// Returns the index in `objects`.
  static PickleRef get_index(PickleRef ref) { return ref < kMaxObjects ? ref : kAnyFloat; }
  const PickleObject& operator[](PickleRef ref) const { return objects[get_index(ref)]; }

  /// These throw if the object is of another kind.
  const PickleObject& get(PickleRef ref, PickleObject::Kind kind) const;
  double get_float(PickleRef ref) const;
  std::int64_t get_integer(PickleRef ref) const;
  /// Also throws if the sequence has fewer than `min_count` items.
  const std::vector<PickleRef>& get_items(PickleRef ref, std::size_t min_count = 0) const;
  /// Returns a sequence of up to `kMaxRank` integers, or the contents of a `torch.Size`.
  std::vector<std::int64_t> get_dims(PickleRef ref) const;

  /// Returns the name of the global that `object` calls, or an empty string if it calls none.
  std::string_view get_callee_name(const PickleObject& object) const;

  std::vector<PickleObject> objects;
  std::vector<double> floats;
  PickleRef root = kNone;
  /// The length of the encoded pickle.
  std::uint64_t byte_count = 0;
};

/// Throws the Error for objects that do not have the structure that their writer gives them.
[[noreturn]] void fail_pickle_structure();

}  // namespace tenon::io
