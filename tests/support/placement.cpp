#include "placement.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tenon::test {

namespace {

constexpr std::byte kGuard{0xa5};
constexpr std::int64_t kLeadingGuardBytes = 128;

Sizes strides_for(const Sizes& sizes, Layout layout) {
  const std::size_t rank = sizes.size();
  Sizes order(rank);
  for (std::size_t d = 0; d < rank; ++d) order[d] = static_cast<std::int64_t>(rank - 1 - d);
  if (layout == Layout::ColumnMajor) std::reverse(order.begin(), order.end());
  if (layout == Layout::LastTwoSwapped && rank > 1) std::swap(order[0], order[1]);
  std::int64_t stride = layout == Layout::EverySecond ? 2 : layout == Layout::EveryThird ? 3 : 1;
  Sizes strides(rank);
  for (const std::int64_t dim : order) {
    strides[dim] = layout == Layout::Reversed ? -stride : stride;
    stride *= std::max<std::int64_t>(sizes[dim], 1) + (layout == Layout::Padded ? 1 : 0);
  }
  return strides;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Layout layout) {
  const char* const names[] = {"dense",        "column-major", "last two swapped", "padded",
                               "every second", "every third",  "reversed"};
  return stream << names[static_cast<int>(layout)];
}

Placed::Placed(const Values& values, Layout layout) {
  const Sizes strides = strides_for(values.sizes, layout);
  const std::vector<std::int64_t> offsets = offsets_of(values.sizes, strides);
  const std::int64_t item = item_bytes(values.dtype);
  const std::int64_t last = offsets.empty() ? 0 : offsets.back();
  const std::int64_t used = kLeadingGuardBytes + (std::abs(last) + 1) * item;
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t length = round_up(used, page) + page;
  void* mapped = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_.reset(static_cast<std::byte*>(mapped),
                 [length](std::byte* start) { munmap(start, length); });
  guarded_end_ = mapping_.get() + length - page;
  guarded_begin_ = guarded_end_ - used;
  mprotect(guarded_end_, page, PROT_NONE);
  std::fill(guarded_begin_, guarded_end_, kGuard);

  std::byte* first = guarded_end_ - (std::max<std::int64_t>(last, 0) + 1) * item;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const Real scale = values.dtype == kBool ? static_cast<Real>(i * 37 % 255 + 1) : 1;
    encode(values.dtype, values.data[i] * scale, first + offsets[i] * item);
  }
  tensor_ = from_blob(
      static_cast<void*>(first), values.sizes, strides, [keep = mapping_](void*) {}, values.dtype);
}

bool Placed::guards_intact() const {
  std::vector<std::byte> copy(guarded_begin_, guarded_end_);
  if (tensor_.numel() > 0) {
    const auto first = static_cast<const std::byte*>(tensor_.const_data_ptr()) - guarded_begin_;
    for (const std::int64_t offset : offsets_of(tensor_.sizes().vec(), tensor_.strides().vec())) {
      std::fill_n(copy.data() + first + offset * tensor_.element_size(), tensor_.element_size(),
                  kGuard);
    }
  }
  return std::all_of(copy.begin(), copy.end(), [](std::byte value) { return value == kGuard; });
}

}  // namespace tenon::test
