#pragma once

// The multiply-adds of matrix products.

#include "complex.h"

namespace tenon::cpu::TENON_TIER {

/// For bool, a sum of products is an or of ands.
template <class T>
struct PlainProducts {
  TENON_INLINE static Vec<T> add(Vec<T> a, Vec<T> b) {
    if constexpr (std::is_same_v<T, bool>) return a | b;
    return a + b;
  }
  TENON_INLINE static Vec<T> accumulate(Vec<T> a, Vec<T> b, Vec<T> sum) {
    if constexpr (std::is_same_v<T, bool>) return sum | (a & b);
    return multiply_add(a, b, sum);
  }
};

/// From one to all lanes, for a loop that reads as many each time. AVX2's masked loads are not
/// used: under QEMU they fault on the lanes that they skip.
template <class T>
class LeadingLanes {
 public:
  TENON_INLINE explicit LeadingLanes(std::int64_t count) : count_(count) {
#if TENON_VECTOR_BYTES == 64
    if constexpr (!ComplexNumber<T>) mask_ = ~std::uint64_t{0} >> (64 - count * sizeof(T));
#endif
  }

  TENON_INLINE Vec<T> load(const T* source) const {
#if TENON_VECTOR_BYTES == 64
    if constexpr (!ComplexNumber<T>)
      return from_stored<T>(bits_as<Bytes<64>>(_mm512_maskz_loadu_epi8(mask_, source)));
#endif
    // Other dtypes are too rare to be worth the space.
    using Some = std::conditional_t<Floating<T>, HotPartial, Partial>;
    return count_ == kLanes<T> ? load_vec(source) : load_vec(source, Some{Partial{count_}});
  }

  TENON_INLINE void store(T* target, Vec<T> values) const {
#if TENON_VECTOR_BYTES == 64
    if constexpr (!ComplexNumber<T>)
      return _mm512_mask_storeu_epi8(target, mask_, bits_as<__m512i>(values.data));
#endif
    count_ == kLanes<T> ? store_vec(target, values) : store_vec(target, values, Partial{count_});
  }

 private:
  std::int64_t count_;
#if TENON_VECTOR_BYTES == 64
  __mmask64 mask_ = 0;
#endif
};

}  // namespace tenon::cpu::TENON_TIER
