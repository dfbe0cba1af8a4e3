#pragma once

// The formats that are zip archives. In a build without libzip, they throw.

#include "atomic_file.h"
#include "catalog.h"

namespace tenon::io {

/// An `.npz` or a `.pt`. The catalog refers to `file`, and has `skipped` only if `records_skipped`.
Catalog read_zip_format(const InputFile& file, bool records_skipped);
void write_npz(AtomicFile& file, const TensorsByName& tensors, bool compress);

}  // namespace tenon::io
