#include "reduce.h"

#include <alloca.h>
#include <tenon/base/host_memory.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "point_table.h"
#include "range_monitor.h"
#include "tiling.h"

namespace tenon::cpu {

namespace {

constexpr std::int64_t kMostTransposedLines = 15;
/// The stack that the partials of a pairwise tree may take, so that an op fits in 256 KiB.
constexpr std::int64_t kMaxTreeStackBytes = 128 << 10;

/// Lines along a reduced level, side by side along a `kept` one, as blocks that a kernel can take.
class BlockReducer {
 public:
  BlockReducer(const ReduceKernel& kernel, const ReduceArgs& args, const LoopDim& kept,
               const LoopDim& reduced)
      : kernel_(kernel), args_(args), kept_(kept), reduced_(reduced) {
    // A vector needs a side that is dense, or else worth repacking. A narrow one is neither, if the
    // other side is long.
    const std::int64_t item = item_bytes(args.input.dtype);
    const auto suits = [&](const LoopDim& side, const LoopDim& other) {
      return other.size < 32 ||
             (side.size >= 8 && side.size * item_bytes(dtype()) > kMostTransposedLines);
    };
    const auto distance = [](const LoopDim& side) {
      return static_cast<std::uint64_t>(side.strides[1] - 1);
    };
    along_rows_ =
        distance(reduced) <= distance(kept) ? suits(reduced, kept) : !suits(kept, reduced);
    if (kept.size == 1) along_rows_ = true;
    const LoopDim& cols = along_rows_ ? reduced : kept;
    packs_ = (args.input.dtype != dtype() && !has_same_bits(args.input.dtype, dtype())) ||
             (cols.size > 1 && cols.strides[1] != item);
  }

  /// What the loops read.
  ScalarType dtype() const { return kernel_.input_dtype; }
  bool along_rows() const { return along_rows_; }
  bool packs() const { return packs_; }

  /// Writes one partial result for each of `outputs`, from `length` inputs each.
  void reduce(const std::byte* input, std::int64_t outputs, std::int64_t length, double scale,
              void* partials) const {
    Matrix block{const_cast<std::byte*>(input), kept_.strides[1], reduced_.strides[1],
                 args_.input.dtype};
    if (!along_rows_) block = block.transposed();
    const std::int64_t rows = along_rows_ ? outputs : length;
    const std::int64_t cols = along_rows_ ? length : outputs;
    const ReduceKernel::BlockLoop loop = along_rows_ ? kernel_.each_row : kernel_.each_column;
    if (packs_) {
      reduce_packed(loop, partials, block, rows, cols, scale);
    } else {
      loop(partials, {block.data, block.row_stride, rows, cols, scale});
    }
  }

  /// Writes `outputs` results, whose `partials` a call of `reduce_all(scale)` computes.
  template <class ReduceAll>
  void produce(std::byte* output, std::int64_t outputs, std::byte* partials,
               const ReduceAll& reduce_all) const {
    reduce_all(1.0);
    std::byte* results = partials;
    if (kernel_.finish != nullptr) {
      results = static_cast<std::byte*>(alloca(outputs * item_bytes(kernel_.result_dtype)));
      if (!finish(results, partials, outputs, 1))
        rescue(reinterpret_cast<double*>(results), outputs, partials, reduce_all);
    }
    convert({output, 0, kept_.strides[0], args_.output.dtype},
            dense_matrix(results, outputs, kernel_.result_dtype), 1, outputs);
  }

 private:
  bool finish(void* results, const void* partials, std::int64_t outputs, double scale) const {
    return kernel_.finish(
        results, partials, outputs,
        {static_cast<double>(point_count(args_.reduced)), args_.parameter, scale});
  }

  /// Replaces results that left the kernel's range with those of scaled inputs.
  template <class ReduceAll>
  void rescue(double* results, std::int64_t outputs, std::byte* partials,
              const ReduceAll& reduce_all) const {
    const auto retry = [&](double scale, auto is_lost) {
      if (std::none_of(results, results + outputs, is_lost)) return;
      auto* scaled = static_cast<double*>(alloca(outputs * 8));
      reduce_all(scale);
      finish(scaled, partials, outputs, scale);
      for (std::int64_t i = 0; i < outputs; ++i) {
        if (is_lost(results[i]) && (std::isfinite(scaled[i]) || std::isnan(results[i])))
          results[i] = scaled[i];
      }
    };
    const ReduceKernel::Range& range = kernel_.range;
    retry(range.shrink, [](double result) { return !std::isfinite(result); });
    if (range.least > 0) retry(range.grow, [&](double result) { return result < range.least; });
  }

