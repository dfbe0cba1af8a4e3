#include "repeats.h"

#include <tenon/dispatch/loop_cursor.h>

#include <algorithm>

#include "copy.h"

namespace tenon::cpu {

bool run_once_for_repeats(const Kernel<ElementwiseArgs>& kernel, const ElementwiseArgs& args) {
  // A fill is already no slower than that copy.
  const ArrayRef<Operand> inputs = args.operands.slice(1);
  if (std::all_of(inputs.begin(), inputs.end(), [](const Operand& in) { return in.immediate; }))
    return false;
  const auto* repeated = std::find_if(args.dims.begin(), args.dims.end(), [&](const LoopDim& dim) {
    return dim.size >= 8 && std::all_of(dim.strides + 1, dim.strides + args.operands.size(),
                                        [](std::int64_t stride) { return stride == 0; });
  });
  if (repeated == args.dims.end()) return false;
  const std::size_t level = repeated - args.dims.begin();

  LoopNest dims(args.dims);
  if (dims.size() == 1) {
    dims[0].size = 1;
  } else {
    dims.take(level);
  }
  kernel.run(kernel, {args.dtype, args.operands, dims, args.parameters});

  dims = LoopNest(args.dims);
  for (LoopDim& dim : dims) dim = {dim.size, {dim.strides[0], dim.strides[0]}};
  dims[level] = {repeated->size - 1, {repeated->strides[0], 0}};
  Operand operands[] = {args.operands[0], args.operands[0]};
  operands[0].data += repeated->strides[0];
  // The slice is freshly written, so bools need no cleaning.
  if (operands[0].dtype == kBool) operands[0].dtype = operands[1].dtype = kByte;
  kCopyKernel.run(kCopyKernel, {operands[0].dtype, operands, dims, nullptr});
  return true;
}

}  // namespace tenon::cpu
