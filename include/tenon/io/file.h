#pragma once

// Tensors in files: NumPy's `.npy` and `.npz`, safetensors, PyTorch's `.pt` and `.bin`, and the
// index of a sharded checkpoint. Reading goes by a file's content, and runs nothing from it.

#include <map>
#include <string>
#include <vector>

#include "../core/tensor.h"
#include "name_map.h"

namespace tenon {

using TensorMap = NameMap<Tensor>;
using Metadata = std::map<std::string, std::string>;

struct LoadOptions {
  /// Only these tensors, if given. Other data is read only to verify a CRC that covers theirs.
  std::optional<std::vector<std::string>> names = std::nullopt;
  /// Maps the file instead of reading it. Writes to a tensor stay in the process. The file must not
  /// be changed in place while a tensor lives, though a save may replace it. Data that is
  /// unaligned, bool, in the other byte order or in an `.npz` is still read. The CRCs of mapped
  /// data are not verified.
  bool memory_map = false;
};

/// By default the tensors own their memory. Those that a `.pt` file stores together share it. A
/// tensor that the file does not name is called "tensor".
TensorMap load_tensors(const std::string& path, const LoadOptions& options = {});
/// For a file, or a choice of names, with exactly one tensor.
Tensor load(const std::string& path, const LoadOptions& options = {});

struct TensorInfo {
  /// `Undefined` if Tenon lacks it, so that the tensor cannot be loaded.
  ScalarType dtype = ScalarType::Undefined;
  /// What the file calls the dtype, or a description of what cannot be loaded.
  std::string stored_dtype;
  std::vector<std::int64_t> sizes;
};

struct FileListing {
  NameMap<TensorInfo> tensors;
  /// Only safetensors files have any.
  Metadata metadata;
};

/// Reads no tensor's data.
FileListing list_tensors(const std::string& path);
/// The type of each value that `load_tensors` does not return, by name: the numbers, strings and
/// objects without tensors in a PyTorch file, and the tensors in a shard that its index omits.
std::map<std::string, std::string> list_skipped_values(const std::string& path);

struct SaveOptions {
  /// For safetensors only.
  Metadata metadata = {};
  /// For `.npz` only: deflate, as `np.savez_compressed` does.
  bool compress = false;
};

/// `path` ends in ".safetensors" or ".npz". A file already there is replaced atomically: after any
/// failure it is still whole. Its access rights are kept, and the call returns once the new file is
/// on disk. The same bits always give the same safetensors file.
void save_tensors(const std::string& path, const std::map<std::string, Tensor>& tensors,
                  const SaveOptions& options = {});
/// The same for one tensor. With any other ending, except ".pt" and ".pth", it writes `.npy` at
/// exactly `path`.
void save(const std::string& path, const Tensor& tensor);

}  // namespace tenon