  [[gnu::noinline]] void reduce_packed(ReduceKernel::BlockLoop loop, void* partials,
                                       const Matrix& block, std::int64_t rows, std::int64_t cols,
                                       double scale) const {
    Buffer buffer;
    const Matrix packed = dense_matrix(buffer.bytes, cols, dtype());
    convert(packed, block, rows, cols);
    loop(partials, {packed.data, packed.row_stride, rows, cols, scale});
  }

  const ReduceKernel& kernel_;
  const ReduceArgs& args_;
  const LoopDim& kept_;
  const LoopDim& reduced_;
  bool along_rows_;
  bool packs_;
};

/// Reduces the first `count` partials to the first one, pairwise.
void fold(const ReduceKernel& kernel, std::byte* partials, std::int64_t count) {
  while (count > 1) {
    const std::int64_t kept = (count + 1) / 2;
    kernel.merge(partials, partials + kept * kernel.partial_bytes, count - kept);
    count = kept;
  }
}

/// The two levels that blocks span. One is reduced.
struct BlockLevels {
  /// The innermost level of each nest, unless such blocks would be thin or tiny.
  explicit BlockLevels(const ReduceArgs& args) {
    constexpr std::int64_t kThin = 8;
    constexpr std::int64_t kTiny = 64;
    const std::int64_t outputs = args.kept[0].size;
    const bool tiny = outputs * args.reduced[0].size < kTiny;
    const auto longest = [](ArrayRef<LoopDim> dims, std::size_t best) {
      for (std::size_t d = best; d < dims.size(); ++d)
        best = dims[d].size > dims[best].size ? d : best;
      return best;
    };
    if (tiny) across = longest(args.kept, 0);
    if (args.reduced.size() == 1) return;
    const std::size_t other = longest(args.reduced, 1);
    if (args.reduced[other].size <= args.kept[across].size) return;
    const bool kept_is_innermost =
        outputs > 1 && args.kept[0].strides[1] < args.reduced[0].strides[1];
    if (outputs < kThin && !kept_is_innermost) {
      folds = true;
      across = other;
    } else if (tiny) {
      across = 0;
      along = other;
    }
  }

  const LoopDim& across_dim(const ReduceArgs& args) const {
    return (folds ? args.reduced : args.kept)[across];
  }

  /// The reduced level.
  std::size_t along = 0;
  /// A kept level or, if `folds`, another reduced one, whose partials are folded into one.
  std::size_t across = 0;
  bool folds = false;
};

/// Cuts the outputs into groups, and the inputs of a group into steps of one block each.
class TiledReduction {
 public:
  TiledReduction(const ReduceKernel& kernel, const ReduceArgs& args)
      : kernel_(kernel),
        args_(args),
        levels_(args),
        groups_(args.kept),
        steps_(args.reduced),
        block_(kernel, args, levels_.across_dim(args), args.reduced[levels_.along]) {
    const std::int64_t lines = levels_.across_dim(args).size;
    const std::int64_t length = args.reduced[levels_.along].size;
    const std::int64_t capacity =
        (block_.packs() ? kBufferBytes : kThreadGrainBytes) / item_bytes(block_.dtype());
    const std::int64_t most_lines = most_partials(kernel.partial_bytes);
    if (block_.along_rows()) {
      const bool transposes = block_.packs() && lines <= kMostTransposedLines;
      step_length_ = std::min({length, capacity / (transposes ? lines : 1), kLongestReducedRun});
      block_lines_ = std::min({lines, capacity / step_length_, most_lines});
    } else if (block_.packs()) {
      block_lines_ = std::min({lines, capacity / std::min<std::int64_t>(length, 16), most_lines});
      step_length_ = std::min(length, capacity / block_lines_);
    } else {
      block_lines_ = std::min(lines, round_up(ceil_div(lines, ceil_div(lines, most_lines)), 64));
      step_length_ = std::min(
          {length, std::max<std::int64_t>(capacity / block_lines_, 64), kLongestReducedRun});
    }
    if (levels_.folds) count_in_tiles(steps_[levels_.across], block_lines_);
    count_in_tiles(steps_[levels_.along], step_length_);
    step_count_ = point_count(steps_);
    if (!levels_.folds) {
      // Each level of the tree holds one block's partials.
      const std::int64_t depth = get_tree_depth(step_count_);
      if (depth * partial_bytes(block_lines_) > kMaxTreeStackBytes)
        block_lines_ = kMaxTreeStackBytes / (depth * kernel.partial_bytes) / 64 * 64;
      count_in_tiles(groups_[levels_.across], block_lines_);
    }
    step_work_ = block_lines_ * step_length_ * item_bytes(args.input.dtype) *
                 (block_.packs() ? 4 : 1) * kernel.cost;
  }

