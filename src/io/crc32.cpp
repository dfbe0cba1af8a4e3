#include "crc32.h"

#include <array>
#include <bit>
#include <cstring>
#include <span>

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_acle.h>
#include <sys/auxv.h>
#endif

namespace tenon::io {

namespace {

// A remainder is a polynomial over GF(2) in reflected order: bit 31 is the coefficient of x^0.

constexpr std::uint32_t multiply_remainder_by_x(std::uint32_t remainder) {
  constexpr std::uint32_t kPolynomial = 0xedb88320;
  return (remainder >> 1U) ^ ((remainder & 1U) * kPolynomial);
}

constexpr std::uint32_t multiply_remainders(std::uint32_t left, std::uint32_t right) {
  std::uint32_t product = 0;
  for (; left != 0; left <<= 1U, right = multiply_remainder_by_x(right))
    product ^= (left >> 31U) * right;
  return product;
}

/// Returns the remainder of x^exponent.
constexpr std::uint32_t compute_power_of_x(std::uint64_t exponent) {
  std::uint32_t power = 1U << 31U;
  for (std::uint32_t square = 1U << 30U; exponent != 0; exponent >>= 1U) {
    if ((exponent & 1U) != 0) power = multiply_remainders(power, square);
    square = multiply_remainders(square, square);
  }
  return power;
}

/// `kCrcTables[k][b]` is the remainder of the byte `b` followed by `k` zero bytes.
constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = multiply_remainder_by_x(remainder);
      table[byte] = remainder;
    }
  }
  return tables;
}();

std::uint64_t load_crc_word(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

std::uint32_t update_crc32_with_tables(std::uint32_t crc, std::string_view bytes) {
  std::uint32_t remainder = ~crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t word = load_crc_word(bytes) ^ remainder;
    remainder = 0;
    for (unsigned i = 0; i < 8; ++i) remainder ^= kCrcTables[7 - i][(word >> (8 * i)) & 0xffU];
  }
  for (const char byte : bytes)
    remainder = (remainder >> 8U) ^ kCrcTables[0][static_cast<std::uint8_t>(remainder ^ byte)];
  return ~remainder;
}

#ifdef __x86_64__

/// Folds the message into eight vectors that have the same remainder, and finishes with the tables.
/// Each step multiplies every 128-bit lane by x to the power of the bit count of the eight vectors.
/// It is a macro because the `target` attribute cannot depend on a template parameter.
#define TENON_DEFINE_FOLDING_CRC32(name, features, Vector, multiply)                             \
  [[gnu::target(features)]] std::uint32_t name(std::uint32_t crc, std::string_view bytes) {      \
    Vector sums[8];                                                                              \
    constexpr std::size_t kStepBytes = sizeof sums;                                              \
    if (bytes.size() < 2 * kStepBytes) return update_crc32_with_tables(crc, bytes);              \
    /* A reflected carry-less product of 64 by 32 bits has an implicit factor of x^33. */        \
    constexpr std::uint32_t kFactors[] = {compute_power_of_x(8 * kStepBytes + 64 - 33),          \
                                          compute_power_of_x(8 * kStepBytes - 33)};              \
    Vector factors = {};                                                                         \
    for (std::size_t i = 0; i < sizeof(Vector) / 8; ++i) factors[i] = kFactors[i % 2];           \
    std::memcpy(sums, bytes.data(), kStepBytes);                                                 \
    sums[0][0] ^= ~crc;                                                                          \
    for (bytes.remove_prefix(kStepBytes); bytes.size() >= kStepBytes;) {                         \
      _Pragma("GCC unroll 8") for (Vector& sum : sums) {                                         \
        Vector next;                                                                             \
        std::memcpy(&next, bytes.data(), sizeof next);                                           \
        sum = multiply(sum, factors, 0x00) ^ multiply(sum, factors, 0x11) ^ next;                \
        bytes.remove_prefix(sizeof next);                                                        \
      }                                                                                          \
    }                                                                                            \
    char folded[kStepBytes];                                                                     \
    std::memcpy(folded, sums, kStepBytes);                                                       \
    return update_crc32_with_tables(update_crc32_with_tables(~0U, {folded, kStepBytes}), bytes); \
  }

TENON_DEFINE_FOLDING_CRC32(update_crc32_with_pclmul, "pclmul", __m128i, _mm_clmulepi64_si128)
TENON_DEFINE_FOLDING_CRC32(update_crc32_with_vpclmul, "avx2,vpclmulqdq", __m256i,
                           _mm256_clmulepi64_epi128)
TENON_DEFINE_FOLDING_CRC32(update_crc32_with_avx512, "avx512f,vpclmulqdq", __m512i,
                           _mm512_clmulepi64_epi128)
#undef TENON_DEFINE_FOLDING_CRC32

#else

[[gnu::target("+crc")]] std::uint32_t update_crc32_with_arm_crc(std::uint32_t crc,
                                                                std::string_view bytes) {
  std::uint32_t remainder = ~crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8))
    remainder = __crc32d(remainder, load_crc_word(bytes));
  return update_crc32_with_tables(~remainder, bytes);
}

#endif

}  // namespace

std::span<const Crc32Function> get_crc32_functions() {
#ifdef __x86_64__
  static constexpr Crc32Function kFunctions[] = {update_crc32_with_tables, update_crc32_with_pclmul,
                                                 update_crc32_with_vpclmul,
                                                 update_crc32_with_avx512};
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("pclmul")) return {kFunctions, 1};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("vpclmulqdq"))
    return {kFunctions, 2};
  if (!__builtin_cpu_supports("avx512f")) return {kFunctions, 3};
#else
  static constexpr Crc32Function kFunctions[] = {update_crc32_with_tables,
                                                 update_crc32_with_arm_crc};
  if ((getauxval(AT_HWCAP) & HWCAP_CRC32) == 0) return {kFunctions, 1};
#endif
  return kFunctions;
}

std::uint32_t combine_crc32(std::uint32_t first_crc, std::uint32_t second_crc,
                            std::uint64_t second_byte_count) {
  if (first_crc == 0) return second_crc;
  return multiply_remainders(first_crc, compute_power_of_x(8 * second_byte_count)) ^ second_crc;
}

}  // namespace tenon::io
