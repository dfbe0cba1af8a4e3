#pragma once

// Reads the small files that come with a model.

#include <tenon/base/error.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>

namespace examples {

inline std::string read_file(const std::string& path) {
  if (std::filesystem::is_directory(path)) tenon::fail("{} is a folder, not a file", path);
  std::ifstream file(path, std::ios::binary);
  if (!file) tenon::fail("cannot open {}: {}", path, std::strerror(errno));
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Gives `extract(json)`. A syntax error, or a missing or mistyped field, names the file.
template <class Extract>
auto read_json(const std::string& path, const Extract& extract) {
  try {
    return extract(nlohmann::json::parse(read_file(path)));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    tenon::fail("{}: {}", path, message.substr(message.find(' ') + 1));
  }
}

}  // namespace examples
