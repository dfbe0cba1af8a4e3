#pragma once

#include "atomic_file.h"
#include "catalog.h"

namespace tenon::io {

Catalog read_safetensors(const InputFile& file);
void write_safetensors(AtomicFile& file, const TensorsByName& tensors, const Metadata& metadata);

}  // namespace tenon::io
