#pragma once

#include "gemm.h"

namespace tenon::cpu {

/// How many queries share one pass over the keys. It is the row length of every array of a tile.
inline constexpr std::int64_t kTileQueries = 64;
inline constexpr std::int64_t kTileKeys = 96;

/// Scores, and what masks them. All arrays are of the math dtype.
struct Scores {
  enum class Mask : std::uint8_t { None, Added, Bool };

  std::byte* values;
  /// Laid out as `values`.
  const std::byte* mask;
  Mask kind;
  double scale;
  std::int64_t keys;
};

/// A row per key, and a column per query.
struct ScoreTile : Scores {
  /// Whole vectors.
  std::int64_t queries;
  /// Query `q` sees keys below `q + visible`.
  std::int64_t visible;
  /// Each query's largest score so far.
  std::byte* peaks;
  /// Receive what each query's earlier weights must be multiplied by, and the sum of its new ones.
  std::byte* decays;
  std::byte* sums;
};

void run_attention(const Kernel<AttentionArgs>& kernel, const AttentionArgs& args);

struct AttentionKernel : Kernel<AttentionArgs> {
  constexpr explicit AttentionKernel(const GemmKernel& products)
      : Kernel(run_attention), gemm(products) {}

  const GemmKernel& gemm;
  /// Turns one query's scores into their softmax.
  void (*weigh_row)(const Scores& row) = nullptr;
  /// Turns scores into exponentials, relative to the updated peaks.
  void (*weigh_tile)(const ScoreTile& tile) = nullptr;
  /// `totals = totals * decays + sums`, over `rows` rows of a tile.
  void (*accumulate)(double* totals, const std::byte* decays, const std::byte* sums,
                     std::int64_t rows, std::int64_t queries) = nullptr;
  /// Divides `rows` rows of `totals` by the one after them, or gives 0 where that is 0.
  void (*divide)(std::byte* results, const double* totals, std::int64_t rows,
                 std::int64_t queries) = nullptr;
};

}  // namespace tenon::cpu
