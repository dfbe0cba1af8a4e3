#pragma once

#include "catalog.h"

namespace tenon::io {

/// The file of each tensor in a sharded checkpoint, relative to the folder of its index.
std::map<std::string, std::string> read_shard_index(const InputFile& file);

}  // namespace tenon::io
