#include <tenon/io/file.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "npy.h"
#include "safetensors.h"
#include "zip_formats.h"

namespace tenon {

namespace {

/// In lower case.
std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

void check_savable(const std::string& what, const Tensor& tensor) {
  if (!tensor.defined()) fail("{} is undefined", what);
  if (tensor.is_meta()) fail("{} is a meta tensor, which has no data", what);
}

void save_atomically(const std::string& path, const std::function<void(io::AtomicFile&)>& write) {
  io::check_path("save", path);
  io::in_context("save: " + path, [&] {
    io::AtomicFile file(path);
    write(file);
    file.commit();
  });
}

}  // namespace

void save_tensors(const std::string& path, const std::map<std::string, Tensor>& tensors,
                  const SaveOptions& options) {
  save_atomically(path, [&](io::AtomicFile& file) {
    for (const auto& [name, tensor] : tensors) check_savable(io::in_quotes(name), tensor);
    const std::string extension = extension_of(path);
    if (extension == ".safetensors") {
      if (options.compress) fail("safetensors cannot be compressed; use .npz");
      return io::write_safetensors(file, tensors, options.metadata);
    }
    if (extension != ".npz")
      fail("the name must end in .safetensors or .npz, which says what to write");
    if (!options.metadata.empty()) fail("an .npz file cannot hold metadata; use .safetensors");
    io::write_npz(file, tensors, options.compress);
  });
}

void save(const std::string& path, const Tensor& tensor) {
  const std::string extension = extension_of(path);
  if (extension == ".safetensors" || extension == ".npz")
    return save_tensors(path, {{io::kUnnamed, tensor}});
  save_atomically(path, [&](io::AtomicFile& file) {
    if (extension == ".pt" || extension == ".pth")
      fail("Tenon only reads PyTorch's format; use .npy or .safetensors");
    check_savable("the tensor", tensor);
    io::write_npy(file, tensor);
  });
}

}  // namespace tenon
