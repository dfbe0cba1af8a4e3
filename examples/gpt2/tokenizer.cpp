#include "tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <sstream>

#include "../files.h"

namespace examples {

namespace {

constexpr std::string_view kEndOfText = "<|endoftext|>";

// White space is spelt out, because PCRE2's \s also takes U+180E and Hugging Face's does not.
#define SPACE R"(\t-\r\x{85}\p{Z})"
constexpr const char* kWordPattern = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+)"
                                     "| ?[^" SPACE R"(\p{L}\p{N}]+)"
                                     "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";
#undef SPACE

/// Merges never cross from one of these pieces to the next.
std::vector<std::string_view> split_words(std::string_view text) {
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  const std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> pattern(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(kWordPattern), PCRE2_ZERO_TERMINATED, PCRE2_UTF,
                    &error, &error_offset, nullptr),
      pcre2_code_free);
  if (!pattern) tenon::fail("this PCRE2 lacks Unicode support (error {})", error);
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);

  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < text.size(); start += words.back().size()) {
    // The first match checks the encoding of the whole text, and the pattern takes any character.
    if (pcre2_match(pattern.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), start,
                    start == 0 ? 0 : PCRE2_NO_UTF_CHECK, match.get(), nullptr) < 0) {
      tenon::fail("the text is not valid UTF-8");
    }
    words.push_back(text.substr(start, pcre2_get_ovector_pointer(match.get())[1] - start));
  }
  return words;
}

/// The files write a visible Latin-1 byte as that character, and the rest as U+0100 onwards.
std::string bytes_from_symbols(std::string_view symbols) {
  static const std::string invisible = [] {
    std::string bytes;
    for (int byte = 0; byte < 256; ++byte) {
      if (byte <= 32 || (byte >= 127 && byte <= 160) || byte == 173)
        bytes += static_cast<char>(byte);
    }
    return bytes;
  }();
  std::string bytes;
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    unsigned code = static_cast<unsigned char>(symbols[i]);
    if (code >= 0x80 && i + 1 < symbols.size())
      code = (code ^ 0xC0U) << 6U | (symbols[++i] & 0x3FU);
    if (code >= 256 + invisible.size()) tenon::fail("\"{}\" is not a byte-level token", symbols);
    bytes += code < 256 ? static_cast<char>(code) : invisible[code - 256];
  }
  return bytes;
}

}  // namespace

Tokenizer::Tokenizer(const std::string& folder) {
  read_json(folder + "/vocab.json", [&](const nlohmann::json& vocabulary) {
    bytes_.resize(vocabulary.size());
    for (const auto& entry : vocabulary.items()) {
      const auto token = entry.value().get<std::size_t>();
      if (token >= bytes_.size()) tenon::fail("{}/vocab.json skips some token numbers", folder);
      bytes_[token] = bytes_from_symbols(entry.key());
      tokens_[bytes_[token]] = static_cast<std::int64_t>(token);
    }
  });

  std::istringstream lines(read_file(folder + "/merges.txt"));
  for (std::string left, right; lines >> left >> right;) {
    if (left == "#version:") {
      std::getline(lines, right);
      continue;
    }
    left = bytes_from_symbols(left);
    right = bytes_from_symbols(right);
    merges_.emplace(std::pair(token_of(left), token_of(right)),
                    Merge{merges_.size(), token_of(left + right)});
  }
}

std::vector<std::int64_t> Tokenizer::encode(std::string_view text) const {
  std::vector<std::int64_t> tokens;
  while (true) {
    const std::size_t end = text.find(kEndOfText);
    for (const std::string_view word : split_words(text.substr(0, end))) {
      for (const std::int64_t token : encode_word(word)) tokens.push_back(token);
    }
    if (end == std::string_view::npos) return tokens;
    tokens.push_back(token_of(std::string(kEndOfText)));
    text.remove_prefix(end + kEndOfText.size());
  }
}

const std::string& Tokenizer::bytes_of(std::int64_t token) const {
  if (token < 0 || token >= std::ssize(bytes_)) tenon::fail("vocab.json has no token {}", token);
  return bytes_[token];
}

std::int64_t Tokenizer::token_of(const std::string& bytes) const {
  const auto found = tokens_.find(bytes);
  if (found == tokens_.end()) tenon::fail("vocab.json has no token for \"{}\"", bytes);
  return found->second;
}

std::vector<std::int64_t> Tokenizer::encode_word(std::string_view word) const {
  std::vector<std::int64_t> parts;
  for (const char byte : word) parts.push_back(token_of({byte}));
  while (true) {
    auto best = merges_.end();
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
      const auto merge = merges_.find({parts[i], parts[i + 1]});
      if (merge == merges_.end()) continue;
      if (best == merges_.end() || merge->second.rank < best->second.rank) best = merge;
    }
    if (best == merges_.end()) return parts;

    std::vector<std::int64_t> merged;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const bool joins = i + 1 < parts.size() && std::pair(parts[i], parts[i + 1]) == best->first;
      merged.push_back(joins ? best->second.token : parts[i]);
      if (joins) ++i;
    }
    parts = std::move(merged);
  }
}

std::string take_whole_characters(std::string& bytes) {
  std::size_t held = 0;
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    // A first byte has as many leading ones as its character has bytes. Later bytes have one.
    const std::size_t ones =
        std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back]));
    if (ones == 1) continue;
    if (ones > back) held = back;
    break;
  }
  std::string whole = bytes.substr(0, bytes.size() - held);
  bytes.erase(0, whole.size());
  return whole;
}

}  // namespace examples
