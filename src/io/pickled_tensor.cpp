#include "pickled_tensor.h"

#include <bit>
#include <span>

namespace tenon::io {

namespace {

constexpr std::string_view kRebuildPrefix = "torch._utils._rebuild_";
/// The calls for a tensor with attributes, or of a subclass. PyTorch 1.8 has it in `torch.tensor`.
bool is_rebuild_from_type(std::string_view callee) {
  return callee.starts_with("torch._tensor._rebuild_from_type") ||
         callee == "torch.tensor._rebuild_from_type";
}

/// True for the classes that PyTorch before 1.0 pickles directly, such as "torch.FloatTensor".
bool is_tensor_class(std::string_view name) {
  if (name == "torch.nn.parameter.Parameter" || name == "torch.autograd.variable.Variable")
    return true;
  const std::string_view module = name.substr(0, name.rfind('.'));
  return name.ends_with("Tensor") && (module == "torch" || module == "torch.cuda");
}

void set_torch_dtype(Entry& entry, std::string_view global) {
  entry.info.dtype = find_torch_dtype(global);
  entry.info.stored_dtype =
      entry.info.dtype == ScalarType::Undefined ? in_quotes(global) : std::string(global);
}

TensorParts make_single_part(Entry entry) {
  TensorParts parts;
  parts.entries.emplace_back("", std::move(entry));
  return parts;
}

}  // namespace

bool TensorDecoder::is_tensor(const PickleObject& object) const {
  if (object.kind != PickleObject::Kind::Call) return is_storage_reference(pickle_, object);
  const std::string_view callee = pickle_.get_callee_name(object);
  return callee.starts_with(kRebuildPrefix) || is_rebuild_from_type(callee) ||
         is_tensor_class(callee) || callee == "torch.storage._load_from_bytes" ||
         arrays_.is_numeric_array(object);
}

TensorParts TensorDecoder::decode(const PickleObject& object, std::size_t depth) {
  if (!is_tensor(object)) fail_pickle_structure();
  if (object.kind == PickleObject::Kind::Persistent)
    return make_single_part(decode_storage(object));
  if (arrays_.is_numeric_array(object)) return make_single_part(arrays_.decode(object));
  const std::string_view callee = pickle_.get_callee_name(object);
  if (is_tensor_class(callee)) return decode_class_instance(object, depth);
  return decode_rebuild_call(callee, object.arguments, depth);
}

TensorParts TensorDecoder::decode_rebuild_call(std::string_view callee, PickleRef arguments,
                                               std::size_t depth) {
  if (depth > kMaxNesting) fail("the pickle nests more than {} deep", kMaxNesting);
  const auto get_arguments = [&](std::size_t min_count) -> const Arguments& {
    return pickle_.get_items(arguments, min_count);
  };
  const auto get_global = [&](PickleRef ref) -> std::string_view {
    return pickle_.get(ref, PickleObject::Kind::Global).text;
  };
  if (is_rebuild_from_type(callee)) {
    // The inner callee, the class, the inner arguments and the state.
    const Arguments& outer = get_arguments(4);
    TensorParts parts = decode_rebuild_call(get_global(outer[0]), outer[2], depth + 1);
    parts.states.push_back(outer[3]);
    return parts;
  }
  const std::string_view kind =
      callee.starts_with(kRebuildPrefix) ? callee.substr(kRebuildPrefix.size()) : "";
  if (kind == "tensor" || kind == "tensor_v2" || kind == "tensor_v3") {
    // After the geometry come two arguments for autograd, the dtype in v3, and perhaps the flags.
    const bool has_dtype = kind == "tensor_v3";
    const Arguments& dense = get_arguments(has_dtype ? 7 : 4);
    if (pickle_[dense[0]].kind == PickleObject::Kind::Call)
      return make_single_part(make_refused_entry("a tensor whose storage is made by a call"));
    Entry entry = decode_strided(dense);
    if (has_dtype) set_torch_dtype(entry, get_global(dense[6]));
    apply_flags(entry, dense, has_dtype ? 7 : 6);
    return make_single_part(std::move(entry));
  }
  if (kind == "parameter" || kind == "parameter_with_state" || kind == "parameter_v2") {
    // The tensor, two arguments for autograd, and perhaps the state.
    const Arguments& parameter = get_arguments(3);
    TensorParts parts = decode(pickle_[parameter[0]], depth + 1);
    if (parameter.size() > 3) parts.states.push_back(parameter[3]);
    return parts;
  }
  if (kind == "device_tensor_from_cpu_tensor" || kind == "device_tensor_from_numpy" ||
      kind == "xla_tensor" || kind == "mlc_tensor") {
    // A CPU tensor or a NumPy array, then the dtype that it had on the device.
    const Arguments& device = get_arguments(2);
    TensorParts parts = decode(pickle_[device[0]], depth + 1);
    if (parts.entries.size() != 1) fail_pickle_structure();
    Entry& entry = parts.entries[0].second;
    const ScalarType dtype = find_torch_dtype(get_global(device[1]));
    if (dtype == ScalarType::Undefined) set_torch_dtype(entry, get_global(device[1]));
    if (entry.info.dtype != ScalarType::Undefined) entry.converted_dtype = dtype;
    return parts;
  }
  if (kind == "meta_tensor_no_storage") {
    const Arguments& meta = get_arguments(3);
    Entry entry;
    set_torch_dtype(entry, get_global(meta[0]));
    entry.info.sizes = pickle_.get_dims(meta[1]);
    entry.strides = pickle_.get_dims(meta[2]);
    entry.is_meta = true;
    return make_single_part(std::move(entry));
  }
  if (kind == "qtensor") return decode_quantized(get_arguments(5));
  if (kind == "sparse_tensor" || kind == "sparse_csr_tensor")
    return decode_sparse(get_arguments(2));
  if (kind == "nested_tensor") {
    const Arguments& nested = get_arguments(4);
    return {.children = {{"values", nested[0]},
                         {"sizes", nested[1]},
                         {"strides", nested[2]},
                         {"offsets", nested[3]}}};
  }
  // A jagged tensor has one argument, the dict of its components.
  if (callee.ends_with("._rebuild_njt")) return {.states = {get_arguments(1)[0]}};
  // The data of a wrapper subclass is in its attributes.
  if (kind == "wrapper_subclass") return {};
  return make_single_part(make_refused_entry("a tensor made by " + in_quotes(callee)));
}

TensorParts TensorDecoder::decode_class_instance(const PickleObject& object, std::size_t depth) {
  if (depth > kMaxNesting) fail("the pickle nests more than {} deep", kMaxNesting);
  const bool has_state = !pickle_[object.state].items.empty();
  // The arguments of `set_`, or a tensor. In a state, its gradient follows the tensor.
  const Arguments& values = pickle_[has_state ? object.state : object.arguments].items;
  if (values.empty() || !is_tensor(pickle_[values[0]])) {
    return make_single_part(make_refused_entry("a tensor without a storage, made by " +
                                               in_quotes(pickle_.get_callee_name(object))));
  }
  if (pickle_[values[0]].kind == PickleObject::Kind::Persistent && values.size() >= 4)
    return make_single_part(decode_strided(values));
  TensorParts parts = decode(pickle_[values[0]], depth + 1);
  if (has_state && values.size() > 1) parts.children.emplace_back("grad", values[1]);
  return parts;
}

TensorParts TensorDecoder::decode_quantized(const Arguments& arguments) const {
  TensorParts parts;
  Entry integers = decode_strided(arguments);
  if (integers.info.stored_dtype.ends_with("4x2Storage") ||
      integers.info.stored_dtype.ends_with("2x4Storage")) {
    // Several elements share a byte, so `int_repr` is the vector of packed bytes.
    integers = decode_storage(pickle_[arguments[0]]);
    add_numbers(parts, "size", arguments[2]);
  }
  parts.entries.emplace_back("int_repr", std::move(integers));
  // The scheme, then these. A per-tensor scheme has no axis.
  constexpr std::string_view kLabels[] = {"scale", "zero_point", "axis"};
  const Arguments& quantizer = pickle_.get_items(arguments[4], 3);
  for (std::size_t i = 1; i < quantizer.size() && i <= std::size(kLabels); ++i) {
    if (is_tensor(pickle_[quantizer[i]])) {
      parts.children.emplace_back(kLabels[i - 1], quantizer[i]);
    } else {
      add_numbers(parts, kLabels[i - 1], quantizer[i]);
    }
  }
  return parts;
}

TensorParts TensorDecoder::decode_sparse(const Arguments& arguments) const {
  // PyTorch passes a layout and a tuple of the tensors and the sizes. libtorch passes the number of
  // a `c10::Layout`, the sizes, `requires_grad` and the tensors.
  const PickleObject& layout = pickle_[arguments[0]];
  const bool is_libtorch = layout.kind == PickleObject::Kind::Integer;
  std::string_view name = layout.text;
  if (is_libtorch) name = layout.number == 1 ? "coo" : layout.number == 2 ? "csr" : "";
  if (layout.kind == PickleObject::Kind::Call)
    name = pickle_[pickle_.get_items(layout.arguments, 1)[0]].text;
  std::vector<std::string_view> labels;
  if (name.ends_with("coo")) labels = {"indices", "values"};
  if (name.ends_with("sr")) labels = {"crow_indices", "col_indices", "values"};
  if (name.ends_with("sc")) labels = {"ccol_indices", "row_indices", "values"};
  if (labels.empty()) return make_single_part(make_refused_entry("a tensor of an unknown layout"));

  const Arguments& values = is_libtorch ? arguments : pickle_.get_items(arguments[1]);
  if (values.size() < labels.size() + (is_libtorch ? 3 : 1)) fail_pickle_structure();
  TensorParts parts;
  for (std::size_t index = is_libtorch ? 3 : 0; const std::string_view label : labels)
    parts.children.emplace_back(label, values[index++]);
  add_numbers(parts, "size", values[is_libtorch ? 1 : labels.size()]);
  return parts;
}

Entry TensorDecoder::decode_storage(const PickleObject& object) const {
  const StorageReference storage(pickle_, object);
  Entry entry;
  set_torch_dtype(entry, storage.type);
  entry.info.sizes = {storage.element_count};
  entry.offset = storage.offset;
  entry.block = find_storage_(std::string(storage.key));
  return entry;
}

Entry TensorDecoder::decode_strided(const Arguments& arguments) const {
  Entry entry = decode_storage(pickle_[arguments[0]]);
  const std::int64_t offset = pickle_.get_integer(arguments[1]);
  if (offset < 0 || __builtin_add_overflow(entry.offset, offset, &entry.offset))
    fail_pickle_structure();
  entry.info.sizes = pickle_.get_dims(arguments[2]);
  entry.strides = pickle_.get_dims(arguments[3]);
  return entry;
}

void TensorDecoder::apply_flags(Entry& entry, const Arguments& arguments, std::size_t index) const {
  if (index >= arguments.size() || arguments[index] == Pickle::kNone) return;
  const PickleObject& dict = pickle_[arguments[index]];
  // libtorch wraps a dict in a call that restores its type.
  const PickleRef unwrapped = dict.kind == PickleObject::Kind::Call
                                  ? pickle_.get_items(dict.arguments, 1)[0]
                                  : arguments[index];
  const std::vector<PickleRef>& flags = pickle_.get(unwrapped, PickleObject::Kind::Dict).pairs;
  if (flags.size() > 4) fail_pickle_structure();
  for (std::size_t i = 0; i < flags.size(); i += 2) {
    const std::string& flag = pickle_.get(flags[i], PickleObject::Kind::String).text;
    if (flag == "conj" || flag == "neg") {
      (flag == "conj" ? entry.is_conjugated : entry.is_negated) =
          pickle_.get_integer(flags[i + 1]) != 0;
    } else {
      entry = make_refused_entry("a tensor with the unknown flag " + in_quotes(flag));
    }
  }
}

void TensorDecoder::add_numbers(TensorParts& parts, std::string_view label,
                                PickleRef numbers) const {
  if (pickle_.get_callee_name(pickle_[numbers]) == "torch.Size")
    numbers = pickle_.get_items(pickle_[numbers].arguments, 1)[0];
  const bool is_list = pickle_[numbers].kind == PickleObject::Kind::Sequence;
  const std::span<const PickleRef> items =
      is_list ? std::span(pickle_[numbers].items) : std::span<const PickleRef>(&numbers, 1);
  const bool is_float = !items.empty() && pickle_[items[0]].kind == PickleObject::Kind::Float;
  std::string bytes;
  for (const PickleRef item : items) {
    const std::int64_t bits =
        is_float ? std::bit_cast<std::int64_t>(pickle_.get_float(item)) : pickle_.get_integer(item);
    bytes.append(reinterpret_cast<const char*>(&bits), sizeof bits);
  }
  Entry entry;
  entry.info = {is_float ? kDouble : kLong, is_float ? "float" : "int", {}};
  if (is_list) entry.info.sizes = {std::ssize(items)};
  parts.copied_bytes += bytes.size();
  entry.block = make_memory_block(std::move(bytes));
  parts.entries.emplace_back(label, std::move(entry));
}

}  // namespace tenon::io