  void run() const {
    const std::int64_t group_count = point_count(groups_);
    const auto run_groups = [&](std::int64_t first, std::int64_t last, std::int64_t parts) {
      const RangeMonitor monitor(kernel_.range_error);
      alignas(64) std::byte partials[kPartialsBytes];
      LoopCursor cursor(groups_, first);
      for (std::int64_t i = first; i < last; ++i, cursor.advance()) {
        const std::int64_t outputs = levels_.folds ? 1 : lines_at(cursor);
        block_.produce(args_.output.data + cursor.offset(0), outputs, partials, [&](double scale) {
          const Group group{args_.input.data + cursor.offset(1), outputs, scale};
          if (parts > 1) {
            reduce_in_parts(group, parts, partials);
          } else {
            reduce_steps(group, {0, step_count_}, partials);
          }
        });
      }
    };
    const std::int64_t grains = step_count_ / ceil_div(kThreadGrainBytes, step_work_);
    const std::int64_t threads = grains > 1 ? get_num_threads() : 1;
    if (threads > 1 && group_count < 4 * threads) {
      const std::int64_t parts =
          std::min({grains, 8 * threads,
                    8 * kPartialsBytes / partial_bytes(levels_.folds ? 1 : block_lines_)});
      run_groups(0, group_count,
                 static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(parts))));
    } else {
      share_work(group_count, step_count_ * step_work_,
                 [&](std::int64_t first, std::int64_t last) { run_groups(first, last, 1); });
    }
  }

 private:
  struct Group {
    const std::byte* input;
    std::int64_t outputs;
    double scale;
  };
  struct Steps {
    std::int64_t first;
    std::int64_t last;
    Steps half(bool later) const {
      const std::int64_t middle = first + (last - first) / 2;
      return later ? Steps{middle, last} : Steps{first, middle};
    }
  };

  /// How many lines the block at `cursor` spans.
  std::int64_t lines_at(const LoopCursor& cursor) const {
    return std::min(block_lines_,
                    levels_.across_dim(args_).size - cursor.index(levels_.across) * block_lines_);
  }

  static std::int64_t get_tree_depth(std::int64_t step_count) {
    return std::bit_width(static_cast<std::uint64_t>(step_count - 1));
  }

  std::int64_t partial_bytes(std::int64_t count) const {
    return round_up(count, kPartialsPadding) * kernel_.partial_bytes;
  }

  [[gnu::noinline]] void reduce_steps(const Group& group, Steps steps, std::byte* partials) const {
    if (steps.last - steps.first == 1) {
      reduce_step(group, steps.first, partials);
      return;
    }
    reduce_steps(group, steps.half(false), partials);
    auto* later = static_cast<std::byte*>(alloca(partial_bytes(group.outputs)));
    reduce_steps(group, steps.half(true), later);
    kernel_.merge(partials, later, group.outputs);
  }

  [[gnu::noinline]] void reduce_step(const Group& group, std::int64_t step,
                                     std::byte* partials) const {
    const LoopCursor cursor(steps_, step);
    const std::byte* input = group.input + cursor.offset(1);
    const std::int64_t length =
        std::min(step_length_,
                 args_.reduced[levels_.along].size - cursor.index(levels_.along) * step_length_);
    if (!levels_.folds) {
      block_.reduce(input, group.outputs, length, group.scale, partials);
      return;
    }
    const std::int64_t lines = lines_at(cursor);
    auto* unfolded = static_cast<std::byte*>(alloca(partial_bytes(lines)));
    block_.reduce(input, lines, length, group.scale, unfolded);
    fold(kernel_, unfolded, lines);
    std::memcpy(partials, unfolded, kernel_.partial_bytes);
  }

  /// The same tree as `reduce_steps`, with its `parts` topmost subtrees (a power of two) in
  /// parallel.
  [[gnu::noinline]] void reduce_in_parts(const Group& group, std::int64_t parts,
                                         std::byte* partials) const {
    const std::int64_t bytes = partial_bytes(group.outputs);
    std::optional<HostBuffer> heap;
    if (bytes * (parts - 1 + get_tree_depth(ceil_div(step_count_, parts))) > kMaxTreeStackBytes)
      heap.emplace(bytes * (parts - 1));
    auto* others = heap ? heap->data() : static_cast<std::byte*>(alloca(bytes * (parts - 1)));
    const auto slot = [&](std::int64_t part) {
      return part == 0 ? partials : others + (part - 1) * bytes;
    };
    share_work(parts, step_count_ / parts * step_work_, [&](std::int64_t first, std::int64_t last) {
      const RangeMonitor monitor(kernel_.range_error);
      for (std::int64_t part = first; part < last; ++part) {
        Steps steps{0, step_count_};
        for (std::int64_t bit = parts / 2; bit > 0; bit /= 2)
          steps = steps.half(part / bit % 2 != 0);
        reduce_steps(group, steps, slot(part));
      }
    });
    for (std::int64_t span = 1; span < parts; span *= 2) {
      for (std::int64_t part = 0; part < parts; part += 2 * span) {
        kernel_.merge(slot(part), slot(part + span), group.outputs);
      }
    }
  }

