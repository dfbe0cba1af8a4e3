#include "pickle.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "catalog.h"

namespace tenon::io {

namespace {

enum class Opcode : std::uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  Dup = '2',
  BinBytes = 'B',
  ShortBinBytes = 'C',
  BinFloat = 'G',
  Int = 'I',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinPersId = 'Q',
  Reduce = 'R',
  BinString = 'T',
  ShortBinString = 'U',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Appends = 'e',
  BinGet = 'h',
  LongBinGet = 'j',
  Obj = 'o',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  NewObj,
  Ext1,
  Ext2,
  Ext4,
  Tuple1,
  Tuple2,
  Tuple3,
  NewTrue,
  NewFalse,
  Long1,
  Long4,
  ShortBinUnicode,
  BinUnicode8,
  BinBytes8,
  EmptySet,
  AddItems,
  FrozenSet,
  NewObjEx,
  StackGlobal,
  Memoize,
  Frame,
  ByteArray8,
};

/// The stack machine that a pickle is a program for.
class Unpickler {
 public:
  /// Reads `bytes`, or else `file` from `offset`.
  Unpickler(Pickle& pickle, std::string_view bytes, const InputFile* file, std::uint64_t offset)
      : pickle_(pickle), objects_(pickle.objects), rest_(bytes), file_(file), offset_(offset) {
    objects_ = {{Kind::None}, {Kind::Float}};
  }

  void run() {
    while (!is_stopped_) step(static_cast<Opcode>(unsigned_of(1)));
  }

 private:
  using Kind = PickleObject::Kind;
  static constexpr std::size_t kMostObjects = Pickle::kMaxObjects;
  /// The stack holds at most a batch of items per level of nesting, or one tuple's.
  static constexpr std::size_t kMostStacked = kMostObjects;
  static constexpr std::size_t kMaxGlobalLength = 1024;

  void step(Opcode opcode) {
    switch (opcode) {
      using enum Opcode;
      case Stop:
        pickle_.root = pop();
        is_stopped_ = true;
        return;
      case Proto: take(1); return;
      case Frame: take(8); return;
      case Mark: return mark();
      case Pop: pop(); return;
      case PopMark: pop_to_mark(); return;
      case Dup: return push(top());

      case None: return push(Pickle::kNone);
      case BinFloat: return push_float();
      case ShortBinBytes: return push_text(Kind::Bytes, unsigned_of(1));
      case BinBytes: return push_text(Kind::Bytes, unsigned_of(4));
      case BinBytes8:
      case ByteArray8: return push_text(Kind::Bytes, unsigned_of(8));
      case Int: return push_decimal();
      case Long4: return push_signed(unsigned_of(4));
      case NewFalse: return push_new({Kind::Integer, 0});
      case NewTrue: return push_new({Kind::Integer, 1});
      case BinInt1: return push_new({Kind::Integer, static_cast<std::int64_t>(unsigned_of(1))});
      case BinInt2: return push_new({Kind::Integer, static_cast<std::int64_t>(unsigned_of(2))});
      case BinInt: return push_signed(4);
      case Long1: return push_signed(unsigned_of(1));
      case ShortBinUnicode:
      case ShortBinString: return push_text(Kind::String, unsigned_of(1));
      case BinUnicode:
      case BinString: return push_text(Kind::String, unsigned_of(4));
      case BinUnicode8: return push_text(Kind::String, unsigned_of(8));

      case EmptyTuple:
      case EmptyList:
      case EmptySet: return push_sequence({});
      case Tuple1: return push_sequence(pop_last(1));
      case Tuple2: return push_sequence(pop_last(2));
      case Tuple3: return push_sequence(pop_last(3));
      case Tuple:
      case FrozenSet: return push_sequence(pop_to_mark());
      case EmptyDict: return push_new({Kind::Dict});
      case Append: return extend(Kind::Sequence, pop_last(1));
      case Appends:
      case AddItems: return extend(Kind::Sequence, pop_to_mark());
      case SetItem: return extend(Kind::Dict, pop_last(2));
      case SetItems: return extend(Kind::Dict, pop_to_mark());

      case BinPut: return remember(unsigned_of(1));
      case LongBinPut: return remember(unsigned_of(4));
      case Memoize: return remember(memo_.size());
      case BinGet: return recall(unsigned_of(1));
      case LongBinGet: return recall(unsigned_of(4));

      case Global: return push_global_from_lines();
      case StackGlobal: return push_global_from_stack();
      case Ext1: return push_extension(1);
      case Ext2: return push_extension(2);
      case Ext4: return push_extension(4);
      case Reduce:
      case NewObj: return push_call(Pickle::kNone);
      case NewObjEx: return push_call(pop());
      case Obj: return push_instance();
      case BinPersId: return push_new({.kind = Kind::Persistent, .arguments = pop()});
      case Build: return build();
    }
    fail(
        "the pickle has the opcode {}, which tensors and their containers do not need; save them "
        "again with torch.save's defaults",
        static_cast<int>(opcode));
  }

