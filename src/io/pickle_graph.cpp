#include "pickle_graph.h"

namespace tenon::io {

namespace {

/// Calls `visit` with the index of each object that `object` refers to and that can have references
/// of its own.
void for_each_compound_child(const Pickle& pickle, const PickleObject& object, const auto& visit) {
  const auto visit_if_compound = [&](PickleRef child) {
    using enum PickleObject::Kind;
    const PickleObject::Kind kind = pickle[child].kind;
    if (kind == Sequence || kind == Dict || kind == Call || kind == Persistent) visit(child);
  };
  for (const PickleRef child : {object.callee, object.arguments, object.keywords, object.state})
    visit_if_compound(child);
  for (const PickleRef child : object.items) visit_if_compound(child);
  for (const PickleRef child : object.pairs) visit_if_compound(child);
}

}  // namespace

void mark_descendants(const Pickle& pickle, PickleRef root, std::vector<bool>& flags) {
  std::vector<PickleRef> pending;
  const auto mark = [&](PickleRef index) {
    if (!flags[index]) pending.push_back(index);
    flags[index] = true;
  };
  mark(Pickle::get_index(root));
  while (!pending.empty()) {
    const PickleRef index = pending.back();
    pending.pop_back();
    for_each_compound_child(pickle, pickle[index], mark);
  }
}

void mark_ancestors(const Pickle& pickle, std::vector<bool>& flags) {
  // The parents of each object are a linked list in `edges`, where index 0 ends a list.
  struct Edge {
    PickleRef parent;
    std::uint32_t next;
  };
  std::vector<Edge> edges(1);
  std::vector<std::uint32_t> first_edges(flags.size());
  std::vector<PickleRef> pending;
  for (PickleRef index = 0; index < flags.size(); ++index) {
    if (flags[index]) {
      pending.push_back(index);
      continue;
    }
    for_each_compound_child(pickle, pickle[index], [&](PickleRef child) {
      if (edges[first_edges[child]].parent == index) return;
      edges.push_back({index, first_edges[child]});
      first_edges[child] = static_cast<std::uint32_t>(edges.size() - 1);
    });
  }
  while (!pending.empty()) {
    const PickleRef index = pending.back();
    pending.pop_back();
    for (std::uint32_t edge = first_edges[index]; edge != 0; edge = edges[edge].next) {
      const PickleRef parent = edges[edge].parent;
      if (!flags[parent]) pending.push_back(parent);
      flags[parent] = true;
    }
  }
}

}  // namespace tenon::io
