#include <tenon/io/file.h>

#include <filesystem>
#include <ranges>

#include "legacy_checkpoint.h"
#include "loader.h"
#include "npy.h"
#include "npy_header.h"
#include "safetensors.h"
#include "shard_index.h"
#include "zip_formats.h"

namespace tenon {

namespace {

enum class FileFormat : std::uint8_t { Npy, Zip, LegacyCheckpoint, Safetensors, ShardIndex };

FileFormat format_of(const io::InputFile& file) {
  using namespace std::string_view_literals;
  const std::string start = file.text(0, std::min<std::uint64_t>(file.size(), 512));
  if (start.empty()) fail("the file is empty");
  if (start.starts_with(io::kNpyMagic) || io::kNpyMagic.starts_with(start)) return FileFormat::Npy;
  if (io::is_legacy_checkpoint(start)) return FileFormat::LegacyCheckpoint;
  // A header's length has four high bytes of zero.
  const bool has_length = start.size() > 8 && start.substr(4, 4) == "\0\0\0\0"sv;
  if (has_length && start[8] == '{') return FileFormat::Safetensors;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::Zip;
  if (start.size() > 262 && start.substr(257, 5) == "ustar")
    fail(
        "it is a tar archive; extract it, or, if it is from PyTorch 0.1, load it with "
        "torch.load(path, weights_only=False) and save it again");
  if (has_length) return FileFormat::Safetensors;
  const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first != std::string::npos && start[first] == '{') return FileFormat::ShardIndex;
  if (start.starts_with("version https://git-lfs"))
    fail("it is a Git LFS pointer, not the file itself; fetch that with git lfs pull");
  if (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5)
    fail(
        "it is a bare pickle, from pickle.dump and not torch.save; load it in Python, and save it "
        "again with torch.save");
  if (start.size() <= 8) fail("the file is cut short, or is not a file of tensors");
  fail("it is not a .npy, .npz, safetensors or PyTorch file, or the index of a checkpoint");
}

/// Keeps only the items with these names, all of which must be there.
template <class Value>
void keep_named(std::map<std::string, Value>& items, const std::vector<std::string>& names) {
  std::map<std::string, Value> kept;
  for (const std::string& name : names) {
    const auto found = items.find(name);
    if (found == items.end()) {
      const auto known = std::views::keys(items);
      fail("it has {}", detail::describe_missing_name(name, {known.begin(), known.end()}));
    }
    kept.insert(*found);
  }
  items = std::move(kept);
}

/// Opens the files that hold the chosen tensors, one at a time.
class FileVisit {
 public:
  using Names = std::optional<std::vector<std::string>>;
  using Visitor = std::function<void(const io::InputFile& file, const io::Catalog& chosen)>;

  struct Options {
    /// Throws before `visit` unless exactly one tensor is chosen.
    bool requires_one = false;
    /// Fills `Catalog::skipped`.
    bool records_skipped = false;
  };

  static void run(const std::string& path, const Names& names, Options options,
                  const Visitor& visit) {
    io::check_path("load", path);
    io::in_context("load: " + path, [&] { FileVisit{options, visit}.open(path, names, false); });
  }

  Options options;
  const Visitor& visit;

 private:
  template <class Value>
  void choose(std::map<std::string, Value>& items, const Names& names) const {
    if (names) keep_named(items, *names);
    if (options.requires_one && items.size() != 1)
      fail("it has {} tensors, not one; use load_tensors, or give one name", items.size());
  }

  io::Catalog read_catalog(const io::InputFile& file, FileFormat format) const {
    if (format == FileFormat::Npy) return io::read_npy(file);
    if (format == FileFormat::Safetensors) return io::read_safetensors(file);
    if (format == FileFormat::Zip) return io::read_zip_format(file, options.records_skipped);
    return io::read_legacy_checkpoint(file, options.records_skipped);
  }

  void open(const std::filesystem::path& path, const Names& names, bool is_shard) const {
    const io::InputFile file(path);
    const FileFormat format = format_of(file);
    if (format != FileFormat::ShardIndex) {
      io::Catalog catalog = read_catalog(file, format);
      if (is_shard && options.records_skipped) {
        for (const auto& [name, entry] : catalog.entries)
          catalog.skipped[name] = "a tensor that the index omits";
      }
      choose(catalog.entries, names);
      return visit(file, catalog);
    }
    if (is_shard) fail("it is another index");
    std::map<std::string, std::string> shards = io::read_shard_index(file);
    choose(shards, names);
    std::map<std::string, std::vector<std::string>> names_by_shard;
    for (const auto& [name, shard] : shards) names_by_shard[shard].push_back(name);
    for (const auto& item : names_by_shard) {
      io::in_context("the shard " + io::in_quotes(item.first), [&] {
        io::check_path("its name", item.first);
        open(path.parent_path() / item.first, item.second, true);
      });
    }
  }
};

TensorMap load_chosen(const std::string& path, const LoadOptions& options, bool requires_one) {
  TensorMap tensors;
  FileVisit::run(path, options.names, {.requires_one = requires_one},
                 [&](const io::InputFile& file, const io::Catalog& chosen) {
                   tensors.merge(io::load_entries(file, chosen.entries, options));
                 });
  return tensors;
}

}  // namespace

TensorMap load_tensors(const std::string& path, const LoadOptions& options) {
  return load_chosen(path, options, false);
}

Tensor load(const std::string& path, const LoadOptions& options) {
  return load_chosen(path, options, true).begin()->second;
}

FileListing list_tensors(const std::string& path) {
  FileListing listing;
  FileVisit::run(path, std::nullopt, {}, [&](const io::InputFile&, const io::Catalog& catalog) {
    for (const auto& [name, entry] : catalog.entries)
      (listing.tensors[name] = entry.info).dtype = entry.converted_dtype.value_or(entry.info.dtype);
    listing.metadata.insert(catalog.metadata.begin(), catalog.metadata.end());
  });
  return listing;
}

std::map<std::string, std::string> list_skipped_values(const std::string& path) {
  std::map<std::string, std::string> skipped;
  std::vector<std::string> loaded_names;
  FileVisit::run(path, std::nullopt, {.records_skipped = true},
                 [&](const io::InputFile&, const io::Catalog& catalog) {
                   skipped.insert(catalog.skipped.begin(), catalog.skipped.end());
                   for (const auto& [name, entry] : catalog.entries) loaded_names.push_back(name);
                 });
  for (const std::string& name : loaded_names) skipped.erase(name);
  return skipped;
}

}  // namespace tenon
