#include <tenon/base/cast.h>

#include "../driver/primitives.h"
#include "../simd/complex.h"
#include "../simd/extremes.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Conversions are exact, so the compiler's own vectorisation and scalar tail are safe here.
template <class To, class From, class Convert>
TENON_INLINE void convert_each(To* __restrict to, const From* __restrict from, std::int64_t count,
                               Convert convert) {
  for (std::int64_t i = 0; i < count; ++i) to[i] = convert(from[i]);
}

/// Converts as `careful` does, but by C++'s own conversion where a whole chunk lies between
/// `-bound` and `bound`. That goes by way of `Middle`.
template <class Middle, class To, class From>
TENON_INLINE void convert_mostly_plain(To* to, const From* from, std::int64_t count, From bound,
                                       auto careful) {
  constexpr std::int64_t kChunk = 256;
  for (std::int64_t first = 0; first < count; first += kChunk) {
    const std::int64_t length = count - first < kChunk ? count - first : kChunk;
    typename Vec<From>::batch_bool_type inside(true);
    for_each_vector<From>(length, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      const Vec<From> x = load_vec(from + first + i, lanes);
      inside = inside & (x < Vec<From>(bound));
      if constexpr (std::is_signed_v<From>) inside = inside & (x > Vec<From>(-bound));
    });
    if (xsimd::all(inside)) {
      convert_each(to + first, from + first, length,
                   [](From x) { return static_cast<To>(static_cast<Middle>(x)); });
    } else {
      convert_each(to + first, from + first, length, careful);
    }
  }
}

/// Stores the int32 values that fill half a register.
TENON_INLINE void store_low_half(std::int32_t* to, auto values, auto lanes) {
  const auto bytes = bits_as<Bytes<kVectorBytes / 2>>(values);
  if constexpr (std::is_same_v<decltype(lanes), Full>) {
    write_bytes<kVectorBytes / 2>(to, bytes);
  } else {
    write_bytes<kVectorBytes / 2, 4>(to, bytes, 4 * lanes.count);
  }
}

template <class To, class From>
void cast_run(void* target, const void* source, std::int64_t count);

/// Converts by way of `Middle`, which `to_middle(buffer, from, count)` writes a chunk at a time.
template <class Middle, class To, class From>
TENON_INLINE void cast_through(To* to, const From* from, std::int64_t count, auto to_middle) {
  constexpr std::int64_t kChunk = 256;
  alignas(64) Middle buffer[kChunk];
  for (std::int64_t i = 0; i < count; i += kChunk) {
    const std::int64_t length = count - i < kChunk ? count - i : kChunk;
    to_middle(buffer, from + i, length);
    cast_run<To, Middle>(to + i, buffer, length);
  }
}

/// Either type is complex. A real one but bool takes the real part.
template <class To, class From>
TENON_INLINE void cast_complex(To* to, const From* from, std::int64_t count) {
  using Part = typename std::conditional_t<ComplexNumber<From>, From, To>::value_type;
  if constexpr (ComplexNumber<To> && ComplexNumber<From>) {
    cast_run<typename To::value_type, Part>(to, from, 2 * count);
  } else if constexpr (std::is_same_v<To, bool>) {
    const auto* parts = reinterpret_cast<const Part*>(from);
    TENON_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i)
      to[i] = (int{parts[2 * i] != 0} | int{parts[2 * i + 1] != 0}) != 0;
  } else if constexpr (std::is_same_v<To, Part>) {
    store_row(to, count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      return load_vec(from + i, lanes).re;
    });
  } else if constexpr (std::is_same_v<From, Part>) {
    store_row(to, count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      return Vec<To>(load_vec(from + i, lanes), Vec<Part>(0));
    });
  } else {
    cast_through<Part>(to, from, count, cast_run<Part, From>);
  }
}

