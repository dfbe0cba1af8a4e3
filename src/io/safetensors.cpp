#include "safetensors.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "element_stream.h"
#include "json.h"

namespace tenon::io {

namespace {

constexpr std::string_view kMetadataKey = "__metadata__";

/// In the order of `ScalarType`. The format has no complex128.
constexpr std::string_view kSafetensorsDtypes[] = {"BOOL", "U8",  "U16", "U32", "U64",
                                                   "I8",   "I16", "I32", "I64", "F16",
                                                   "BF16", "F32", "F64", "C64"};

std::string joined(ArrayRef<std::string> parts, char separator) {
  return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

struct SafetensorsRecord {
  std::optional<std::string> dtype;
  std::optional<std::vector<std::int64_t>> shape;
  std::optional<std::vector<std::int64_t>> data_offsets;
};

struct SafetensorsHeader {
  void take(ArrayRef<std::string> path, const JsonValue& value) {
    using enum JsonValue::Kind;
    const auto expect = [&](JsonValue::Kind kind, const char* description) {
      if (value.kind != kind)
        fail("the header is damaged: expected {} at {}", description, in_quotes(joined(path, '/')));
    };
    if (path.empty()) return expect(Object, "an object");
    if (path[0] == kMetadataKey) {
      if (path.size() == 1) return value.kind == Null ? void() : expect(Object, "an object");
      expect(String, "a string");
      metadata[path[1]] = value.text;
      return;
    }
    SafetensorsRecord& record = records[path[0]];
    if (path.size() == 1) return expect(Object, "an object");
    if (path[1] == "dtype") {
      expect(String, "a string");
      record.dtype = value.text;
    } else if (path[1] == "shape" || path[1] == "data_offsets") {
      auto& list = path[1] == "shape" ? record.shape : record.data_offsets;
      if (!list) {
        expect(Array, "a list");
        list.emplace();
        return;
      }
      expect(Count, "a whole number that is not negative");
      if (list->size() == kMaxRank) detail::fail_rank(kMaxRank + 1);
      list->push_back(value.count);
    }
  }

  std::map<std::string, SafetensorsRecord> records;
  Metadata metadata;
};

/// The tensors' data must fill the rest of the file exactly.
void check_tiling(const Catalog& catalog, std::uint64_t start, std::uint64_t end) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> runs;
  runs.reserve(catalog.entries.size());
  for (const auto& [name, entry] : catalog.entries)
    runs.emplace_back(entry.block->offset, entry.block->bytes, name);
  std::sort(runs.begin(), runs.end());
  for (const auto& [offset, bytes, name] : runs) {
    if (offset < start) fail("the data of {} overlaps another tensor's", in_quotes(name));
    if (offset > start) fail("there is a hole before the data of {}", in_quotes(name));
    if (bytes > end - start) fail("the file is cut short, within the data of {}", in_quotes(name));
    start += bytes;
  }
  if (start != end) fail("{} bytes follow the last tensor's data", end - start);
}

}  // namespace

Catalog read_safetensors(const InputFile& file) {
  unsigned char prefix[8];
  file.read(0, prefix, sizeof prefix);
  const std::uint64_t length = little_endian(prefix, sizeof prefix);
  check_header_bytes("the header", length);
  SafetensorsHeader header;
  visit_json("the header", file.text(sizeof prefix, length),
             [&](ArrayRef<std::string> path, const JsonValue& value) { header.take(path, value); });

  Catalog catalog{{}, std::move(header.metadata)};
  const std::uint64_t start = sizeof prefix + length;
  for (auto& [name, record] : header.records) {
    const auto& [code, shape, offsets] = record;
    if (!code || !shape || !offsets || offsets->size() != 2 || offsets->front() > offsets->back())
      fail("the header is damaged: {} needs a dtype, a shape and two data offsets in order",
           in_quotes(name));
    const auto* found = std::ranges::find(kSafetensorsDtypes, *code);
    const bool is_known = found != std::end(kSafetensorsDtypes);
    const ScalarType dtype =
        is_known ? static_cast<ScalarType>(found - kSafetensorsDtypes) : ScalarType::Undefined;
    const std::uint64_t bytes = offsets->back() - offsets->front();
    if (is_known && detail::checked_numel(*shape, dtype) * elementSize(dtype) != bytes)
      fail("{} is {} {}, but its data has {} bytes", in_quotes(name), dtype, IntArrayRef(*shape),
           bytes);
    Entry entry;
    entry.info = {dtype, is_known ? *code : in_quotes(*code), *shape};
    entry.block = std::make_shared<Block>(Block{start + offsets->front(), bytes, false, {}});
    catalog.add(name, std::move(entry));
  }
  check_tiling(catalog, start, file.size());
  return catalog;
}

void write_safetensors(AtomicFile& file, const TensorsByName& tensors, const Metadata& metadata) {
  // The widest come first, so that all are aligned.
  std::vector<const TensorsByName::value_type*> order;
  for (const auto& item : tensors) order.push_back(&item);
  std::ranges::stable_sort(order, std::greater(),
                           [](auto* item) { return item->second.itemsize(); });

  std::vector<std::string> fields;
  if (!metadata.empty()) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : metadata)
      pairs.push_back(json_string(key) + ':' + json_string(value));
    fields.push_back(std::format(R"("{}":{{{}}})", kMetadataKey, joined(pairs, ',')));
  }
  std::uint64_t offset = 0;
  for (const auto* item : order) {
    const auto& [name, tensor] = *item;
    if (name == kMetadataKey) fail("safetensors reserves the name {}", in_quotes(name));
    if (index_of(tensor.dtype()) >= std::size(kSafetensorsDtypes))
      fail("safetensors cannot hold {}, the dtype of {}; use .npz", tensor.dtype(),
           in_quotes(name));
    std::string shape = std::format("{}", tensor.sizes());
    std::erase(shape, ' ');
    fields.push_back(std::format(R"({}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                                 json_string(name), kSafetensorsDtypes[index_of(tensor.dtype())],
                                 shape, offset, offset + tensor.nbytes()));
    offset += tensor.nbytes();
  }
  std::string header = std::format("{{{}}}", joined(fields, ','));
  header.append(-header.size() % 8, ' ');
  const std::uint64_t length = header.size();
  check_header_bytes("the header", length);
  static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");
  file.write(&length, sizeof length);
  file.write(header.data(), header.size());
  for (const auto* item : order) ElementStream(item->second).write_to(file);
}

}  // namespace tenon::io
