#include "legacy_checkpoint.h"

#include "checkpoint.h"

namespace tenon::io {

namespace {

using LegacyBlocks = std::map<std::string_view, std::shared_ptr<const Block>>;

/// Returns the blocks of the storages that `keys` lists, the first of which starts at `offset`. The
/// keys of the result refer to `keys`.
LegacyBlocks locate_legacy_storages(const InputFile& file, std::uint64_t offset,
                                    const Pickle& contents, const Pickle& keys) {
  // The first reference to a storage gives the unit of its element count.
  std::map<std::string_view, std::string_view> types;
  for (const PickleObject& object : contents.objects) {
    if (!is_storage_reference(contents, object)) continue;
    const StorageReference storage(contents, object);
    types.try_emplace(storage.key, storage.type);
  }
  LegacyBlocks blocks;
  for (const PickleRef item : keys.get_items(keys.root)) {
    const std::string& key = keys.get(item, PickleObject::Kind::String).text;
    const auto type = types.find(key);
    if (type == types.end()) fail("the storage {} is not in the pickle", in_quotes(key));
    const ScalarType dtype = find_torch_dtype(type->second);
    if (dtype == ScalarType::Undefined)
      fail("the element size of {} is unknown", in_quotes(type->second));
    const std::uint64_t element_count = little_endian(file.text(offset, 8).data(), 8);
    offset += 8;
    if (element_count > (file.size() - offset) / elementSize(dtype))
      fail("the file is cut short, within the storage {}", in_quotes(key));
    const std::uint64_t byte_count = element_count * elementSize(dtype);
    if (!blocks.emplace(key, std::make_shared<Block>(offset, byte_count)).second)
      fail("two storages have the key {}", in_quotes(key));
    offset += byte_count;
  }
  return blocks;
}

}  // namespace

bool is_legacy_checkpoint(std::string_view start) {
  constexpr std::string_view kPickledMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  // It follows the protocol number and, from protocol 4, a frame header.
  const std::size_t offset = start.find(kPickledMagic);
  return start.starts_with('\x80') && (offset == 2 || offset == 11);
}

Catalog read_legacy_checkpoint(const InputFile& file, bool records_skipped) {
  std::uint64_t offset = 0;
  const auto read_pickle = [&] {
    Pickle pickle(file, offset);
    offset += pickle.byte_count;
    return pickle;
  };
  read_pickle();
  constexpr std::int64_t kVersion = 1001;
  if (const Pickle version = read_pickle(); version[version.root].number != kVersion)
    fail("its format version is {}, not {}", version[version.root].number, kVersion);
  read_pickle();
  const Pickle contents = read_pickle();
  const Pickle keys = read_pickle();
  const LegacyBlocks blocks = locate_legacy_storages(file, offset, contents, keys);

  CheckpointReader reader(records_skipped);
  reader.add_pickle(contents, "", file.size(), [&](const std::string& key) {
    const auto found = blocks.find(key);
    if (found == blocks.end()) fail("the storage {} is missing", in_quotes(key));
    return found->second;
  });
  return std::move(reader).make_catalog();
}

}  // namespace tenon::io
