#pragma once

// The storages and dtypes that PyTorch's pickles refer to.

#include "catalog.h"
#include "pickle.h"

namespace tenon::io {

/// The block that holds the storage with this key. Throws if there is none.
using FindStorage = std::function<std::shared_ptr<const Block>(const std::string& key)>;

/// Returns the dtype of a global that is a dtype or a storage class, such as "torch.float32" or
/// "torch.FloatStorage". A quantized storage has its integer dtype. `Undefined` if Tenon lacks it.
ScalarType find_torch_dtype(std::string_view global);

/// True for a persistent id, except the ids of module classes in the legacy format.
bool is_storage_reference(const Pickle& pickle, const PickleObject& object);

/// The persistent id of a storage.
struct StorageReference {
  /// Throws unless `object` is one.
  StorageReference(const Pickle& pickle, const PickleObject& object);

  /// The name of the storage class.
  std::string_view type;
  std::string_view key;
  /// The range of the storage that is referred to, in elements. In the legacy format it may be a
  /// part.
  std::int64_t offset = 0;
  std::int64_t element_count = 0;
};

}  // namespace tenon::io
