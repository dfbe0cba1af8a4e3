#include "shard_index.h"

#include <filesystem>

#include "json.h"

namespace tenon::io {

std::map<std::string, std::string> read_shard_index(const InputFile& file) {
  check_header_bytes("the index", file.size());
  std::optional<std::map<std::string, std::string>> shards;
  visit_json(
      "the index", file.text(0, file.size()),
      [&](ArrayRef<std::string> path, const JsonValue& value) {
        if (path.empty() || path[0] != "weight_map") return;
        if (value.kind != (path.size() == 1 ? JsonValue::Kind::Object : JsonValue::Kind::String))
          fail("the index's weight_map does not map names to files");
        if (!shards) {
          shards.emplace();
          return;
        }
        const std::filesystem::path shard = std::filesystem::path(value.text).lexically_normal();
        if (shard.empty() || shard.is_absolute() || *shard.begin() == "..")
          fail("the shard {} is not within the index's folder", in_quotes(value.text));
        (*shards)[path[1]] = shard;
      });
  if (!shards) fail("it is JSON, but not a checkpoint's index, which has a weight_map");
  return *shards;
}

}  // namespace tenon::io
