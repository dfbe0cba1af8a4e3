#pragma once

// The format of `torch.save` before PyTorch 1.6. It is five pickles: a magic number, a version, a
// description of the system, the saved object, and a list of storage keys. Each of those storages
// follows, as a 64-bit element count and little-endian elements.

#include "catalog.h"

namespace tenon::io {

/// `start` is the first bytes of a file.
bool is_legacy_checkpoint(std::string_view start);

/// The catalog has `skipped` only if `records_skipped`.
Catalog read_legacy_checkpoint(const InputFile& file, bool records_skipped);

}  // namespace tenon::io
