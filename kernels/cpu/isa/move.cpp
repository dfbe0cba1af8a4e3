#include "../driver/primitives.h"
#include "../simd/complex.h"
#include "../simd/transpose.h"
#include "families.h"

namespace tenon::cpu::TENON_TIER {

namespace {

/// Copies between any two layouts of elements the size of `T`.
template <class T>
class Mover {
 public:
  static void move(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols) {
    if (cols == 1 || (rows > 1 && to.col_stride != kItem && to.row_stride == kItem)) {
      Mover(to.transposed(), from.transposed(), cols, rows).choose();
    } else {
      Mover(to, from, rows, cols).choose();
    }
  }

 private:
  static constexpr std::int64_t kItem = sizeof(T);

  TENON_INLINE Mover(const Matrix& to, const Matrix& from, std::int64_t rows, std::int64_t cols)
      : to_(to), from_(from), rows_(rows), cols_(cols) {}

  TENON_INLINE void choose() const {
    const bool to_flat = to_.row_stride == cols_ * kItem;
#if TENON_VECTOR_BYTES == 64
    if constexpr (kItem <= 4) {
      if (to_.col_stride == 2 * kItem && from_.col_stride == kItem && cols_ >= 8) return spread();
    }
#endif
    if (to_.col_stride != kItem) return gather();
    if (from_.col_stride == kItem) return copy_rows();
    if (rows_ * cols_ <= 64) return gather();
    if (from_.row_stride == kItem && cols_ <= 4 && to_flat) {
      return with_width(cols_, [this]<int kWidth>() { this->interleave<kWidth>(); });
    }
    if (from_.col_stride == 0) return splat_rows();
    if (from_.row_stride == kItem && rows_ > 1) {
      if (rows_ <= 4 && from_.col_stride == rows_ * kItem) {
        return with_width(rows_, [this]<int kWidth>() { this->deinterleave<kWidth>(); });
      }
      if constexpr (kVectorBytes == 64 && (kItem == 4 || kItem == 8)) {
        if (fits<TransposeSquare<T>>()) return transpose<TransposeSquare<T>>();
      }
      if constexpr (kItem <= 8) {
        if (fits<TransposeBlock<T>>()) return transpose<TransposeBlock<T>>();
      }
    }
    if (from_.col_stride == -kItem && cols_ <= 4 && to_flat && from_.row_stride == to_.row_stride)
      return with_width(cols_, [this]<int kWidth>() { this->reverse_each<kWidth>(); });
    if (cols_ < 8) return gather();
    if (from_.col_stride == -kItem) return copy_stepped<-1>();
    if (from_.col_stride == 2 * kItem) return copy_stepped<2>();
    gather();
  }

  /// Makes a width of 2 to 4 a constant, so that the compiler can turn a loop into shuffles.
  TENON_INLINE static void with_width(std::int64_t width, auto body) {
    if (width == 2) return body.template operator()<2>();
    if (width == 3) return body.template operator()<3>();
    body.template operator()<4>();
  }

  TENON_INLINE T* to_row(std::int64_t r) const { return reinterpret_cast<T*>(to_.from(r, 0).data); }
  TENON_INLINE const T* from_row(std::int64_t r) const {
    return reinterpret_cast<const T*>(from_.from(r, 0).data);
  }

  [[gnu::noinline]] void copy_rows() const {
    const Mover self = *this;
    const std::int64_t bytes = cols_ * kItem;
    if (rows_ == 1 || (to_.row_stride == bytes && from_.row_stride == bytes)) {
      std::memcpy(to_.data, from_.data, static_cast<std::size_t>(rows_ * bytes));
    } else if (from_.row_stride == 0 && to_.row_stride == bytes && rows_ > 16) {
      // One row, repeated: double what is there.
      std::memcpy(to_.data, from_.data, static_cast<std::size_t>(bytes));
      for (std::int64_t done = bytes; done < rows_ * bytes; done *= 2) {
        const std::int64_t left = rows_ * bytes - done;
        std::memcpy(to_.data + done, to_.data, static_cast<std::size_t>(done < left ? done : left));
      }
    } else if (cols_ <= 4) {
      with_width(cols_, [&]<int kWidth>() {
        for (std::int64_t r = 0; r < self.rows_; ++r)
          std::memcpy(self.to_row(r), self.from_row(r), kWidth * kItem);
      });
    } else {
      for (std::int64_t r = 0; r < self.rows_; ++r) {
        store_row(self.to_row(r), self.cols_,
                  [from = self.from_row(r)](std::int64_t c, auto lanes)
                      TENON_LAMBDA { return load_vec(from + c, lanes); });
      }
    }
  }

