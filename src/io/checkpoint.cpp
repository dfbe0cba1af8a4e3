#include "checkpoint.h"

#include <algorithm>
#include <format>
#include <set>

#include "pickle_graph.h"
#include "pickled_tensor.h"

namespace tenon::io {

namespace {

/// The calls whose first argument has their contents, so that it adds no component to a name.
constexpr std::string_view kContainerCalls[] = {"__builtin__.frozenset",
                                                "__builtin__.set",
                                                "builtins.frozenset",
                                                "builtins.set",
                                                "collections.Counter",
                                                "collections.deque",
                                                "torch.jit._pickle.build_tensorlist",
                                                "torch.jit._pickle.restore_type_tag"};

/// The attributes of an `nn.Module` that `state_dict` leaves out of its names.
constexpr std::string_view kModuleDicts[] = {"_parameters", "_buffers", "_modules"};

/// Returns the text of a dict key that is a string, a number, None or a global.
std::optional<std::string> format_scalar_key(const Pickle& pickle, PickleRef key) {
  switch (pickle[key].kind) {
    using enum PickleObject::Kind;
    case String:
    case Global: return pickle[key].text;
    case Integer: return std::to_string(pickle[key].number);
    case Float: return std::format("{}", pickle.get_float(key));
    case None: return "None";
    default: return std::nullopt;
  }
}

std::string_view get_python_type_name(const Pickle& pickle, const PickleObject& object) {
  switch (object.kind) {
    using enum PickleObject::Kind;
    case Integer:
    case LargeInteger: return "int";
    case Float: return "float";
    case String: return "str";
    case Bytes: return "bytes";
    case Sequence: return "sequence";
    case Dict: return "dict";
    case Global: return object.text;
    default: break;
  }
  const std::string_view callee = pickle.get_callee_name(object);
  return callee == "_codecs.encode" ? "bytes" : callee.empty() ? "object" : callee;
}

}  // namespace

/// A depth-first search of one pickle that enters only the objects that hold a tensor.
class CheckpointReader::Traversal {
 public:
  Traversal(CheckpointReader& reader, const Pickle& pickle, std::uint64_t file_bytes,
            const FindStorage& find_storage)
      : reader_(reader),
        pickle_(pickle),
        decoder_(pickle, find_storage),
        holds_tensor_(pickle.objects.size()),
        is_on_path_(pickle.objects.size()),
        steps_left_(64 * std::min(pickle.byte_count, file_bytes) + (1U << 22U)) {
    for (PickleRef index = 0; index < holds_tensor_.size(); ++index)
      holds_tensor_[index] = decoder_.is_tensor(pickle[index]);
    mark_ancestors(pickle, holds_tensor_);
  }

  void run(const std::string& prefix) {
    if (!prefix.empty()) push_label(prefix);
    visit(pickle_.root);
    // A pickle may pass tensors to a call and discard its result, as a custom state setter does.
    // A call has a higher index than its arguments, so the outermost is found first.
    std::vector<bool> is_reached(holds_tensor_.size());
    mark_descendants(pickle_, pickle_.root, is_reached);
    push_label("unreferenced");
    for (PickleRef index = is_reached.size(), count = 0; index-- > 0;) {
      if (is_reached[index] || !holds_tensor_[index] || !decoder_.is_tensor(pickle_[index]))
        continue;
      mark_descendants(pickle_, index, is_reached);
      visit_child(std::to_string(count++), index);
    }
  }

 private:
  using Kind = PickleObject::Kind;

  /// Objects that refer to one another many times over would make the search exponential. A step is
  /// about one byte of memory or one operation.
  void spend(std::uint64_t steps) {
    if (steps > steps_left_) fail("its containers repeat one another too many times");
    steps_left_ -= steps;
  }

  bool holds_tensor(PickleRef ref) const { return holds_tensor_[Pickle::get_index(ref)]; }

