#include "torch_storage.h"

namespace tenon::io {

namespace {

/// By the class name without "Storage". Only libtorch writes the three that start with "UInt".
constexpr std::pair<std::string_view, ScalarType> kTorchStorageDtypes[] = {
    {"Bool", kBool},
    {"Byte", kByte},
    {"Char", kChar},
    {"Short", kShort},
    {"Int", kInt},
    {"Long", kLong},
    {"UInt16", kUInt16},
    {"UInt32", kUInt32},
    {"UInt64", kUInt64},
    {"Half", kHalf},
    {"BFloat16", kBFloat16},
    {"Float", kFloat},
    {"Double", kDouble},
    {"ComplexFloat", kComplexFloat},
    {"ComplexDouble", kComplexDouble},
    {"QInt8", kChar},
    {"QUInt8", kByte},
    {"QInt32", kInt},
    {"QUInt4x2", kByte},
    {"QUInt2x4", kByte},
    {"Untyped", kByte},
    {"_Untyped", kByte}};

}  // namespace

ScalarType find_torch_dtype(std::string_view global) {
  constexpr std::string_view kSuffix = "Storage";
  if (!global.starts_with("torch.")) return ScalarType::Undefined;
  std::string_view name = global.substr(global.rfind('.') + 1);
  const bool is_storage = name.ends_with(kSuffix);
  if (is_storage) name.remove_suffix(kSuffix.size());
  for (const auto& [storage_name, dtype] : kTorchStorageDtypes) {
    if (is_storage ? name == storage_name : name == toString(dtype)) return dtype;
  }
  return ScalarType::Undefined;
}

bool is_storage_reference(const Pickle& pickle, const PickleObject& object) {
  if (object.kind != PickleObject::Kind::Persistent) return false;
  const std::vector<PickleRef>& id = pickle[object.arguments].items;
  return id.empty() || pickle[id[0]].text != "module";
}

StorageReference::StorageReference(const Pickle& pickle, const PickleObject& object) {
  if (object.kind != PickleObject::Kind::Persistent) fail_pickle_structure();
  // "storage", its class, its key, its device and its length.
  const std::vector<PickleRef>& id = pickle.get_items(object.arguments, 5);
  type = pickle.get(id[1], PickleObject::Kind::Global).text;
  key = pickle.get(id[2], PickleObject::Kind::String).text;
  element_count = pickle.get_integer(id[4]);
  if (id.size() > 5 && id[5] != Pickle::kNone) {
    // A view of the storage: a key of its own, an offset and a length.
    const std::vector<PickleRef>& view = pickle.get_items(id[5], 3);
    offset = pickle.get_integer(view[1]);
    element_count = pickle.get_integer(view[2]);
  }
  constexpr std::size_t kMaxKeyLength = 256;
  if (offset < 0 || key.size() > kMaxKeyLength) fail_pickle_structure();
}

}  // namespace tenon::io