  const ReduceKernel& kernel_;
  const ReduceArgs& args_;
  BlockLevels levels_;
  LoopNest groups_;
  LoopNest steps_;
  BlockReducer block_;
  std::int64_t block_lines_;
  std::int64_t step_length_;
  std::int64_t step_count_;
  std::int64_t step_work_;
};

/// For few inputs to each of many outputs, whose levels are all short. They are gathered into
/// columns.
[[gnu::noinline]] void reduce_by_table(const ReduceKernel& kernel, const ReduceArgs& args) {
  const std::int64_t depth = point_count(args.reduced);
  const std::int64_t item = item_bytes(args.input.dtype);
  const PointTable table(args.kept, 2,
                         std::min(kBufferBytes / (depth * item), PointTable::kMostPoints));
  const LoopDim kept{table.points(),
                     {table.is_even(0) ? table.stride(0) : item_bytes(args.output.dtype), item}};
  const LoopDim reduced{depth, {0, table.points() * item}};
  share_work(point_count(table.outer()), table.points() * depth * 16,
             [&](std::int64_t first, std::int64_t last) {
               Buffer inputs;
               alignas(64) std::byte outputs[PointTable::kMostPoints * kMaxElementBytes];
               ReduceArgs part{args.dtype, args.output, args.input, kept, reduced, args.parameter};
               part.input.data = inputs.bytes;
               LoopCursor cursor(table.outer(), first);
               for (std::int64_t i = first; i < last; ++i, cursor.advance()) {
                 LoopCursor term(args.reduced);
                 for (std::int64_t r = 0; r < depth; ++r, term.advance())
                   table.gather(1, inputs.bytes + r * reduced.strides[1], args.input,
                                cursor.offset(1) + term.offset(1));
                 part.output.data =
                     table.is_even(0) ? args.output.data + cursor.offset(0) : outputs;
                 run_reduce(kernel, part);
                 if (!table.is_even(0)) table.scatter(0, outputs, args.output, cursor.offset(0));
               }
             });
}

[[gnu::noinline]] void reduce_in_tiles(const ReduceKernel& kernel, const ReduceArgs& args) {
  constexpr std::int64_t kFewInputs = 32;
  if (const std::int64_t depth = point_count(args.reduced);
      depth > 0 && depth <= kFewInputs && has_only_short_levels(args.kept, args.reduced[0].size))
    return reduce_by_table(kernel, args);
  if (point_count(args.reduced) > 0) {
    TiledReduction(kernel, args).run();
    return;
  }
  // Every output is the reduction of nothing.
  alignas(8) std::byte partial[kWidestPartial];
  alignas(8) std::byte finished[kMaxElementBytes];
  kernel.each_row(partial, {nullptr, 0, 1, 0, 1});
  if (kernel.finish != nullptr) kernel.finish(finished, partial, 1, {0, args.parameter, 1});
  std::byte* identity = kernel.finish != nullptr ? finished : partial;
  const ArrayRef<LoopDim> outer = args.kept.slice(1);
  LoopCursor cursor(outer);
  for (std::int64_t i = point_count(outer); i > 0; --i, cursor.advance()) {
    convert({args.output.data + cursor.offset(0), 0, args.kept[0].strides[0], args.output.dtype},
            {identity, 0, 0, kernel.result_dtype}, 1, args.kept[0].size);
  }
}

}  // namespace

void run_reduce(const Kernel<ReduceArgs>& kernel, const ReduceArgs& args) {
  constexpr std::int64_t kFewLines = 64;
  const auto& loops = static_cast<const ReduceKernel&>(kernel);
  const bool folds = args.kept[0].size == 1 && args.reduced.size() == 2;
  const LoopDim& across = folds ? args.reduced[1] : args.kept[0];
  const std::int64_t length = args.reduced[0].size;
  if (args.kept.size() > 1 || (args.reduced.size() > 1 && !folds) || across.size > kFewLines ||
      across.size * length == 0 ||
      across.size * length >
          kBufferBytes / std::max<std::int64_t>(item_bytes(loops.input_dtype), 8)) {
    reduce_in_tiles(loops, args);
    return;
  }
  // The whole input is one small block.
  const RangeMonitor monitor(loops.range_error);
  const BlockReducer block(loops, args, across, args.reduced[0]);
  alignas(64) std::byte partials[kFewLines * kWidestPartial];
  block.produce(args.output.data, args.kept[0].size, partials, [&](double scale) {
    block.reduce(args.input.data, across.size, length, scale, partials);
    if (folds) fold(loops, partials, across.size);
  });
}

}  // namespace tenon::cpu
