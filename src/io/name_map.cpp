#include <tenon/io/name_map.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "catalog.h"

namespace tenon {

namespace {

/// The Levenshtein distance between the last 128 bytes of each string. The bound keeps a search
/// linear in the number of names.
std::size_t compute_edit_distance(std::string_view left, std::string_view right) {
  constexpr std::size_t kMaxLength = 128;
  left.remove_prefix(left.size() - std::min(left.size(), kMaxLength));
  right.remove_prefix(right.size() - std::min(right.size(), kMaxLength));
  std::array<std::size_t, kMaxLength + 1> row;
  std::ranges::iota(row, 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < right.size(); ++j) {
      const std::size_t substitution = diagonal + (letter == right[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({substitution, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row[right.size()];
}

/// True if `name` is `part` with whole components added at one end, as "module.w" is for "w".
bool extends_name(std::string_view name, std::string_view part) {
  if (name.size() <= part.size()) return false;
  return (name.starts_with(part) && (name[part.size()] == '.' || name[part.size()] == '#')) ||
         (name.ends_with(part) && name[name.size() - part.size() - 1] == '.');
}

}  // namespace

std::string detail::describe_missing_name(std::string_view name,
                                          const std::vector<std::string_view>& names) {
  constexpr std::size_t kMaxSuggestions = 3;
  std::multimap<std::size_t, std::string_view> nearest;
  for (const std::string_view candidate : names) {
    const bool is_extension = extends_name(candidate, name) || extends_name(name, candidate);
    nearest.emplace(is_extension ? 0 : compute_edit_distance(name, candidate), candidate);
    if (nearest.size() > kMaxSuggestions) nearest.erase(std::prev(nearest.end()));
  }
  std::string message = "no tensor named " + io::in_quotes(name);
  const char* separator = nearest.size() == 1 ? "; the nearest is " : "; the nearest are ";
  for (const auto& [distance, candidate] : nearest)
    message.append(std::exchange(separator, ", ")).append(io::in_quotes(candidate));
  return message;
}

}  // namespace tenon
