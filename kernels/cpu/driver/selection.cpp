#include "selection.h"

#include "scratch.h"

namespace tenon::cpu {

namespace {

/// Shorter slices need at most 128 MiB of scratch, and are faster in tiles.
constexpr std::int64_t kMinLongSliceSize = 1 << 21;

/// Each chunk sorts about `count` candidates, so it must be much longer for that cost to vanish.
std::int64_t choose_chunk_size(std::int64_t count) {
  return std::max(std::clamp<std::int64_t>(256 * count, 1 << 15, 1 << 24), 4 * count);
}

/// Selects the first `args.count` entries of one slice. Each step runs the kernel on the entries
/// selected so far followed by the next chunk, which keeps equal values in their input order.
void select_first_by_chunks(const SortKernel& kernel, const SortArgs& args, const SortSlice& slice,
                            std::int64_t chunk_size) {
  const std::int64_t count = args.count;
  const std::int64_t item = item_bytes(kernel.dtype);
  const std::int64_t kernel_bytes = get_sort_scratch_bytes(count + chunk_size, count, kernel.dtype);
  Scratch scratch(kernel_bytes + 2 * count * item_bytes(kLong) + (2 * count + chunk_size) * item);
  auto* indices = reinterpret_cast<std::int64_t*>(scratch.data() + kernel_bytes);
  std::int64_t* new_indices = indices + count;
  auto* values = reinterpret_cast<std::byte*>(new_indices + count);
  std::byte* candidates = values + count * item;
  const Matrix input{const_cast<std::byte*>(slice.input), 0, args.along.strides[2], args.dtype};

  for (std::int64_t first = 0; first < args.along.size; first += chunk_size) {
    const std::int64_t kept = first == 0 ? 0 : count;
    const std::int64_t size = std::min(chunk_size, args.along.size - first);
    std::memcpy(candidates, values, static_cast<std::size_t>(kept * item));
    convert(dense_matrix(candidates + kept * item, size, kernel.dtype), input.from(0, first), 1,
            size);
    kernel.loop(
        {{values, new_indices, candidates, kept + size, 0, count, args.descending, scratch.data()},
         1,
         {}});
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t candidate = new_indices[i];
      new_indices[i] = candidate < kept ? indices[candidate] : first + candidate - kept;
    }
    std::swap(indices, new_indices);
  }

  convert({slice.indices, 0, args.along.strides[1], kLong},
          dense_matrix(reinterpret_cast<std::byte*>(indices), count, kLong), 1, count);
  if (slice.values != nullptr) {
    convert({slice.values, 0, args.along.strides[0], args.dtype},
            dense_matrix(values, count, kernel.dtype), 1, count);
  }
}

/// Selects the entry of rank `args.first` of one slice, from a histogram of its keys.
template <class Key>
void select_rank_by_histogram(const SortKernel& kernel, const SortArgs& args,
                              const SortSlice& slice) {
  using Keys = NarrowKeys<Key>;
  const Keys keys(args);
  const std::int64_t stride = args.along.strides[2];
  Scratch scratch((Keys::kMaxKey + 1) * sizeof(std::uint32_t));
  auto* counts = reinterpret_cast<std::uint32_t*>(scratch.data());
  std::fill_n(counts, Keys::kMaxKey + 1, 0);
  for (std::int64_t i = 0, size = args.along.size; i < size; ++i)
    ++counts[keys.load_key(slice.input + i * stride)];

  // The result is the element with `key` that has `tie_count` such elements before it.
  unsigned key = (Keys::kSignBit - 1) ^ keys.flips;
  std::int64_t tie_count = 0;
  const bool selects_nan = kernel.nan_wins && counts[key] > 0;
  if (!selects_nan) {
    for (key = 0, tie_count = args.first; tie_count >= counts[key]; ++key) tie_count -= counts[key];
  }
  std::int64_t index = -1;
  while (tie_count >= 0) tie_count -= keys.load_key(slice.input + ++index * stride) == key ? 1 : 0;

  std::memcpy(slice.indices, &index, sizeof index);
  if (slice.values != nullptr) std::memcpy(slice.values, slice.input + index * stride, sizeof(Key));
}

}  // namespace

bool select_in_bounded_memory(const SortKernel& kernel, const SortArgs& args) {
  const bool is_already_sorted = args.along.strides[2] == 0 && !kernel.nan_wins;
  if (args.along.size < kMinLongSliceSize || is_already_sorted) return false;
  const std::int64_t chunk_size = choose_chunk_size(args.count);
  if (args.first == 0 && args.along.size > 2 * chunk_size) {
    for_each_sort_slice(args, 32, [&](const SortSlice& slice) {
      select_first_by_chunks(kernel, args, slice, chunk_size);
    });
    return true;
  }
  if (args.count != 1 || item_bytes(args.dtype) > 2) return false;
  const auto select = item_bytes(args.dtype) == 1 ? select_rank_by_histogram<std::uint8_t>
                                                  : select_rank_by_histogram<std::uint16_t>;
  for_each_sort_slice(args, 32, [&](const SortSlice& slice) { select(kernel, args, slice); });
  return true;
}

}  // namespace tenon::cpu
