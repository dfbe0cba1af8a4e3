#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace tenon::detail {

/// One of eight block sizes per power of two, so that nearby sizes reuse one another's blocks.
/// Class 0 stands for no class.
using SizeClass = std::uint16_t;

/// The bounds of the sizes that have a class. The upper one exceeds any address space.
inline constexpr std::size_t kMinClassBytes = std::size_t{1} << 10U;
inline constexpr std::size_t kMaxClassBytes = std::size_t{1} << 57U;

/// The smallest class that holds `bytes`, which is from `kMinClassBytes` to `kMaxClassBytes`.
constexpr SizeClass get_size_class(std::size_t bytes) {
  const int shift = std::bit_width(bytes - 1) - 4;
  return static_cast<SizeClass>(8 * (shift - 7) + static_cast<int>((bytes - 1) >> shift) - 6);
}

constexpr std::size_t get_class_bytes(SizeClass size_class) {
  return (std::size_t{8} + (size_class - 1U) % 8) << ((size_class - 1U) / 8 + 7);
}

static_assert(get_size_class(kMinClassBytes) == 1 && get_class_bytes(1) == kMinClassBytes);
static_assert(get_class_bytes(get_size_class(4097)) == 4608);

struct FreeBlock {
  /// Null for no block.
  void* data = nullptr;
  SizeClass size_class = 0;
};

/// Free blocks, indexed by size class and by age, with O(1) operations. It never accesses a block,
/// so pages that are not resident stay so. It is not thread-safe, and has no destructor so that it
/// works during exit.
class BlockList {
 public:
  bool empty() const { return oldest_ == nullptr; }
  /// The list must not be empty.
  std::uint64_t get_oldest_timestamp() const { return oldest_->timestamp; }

  /// Returns false if there is no memory for the list node.
  bool push(FreeBlock block, std::uint64_t timestamp = 0) {
    // Not `new`: the host's new-handler may call `empty_cache`, and the caller holds a lock.
    Node* node = spare_nodes_ != nullptr ? std::exchange(spare_nodes_, spare_nodes_->by_age.older)
                                         : static_cast<Node*>(std::malloc(sizeof(Node)));
    if (node == nullptr) return false;
    node->block = block;
    node->timestamp = timestamp;
    link<&Node::by_class>(node, newest_in_class_[block.size_class]);
    link<&Node::by_age>(node, newest_);
    if (oldest_ == nullptr) oldest_ = node;
    return true;
  }

  /// Removes the newest block of `size_class`. Returns null if there is none.
  void* pop_newest(SizeClass size_class) {
    Node* node = newest_in_class_[size_class];
    return node != nullptr ? remove(node).data : nullptr;
  }

  FreeBlock pop_oldest() { return empty() ? FreeBlock{} : remove(oldest_); }

  void free_spare_nodes() {
    while (spare_nodes_ != nullptr)
      std::free(std::exchange(spare_nodes_, spare_nodes_->by_age.older));
  }

  /// Forgets every block without following a link, for a list that may be partly updated.
  void abandon() { *this = {}; }

 private:
  struct Node;
  struct Links {
    Node* older;
    Node* newer;
  };
  struct Node {
    FreeBlock block;
    std::uint64_t timestamp;
    Links by_class;
    Links by_age;
  };

  template <Links Node::* kLinks>
  static void link(Node* node, Node*& newest) {
    node->*kLinks = {newest, nullptr};
    if (newest != nullptr) (newest->*kLinks).newer = node;
    newest = node;
  }

  template <Links Node::* kLinks>
  static void unlink(Node* node, Node*& newest) {
    const auto [older, newer] = node->*kLinks;
    if (older != nullptr) (older->*kLinks).newer = newer;
    (newer != nullptr ? (newer->*kLinks).older : newest) = older;
  }

  FreeBlock remove(Node* node) {
    if (node == oldest_) oldest_ = node->by_age.newer;
    unlink<&Node::by_class>(node, newest_in_class_[node->block.size_class]);
    unlink<&Node::by_age>(node, newest_);
    node->by_age.older = std::exchange(spare_nodes_, node);
    return node->block;
  }

  Node* oldest_ = nullptr;
  Node* newest_ = nullptr;
  /// Linked through `by_age.older`.
  Node* spare_nodes_ = nullptr;
  Node* newest_in_class_[get_size_class(kMaxClassBytes) + 1] = {};
};

}  // namespace tenon::detail
