#pragma once

// Loads and stores between elements of any dtype and a register of their math type. A loop's tail
// passes `Partial` where its body passes `Full`, and runs the same arithmetic.

#include <bit>
#include <complex>

#include "bytes.h"
#include "reduced_float.h"

namespace tenon::cpu::TENON_TIER {

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// A bool is a byte lane that holds 0 or 1.
template <class T>
using Lane = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, opmath_type<T>>;

/// In complex.h.
template <class Part>
struct ComplexVec;

template <class T>
struct VecOf {
  using Type = xsimd::batch<Lane<T>, Arch>;
};
template <class Part>
struct VecOf<std::complex<Part>> {
  using Type = ComplexVec<Part>;
};
template <class T>
using Vec = typename VecOf<T>::Type;

template <class T>
inline constexpr std::int64_t kLanes = Vec<T>::size;

struct Full {};
/// Only the first `count` lanes, which are fewer than all. The others load as zero.
struct Partial {
  std::int64_t count;
};

/// The same in an inner loop, which cannot afford a call for each load.
struct HotPartial : Partial {};

/// How many bytes of `T` fill the lanes.
template <class T>
inline constexpr int kStoredBytes = kLanes<T> * sizeof(T);

template <class T>
TENON_INLINE Vec<T> from_stored(Bytes<kStoredBytes<T>> bytes) {
  if constexpr (ReducedFloat<T>) {
    return widen_halves<T>(bytes);
  } else {
    const Vec<T> values(bits_as<typename Vec<T>::register_type>(bytes));
    if constexpr (std::is_same_v<T, bool>) return xsimd::min(values, Vec<T>(1));
    return values;
  }
}

template <class T>
TENON_INLINE Bytes<kStoredBytes<T>> to_stored(Vec<T> values) {
  if constexpr (ReducedFloat<T>) {
    return narrow_to_halves<T>(values);
  } else {
    return bits_as<Bytes<kVectorBytes>>(values.data);
  }
}

template <Number T>
TENON_INLINE Vec<T> load_vec(const T* source, Full = {}) {
  return from_stored<T>(read_bytes<kStoredBytes<T>>(source));
}
template <Number T>
TENON_INLINE Vec<T> load_vec(const T* source, Partial lanes) {
  return from_stored<T>(
      read_tail<kStoredBytes<T>, sizeof(T)>(source, lanes.count * std::int64_t{sizeof(T)}));
}

template <Number T>
TENON_INLINE Vec<T> load_vec(const T* source, HotPartial lanes) {
  return from_stored<T>(
      read_bytes<kStoredBytes<T>, sizeof(T)>(source, lanes.count * std::int64_t{sizeof(T)}));
}

template <Number T>
TENON_INLINE void store_vec(T* target, Vec<T> values, Full = {}) {
  write_bytes<kStoredBytes<T>>(target, to_stored<T>(values));
}
template <Number T>
TENON_INLINE void store_vec(T* target, Vec<T> values, Partial lanes) {
  write_tail<kStoredBytes<T>, sizeof(T)>(target, to_stored<T>(values),
                                         lanes.count * std::int64_t{sizeof(T)});
}

template <class Part, class Lanes = Full>
TENON_INLINE ComplexVec<Part> load_vec(const std::complex<Part>* source, Lanes lanes = {}) {
  return ComplexVec<Part>::load(source, lanes);
}
template <class Part, class Lanes = Full>
TENON_INLINE void store_vec(std::complex<Part>* target, ComplexVec<Part> values, Lanes lanes = {}) {
  values.store(target, lanes);
}

/// Bytes, extended to 16-bit lanes.
template <Integer Byte, class Lanes>
TENON_INLINE Vec<std::uint16_t> load_widened(const Byte* source, Lanes lanes) {
  constexpr int kCount = kVectorBytes / 2;
  Bytes<kCount> bytes;
  if constexpr (std::is_same_v<Lanes, Full>) {
    bytes = read_bytes<kCount>(source);
  } else {
    bytes = read_tail<kCount, 1>(source, lanes.count);
  }
  // One instruction, where the generic conversion may take two halves.
#if TENON_VECTOR_BYTES == 64
  const auto packed = bits_as<__m256i>(bytes);
  return std::is_signed_v<Byte> ? _mm512_cvtepi8_epi16(packed) : _mm512_cvtepu8_epi16(packed);
#elif TENON_VECTOR_BYTES == 32
  const auto packed = bits_as<__m128i>(bytes);
  return std::is_signed_v<Byte> ? _mm256_cvtepi8_epi16(packed) : _mm256_cvtepu8_epi16(packed);
#else
  return bits_as<Vec<std::uint16_t>::register_type>(
      __builtin_convertvector(bits_as<Native<Byte, kCount>>(bytes), Native<std::uint16_t>));
#endif
}

/// One element. A bool in memory may be any byte.
template <class T>
TENON_INLINE T load_element(const T* source) {
  if constexpr (std::is_same_v<T, bool>) return *reinterpret_cast<const std::uint8_t*>(source) != 0;
  return *source;
}

/// For a loop that reads one stream, and would outrun the hardware's prefetcher at each page.
TENON_INLINE void prefetch_ahead(const void* place) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past any array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + 4096));
}

