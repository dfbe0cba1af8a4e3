#pragma once

#include <tenon/dispatch/kernel_args.h>
#include <tenon/dispatch/op.h>

namespace tenon::cpu {

/// Arrays of `rows` by `cols` that share one layout. Operand 0 is the output, and an input may be
/// the same memory.
struct AxisBlock {
  std::byte* data[kMaxOperands];
  std::int64_t rows;
  std::int64_t cols;
  /// In elements. Rows are dense.
  std::int64_t row_stride;

  template <class T>
  T* row(std::size_t operand, std::int64_t index) const {
    return reinterpret_cast<T*>(data[operand]) + index * row_stride;
  }
};

/// The most rows that `each_row` is given, and columns that `each_column` is.
inline constexpr std::int64_t kMostAxisLines = 512;

void run_axis(const Kernel<AxisArgs>& kernel, const AxisArgs& args);

/// An axis op's loops. Unless they `widen` half and bfloat16 themselves, the driver converts those
/// to float32 around them.
struct AxisKernel : Kernel<AxisArgs> {
  using BlockLoop = void (*)(const AxisBlock& block);

  constexpr AxisKernel(BlockLoop rows, BlockLoop columns, int relative_cost,
                       std::int64_t rows_at_once, bool widens_in_registers)
      : Kernel(run_axis),
        each_row(rows),
        each_column(columns),
        cost(relative_cost),
        least_rows(rows_at_once),
        widens(widens_in_registers) {}

  BlockLoop each_row;
  BlockLoop each_column;
  /// The time per byte of output, in units of the time to read one from the cache.
  int cost;
  /// How many rows `each_row` needs, however long they are, to run at full speed.
  std::int64_t least_rows;
  bool widens;
};

template <class Loops, std::int64_t kLeastRows = 1>
inline constexpr AxisKernel kAxisKernel(
    Loops::each_row, Loops::each_column, Loops::kCost, kLeastRows,
    requires { requires Loops::kWidens; });

}  // namespace tenon::cpu
