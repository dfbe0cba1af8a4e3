#pragma once

#include "catalog.h"

namespace tenon::io {

/// Reads the `chosen` entries of a catalog of `file`. Those whose data overlaps share memory. So do
/// all of one block, unless `options` names them, since then nothing between them is to be read.
TensorMap load_entries(const InputFile& file, const std::map<std::string, Entry>& chosen,
                       const LoadOptions& options);

}  // namespace tenon::io
