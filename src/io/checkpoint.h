#pragma once

#include "torch_storage.h"

namespace tenon::io {

/// Collects the tensors in the pickles of a PyTorch file, and names each by its path through the
/// containers and objects that hold it.
class CheckpointReader {
 public:
  /// The catalog has `skipped` only if `records_skipped`.
  explicit CheckpointReader(bool records_skipped) : records_skipped_(records_skipped) {}

  /// A non-empty `prefix` is the first component of each name. `file_bytes` bounds the work.
  void add_pickle(const Pickle& pickle, const std::string& prefix, std::uint64_t file_bytes,
                  const FindStorage& find_storage);

  /// Tensors that have the same name get the suffixes "#1", "#2" and so on, in the file's order.
  Catalog make_catalog() &&;

 private:
  class Traversal;

  bool records_skipped_;
  std::multimap<std::string, Entry> entries_;
  std::map<std::string, std::string> skipped_;
};

}  // namespace tenon::io
