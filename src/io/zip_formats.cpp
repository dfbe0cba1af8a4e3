#include "zip_formats.h"

#include "checkpoint.h"
#include "crc32.h"
#include "element_stream.h"
#include "npy.h"
#include "zip_archive.h"

namespace tenon::io {

#ifdef TENON_WITH_LIBZIP

namespace {

using SharedZip = std::shared_ptr<ZipReader>;

/// Returns the block of `member` without its first `start` bytes.
Block make_member_block(const SharedZip& zip, const ZipReader::Member& member,
                        std::uint64_t start) {
  Block block{.bytes = member.bytes - start};
  if (member.is_compressed) {
    block.stream = [zip, member, start](Span span, void* destination) {
      zip->read(member, {start + span.first, start + span.last}, destination);
    };
    return block;
  }
  const std::uint64_t offset = zip->offset_of(member);
  block.offset = offset + start;
  block.checksum = {{offset, offset + member.bytes}, member.crc};
  return block;
}

Catalog read_npz(const SharedZip& zip) {
  Catalog catalog;
  bool has_array = false;
  for (const auto& [name, member] : zip->members()) {
    // macOS adds these when a folder is zipped by hand.
    if (name.starts_with("__MACOSX/") && name.contains("/._")) continue;
    if (!name.ends_with(".npy")) {
      catalog.add(name, make_refused_entry("not a .npy array"));
      continue;
    }
    NpyArray array =
        in_context(in_quotes(name), [&] { return NpyArray(zip->open(member), member.bytes); });
    Block block = make_member_block(zip, member, array.block.offset);
    block.foreign_byte_order = array.block.foreign_byte_order;
    block.allows_mapping = false;
    array.entry.block = std::make_shared<Block>(std::move(block));
    catalog.add(name.substr(0, name.size() - 4), array.entry);
    has_array = true;
  }
  if (!has_array && !catalog.entries.empty())
    fail("it is a zip archive, but not an .npz or a PyTorch file: it has the member {}",
         in_quotes(catalog.entries.begin()->first));
  return catalog;
}

/// The zip format of `torch.save` and libtorch. The pickle `NAME.pkl` has its storages in `NAME/`.
/// A writer that was told not to compute CRCs records each as 0.
class PyTorchArchive {
 public:
  /// Every member's name starts with `root`.
  PyTorchArchive(SharedZip zip, std::string root, std::uint64_t file_bytes)
      : zip_(std::move(zip)), root_(std::move(root)), file_bytes_(file_bytes) {}

  Catalog read_catalog(bool records_skipped) const {
    const bool is_big_endian = has_member("byteorder") && read_text("byteorder") == "big";
    CheckpointReader reader(records_skipped);
    // TorchScript keeps the tensors that are not attributes in the other two pickles.
    for (const std::string name : {"data", "constants", "traced_inputs"}) {
      const std::string directory = name + '/';
      if (name != "data" && !has_directory(directory)) continue;
      std::map<std::string, std::shared_ptr<Block>> blocks;
      const auto find_storage = [&](const std::string& key) {
        std::shared_ptr<Block>& block = blocks[key];
        if (block) return block;
        const ZipReader::Member& member = get_member(directory + key);
        block = std::make_shared<Block>(make_member_block(zip_, member, 0));
        block->foreign_byte_order = is_big_endian;
        if (member.crc == 0) block->checksum.reset();
        return block;
      };
      reader.add_pickle(Pickle(read_text(name + ".pkl")), name == "data" ? "" : name, file_bytes_,
                        find_storage);
    }
    Catalog catalog = std::move(reader).make_catalog();
    const std::string extra_directory = root_ + "extra/";
    for (const auto& [name, member] : zip_->members()) {
      if (records_skipped && name.starts_with(extra_directory))
        catalog.skipped[name.substr(root_.size())] = "file";
    }
    return catalog;
  }

 private:
  bool has_member(const std::string& name) const { return zip_->members().contains(root_ + name); }
  bool has_directory(const std::string& name) const {
    const auto found = zip_->members().lower_bound(root_ + name);
    return found != zip_->members().end() && found->first.starts_with(root_ + name);
  }
  const ZipReader::Member& get_member(const std::string& name) const {
    const auto found = zip_->members().find(root_ + name);
    if (found == zip_->members().end()) fail("the member {} is missing", in_quotes(root_ + name));
    return found->second;
  }

  std::string read_text(const std::string& name) const {
    const ZipReader::Member& member = get_member(name);
    check_header_bytes(name.c_str(), member.bytes);
    if (member.bytes > 16 * file_bytes_) fail("{} inflates to more than 16 times the file", name);
    std::string text(member.bytes, '\0');
    zip_->open(member, false)(text.data(), text.size());
    if (member.crc != 0 && update_crc32(0, text) != member.crc)
      fail("{} is damaged: its CRC does not match", name);
    return text;
  }

  SharedZip zip_;
  std::string root_;
  std::uint64_t file_bytes_;
};

}  // namespace

Catalog read_zip_format(const InputFile& file, bool records_skipped) {
  const auto zip = std::make_shared<ZipReader>(file);
  for (const auto& [name, member] : zip->members()) {
    const std::size_t root_length = name.find('/') + 1;
    if (name.substr(root_length) == "data.pkl")
      return PyTorchArchive(zip, name.substr(0, root_length), file.size())
          .read_catalog(records_skipped);
  }
  return read_npz(zip);
}

void write_npz(AtomicFile& file, const TensorsByName& tensors, bool compress) {
  std::vector<ZipContents> members;
  for (const auto& [name, tensor] : tensors) {
    const NpyContents contents =
        in_context(in_quotes(name), [&, tensor = tensor] { return NpyContents(tensor); });
    members.push_back({name + ".npy", contents.header.size() + tensor.nbytes(),
                       [header = contents.header, elements = ElementStream(contents.elements),
                        is_first = true]() mutable {
                         return std::exchange(is_first, false) ? std::string_view(header)
                                                               : elements.next();
                       }});
  }
  write_zip(file, members, compress);
}

#else

constexpr const char* kLacksLibzip =
    "a zip archive (.npz or .pt) needs libzip, and Tenon was built without it; set "
    "TENON_WITH_LIBZIP";

Catalog read_zip_format(const InputFile& /*file*/, bool /*records_skipped*/) { fail(kLacksLibzip); }
void write_npz(AtomicFile& /*file*/, const TensorsByName& /*tensors*/, bool /*compress*/) {
  fail(kLacksLibzip);
}

#endif

}  // namespace tenon::io
