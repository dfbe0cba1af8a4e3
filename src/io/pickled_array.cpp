#include "pickled_array.h"

#include <algorithm>
#include <ranges>

#include "../plan/layout.h"
#include "npy_header.h"

namespace tenon::io {

namespace {

/// Protocol 2 has no opcode for `bytes`, so Python writes them as the UTF-8 of Latin-1 text.
std::string convert_utf8_to_latin1(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (code >= 0x80) {
      if ((code != 0xc2 && code != 0xc3) || ++i == text.size()) fail_pickle_structure();
      code = (code << 6U) | (static_cast<unsigned char>(text[i]) & 0x3fU);
    }
    bytes += static_cast<char>(code);
  }
  return bytes;
}

/// Applies `numpy.transpose(array, axes)` to a row-major `entry`.
void transpose_entry(Entry& entry, const std::vector<std::int64_t>& axes) {
  const std::vector<std::int64_t> sizes = std::exchange(entry.info.sizes, {});
  detail::checked_numel(sizes, entry.info.dtype);
  if (!std::ranges::is_permutation(axes, std::views::iota(std::int64_t{0}, std::ssize(sizes))))
    fail_pickle_structure();
  const DimVector strides = plan::row_major_strides(sizes);
  for (const std::int64_t axis : axes) {
    entry.info.sizes.push_back(sizes[axis]);
    entry.strides.push_back(strides[axis]);
  }
}

}  // namespace

std::optional<ArrayDecoder::Fields> ArrayDecoder::find_fields(const PickleObject& object) const {
  const std::string_view callee = pickle_.get_callee_name(object);
  if (!callee.starts_with("numpy.")) return std::nullopt;
  if (callee.ends_with(".multiarray._reconstruct")) {
    // A version, the shape, the dtype, the order and the data. A subclass may append its own state.
    const std::vector<PickleRef>& state = pickle_[object.state].items;
    if (state.size() < 5) return std::nullopt;
    return Fields{state[4], state[2], state[1], pickle_[state[3]].number != 0};
  }
  if (callee.ends_with(".numeric._frombuffer")) {
    const std::vector<PickleRef>& arguments = pickle_.get_items(object.arguments, 4);
    return Fields{arguments[0], arguments[1], arguments[2], pickle_[arguments[3]].text == "F",
                  arguments.size() > 4 ? arguments[4] : Pickle::kNone};
  }
  return std::nullopt;
}

std::string_view ArrayDecoder::get_type_code(PickleRef dtype) const {
  constexpr std::size_t kMaxLength = 64;
  const std::vector<PickleRef>& arguments = pickle_[pickle_[dtype].arguments].items;
  if (arguments.empty()) return {};
  return std::string_view(pickle_[arguments[0]].text).substr(0, kMaxLength);
}

bool ArrayDecoder::is_numeric_array(const PickleObject& object) const {
  const std::optional<Fields> fields = find_fields(object);
  if (!fields) {
    const std::string_view callee = pickle_.get_callee_name(object);
    return callee.starts_with("numpy.") &&
           (callee.ends_with("._reconstruct") || callee.ends_with("._mareconstruct"));
  }
  const std::string_view code = get_type_code(fields->dtype);
  return pickle_[fields->data].kind != PickleObject::Kind::Sequence && !code.starts_with('U') &&
         !code.starts_with('S');
}

PickleRef ArrayDecoder::find_object_elements(const PickleObject& object) const {
  const std::optional<Fields> fields = find_fields(object);
  const bool has_list = fields && pickle_[fields->data].kind == PickleObject::Kind::Sequence;
  return has_list ? fields->data : Pickle::kNone;
}

std::shared_ptr<const Block> ArrayDecoder::get_block(PickleRef data, bool foreign_byte_order) {
  const std::string_view callee = pickle_.get_callee_name(pickle_[data]);
  const bool is_encoded = callee == "_codecs.encode";
  if (is_encoded) data = pickle_.get_items(pickle_[data].arguments, 1)[0];
  const PickleObject& source = pickle_[data];
  // Protocol 2 writes empty bytes as a call to `bytes`, whose `text` is empty too.
  if (source.kind != PickleObject::Kind::Bytes && source.kind != PickleObject::Kind::String &&
      !callee.ends_with(".bytes"))
    fail_pickle_structure();
  std::shared_ptr<const Block>& block = blocks_[{data, foreign_byte_order}];
  // Python interns single bytes, so unrelated one-byte arrays refer to the same object.
  if (!block || source.text.size() <= 2) {
    block = make_memory_block(is_encoded ? convert_utf8_to_latin1(source.text) : source.text,
                              foreign_byte_order);
  }
  return block;
}

Entry ArrayDecoder::decode(const PickleObject& object) {
  const std::optional<Fields> fields = find_fields(object);
  if (!fields) return make_refused_entry("a masked NumPy array, or one with a custom state");
  // A dtype's state is a version, then the byte order.
  const PickleRef order = pickle_.get_items(pickle_[fields->dtype].state, 2)[1];
  const NpyDtype type =
      parse_npy_dtype(pickle_[order].text.substr(0, 1).append(get_type_code(fields->dtype)));
  Entry entry;
  entry.info = {type.dtype, type.descr, pickle_.get_dims(fields->shape)};
  if (type.dtype == ScalarType::Undefined) return entry;
  entry.block = get_block(fields->data, type.foreign_byte_order);
  if (fields->axis_order != Pickle::kNone) {
    transpose_entry(entry, pickle_.get_dims(fields->axis_order));
  } else if (fields->is_fortran_order) {
    entry.strides = compute_column_major_strides(entry.info);
  }
  return entry;
}

}  // namespace tenon::io
