#pragma once

// The inputs of a sweep case, drawn from its coordinates and the seed.

#include <array>
#include <optional>

#include "aten_cases.h"

namespace bench::sweep {

inline constexpr std::array kDtypes{kBool,     kByte,  kInt,    kLong,        kHalf,
                                    kBFloat16, kFloat, kDouble, kComplexFloat};

enum class Arrangement : std::uint8_t {
  Dense,
  Transposed,
  Sliced,
  Stepped,
  Broadcast,
  PowerOfTwo,
  PowerOfTwoTransposed,
  ShortRows,
  Permuted
};
inline constexpr std::array kArrangementNames{"dense",           "transposed", "sliced",
                                              "stepped",         "broadcast",  "pow2",
                                              "pow2_transposed", "short_rows", "permuted"};

/// The size of the first input. Each case draws one within a factor of 1.4, so that the octaves
/// leave no gap around the thresholds of buffers (16 KB) and of threads (256 KB and 2 MB of work).
struct SizeClass {
  const char* name;
  /// 0 for a few dozen elements.
  std::int64_t bytes;
};
inline constexpr std::array<SizeClass, 14> kSizes{{{"tiny", 0},
                                                   {"2KB", 2 << 10},
                                                   {"8KB", 8 << 10},
                                                   {"16KB", 16 << 10},
                                                   {"32KB", 32 << 10},
                                                   {"64KB", 64 << 10},
                                                   {"128KB", 128 << 10},
                                                   {"256KB", 256 << 10},
                                                   {"512KB", 512 << 10},
                                                   {"1MB", 1 << 20},
                                                   {"2MB", 2 << 20},
                                                   {"8MB", 8 << 20},
                                                   {"72MB", 72 << 20},
                                                   {"720MB", 720 << 20}}};

enum class Values : std::uint8_t {
  /// Whole numbers from 1 to 8.
  Small,
  /// Between 0 and 1, if the dtype allows.
  Fractions,
  /// Whose products neither overflow nor vanish.
  Signs,
  /// With as few repeats as the dtype allows.
  Distinct
};

/// Makes the same tensors in every program.
class Inputs {
 public:
  /// `name` salts the seed.
  Inputs(const std::string& name, ScalarType dtype, Arrangement arrangement, SizeClass size);

  /// A `rank` of 0 means any: 8 to 10 if permuted, and else `usual_rank`.
  Sizes draw_sizes(int rank, int usual_rank);
  /// In the case's dtype and arrangement. It is dense in place of broadcast, unless it
  /// `may_repeat`.
  Tensor first(const Sizes& sizes, Values values, bool may_repeat);
  /// In the case's arrangement, or dense where a mix of the two is the harder case.
  Tensor other(const Sizes& sizes, std::optional<ScalarType> dtype = {});
  Tensor dense(const Sizes& sizes, Values values = Values::Small);
  Tensor indices(const Sizes& sizes, std::int64_t below);
  /// Each number below `count` once, scattered.
  static Tensor permutation(std::int64_t count);

 private:
  std::int64_t draw(std::int64_t low, std::int64_t high);
  Tensor stored(const Sizes& sizes, ScalarType dtype, Values values);
  Tensor arranged(Sizes sizes, ScalarType dtype, Values values);

  std::mt19937 random_;
  ScalarType dtype_;
  Arrangement arrangement_;
  SizeClass size_;
  unsigned made_ = 0;
};

}  // namespace bench::sweep
