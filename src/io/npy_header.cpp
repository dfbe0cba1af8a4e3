#include "npy_header.h"

#include <tenon/base/error.h>

#include <bit>
#include <charconv>
#include <format>

#include "catalog.h"

namespace tenon::io {

namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

/// NumPy's kind and size, such as "f4". Empty for bfloat16, which NumPy lacks.
std::string npy_type_code(ScalarType dtype) {
  if (dtype == kBFloat16) return {};
  const char kind = dtype == kBool          ? 'b'
                    : isComplexType(dtype)  ? 'c'
                    : isFloatingType(dtype) ? 'f'
                    : isSignedType(dtype)   ? 'i'
                                            : 'u';
  return kind + std::to_string(elementSize(dtype));
}

/// NumPy's character codes and C type names. Its other names are those of `toString`.
constexpr std::pair<std::string_view, ScalarType> kNpyDtypeAliases[] = {
    {" ? bool_ ", kBool},
    {" b byte ", kChar},
    {" B ubyte ", kByte},
    {" h short ", kShort},
    {" H ushort ", kUInt16},
    {" i intc ", kInt},
    {" I uintc ", kUInt32},
    {" l q n p int int_ intp long longlong ", kLong},
    {" L Q N P uint uintp ulong ulonglong ", kUInt64},
    {" e half ", kHalf},
    {" f single ", kFloat},
    {" d double float ", kDouble},
    {" F csingle ", kComplexFloat},
    {" D cdouble complex ", kComplexDouble}};

const char* npy_kind_name(char kind) {
  switch (kind) {
    case 'O': return "Python objects";
    case 'G':
    case 'c': return "extended complex numbers";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "raw records";
    case 'g':
    case 'f': return "extended floats";
    default: return "unknown";
  }
}

class NpyDictParser {
 public:
  explicit NpyDictParser(std::string_view text) : rest_(text), length_(text.size()) {}

  NpyHeader parse() {
    NpyHeader header;
    bool seen[3] = {};
    const auto first_time = [&](std::size_t entry, std::string_view key) {
      if (std::exchange(seen[entry], true)) fail("the header has '{}' twice", key);
    };
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        first_time(0, key);
        header.type = parse_descr();
      } else if (key == "fortran_order") {
        first_time(1, key);
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        first_time(2, key);
        parse_shape(header.sizes);
      } else {
        fail("the header has the unknown key {}", in_quotes(key));
      }
      if (!peek("}")) expect(",");
    }
    skip_spaces();
    if (!rest_.empty()) reject("the end");
    if (!seen[0] || !seen[1] || !seen[2]) {
      fail("the header lacks '{}'", !seen[0] ? "descr" : !seen[1] ? "fortran_order" : "shape");
    }
    return header;
  }

 private:
  NpyDtype parse_descr() {
    if (!peek("[") && !peek("(")) return parse_npy_dtype(string());
    skip_fields();
    return {.descr = "a structured array"};
  }

  /// Skips the list or tuple that describes a structured array, which may nest.
  void skip_fields() {
    rest_.remove_prefix(1);
    for (int depth = 1; depth > 0;) {
      if (peek("'") || peek("\"")) {
        string();
        continue;
      }
      if (rest_.empty()) reject("a bracket");
      depth += int{rest_[0] == '[' || rest_[0] == '('} - int{rest_[0] == ']' || rest_[0] == ')'};
      rest_.remove_prefix(1);
    }
  }

  void parse_shape(DimVector& sizes) {
    expect("(");
    while (!accept(")")) {
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) reject("a size");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2's long integers
      sizes.push_back(size);
      if (!peek(")")) expect(",");
    }
  }

  /// Returns the text between the quotes, with its escape sequences undecoded.
  std::string_view string() {
    accept("u");  // Python 2's Unicode strings
    if (!peek("'") && !peek("\"")) reject("a string");
    std::size_t close = 1;
    while (close < rest_.size() && rest_[close] != rest_[0]) close += rest_[close] == '\\' ? 2 : 1;
    if (close >= rest_.size()) reject("a string");
    const std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool peek(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }
  bool accept(std::string_view token) {
    if (!peek(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) reject(in_quotes(token));
  }
  [[noreturn]] void reject(std::string_view expected) const {
    fail("the header is damaged: expected {} at its byte {}", expected, length_ - rest_.size());
  }

  std::string_view rest_;
  std::size_t length_;
};

}  // namespace

NpyDtype parse_npy_dtype(std::string_view descr) {
  std::string_view code = descr;
  bool foreign_byte_order = false;
  if (!code.empty() && std::string_view("<>|=").contains(code[0])) {
    foreign_byte_order = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
    code.remove_prefix(1);
  }
  const std::string word = std::format(" {} ", code);
  for (const auto& [aliases, dtype] : kNpyDtypeAliases) {
    if (code == npy_type_code(dtype) || code == toString(dtype) ||
        (!code.contains(' ') && aliases.contains(word)))
      return {dtype, std::string(descr), foreign_byte_order};
  }
  const char kind = code.empty() ? ' ' : code[0];
  return {.descr = std::format("{} ({})", in_quotes(descr), npy_kind_name(kind))};
}

NpyHeader parse_npy_dict(std::string_view text) { return NpyDictParser(text).parse(); }

std::string format_npy_header(ScalarType dtype, IntArrayRef sizes, bool fortran_order) {
  if (dtype == kBFloat16) fail("a .npy file cannot hold bfloat16; convert with to(kFloat)");
  std::string dict =
      std::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({:n}{}), }}",
                  elementSize(dtype) == 1 ? '|' : kNativeOrder, npy_type_code(dtype),
                  fortran_order ? "True" : "False", sizes, sizes.size() == 1 ? "," : "");
  // Version 1.0: its 16-bit length is enough for any rank. The data starts on a multiple of 64.
  const std::size_t unpadded = kNpyMagic.size() + 4 + dict.size() + 1;
  dict.append(-unpadded % 64, ' ').push_back('\n');
  std::string header(kNpyMagic);
  header +=
      {'\1', '\0', static_cast<char>(dict.size() % 256), static_cast<char>(dict.size() / 256)};
  return header + dict;
}

}  // namespace tenon::io