  [[noreturn]] void reject(const char* cause) const {
    fail("the pickle is damaged at its byte {}: {}", pickle_.byte_count, cause);
  }

  /// The result is valid until the next call.
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) refill(count);
    pickle_.byte_count += count;
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  /// Reads at least the next `count` bytes from the file into `rest_`.
  void refill(std::uint64_t count) {
    constexpr std::uint64_t kReadAheadBytes = 64U << 10U;
    const std::uint64_t position = offset_ + pickle_.byte_count;
    if (file_ == nullptr || count > file_->size() - position) reject("it is cut short");
    const std::uint64_t allowed = kMaxHeaderBytes - pickle_.byte_count;
    if (count > allowed) fail("the pickle is longer than the limit of 100 MB");
    buffer_ = file_->text(
        position, std::min({std::max(count, kReadAheadBytes), file_->size() - position, allowed}));
    rest_ = buffer_;
  }
  std::string take_line() {
    std::string line;
    for (char letter = take(1)[0]; letter != '\n'; letter = take(1)[0]) {
      if (line.size() == kMaxGlobalLength) reject("a line is too long");
      line += letter;
    }
    return line;
  }
  std::uint64_t unsigned_of(std::size_t count) { return little_endian(take(count).data(), count); }

  void push(PickleRef object) {
    if (stack_.size() == kMostStacked) reject("its stack is too deep");
    stack_.push_back(object);
  }
  void push_new(PickleObject object) {
    if (objects_.size() == kMostObjects)
      fail("the pickle has more than the limit of {} objects", kMostObjects);
    push(static_cast<PickleRef>(objects_.size()));
    objects_.push_back(std::move(object));
  }
  void push_float() {
    push(static_cast<PickleRef>(Pickle::kMaxObjects + pickle_.floats.size()));
    pickle_.floats.push_back(std::bit_cast<double>(std::byteswap(unsigned_of(8))));
  }
  /// Python 2 writes an `int` of over 32 bits as text, in every protocol.
  void push_decimal() {
    const std::string line = take_line();
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number);
    if (error != std::errc() || end != line.data() + line.size()) reject("an integer is invalid");
    push_new({Kind::Integer, number});
  }
  void push_signed(std::size_t count) {
    if (count > 8) {
      take(count);
      return push_new({Kind::LargeInteger});
    }
    const std::uint64_t sign = count == 0 ? 0 : std::uint64_t{1} << (8 * count - 1);
    push_new({Kind::Integer, static_cast<std::int64_t>((unsigned_of(count) ^ sign) - sign)});
  }
  void push_text(Kind kind, std::uint64_t count) { push_new({kind, 0, std::string(take(count))}); }
  void push_sequence(std::vector<PickleRef> items) {
    push_new({.kind = Kind::Sequence, .items = std::move(items)});
  }

  void push_global(std::string_view module, std::string_view name) {
    if (module.size() + name.size() > kMaxGlobalLength) reject("a global's name is too long");
    // Memoized strings would otherwise let 5 bytes of the pickle allocate a whole name.
    global_name_bytes_ += module.size() + name.size();
    if (global_name_bytes_ > 64 * pickle_.byte_count) reject("it repeats names too many times");
    push_new({Kind::Global, 0, std::string(module).append(1, '.').append(name)});
  }
  void push_global_from_lines() {
    const std::string module = take_line();
    push_global(module, take_line());
  }
  void push_global_from_stack() {
    const std::vector<PickleRef> names = pop_last(2);
    push_global(pickle_[names[0]].text, pickle_[names[1]].text);
  }
  /// A global that `copyreg.add_extension` replaced with a code of `count` bytes.
  void push_extension(std::size_t count) {
    push_global("copyreg", "extension_" + std::to_string(unsigned_of(count)));
  }
  void push_call(PickleRef keywords) {
    const std::vector<PickleRef> parts = pop_last(2);
    push_new({.kind = Kind::Call, .callee = parts[0], .arguments = parts[1], .keywords = keywords});
  }
  /// An instance of a Python 2 old-style class.
  void push_instance() {
    const std::vector<PickleRef> parts = pop_to_mark();
    if (parts.empty()) reject("its stack is empty");
    push(parts[0]);
    push_sequence({parts.begin() + 1, parts.end()});
    push_call(Pickle::kNone);
  }

  PickleRef top() const {
    if (stack_.size() <= floor()) reject("its stack is empty");
    return stack_.back();
  }
  PickleRef pop() { return pop_last(1)[0]; }
  std::vector<PickleRef> pop_last(std::size_t count) {
    if (count > stack_.size() - floor()) reject("its stack is empty");
    std::vector<PickleRef> last(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return last;
  }

  /// How much of the stack lies under the latest mark.
  std::size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }
  void mark() {
    if (marks_.size() == 16 * kMaxNesting) fail("the pickle nests more than {} deep", kMaxNesting);
    marks_.push_back(stack_.size());
  }
  std::vector<PickleRef> pop_to_mark() {
    if (marks_.empty()) reject("a mark is missing");
    std::vector<PickleRef> marked = pop_last(stack_.size() - floor());
    marks_.pop_back();
    return marked;
  }

  /// Adds items to the sequence, or pairs to the dict, on top. A call may have made either.
  void extend(Kind kind, const std::vector<PickleRef>& more) {
    PickleObject& target = objects_[Pickle::get_index(top())];
    if ((target.kind != kind && target.kind != Kind::Call) ||
        (kind == Kind::Dict && more.size() % 2 != 0))
      reject("it adds to something that cannot take it");
    std::vector<PickleRef>& list = kind == Kind::Dict ? target.pairs : target.items;
    list.insert(list.end(), more.begin(), more.end());
  }
  void build() {
    const PickleRef state = pop();
    PickleObject& target = objects_[Pickle::get_index(top())];
    if (target.kind != Kind::Call) reject("it sets the state of something that has none");
    target.state = state;
  }

  /// Python numbers what it remembers from 0 up.
  void remember(std::uint64_t key) {
    if (key >= kMostObjects) reject("it remembers too many objects");
    if (key >= memo_.size()) memo_.resize(key + 1);
    memo_[key] = top();
  }
  void recall(std::uint64_t key) {
    if (key >= memo_.size()) reject("it refers to an object that it has not made");
    push(memo_[key]);
  }

  Pickle& pickle_;
  std::vector<PickleObject>& objects_;
  std::string_view rest_;
  const InputFile* file_;
  std::uint64_t offset_;
  std::string buffer_;
  std::uint64_t global_name_bytes_ = 0;
  std::vector<PickleRef> stack_;
  std::vector<std::size_t> marks_;
  std::vector<PickleRef> memo_;
  bool is_stopped_ = false;
};

}  // namespace