template <class To, class From>
void cast_run(void* target, const void* source, std::int64_t count) {
  auto* to = static_cast<To*>(target);
  const auto* from = static_cast<const From*>(source);
  if constexpr (ComplexNumber<To> || ComplexNumber<From>) {
    cast_complex(to, from, count);
  } else if constexpr (std::is_same_v<opmath_type<To>, float> &&
                       std::is_same_v<opmath_type<From>, float>) {
    store_row(to, count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      prefetch_ahead(from + i);
      return load_vec(from + i, lanes);
    });
  } else if constexpr (std::is_same_v<To, std::int32_t> &&
                       std::is_same_v<opmath_type<From>, float>) {
    store_row(to, count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      prefetch_ahead(from + i);
      return saturate_to_int32(load_vec(from + i, lanes));
    });
  } else if constexpr (std::is_same_v<To, std::int32_t> && std::is_same_v<From, double>) {
    using V = Vec<double>;
    for_each_vector<double>(count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      const V x = load_vec(from + i, lanes);
      const V bounded = Quick<Minimum>{}(Quick<Maximum>{}(x, V(-0x1p31)), V(0x1p31 - 1));
      store_low_half(
          to + i,
          __builtin_convertvector(
              bits_as<Native<double>>(xsimd::select(xsimd::isnan(x), V(0), bounded).data),
              Native<std::int32_t, kVectorBytes / 2>),
          lanes);
    });
  } else if constexpr (sizeof(To) == 1 && sizeof(From) == 1) {
    // One side is bool, so the result is 0 or 1.
    store_row(static_cast<bool*>(target), count, [&](std::int64_t i, auto lanes) TENON_LAMBDA {
      return load_vec(static_cast<const bool*>(source) + i, lanes);
    });
  } else if constexpr (ReducedFloat<To> && std::is_same_v<From, bool>) {
    convert_each(static_cast<std::uint16_t*>(target), static_cast<const std::uint8_t*>(source),
                 count, [](std::uint8_t x) { return x != 0 ? To(1.0F).x : std::uint16_t{0}; });
  } else if constexpr (ReducedFloat<To> || ReducedFloat<From>) {
    cast_through<float>(to, from, count, [](float* floats, const From* run, std::int64_t length) {
      if constexpr (sizeof(From) > 2 && Integer<From>) {
        convert_mostly_plain<std::int32_t>(floats, run, length, From{1 << 24},
                                           [](From x) { return detail::round_to_odd_float(x); });
      } else if constexpr (sizeof(From) > 2) {
        convert_each(floats, run, length, [](From x) { return detail::round_to_odd_float(x); });
      } else {
        cast_run<float, From>(floats, run, length);
      }
    });
  } else if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, std::int64_t>) {
    convert_mostly_plain<std::int32_t>(to, from, count, From{0x1p31},
                                       [](From x) { return cast<To>(x); });
  } else if constexpr (std::is_same_v<From, bool>) {
    convert_each(to, static_cast<const std::uint8_t*>(source), count,
                 [](std::uint8_t x) { return static_cast<To>(x < 1 ? x : std::uint8_t{1}); });
  } else {
    convert_each(to, from, count, [](From x) { return cast<To>(x); });
  }
}

template <class To, class From>
constexpr Primitives::Cast choose_cast() {
  if constexpr (Integer<To> && Integer<From>) {
    // Integers wrap, so only a narrower source's sign matters.
    if constexpr (sizeof(To) == sizeof(From)) {
      return nullptr;
    } else {
      return cast_run<Word<sizeof(To)>,
                      std::conditional_t<(sizeof(From) < sizeof(To)), From, Word<sizeof(From)>>>;
    }
  } else if constexpr (std::is_same_v<To, From>) {
    // Copying a bool turns any non-zero byte into 1.
    return std::is_same_v<To, bool> ? cast_run<std::uint8_t, bool> : nullptr;
  } else {
    return cast_run<To, From>;
  }
}

}  // namespace

void install_casts() {
  for_each_dtype([]<class To>() {
    for_each_dtype([]<class From>() {
      primitives.cast[index_of(dtype_of<To>)][index_of(dtype_of<From>)] = choose_cast<To, From>();
    });
  });
}

}  // namespace tenon::cpu::TENON_TIER
