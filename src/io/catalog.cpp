#include "catalog.h"

#include <algorithm>
#include <format>

#include "../plan/layout.h"

namespace tenon::io {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  return std::format("{:?}{}", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

void check_header_bytes(const char* what, std::uint64_t bytes) {
  if (bytes > kMaxHeaderBytes) fail("{} has {} bytes, more than the limit of 100 MB", what, bytes);
}

std::shared_ptr<const Block> make_memory_block(std::string bytes, bool foreign_byte_order) {
  const std::uint64_t byte_count = bytes.size();
  return std::make_shared<Block>(
      0, byte_count, foreign_byte_order, [data = std::move(bytes)](Span span, void* destination) {
        data.copy(static_cast<char*>(destination), span.last - span.first, span.first);
      });
}

Entry make_refused_entry(const std::string& description) {
  Entry entry;
  entry.info.stored_dtype = description;
  entry.refusal = "is " + description + "; load the other tensors by their names";
  return entry;
}

std::vector<std::int64_t> compute_column_major_strides(const TensorInfo& info) {
  detail::checked_numel(info.sizes, info.dtype);
  std::vector<std::int64_t> strides;
  strides.reserve(info.sizes.size());
  for (std::int64_t stride = 1; const std::int64_t size : info.sizes)
    strides.push_back(std::exchange(stride, stride * std::max<std::int64_t>(size, 1)));
  return strides;
}

void Catalog::add(const std::string& name, Entry entry) {
  const TensorInfo& info = entry.info;
  if (info.dtype != ScalarType::Undefined) {
    detail::checked_numel(info.sizes, info.dtype);
    if (entry.strides.empty())
      entry.strides = IntArrayRef(plan::row_major_strides(info.sizes)).vec();
    const bool is_valid = entry.offset >= 0 && entry.offset < std::int64_t{1} << 56U &&
                          detail::checked_reach({info.sizes, entry.strides}, info.dtype).low == 0;
    if (!is_valid) fail("{} has a negative stride or a bad offset", in_quotes(name));
    if (const std::uint64_t needed = entry.span().last; needed > 0 && needed > entry.block->bytes) {
      fail("the data of {} is cut short: {} {} needs {} bytes, and it has {}", in_quotes(name),
           info.dtype, IntArrayRef(info.sizes), needed, entry.block->bytes);
    }
  }
  if (!entries.emplace(name, std::move(entry)).second)
    fail("two tensors are named {}", in_quotes(name));
}

Span Entry::span() const {
  if (is_meta || detail::checked_numel(info.sizes, info.dtype) == 0) return {0, 0};
  const std::int64_t high = detail::checked_reach({info.sizes, strides}, info.dtype).high;
  const auto item = static_cast<std::uint64_t>(item_bytes(info.dtype));
  return {offset * item, (offset + high + 1) * item};
}

}  // namespace tenon::io
