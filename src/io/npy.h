#pragma once

#include "atomic_file.h"
#include "catalog.h"

namespace tenon::io {

/// An array as `.npy` stores it.
struct NpyArray {
  /// Reads the header from the start of a stream of `size` bytes.
  NpyArray(const ReadNext& read, std::uint64_t size);

  /// Its block is not set.
  Entry entry;
  /// Counted from the start of the stream.
  Block block;
};

/// What to write for a tensor: the header, and then the elements in row-major order.
struct NpyContents {
  explicit NpyContents(const Tensor& tensor);

  std::string header;
  Tensor elements;
};

Catalog read_npy(const InputFile& file);
void write_npy(AtomicFile& file, const Tensor& tensor);

}  // namespace tenon::io