  [[gnu::noinline]] void splat_rows() const {
    const Mover self = *this;
    if (cols_ <= 4) {
      return with_width(cols_, [&]<int kWidth>() {
        for (std::int64_t r = 0; r < self.rows_; ++r) {
          const T value = *self.from_row(r);
          for (int c = 0; c < kWidth; ++c) self.to_row(r)[c] = value;
        }
      });
    }
    for (std::int64_t r = 0; r < self.rows_; ++r) {
      store_row(self.to_row(r), self.cols_,
                [value = splat<T>(self.from_row(r))](std::int64_t, auto)
                    TENON_LAMBDA { return value; });
    }
  }

  template <int kStep>
  [[gnu::noinline]] void copy_stepped() const {
    const std::int64_t cols = cols_;
    for (std::int64_t r = 0; r < rows_; ++r) {
      T* to = to_row(r);
      const T* from = from_row(r);
      std::int64_t c = 0;
      // The hardware is slow to fetch ahead of a backward read.
      constexpr std::int64_t kChunk = 256 / kItem;
      for (; kStep < 0 && c + kChunk <= cols; c += kChunk) {
        for (std::int64_t i = 0; i < kChunk; i += 64 / kItem)
          __builtin_prefetch(from - c - i - 4096 / kItem);
        TENON_INDEPENDENT_ITERATIONS
        for (std::int64_t i = c; i < c + kChunk; ++i) to[i] = from[-i];
      }
      TENON_INDEPENDENT_ITERATIONS
      for (; c < cols; ++c) to[c] = from[c * kStep];
    }
  }

#if TENON_VECTOR_BYTES == 64
  /// Dense rows into every second element. The mask leaves those between untouched. Elements of
  /// 8 bytes are faster one by one.
  [[gnu::noinline]] void spread() const {
    constexpr std::uint64_t kEvenElements = ~std::uint64_t{0} / ((1U << kItem) + 1);
    const auto spaced = [](Bytes<32> bytes) TENON_LAMBDA {
      const auto packed = bits_as<__m256i>(bytes);
      if constexpr (kItem == 1) return _mm512_cvtepu8_epi16(packed);
      if constexpr (kItem == 2) return _mm512_cvtepu16_epi32(packed);
      return _mm512_cvtepu32_epi64(packed);
    };
    const Mover self = *this;
    const std::int64_t bytes = cols_ * kItem;
    for (std::int64_t r = 0; r < self.rows_; ++r) {
      std::byte* to = self.to_.from(r, 0).data;
      const std::byte* from = self.from_.from(r, 0).data;
      std::int64_t i = 0;
      for (; i + 32 <= bytes; i += 32)
        _mm512_mask_storeu_epi8(to + 2 * i, kEvenElements, spaced(read_bytes<32>(from + i)));
      if (i < bytes) {
        _mm512_mask_storeu_epi8(to + 2 * i, kEvenElements & ((1ULL << 2 * (bytes - i)) - 1),
                                spaced(read_tail<32, kItem>(from + i, bytes - i)));
      }
    }
  }
#endif

  /// Packed rows of `kWidth`, each read backward.
  template <int kWidth>
  [[gnu::noinline]] void reverse_each() const {
    T* to = to_row(0);
    const T* from = from_row(0) - (kWidth - 1);
    const std::int64_t rows = rows_;
    TENON_INDEPENDENT_ITERATIONS
    for (std::int64_t r = 0; r < rows; ++r) {
      for (int c = 0; c < kWidth; ++c) to[r * kWidth + c] = from[r * kWidth + kWidth - 1 - c];
    }
  }

  /// Dense columns into packed rows of `kWidth`.
  template <int kWidth>
  [[gnu::noinline]] void interleave() const {
    T* to = to_row(0);
    const T* from = from_row(0);
    const std::int64_t rows = rows_;
    const std::int64_t step = from_.col_stride / kItem;
    TENON_INDEPENDENT_ITERATIONS
    for (std::int64_t r = 0; r < rows; ++r) {
      for (int c = 0; c < kWidth; ++c) to[r * kWidth + c] = from[c * step + r];
    }
  }