  std::string get_name() const { return label_offsets_.empty() ? kUnnamed : name_; }
  void push_label(std::string_view label) {
    spend(label.size());
    label_offsets_.push_back(name_.size());
    name_.append(label_offsets_.size() > 1 ? 1 : 0, '.').append(label);
  }
  void pop_label() {
    name_.resize(label_offsets_.back());
    label_offsets_.pop_back();
  }

  void visit_child(std::string_view label, PickleRef child) {
    push_label(label);
    visit(child);
    pop_label();
  }

  void visit(PickleRef ref) {
    spend(1);
    const PickleObject& object = pickle_[ref];
    if (!holds_tensor(ref)) return record_skipped(object);
    // The tensors of an enclosing object get their names there.
    if (is_on_path_[ref]) return;
    // A dict with attribute access has each value twice: as an item and as an attribute.
    spend(name_.size() + 2 * sizeof(std::string));
    if (!visited_.emplace(name_, ref).second) return;
    if (depth_++ > kMaxNesting) fail("the pickle nests more than {} deep", kMaxNesting);
    is_on_path_[ref] = true;
    if (decoder_.is_tensor(object)) {
      visit_tensor(object);
    } else {
      if (object.kind == Kind::Call) visit_call(object);
      visit_items(object.items);
      visit_pairs(object.pairs);
    }
    is_on_path_[ref] = false;
    --depth_;
  }

  void record_skipped(const PickleObject& object) {
    if (!reader_.records_skipped_ || object.kind == Kind::None) return;
    const std::string_view type = get_python_type_name(pickle_, object);
    spend(name_.size() + type.size() + 2 * sizeof(std::string));
    reader_.skipped_.try_emplace(name_, type);
  }

  void visit_tensor(const PickleObject& object) {
    TensorParts parts;
    try {
      parts = decoder_.decode(object);
    } catch (const Error& error) {
      fail("{}: {}", in_quotes(get_name()), error.what());
    }
    spend(parts.copied_bytes + parts.states.size());
    for (auto& [label, entry] : parts.entries) {
      if (!label.empty()) push_label(label);
      spend(name_.size() + sizeof entry + 16 * entry.info.sizes.size() +
            2 * entry.info.stored_dtype.size());
      reader_.entries_.emplace(get_name(), std::move(entry));
      if (!label.empty()) pop_label();
    }
    for (const auto& [label, child] : parts.children) visit_child(label, child);
    for (const PickleRef state : parts.states) visit_state(state);
  }

  /// Names a tensor in an argument by its index or keyword, and one in an attribute by its name.
  void visit_call(const PickleObject& call) {
    if (const PickleRef elements = decoder_.get_array_decoder().find_object_elements(call))
      return visit(elements);
    const std::string_view callee = pickle_.get_callee_name(call);
    const std::vector<PickleRef>& arguments = pickle_[call.arguments].items;
    if (holds_tensor(call.callee)) visit_child("callee", call.callee);
    if (holds_tensor(call.arguments)) {
      const bool has_contents = !arguments.empty() && holds_tensor(arguments[0]);
      if (has_contents && callee == "collections.OrderedDict") {
        visit_pair_list(arguments[0]);
      } else {
        const bool is_container = has_contents && std::ranges::contains(kContainerCalls, callee);
        visit(is_container ? arguments[0] : call.arguments);
      }
    }
    visit_pairs(pickle_[call.keywords].pairs);
    visit_state(call.state);
  }

  /// Python 2 pickles an OrderedDict as a list of `[key, value]` lists.
  void visit_pair_list(PickleRef list) {
    const std::vector<PickleRef>& items = pickle_[list].items;
    spend(items.size());
    const auto is_pair = [&](PickleRef item) { return pickle_[item].items.size() == 2; };
    if (items.empty() || !std::ranges::all_of(items, is_pair)) return visit(list);
    for (std::size_t i = 0; i < items.size(); ++i)
      visit_pair(i, pickle_[items[i]].items[0], pickle_[items[i]].items[1]);
  }

