#include "loader.h"

#include <tenon/ops/create.h>
#include <tenon/ops/from_blob.h>

#include <algorithm>

#include "block_reader.h"

namespace tenon::io {

namespace {

/// A span of a block that becomes one storage.
struct StoredRun {
  const Block* block;
  Span span;
  /// As in `BlockRead`. It is `kByte` if the bytes need no conversion, so that tensors of different
  /// dtypes can share them.
  ScalarType conversion_dtype;
  /// The largest element size of the users. `span.first` is a multiple of it.
  std::uint64_t alignment;
  std::vector<const std::pair<const std::string, Entry>*> users;
  Tensor bytes = {};
};

/// Of the entries that have elements. The runs of one block are adjacent.
std::vector<StoredRun> plan_runs(const std::map<std::string, Entry>& chosen, bool bridges_gaps) {
  std::vector<StoredRun> separate;
  for (const auto& item : chosen) {
    const auto& [name, entry] = item;
    const ScalarType dtype = entry.info.dtype;
    if (!entry.refusal.empty()) fail("{} {}", in_quotes(name), entry.refusal);
    if (dtype == ScalarType::Undefined)
      fail("the dtype of {} is {}, which Tenon does not have", in_quotes(name),
           entry.info.stored_dtype);
    const Span span = entry.span();
    if (span.last == 0) continue;
    const bool needs_conversion = dtype == kBool || entry.block->foreign_byte_order;
    separate.push_back(
        {entry.block.get(), span, needs_conversion ? dtype : kByte, elementSize(dtype), {&item}});
  }
  std::ranges::sort(separate, {}, [](const StoredRun& run) {
    return std::tuple(run.block->offset, reinterpret_cast<std::uintptr_t>(run.block),
                      run.conversion_dtype, run.span.first);
  });
  std::vector<StoredRun> runs;
  for (StoredRun& run : separate) {
    // A stream would be decoded again for each run.
    if (runs.empty() || runs.back().block != run.block ||
        runs.back().conversion_dtype != run.conversion_dtype ||
        (run.span.first > runs.back().span.last && !bridges_gaps && !run.block->stream)) {
      runs.push_back(std::move(run));
      continue;
    }
    StoredRun& last = runs.back();
    last.alignment = std::max(last.alignment, run.alignment);
    last.span = {last.span.first - last.span.first % last.alignment,
                 std::max(last.span.last, run.span.last)};
    last.users.push_back(run.users[0]);
  }
  return runs;
}

/// Gives each run its `bytes`.
void fetch_runs(const InputFile& file, std::vector<StoredRun>& runs, bool memory_map) {
  std::vector<BlockRead> reads;
  std::shared_ptr<std::byte> mapping;
  for (StoredRun& run : runs) {
    const Block& block = *run.block;
    const auto byte_count = static_cast<std::int64_t>(run.span.last - run.span.first);
    const std::uint64_t start = block.offset + run.span.first;
    if (memory_map && block.allows_mapping && !block.stream && run.conversion_dtype == kByte &&
        start % run.alignment == 0) {
      if (!mapping) mapping = file.map();
      run.bytes = from_blob(mapping.get() + start, {byte_count}, [mapping](void*) {}, kByte);
      continue;
    }
    run.bytes = empty({byte_count}, kByte);
    reads.push_back({&block, run.span, static_cast<std::byte*>(run.bytes.data_ptr()),
                     run.conversion_dtype, run.users[0]->first});
  }
  read_blocks(file, reads);
}

/// Returns all of `run` as a vector, with the dtype and flags of `entry` applied.
Tensor make_run_elements(const StoredRun& run, const Entry& entry) {
  const std::int64_t byte_count = run.bytes.numel();
  Tensor elements = run.bytes.slice(0, 0, byte_count - byte_count % item_bytes(entry.info.dtype))
                        .view(entry.info.dtype);
  if (entry.is_conjugated) elements = elements.conj();
  if (entry.is_negated) elements = elements.neg();
  return entry.converted_dtype ? elements.to(*entry.converted_dtype) : elements;
}

}  // namespace

TensorMap load_entries(const InputFile& file, const std::map<std::string, Entry>& chosen,
                       const LoadOptions& options) {
  std::vector<StoredRun> runs = plan_runs(chosen, !options.names);
  fetch_runs(file, runs, options.memory_map);
  TensorMap tensors;
  for (const StoredRun& run : runs) {
    // Each variant of the elements is computed once, however many views it has.
    std::map<std::tuple<ScalarType, bool, bool, std::optional<ScalarType>>, Tensor> variants;
    for (const auto* user : run.users) {
      const auto& [name, entry] = *user;
      Tensor& elements = variants[{entry.info.dtype, entry.is_conjugated, entry.is_negated,
                                   entry.converted_dtype}];
      if (!elements.defined()) elements = make_run_elements(run, entry);
      const auto skipped =
          static_cast<std::int64_t>(run.span.first / elementSize(entry.info.dtype));
      tensors[name] = elements.as_strided(entry.info.sizes, entry.strides, entry.offset - skipped);
    }
  }
  for (const auto& [name, entry] : chosen) {
    if (tensors.contains(name)) continue;
    const TensorOptions type(entry.converted_dtype.value_or(entry.info.dtype));
    tensors[name] = entry.is_meta
                        ? empty_strided(entry.info.sizes, entry.strides, type.device(kMeta))
                        : empty(entry.info.sizes, type);
  }
  return tensors;
}

}  // namespace tenon::io