Pickle::Pickle(std::string_view bytes) { Unpickler(*this, bytes, nullptr, 0).run(); }

Pickle::Pickle(const InputFile& file, std::uint64_t offset) {
  Unpickler(*this, {}, &file, offset).run();
}

void fail_pickle_structure() { fail("it is not stored as PyTorch or NumPy stores a tensor"); }

const PickleObject& Pickle::get(PickleRef ref, PickleObject::Kind kind) const {
  if ((*this)[ref].kind != kind) fail_pickle_structure();
  return (*this)[ref];
}

double Pickle::get_float(PickleRef ref) const {
  if (ref < kMaxObjects) fail_pickle_structure();
  return floats[ref - kMaxObjects];
}

std::int64_t Pickle::get_integer(PickleRef ref) const {
  return get(ref, PickleObject::Kind::Integer).number;
}

const std::vector<PickleRef>& Pickle::get_items(PickleRef ref, std::size_t min_count) const {
  const std::vector<PickleRef>& items = get(ref, PickleObject::Kind::Sequence).items;
  if (items.size() < min_count) fail_pickle_structure();
  return items;
}

std::vector<std::int64_t> Pickle::get_dims(PickleRef ref) const {
  if (get_callee_name((*this)[ref]) == "torch.Size") ref = get_items((*this)[ref].arguments, 1)[0];
  const std::vector<PickleRef>& items = get_items(ref);
  if (items.size() > kMaxRank) detail::fail_rank(items.size());
  std::vector<std::int64_t> dims;
  dims.reserve(items.size());
  for (const PickleRef item : items) dims.push_back(get_integer(item));
  return dims;
}

std::string_view Pickle::get_callee_name(const PickleObject& object) const {
  const PickleObject& callee = (*this)[object.callee];
  return callee.kind == PickleObject::Kind::Global ? callee.text : std::string_view();
}

}  // namespace tenon::io