  void visit_state(PickleRef state) {
    const PickleObject& object = pickle_[state];
    if (object.kind == Kind::Dict) return visit_attributes(object.pairs);
    // An object with `__slots__` has a pair: its `__dict__` or None, and a dict of its slots.
    const std::vector<PickleRef>& pair = object.items;
    if (object.kind == Kind::Sequence && pair.size() == 2 && pickle_[pair[1]].kind == Kind::Dict &&
        (pair[0] == Pickle::kNone || pickle_[pair[0]].kind == Kind::Dict)) {
      for (const PickleRef dict : pair) visit_attributes(pickle_[dict].pairs);
      return;
    }
    visit(state);
  }

  void visit_attributes(const std::vector<PickleRef>& pairs) {
    const auto is_module_dict = [&](std::size_t index) {
      return std::ranges::contains(kModuleDicts, pickle_[pairs[index]].text);
    };
    std::size_t module_dict_count = 0;
    for (std::size_t i = 0; i < pairs.size(); i += 2)
      module_dict_count += is_module_dict(i) ? 1 : 0;
    const bool is_module = module_dict_count == std::size(kModuleDicts);
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      if (!is_module || !is_module_dict(i)) {
        visit_pair(i / 2, pairs[i], pairs[i + 1]);
      } else if (holds_tensor(pairs[i + 1])) {
        visit(pairs[i + 1]);
      }
    }
  }

  void visit_items(const std::vector<PickleRef>& items) {
    for (std::size_t i = 0; i < items.size(); ++i) visit_child(std::to_string(i), items[i]);
  }
  void visit_pairs(const std::vector<PickleRef>& pairs) {
    for (std::size_t i = 0; i < pairs.size(); i += 2) visit_pair(i / 2, pairs[i], pairs[i + 1]);
  }

  /// A key that has no text gives the names "INDEX.key" and "INDEX.value".
  void visit_pair(std::size_t index, PickleRef key, PickleRef value) {
    if (const std::optional<std::string> label = format_key(key)) return visit_child(*label, value);
    push_label(std::to_string(index));
    visit_child("key", key);
    visit_child("value", value);
    pop_label();
  }

  /// The items of a tuple are joined with dots.
  std::optional<std::string> format_key(PickleRef key) {
    if (pickle_[key].kind != Kind::Sequence) return format_scalar_key(pickle_, key);
    std::string label;
    for (const char* separator = ""; const PickleRef item : pickle_[key].items) {
      const std::optional<std::string> part = format_scalar_key(pickle_, item);
      if (!part) return std::nullopt;
      spend(part->size() + 1);
      label.append(std::exchange(separator, ".")).append(*part);
    }
    return label;
  }

  CheckpointReader& reader_;
  const Pickle& pickle_;
  TensorDecoder decoder_;
  /// Whether each object is a tensor or refers to one, directly or not.
  std::vector<bool> holds_tensor_;
  /// Whether each object encloses the current one.
  std::vector<bool> is_on_path_;
  std::set<std::pair<std::string, PickleRef>> visited_;
  std::uint64_t steps_left_;
  std::size_t depth_ = 0;
  /// The name of the current object, and the length of that name before each of its labels.
  std::string name_;
  std::vector<std::size_t> label_offsets_;
};

void CheckpointReader::add_pickle(const Pickle& pickle, const std::string& prefix,
                                  std::uint64_t file_bytes, const FindStorage& find_storage) {
  Traversal(*this, pickle, file_bytes, find_storage).run(prefix);
}

Catalog CheckpointReader::make_catalog() && {
  Catalog catalog;
  catalog.skipped = std::move(skipped_);
  while (!entries_.empty()) {
    const std::string name = entries_.begin()->first;
    const std::size_t count = entries_.count(name);
    for (std::size_t i = 1; i <= count; ++i) {
      catalog.add(count == 1 ? name : std::format("{}#{}", name, i),
                  std::move(entries_.extract(entries_.begin()).mapped()));
    }
  }
  return catalog;
}

}  // namespace tenon::io