/// Stores past the caches, at an address aligned to the stored size.
template <class T>
TENON_INLINE void stream_vec(T* target, Vec<T> values) {
  if constexpr (ComplexNumber<T>) {
    values.stream(target);
  } else {
    stream_bytes<kStoredBytes<T>>(target, to_stored<T>(values));
  }
}

/// Every lane set to the one value of `T`'s math type at `source`.
template <class T>
TENON_INLINE Vec<T> splat(const void* source) {
  if constexpr (ComplexNumber<T>) {
    // Read as one, the parts would pass through an integer register.
    using Part = typename T::value_type;
    return {splat<Part>(source), splat<Part>(static_cast<const Part*>(source) + 1)};
  } else {
    Lane<T> value;
    std::memcpy(&value, source, sizeof value);
    if constexpr (std::is_same_v<T, bool>) value = value != 0 ? 1 : 0;
    return Vec<T>(value);
  }
}

/// 0, 1, 2, ...
template <class V>
TENON_INLINE V lane_numbers() {
  return []<std::size_t... I>(std::index_sequence<I...>) TENON_LAMBDA {
    return V(static_cast<typename V::value_type>(I)...);
  }(std::make_index_sequence<V::size>());
}

/// Adds 1 to the `chosen` lanes of 32-bit or 64-bit integers.
template <class V>
TENON_INLINE V count_lanes(V counts, typename V::batch_bool_type chosen) {
#if TENON_VECTOR_BYTES == 64
  if constexpr (V::size == 16) return _mm512_mask_sub_epi32(counts, chosen.data, counts, V(-1));
  return _mm512_mask_sub_epi64(counts, chosen.data, counts, V(-1));
#else
  return counts - xsimd::bitwise_cast(chosen);
#endif
}

/// `values` in the given lanes, and `filler` in the others.
template <class V>
TENON_INLINE V keep_lanes(V values, Full, typename V::value_type /*filler*/) {
  return values;
}
template <class V>
TENON_INLINE V keep_lanes(V values, Partial lanes, typename V::value_type filler) {
  using T = typename V::value_type;
  return xsimd::select(lane_numbers<V>() < V(static_cast<T>(lanes.count)), values, V(filler));
}

/// `values`, but with `function` of the inputs' elements in the `chosen` lanes, which should be
/// rare.
template <class V>
TENON_INLINE V patch_lanes(V values, typename V::batch_bool_type chosen, auto function,
                           auto... inputs) {
  if (xsimd::none(chosen)) [[likely]]
    return values;
  auto patched = values.data;
  for (std::uint64_t bits = chosen.mask(); bits != 0; bits &= bits - 1) {
    const int i = std::countr_zero(bits);
    patched[i] = function(inputs.data[i]...);
  }
  return patched;
}

/// `a * b`. Below AVX-512, xsimd multiplies some integer lanes one at a time, and on SSE2 overflows
/// an int doing it.
template <class V>
TENON_INLINE V times(V a, V b) {
#if TENON_VECTOR_BYTES < 64
  using Lanes = Native<typename V::value_type>;
  return bits_as<typename V::register_type>(bits_as<Lanes>(a.data) * bits_as<Lanes>(b.data));
#else
  return a * b;
#endif
}

/// `a * b + c`, fused where the tier can.
template <class V>
TENON_INLINE V multiply_add(V a, V b, V c) {
  if constexpr (std::is_floating_point_v<typename V::value_type>) {
    return xsimd::fma(a, b, c);
  } else {
    return times(a, b) + c;
  }
}

/// Calls `body(index, lanes)` for each vector of `count` elements of `T`.
template <class T, class Body>
TENON_INLINE void for_each_vector(std::int64_t count, Body body) {
  std::int64_t i = 0;
#pragma GCC unroll 1
  for (; i + kLanes<T> <= count; i += kLanes<T>) body(i, Full{});
  if (i < count) body(i, Partial{count - i});
}

/// Stores `value_at(index, lanes)` over a row. It may read the target, and is asked twice for some
/// elements: the row ends with a whole vector that overlaps the one before, since a partial store
/// stalls any load near it. Loading four vectors ahead of their stores measures faster from the
/// last-level cache than alternating.
template <class T, class ValueAt>
TENON_INLINE void store_row(T* target, std::int64_t count, ValueAt value_at) {
  if (count < kLanes<T>) {
    if (count > 0) store_vec(target, value_at(0, Partial{count}), Partial{count});
    return;
  }
  const std::int64_t last = count - kLanes<T>;
  const Vec<T> end = value_at(last, Full{});
  std::int64_t i = 0;
  for (; !kSavesSpace && i + 3 * kLanes<T> < last; i += 4 * kLanes<T>) {
    Vec<T> values[4];
#pragma GCC unroll 4
    for (int u = 0; u < 4; ++u) values[u] = value_at(i + u * kLanes<T>, Full{});
#pragma GCC unroll 4
    for (int u = 0; u < 4; ++u) store_vec(target + i + u * kLanes<T>, values[u]);
  }
#pragma GCC unroll 1
  for (; i < last; i += kLanes<T>) store_vec(target + i, value_at(i, Full{}));
  store_vec(target + last, end);
}

}  // namespace tenon::cpu::TENON_TIER
