// The libFuzzer target of the parser that TENON_FUZZ names. Only an Error may come out of one.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "../../src/io/checkpoint.h"
#include "../../src/io/legacy_checkpoint.h"
#include "../../src/io/loader.h"
#include "../../src/io/npy.h"
#include "../../src/io/safetensors.h"
#include "../../src/io/shard_index.h"
#include "../../src/io/zip_formats.h"

namespace tenon::io {
namespace {

Catalog read_catalog(std::string_view parser, std::string_view bytes, const InputFile& file) {
  const bool records_skipped = bytes.size() % 3 == 0;
  if (parser == "npy") return read_npy(file);
  if (parser == "safetensors") return read_safetensors(file);
  if (parser == "zip") return read_zip_format(file, records_skipped);
  if (parser == "legacy") return read_legacy_checkpoint(file, records_skipped);
  // A pickle's own bytes stand in for every storage.
  const std::shared_ptr<const Block> whole = std::make_shared<Block>(0, bytes.size());
  CheckpointReader reader(records_skipped);
  reader.add_pickle(Pickle(bytes), "", bytes.size(),
                    [&](const std::string&) -> const auto& { return whole; });
  return std::move(reader).make_catalog();
}

void parse(std::string_view parser, std::string_view bytes, const InputFile& file) {
  if (parser == "index") {
    read_shard_index(file);
    return;
  }
  Catalog catalog = read_catalog(parser, bytes, file);
  LoadOptions options{.memory_map = bytes.size() % 2 == 0};
  if (bytes.size() % 5 != 0) {
    // As a caller does who names the tensors that can be loaded.
    std::erase_if(catalog.entries,
                  [](const auto& item) { return item.second.info.dtype == ScalarType::Undefined; });
    options.names.emplace();
  }
  load_entries(file, catalog.entries, options);
}

}  // namespace
}  // namespace tenon::io

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("TENON_FUZZ");
  static const int descriptor = memfd_create("input", 0);
  if (parser == nullptr || ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) < 0)
    std::abort();
  try {
    tenon::io::parse(parser, {reinterpret_cast<const char*>(data), size},
                     tenon::io::InputFile("/proc/self/fd/" + std::to_string(descriptor)));
  } catch (const tenon::Error&) {
    return 0;
  }
  return 0;
}