  /// Packed columns of `kWidth` into dense rows.
  template <int kWidth>
  [[gnu::noinline]] void deinterleave() const {
    T* to = to_row(0);
    const T* from = from_row(0);
    const std::int64_t cols = cols_;
    const std::int64_t step = to_.row_stride / kItem;
    TENON_INDEPENDENT_ITERATIONS
    for (std::int64_t c = 0; c < cols; ++c) {
      for (int r = 0; r < kWidth; ++r) to[r * step + c] = from[c * kWidth + r];
    }
  }

  template <class Block>
  TENON_INLINE bool fits() const {
    return rows_ >= Block::kCols && cols_ >= Block::kRows;
  }

  /// The last block of a row or column overlaps the one before, so that there are no edges.
  template <class Block>
  [[gnu::noinline]] void transpose() const {
    const Mover self = *this;
    // The hardware cannot guess short runs that lie pages apart.
    const bool prefetches = from_.col_stride >= 2048;
    for (std::int64_t next_c = 0; next_c < self.cols_; next_c += Block::kRows) {
      const std::int64_t c =
          next_c + Block::kRows <= self.cols_ ? next_c : self.cols_ - Block::kRows;
      for (std::int64_t next_r = 0; next_r < self.rows_; next_r += Block::kCols) {
        const std::int64_t r =
            next_r + Block::kCols <= self.rows_ ? next_r : self.rows_ - Block::kCols;
        if (prefetches && next_r * kItem % 64 == 0)
          self.prefetch_columns(c + (Block::kRows < 16 ? 2 : 1) * Block::kRows, Block::kRows, r);
        Block::run(self.to_.data + r * self.to_.row_stride + c * kItem, self.to_.row_stride,
                   self.from_.data + c * self.from_.col_stride + r * kItem, self.from_.col_stride);
      }
    }
  }

  TENON_INLINE void prefetch_columns(std::int64_t first, int count, std::int64_t r) const {
    if (first + count > cols_) return;
    for (int c = 0; c < count; ++c) __builtin_prefetch(from_.from(r, first + c).data);
  }

  /// One element at a time, with the longer side innermost if rows are short.
  [[gnu::noinline]] void gather() const {
    const Mover self = cols_ < 8 && rows_ > cols_
                           ? Mover(to_.transposed(), from_.transposed(), cols_, rows_)
                           : *this;
    for (std::int64_t r = 0; r < self.rows_; ++r) {
      std::byte* to = self.to_.from(r, 0).data;
      const std::byte* from = self.from_.from(r, 0).data;
#pragma GCC unroll 4
      for (std::int64_t c = 0; c < self.cols_; ++c) {
        std::memcpy(to + c * self.to_.col_stride, from + c * self.from_.col_stride, kItem);
      }
    }
  }

  Matrix to_;
  Matrix from_;
  std::int64_t rows_;
  std::int64_t cols_;
};

/// Whole cache lines bypass the cache; the partial ones at either end cannot.
void stream_run(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const WholeLines lines(to, bytes);
  if (lines.begin > 0) std::memcpy(to, from, static_cast<std::size_t>(lines.begin));
  for (std::int64_t i = lines.begin; i < lines.end; i += kVectorBytes) {
    stream_bytes<kVectorBytes>(to + i, read_bytes<kVectorBytes>(from + i));
  }
  if (lines.end < bytes)
    std::memcpy(to + lines.end, from + lines.end, static_cast<std::size_t>(bytes - lines.end));
}

}  // namespace

void install_moves() {
  primitives.move[0] = Mover<std::uint8_t>::move;
  primitives.move[1] = Mover<std::uint16_t>::move;
  primitives.move[2] = Mover<std::uint32_t>::move;
  primitives.move[3] = Mover<std::uint64_t>::move;
  primitives.move[4] = Mover<std::complex<double>>::move;
  primitives.stream = stream_run;
  primitives.stream_fence = [] { fence_streamed_bytes(); };
}

}  // namespace tenon::cpu::TENON_TIER
