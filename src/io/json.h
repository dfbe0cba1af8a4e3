#pragma once

#include <tenon/base/array_ref.h>

#include <functional>
#include <string>
#include <string_view>

namespace tenon::io {

struct JsonValue {
  /// `Count` is a whole number from 0 to 2^63 - 1. `Other` is any other number, or a bool.
  enum class Kind : std::uint8_t { Object, Array, String, Count, Null, Other };

  Kind kind;
  std::string_view text = {};
  std::int64_t count = 0;
};

/// `path` has the key of each enclosing object, and an empty one for each enclosing array.
using JsonVisitor = std::function<void(ArrayRef<std::string> path, const JsonValue& value)>;

/// Visits each value, and each container before its contents, keeping none. Throws, in the name of
/// `what`, at bad syntax, a repeated key or nesting past `kMaxNesting`.
void visit_json(const char* what, std::string_view text, const JsonVisitor& visit);

/// `text` as a JSON string. Throws unless it is UTF-8.
std::string json_string(const std::string& text);

}  // namespace tenon::io
