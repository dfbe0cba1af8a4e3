#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace examples {

/// GPT-2's byte-level byte-pair encoding.
class Tokenizer {
 public:
  /// Reads `vocab.json` and `merges.txt`.
  explicit Tokenizer(const std::string& folder);

  /// `text` is UTF-8. "<|endoftext|>" in it is one token.
  std::vector<std::int64_t> encode(std::string_view text) const;

  /// May start or end within a UTF-8 character.
  const std::string& bytes_of(std::int64_t token) const;

 private:
  struct Merge {
    std::size_t rank;
    std::int64_t token;
  };

  std::int64_t token_of(const std::string& bytes) const;
  std::vector<std::int64_t> encode_word(std::string_view word) const;

  std::vector<std::string> bytes_;
  std::unordered_map<std::string, std::int64_t> tokens_;
  std::map<std::pair<std::int64_t, std::int64_t>, Merge> merges_;
};

/// Removes and returns all of `bytes` but an unfinished UTF-8 character at its end.
std::string take_whole_characters(std::string& bytes);

}  // namespace examples
